#pragma once

#include "cluster/archive_uri.hpp"
#include "cluster/store.hpp"

namespace envpack::cli {

/// The file that an ARCHIVE[#alias] argument names. A remote one is fetched into the cache, and
/// stays there while this lives.
class LocalArchive {
 public:
  LocalArchive(const std::string& argument, Progress& progress)
      : path_(cluster::fetch(cluster::ArchiveArgument(argument).path, std::nullopt, hold_,
                             progress)) {
    if (cluster::is_remote_uri(argument)) cluster::keep_cache_within_limit();
  }

  const fs::path& path() const { return path_; }

 private:
  cluster::CacheHold hold_;
  fs::path path_;
};

}  // namespace envpack::cli
