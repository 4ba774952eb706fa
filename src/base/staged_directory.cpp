#include "base/staged_directory.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <boost/filesystem/operations.hpp>
#include <cerrno>
#include <cstdio>

namespace envpack {

void check_directory_destination(const fs::path& path, OnExisting on_existing) {
  const fs::path absolute = absolute_path(path);
  if (fs::is_symlink(absolute) || !is_folder(absolute) || !list_directory(absolute).empty()) {
    check_destination(absolute, on_existing);
  }
}

StagedDirectory::StagedDirectory(const fs::path& beside)
    : holder_(temporary_name_beside(beside)), path_(holder_ / "new") {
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

void StagedDirectory::publish(const fs::path& destination, OnExisting on_existing) {
  const fs::path target = absolute_path(destination);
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
