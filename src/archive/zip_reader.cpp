// libarchive's zip reader hides how an entry is stored, and that is what breaks Java's readers.
// Those go by the local headers, while modes and links are in the central directory, so both are
// read here and must agree.
#include <fmt/format.h>
#include <algorithm>
#include <ctime>

#include "archive/limits.hpp"
#include "archive/manifest.hpp"
#include "archive/reader.hpp"
#include "archive/zip_records.hpp"
#include "base/text.hpp"
#include "compress/decompress.hpp"
#include "compress/deflate.hpp"

namespace envpack::archive {
namespace {

std::uint64_t zip_field(std::string_view record, std::size_t at, std::size_t width) {
  if (at + width > record.size()) throw DamagedArchive("a zip record is cut short");
  return from_little_endian(record.substr(at, width));
}

std::optional<std::string_view> find_extra(std::string_view extras, std::uint64_t id) {
  while (extras.size() >= 4) {
    const std::string_view data = extras.substr(4, zip_field(extras, 2, 2));
    if (zip_field(extras, 0, 2) == id) return data;
    extras.remove_prefix(4 + data.size());
  }
  return std::nullopt;
}

/// Aligning tools leave up to three bytes of padding after the last field.
bool are_whole_extras(std::string_view extras) {
  while (extras.size() >= 4) {
    const std::size_t size = 4 + zip_field(extras, 2, 2);
    if (size > extras.size()) return false;
    extras.remove_prefix(size);
  }
  return extras.find_first_not_of('\0') == npos;
}

/// A DOS time has no zone. Clusters mostly run in UTC.
std::int64_t time_of(std::uint64_t dos_time, std::string_view extras) {
  const auto exact = find_extra(extras, zip::kTimeExtra);
  if (exact && exact->size() >= 5) return static_cast<std::int64_t>(zip_field(*exact, 1, 4));
  const auto bits = [&](int from, int count) {
    return static_cast<int>(dos_time >> from & ((1U << count) - 1));
  };
  std::tm parts{2 * bits(0, 5), bits(5, 6),      bits(11, 5),
                bits(16, 5),    bits(21, 4) - 1, bits(25, 7) + 80};
  return ::timegm(&parts);
}

bool separates_with_backslashes(std::string_view name) {
  return !contains(name, '/') &&
         std::ranges::any_of(split(name.substr(0, name.rfind('\\')), '\\'),
                             [](std::string_view part) {
                               return is_one_of(part, {"bin", "conda-meta", "etc", "include", "lib",
                                                       "share", "ssl", kManifestDirectory});
                             });
}

class ZipReader : public Reader {
 public:
  explicit ZipReader(File file)
      : file_(std::move(file)), file_size_(static_cast<std::uint64_t>(file_.status().st_size)) {}

  Format format() const override { return Format::zip; }

 private:
  std::string record_at(std::uint64_t offset, std::size_t size,
                        std::string_view signature = {}) const {
    std::string record = offset <= file_size_ ? file_.read_at(offset, size) : "";
    if (record.size() < size || !record.starts_with(signature))
      throw DamagedArchive("a zip record is missing or cut short");
    return record;
  }

  void find_directory() {
    const std::uint64_t tail_at = file_size_ - std::min<std::uint64_t>(file_size_, 65535 + 22 + 20);
    const std::string tail = record_at(tail_at, file_size_ - tail_at);
    const std::size_t end = tail.rfind(zip::kEnd);
    if (end == npos)
      throw DamagedArchive("the zip has no directory at its end, so it was cut short");
    if (end + 22 + zip_field(tail, end + 20, 2) > tail.size())
      throw DamagedArchive("the zip is cut short");
    std::uint64_t size = zip_field(tail, end + 12, 4);
    std::uint64_t count = zip_field(tail, end + 10, 2);
    directory_at_ = zip_field(tail, end + 16, 4);
    if (end >= 20 && tail.compare(end - 20, 4, zip::kEnd64Locator) == 0) {
      const std::string record = record_at(zip_field(tail, end - 12, 8), 56, zip::kEnd64);
      count = zip_field(record, 32, 8);
      size = zip_field(record, 40, 8);
      directory_at_ = zip_field(record, 48, 8);
    }
    if (count > limits::kEntries) throw limits::exceeded("it has over 3,000,000 entries");
    if (directory_at_ > file_size_ || size > file_size_ - directory_at_)
      throw DamagedArchive("the zip's directory lies outside the file");
    data_end_ = directory_at_;
    directory_end_ = directory_at_ + size;
    stated_count_ = count;
  }

