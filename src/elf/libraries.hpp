#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "elf/file.hpp"

namespace envpack::elf {

/// Whether a library must be the node's own: part of its C library, or of a GPU driver.
bool is_node_library(std::string_view name);

/// Whether manylinux wheels and conda packages may take it from the system.
bool is_usual_on_nodes(std::string_view name);

/// A compiler's sysroot is linked against, never loaded.
bool is_in_sysroot(std::string_view path);

/// Whether glibc's loader loads the file at this path of an archive, as a program or as a library.
bool loads_with_glibc(const Info& elf, std::string_view path);

/// An RPATH element with $ORIGIN replaced. Nothing if it does not start with $ORIGIN.
std::optional<std::string> with_origin(std::string_view element, std::string_view origin);

/// `directory` of the archive, as the ELF file at `path` can name it.
std::string from_origin(std::string_view path, std::string_view directory);

/// Finds this machine's shared libraries as the dynamic loader would, without running it.
class LibraryFinder {
 public:
  explicit LibraryFinder(Platform platform, const fs::path& loader_cache = "/etc/ld.so.cache");

  /// Looks in `directories`, then in the loader's cache, then in its default directories.
  std::optional<fs::path> find(const std::string& name,
                               const std::vector<fs::path>& directories) const;

 private:
  Platform platform_;
  std::multimap<std::string, fs::path> cache_;
};

}  // namespace envpack::elf
