#pragma once

#include "archive/writer.hpp"
#include "base/output.hpp"

namespace envpack {

struct ZipOptions {
  int level;
  std::int64_t time;
  bool allow_zip64;
  fs::path scratch_directory;  ///< For a copy of a stream, which cannot be read back.
};

/// A hard link becomes a second entry with the same compressed bytes.
std::unique_ptr<ArchiveWriter> make_zip_writer(Output& output, const ZipOptions& options);

}  // namespace envpack
