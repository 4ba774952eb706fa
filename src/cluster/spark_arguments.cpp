#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utility>

#include "base/file.hpp"
#include "base/text.hpp"
#include "cluster/archive_uri.hpp"
#include "cluster/spark_settings.hpp"
#include "cluster/targets.hpp"

namespace envpack {
namespace {

constexpr std::string_view kSqlPython = "spark.sql.execution.pyspark.python";

struct SparkOption {
  std::size_t first;  ///< Indexes in the arguments.
  std::size_t end;
  std::string name;
  std::string value;
};

/// Those before the application. What follows it is the application's own.
std::vector<SparkOption> spark_options_of(const std::vector<std::string>& arguments) {
  std::vector<SparkOption> options;
  for (std::size_t at = 0; at < arguments.size() && arguments[at].starts_with('-');
       at = options.back().end) {
    const std::string& word = arguments[at];
    const std::size_t equals = word.starts_with("--") ? word.find('=') : npos;
    const bool is_switch = is_one_of(word, {"--verbose", "-v", "--supervise", "--help", "-h",
                                            "--version", "--load-spark-defaults"});
    if (equals != npos) {
      options.push_back({at, at + 1, word.substr(0, equals), word.substr(equals + 1)});
    } else if (is_switch || at + 1 == arguments.size()) {
      options.push_back({at, at + 1, word, ""});
    } else {
      options.push_back({at, at + 2, word, arguments[at + 1]});
    }
  }
  return options;
}

void add_settings(const std::vector<SparkOption>& options, cluster::Properties& settings) {
  for (const SparkOption& option : options) {
    const std::size_t equals = option.value.find('=');
    if (is_one_of(option.name, {"--conf", "-c"}) && equals != npos)
      settings.emplace_back(option.value.substr(0, equals), option.value.substr(equals + 1));
  }
}

void check_collision(std::string_view theirs, std::string_view ours) {
  if (cluster::directory_of_argument(theirs) == cluster::directory_of_argument(ours)) {
    throw UsageError(fmt::format("cannot ship {} too", theirs),
                     "both archives would be unpacked under one name",
                     "give one of them another alias");
  }
  if (cluster::file_name_of_argument(theirs) == cluster::file_name_of_argument(ours)) {
    throw UsageError(fmt::format("cannot ship {} too", theirs),
                     "two archives may not share a file name", "rename one of them");
  }
}

}  // namespace

SparkArguments::SparkArguments(std::vector<std::string> arguments)
    : arguments_(std::move(arguments)) {
  const cluster::SparkInstallation spark = cluster::examine_spark();
  knows_defaults_ = spark.is_known;
  merges_yarn_archives_ = !spark.is_before_spark_3;
  settings_ = spark.variables;
  const std::vector<SparkOption> added = spark_options_of(spark.arguments);
  const std::vector<SparkOption> own = spark_options_of(arguments_);
  std::vector<SparkOption> options = added;
  options.insert(options.end(), own.begin(), own.end());
  const auto add_file = [&](const fs::path& file) {
    std::ranges::move(cluster::read_properties(file), std::back_inserter(settings_));
  };
  const auto given = [&](std::string_view name) {
    return std::ranges::count(options, name, &SparkOption::name) > 0;
  };
  if (!given("--properties-file") || given("--load-spark-defaults")) add_file(spark.defaults_file);
  for (const SparkOption& option : options) {
    if (!is_one_of(option.name, {"--properties-file", "--extra-properties-file"})) continue;
    if (!is_file(option.value))
      throw UsageError("cannot read " + option.value, "it is not a file", "check " + option.name);
    add_file(option.value);
  }
  add_settings(added, settings_);
  own_settings_ = settings_.size();
  add_settings(own, settings_);
  // An option outranks --conf, wherever it stands.
  for (const SparkOption& option : options) {
    if (option.name == "--master") settings_.emplace_back("spark.master", option.value);
    if (option.name == "--deploy-mode")
      settings_.emplace_back("spark.submit.deployMode", option.value);
    if (option.name == "--archives") settings_.emplace_back("--archives", option.value);
  }
  if (given("--remote") || !setting("spark.remote").empty()) {
    throw UsageError("cannot add an archive to a Spark Connect job from outside", "",
                     "use `envpack flags ARCHIVE --for connect`");
  }
}

std::string SparkArguments::setting(const std::string& key) const {
  std::string value;
  for (const auto& setting : settings_) {
    if (setting.first == key) value = setting.second;
  }
  return value;
}

cluster::Properties SparkArguments::hadoop_settings() const {
  return cluster::hadoop_settings_in(settings_);
}

const SubmitTarget& SparkArguments::target() const {
  return cluster::target_of_master(setting("spark.master"),
                                   setting("spark.submit.deployMode") == "cluster");
}

// --archives replaces spark.archives, so what that names has to move into it. From Spark 3 on it is
// merged with spark.yarn.dist.archives, and an archive that is in both is an error.
std::string SparkArguments::archives_with(const std::string& added) const {
  std::string moved = setting(setting("--archives").empty() ? "spark.archives" : "--archives");
  std::string merged =
      target().kind == ClusterKind::yarn ? setting("spark.yarn.dist.archives") : "";
  if (!merges_yarn_archives_) moved += "," + std::exchange(merged, "");
  const std::vector<std::string_view> ours = split(added, ',');
  std::vector<std::string_view> items = ours;
  for (const std::string* list : {&moved, &merged}) {
    for (std::string_view item : split(*list, ',')) {
      item = trim(item);
      const bool is_ours = std::ranges::count(ours, item) > 0;
      if (is_ours && list == &merged) std::erase(items, item);
      if (item.empty() || is_ours) continue;
      for (const std::string_view one : ours) check_collision(item, one);
      if (list == &moved) items.push_back(item);
    }
  }
  return fmt::format("{}", fmt::join(items, ","));
}

// The options for the archive suit only one master and mode, so unseen defaults must not pick
// another.
std::vector<std::string> SparkArguments::options_that_state_the_target() const {
  std::vector<std::string> options;
  const auto is_own = [&](std::string_view key) {
    return std::ranges::any_of(std::span(settings_).subspan(own_settings_),
                               [&](const auto& own) { return own.first == key; });
  };
  const std::string mode = setting("spark.submit.deployMode");
  if (!is_own("spark.master")) options = {"--master", setting("spark.master")};
  if (!is_own("spark.submit.deployMode") && target().kind &&
      !contains(setting("spark.master"), "yarn-"))
    options.insert(options.end(), {"--deploy-mode", mode.empty() ? "client" : mode});
  return options;
}

std::vector<std::string> SparkArguments::with(const Shipment& shipment) const {
  for (const auto& [key, value] : std::span(settings_).subspan(own_settings_)) {
    if (is_one_of(key, {"spark.pyspark.python", "spark.pyspark.driver.python", kSqlPython})) {
      throw UsageError(fmt::format("cannot keep --conf {}={}", key, value),
                       "the job would not run on the archive's Python", "leave it out");
    }
  }
  std::vector<std::string> result = target().recipe(shipment).options;
  const bool adds_archive = !result.empty() && result[0] == "--archives";
  if (adds_archive) result[1] = archives_with(result[1]);
  // Spark Connect reads only this key, and starts workers in a directory of the session's own.
  const std::string workers =
      adds_archive
          ? fmt::format("../{}/{}",
                        cluster::directory_of_argument(cluster::archive_arguments(shipment)[0]),
                        shipment.interpreter)
          : shipment.unpacked_python;
  if (lowercase(setting("spark.api.mode")) == "connect" && !shipment.interpreter.empty())
    result.insert(result.end(), {"--conf", fmt::format("{}={}", kSqlPython, workers)});
  if (adds_archive && result[1].empty()) result.erase(result.begin(), result.begin() + 2);
  if (!knows_defaults_)
    std::ranges::move(options_that_state_the_target(), std::back_inserter(result));

  std::size_t copied = 0;
  const auto copy_up_to = [&](std::size_t end) {
    for (; copied < end; ++copied) result.push_back(arguments_[copied]);
  };
  for (const SparkOption& option : spark_options_of(arguments_)) {
    if (!adds_archive || option.name != "--archives") continue;
    copy_up_to(option.first);
    copied = option.end;
  }
  copy_up_to(arguments_.size());
  return result;
}

}  // namespace envpack
