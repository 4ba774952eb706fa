#pragma once

#include "envpack/progress.hpp"
#include "validate/facts.hpp"

namespace envpack::validation {

/// Reads an archive once. Damage is a fact like any other; a failure to read is thrown.
Facts gather_facts(const fs::path& archive, Progress& progress, FileLists lists = FileLists::brief);

}  // namespace envpack::validation
