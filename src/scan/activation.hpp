#pragma once

#include "scan/inventory.hpp"

namespace envpack {

/// Works out what `conda activate` would set: the variables of conda-meta/state and
/// etc/conda/env_vars.d, and those that etc/conda/activate.d exports. The scripts run with no
/// variables of ours, and cannot write to the environment.
void capture_conda_activation(Inventory& inventory, bool may_run_scripts);

}  // namespace envpack
