#pragma once

#include <span>

#include "envpack/pack.hpp"
#include "scan/inventory.hpp"

namespace envpack {

/// Leaves in the tree only what is to be packed, and reports what a user might miss. Throws if any
/// of that cannot be read.
void select_entries(Inventory& inventory, std::span<const Filter> filters);

}  // namespace envpack
