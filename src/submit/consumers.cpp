#include "submit/consumers.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/release_number.hpp"
#include "envpack/error.hpp"

namespace envpack {
namespace {

using enum Unpacker::Trait;

constexpr unsigned kSparkZip = loses_zip_times | loses_zip_links | loses_jar_modes;
constexpr unsigned kYarn = overwrites_modes | loses_zip_links;
constexpr unsigned kStreamingYarn = kYarn | hides_tar_errors | rejects_stored_descriptor;

// Kubernetes runs the same code as a standalone cluster.
constexpr Unpacker kUnpackers[] = {
    {ClusterKind::standalone, "2.4", takes_no_archives},
    {ClusterKind::standalone, "3.1", kSparkZip | loses_zip_modes},
    {ClusterKind::standalone, "3.2.3", kSparkZip | loses_zip_modes | mangles_plain_tar},
    {ClusterKind::standalone, "4.0", kSparkZip | mangles_plain_tar},
    {ClusterKind::yarn, "2.7", kYarn | loses_zip_times},
    {ClusterKind::yarn, "3.2",
     kStreamingYarn | streams_zip_with_jdk | rejects_small_zip64_descriptor},
    {ClusterKind::yarn, "3.3.5", kStreamingYarn},
    {ClusterKind::flink, "0", loses_zip_times | rejects_zip_duplicates | stalls_on_tar_warnings},
};

constexpr SparkRelease kSparkReleases[] = {
    {"2.4", "3.4", "3.7", true, "0.19.2", "0.8"},  {"3.0", "3.4", "3.9", true, "0.23.2", "0.15.1"},
    {"3.1", "3.6", "3.9", false, "0.23.2", "1.0"}, {"3.2", "3.6", "3.9", false, "0.23.2", "1.0"},
    {"3.3", "3.7", "3.10", false, "1.0.5", "1.0"}, {"3.4", "3.7", "3.11", false, "1.0.5", "1.0"},
    {"3.5", "3.8", "3.11", false, "1.0.5", "4.0"}, {"4.0", "3.9", "3.13", false, "2.0", "11"},
    {"4.1", "3.10", "3.14", false, "2.2", "15"},
};

const std::vector<std::string> kCurrentSpark = {"3.5", "4.0", "4.1"};
const std::vector<std::string> kCurrentHadoop = {"3.3.4", "3.4"};

std::vector<std::string> given_or(const std::string& given,
                                  const std::vector<std::string>& current) {
  return given.empty() ? current : std::vector{given};
}

unsigned traits_of(ClusterKind kind, std::string_view release) {
  // Without a patch number, the latest of the series is meant.
  ReleaseNumber number = ReleaseNumber::of(release);
  if (std::ranges::count(release, '.') < 2) number.numbers[2] = 999;
  std::optional<unsigned> traits;
  for (const Unpacker& row : kUnpackers) {
    if (row.kind == kind && ReleaseNumber::of(row.since) <= number) traits = row.traits;
  }
  if (!traits) {
    throw UsageError(fmt::format("nothing is known of {} {}",
                                 kind == ClusterKind::yarn ? "Hadoop" : "Spark", release),
                     "", "give a release such as 3.5, from Spark 2.4 or Hadoop 2.7 on");
  }
  return *traits;
}

std::string_view kind_name(ClusterKind kind) {
  switch (kind) {
    case ClusterKind::yarn: return "YARN";
    case ClusterKind::k8s: return "Kubernetes";
    case ClusterKind::standalone: return "standalone";
    case ClusterKind::flink: break;
  }
  return "Flink";
}

}  // namespace

std::vector<Cluster> possible_clusters(const ClusterOptions& options) {
  if (options.kind == ClusterKind::flink) return {{"Flink", traits_of(ClusterKind::flink, "1")}};
  const auto kind =
      options.hadoop.empty() ? options.kind : options.kind.value_or(ClusterKind::yarn);
  std::vector<Cluster> clusters;
  for (const std::string& spark : given_or(options.spark, kCurrentSpark)) {
    const unsigned traits = traits_of(ClusterKind::standalone, spark);
    // Where Spark itself takes no archives, the user must mean YARN.
    if (kind == ClusterKind::yarn || (!kind && (traits & takes_no_archives) != 0)) continue;
    clusters.push_back(
        {fmt::format("Spark {} ({})", spark, kind ? kind_name(*kind) : "Kubernetes, standalone"),
         traits | (kind == ClusterKind::standalone ? 0U : may_be_root_without_chown)});
  }
  if (kind.value_or(ClusterKind::yarn) != ClusterKind::yarn) return clusters;
  for (const std::string& hadoop : given_or(options.hadoop, kCurrentHadoop)) {
    clusters.push_back(
        {fmt::format("YARN (Hadoop {})", hadoop), traits_of(ClusterKind::yarn, hadoop)});
  }
  return clusters;
}

std::vector<SparkRelease> possible_spark_releases(const ClusterOptions& options) {
  std::vector<SparkRelease> releases;
  if (options.kind == ClusterKind::flink) return releases;
  for (const std::string& spark : given_or(options.spark, kCurrentSpark)) {
    const auto* release = std::ranges::find_if(kSparkReleases, [&](const SparkRelease& row) {
      return ReleaseNumber::of(row.version) == ReleaseNumber::of(spark).minor_release();
    });
    // A later release is taken to ask no less than the last that is known, and to allow any Python.
    if (release != std::end(kSparkReleases)) {
      releases.push_back(*release);
    } else if (ReleaseNumber::of(spark) > ReleaseNumber::of(release[-1].version)) {
      releases.push_back(release[-1]);
      releases.back().newest_python = "4";
    } else {
      throw UsageError("nothing is known of Spark " + spark, "",
                       "give a release such as 3.5 or 4.1");
    }
  }
  return releases;
}

std::string describe_clusters(const ClusterOptions& options) {
  if (options.kind == ClusterKind::flink) return "Flink";
  std::string where(options.kind ? kind_name(*options.kind) : "");
  if (!options.hadoop.empty() && options.kind.value_or(ClusterKind::yarn) == ClusterKind::yarn)
    where = "YARN, Hadoop " + options.hadoop;
  const std::string spark =
      options.spark.empty() ? "current Spark clusters" : "Spark " + options.spark;
  return where.empty() ? spark : fmt::format("{} ({})", spark, where);
}

}  // namespace envpack
