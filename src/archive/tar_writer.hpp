#pragma once

#include "archive/codec.hpp"
#include "archive/writer.hpp"

namespace envpack {

/// Every entry gets the same `time`, and belongs to uid and gid 0.
std::unique_ptr<ArchiveWriter> make_tar_writer(std::unique_ptr<Codec> codec, std::int64_t time);

}  // namespace envpack
