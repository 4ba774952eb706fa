#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/tree.hpp"
#include "envpack/environment.hpp"

namespace envpack::python {

/// The package that a NAME-VERSION.dist-info or .egg-info stands for. Nothing for any other name.
std::optional<Package> package_of_metadata(std::string_view name);

/// The form in which package names are compared (PEP 503): lower case, and "-" for "_" and ".".
std::string normalize_name(std::string_view name);

/// The paths that a RECORD lists, from the directory that holds the .dist-info.
std::vector<std::string> parse_record(std::string_view text);

std::string path_in_record_line(std::string_view line);

/// A line of a RECORD for a file whose hash is not given.
std::string record_line(std::string_view path);

/// The Version field of a METADATA or PKG-INFO file.
std::string version_in_metadata(std::string_view text);

/// The directories that packages are installed in. There are two where lib64 is not lib.
std::vector<std::string> site_directories(const Tree& tree);

/// Adds the packages that own no entry yet to `packages`, and marks their files.
void add_distributions(Tree& tree, std::vector<Package>& packages);

}  // namespace envpack::python
