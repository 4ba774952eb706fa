#pragma once

#include "archive/activation.hpp"
#include "base/tree.hpp"
#include "envpack/finding.hpp"

namespace envpack::conda {

/// The variables of conda-meta/state and etc/conda/env_vars.d, which `conda activate` sets before
/// it runs any script.
archive::Variables declared_variables(const Tree& tree,
                                      const std::function<bool(const std::string& path)>& is_packed,
                                      std::vector<Finding>& findings);

/// What pixi does after conda's scripts, as shell scripts in order: its manifest's `[activation]`
/// tables. None unless pixi made the environment. Throws if the manifest is not valid.
std::vector<std::string> pixi_activation(const fs::path& prefix, std::vector<Finding>& findings);

}  // namespace envpack::conda
