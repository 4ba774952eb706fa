#pragma once

#include <array>
#include <exception>
#include <string>
#include <thread>

#include "base/parallel.hpp"
#include "compress/decompress.hpp"

namespace envpack::compress {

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
