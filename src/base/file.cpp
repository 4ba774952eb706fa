#include "base/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>
#include <algorithm>
#include <boost/filesystem/directory.hpp>
#include <boost/filesystem/operations.hpp>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/inputs.hpp"

namespace envpack {
namespace {

constexpr std::uint64_t kLargestMetadataFile = 256 << 20;

std::string hint_for(int error_number) {
  switch (error_number) {
    case EACCES:
    case EPERM: return "check its permissions, and those of the directories above it";
    case ENOENT:
    case ENOTDIR: return "check the path";
    case ENOSPC:
    case EDQUOT:
    case EFBIG: return "free some space, or write to another file system";
    case EROFS: return "write to another file system";
    case EPIPE: return "the program that was reading the output stopped early";
    default: return {};
  }
}

/// "No such file" and "permission denied" mean that the path is unreachable. Other errors throw.
void throw_unless_unreachable(const fs::path& path, int error_number) {
  for (const int reason : {ENOENT, ENOTDIR, EACCES, EPERM, ELOOP, ENAMETOOLONG}) {
    if (error_number == reason) return;
  }
  throw file_error("read", path.string(), error_number);
}

/// The file type bits of what a path leads to, or 0.
mode_t file_type_at(const fs::path& path) {
  Inputs::note_path(path.string());
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0) return status.st_mode & S_IFMT;
  throw_unless_unreachable(path, errno);
  return 0;
}

/// Repeats a read or write until it is complete or moves nothing.
template <typename Step>
std::size_t transfer(std::size_t size, std::string_view verb, const std::string& name, Step step) {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t count = step(done);
    if (count == 0) break;
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      throw file_error(verb, name, errno);
    }
  }
  return done;
}

}  // namespace

Error file_error(std::string_view verb, std::string_view name, int error_number) {
  return Error(fmt::format("cannot {} {}", verb, name),
               std::generic_category().message(error_number), hint_for(error_number));
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open(const std::string& path, int extra_flags) {
  Inputs::note_path(path);
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | extra_flags);
  if (descriptor < 0) throw file_error("read", path, errno);
  return {descriptor, path};
}

File File::scratch(const fs::path& directory) {
  const std::string name = "a temporary file in " + directory.string();
  int descriptor = ::open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (descriptor < 0) {  // NFS and most FUSE file systems lack O_TMPFILE.
    std::string path = (directory / ".envpack-XXXXXX").string();
    descriptor = ::mkostemp(path.data(), O_CLOEXEC);
    if (descriptor < 0) throw file_error("create", name, errno);
    ::unlink(path.c_str());
  }
  return {descriptor, name};
}

std::string File::proc_path() const {
  return fmt::format("/proc/{}/fd/{}", ::getpid(), descriptor_);
}

struct stat File::status() const {
  struct stat result {};
  if (::fstat(descriptor_, &result) != 0) throw file_error("read", name_, errno);
  return result;
}

std::size_t File::read(char* buffer, std::size_t size) const {
  return transfer(size, "read", name_, [&](std::size_t done) {
    return ::read(descriptor_, buffer + done, size - done);
  });
}

std::size_t File::read_at(std::uint64_t offset, char* buffer, std::size_t size) const {
  return transfer(size, "read", name_, [&](std::size_t done) {
    return ::pread(descriptor_, buffer + done, size - done, static_cast<off_t>(offset + done));
  });
}

std::string File::read_at(std::uint64_t offset, std::size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(read_at(offset, bytes.data(), size));
  return bytes;
}

void File::write(std::string_view bytes) const {
  const std::size_t written = transfer(bytes.size(), "write", name_, [&](std::size_t done) {
    return ::write(descriptor_, bytes.data() + done, bytes.size() - done);
  });
  if (written != bytes.size()) throw file_error("write", name_, ENOSPC);
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  const std::size_t written = transfer(bytes.size(), "write", name_, [&](std::size_t done) {
    return ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                    static_cast<off_t>(offset + done));
  });
  if (written != bytes.size()) throw file_error("write", name_, ENOSPC);
}

ReadAt reader_of(std::string_view bytes) {
  return [bytes](std::uint64_t offset, std::size_t size) {
    return std::string(bytes.substr(std::min<std::uint64_t>(offset, bytes.size()), size));
  };
}

ReadAt reader_of(const File& file) {
  return [&file](std::uint64_t offset, std::size_t size) { return file.read_at(offset, size); };
}

void for_each_block(const ReadAt& read, const std::function<void(std::string_view)>& use) {
  std::string block;
  for (std::uint64_t at = 0; !(block = read(at, 1 << 20)).empty(); at += block.size()) use(block);
}

std::string read_file(const fs::path& path) {
  const File file = File::open(path.string());
  const auto size = static_cast<std::uint64_t>(file.status().st_size);
  if (size > kLargestMetadataFile) {
    throw Error("cannot read " + path.string(), "it is over 256 MiB, the limit for metadata");
  }
  std::string bytes = file.read_at(0, size);
  // Files under /proc and /sys do not state their size.
  for (std::string more; size == 0 && !(more = file.read_at(bytes.size(), 4096)).empty();) {
    bytes += more;
  }
  return bytes;
}

std::optional<std::string> read_file_if_present(const fs::path& path) {
  if (!is_file(path)) return std::nullopt;
  return read_file(path);
}

std::vector<std::string> list_directory(const fs::path& directory) {
  std::vector<std::string> names;
  if (!is_folder(directory)) return names;
  Inputs::note_listing(directory.string());
  boost::system::error_code error;
  for (fs::directory_iterator at(directory, error), end; !error && at != end; at.increment(error)) {
    names.push_back(at->path().filename().string());
  }
  if (error) throw file_error("read", directory.string(), error.value());
  std::ranges::sort(names);
  return names;
}

void make_private_directories(const fs::path& directory) {
  if (directory.empty() || is_folder(directory)) return;
  make_private_directories(directory.parent_path());
  if (::mkdir(directory.c_str(), 0700) != 0 && errno != EEXIST)
    throw file_error("create the directory", directory.string(), errno);
}

bool is_file(const fs::path& path) {
  return file_type_at(path) == S_IFREG;
}

bool is_folder(const fs::path& path) {
  return file_type_at(path) == S_IFDIR;
}

std::optional<fs::path> real_path(const fs::path& path) {
  Inputs::note_path(path.string());
  const std::unique_ptr<char, void (*)(void*)> real(::realpath(path.c_str(), nullptr), std::free);
  if (real) return fs::path(real.get());
  throw_unless_unreachable(path, errno);
  return std::nullopt;
}

fs::path absolute_path(const fs::path& path) {
  fs::path result = "/";
  for (const fs::path& name : fs::absolute(path)) {
    if (name == "..") {
      result = real_path(result).value_or(result).parent_path();
      if (result.empty()) result = "/";
    } else if (name != "." && !name.empty() && name != "/") {
      result /= name;
    }
  }
  return result;
}

fs::path expand_home(std::string_view path) {
  if (!path.starts_with('~')) return std::string(path);
  const std::string user(path.substr(1, path.find('/') - 1));
  std::string home = user.empty() ? environment_variable("HOME") : "";
  if (home.empty()) {
    const passwd* account = user.empty() ? ::getpwuid(::getuid()) : ::getpwnam(user.c_str());
    if (account == nullptr) return std::string(path);
    home = account->pw_dir;
  }
  const std::string_view rest = path.substr(user.size() + 1);
  return home + std::string(rest.substr(home.ends_with('/') && !rest.empty() ? 1 : 0));
}

std::string environment_variable(const char* name) {
  Inputs::note_variable(name);
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace envpack
