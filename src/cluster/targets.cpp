// The tables of clusters: how each kind unpacks an archive (--target), and how each consumer is
// told of one (flags --for). They feed the rules, --help, the completions and docs/reference.md.
#include "cluster/targets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "archive/manifest.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "cluster/archive_uri.hpp"
#include "envpack/error.hpp"

namespace envpack::cluster {
namespace {

using enum Unpacker::Trait;
using Options = std::vector<std::string>;

constexpr unsigned kSparkZip = loses_zip_times | loses_zip_links | loses_jar_modes;
constexpr unsigned kYarn = overwrites_modes | loses_zip_links;
constexpr unsigned kStreamingYarn = kYarn | hides_tar_errors | rejects_stored_descriptor;

/// Spark's own code, which runs wherever YARN does not.
std::vector<Unpacker> spark_unpackers(unsigned more) {
  return {{"2.4", more | takes_no_archives},
          {"3.1", more | kSparkZip | loses_zip_modes},
          {"3.2.3", more | kSparkZip | loses_zip_modes | mangles_plain_tar},
          {"4.0", more | kSparkZip | mangles_plain_tar}};
}

const KindInfo kKinds[] = {
    {ClusterKind::yarn,
     "yarn",
     "YARN",
     true,
     {{"2.7", kYarn | loses_zip_times},
      {"3.2", kStreamingYarn | streams_zip_with_jdk | rejects_small_zip64_descriptor},
      {"3.3.5", kStreamingYarn}}},
    {ClusterKind::k8s, "k8s", "Kubernetes", true, spark_unpackers(may_be_root_without_chown)},
    {ClusterKind::standalone, "standalone", "standalone", true, spark_unpackers(0)},
    {ClusterKind::flink,
     "flink",
     "Flink",
     false,
     {{"0", loses_zip_times | rejects_zip_duplicates | stalls_on_tar_warnings}},
     "pyflink",
     "apache-flink"},
    {ClusterKind::dask_yarn,
     "dask-yarn",
     "dask-yarn",
     false,
     {{"0", kStreamingYarn | takes_only_zip_and_gzip}},
     "dask_yarn",
     "dask-yarn"},
};

using Suffix = std::pair<std::string_view, Format>;
constexpr Suffix kUnpackedSuffixes[] = {{".tar.gz", Format::tar_gz},
                                        {".tgz", Format::tar_gz},
                                        {".tar", Format::tar},
                                        {".zip", Format::zip},
                                        {".jar", Format::zip}};

std::optional<Format> format_of_suffix(std::string_view name) {
  for (const auto& [suffix, format] : kUnpackedSuffixes) {
    if (name.ends_with(suffix)) return format;
  }
  return std::nullopt;
}

std::string archive_list(const Shipment& shipment) {
  return fmt::format("{}", fmt::join(archive_arguments(shipment), ","));
}

/// From the job's working directory, without "./".
std::string worker_python(const Shipment& shipment) {
  return directory_of_argument(archive_arguments(shipment)[0]) + "/" + shipment.interpreter;
}

Options with_python(Options options, const Shipment& shipment,
                    std::initializer_list<std::string_view> worker_keys,
                    std::initializer_list<std::string_view> local_keys = {}) {
  if (shipment.interpreter.empty()) return options;
  for (const auto key : worker_keys)
    options.insert(options.end(), {"--conf", fmt::format("{}=./{}", key, worker_python(shipment))});
  for (const auto key : local_keys)
    options.insert(options.end(), {"--conf", fmt::format("{}={}", key, shipment.driver_python)});
  return options;
}

constexpr std::string_view kPython = "spark.pyspark.python";
constexpr std::string_view kDriverPython = "spark.pyspark.driver.python";

Recipe client_recipe(const Shipment& shipment) {
  return {
      with_python({"--archives", archive_list(shipment)}, shipment, {kPython}, {kDriverPython})};
}

Recipe cluster_recipe(const Shipment& shipment) {
  return {with_python({"--archives", archive_list(shipment)}, shipment, {kPython, kDriverPython})};
}

Recipe k8s_cluster_recipe(const Shipment& shipment) {
  Recipe recipe = cluster_recipe(shipment);
  if (!shipment.upload_path.empty()) {
    recipe.options.insert(recipe.options.end(),
                          {"--conf", "spark.kubernetes.file.upload.path=" + shipment.upload_path});
  } else if (!is_remote(shipment)) {
    recipe.note =
        "A local archive also needs --conf spark.kubernetes.file.upload.path=URI: pass "
        "--upload-path, or --uri.";
  }
  return recipe;
}

Recipe local_recipe(const Shipment& shipment) {
  if (shipment.interpreter.empty()) return {};
  const std::string& workers =
      shipment.unpacked_python.empty() ? shipment.driver_python : shipment.unpacked_python;
  return {with_python({"--conf", fmt::format("{}={}", kPython, workers)}, shipment, {},
                      {kDriverPython})};
}

std::string python_string(std::string_view text) {
  return nlohmann::json(printable(text)).dump();
}

std::string remote_note(const Shipment& shipment) {
  return is_remote(shipment)
             ? ""
             : "This service cannot read a local file: upload the archive, and pass --uri.";
}

Recipe connect_recipe(const Shipment& shipment) {
  if (is_remote(shipment)) {
    throw UsageError("cannot use " + shipment.location,
                     "Spark Connect uploads only files of the client's machine", "leave out --uri");
  }

  // A session keeps the first archive of each file name and alias, and knows only lower-case
  // suffixes.
  const auto row = [](const std::string& path, const std::string& name) {
    return fmt::format("    ({}, {}, \".{}\"),\n", python_string(path), name,
                       to_string(unpacked_as(path).value_or(Format::tar_gz)));
  };
  const auto versioned = [](std::string_view start, const std::string& path) {
    return fmt::format(R"("{}-%x" % os.stat({}).st_ctime_ns)", start, python_string(path));
  };
  const std::string& project = shipment.project_location;
  const bool is_plain = !shipment.alias.empty() && percent_encode(shipment.alias) == shipment.alias;
  const std::string rows =
      project.empty() ? row(shipment.location,
                            versioned(is_plain ? shipment.alias : "environment", shipment.location))
                      : row(shipment.location, python_string("base-" + shipment.base_id)) +
                            row(project, versioned("project", project));
  return {
      {},
      fmt::format(
          R"(import os, tempfile
for archive, name, suffix in [
{}]:
    if spark.conf.get("spark.envpack." + name, None) is None:
        link = os.path.join(tempfile.mkdtemp(), name + suffix)
        os.symlink(archive, link)
        spark.addArtifact(link + "#" + name, archive=True)
        spark.conf.set("spark.envpack." + name, "added")
spark.conf.set("spark.sql.execution.pyspark.python", name + {})
)",
          rows, python_string(project.empty() ? "/" + shipment.interpreter : "/.envpack/python"))};
}

// Flink splits the value at "," and "#", and takes the parts literally: it knows no escapes.
Recipe flink_recipe(const Shipment& shipment) {
  std::string archive = shipment.location;
  if ((archive + shipment.alias + shipment.project_location).find_first_of(",#") != npos) {
    throw UsageError("cannot use " + archive, "Flink cannot take a name with a comma or a #",
                     "rename the archive or its alias");
  }
  if (!shipment.alias.empty()) archive += "#" + shipment.alias;
  if (!shipment.project_location.empty())
    archive +=
        fmt::format(",{}#{}{}", shipment.project_location, shipment.alias, archive::kProjectSuffix);
  const std::string python = worker_python(shipment);
  return {{"-pyarch", archive, "-pyexec", python, "-pyclientexec", python}};
}

Recipe dask_recipe(const Shipment& shipment) {
  if (!shipment.project_location.empty())
    throw UsageError("cannot give dask-yarn a base and its project", "it takes only one archive",
                     "pack without --project-output");
  return {
      {},
      fmt::format("cluster = YarnCluster(environment={})\n", python_string(shipment.location)),
      shipment.interpreter == "bin/python"
          ? ""
          : "dask-yarn needs the environment at the archive's root: pack it without --arcroot."};
}

// The options go into one JSON string, sparkSubmitParameters, which no shell reads.
Recipe emr_recipe(const Shipment& shipment) {
  const Options options = with_python(
      {"--conf", "spark.archives=" + archive_list(shipment)}, shipment,
      {"spark.emr-serverless.driverEnv.PYSPARK_DRIVER_PYTHON",
       "spark.emr-serverless.driverEnv.PYSPARK_PYTHON", "spark.executorEnv.PYSPARK_PYTHON"});
  return {options, fmt::format("{}\n", fmt::join(options, " ")), remote_note(shipment)};
}

// A batch reads the driver's key. An interactive session reads the workers' key, or else the
// application master's variable.
Recipe livy_recipe(const Shipment& shipment) {
  const std::string python = printable("./" + worker_python(shipment));
  const nlohmann::json body = {{"archives", archive_arguments(shipment)},
                               {"conf",
                                {{kPython, python},
                                 {kDriverPython, python},
                                 {"spark.yarn.appMasterEnv.PYSPARK_PYTHON", python}}}};
  return {{}, body.dump(2) + "\n", remote_note(shipment)};
}

Recipe parcel_recipe(const Shipment& shipment) {
  return {with_python({}, shipment, {}, {kPython, kDriverPython}), "",
          "Distribute and activate the parcel first."};
}

constexpr SubmitTarget kSubmitTargets[] = {
    {"client", "spark-submit in client mode, any master", std::nullopt, true, client_recipe},
    {"standalone", "a standalone cluster", ClusterKind::standalone, true, client_recipe},
    {"yarn-client", "YARN, client mode", ClusterKind::yarn, true, client_recipe},
    {"yarn-cluster", "YARN, cluster mode", ClusterKind::yarn, false, cluster_recipe},
    {"k8s-client", "Kubernetes, client mode", ClusterKind::k8s, true, client_recipe},
    {"k8s-cluster", "Kubernetes, cluster mode", ClusterKind::k8s, false, k8s_cluster_recipe},
    {"local", "local[N], where only an absolute path works", std::nullopt, true, local_recipe,
     SubmitTarget::Delivery::in_place},
    {"connect", "Spark Connect 3.5 and later", ClusterKind::standalone, false, connect_recipe},
    {"flink", "flink run", ClusterKind::flink, false, flink_recipe},
    {"dask-yarn", "dask-yarn", ClusterKind::dask_yarn, false, dask_recipe},
    {"emr-serverless", "Amazon EMR Serverless", ClusterKind::standalone, false, emr_recipe},
    {"livy", "the body of a request to Livy", ClusterKind::yarn, false, livy_recipe},
    {"parcel", "a Cloudera parcel", std::nullopt, false, parcel_recipe,
     SubmitTarget::Delivery::preinstalled},
};

}  // namespace

