#pragma once

#include "scan/inventory.hpp"

namespace envpack {

/// Makes each link that leads into the environment relative, however it gets there.
void make_links_relative(Inventory& inventory);

/// Replaces by its content each link to a package's own file in a package cache (conda's soft
/// links, uv's symlink mode), and a link to the interpreter. Any other link that leaves is kept:
/// following it could ship somebody's private file.
void embed_package_links(Inventory& inventory);

}  // namespace envpack
