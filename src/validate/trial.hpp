#pragma once

#include "envpack/validate.hpp"

namespace envpack {

/// Unpacks an archive into a temporary directory as the cluster would, and starts its Python there.
std::vector<Finding> run_trial(const ValidateOptions& options, const ValidateResult& judged,
                               Progress& progress);

}  // namespace envpack
