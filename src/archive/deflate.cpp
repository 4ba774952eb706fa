#include "archive/deflate.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <zlib.h>
#include <array>
#include <vector>

#include "archive/deflate_blocks.hpp"
#include "base/text.hpp"
#include "envpack/error.hpp"

namespace envpack {
namespace {

std::uint8_t* as_input(std::string_view bytes) {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
}

class StoringDeflater : public Deflater {
  std::size_t compress(std::string_view /*chunk*/, std::span<char> /*room*/,
                       bool /*is_whole*/) override {
    return 0;
  }
};

class IsalDeflater : public Deflater {
 public:
  explicit IsalDeflater(int level) : level_(static_cast<std::uint32_t>(level)) {}

 private:
  std::size_t compress(std::string_view chunk, std::span<char> room, bool is_whole) override {
    isal_deflate_stateless_init(&stream_);
    stream_.level = level_;
    stream_.level_buf = tables_.data();
    stream_.level_buf_size = static_cast<std::uint32_t>(tables_.size());
    stream_.flush = is_whole ? NO_FLUSH : FULL_FLUSH;
    stream_.next_in = as_input(chunk);
    stream_.avail_in = static_cast<std::uint32_t>(chunk.size());
    stream_.next_out = reinterpret_cast<std::uint8_t*>(room.data());
    stream_.avail_out = static_cast<std::uint32_t>(room.size());
    return isal_deflate_stateless(&stream_) == COMP_OK ? room.size() - stream_.avail_out : 0;
  }

  std::uint32_t level_;
  isal_zstream stream_{};
  std::vector<std::uint8_t> tables_ = std::vector<std::uint8_t>(ISAL_DEF_LVL2_DEFAULT);
};

class LibdeflateDeflater : public Deflater {
 public:
  explicit LibdeflateDeflater(int level)
      : compressor_(libdeflate_alloc_compressor(level), libdeflate_free_compressor) {
    if (!compressor_) throw std::bad_alloc();
  }

 private:
  std::size_t compress(std::string_view chunk, std::span<char> room, bool is_whole) override {
    const std::size_t size = libdeflate_deflate_compress(
        compressor_.get(), chunk.data(), chunk.size(), room.data(), room.size() - kReopeningRoom);
    return size == 0 || is_whole ? size : reopen_deflate_stream(room, size);
  }

  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor_;
};

}  // namespace

// From 4 on, each is the fastest that is no larger than zlib at that level.
std::unique_ptr<Deflater> Deflater::make(int level) {
  if (level == 0) return std::make_unique<StoringDeflater>();
  if (level <= 2) return std::make_unique<IsalDeflater>(level);
  return std::make_unique<LibdeflateDeflater>(level == 3 ? 1 : level == 4 ? 3 : level);
}

std::string_view Deflater::try_compress(std::string_view bytes, bool is_whole) {
  // ISA-L's assembly code writes a little beyond what it reports.
  buffer_.resize(std::max(buffer_.size(), bytes.size() + bytes.size() / 8 + 1024));
  const std::size_t size =
      bytes.empty()
          ? 0
          : compress(bytes, std::span(buffer_).first(bytes.size() + bytes.size() / 8 + 1024),
                     is_whole);
  return std::string_view(buffer_).substr(0, size < bytes.size() ? size : 0);
}

std::string_view Deflater::deflate_whole(std::string_view bytes) {
  return try_compress(bytes, true);
}

std::string_view Deflater::deflate(std::string_view chunk) {
  if (const std::string_view compressed = try_compress(chunk, false); !compressed.empty())
    return compressed;
  constexpr std::size_t kLongestStoredBlock = 65535;
  std::size_t size = 0;
  for (std::size_t at = 0; at < chunk.size(); at += kLongestStoredBlock) {
    const std::string_view block = chunk.substr(at, kLongestStoredBlock);
    const std::string header =
        '\0' + to_little_endian(block.size(), 2) + to_little_endian(~block.size(), 2);
    size += header.copy(&buffer_[size], header.size());
    size += block.copy(&buffer_[size], block.size());
  }
  return std::string_view(buffer_).substr(0, size);
}

Checksum Checksum::of(std::string_view bytes) {
  Checksum checksum;
  checksum.extend(bytes);
  return checksum;
}

void Checksum::extend(std::string_view bytes) {
  crc = crc32_gzip_refl(crc, as_input(bytes), bytes.size());
  size += bytes.size();
}

void Checksum::append(const Checksum& next) {
  crc = static_cast<std::uint32_t>(crc32_combine(crc, next.crc, static_cast<z_off_t>(next.size)));
  size += next.size;
}

}  // namespace envpack
