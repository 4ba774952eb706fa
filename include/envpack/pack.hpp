#pragma once

#include <boost/filesystem/path.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "envpack/cluster.hpp"
#include "envpack/environment.hpp"
#include "envpack/finding.hpp"
#include "envpack/format.hpp"
#include "envpack/progress.hpp"

namespace envpack {

/// Leaves out, or brings back, the files whose path from the root matches a shell pattern. A "*"
/// also matches "/". Later filters override earlier ones.
struct Filter {
  enum class Action { exclude, include };
  Action action;
  std::string pattern;
};

struct ParcelOptions {
  std::string root = "/opt/cloudera/parcels";
  std::string name;     ///< By default the environment's.
  std::string version;  ///< By default today's date.
  std::string distro = "el7";
};

struct PackOptions {
  /// Give one of these, or neither for the active environment. The prefix may also be an archive,
  /// which is then repaired.
  boost::filesystem::path prefix;
  std::string name;

  /// "-" for standard output. "{digest}" in the file's name becomes the start of its SHA-256. By
  /// default, the environment's name and the format.
  boost::filesystem::path output;
  /// Replace an existing output, and create its directory.
  bool force = false;
  /// Do everything but write.
  bool dry_run = false;

  /// The archive's directory on the worker. By default "environment", or none with an arcroot.
  std::optional<std::string> alias;
  std::vector<Filter> filters;
  /// Shell patterns for the conda or pip packages to leave out. An include filter overrides this,
  /// and `slim` too.
  std::vector<std::string> exclude_packages;
  /// Leave out what a running job does not read.
  bool slim = false;
  /// Where the archive will be unpacked, if that is known. It then needs no anchor.
  std::string dest_prefix;
  /// Whether to add the bytecode that is missing or stale, using the environment's Python. By
  /// default that is done if it can run here, and does not come from an archive.
  std::optional<bool> compile;
  /// Shell patterns for the names of variables that activation sets. The first are packed even if
  /// they look like credentials. The second are left out, and prevail.
  std::vector<std::string> include_variables;
  std::vector<std::string> exclude_variables;

  /// Link a venv to the Python that every node has at this prefix, instead of bundling its base.
  std::string python_prefix;
  /// Leave editable installs as they are, without their code.
  bool ignore_editable_packages = false;

  /// Run the activation scripts and the Python of a source that is an archive.
  bool trust = false;
  /// What the output is checked against. What looks deliberate, such as a thin venv, is an error
  /// only if this names a cluster.
  ClusterOptions cluster;

  /// A name that parse_format() knows. By default it follows from the output's suffix.
  std::string format;
  /// The directory of the archive that the environment goes into.
  std::string arcroot;
  bool zip_symlinks = false;
  bool zip_64 = true;
  ParcelOptions parcel;
  /// Fail if the archive takes more bytes.
  std::optional<std::uint64_t> max_size;
  /// Also write a CycloneDX document there.
  boost::filesystem::path sbom;
  /// Fill in the result's SHA-256.
  bool sha256 = false;

  std::optional<int> compress_level;
  /// 0 for all usable cores. The archive's bytes do not depend on it.
  unsigned threads = 0;
  /// Of every entry, in seconds since 1970. By default $SOURCE_DATE_EPOCH, or the start of 2000.
  std::optional<std::int64_t> time;

  /// Write the editable packages to this archive, and the rest to `output`, which is then a base.
  /// A base that is still as this call would write it is not written again.
  boost::filesystem::path project_output;
  /// Also store each archive in this directory, such as hdfs:///envs/, under a name made from its
  /// digest.
  std::string upload;

  /// Keep the debug sections of programs and libraries, and with `slim` their symbol tables.
  bool keep_debug = false;
  /// Keep only these packages, Python, and all that they need. A name may have one [extra].
  std::vector<std::string> only_packages;
  /// Also leave out what only the `exclude_packages` needed.
  bool prune = false;

  /// In place of a prefix: a file that describes the environment, such as uv.lock. It is installed
  /// for the cluster's architecture and glibc. "{inputs}" in an output's name becomes
  /// inputs_digest().
  boost::filesystem::path from;
  /// One of pixi's environments, or with uv.lock a member of the workspace.
  std::string environment;
  /// With `from`: the dependency groups or conda-lock categories, and the extras, to add.
  std::vector<std::string> groups;
  std::vector<std::string> extras;
};

/// What one class of files would have taken, unpacked.
struct Saving {
  std::string what;
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
};

struct ProjectArchive {
  boost::filesystem::path output;
  std::uint64_t archive_bytes = 0;
  std::string sha256;
  std::string uri;      ///< If it was uploaded.
  std::string base_id;  ///< Of the base that it belongs to.
};

struct PackResult {
  boost::filesystem::path prefix;
  boost::filesystem::path output;
  Format format = Format::tar_gz;
  std::string alias;
  Environment environment;
  /// The path of the interpreter inside the archive. Empty if there is none.
  std::string interpreter;
  std::uint64_t entries = 0;
  std::uint64_t content_bytes = 0;
  std::uint64_t archive_bytes = 0;
  std::string sha256;
  std::vector<Saving> savings;
  Requirements requirements;
  std::string clusters;  ///< Those that it was checked for, in words.
  std::vector<Bundled> bundled;
  std::vector<Finding> findings;
  /// Of every entry, in a dry run.
  std::vector<std::string> paths;
  /// For spark-submit. Empty if Spark cannot take this archive, and `advice` then says how to use
  /// it.
  std::vector<std::string> spark_options;
  /// This machine has no Python that is sure to run the archive's code in a driver.
  bool needs_cluster_mode = false;
  std::string advice;
  std::string uri;  ///< If it was uploaded.
  std::optional<ProjectArchive> project;
  bool is_unchanged = false;  ///< The output was there already, and nothing was read to make it.
};

/// Packs an environment. Throws Error if it cannot. Then, and if any finding is an error, nothing
/// is published and nothing is left behind.
PackResult pack(const PackOptions& options, Progress& progress);
PackResult pack(const PackOptions& options);

/// A digest of the file in `from`, the project's sources and the options. Nothing is installed.
/// Throws if the file does not pin its versions.
std::string inputs_digest(const PackOptions& options);

}  // namespace envpack
