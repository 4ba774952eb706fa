#pragma once

#include "cluster/description.hpp"
#include "envpack/validate.hpp"

namespace envpack::validation {

/// Unpacks an archive into a temporary directory as the cluster would, and starts its Python there.
std::vector<Finding> run_trial(const ValidateOptions& options, const cluster::Description& cluster,
                               const ValidateResult& judged, Progress& progress);

}  // namespace envpack::validation
