#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "envpack/cluster.hpp"
#include "envpack/environment.hpp"
#include "envpack/error.hpp"
#include "envpack/finding.hpp"

// Text for people. Whatever comes from a file or a user passes through printable().
namespace envpack::cli {

std::string render_error(const Error& error, bool colour);
/// Grouped by code, the gravest first. Each group is followed by a blank line.
std::string render_findings(std::span<const Finding> findings, bool colour);
/// Its path and detail.
std::string render_case(const Finding& finding);
std::vector<Finding> without_notes(std::vector<Finding> findings);
std::string render_requirements(const Requirements& requirements);
/// Such as "215 MB".
std::string render_size(std::uint64_t bytes);

/// Such as "a, b or c".
std::string one_of(std::span<const std::string_view> choices);
std::string render_environment(const Environment& environment);
/// Followed by a blank line, unless it is empty.
std::string render_bundled(std::span<const Bundled> bundled);
/// Their names alone. Empty if it sets none.
std::string render_variables(const Environment& environment);
/// Whether the errors are about what an archive holds, and not about whether it starts.
bool is_only_unsafe(std::span<const Finding> findings);
/// One word that a shell reads back as exactly this text.
std::string render_word(std::string_view word);
/// A command to paste, with each option on a line of its own.
std::string render_command(const std::vector<std::string>& words, std::string_view indent);

/// GitHub Actions' workflow commands, one for each finding.
std::string render_github(std::span<const Finding> findings);

/// One test case for each finding. Those at least as grave as `failing` are failures.
std::string render_junit(std::string_view archive, std::span<const Finding> findings,
                         Severity failing);

}  // namespace envpack::cli
