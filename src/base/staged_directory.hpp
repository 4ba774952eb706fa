#pragma once

#include "base/output.hpp"

namespace envpack {

/// A private directory that is removed, with all in it, unless it is published.
class StagedDirectory {
 public:
  /// Makes it in the directory of `beside`.
  explicit StagedDirectory(const fs::path& beside);
  StagedDirectory(const StagedDirectory&) = delete;
  StagedDirectory& operator=(const StagedDirectory&) = delete;
  ~StagedDirectory();

  const fs::path& path() const { return path_; }
  /// Renames it, in one step. An empty directory there is replaced in any case.
  void publish(const fs::path& destination, OnExisting on_existing);

 private:
  fs::path holder_;  ///< Only we can enter this, so nobody can plant a link while we write.
  fs::path path_;
};

/// Throws unless a directory could be published at `path`.
void check_directory_destination(const fs::path& path, OnExisting on_existing);

}  // namespace envpack
