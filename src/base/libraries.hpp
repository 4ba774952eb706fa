#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace envpack {

/// Whether a library must be the node's own: part of its C library, or of a GPU driver.
bool is_node_library(std::string_view name);

/// An RPATH element with $ORIGIN replaced. Nothing if it does not start with $ORIGIN.
std::optional<std::string> with_origin(std::string_view element, std::string_view origin);

/// Finds this machine's shared libraries as the dynamic loader would, without running it.
class LibraryFinder {
 public:
  LibraryFinder(std::string architecture, const fs::path& loader_cache = "/etc/ld.so.cache");

  /// Looks in `directories`, then in the loader's cache, then in its default directories.
  std::optional<fs::path> find(const std::string& name,
                               const std::vector<fs::path>& directories) const;

 private:
  std::string architecture_;
  std::multimap<std::string, fs::path> cache_;
};

}  // namespace envpack
