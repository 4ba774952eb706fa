#pragma once

#include <memory>
#include <optional>

#include "archive/writer.hpp"
#include "base/staged_directory.hpp"
#include "envpack/pack.hpp"

namespace envpack {

/// Where a pack's result goes. Unless it is published, nothing of it remains.
class Target {
 public:
  /// Throws now, before any work is done, if the output cannot be written. `options` must outlive
  /// it.
  explicit Target(const PackOptions& options);
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;

  ArchiveWriter& writer();
  /// Ends the archive, and fills in the result's output, size and SHA-256.
  void finish(PackResult& result);
  void publish(const PackResult& result);

 private:
  std::unique_ptr<ArchiveWriter> make_writer();
  void check_replaceable_directory() const;

  const PackOptions& options_;
  Format format_;
  OnExisting on_existing_;
  std::optional<NewDirectories> directories_;
  std::optional<StagedDirectory> tree_;
  std::optional<Output> output_;
  std::unique_ptr<ArchiveWriter> writer_;
};

}  // namespace envpack
