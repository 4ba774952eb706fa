#pragma once

#include "scan/inventory.hpp"

namespace envpack {

/// Adds what the base Python and the bundled libraries read, though no ELF file says so:
/// certificates, time zones, terminal descriptions and Tcl's scripts.
void bundle_data(Inventory& inventory, unsigned threads);

}  // namespace envpack
