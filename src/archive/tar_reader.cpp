#include <archive.h>
#include <archive_entry.h>

#include "archive/limits.hpp"
#include "archive/reader.hpp"
#include "base/text.hpp"
#include "compress/decompress.hpp"
#include "compress/libarchive_reader.hpp"

namespace envpack::archive {
namespace {

std::string text_or_empty(const char* text) {
  return text != nullptr ? text : "";
}

StoredEntry stored_entry_of(archive_entry* entry) {
  Header header{text_or_empty(archive_entry_pathname(entry)), EntryType::special,
                static_cast<std::uint32_t>(archive_entry_perm(entry)),
                static_cast<std::uint64_t>(archive_entry_size(entry))};
  if (archive_entry_filetype(entry) == AE_IFREG) header.type = EntryType::file;
  if (archive_entry_filetype(entry) == AE_IFDIR) header.type = EntryType::directory;
  if (archive_entry_filetype(entry) == AE_IFLNK) {
    header.type = EntryType::symlink;
    header.link = text_or_empty(archive_entry_symlink(entry));
  }
  if (const char* target = archive_entry_hardlink(entry)) {
    header.type = EntryType::hard_link;
    header.link = target;
  }
  return {std::move(header),
          {.time = archive_entry_mtime(entry),
           .has_foreign_owner = archive_entry_uid(entry) != 0 || archive_entry_gid(entry) != 0,
           .has_extended_attributes = archive_entry_xattr_count(entry) > 0}};
}

class TarReader : public Reader {
 public:
  TarReader(File file, std::string head, const FormatInfo& format)
      : file_(std::move(file)), head_(std::move(head)), format_(format) {
    archive_read_support_format_tar(tar_.handle());
  }

  Format format() const override { return format_.format; }

 private:
  std::size_t read_compressed(char* buffer, std::size_t size) {
    const std::size_t count = head_.copy(buffer, size);
    head_.erase(0, count);
    return count + file_.read(buffer + count, size - count);
  }

  std::string_view supply() {
    const std::string_view block = stream_.next();
    // Entries that state their size are counted before they are read. This catches padding.
    if (supplied_ > 2 * limits::kExpandedBytes)
      throw limits::exceeded("it expands to over 128 GiB");
    const std::size_t last = block.find_last_not_of('\0');
    if (last != npos) data_end_ = supplied_ + last + 1;
    supplied_ += block.size();
    return block;
  }

  std::optional<StoredEntry> next_entry() override {
    if (!std::exchange(opened_, true)) tar_.open();
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(tar_.handle(), &entry);
    tar_.check(status);
    if (status == ARCHIVE_EOF) {
      check_ending();
      return std::nullopt;
    }
    size_ = static_cast<std::uint64_t>(archive_entry_size(entry));
    position_ = ahead_at_ = 0;
    return stored_entry_of(entry);
  }

  // Reading to the very end is also what verifies the compressed stream's checksum.
  void check_ending() {
    constexpr std::uint64_t kMostPadding = 64 << 20;
    const auto end = static_cast<std::uint64_t>(archive_read_header_position(tar_.handle()));
    while (!supply().empty() && supplied_ - end <= kMostPadding) {
    }
    if (data_end_ > end || supplied_ - end > kMostPadding)
      throw DamagedArchive("other data follows the end of the tar");
    if (supplied_ < end + 512)
      throw DamagedArchive("the tar has no end marker, so it was cut short");
  }

  // A sparse file's holes lie between the blocks, and after the last.
  std::string_view read_block() override {
    while (ahead_.empty() && ahead_at_ < size_) {
      const void* block = nullptr;
      std::size_t size = 0;
      la_int64_t offset = 0;
      const int status = archive_read_data_block(tar_.handle(), &block, &size, &offset);
      tar_.check(status);
      ahead_ = {static_cast<const char*>(block), size};
      ahead_at_ = status == ARCHIVE_EOF ? size_ : static_cast<std::uint64_t>(offset);
    }
    if (ahead_at_ < position_) throw DamagedArchive("the parts of a sparse file overlap");
    if (position_ < ahead_at_) {
      zeros_.resize(std::min<std::uint64_t>(ahead_at_ - position_, 1 << 20));
      position_ += zeros_.size();
      return zeros_;
    }
    ahead_at_ = position_ += ahead_.size();
    return std::exchange(ahead_, {});
  }

  File file_;
  std::string head_;
  const FormatInfo& format_;
  compress::ByteStream compressed_ = [this](char* buffer, std::size_t size) {
    return read_compressed(buffer, size);
  };
  compress::ReadAhead stream_{compress::decompressing(compressed_, format_.filter)};
  compress::LibarchiveReader tar_{[this] { return supply(); }};
  bool opened_ = false;
  std::uint64_t supplied_ = 0;
  std::uint64_t data_end_ = 0;  ///< Just past the last byte so far that is not zero.

  // Of the current entry.
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
  std::string_view ahead_;  ///< A block that is not yet handed on.
  std::uint64_t ahead_at_ = 0;
  std::string zeros_;
};

}  // namespace

std::unique_ptr<Reader> make_tar_reader(File file, std::string head, const FormatInfo& format) {
  return std::make_unique<TarReader>(std::move(file), std::move(head), format);
}

}  // namespace envpack::archive
