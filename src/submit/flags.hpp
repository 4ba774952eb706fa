#pragma once

#include <string>

#include "envpack/submit.hpp"

namespace envpack {

/// The archive with its alias, as one item of --archives.
std::string archive_argument(const Shipment& shipment);

/// The directory that an item of --archives is unpacked into, and the item's file name.
std::string directory_of_argument(std::string_view argument);
std::string file_name_of_argument(std::string_view argument);

}  // namespace envpack
