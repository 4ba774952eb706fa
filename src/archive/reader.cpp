#include "archive/reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <boost/filesystem/operations.hpp>
#include <cerrno>

#include "archive/limits.hpp"

namespace envpack::archive {

File spool(const File& stream, std::string_view head) {
  File copy = File::scratch(fs::temp_directory_path());
  copy.write(head);
  std::string buffer(1 << 20, '\0');
  std::uint64_t total = 0;
  while (const std::size_t count = stream.read(buffer.data(), buffer.size())) {
    if ((total += count) > limits::kExpandedBytes) throw limits::exceeded("it is over 128 GiB");
    copy.write(std::string_view(buffer).substr(0, count));
  }
  return copy;
}

std::unique_ptr<Reader> Reader::open(const fs::path& path) {
  if (path != "-" && is_folder(path)) return make_directory_reader(path);
  const std::string name = path == "-" ? "standard input" : path.string();
  const int descriptor = path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw file_error("read", name, errno);
  File file(descriptor, name);
  std::string head(512, '\0');
  head.resize(file.read(head.data(), head.size()));
  const FormatInfo* format = format_of_content(head);
  if (format == nullptr) {
    throw Error("cannot read " + name,
                head.empty() ? "it is empty" : "it is neither a tar nor a zip archive",
                "envpack reads tars, compressed or not, zips and directories");
  }
  if (format->container == Container::squashfs) {
    throw Error("cannot read " + name, "it is a SquashFS image",
                "mount it, or unpack it with unsquashfs, and give the directory");
  }
  if (format->container == Container::tar)
    return make_tar_reader(std::move(file), std::move(head), *format);
  // A zip keeps its modes and links in a directory at its end.
  return make_zip_reader(S_ISREG(file.status().st_mode) ? std::move(file) : spool(file, head));
}

std::optional<StoredEntry> Reader::next() {
  while (!read().empty()) {
  }
  std::optional<StoredEntry> entry = next_entry();
  if (!entry) return entry;
  Header& header = entry->header;
  if (header.type != EntryType::file) header.size = 0;
  budget_.spend(header.path, header.link, header.size);
  left_ = header.size;
  in_entry_ = header.type == EntryType::file;
  path_ = header.path;
  return entry;
}

std::string_view Reader::read() {
  if (!in_entry_) return {};
  const std::string_view block = read_block();
  if (block.size() > left_ || (block.empty() && left_ > 0)) {
    throw DamagedArchive(fmt::format("{} is not of the size that its header states", path_));
  }
  left_ -= block.size();
  in_entry_ = !block.empty();
  return block;
}

}  // namespace envpack::archive
