#pragma once

#include <map>
#include <string>
#include <vector>

#include "archive/manifest.hpp"
#include "base/file.hpp"
#include "base/process.hpp"
#include "envpack/environment.hpp"
#include "envpack/finding.hpp"
#include "scan/tree.hpp"

namespace envpack {

/// Where an environment's Python is. All empty if it has none.
struct PythonLayout {
  std::string version;     ///< Such as "3.11".
  std::string executable;  ///< The real file, such as "bin/python3.11".
  std::string stdlib;      ///< Such as "lib/python3.11".
  bool is_on_node =
      false;  ///< A thin venv has only a link to the executable, and no standard library.

  std::string site_packages() const { return stdlib + "/site-packages"; }
};

/// A new RPATH for an ELF file.
struct SearchPath {
  std::string directories;
  bool is_runpath = false;
};

/// Everything that is known about an environment before its files are read.
struct Inventory {
  fs::path prefix;  ///< With links resolved.
  /// The installation whose Python is packed, where that relies on the system's libraries and data.
  fs::path base_prefix;
  /// Every path by which its files may name the root.
  std::vector<std::string> spellings;
  Environment environment;
  PythonLayout python;
  /// Starts its Python on this machine. No arguments if there is none.
  Command interpreter;
  Tree tree;
  Activation activation;
  std::vector<Bundled> bundled;
  /// From the name of a conda package to each of those that need it.
  std::multimap<std::string, std::string> dependents;
  std::map<std::string, SearchPath, std::less<>> search_paths;  ///< By entry.
  /// Files that packages list, and that are not on disk.
  std::vector<std::string> missing;
  std::vector<Finding> findings;

  std::string source_of(const Entry& entry) const {
    return entry.source.empty() ? prefix.string() + "/" + entry.path : entry.source;
  }
  /// The content of a file of metadata. Empty if there is no such file.
  std::string read(std::string_view path) const;
};

}  // namespace envpack
