#include "submit/flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/entry_path.hpp"
#include "base/file.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"

namespace envpack {
namespace {

using Options = std::vector<std::string>;

/// Such as "hdfs". Empty for a path.
std::string_view scheme_of(std::string_view location) {
  const std::string_view scheme = location.substr(0, location.find(":/"));
  const bool valid =
      scheme.size() < location.size() && !scheme.empty() && std::ranges::all_of(scheme, [](char c) {
        return is_letter(c) || is_digit(c) || contains("+-.", c);
      });
  return valid ? scheme : "";
}

bool is_remote(const Shipment& shipment) {
  return !is_one_of(scheme_of(shipment.location), {"", "file"});
}

// Spark splits the value at commas, then reads each part as a URI.
std::string uri_of(const Shipment& shipment) {
  const std::string& location = shipment.location;
  if (scheme_of(location).empty()) return percent_encode(location);
  if (location.starts_with("file://") && !location.starts_with("file:///")) {
    throw UsageError("cannot use " + location, "after two slashes comes a host's name",
                     "write file:/PATH or file:///PATH");
  }
  std::string uri;
  for (const char& c : location) {
    const bool is_escape =
        c == '%' &&
        percent_decode(location.substr(static_cast<std::size_t>(&c - location.data()), 3)).size() ==
            1 &&
        &c != &location.back();
    uri += is_escape || contains(":@=", c) ? std::string(1, c) : percent_encode({&c, 1});
  }
  return uri;
}

/// From the job's working directory, without "./".
std::string worker_python(const Shipment& shipment) {
  return directory_of_argument(archive_argument(shipment)) + "/" + shipment.interpreter;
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
  return {with_python({"--archives", archive_argument(shipment)}, shipment, {kPython},
                      {kDriverPython})};
}

Recipe cluster_recipe(const Shipment& shipment) {
  return {
      with_python({"--archives", archive_argument(shipment)}, shipment, {kPython, kDriverPython})};
}

Recipe k8s_cluster_recipe(const Shipment& shipment) {
  Recipe recipe = cluster_recipe(shipment);
  if (!shipment.upload_path.empty()) {
    recipe.options.insert(recipe.options.end(),
                          {"--conf", "spark.kubernetes.file.upload.path=" + shipment.upload_path});
  } else if (scheme_of(shipment.location) != "local" && !is_remote(shipment)) {
    recipe.note =
        "A local archive also needs --conf spark.kubernetes.file.upload.path=URI: pass "
        "--upload-path, or --uri.";
  }
  return recipe;
}

Recipe local_recipe(const Shipment& shipment) {
  return {with_python({}, shipment, {}, {kPython, kDriverPython})};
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
  const std::string_view location = shipment.location;
  if (is_remote(shipment)) {
    throw UsageError("cannot use " + shipment.location,
                     "Spark Connect uploads only files of the client's machine", "leave out --uri");
  }
  const bool lower =
      std::ranges::any_of(std::array{".tar.gz", ".tgz", ".tar", ".zip", ".jar"},
                          [&](const char* suffix) { return location.ends_with(suffix); });
  return {{},
          fmt::format("spark.addArtifact({}, "
                      "archive=True)\nspark.conf.set(\"spark.sql.execution.pyspark.python\", {})\n",
                      python_string(archive_argument(shipment)),
                      python_string(worker_python(shipment))),
          lower ? "" : "Spark Connect knows only suffixes in lower case: rename the archive."};
}

// Flink splits the value at "," and "#", and takes the parts literally: it knows no escapes.
Recipe flink_recipe(const Shipment& shipment) {
  std::string archive = shipment.location;
  if ((archive + shipment.alias).find_first_of(",#") != npos) {
    throw UsageError("cannot use " + archive, "Flink cannot take a name with a comma or a #",
                     "rename the archive or its alias");
  }
  if (!shipment.alias.empty()) archive += "#" + shipment.alias;
  const std::string python = worker_python(shipment);
  return {{"-pyarch", archive, "-pyexec", python, "-pyclientexec", python}};
}

Recipe dask_recipe(const Shipment& shipment) {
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
      {"--conf", "spark.archives=" + archive_argument(shipment)}, shipment,
      {"spark.emr-serverless.driverEnv.PYSPARK_DRIVER_PYTHON",
       "spark.emr-serverless.driverEnv.PYSPARK_PYTHON", "spark.executorEnv.PYSPARK_PYTHON"});
  return {options, fmt::format("{}\n", fmt::join(options, " ")), remote_note(shipment)};
}

// A batch reads the driver's key. An interactive session reads the workers' key, or else the
// application master's variable.
Recipe livy_recipe(const Shipment& shipment) {
  const std::string python = printable("./" + worker_python(shipment));
  const nlohmann::json body = {{"archives", {archive_argument(shipment)}},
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
    {"local", "local[N], where only an absolute path works", std::nullopt, true, local_recipe},
    {"connect", "Spark Connect 3.5 and later", ClusterKind::standalone, false, connect_recipe},
    {"flink", "flink run", ClusterKind::flink, false, flink_recipe},
    {"dask-yarn", "dask-yarn", ClusterKind::yarn, false, dask_recipe},
    {"emr-serverless", "Amazon EMR Serverless", ClusterKind::standalone, false, emr_recipe},
    {"livy", "the body of a request to Livy", ClusterKind::yarn, false, livy_recipe},
    {"parcel", "a Cloudera parcel", std::nullopt, false, parcel_recipe},
};

}  // namespace

std::string archive_argument(const Shipment& shipment) {
  return uri_of(shipment) + (shipment.alias.empty() ? "" : "#" + percent_encode(shipment.alias));
}

std::string file_name_of_argument(std::string_view argument) {
  return percent_decode(name_of(argument.substr(0, argument.find('#'))));
}

std::string directory_of_argument(std::string_view argument) {
  const std::size_t mark = argument.find('#');
  return mark == npos ? file_name_of_argument(argument) : percent_decode(argument.substr(mark + 1));
}

std::span<const SubmitTarget> submit_targets() {
  return kSubmitTargets;
}

const SubmitTarget& find_submit_target(std::string_view name) {
  std::vector<std::string_view> names;
  for (const SubmitTarget& target : kSubmitTargets) {
    if (target.name == lowercase(name)) return target;
    names.push_back(target.name);
  }
  throw UsageError(fmt::format("there is no target named {}", name), "",
                   fmt::format("choose from: {}", fmt::join(names, ", ")));
}

}  // namespace envpack
