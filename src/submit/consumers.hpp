#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "envpack/cluster.hpp"

// What clusters do with an archive. docs/spark.md says which facts were seen and which only read.
namespace envpack {

/// The ways in which one range of releases departs from `tar x` and `unzip`.
struct Unpacker {
  enum Trait : unsigned {
    takes_no_archives = 1 << 0,
    overwrites_modes = 1 << 1,   ///< Everything becomes readable and executable.
    mangles_plain_tar = 1 << 2,  ///< Execute bits lost, relative links broken, "./" rejected.
    loses_zip_modes = 1 << 3,
    loses_zip_times = 1 << 4,
    loses_zip_links = 1 << 5,  ///< They become text files.
    loses_jar_modes = 1 << 6,
    rejects_stored_descriptor = 1 << 7,
    rejects_small_zip64_descriptor = 1 << 8,
    rejects_zip_duplicates = 1 << 9,
    stalls_on_tar_warnings = 1 << 10,
    may_be_root_without_chown = 1 << 11,
    hides_tar_errors = 1 << 12,      ///< Its exception gives only the exit code.
    streams_zip_with_jdk = 1 << 13,  ///< It takes what it cannot read for the zip's end.
  };

  ClusterKind kind;
  std::string_view
      since;  ///< The release of Spark, or for YARN of Hadoop. It lasts until the next row.
  unsigned traits;
};

struct SparkRelease {
  std::string_view version;
  std::string_view oldest_python;
  std::string_view newest_python;
  bool runs_python2;
  std::string_view oldest_pandas;
  std::string_view oldest_pyarrow;
};

/// One cluster that an archive is judged for.
struct Cluster {
  std::string name;
  unsigned traits;

  bool has(Unpacker::Trait trait) const { return (traits & trait) != 0; }
};

/// Those that the options allow. Throws UsageError for a release that is not known.
std::vector<Cluster> possible_clusters(const ClusterOptions& options);
std::vector<SparkRelease> possible_spark_releases(const ClusterOptions& options);
/// Such as "Spark 3.5 (Kubernetes)".
std::string describe_clusters(const ClusterOptions& options);

}  // namespace envpack
