#pragma once

#include <cstdint>
#include <string_view>

#include "base/file.hpp"

namespace envpack {

enum class OnExisting { refuse, replace };

/// Throws unless something new could be put at `path`.
void check_destination(const fs::path& path, OnExisting on_existing);
Error already_exists(const fs::path& path);
/// An unused hidden name in the directory of `path`.
fs::path temporary_name_beside(const fs::path& path);
/// Whether `path` is "-", a pipe or a device: something to write into, not to replace.
bool is_stream(const fs::path& path);

/// A file that appears at its destination whole or not at all, or else a stream.
class Output {
 public:
  Output(const fs::path& path, OnExisting on_existing);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  void write(std::string_view bytes);
  std::uint64_t size() const { return size_; }
  /// Makes the bytes durable, then gives them their name.
  void publish();

 private:
  void stage();
  void link_to(const fs::path& name) const;

  fs::path path_;
  OnExisting on_existing_;
  bool staged_;
  fs::path temporary_;  ///< Empty while the staged file has no name.
  File file_;
  std::uint64_t size_ = 0;
  std::uint64_t flushed_ = 0;
};

}  // namespace envpack
