#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/file.hpp"
#include "envpack/format.hpp"

namespace envpack {

/// Fills a buffer from a stream of bytes, and returns how much: less than all only at the end.
using Pull = std::function<std::size_t(char* buffer, std::size_t size)>;

/// What a tar of this format holds once decompressed. `compressed` must outlive the result.
Pull decompressing(const Pull& compressed, Format format);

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
  std::size_t inflate(const Pull& compressed, char* buffer, std::size_t size);
  /// The start of the input that follows the stream. Empty if there is none.
  std::string_view peek(const Pull& compressed);
  void discard_input();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace envpack
