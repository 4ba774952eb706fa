#include "archive/deflate.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>
#include <vector>

#include "envpack/error.hpp"

namespace envpack {
namespace {

std::uint8_t* as_input(std::string_view bytes) {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
}

/// Room for a chunk that does not compress.
class DeflateBuffer {
 public:
  std::uint8_t* reserve_for(std::string_view chunk) {
    const std::size_t size = chunk.size() + chunk.size() / 8 + 1024;
    if (size > bytes_.size()) bytes_.resize(size);
    return as_input(bytes_);
  }
  std::uint32_t size() const { return static_cast<std::uint32_t>(bytes_.size()); }
  std::string_view without_last(std::size_t unused) const {
    return std::string_view(bytes_).substr(0, bytes_.size() - unused);
  }

 private:
  std::string bytes_;
};

class IsalDeflater : public Deflater {
 public:
  explicit IsalDeflater(int level) : level_(static_cast<std::uint32_t>(level)) {}

  std::string_view deflate(std::string_view chunk) override {
    isal_deflate_stateless_init(&stream_);
    stream_.level = level_;
    stream_.level_buf = tables_.data();
    stream_.level_buf_size = static_cast<std::uint32_t>(tables_.size());
    stream_.flush = FULL_FLUSH;
    stream_.next_in = as_input(chunk);
    stream_.avail_in = static_cast<std::uint32_t>(chunk.size());
    stream_.next_out = buffer_.reserve_for(chunk);
    stream_.avail_out = buffer_.size();
    if (isal_deflate_stateless(&stream_) != COMP_OK) throw Error("cannot compress", "ISA-L failed");
    return buffer_.without_last(stream_.avail_out);
  }

 private:
  std::uint32_t level_;
  isal_zstream stream_{};
  std::vector<std::uint8_t> tables_ = std::vector<std::uint8_t>(ISAL_DEF_LVL2_DEFAULT);
  DeflateBuffer buffer_;
};

class ZlibDeflater : public Deflater {
 public:
  explicit ZlibDeflater(int level) {
    if (deflateInit2(&stream_, level, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~ZlibDeflater() override { deflateEnd(&stream_); }

  std::string_view deflate(std::string_view chunk) override {
    deflateReset(&stream_);
    stream_.next_in = as_input(chunk);
    stream_.avail_in = static_cast<uInt>(chunk.size());
    stream_.next_out = buffer_.reserve_for(chunk);
    stream_.avail_out = buffer_.size();
    if (::deflate(&stream_, Z_SYNC_FLUSH) != Z_OK || stream_.avail_out == 0) {
      throw Error("cannot compress", "zlib failed");
    }
    return buffer_.without_last(stream_.avail_out);
  }

 private:
  z_stream stream_{};
  DeflateBuffer buffer_;
};

}  // namespace

std::unique_ptr<Deflater> Deflater::make(int level) {
  if (level == 1 || level == 2) return std::make_unique<IsalDeflater>(level);
  return std::make_unique<ZlibDeflater>(level);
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
