#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "python/version.hpp"

namespace envpack::python {

/// The header of a CPython .pyc file, which says what source the code was compiled from.
class BytecodeHeader {
 public:
  static constexpr std::size_t kLongest = 16;

  /// Nothing unless the bytes start with a whole header of CPython 2 or 3.
  static std::optional<BytecodeHeader> parse(std::string_view bytes);

  /// The number that CPython raises whenever its bytecode changes.
  unsigned magic() const;
  bool is_python2() const;
  std::size_t size() const { return bytes_.size(); }
  /// Whether Python judges it by the source's time and size, and not by a hash.
  bool uses_time() const;

  bool matches_time(std::int64_t source_time, std::uint64_t source_size) const;
  /// Whether it says that the code is that of this source file.
  bool accepts(std::string_view source, std::int64_t source_time) const;
  /// A header for the same code that stays valid in an archive: a checked hash, which outlives
  /// the unpackers that drop times, or before Python 3.7 the archive's time.
  std::string restamped(std::string_view source, std::int64_t archive_time) const;

 private:
  explicit BytecodeHeader(std::string_view bytes) : bytes_(bytes) {}
  std::string hash_of(std::string_view source) const;

  std::string bytes_;
};

struct BytecodeName {
  std::string source;  ///< The path that its source would have.
  std::string tag;     ///< Such as "cpython-311". Empty for a file that lies beside its source.
  int optimization = 0;
};

/// Nothing unless the path is that of a bytecode file.
std::optional<BytecodeName> parse_bytecode_name(std::string_view path);
/// Empty for Python 2.
std::string bytecode_tag(Version version);
std::string bytecode_path(std::string_view source, Version version);

}  // namespace envpack::python
