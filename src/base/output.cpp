#include "base/output.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>
#include <boost/filesystem/operations.hpp>
#include <cerrno>
#include <cstdio>

namespace envpack {
namespace {

constexpr std::uint64_t kFlushInterval = 16 << 20;

File open_stream(const fs::path& path) {
  const bool standard = path == "-";
  const int descriptor = standard ? ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
                                  : ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const std::string name = standard ? "standard output" : path.string();
  if (descriptor < 0) throw file_error("write", name, errno);
  return {descriptor, name};
}

}  // namespace

Error already_exists(const fs::path& path) {
  return Error("cannot write " + path.string(), "it already exists",
               "pass --force to replace it, or choose another path with --output");
}

void check_destination(const fs::path& path, OnExisting on_existing) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) == 0) {
    if (on_existing == OnExisting::refuse) throw already_exists(path);
  } else if (errno != ENOENT) {
    throw file_error("write", path.string(), errno);
  }
  const fs::path directory = absolute_path(path).parent_path();
  if (!is_folder(directory)) {
    throw Error("cannot write " + path.string(), directory.string() + " does not exist",
                "create the directory, or pass --force to have it created");
  }
}

fs::path temporary_name_beside(const fs::path& path) {
  return absolute_path(path).parent_path() / fs::unique_path(".envpack-%%%%%%%%%%%%.tmp");
}

bool is_temporary_name(std::string_view name) {
  return name.size() == 25 && name.starts_with(".envpack-") && name.ends_with(".tmp");
}

bool is_stream(const fs::path& path) {
  // /dev/stdout leads to a regular file when the shell redirects it.
  if (path == "-" || path == "/dev/stdout" || path.parent_path() == "/dev/fd") return true;
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 &&
         (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
}

NewDirectories::NewDirectories(const fs::path& directory) {
  create(directory);
}

void NewDirectories::create(const fs::path& directory) {
  if (is_folder(directory)) return;
  create(directory.parent_path());
  if (::mkdir(directory.c_str(), 0777) == 0) {
    paths_.push_back(directory);
  } else if (const int error_number = errno; !is_folder(directory)) {
    remove_empty();
    throw file_error("create the directory", directory.string(), error_number);
  }
}

void NewDirectories::remove_empty() const {
  for (auto path = paths_.rbegin(); path != paths_.rend(); ++path) ::rmdir(path->c_str());
}

Output::Output(const fs::path& path, OnExisting on_existing, bool keep_sha256)
    : path_(path), on_existing_(on_existing), staged_(!is_stream(path)) {
  if (keep_sha256) hash_.emplace();
  if (staged_) {
    stage();
  } else {
    file_ = open_stream(path);
  }
}

Output::~Output() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void Output::stage() {
  if (is_folder(path_) || path_.string().ends_with('/')) {
    throw Error("cannot write " + path_.string(), "it names a directory",
                "give --output a file name, such as environment.tar.gz");
  }
  check_destination(path_, on_existing_);
  // A file without a name vanishes with the process, even after SIGKILL. Naming it takes /proc.
  const fs::path directory = absolute_path(path_).parent_path();
  int descriptor = -1;
  if (is_folder("/proc/self/fd")) {
    descriptor = ::open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  }
  if (descriptor < 0) {
    const fs::path name = temporary_name_beside(path_);
    descriptor = ::open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    if (descriptor < 0) throw file_error("write", path_.string(), errno);
    temporary_ = name;
  }
  file_ = File(descriptor, path_.string());
}

void Output::write(std::string_view bytes) {
  if (staged_) {
    file_.write(bytes);
  } else if (!bytes.empty()) {
    // A stream that stops between two zstd frames, or two tar entries, would look complete.
    file_.write(std::exchange(held_back_, bytes.substr(bytes.size() - 1)));
    file_.write(bytes.substr(0, bytes.size() - 1));
  }
  size_ += bytes.size();
  if (hash_) hash_->update(bytes);
  if (staged_ && size_ - flushed_ >= kFlushInterval) flush_in_background();
}

// The disk works while we compress, which leaves publish() little to wait for.
void Output::flush_in_background() {
  if (flushing_.valid()) {
    if (flushing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    flushing_.get();  // The kernel reports a failure only once.
  }
  flushed_ = size_;
  flushing_ = std::async(std::launch::async, [this] {
    ::pthread_setname_np(::pthread_self(), "flush");
    flush();
  });
}

void Output::flush() const {
  if (::fdatasync(file_.descriptor()) != 0 && errno != EINVAL)
    throw file_error("write", file_.name(), errno);
}

// Unlike rename, link fails if the name is taken, however recently.
void Output::link_to(const fs::path& name) const {
  const std::string source = temporary_.empty()
                                 ? "/proc/self/fd/" + std::to_string(file_.descriptor())
                                 : temporary_.string();
  if (::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0) return;
  if (errno == EEXIST) throw already_exists(name);
  if (temporary_.empty()) throw file_error("write", path_.string(), errno);
  // The file system has no hard links (SMB, FAT, object stores).
  check_destination(name, OnExisting::refuse);
  if (std::rename(source.c_str(), name.c_str()) != 0) {
    throw file_error("write", path_.string(), errno);
  }
}

void Output::publish_as(const fs::path& path) {
  if (!staged_) return file_.write(std::exchange(held_back_, {}));
  path_ = path;
  flush();
  if (flushing_.valid()) flushing_.get();
  if (on_existing_ == OnExisting::refuse) return link_to(path_);
  if (temporary_.empty()) {
    // Replacing takes rename(), and so a temporary name. A new file is linked in without one.
    if (::linkat(AT_FDCWD, file_.proc_path().c_str(), AT_FDCWD, path_.c_str(), AT_SYMLINK_FOLLOW) ==
        0)
      return;
    const fs::path name = temporary_name_beside(path_);
    link_to(name);
    temporary_ = name;
  }
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) {
    throw file_error("write", path_.string(), errno);
  }
  temporary_.clear();
}

}  // namespace envpack
