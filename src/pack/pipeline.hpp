#pragma once

#include "archive/writer.hpp"
#include "envpack/progress.hpp"
#include "pack/source_file.hpp"
#include "pack/written_entries.hpp"

namespace envpack::packing {

/// Reads, relocates and writes every entry of a plan. The archive is left for the caller to finish.
WrittenEntries write_entries(const Rewriting& rewriting, archive::Writer& writer, unsigned threads,
                             Progress& progress);

}  // namespace envpack::packing
