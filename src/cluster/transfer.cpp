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
  return (archive.sha256.empty() ? sha256_of_file(archive.path) : archive.sha256)
      .substr(0, kDigestLength);
}

/// Each client has its own way with spaces, wildcards and escapes.
const std::string& checked_name(const std::string& name) {
  if (percent_encode(name) == name && name[0] != '.') return name;
  throw UsageError("cannot upload " + name,
                   "a stored name may hold only letters, digits and ._-~+");
}

std::string stored_name(const CachedArchive& archive, std::string_view role) {
  if (!archive.stored_name.empty()) return checked_name(archive.stored_name);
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

fs::path download_entry(const std::string& uri) {
  return writable_cache() / "downloads" / Digest::of(uri).hex();
}

fs::path download(Store& store, const std::string& uri, const std::string& name, CacheHold& hold,
                  Progress& progress) {
  const fs::path entry = download_entry(uri);
  hold.add(entry);
  StagedDirectory staged(entry);
  progress.announce("Fetching " + uri);
  store.get(uri, staged.path() / name);
  if (!is_file(staged.path() / name)) throw Error("cannot fetch " + uri, "it is not a file");
  staged.publish(entry, OnExisting::replace);
  return entry / name;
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
      // A name that stands for inputs may have other bytes, which jobs could be using.
      if (there != stored.end() && (there->second == fs::file_size(archives[index].path) ||
                                    !archives[index].stored_name.empty()))
        continue;
      progress.announce("Uploading " + uris[index]);
      store.put(absolute_path(archives[index].path), uris[index], there != stored.end());
    }
  });
  return uris;
}

std::vector<fs::path> fetch_if_stored(const std::string& directory,
                                      const std::vector<std::string>& names, CacheHold& hold,
                                      Progress& progress) {
  const std::string place = directory_uri(directory);
  for (const std::string& name : names) checked_name(name);
  std::vector<fs::path> files;
  with_store(place, std::nullopt, progress, [&](Store& store) {
    if (store.sizes_in(place, names).size() < names.size()) return;
    for (const std::string& name : names)
      files.push_back(download(store, place + name, name, hold, progress));
  });
  return files;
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
  fs::path file = download_entry(location) / name;
  hold.add(file.parent_path());
  // Only a name that holds the file's digest cannot have come to mean another.
  if (is_file(file) && contains(name, short_digest({file}))) return file;
  with_store(location, settings, progress,
             [&](Store& store) { download(store, location, name, hold, progress); });
  return file;
}

}  // namespace envpack::cluster
