#pragma once

#include "scan/inventory.hpp"

namespace envpack {

/// Whether a directory is a venv that still depends on a base Python.
bool is_venv(const fs::path& prefix);

/// Adds the base's executable and standard library to the tree of a venv.
void make_self_contained(Inventory& inventory, unsigned threads);

/// Instead links the venv to the Python that every node has at `python_prefix`.
void make_thin(Inventory& inventory, const std::string& python_prefix);

}  // namespace envpack
