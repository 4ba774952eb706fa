#pragma once

#include "base/file.hpp"

namespace envpack {

/// $ENVPACK_CACHE_DIR, or else "envpack" in $XDG_CACHE_HOME or ~/.cache. It may not exist yet.
/// Empty if no variable says where it is.
fs::path cache_directory();

/// Writes a file that ends in a digest of the rest, so that one which is half written or damaged
/// counts as missing. Neither of these throws: a cache that cannot be used is an empty one.
void write_cache_file(const fs::path& path, std::string_view content);
std::optional<std::string> read_cache_file(const fs::path& path);

}  // namespace envpack
