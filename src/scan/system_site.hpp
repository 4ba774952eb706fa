#pragma once

#include "scan/base_python.hpp"

namespace envpack {

/// Adds the base's packages to the venv's own directory, as --system-site-packages shows them. A
/// distribution or a module that is there already hides a later one as a whole.
void merge_system_site_packages(const BasePython& base, const std::string& site, unsigned threads,
                                Inventory& inventory);

}  // namespace envpack