  std::optional<StoredEntry> next_entry() override {
    if (!stated_count_) find_directory();
    if (directory_at_ >= directory_end_) {
      // Writers without zip64 let the count wrap around.
      if ((count_ - *stated_count_) % 65536 != 0 && *stated_count_ != 65535)
        throw DamagedArchive("the zip's directory has lost entries");
      check_all_are_listed();
      return std::nullopt;
    }
    ++count_;
    const std::string record = record_at(directory_at_, 46, zip::kCentral);
    const std::size_t name_size = zip_field(record, 28, 2);
    const std::string rest = record_at(directory_at_ + 46, name_size + zip_field(record, 30, 2));
    directory_at_ += 46 + rest.size() + zip_field(record, 32, 2);
    const std::string_view extras = std::string_view(rest).substr(name_size);
    name_ = rest.substr(0, name_size);
    if (contains(name_, '\0')) throw DamagedArchive("a name holds a NUL");

    std::string_view wide = find_extra(extras, zip::kZip64Extra).value_or("");
    const auto widened = [&](std::size_t at) {
      const std::uint64_t value = zip_field(record, at, 4);
      if (value != zip::kOverflow || wide.size() < 8) return value;
      return zip_field(std::exchange(wide, wide.substr(8)), 0, 8);
    };
    expected_ = {static_cast<std::uint32_t>(zip_field(record, 16, 4)), widened(24)};
    compressed_left_ = widened(20);
    StoredEntry entry{Header{name_, EntryType::file, 0644, expected_.size},
                      {.time = time_of(zip_field(record, 12, 4), extras)}};
    start_data(widened(42), zip_field(record, 10, 2), entry.storage);
    // Some Windows programs write these, and unzip takes them for slashes. On Unix one may be part
    // of a name, so there it counts only before an environment's own directories.
    entry.storage.had_backslashes =
        contains(name_, '\\') && (record[5] != zip::kUnix || separates_with_backslashes(name_));
    if (entry.storage.had_backslashes) entry.header.path = replace_all(name_, "\\", "/");
    apply_mode(record[5] == zip::kUnix ? zip_field(record, 40, 2) : 0, entry);
    return entry;
  }

  // Hadoop unpacks whatever entry comes next in the file, and never looks at the directory.
  void check_all_are_listed() {
    std::ranges::sort(starts_);
    for (const std::uint64_t end : ends_) {
      if (!std::ranges::binary_search(starts_, end) && file_.read_at(end, 4) == zip::kLocal)
        throw DamagedArchive("the zip holds an entry that its directory does not list");
    }
    // At anything but an entry it stops, and reports success.
    std::ranges::sort(ends_);
    for (const std::uint64_t start : starts_) {
      if (!std::ranges::binary_search(ends_, start))
        throw DamagedArchive("the zip's entries do not follow one another");
    }
  }

