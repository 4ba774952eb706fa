#include "cluster/description.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/process.hpp"
#include "base/text.hpp"

namespace envpack::cluster {
namespace {

constexpr SparkRelease kSparkReleases[] = {
    {"2.4", {3, 4}, {3, 7}, true, "0.19.2", "0.8"},
    {"3.0", {3, 4}, {3, 9}, true, "0.23.2", "0.15.1"},
    {"3.1", {3, 6}, {3, 9}, false, "0.23.2", "1.0"},
    {"3.2", {3, 6}, {3, 9}, false, "0.23.2", "1.0"},
    {"3.3", {3, 7}, {3, 10}, false, "1.0.5", "1.0"},
    {"3.4", {3, 7}, {3, 11}, false, "1.0.5", "1.0"},
    {"3.5", {3, 8}, {3, 11}, false, "1.0.5", "4.0"},
    {"4.0", {3, 9}, {3, 13}, false, "2.0", "11"},
    {"4.1", {3, 10}, {3, 14}, false, "2.2", "15"},
};

using Releases = std::vector<std::string>;

bool is_dotted_number(std::string_view text) {
  return ReleaseNumber::parse(text) && contains(text, '.') &&
         text.find_first_not_of("0123456789.") == npos;
}

std::string checked_release(std::string_view text, std::string_view option,
                            std::string_view example) {
  text = trim(text);
  if (!text.empty() && (!ReleaseNumber::parse(text) || !contains(text, '.'))) {
    throw UsageError(fmt::format("cannot use {} {}", option, text), "it is not a version",
                     fmt::format("give one such as {}", example));
  }
  return std::string(text);
}

std::optional<python::Version> driver_version(const std::string& given) {
  if (given.empty() || is_dotted_number(given)) return python::Version::parse(given);
  const auto program = contains(given, '/') ? absolute_path(expand_home(given))
                                            : find_program(given, environment_variable("PATH"));
  const std::string what = "cannot tell the version of the driver's Python, " + given;
  if (!program || !is_file(*program))
    throw UsageError(what, "it is neither a version such as 3.11 nor a program");
  Command command{
      {program->string(), "-S", "-c", "import sys; print('%d.%d' % sys.version_info[:2])"}};
  // A pyenv shim chooses by its variables and its directory.
  command.variables = own_variables();
  command.directory = ".";
  const std::string version(trim(run_command(command).output));
  if (!is_dotted_number(version)) throw UsageError(what, "it did not answer as Python does");
  return python::Version::parse(version);
}

unsigned traits_of(ClusterKind kind, std::string_view release) {
  // Without a patch number, the latest of the series is meant.
  ReleaseNumber number = ReleaseNumber::of(release);
  if (std::ranges::count(release, '.') < 2) number.numbers[2] = 999;
  std::optional<unsigned> traits;
  for (const Unpacker& row : info_of(kind).unpackers) {
    if (ReleaseNumber::of(row.since) <= number) traits = row.traits;
  }
  if (traits) return *traits;
  throw UsageError(fmt::format("nothing is known of {} {}",
                               kind == ClusterKind::yarn ? "Hadoop" : "Spark", release),
                   "", "give a release such as 3.5, from Spark 2.4 or Hadoop 2.7 on");
}

std::vector<Cluster> spark_clusters(std::optional<ClusterKind> kind, const Releases& sparks,
                                    const Releases& hadoops) {
  const bool may_be_yarn = kind.value_or(ClusterKind::yarn) == ClusterKind::yarn;
  std::vector<Cluster> clusters;
  for (const std::string& spark : sparks) {
    const unsigned traits = traits_of(may_be_yarn ? ClusterKind::k8s : *kind, spark);
    // Where Spark itself takes no archives, the user must mean YARN.
    if (kind == ClusterKind::yarn || (!kind && (traits & Unpacker::takes_no_archives) != 0))
      continue;
    const std::string_view where = kind ? info_of(*kind).title : "Kubernetes, standalone";
    clusters.push_back({fmt::format("Spark {} ({})", spark, where), traits});
  }
  for (const std::string& hadoop : may_be_yarn ? hadoops : Releases())
    clusters.push_back({"YARN (Hadoop " + hadoop + ")", traits_of(ClusterKind::yarn, hadoop)});
  return clusters;
}

SparkRelease find_spark_release(const std::string& spark) {
  const ReleaseNumber wanted = ReleaseNumber::of(spark).minor_release();
  for (const SparkRelease& release : kSparkReleases) {
    if (ReleaseNumber::of(release.version) == wanted) return release;
  }
  // A later release is taken to ask no less than the last that is known, and to allow any Python.
  SparkRelease later = std::span(kSparkReleases).back();
  later.newest_python = {4, 0};
  if (wanted > ReleaseNumber::of(later.version)) return later;
  throw UsageError("nothing is known of Spark " + spark, "", "give a release such as 3.5 or 4.1");
}

void describe_spark(std::optional<ClusterKind> kind, const std::string& hadoop,
                    Description& found) {
  if (!hadoop.empty() && !kind) kind = ClusterKind::yarn;
  const Releases sparks =
      found.spark.empty() ? Releases{"3.5", "4.0", "4.1"} : Releases{found.spark};
  found.clusters =
      spark_clusters(kind, sparks, hadoop.empty() ? Releases{"3.3.4", "3.4"} : Releases{hadoop});
  for (const std::string& spark : sparks) found.spark_releases.push_back(find_spark_release(spark));
  found.title = found.spark.empty() ? "current Spark clusters" : "Spark " + found.spark;
  const bool has_hadoop = kind == ClusterKind::yarn && !hadoop.empty();
  if (kind)
    found.title +=
        fmt::format(" ({}{})", info_of(*kind).title, has_hadoop ? ", Hadoop " + hadoop : "");
}

}  // namespace

Description resolve(const ClusterOptions& options) {
  Description found{.spark = checked_release(options.spark, "--spark", "3.5"),
                    .python = std::string(trim(options.python)),
                    .ignore = options.ignore};
  const std::string hadoop = checked_release(options.hadoop, "--hadoop", "3.3.6");
  if (options.kind) found.kind = &info_of(*options.kind);
  found.is_named = options.kind || !found.spark.empty() || !hadoop.empty();
  found.glibc = ReleaseNumber::parse(checked_release(options.glibc, "--glibc", "2.17"));
  found.driver_python = driver_version(options.driver_python);
  if (options.kind && !info_of(*options.kind).runs_spark) {
    found.title = info_of(*options.kind).title;
    found.clusters = {{found.title, info_of(*options.kind).unpackers.back().traits}};
  } else {
    describe_spark(options.kind, hadoop, found);
  }
  const std::string cpu = lowercase(trim(options.architecture));
  found.platform = elf::Platform::parse(cpu);
  if (!cpu.empty() && !found.platform) {
    throw UsageError("cannot use --arch " + cpu, "it is not a known CPU",
                     "give what `uname -m` prints on a node");
  }
  for (const Code code : options.ignore) {
    if (describe(code).is_safety)
      throw UsageError(fmt::format("cannot ignore {}", describe(code).name),
                       "it is a safety finding");
  }
  return found;
}

}  // namespace envpack::cluster
