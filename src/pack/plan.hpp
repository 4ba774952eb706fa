#pragma once

#include "archive/manifest.hpp"
#include "envpack/pack.hpp"
#include "relocate/relocation.hpp"
#include "scan/inventory.hpp"

namespace envpack {

/// Every decision that can be made without reading files. Its relocation refers to its tree, so it
/// stays where it was made.
struct Plan {
  /// `options` has its defaults filled in.
  Plan(Inventory scanned, const PackOptions& options);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  Inventory inventory;  ///< Its tree is exactly what is to be written.
  Manifest manifest;
  std::vector<Saving> savings;  ///< Without that of debug sections, which only reading tells.
  Relocation relocation;
  std::int64_t time;
  bool compile;
  fs::path scratch_directory;
};

}  // namespace envpack
