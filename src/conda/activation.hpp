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

struct PixiScript {
  std::string code;
  std::string file;  ///< As the manifest names it. Empty for its table of variables.
};

/// What pixi does after conda's scripts, in order: its manifest's `[activation]` tables. None
/// unless pixi made the environment. `platform` is such as "linux-x86_64". Throws if the manifest
/// is not valid.
std::vector<PixiScript> pixi_activation(const fs::path& prefix, std::string_view platform,
                                        std::vector<Finding>& findings);

}  // namespace envpack::conda
