#pragma once

#include <cstdint>
#include <functional>

#include "archive/reader.hpp"
#include "envpack/progress.hpp"

namespace envpack::archive {

struct Extracted {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
  /// The directory that the environment is in, if the archive nests it. Else empty.
  std::string root;
};

/// Unpacks into an empty directory that nobody else can write to, and never writes outside it.
/// Throws for an unsafe entry, for damage, and for a file that differs from envpack's manifest.
/// `adjust` may change each header first.
Extracted extract(Reader& reader, const fs::path& directory, Progress& progress,
                  const std::function<void(StoredEntry&)>& adjust = {});

}  // namespace envpack::archive
