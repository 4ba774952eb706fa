#pragma once

#include <cstdint>
#include <future>
#include <string_view>
#include <vector>

#include "base/digest.hpp"
#include "base/file.hpp"

namespace envpack {

enum class OnExisting { refuse, replace };

/// Throws unless something new could be put at `path`.
void check_destination(const fs::path& path, OnExisting on_existing);
Error already_exists(const fs::path& path);
/// An unused hidden name in the directory of `path`.
fs::path temporary_name_beside(const fs::path& path);
/// Whether a file's name is one of those.
bool is_temporary_name(std::string_view name);
/// Whether `path` is "-", a pipe or a device: something to write into, not to replace.
bool is_stream(const fs::path& path);

/// Creates a directory and those above it. The ones that it made go again if they stay empty.
class NewDirectories {
 public:
  explicit NewDirectories(const fs::path& directory);
  NewDirectories(const NewDirectories&) = delete;
  NewDirectories& operator=(const NewDirectories&) = delete;
  ~NewDirectories() { remove_empty(); }

 private:
  void create(const fs::path& directory);
  void remove_empty() const;

  std::vector<fs::path> paths_;
};

/// A file that appears at its destination whole or not at all, or else a stream.
class Output {
 public:
  Output(const fs::path& path, OnExisting on_existing, bool keep_sha256 = false);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  void write(std::string_view bytes);
  std::uint64_t size() const { return size_; }
  /// Makes the bytes durable, then gives them their name.
  void publish() { publish_as(path_); }
  /// The same with another name in the same directory.
  void publish_as(const fs::path& path);

  /// Once all is written. Empty unless it was kept.
  std::string sha256() { return hash_ ? hash_->hex() : ""; }
  bool can_read_back() const { return staged_; }
  const File& file() const { return file_; }

 private:
  void stage();
  void flush_in_background();
  void flush() const;
  void link_to(const fs::path& name) const;

  fs::path path_;
  OnExisting on_existing_;
  bool staged_;
  fs::path temporary_;  ///< Empty while the staged file has no name.
  File file_;
  std::optional<Sha256> hash_;
  std::string held_back_;  ///< The last byte of a stream, until it is published.
  std::uint64_t size_ = 0;
  std::uint64_t flushed_ = 0;
  std::future<void> flushing_;  ///< Last, so that it is waited for before the file is closed.
};

}  // namespace envpack
