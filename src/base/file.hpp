#pragma once

#include <sys/stat.h>
#include <boost/filesystem/path.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "envpack/error.hpp"

namespace envpack {

namespace fs = boost::filesystem;

/// "cannot <verb> <name>", with errno as the cause and a hint that suits it.
Error file_error(std::string_view verb, std::string_view name, int error_number);

/// An archive's bytes are not those that were written.
class DamagedArchive : public Error {
 public:
  explicit DamagedArchive(const std::string& cause)
      : Error("the archive is damaged", cause, "fetch or pack it again") {}
};

/// An open descriptor, with the name that messages call it by. Every failure throws.
class File {
 public:
  File() = default;
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  /// Opens for reading. Does not wait if the path turns out to be a FIFO.
  static File open(const std::string& path, int extra_flags = 0);
  /// A file with no name, which therefore cannot be left behind.
  static File scratch(const fs::path& directory);

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  /// A path by which this process and its children can open the file again.
  std::string proc_path() const;
  struct stat status() const;

  /// These return less than `size` only at the end of the file.
  std::size_t read(char* buffer, std::size_t size) const;
  std::size_t read_at(std::uint64_t offset, char* buffer, std::size_t size) const;
  std::string read_at(std::uint64_t offset, std::size_t size) const;
  void write(std::string_view bytes) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

/// Gives bytes of a file: fewer than asked for where the file, or what is kept of it, ends.
using ReadAt = std::function<std::string(std::uint64_t offset, std::size_t size)>;

ReadAt reader_of(std::string_view bytes);
ReadAt reader_of(const File& file);

/// Hands all that `read` gives to `use`, a megabyte at a time.
void for_each_block(const ReadAt& read, const std::function<void(std::string_view)>& use);

/// A whole regular file of metadata. One over 256 MiB is refused.
std::string read_file(const fs::path& path);
/// Nothing if there is no regular file there.
std::optional<std::string> read_file_if_present(const fs::path& path);
/// Sorted names. Empty if there is no directory there.
std::vector<std::string> list_directory(const fs::path& directory);
/// Creates whichever of a directory and those above it are missing, for this user alone.
void make_private_directories(const fs::path& directory);
/// These follow links. A missing or forbidden path gives false, and an I/O error throws.
bool is_file(const fs::path& path);
bool is_folder(const fs::path& path);
/// With every link resolved. Nothing if it does not exist.
std::optional<fs::path> real_path(const fs::path& path);
/// Absolute, without spare slashes or dots, and with links kept unless ".." passes through them.
fs::path absolute_path(const fs::path& path);
/// With a leading "~" or "~user" expanded, which a shell leaves alone in --option=~/path.
fs::path expand_home(std::string_view path);
/// Empty if unset.
std::string environment_variable(const char* name);

}  // namespace envpack
