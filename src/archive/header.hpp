#pragma once

#include <cstdint>
#include <string>

namespace envpack {

enum class EntryType : std::uint8_t { file, directory, symlink, hard_link, special };

/// What an archive says about one entry, apart from its content.
struct Header {
  std::string path;
  EntryType type = EntryType::file;
  std::uint32_t mode = 0644;
  std::uint64_t size = 0;
  std::string link;  ///< A symlink's target, or the earlier entry that a hard link shares.
};

}  // namespace envpack
