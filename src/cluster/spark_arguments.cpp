#include <fmt/format.h>
#include <utility>

#include "base/file.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cluster/archive_uri.hpp"
#include "cluster/targets.hpp"

namespace envpack {
namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;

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

fs::path default_properties_file() {
  fs::path directory = environment_variable("SPARK_CONF_DIR");
  fs::path home = environment_variable("SPARK_HOME");
  if (const auto program = find_program("spark-submit", environment_variable("PATH"));
      program && home.empty()) {
    home = real_path(*program).value_or(*program).parent_path().parent_path();
  }
  if (directory.empty() && !home.empty()) directory = home / "conf";
  return directory.empty() ? directory : directory / "spark-defaults.conf";
}

/// Java's properties: a key, then "=", ":" or white space, then the value.
void read_properties(const fs::path& file, Settings& settings) {
  const std::string text = read_file_if_present(file).value_or("");
  std::string joined;
  for (std::string_view part : lines(text)) {
    part = trim(part);
    if (joined.empty() && (part.starts_with('#') || part.starts_with('!'))) continue;
    joined += part;
    if (joined.ends_with('\\')) {
      joined.pop_back();
      continue;
    }
    const std::string whole = std::exchange(joined, {});
    const std::string_view line = whole;
    const std::string_view key = line.substr(0, line.find_first_of(" \t=:"));
    std::string_view value = trim(line.substr(key.size()));
    if (value.starts_with('=') || value.starts_with(':')) value = trim(value.substr(1));
    settings.emplace_back(key, replace_all(replace_all(value, "\\:", ":"), "\\#", "#"));
  }
}

}  // namespace

SparkArguments::SparkArguments(std::vector<std::string> arguments)
    : arguments_(std::move(arguments)) {
  settings_ = {{"spark.master", environment_variable("MASTER")},
               {"spark.submit.deployMode", environment_variable("DEPLOY_MODE")}};
  const std::vector<SparkOption> options = spark_options_of(arguments_);
  const auto given = [&](std::string_view name) {
    return std::ranges::count(options, name, &SparkOption::name) > 0;
  };
  if (!given("--properties-file") || given("--load-spark-defaults"))
    read_properties(default_properties_file(), settings_);
  for (const SparkOption& option : options) {
    if (option.name == "--properties-file") read_properties(option.value, settings_);
  }
  own_settings_ = settings_.size();
  for (const SparkOption& option : options) {
    const std::size_t equals = option.value.find('=');
    if (is_one_of(option.name, {"--conf", "-c"}) && equals != npos) {
      settings_.emplace_back(option.value.substr(0, equals), option.value.substr(equals + 1));
    }
  }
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

const SubmitTarget& SparkArguments::target() const {
  return cluster::target_of_master(setting("spark.master"),
                                   setting("spark.submit.deployMode") == "cluster");
}

std::vector<std::string> SparkArguments::with(const Shipment& shipment) const {
  for (const auto& [key, value] : std::span(settings_).subspan(own_settings_)) {
    if (is_one_of(key, {"spark.pyspark.python", "spark.pyspark.driver.python"})) {
      throw UsageError(fmt::format("cannot keep --conf {}={}", key, value),
                       "the job would not run on the archive's Python", "leave it out");
    }
  }
  std::vector<std::string> result = target().recipe(shipment).options;
  const bool adds_archive = !result.empty() && result[0] == "--archives";
  const bool on_yarn = target().kind == ClusterKind::yarn;

  // --archives replaces these settings, so what they name has to move into it.
  std::string theirs = setting("--archives");
  if (theirs.empty()) theirs = setting("spark.archives");
  if (on_yarn && setting("--archives").empty()) theirs += "," + setting("spark.yarn.dist.archives");
  const std::string ours = cluster::archive_argument(shipment);
  for (const std::string_view item : split(theirs, ',')) {
    if (!adds_archive || item.empty() || item == ours) continue;
    if (cluster::directory_of_argument(item) == cluster::directory_of_argument(ours)) {
      throw UsageError(fmt::format("cannot ship {} too", item),
                       "both archives would be unpacked under one name",
                       "give one of them another alias");
    }
    if (cluster::file_name_of_argument(item) == cluster::file_name_of_argument(ours)) {
      throw UsageError(fmt::format("cannot ship {} too", item),
                       "two archives may not share a file name", "rename one of them");
    }
    result[1] += "," + std::string(item);
  }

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
