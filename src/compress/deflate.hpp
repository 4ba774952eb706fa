#pragma once

#include <isa-l.h>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace envpack::compress {

/// Makes raw deflate data. One per thread. Each result lasts until the next call.
class Deflater {
 public:
  /// Levels run from 0 (stored) to 9.
  static std::unique_ptr<Deflater> make(int level);

  virtual ~Deflater() = default;
  /// A chunk that can be joined to others: it ends on a byte boundary, refers to no other, and has
  /// no final block. kDeflateEnd closes the stream. Data that will not compress is stored.
  std::string_view deflate(std::string_view chunk);
  /// A finished stream. Empty if it would be no smaller.
  std::string_view deflate_whole(std::string_view bytes);

 private:
  /// Returns the size, or 0 if the result does not fit.
  virtual std::size_t compress(std::string_view bytes, std::span<char> room, bool is_whole) = 0;
  std::string_view try_compress(std::string_view bytes, bool is_whole);

  std::string buffer_;
};

/// Whether ISA-L's output depends on where its state lies in memory: see map_stream(). A test holds
/// this to what the linked library does, so that the bound is raised if a later release needs it.
#if defined(__x86_64__) && ISAL_VERSION < ISAL_MAKE_VERSION(2, 33, 0)
inline constexpr bool kIsalHashesItsAddress = true;
#else
inline constexpr bool kIsalHashesItsAddress = false;
#endif

/// An empty final block.
inline constexpr std::string_view kDeflateEnd("\x03\x00", 2);

/// The CRC-32 and length of some bytes, which is what gzip and zip record.
struct Checksum {
  static Checksum of(std::string_view bytes) { return Checksum().extend(bytes); }
  Checksum& extend(std::string_view bytes);
  void append(const Checksum& next);

  std::uint32_t crc = 0;
  std::uint64_t size = 0;
};

inline constexpr std::size_t kReopeningRoom = 32;

/// Turns the finished deflate stream in the first `size` bytes of `room` into a chunk that more can
/// follow, and returns its new size. The stream must be valid, with kReopeningRoom bytes after it.
std::size_t reopen_deflate_stream(std::span<char> room, std::size_t size);

}  // namespace envpack::compress
