// Written for Hadoop's readers, which go through the local headers and never see the directory. So
// a stored entry has its sizes up front, and zip64 appears only where a number does not fit. No zip
// library lets threads compress the blocks of one entry, or lets two entries share that work.
#include <algorithm>
#include <ctime>
#include <unordered_map>

#include "archive/writer.hpp"
#include "archive/zip_records.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "compress/deflate.hpp"

namespace envpack::archive {
namespace {

std::string u16(std::uint64_t value) {
  return to_little_endian(std::min<std::uint64_t>(value, 0xFFFF), 2);
}
std::string u32(std::uint64_t value) {
  return to_little_endian(std::min(value, zip::kOverflow), 4);
}
std::string u64(std::uint64_t value) {
  return to_little_endian(value, 8);
}

std::string dos_time(std::int64_t time) {
  const std::time_t since_1980 = std::max<std::int64_t>(time, 315532800);
  std::tm parts{};
  ::gmtime_r(&since_1980, &parts);
  return u16(static_cast<unsigned>(parts.tm_hour << 11 | parts.tm_min << 5 | parts.tm_sec / 2)) +
         u16(static_cast<unsigned>((parts.tm_year - 80) << 9 | (parts.tm_mon + 1) << 5 |
                                   parts.tm_mday));
}

/// A piece, compressed.
struct ZipPart {
  Header header;
  bool is_first;
  bool is_last;
  compress::Checksum checksum;
  std::uint64_t method = zip::kStored;
  std::string data;
};

ZipPart compress_piece(const Piece& piece, compress::Deflater& deflater) {
  const std::string_view data =
      piece.header.type == EntryType::symlink ? piece.header.link : piece.data;
  ZipPart part{piece.header, piece.is_first(), piece.is_last(), compress::Checksum::of(data),
               zip::kDeflated};
  if (!part.is_first || !part.is_last) {
    part.data =
        std::string(deflater.deflate(data)).append(part.is_last ? compress::kDeflateEnd : "");
  } else if (part.data = deflater.deflate_whole(data); part.data.empty()) {
    part.method = zip::kStored;
    part.data = data;
  }
  return part;
}

class ZipWriter : public Writer {
 public:
  ZipWriter(Output& output, const WriterOptions& options)
      : output_(output),
        options_(options),
        time_(dos_time(options.time)),
        time_extra_(u16(zip::kTimeExtra) + u16(5) + '\1' +
                    u32(static_cast<std::uint64_t>(options.time))) {
    if (!output.can_read_back()) mirror_ = File::scratch(options.scratch_directory);
  }

  Encoder make_encoder() override {
    const std::shared_ptr deflater = compress::Deflater::make(options_.level);
    return [this, deflater](std::span<const Piece> batch) {
      std::vector<ZipPart> parts;
      for (const Piece& piece : batch) parts.push_back(compress_piece(piece, *deflater));
      return [this, parts = std::move(parts)] {
        for (const ZipPart& part : parts) append(part);
        flush();
      };
    };
  }

  void finish() override {
    const std::uint64_t start = position();
    std::string end;
    if (count_ > 0xFFFF || start >= zip::kOverflow || directory_.size() >= zip::kOverflow) {
      require_zip64();
      end = std::string(zip::kEnd64) + u64(44) + u16(45) + u16(45) + u64(0) + u64(count_) +
            u64(count_) + u64(directory_.size()) + u64(start) + std::string(zip::kEnd64Locator) +
            u32(0) + u64(start + directory_.size()) + u32(1);
    }
    output_.write(directory_);
    output_.write(end + std::string(zip::kEnd) + u32(0) + u16(count_) + u16(count_) +
                  u32(directory_.size()) + u32(start) + u16(0));
  }

 private:
  /// Where an entry's compressed bytes are, and what its headers say of them.
  struct Content {
    std::uint64_t method = zip::kStored;
    compress::Checksum checksum;
    std::uint64_t compressed = 0;
    std::uint64_t offset = 0;

    bool is_wide() const { return std::max(checksum.size, compressed) >= zip::kOverflow; }
  };

  std::uint64_t position() const { return output_.size() + pending_.size(); }

  void flush() {
    output_.write(pending_);
    if (mirror_) mirror_->write(pending_);
    pending_.clear();
  }

  void require_zip64() const {
    if (options_.allow_zip64) return;
    throw Error("cannot write the zip without zip64", "it has over 65,535 entries, or 4 GiB",
                "leave out --no-zip-64");
  }

