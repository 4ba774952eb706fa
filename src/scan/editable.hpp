#pragma once

#include "scan/inventory.hpp"

namespace envpack {

/// Turns each editable install into an ordinary one: its importable packages join site-packages,
/// and what pointed at them goes. Throws, naming the package, if its code cannot be told apart.
void embed_editable_installs(Inventory& inventory, unsigned threads);

}  // namespace envpack
