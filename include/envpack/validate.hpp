#pragma once

#include <boost/filesystem/path.hpp>
#include <string>
#include <vector>

#include "envpack/cluster.hpp"
#include "envpack/environment.hpp"
#include "envpack/progress.hpp"

namespace envpack {

struct ValidateOptions {
  /// A tar or zip file, a directory, or "-" for standard input.
  boost::filesystem::path archive;
  /// What follows "#" in --archives, if anything does.
  std::string alias;
  ClusterOptions cluster;
  /// The caller will make the job fit the archive. So the interpreter may be anywhere in it, and
  /// what looks deliberate, such as an old Python, is an error only if the cluster is described.
  bool adapt = false;

  /// Also unpack it into a temporary directory and start its Python. This runs the archive's code.
  bool run = false;
  std::vector<std::string> imports;
  /// The project's archive, if `archive` is a base.
  boost::filesystem::path project;
};

struct ValidateResult {
  Environment environment;
  Requirements requirements;
  std::string clusters;     ///< Those that it was judged for, in words.
  std::string alias;        ///< The one given, or the one that it was packed for. May be empty.
  std::string interpreter;  ///< Its path inside the archive. Empty if there is none.
  std::vector<Finding> findings;
  std::string base_id;  ///< If it is a base. Its project's archive names it by this.
};

/// Reads an archive once, and says what would fail. Throws Error if it cannot be checked at all.
ValidateResult validate(const ValidateOptions& options, Progress& progress);
ValidateResult validate(const ValidateOptions& options);

}  // namespace envpack
