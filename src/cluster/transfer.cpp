#include <fmt/format.h>
#include <boost/filesystem/operations.hpp>

#include "archive/formats.hpp"
#include "base/entry_path.hpp"
#include "base/quote.hpp"
#include "base/staged_directory.hpp"
#include "base/text.hpp"
#include "cluster/archive_uri.hpp"
#include "cluster/store.hpp"

namespace envpack::cluster {
namespace {

constexpr std::size_t kDigestLength = 16;

std::string short_digest(const CachedArchive& archive) {
  return (archive.sha256.empty() ? sha256_of(reader_of(File::open(archive.path.string())))
                                 : archive.sha256)
      .substr(0, kDigestLength);
}

std::string stored_name(const CachedArchive& archive, std::string_view role) {
  const archive::FormatInfo* format =
      archive::format_of_content(File::open(archive.path.string()).read_at(0, 512));
  return fmt::format("{}-{}.{}", role, short_digest(archive),
                     format != nullptr ? format->name : "tar.gz");
}

/// A path becomes a file: URI, and "remote:path" is left for rclone.
std::string directory_uri(std::string_view given) {
  std::string uri(trim(given));
  const std::string scheme = lowercase(scheme_of(uri));
  if (scheme == "local" || contains(uri, '#') || uri.empty() || uri[0] == '-' ||
      (uri.starts_with("file://") && !uri.starts_with("file:///"))) {
    throw UsageError("cannot upload to " + uri,
                     "it is not a directory that a cluster can fetch from",
                     "give one such as hdfs:///envs/, s3a://bucket/envs/ or /shared/envs/");
  }
  uri.replace(0, scheme.size(), scheme);
  if (scheme.empty() && uri.find(':') >= uri.find('/'))
    uri = "file://" + percent_encode(absolute_path(expand_home(uri)).string());
  return ends_with_any(uri, {"/", ":"}) ? uri : uri + "/";
}

}  // namespace

std::vector<std::string> upload(const std::vector<CachedArchive>& archives,
                                const std::string& directory, const HadoopSettings& settings,
                                Progress& progress) {
  const std::string place = directory_uri(directory);
  std::vector<std::string> names;
  std::vector<std::string> uris;
  for (const CachedArchive& archive : archives) {
    names.push_back(stored_name(archive, names.empty() ? "environment" : "project"));
    uris.push_back(place + names.back());
  }
  with_store(place, settings, progress, [&](Store& store) {
    const Store::Sizes stored = store.sizes_in(place, names);
    for (std::size_t index = 0; index < names.size(); ++index) {
      const auto there = stored.find(names[index]);
      if (there != stored.end() && there->second == fs::file_size(archives[index].path)) continue;
      progress.announce("Uploading " + uris[index]);
      store.put(absolute_path(archives[index].path), uris[index], there != stored.end());
    }
  });
  return uris;
}

bool is_remote_uri(std::string_view location) {
  return !is_one_of(lowercase(scheme_of(location)), {"", "file"}) &&
         !real_path(std::string(location));
}

fs::path fetch(const std::string& location, const HadoopSettings& settings, CacheHold& hold,
               Progress& progress) {
  if (!is_remote_uri(location)) return location;
  const std::string name = file_name_of_argument(location);
  if (is_one_of(name, {"", ".", ".."}) || contains(name, '/') ||
      lowercase(scheme_of(location)) == "local")
    throw UsageError("cannot fetch " + location, "it names no file that can be read from here");
  const fs::path entry = writable_cache() / "downloads" / Digest::of(location).hex();
  fs::path file = entry / name;
  hold.add(entry);
  // Only a name that holds the file's digest cannot have come to mean another.
  if (is_file(file) && contains(name, short_digest({file}))) return file;
  StagedDirectory staged(entry);
  progress.announce("Fetching " + location);
  with_store(location, settings, progress,
             [&](Store& store) { store.get(location, staged.path() / name); });
  if (!is_file(staged.path() / name)) throw Error("cannot fetch " + location, "it is not a file");
  staged.publish(entry, OnExisting::replace);
  return file;
}

}  // namespace envpack::cluster
