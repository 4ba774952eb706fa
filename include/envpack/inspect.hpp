#pragma once

#include <boost/filesystem/path.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "envpack/cluster.hpp"
#include "envpack/environment.hpp"
#include "envpack/format.hpp"
#include "envpack/progress.hpp"

// Both read any tar, zip or directory, and throw Error if it is damaged.
namespace envpack {

struct PackageSize {
  std::string name;  ///< Empty for the files that no package lists.
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;  ///< Unpacked. Hard links add nothing.
};

struct Inspection {
  Format format = Format::tar_gz;
  Environment environment;
  Requirements requirements;
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
  std::vector<PackageSize> sizes;  ///< The largest first.
  /// For each package that pulls in the one that was asked about, the names on the way to it.
  std::vector<std::vector<std::string>> chains;
};

/// `why` may name a package, and then it must be installed.
Inspection inspect(const boost::filesystem::path& archive, Progress& progress,
                   const std::string& why = {});

struct Change {
  enum class Kind : std::uint8_t { added, removed, changed };

  Kind kind;
  std::string name;    ///< A package's name, or a path from the environment's root.
  std::string before;  ///< A version, or what the file was. Empty if it was added.
  std::string after;
};

struct Difference {
  std::vector<Change> packages;
  std::vector<Change> files;  ///< Empty if either is a report.
  /// Of the two archives. Nothing for a directory or a stream.
  std::optional<std::uint64_t> bytes_before;
  std::optional<std::uint64_t> bytes_after;
  bool has_files = true;
};

/// Either may also be the report of `envpack pack --json`.
Difference diff(const boost::filesystem::path& before, const boost::filesystem::path& after,
                Progress& progress);

}  // namespace envpack
