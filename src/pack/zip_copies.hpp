#pragma once

#include "scan/inventory.hpp"

// Java unpacks a zip's links as text files, so a zip gets copies instead.
namespace envpack {

/// Drops the links that only give Python another name, whose copies would double the archive:
/// lib/python3.1, a venv's lib64, and 3.14's interpreter with a name outside ASCII.
void drop_needless_aliases(Inventory& inventory);

/// Replaces each link by what it leads to. One that leads nowhere, or round in a circle, is
/// reported.
void replace_links_with_copies(Inventory& inventory);

}  // namespace envpack
