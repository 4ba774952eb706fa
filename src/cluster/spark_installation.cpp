#include "base/process.hpp"
#include "base/text.hpp"
#include "cluster/spark_settings.hpp"
#include "envpack/submit.hpp"

namespace envpack {
namespace cluster {
namespace {

/// Such as "3.5.1". Empty unless the directory holds Spark's jars.
std::string version_of_jars(const fs::path& directory) {
  for (const std::string& name : list_directory(directory)) {
    if (name.starts_with("spark-core_")) return name.substr(name.find('-', 6) + 1);
  }
  return {};
}

/// The Java command that Spark's launcher prints before it runs it. Empty if none comes.
std::string launch_command_of(const fs::path& program) {
  constexpr std::string_view kLead = "Spark Command: ";
  constexpr std::size_t kMostOutput = 4 << 20;
  Command command{{program.string(), "--version"}, own_variables(), "."};
  command.variables.insert(command.variables.begin(), "SPARK_PRINT_LAUNCH_COMMAND=1");
  command.merge_errors = true;
  Process process(command);
  process.close_input();
  for (std::string output, more;
       output.size() < kMostOutput && !(more = process.receive_some()).empty();) {
    const std::size_t start = (output += more).find(kLead);
    const std::size_t end = output.find('\n', start);
    if (end != npos) return output.substr(start, end - start);
  }
  return {};
}

/// The class path has the configuration directory just before Spark's jars.
bool read_launch_command(std::string_view command, fs::path& conf, SparkInstallation& spark) {
  constexpr std::string_view kClass = " org.apache.spark.deploy.SparkSubmit ";
  const std::size_t option = command.find(" -cp ");
  const std::size_t main = command.find(kClass, option);
  if (main == npos) return false;
  for (const std::string_view word : words(command.substr(main + kClass.size())))
    spark.arguments.emplace_back(word);
  std::string_view path = command.substr(option + 5, main - std::min(main, option + 5));
  const auto elements = split(path.substr(0, path.find(" -")), ':');
  for (std::size_t index = 1; index < elements.size(); ++index) {
    const fs::path jars = fs::path(std::string(elements[index])).parent_path();
    const std::string version = version_of_jars(jars);
    if (version.empty()) continue;
    conf = std::string(elements[index - 1]);
    spark.home = jars.parent_path();
    spark.is_before_spark_3 = version.starts_with("2.");
    return true;
  }
  return false;
}

bool sets_any(const fs::path& script, std::initializer_list<std::string_view> names) {
  const std::string code = read_file_if_present(script).value_or("");
  return std::ranges::any_of(lines(code), [&](std::string_view line) {
    return std::ranges::any_of(words(line.substr(0, line.find('#'))), [&](std::string_view word) {
      return contains(word, '=') && is_one_of(word.substr(0, word.find('=')), names);
    });
  });
}

}  // namespace

SparkInstallation examine_spark() {
  SparkInstallation spark;
  const auto program = find_spark_submit();
  const fs::path real = program ? real_path(*program).value_or(*program) : "";
  const fs::path around = real.parent_path().parent_path();
  fs::path& home = spark.home;
  home = environment_variable("SPARK_HOME");
  const bool is_stock = !program || is_folder(around / "jars") ||
                        (!home.empty() && real_path(home / "bin/spark-submit") == real);
  spark.is_stock = is_stock;
  if (home.empty() && is_stock) home = around;
  fs::path conf = environment_variable("SPARK_CONF_DIR");
  if (conf.empty() && !home.empty()) conf = home / "conf";
  spark.is_before_spark_3 = !home.empty() && version_of_jars(home / "jars").starts_with("2.");

  if (program && (!is_stock || sets_any(conf / "spark-env.sh", {"SPARK_CONF_DIR", "SPARK_HOME"})))
    spark.is_known = read_launch_command(launch_command_of(*program), conf, spark);
  if (!conf.empty()) spark.defaults_file = conf / "spark-defaults.conf";
  const bool has_own_variables =
      !conf.empty() && sets_any(conf / "spark-env.sh", {"MASTER", "DEPLOY_MODE"});
  spark.is_known = spark.is_known && !has_own_variables;
  const bool is_connect = environment_variable("SPARK_CONNECT_MODE") == "1";
  spark.variables = {
      {"spark.master", has_own_variables ? "" : environment_variable("MASTER")},
      {"spark.submit.deployMode", environment_variable("DEPLOY_MODE")},
      {"spark.api.mode", is_connect ? "connect" : environment_variable("SPARK_API_MODE")}};
  return spark;
}

}  // namespace cluster

std::optional<fs::path> find_spark_submit() {
  const std::string home = environment_variable("SPARK_HOME");
  return find_program("spark-submit",
                      environment_variable("PATH") + (home.empty() ? "" : ":" + home + "/bin"));
}

}  // namespace envpack
