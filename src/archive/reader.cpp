#include "archive/reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <boost/filesystem/operations.hpp>
#include <cerrno>

#include "archive/limits.hpp"

namespace envpack {
namespace {

std::optional<Format> format_of_content(std::string_view head) {
  if (head.starts_with("\x1F\x8B")) return Format::tar_gz;
  if (head.starts_with("PK\3\4") || head.starts_with("PK\5\6")) return Format::zip;
  if (head.starts_with("\x28\xB5\x2F\xFD") ||
      head.substr(!head.empty()).starts_with("\x2A\x4D\x18"))
    return Format::tar_zst;
  if (head.starts_with("\3757zXZ")) return Format::tar_xz;
  const bool is_tar = head.size() == 512 &&
                      (head.substr(257, 5) == "ustar" ||
                       head.find_first_not_of(std::string_view(" 01234567\0", 10), 100) >= 156);
  if (is_tar) return Format::tar;
  if (head.starts_with("BZh")) return Format::tar_bz2;
  return std::nullopt;
}

}  // namespace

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

std::unique_ptr<ArchiveReader> ArchiveReader::open(const fs::path& path) {
  if (path != "-" && is_folder(path)) return make_directory_reader(path);
  const std::string name = path == "-" ? "standard input" : path.string();
  const int descriptor = path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw file_error("read", name, errno);
  File file(descriptor, name);
  std::string head(512, '\0');
  head.resize(file.read(head.data(), head.size()));
  const auto format = format_of_content(head);
  if (!format) {
    const bool is_squashfs = head.starts_with("hsqs");
    throw Error("cannot read " + name,
                head.empty()  ? "it is empty"
                : is_squashfs ? "it is a SquashFS image"
                              : "it is neither a tar nor a zip archive",
                is_squashfs ? "mount it, or unpack it with unsquashfs, and give the directory"
                            : "envpack reads tar (plain, gz, zst, xz, bz2), zip and directories");
  }
  if (*format != Format::zip) return make_tar_reader(std::move(file), std::move(head), *format);
  // A zip keeps its modes and links in a directory at its end.
  return make_zip_reader(S_ISREG(file.status().st_mode) ? std::move(file) : spool(file, head));
}

std::optional<StoredEntry> ArchiveReader::next() {
  while (!read().empty()) {
  }
  std::optional<StoredEntry> entry = next_entry();
  if (!entry) return entry;
  Header& header = entry->header;
  if (header.type != EntryType::file) header.size = 0;
  if (++entries_ > limits::kEntries) throw limits::exceeded("it has over 3,000,000 entries");
  if (std::max(header.path.size(), header.link.size()) > limits::kNameBytes) {
    throw limits::exceeded(fmt::format("a name is over {} bytes: {}...", limits::kNameBytes,
                                       header.path.substr(0, 60)));
  }
  if (std::ranges::count(header.path, '/') > limits::kNameDepth) {
    throw limits::exceeded(fmt::format("a name is over {} directories deep: {}...",
                                       limits::kNameDepth, header.path.substr(0, 60)));
  }
  if ((name_bytes_ += header.path.size() + header.link.size()) > limits::kAllNameBytes) {
    throw limits::exceeded("its names take over 512 MiB");
  }
  if (header.size > limits::kExpandedBytes || (expanded_ += header.size) > limits::kExpandedBytes) {
    throw limits::exceeded(fmt::format("with {}, it expands to over 128 GiB", header.path));
  }
  left_ = header.size;
  in_entry_ = header.type == EntryType::file;
  path_ = header.path;
  return entry;
}

std::string_view ArchiveReader::read() {
  if (!in_entry_) return {};
  const std::string_view block = read_block();
  if (block.size() > left_ || (block.empty() && left_ > 0)) {
    throw DamagedArchive(fmt::format("{} is not of the size that its header states", path_));
  }
  left_ -= block.size();
  in_entry_ = !block.empty();
  return block;
}

}  // namespace envpack
