#pragma once

#include <vector>

#include "scan/conda_record.hpp"
#include "scan/inventory.hpp"

namespace envpack {

/// All of conda-meta, in order of file name.
std::vector<CondaRecord> read_conda_records(const fs::path& prefix, unsigned threads);

/// Lists the packages, and notes on each entry what its package says of it. The records are only
/// a hint: what is on disk is packed, whoever owns it.
void apply_conda_records(const std::vector<CondaRecord>& records, Inventory& inventory);

}  // namespace envpack
