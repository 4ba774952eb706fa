#pragma once

#include <boost/filesystem/path.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Where envpack keeps what it has packed, unpacked, fetched and compiled. Any number of processes
// may use it at once.
namespace envpack {

struct CacheUse {
  std::string kind;  ///< "archives", "unpacked", "downloads", "records" or "bytecode".
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
};

struct CacheInfo {
  boost::filesystem::path directory;
  std::uint64_t limit = 0;  ///< $ENVPACK_CACHE_LIMIT, or 10 GB.
  std::uint64_t bytes = 0;
  std::vector<CacheUse> kinds;
};

CacheInfo cache_info();

struct Pruned {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
  std::uint64_t in_use = 0;  ///< Entries that stayed only because a running job uses them.
};

/// Removes the least recently used entries, until the rest fit in `limit` or the cache's own limit.
Pruned prune_cache(std::optional<std::uint64_t> limit = {});

}  // namespace envpack
