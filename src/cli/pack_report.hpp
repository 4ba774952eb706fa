#pragma once

#include <string>

#include "cli/json.hpp"
#include "envpack/pack.hpp"

namespace envpack::cli {

/// The closing message: what was written, and how to use it.
std::string pack_summary(const PackResult& result, const PackOptions& options, double seconds);
Json pack_report(const PackResult& result, const PackOptions& options, double seconds);

}  // namespace envpack::cli
