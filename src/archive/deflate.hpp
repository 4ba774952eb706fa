#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace envpack {

/// Makes raw deflate data in chunks that can be joined: each ends on a byte boundary, refers to no
/// other, and has no final block. kDeflateEnd closes the stream. One per thread.
class Deflater {
 public:
  /// Levels run from 0 (stored) to 9.
  static std::unique_ptr<Deflater> make(int level);

  virtual ~Deflater() = default;
  /// The result lasts until the next call.
  virtual std::string_view deflate(std::string_view chunk) = 0;
};

/// An empty final block.
inline constexpr std::string_view kDeflateEnd("\x03\x00", 2);

/// The CRC-32 and length of some bytes, which is what gzip and zip record.
struct Checksum {
  static Checksum of(std::string_view bytes);
  void extend(std::string_view bytes);
  void append(const Checksum& next);

  std::uint32_t crc = 0;
  std::uint64_t size = 0;
};

}  // namespace envpack
