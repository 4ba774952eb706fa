// `flags` prints the options that `submit` adds.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>
#include <cerrno>
#include <csignal>

#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/json.hpp"
#include "cli/progress_bar.hpp"
#include "cli/render.hpp"
#include "cluster/archive_uri.hpp"
#include "cluster/targets.hpp"
#include "envpack/submit.hpp"

namespace envpack::cli {
namespace {

struct ShipArguments {
  ShipOptions options;
  std::string archive;
  std::string target;
  std::string master;
  std::vector<std::string> spark_arguments;
  bool json = false;
  bool print = false;
};

/// Prints the archive's findings, and throws if any is an error.
Shipment checked_shipment(const ShipArguments& arguments, const SubmitTarget& target,
                          const Console& console) {
  const cluster::ArchiveArgument archive(arguments.archive);
  ShipOptions options = arguments.options;
  options.archive = archive.path;
  options.alias = archive.alias;
  const auto [checked, shipment] = with_progress(
      console, [&](Progress& progress) { return prepare_shipment(options, target, progress); });
  console.err << render_findings(without_notes(checked.findings), console.err_has_colour());
  if (shipment) return *shipment;
  throw Error(fmt::format("{} will not start on {}", archive.path, checked.clusters),
              "it has " + counted(count(checked.findings, Severity::error), "error"));
}

std::string one_line_command(std::vector<std::string> words) {
  for (std::string& word : words) word = render_word(word);
  return fmt::format("{}\n", fmt::join(words, " "));
}

int run_flags(const ShipArguments& arguments, const Console& console) {
  if (arguments.target.empty() == arguments.master.empty())
    throw UsageError("either --for or --master is required", "", "see `envpack flags --help`");
  const SubmitTarget& target = arguments.master.empty()
                                   ? find_submit_target(arguments.target)
                                   : cluster::target_of_master(arguments.master, false);
  const Recipe recipe = target.recipe(checked_shipment(arguments, target, console));
  if (arguments.json) {
    console.out << render_json({{"target", target.name},
                                {"options", json_texts(recipe.options)},
                                {"code", recipe.code},
                                {"note", recipe.note}});
    return kSuccess;
  }
  console.out << (recipe.code.empty() ? one_line_command(recipe.options) : recipe.code);
  if (!recipe.note.empty()) console.err << "note: " << recipe.note << '\n';
  return kSuccess;
}

int run_submit(const ShipArguments& arguments, const Console& console) {
  const auto program = find_spark_submit();
  if (!program && !arguments.print)
    throw Error("cannot run spark-submit", "it is not on PATH", "set SPARK_HOME, or use --print");

  const SparkArguments spark = with_progress(
      console, [&](Progress& /*progress*/) { return SparkArguments(arguments.spark_arguments); });
  std::vector<std::string> command =
      spark.with(checked_shipment(arguments, spark.target(), console));
  command.insert(command.begin(), "spark-submit");
  if (arguments.print) {
    console.out << one_line_command(command);
    return kSuccess;
  }
  console.err.flush();
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_DFL);
  ::execv(program->c_str(), c_strings(command).data());
  throw file_error("run", program->string(), errno);
}

void add_ship_options(CLI::App& command, ShipArguments& arguments) {
  const OptionGroup group(command);
  group.argument("archive", arguments.archive, "ARCHIVE[#alias]: a local file");
  group.value("--uri", "URI", arguments.options.uri,
              "Where the cluster will find it, such as hdfs:///envs/ or s3a://b/env.tar.gz");
  group.value("--upload-path", "URI", arguments.options.upload_path,
              "Where Kubernetes cluster mode may upload a local archive");
  add_cluster_options(command, arguments.options.cluster);
  command.remove_option(command.get_option("--python"));
}

}  // namespace

Action define_flags(CLI::App& command) {
  const OptionGroup group(command);
  const auto arguments = std::make_shared<ShipArguments>();
  std::string targets = "\nTargets:\n";
  for (const SubmitTarget& target : submit_targets())
    targets += fmt::format("  {:16}{}\n", target.name, target.summary);
  command.footer(targets.substr(1, targets.size() - 2));
  group.value("--for", "TARGET", arguments->target, "One of the targets below");
  group.value("--master", "URL", arguments->master,
              "Instead, the target for this master in client mode");
  group.json_flag(arguments->json);
  add_ship_options(command, *arguments);
  return [arguments](const Console& console) { return run_flags(*arguments, console); };
}

Action define_submit(CLI::App& command) {
  const OptionGroup group(command);
  const auto arguments = std::make_shared<ShipArguments>();
  group.flag("--print", arguments->print, "Show the command, and do not run it");
  add_ship_options(command, *arguments);
  // CLI11 splits a word such as [a,b] if it counts as an extra one, so all of them are expected.
  constexpr int kMoreThanAnyCommandLine = 1 << 24;
  group.argument("arguments", arguments->spark_arguments, "After --, those for spark-submit")
      ->expected(kMoreThanAnyCommandLine, -1)
      ->allow_extra_args(false)
      ->take_all();
  return [arguments](const Console& console) { return run_submit(*arguments, console); };
}

}  // namespace envpack::cli
