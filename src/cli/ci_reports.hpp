#pragma once

#include <span>
#include <string>

#include "envpack/finding.hpp"

// Findings in the forms that CI systems display.
namespace envpack::cli {

/// GitHub Actions' workflow commands, one for each finding.
std::string render_github(std::span<const Finding> findings);

/// One test case for each finding. Those at least as grave as `failing` are failures.
std::string render_junit(std::string_view archive, std::span<const Finding> findings,
                         Severity failing);

}  // namespace envpack::cli
