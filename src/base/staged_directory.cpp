#include "base/staged_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <algorithm>
#include <boost/filesystem/operations.hpp>
#include <cerrno>
#include <cstdio>
#include <span>

namespace envpack {

bool is_vacant(const fs::path& directory) {
  return is_folder(directory) &&
         std::ranges::all_of(list_directory(directory), [](const std::string& name) {
           return name == "lost+found" || is_temporary_name(name);
         });
}

void check_directory_destination(const fs::path& path, OnExisting on_existing) {
  const fs::path absolute = absolute_path(path);
  if (fs::is_symlink(absolute) || !is_vacant(absolute)) {
    check_destination(absolute, on_existing);
  }
}

StagedDirectory::StagedDirectory(const fs::path& destination)
    : holder_(temporary_name_beside(!fs::is_symlink(destination) && is_vacant(destination)
                                        ? destination / "new"
                                        : destination)),
      path_(holder_ / "new") {
  if (::mkdir(holder_.c_str(), 0700) != 0) {
    throw file_error("write in", holder_.parent_path().string(), errno);
  }
  if (::mkdir(path_.c_str(), 0777) != 0) {
    const int error_number = errno;
    ::rmdir(holder_.c_str());
    throw file_error("write in", holder_.parent_path().string(), error_number);
  }
}

StagedDirectory::~StagedDirectory() {
  boost::system::error_code ignored;
  fs::remove_all(holder_, ignored);
}

void StagedDirectory::fill(const fs::path& destination) const {
  const File lock = File::open(destination.string(), O_DIRECTORY);
  ::flock(lock.descriptor(),
          LOCK_EX);  // Of two that fill it at once, the second then finds it full.
  if (!is_vacant(destination)) throw already_exists(destination);
  // Programs come last, so that none can be started before its files are there.
  std::vector<std::string> names = list_directory(path_);
  std::stable_partition(names.begin(), names.end(),
                        [](const std::string& name) { return name != "bin"; });
  for (auto name = names.begin(); name != names.end(); ++name) {
    if (std::rename((path_ / *name).c_str(), (destination / *name).c_str()) == 0) continue;
    const int error_number = errno;
    for (const std::string& moved : std::span(names.begin(), name))
      std::rename((destination / moved).c_str(), (path_ / moved).c_str());
    throw file_error("write in", destination.string(), error_number);
  }
}

void StagedDirectory::publish(const fs::path& destination, OnExisting on_existing) {
  const fs::path target = absolute_path(destination);
  if (holder_.parent_path() == target) return fill(target);
  if (std::rename(path_.c_str(), target.c_str()) == 0) return;
  if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR)
    throw file_error("write", target.string(), errno);
  if (on_existing == OnExisting::refuse) throw already_exists(destination);
  constexpr unsigned kExchange = 2;
  if (::syscall(SYS_renameat2, AT_FDCWD, path_.c_str(), AT_FDCWD, target.c_str(), kExchange) == 0)
    return;
  // NFS cannot exchange two names.
  const fs::path old = holder_ / "old";
  if (std::rename(target.c_str(), old.c_str()) != 0)
    throw file_error("replace", target.string(), errno);
  if (std::rename(path_.c_str(), target.c_str()) != 0) {
    const int error_number = errno;
    std::rename(old.c_str(), target.c_str());
    throw file_error("replace", target.string(), error_number);
  }
}

}  // namespace envpack
