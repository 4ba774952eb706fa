#pragma once

#include "scan/inventory.hpp"

namespace envpack {

struct ScanOptions {
  unsigned threads = 1;
  /// Link a venv to the Python at this prefix on the nodes, instead of bundling its base.
  std::string python_prefix;
  bool ignore_editable_packages = false;
};

/// Lists the environment at an absolute path. Throws if there is none. Nothing in it is changed.
Inventory scan(const fs::path& prefix, const ScanOptions& options);

}  // namespace envpack
