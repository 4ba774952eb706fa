#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "base/elf.hpp"
#include "pack/plan.hpp"

namespace envpack {

/// An entry's content, before relocation. Every read checks that the file on disk is still the one
/// that was scanned. Any thread may read.
class SourceFile {
 public:
  SourceFile(const Entry& entry, const Plan& plan);
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;

  std::uint64_t size() const { return size_; }
  /// Fewer bytes only at the end.
  std::string read(std::uint64_t offset, std::size_t size) const;
  void read(std::uint64_t offset, std::size_t size, std::string& bytes) const;
  ReadAt reader() const;

  /// For the rewriters. `head` is the start of the file.
  FileTraits traits(std::string_view head) const;

  /// If this is an ELF file whose RPATH cannot be made right in place, has patchelf make a copy
  /// with a longer one, to be read from now on. Returns whether it did.
  bool grow_search_path(const ReadAt& read);

 private:
  File open() const;
  bool is_original() const;

  const Entry& entry_;
  const Plan& plan_;
  std::uint64_t size_;
  std::optional<File> patched_;
  mutable std::once_flag hashed_;
  mutable bool is_original_ = false;
};

}  // namespace envpack
