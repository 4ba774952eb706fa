#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "archive/writer.hpp"
#include "base/output.hpp"
#include "envpack/pack.hpp"

namespace envpack {

/// Where a pack's result goes. Unless it is published, nothing of it remains.
class Target {
 public:
  /// Throws now, before any work is done, if the output cannot be written.
  explicit Target(const PackOptions& options);
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;

  ArchiveWriter& writer() { return *writer_; }
  /// Returns the size.
  std::uint64_t publish();

 private:
  /// Directories made for the output, which go again if they stay empty.
  struct NewDirectories {
    ~NewDirectories();
    void create(const fs::path& directory);
    std::vector<fs::path> paths;
  };

  NewDirectories directories_;
  std::optional<Output> output_;
  std::unique_ptr<ArchiveWriter> writer_;
};

}  // namespace envpack
