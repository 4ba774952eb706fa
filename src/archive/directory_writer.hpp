#pragma once

#include "archive/writer.hpp"
#include "base/output.hpp"

namespace envpack {

/// Writes plain files into an empty directory.
std::unique_ptr<ArchiveWriter> make_directory_writer(const fs::path& directory, std::int64_t time);

struct SquashfsOptions {
  int level;
  std::int64_t time;
  unsigned threads;
};

/// Throws, saying how to get it, if mksquashfs is not installed.
fs::path find_mksquashfs();
/// Has mksquashfs make an image of a directory.
void write_squashfs(const fs::path& directory, const SquashfsOptions& options, Output& output);

}  // namespace envpack