  void start_data(std::uint64_t local_at, std::uint64_t method, Storage& storage) {
    const std::string local = record_at(local_at, 30 + name_.size(), zip::kLocal);
    if (zip_field(local, 26, 2) != name_.size() || !local.ends_with(name_) ||
        zip_field(local, 8, 2) != method) {
      throw DamagedArchive(fmt::format("the two headers of {} disagree", name_));
    }
    const std::uint64_t flags = zip_field(local, 6, 2);
    if ((flags & zip::kEncrypted) != 0 || (method != zip::kStored && method != zip::kDeflated)) {
      throw Error(fmt::format("cannot read {} in {}", name_, file_.name()),
                  "it is encrypted, or compressed by a method other than deflate; Spark and YARN "
                  "cannot read it either",
                  "make the zip with the default method and no password");
    }
    const std::string extras = record_at(local_at + local.size(), zip_field(local, 28, 2));
    if (!are_whole_extras(extras))
      throw DamagedArchive(fmt::format("the header of {} is not valid", name_));
    data_at_ = local_at + local.size() + extras.size();
    // Entries that share their bytes are how a small zip expands without bound.
    if (data_at_ > data_end_ || compressed_left_ > data_end_ - data_at_ ||
        (all_compressed_ += compressed_left_) > data_end_) {
      throw DamagedArchive(fmt::format("the data of {} overlaps other parts of the zip", name_));
    }
    starts_.push_back(local_at);
    ends_.push_back(data_at_ + compressed_left_);
    if ((flags & zip::kHasDescriptor) != 0) {
      // Signature, CRC, then two sizes of four bytes or eight, then the next record.
      const std::string after = file_.read_at(data_at_ + compressed_left_, 26);
      const std::size_t sizes_at = after.starts_with(zip::kDescriptor) ? 8 : 4;
      if (zip_field(after, sizes_at - 4, 4) != expected_.crc)
        throw DamagedArchive(fmt::format("the two headers of {} disagree", name_));
      const bool wide = zip_field(after, sizes_at + 4, 4) != expected_.size ||
                        after.compare(sizes_at + 8, 2, "PK") != 0;
      ends_.back() += sizes_at + (wide ? 16 : 8);
      storage.is_stored_with_descriptor = method == zip::kStored;
      storage.has_needless_zip64_descriptor =
          wide && std::max(expected_.size, compressed_left_) < zip::kOverflow;
    } else {
      const auto agrees = [&](std::size_t at, std::uint64_t size) {
        return zip_field(local, at, 4) == size || zip_field(local, at, 4) == zip::kOverflow;
      };
      if (zip_field(local, 14, 4) != expected_.crc || !agrees(18, compressed_left_) ||
          !agrees(22, expected_.size)) {
        throw DamagedArchive(fmt::format("the two headers of {} disagree", name_));
      }
    }
    is_deflated_ = method == zip::kDeflated;
    actual_ = {};
    inflater_.discard_input();
    inflater_.start(false);
  }

  void apply_mode(std::uint64_t mode, StoredEntry& entry) {
    Header& header = entry.header;
    entry.storage.has_mode = mode != 0;
    if (header.path.ends_with('/')) {
      header.type = EntryType::directory;
    } else if (S_ISLNK(mode)) {
      if (header.size > limits::kNameBytes)
        throw limits::exceeded(fmt::format("the link {} is too long", name_));
      header.type = EntryType::symlink;
      for (std::string_view block;
           header.link.size() <= header.size && !(block = read_block()).empty();)
        header.link += block;
      if (header.link.size() != header.size || contains(header.link, '\0'))
        throw DamagedArchive(fmt::format("the link {} is not valid", name_));
    }
    header.mode = mode != 0 ? mode & 07777 : header.type == EntryType::directory ? 0755 : 0644;
  }

  std::string_view read_block() override {
    const compress::ByteStream compressed = [this](char* buffer, std::size_t size) {
      const std::size_t count =
          file_.read_at(data_at_, buffer, std::min<std::uint64_t>(size, compressed_left_));
      data_at_ += count;
      compressed_left_ -= count;
      return count;
    };
    const std::string_view block(
        buffer_.data(), is_deflated_ ? inflater_.inflate(compressed, buffer_.data(), buffer_.size())
                                     : compressed(buffer_.data(), buffer_.size()));
    actual_.extend(block);
    if (block.empty() && actual_.crc != expected_.crc)
      throw DamagedArchive(fmt::format("the checksum of {} does not match", name_));
    return block;
  }

  File file_;
  std::uint64_t file_size_;
  std::optional<std::uint64_t> stated_count_;
  std::uint64_t count_ = 0;
  std::uint64_t directory_at_ = 0;
  std::uint64_t directory_end_ = 0;
  std::uint64_t data_end_ = 0;
  std::uint64_t all_compressed_ = 0;
  std::vector<std::uint64_t> starts_;   ///< Of the listed entries.
  std::vector<std::uint64_t> ends_{0};  ///< Where another entry may start.

  // Of the current entry.
  std::string name_;
  bool is_deflated_ = false;
  std::uint64_t data_at_ = 0;
  std::uint64_t compressed_left_ = 0;
  compress::Checksum expected_;
  compress::Checksum actual_;
  compress::Inflater inflater_;
  std::string buffer_ = std::string(1 << 20, '\0');
};

}  // namespace

std::unique_ptr<Reader> make_zip_reader(File file) {
  return std::make_unique<ZipReader>(std::move(file));
}

}  // namespace envpack::archive
