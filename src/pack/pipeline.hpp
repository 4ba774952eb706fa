#pragma once

#include "archive/writer.hpp"
#include "envpack/progress.hpp"
#include "pack/ledger.hpp"
#include "pack/plan.hpp"

namespace envpack {

/// Reads, relocates and writes every entry of a plan. The archive is left for the caller to finish.
Ledger write_entries(const Plan& plan, ArchiveWriter& writer, unsigned threads, Progress& progress);

}  // namespace envpack
