#pragma once

#include <span>
#include <string>
#include <vector>

#include "scan/inventory.hpp"

namespace envpack {

/// The packages that the user asked to leave out.
class ExcludedPackages {
 public:
  /// Takes them off the environment's list, and reports names that match none and packages that
  /// others need.
  ExcludedPackages(Inventory& inventory, std::span<const std::string> names);

  /// Whether one of them owns the entry: by its own file list, or as bytecode of a listed file.
  bool own(const Entry& entry) const;

 private:
  std::vector<std::string> paths_;  ///< Sorted.
};

/// Notes the large packages that a cluster will never use, since it brings its own.
void report_shadowed_packages(Inventory& inventory);

}  // namespace envpack
