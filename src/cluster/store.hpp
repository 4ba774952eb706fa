#pragma once

#include <map>
#include <memory>
#include <optional>

#include "cluster/cache.hpp"
#include "cluster/spark_settings.hpp"

// Places that a cluster can read. envpack speaks no protocol: it runs the user's own client.
namespace envpack::cluster {

/// Every failure throws, with the client's message.
class Store {
 public:
  using Sizes = std::map<std::string, std::uint64_t>;

  virtual ~Store() = default;
  /// Of those names that the directory has. Its URI ends with a slash.
  virtual Sizes sizes_in(const std::string& directory, const std::vector<std::string>& names) = 0;
  /// The URI never names a part of the file. `replaces` says that a file of another size is there.
  virtual void put(const fs::path& file, const std::string& uri, bool replaces) = 0;
  virtual void get(const std::string& uri, const fs::path& file) = 0;
};

/// Thrown by a client that has nothing for a URI's scheme.
class UnknownScheme : public Error {
 public:
  using Error::Error;
};

/// For Hadoop's client. With none, those of spark-defaults.conf are used.
using HadoopSettings = std::optional<Properties>;

/// Runs `work` with the first client that is installed and knows the URI's scheme.
void with_store(const std::string& uri, const HadoopSettings& settings, Progress& progress,
                const std::function<void(Store&)>& work);

/// Stores each archive in a directory, unless it is there. Returns their URIs. The first is an
/// environment or a base, and any second is its project.
std::vector<std::string> upload(const std::vector<CachedArchive>& archives,
                                const std::string& directory, const HadoopSettings& settings,
                                Progress& progress);

/// Copies of the files of those names in such a directory. None unless all of them are there.
std::vector<fs::path> fetch_if_stored(const std::string& directory,
                                      const std::vector<std::string>& names, CacheHold& hold,
                                      Progress& progress);

/// Whether an argument names a file that is not on this machine.
bool is_remote_uri(std::string_view location);
/// A local file as it is, or a copy of a remote one in the cache, with the same name.
fs::path fetch(const std::string& location, const HadoopSettings& settings, CacheHold& hold,
               Progress& progress);

}  // namespace envpack::cluster
