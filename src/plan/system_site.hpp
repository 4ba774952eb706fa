#pragma once

#include "python/venv.hpp"

namespace envpack::plan {

/// Adds the base's packages to the venv's own directory, as --system-site-packages shows them. A
/// distribution or a module that is there already hides a later one as a whole.
void merge_system_site_packages(const python::Base& base, const std::string& site, unsigned threads,
                                Tree& tree);

}  // namespace envpack::plan
