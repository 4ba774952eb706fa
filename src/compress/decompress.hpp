#pragma once

#include <array>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "base/file.hpp"
#include "base/parallel.hpp"

namespace envpack::compress {

/// Fills a buffer from a stream of bytes, and returns how much: less than all only at the end.
using ByteStream = std::function<std::size_t(char* buffer, std::size_t size)>;

/// Undoes an ARCHIVE_FILTER_* of libarchive. `compressed` must outlive the result.
ByteStream decompressing(const ByteStream& compressed, int filter);

/// Inflates raw deflate streams with ISA-L.
class Inflater {
 public:
  Inflater();
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  /// Starts a stream: a gzip member, whose CRC and length are verified, or raw deflate.
  void start(bool gzip);
  /// Less than `size` only at the end of this stream.
  std::size_t inflate(const ByteStream& compressed, char* buffer, std::size_t size);
  /// The start of the input that follows the stream. Empty if there is none.
  std::string_view peek(const ByteStream& compressed);
  void discard_input();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Pulls a stream in a thread of its own, a few blocks ahead of the one that uses it.
class ReadAhead {
 public:
  explicit ReadAhead(ByteStream source);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  /// Valid until the next call. Empty at the end. Throws what the source threw, in its turn.
  std::string_view next();

 private:
  struct Block {
    std::string bytes;
    std::exception_ptr failure;
  };

  void produce();

  ByteStream source_;
  std::array<Block, 24> ring_;
  Sequence filled_;
  Sequence emptied_;
  std::size_t taken_ = 0;
  bool ended_ = false;
  std::jthread thread_;
};

}  // namespace envpack::compress
