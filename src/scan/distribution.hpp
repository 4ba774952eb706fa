#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scan/inventory.hpp"

namespace envpack {

/// The package that a NAME-VERSION.dist-info or .egg-info stands for. Nothing for any other name.
std::optional<Package> package_of_metadata(std::string_view name);

/// The spelling under which pip takes two names for the same: lower case, with "_" for "-" and ".".
std::string canonical_name(std::string_view name);

/// The paths that a RECORD lists, from the directory that holds the .dist-info.
std::vector<std::string> parse_record(std::string_view text);

/// A line of a RECORD for a file whose hash is not given.
std::string record_line(std::string_view path);

/// The Version field of a METADATA or PKG-INFO file.
std::string version_in_metadata(std::string_view text);

/// The directories that packages are installed in. There are two where lib64 is not lib.
std::vector<std::string> site_directories(const Tree& tree);

/// Lists the packages that conda did not install, and marks their files.
void add_pip_packages(Inventory& inventory);

}  // namespace envpack
