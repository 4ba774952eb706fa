#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string_view>

struct archive;

namespace envpack::compress {

/// Owns a libarchive read handle, and carries exceptions across its C callbacks.
class LibarchiveReader {
 public:
  /// `supply` gives the next bytes, which must last until its next call. Empty at the end.
  explicit LibarchiveReader(std::function<std::string_view()> supply);
  LibarchiveReader(const LibarchiveReader&) = delete;
  LibarchiveReader& operator=(const LibarchiveReader&) = delete;

  ::archive* handle() const { return handle_.get(); }
  /// After the formats and filters are chosen.
  void open();
  /// Throws for a failure, and for a warning, which means that something partly failed.
  void check(long status) const;
  /// Less than `size` only at the end of the entry.
  std::size_t read_data(char* buffer, std::size_t size) const;

 private:
  std::function<std::string_view()> supply_;
  std::exception_ptr failure_;
  std::unique_ptr<::archive, int (*)(::archive*)> handle_;
};

}  // namespace envpack::compress
