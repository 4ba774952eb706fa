#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/entry.hpp"
#include "compress/codec.hpp"
#include "envpack/format.hpp"

namespace envpack::archive {

enum class Container : std::uint8_t { tar, zip, squashfs, directory };

struct FormatInfo {
  Format format;
  std::string_view name;  ///< For --format, and the suffix of a file's name.
  std::string_view short_name;
  Container container;
  std::string_view magic;  ///< How such a file starts.
  int default_level;
  int highest_level;

  // Only for a tar.
  int filter = 0;  ///< The ARCHIVE_FILTER_* of libarchive that reads it, and by default writes it.
  /// A faster way to write it.
  std::unique_ptr<compress::Codec> (*make_codec)(Output& output, int level) = nullptr;
};

std::span<const FormatInfo> all_formats();
const FormatInfo& info_of(Format format);

/// From the first 512 bytes of a file. Null if it is none of them.
const FormatInfo* format_of_content(std::string_view head);

/// What an archive says about one entry, apart from its content.
struct Header {
  std::string path;
  EntryType type = EntryType::file;
  std::uint32_t mode = 0644;
  std::uint64_t size = 0;
  std::string link;  ///< A symlink's target, or the earlier entry that a hard link shares.
};

}  // namespace envpack::archive
