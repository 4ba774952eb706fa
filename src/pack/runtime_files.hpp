#pragma once

#include <vector>

#include "archive/manifest.hpp"
#include "relocate/relocation.hpp"
#include "scan/inventory.hpp"

namespace envpack {

/// The start-up hook, the activation scripts and conda-unpack, filled in for this environment.
std::vector<Entry> runtime_files(const Inventory& inventory, const Manifest& manifest,
                                 const Relocation& relocation);

/// Whether an entry is envpack's own: a staged output, or what an earlier pack added and this one
/// makes anew.
bool is_from_earlier_pack(const Entry& entry, const Inventory& inventory);

}  // namespace envpack
