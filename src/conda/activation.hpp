#pragma once

#include <map>

#include "base/tree.hpp"
#include "envpack/finding.hpp"

namespace envpack::conda {

using Variables = std::map<std::string, std::string>;

/// HOME while the scripts run, so that values which are made from it can be recognised.
inline constexpr std::string_view kStandInHome = "/nonexistent/envpack-home";

/// Works out what `conda activate` would set: the variables of conda-meta/state and
/// etc/conda/env_vars.d, and those that etc/conda/activate.d exports. The scripts run with no
/// variables of ours, and cannot write to the environment.
Variables activate(const Tree& tree, bool may_run_scripts, std::vector<Finding>& findings);

}  // namespace envpack::conda
