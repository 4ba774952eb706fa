#include "cluster/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>
#include <boost/filesystem/operations.hpp>
#include <thread>

#include "archive/manifest.hpp"
#include "base/cache_directory.hpp"
#include "base/inputs.hpp"
#include "base/parallel.hpp"
#include "base/staged_directory.hpp"
#include "base/text.hpp"
#include "base/walk.hpp"
#include "envpack/submit.hpp"
#include "envpack/unpack.hpp"

namespace envpack {
namespace cluster {
namespace {

constexpr const char* kRootName = "environment";

File open_lock(const fs::path& path, int flags) {
  make_private_directories(path.parent_path());
  const int descriptor = ::open(path.c_str(), O_RDWR | O_CREAT | flags, 0600);
  if (descriptor < 0) throw file_error("write", path.string(), errno);
  return {descriptor, path.string()};
}

/// Cleaners delete files that seem as old as an archive's do, and people edit them.
bool is_whole(const fs::path& entry) {
  const auto state = read_cache_file(entry / "state");
  return state && Inputs::are_unchanged(*state, usable_cores());
}

void note_state(const fs::path& entry) {
  Inputs inputs;
  std::uint64_t bytes = 0;
  {
    const Inputs::Recording recording(&inputs);
    for (const Entry& file : walk(entry, usable_cores(), {})) bytes += file.size();
  }
  write_cache_file(entry / "size", std::to_string(bytes));
  write_cache_file(entry / "state", inputs.save([&](std::string_view path) {
    return !path.starts_with(entry.string() + "/") ||
           contains(path.substr(entry.size()), "__pycache__");
  }));
}

fs::path make_entry(const std::string& name, CacheHold& hold, Progress& progress,
                    const std::function<void(const fs::path& directory)>& fill) {
  const fs::path entry = writable_cache() / "unpacked" / name;
  hold.add(entry);
  if (is_whole(entry)) return entry / kRootName;
  const File turn = take_turn(name, progress);
  if (!is_whole(entry)) {
    StagedDirectory staged(entry);
    fill(staged.path());
    staged.publish(entry, OnExisting::replace);
    note_state(entry);
  }
  return entry / kRootName;
}

std::string name_by_content(const CachedArchive& archive) {
  const std::string& known = archive.sha256;
  return (known.empty() ? sha256_of_file(archive.path) : known).substr(0, 32);
}

}  // namespace

fs::path writable_cache() {
  fs::path cache = cache_directory();
  try {
    make_private_directories(cache);
    if (::faccessat(AT_FDCWD, cache.c_str(), W_OK, AT_EACCESS) == 0) return cache;
  } catch (const Error&) {
    cache.clear();  // As when there is none.
  }
  cache = absolute_path(fs::temp_directory_path()) / fmt::format("envpack-{}", ::geteuid());
  make_private_directories(cache);
  struct stat status {};
  if (::lstat(cache.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      status.st_uid != ::geteuid() || (status.st_mode & 022) != 0) {
    throw Error(
        "cannot find a directory for the cache",
        fmt::format("the usual one cannot be written, and {} is not yours alone", cache.string()),
        "set ENVPACK_CACHE_DIR");
  }
  return cache;
}

bool still_has_its_name(const File& file) {
  struct stat named {};
  return ::stat(file.name().c_str(), &named) == 0 && named.st_ino == file.status().st_ino;
}

void CacheHold::add(const fs::path& entry) {
  File lock;
  do {  // Whoever was removing the entry also removes this file.
    lock = open_lock(entry.string() + std::string(kUseSuffix), 0);
    ::flock(lock.descriptor(), LOCK_SH);
  } while (!still_has_its_name(lock));
  ::futimens(lock.descriptor(), nullptr);
  locks_.push_back(std::move(lock));
}

// Names share 256 files, which therefore never need removing. Nobody holds two at once.
File take_turn(const std::string& name, Progress& progress) {
  File lock =
      open_lock(writable_cache() / "locks" / Digest::of(name).hex().substr(0, 2), O_CLOEXEC);
  while (::flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    progress.update(0, 0);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return lock;
}

fs::path unpacked_copy(const CachedArchive& archive, const std::optional<CachedArchive>& project,
                       CacheHold& hold, Progress& progress) {
  const std::string base = is_folder(archive.path) ? "" : name_by_content(archive);
  fs::path root = base.empty() ? absolute_path(archive.path)
                               : make_entry(base, hold, progress, [&](const fs::path& directory) {
                                   unpack({archive.path, directory / kRootName}, progress);
                                 });
  if (!project) return root;
  // With the base's name in its own, a command that names the pair keeps the base in use too.
  const std::string name =
      (base.empty() ? Digest::of(root.string()).hex() : base) + "-" + name_by_content(*project);
  return make_entry(name, hold, progress, [&](const fs::path& directory) {
    unpack({project->path, directory / (kRootName + std::string(archive::kProjectSuffix))},
           progress);
    fs::create_symlink(root, directory / kRootName);
  });
}

}  // namespace cluster

fs::path unpack_to_cache(const fs::path& archive, Progress& progress) {
  cluster::CacheHold hold;
  fs::path root = cluster::unpacked_copy({archive}, std::nullopt, hold, progress);
  cluster::keep_cache_within_limit();
  return root;
}

}  // namespace envpack