std::span<const KindInfo> all_kinds() {
  return kKinds;
}

const KindInfo& info_of(ClusterKind kind) {
  return *std::ranges::find(kKinds, kind, &KindInfo::kind);
}

ClusterKind parse_kind(std::string_view name) {
  for (const KindInfo& info : kKinds) {
    if (is_one_of(lowercase(name), {info.name, lowercase(info.title)})) return info.kind;
  }
  throw unknown_choice("target", name, names_of(kKinds));
}

const SubmitTarget& target_of_master(std::string_view master, bool cluster_mode) {
  if (master.empty()) {
    throw UsageError(
        "cannot tell where the job will run", "nothing that envpack can read names a master",
        "add one for spark-submit, such as --master yarn, or --master 'local[*]' for this machine");
  }
  const std::string mode = cluster_mode || master == "yarn-cluster" ? "cluster" : "client";
  if (master.starts_with("yarn")) return find_submit_target("yarn-" + mode);
  if (master.starts_with("k8s:")) return find_submit_target("k8s-" + mode);
  if (cluster_mode) {
    throw UsageError(fmt::format("cannot run Python in cluster mode on {}", master),
                     "Spark has that mode only on YARN and Kubernetes", "use --deploy-mode client");
  }
  const bool is_local = master == "local" || master.starts_with("local[");
  return find_submit_target(is_local ? "local" : "standalone");
}

bool is_provided_by_cluster(std::string_view package) {
  return is_one_of(package, {"pyspark", "py4j", "openjdk", "apache-flink-libraries"});
}

std::optional<Format> unpacked_as(std::string_view file_name) {
  return format_of_suffix(lowercase(file_name));
}

bool is_unpacked(Format format) {
  return std::ranges::count(kUnpackedSuffixes, format, &Suffix::second) > 0;
}

}  // namespace envpack::cluster

namespace envpack {

std::span<const SubmitTarget> submit_targets() {
  return cluster::kSubmitTargets;
}

const SubmitTarget& find_submit_target(std::string_view name) {
  for (const SubmitTarget& target : submit_targets()) {
    if (target.name == lowercase(name)) return target;
  }
  throw unknown_choice("target", name, names_of(submit_targets()));
}

}  // namespace envpack
