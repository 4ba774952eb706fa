#pragma once

#include "scan/inventory.hpp"

namespace envpack {

struct ScanOptions {
  unsigned threads = 1;
  /// Link a venv to the Python at this prefix on the nodes, instead of bundling its base.
  std::string python_prefix;
  bool ignore_editable_packages = false;

  /// The directory holds a stranger's archive, so its links and settings may not bring in files of
  /// this machine.
  struct FromArchive {
    fs::path name;
    std::string spelling;  ///< One more by which its files name the root.
    bool run_scripts = false;
  };
  std::optional<FromArchive> from_archive;
};

/// Lists the environment at an absolute path. Throws if there is none. Nothing in it is changed.
Inventory scan(const fs::path& prefix, const ScanOptions& options);

}  // namespace envpack
