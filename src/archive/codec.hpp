#pragma once

#include <memory>
#include <string_view>

#include "archive/writer.hpp"
#include "base/output.hpp"
#include "envpack/format.hpp"

namespace envpack {

/// Compresses one stream of bytes, in chunks that threads work on side by side.
class Codec {
 public:
  /// Belongs to one thread.
  using Compress = std::function<ArchiveWriter::Append(std::string_view chunk)>;

  virtual ~Codec() = default;
  virtual Compress make_compressor() = 0;
  virtual void finish() {}
};

std::unique_ptr<Codec> make_gzip_codec(Output& output, int level);
/// For the other tar formats, plain tar included.
std::unique_ptr<Codec> make_frame_codec(Output& output, Format format, int level);

}  // namespace envpack
