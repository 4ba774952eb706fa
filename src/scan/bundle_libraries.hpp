#pragma once

#include "scan/inventory.hpp"

namespace envpack {

/// Adds, as lib/SONAME, each shared library that the tree's ELF files load from outside it, and
/// notes which files need a new RPATH to find them there. It may be called again after more files
/// were added.
void bundle_libraries(Inventory& inventory, unsigned threads);

}  // namespace envpack
