#pragma once

#include "scan/inventory.hpp"

namespace envpack {

/// The prefix that Python's build record names, which is where it was installed. Empty if none.
std::string prefix_in_sysconfig_data(std::string_view text);

/// Adds the paths that the environment had when it was installed, or last packed and unpacked.
/// They differ from today's if it was moved, or reached through another link.
void add_recorded_spellings(Inventory& inventory);

}  // namespace envpack
