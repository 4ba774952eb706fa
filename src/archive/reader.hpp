#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "archive/formats.hpp"
#include "archive/limits.hpp"
#include "base/digest.hpp"
#include "base/file.hpp"

namespace envpack::archive {

/// How an entry is stored, in the respects that trouble some unpacker.
struct Storage {
  std::int64_t time = 0;
  bool has_mode : 1 = true;          ///< False in a zip that was not made on Unix.
  bool had_backslashes : 1 = false;  ///< Between the names of its path, which now has slashes.
  bool has_foreign_owner : 1 = false;
  bool has_extended_attributes : 1 = false;
  bool is_stored_with_descriptor : 1 = false;
  bool has_needless_zip64_descriptor : 1 = false;
};

/// The header's path is as the archive spells it: it may be absolute, or hold "..".
struct StoredEntry {
  Header header;
  Storage storage;
  Digest digest;  ///< Of a file. Whoever reads the content fills it in.
};

/// Goes once through a tar, a zip or a directory, verifying every checksum that the format has.
/// Throws DamagedArchive, or Error if it cannot read or a limit is passed.
class Reader {
 public:
  /// "-" is standard input. The content decides the format, not the name.
  static std::unique_ptr<Reader> open(const fs::path& path);

  virtual ~Reader() = default;
  virtual Format format() const = 0;

  /// Skips what is left of the previous entry. Nothing at the end.
  std::optional<StoredEntry> next();
  /// More of the current entry's content, valid until the next call. Empty at its end.
  std::string_view read();

 private:
  virtual std::optional<StoredEntry> next_entry() = 0;
  virtual std::string_view read_block() = 0;

  limits::EntryBudget budget_;
  std::uint64_t left_ = 0;
  bool in_entry_ = false;
  std::string path_;
};

/// `head` is what was already read from the file.
std::unique_ptr<Reader> make_tar_reader(File file, std::string head, const FormatInfo& format);
std::unique_ptr<Reader> make_zip_reader(File file);
std::unique_ptr<Reader> make_directory_reader(const fs::path& root);

/// A copy of a stream, after the `head` already read from it, that can be read more than once.
File spool(const File& stream, std::string_view head = {});

}  // namespace envpack::archive
