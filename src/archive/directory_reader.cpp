#include <fcntl.h>
#include <boost/filesystem/operations.hpp>
#include <cerrno>

#include "archive/reader.hpp"
#include "base/entry_path.hpp"

namespace envpack::archive {
namespace {

class DirectoryReader : public Reader {
 public:
  explicit DirectoryReader(fs::path root) : root_(std::move(root)) { enter(""); }

  Format format() const override { return Format::directory; }

 private:
  void enter(const std::string& directory) {
    const std::vector<std::string> names = list_directory(root_ / directory);
    for (auto name = names.rbegin(); name != names.rend(); ++name)
      pending_.push_back(join_path(directory, *name));
  }

  std::optional<StoredEntry> next_entry() override {
    if (pending_.empty()) return std::nullopt;
    Header header{std::move(pending_.back()), EntryType::special};
    pending_.pop_back();
    const fs::path path = root_ / header.path;
    struct stat status {};
    if (::lstat(path.c_str(), &status) != 0) throw file_error("read", path.string(), errno);
    header.mode = status.st_mode & 07777;
    if (S_ISDIR(status.st_mode)) {
      header.type = EntryType::directory;
      enter(header.path);
    } else if (S_ISLNK(status.st_mode)) {
      header.type = EntryType::symlink;
      header.link = fs::read_symlink(path).string();
    } else if (S_ISREG(status.st_mode)) {
      header.type = EntryType::file;
      header.size = static_cast<std::uint64_t>(status.st_size);
      file_ = File::open(path.string(), O_NOFOLLOW);
    }
    return StoredEntry{std::move(header), {.time = status.st_mtime}};
  }

  std::string_view read_block() override {
    return {buffer_.data(), file_.read(buffer_.data(), buffer_.size())};
  }

  fs::path root_;
  std::vector<std::string> pending_;
  File file_;
  std::string buffer_ = std::string(1 << 20, '\0');
};

}  // namespace

std::unique_ptr<Reader> make_directory_reader(const fs::path& root) {
  return std::make_unique<DirectoryReader>(root);
}

}  // namespace envpack::archive