  void append(const ZipPart& part) {
    if (part.header.type == EntryType::hard_link) return append_copy(part.header);
    const bool streamed = !part.is_first || !part.is_last;
    if (part.is_first) {
      current_ = {part.method, streamed ? compress::Checksum{0, part.header.size} : part.checksum,
                  streamed ? 0 : part.data.size()};
      begin_entry(part.header, streamed);
      current_ = {part.method, {}, 0, position()};
    }
    pending_ += part.data;
    current_.checksum = part.is_first ? part.checksum : current_.checksum;
    if (!part.is_first) current_.checksum.append(part.checksum);
    current_.compressed += part.data.size();
    if (!part.is_last) return;
    if (streamed) {
      const auto size = current_.is_wide() ? u64 : u32;
      pending_ += std::string(zip::kDescriptor) + u32(current_.checksum.crc) +
                  size(current_.compressed) + size(current_.checksum.size);
    }
    end_entry(part.header, streamed);
    if (part.header.size > 0) written_[part.header.path] = current_;
  }

  void append_copy(const Header& header) {
    current_ = written_.at(header.link);
    begin_entry(header, false);
    if (current_.offset + current_.compressed > output_.size()) flush();
    for (std::uint64_t done = 0; done < current_.compressed;) {
      const std::size_t size = std::min<std::uint64_t>(1 << 20, current_.compressed - done);
      pending_ += (mirror_ ? *mirror_ : output_.file()).read_at(current_.offset + done, size);
      done += size;
      if (pending_.size() >= 1 << 20) flush();
    }
    end_entry(header, false);
  }

  static std::string name_in_zip(const Header& header) {
    return header.type == EntryType::directory ? header.path + "/" : header.path;
  }

  /// From the version needed to the time: the same in both headers.
  std::string common_fields(const Header& header, bool streamed, bool wide) const {
    const bool is_utf8 = !is_ascii(header.path) && printable(header.path) == header.path;
    if (wide) require_zip64();
    return u16(wide ? 45 : 20) +
           u16((streamed ? zip::kHasDescriptor : 0) | (is_utf8 ? zip::kUtf8 : 0)) +
           u16(current_.method) + time_;
  }

  void begin_entry(const Header& header, bool streamed) {
    entry_at_ = position();
    const bool wide = current_.is_wide();
    const std::uint64_t size = streamed ? 0 : current_.checksum.size;
    const std::string name = name_in_zip(header);
    const std::string extra =
        (wide ? u16(zip::kZip64Extra) + u16(16) + u64(size) + u64(current_.compressed) : "") +
        time_extra_;
    pending_ += std::string(zip::kLocal) + common_fields(header, streamed, wide) +
                u32(current_.checksum.crc) +
                (wide ? u64(~0ULL) : u32(current_.compressed) + u32(size)) + u16(name.size()) +
                u16(extra.size()) + name + extra;
  }

  void end_entry(const Header& header, bool streamed) {
    std::string wide;
    for (const std::uint64_t value : {current_.checksum.size, current_.compressed, entry_at_}) {
      if (value >= zip::kOverflow) wide += u64(value);
    }
    const std::string name = name_in_zip(header);
    const std::string extra =
        (wide.empty() ? "" : u16(zip::kZip64Extra) + u16(wide.size()) + wide) + time_extra_;
    const bool is_directory = header.type == EntryType::directory;
    const std::uint64_t type = is_directory                        ? S_IFDIR
                               : header.type == EntryType::symlink ? S_IFLNK
                                                                   : S_IFREG;
    directory_ += std::string(zip::kCentral) + '\55' + zip::kUnix +
                  common_fields(header, streamed, !wide.empty()) + u32(current_.checksum.crc) +
                  u32(current_.compressed) + u32(current_.checksum.size) + u16(name.size()) +
                  u16(extra.size()) + u16(0) + u32(0) + u16(is_directory ? 0x10 : 0) +
                  u16(type | header.mode) + u32(entry_at_) + name + extra;
    ++count_;
  }

  Output& output_;
  WriterOptions options_;
  std::string time_;
  std::string time_extra_;
  std::optional<File>
      mirror_;  ///< A copy of an output that is a stream, to read entries back from.
  std::string pending_;
  std::string directory_;
  std::uint64_t count_ = 0;
  std::uint64_t entry_at_ = 0;
  Content current_;
  std::unordered_map<std::string, Content> written_;
};

}  // namespace

std::unique_ptr<Writer> make_zip_writer(Output& output, const WriterOptions& options) {
  return std::make_unique<ZipWriter>(output, options);
}

}  // namespace envpack::archive
