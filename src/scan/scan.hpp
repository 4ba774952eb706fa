#pragma once

#include "scan/inventory.hpp"

namespace envpack {

struct ScanOptions {
  unsigned threads = 1;
};

/// Lists the environment at an absolute path. Throws if there is none. Nothing in it is changed.
Inventory scan(const fs::path& prefix, const ScanOptions& options);

}  // namespace envpack
