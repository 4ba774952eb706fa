#pragma once

#include <cstdint>
#include <string>

#include "base/entry.hpp"

namespace envpack::archive {

/// What an archive says about one entry, apart from its content.
struct Header {
  std::string path;
  EntryType type = EntryType::file;
  std::uint32_t mode = 0644;
  std::uint64_t size = 0;
  std::string link;  ///< A symlink's target, or the earlier entry that a hard link shares.
};

}  // namespace envpack::archive
