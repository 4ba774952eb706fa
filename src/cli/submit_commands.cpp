// `flags` prints the options that `submit` adds.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>
#include <cerrno>
#include <csignal>

#include "base/entry_path.hpp"
#include "base/process.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "cli/cluster_flags.hpp"
#include "cli/command.hpp"
#include "cli/json.hpp"
#include "cli/progress_bar.hpp"
#include "cli/render.hpp"
#include "envpack/format.hpp"
#include "envpack/submit.hpp"
#include "envpack/validate.hpp"

namespace envpack::cli {
namespace {

struct ShipArguments {
  std::string archive;
  std::string uri;
  std::string upload_path;
  ClusterOptions cluster;
  std::string target;
  std::vector<std::string> spark_arguments;
  bool json = false;
  bool print = false;
};

std::string driver_python(const ShipArguments& arguments, const std::string& archive,
                          const ValidateResult& checked, const SubmitTarget& target,
                          const Console& console) {
  const std::string& given = arguments.cluster.driver_python;
  if (target.name == "parcel") return checked.requirements.destination + "/bin/python";
  if (!target.has_local_driver || checked.interpreter.empty()) return {};
  if (contains(given, '/')) return absolute_path(given).string();
  if (const auto program = find_program(given, environment_variable("PATH")))
    return program->string();
  const fs::path copy = with_progress(
      console, [&](Progress& progress) { return unpack_to_cache(archive, progress); });
  return (copy / checked.interpreter).string();
}

std::string location_of(const std::string& archive, const std::string& uri) {
  if (uri.empty()) return absolute_path(archive).string();
  if (contains(uri, '#'))
    throw UsageError("cannot use " + uri, "it holds a #", "give the alias as ARCHIVE#alias");
  if (uri.ends_with('/')) return uri + std::string(name_of(archive));
  if (format_of_file_name(uri) != format_of_file_name(archive)) {
    throw UsageError("cannot use " + uri, "a cluster picks the unpacker by the suffix",
                     "keep the archive's suffix; a directory's URI ends with /");
  }
  return uri;
}

/// Checks the archive for the target, and says how the job is to name it. Throws if it has errors.
Shipment prepare_shipment(const ShipArguments& arguments, const SubmitTarget& target,
                          const Console& console) {
  const ArchiveArgument archive(arguments.archive);
  if (archive.path == "-" || (is_folder(archive.path) && target.name != "local")) {
    throw UsageError("cannot ship " + archive.path, "a cluster needs an archive file",
                     "make one with `envpack pack`");
  }
  const std::string location = location_of(archive.path, arguments.uri);
  ValidateOptions options{archive.path, archive.alias, arguments.cluster, true};
  if (!options.cluster.kind) options.cluster.kind = target.kind;
  ValidateResult checked =
      with_progress(console, [&](Progress& progress) { return validate(options, progress); });
  if (target.name == "parcel" && checked.requirements.destination.empty()) {
    throw UsageError("cannot use " + archive.path + " as a parcel", "it has no fixed destination",
                     "pack with --format parcel");
  }
  // An old Python is the user's choice, but a file that the cluster will not unpack is of no use to
  // it.
  const bool is_shipped = !is_one_of(target.name, {"local", "parcel"});
  for (Finding& finding : checked.findings) {
    if (is_shipped &&
        (finding.code == Code::format_not_unpacked || finding.code == Code::suffix_mismatch))
      finding.severity = Severity::error;
  }
  console.err << render_findings(without_notes(checked.findings), console.err_has_colour());
  if (const std::size_t errors = count(checked.findings, Severity::error)) {
    throw Error(fmt::format("{} will not start on {}", archive.path, checked.clusters),
                "it has " + render_count(errors, "error"));
  }

  return {location, checked.alias.empty() ? "environment" : checked.alias, checked.interpreter,
          driver_python(arguments, archive.path, checked, target, console), arguments.upload_path};
}

std::string one_line_command(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  quoted.reserve(words.size());
  for (const std::string& word : words) quoted.push_back(render_word(word));
  return fmt::format("{}\n", fmt::join(quoted, " "));
}

int run_flags(const ShipArguments& arguments, const Console& console) {
  const SubmitTarget& target = find_submit_target(arguments.target);
  const Recipe recipe = target.recipe(prepare_shipment(arguments, target, console));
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
  const std::string home = environment_variable("SPARK_HOME");
  const auto program = find_program(
      "spark-submit", environment_variable("PATH") + (home.empty() ? "" : ":" + home + "/bin"));
  if (!program && !arguments.print)
    throw Error("cannot run spark-submit", "it is not on PATH", "set SPARK_HOME, or use --print");

  const SparkArguments spark(arguments.spark_arguments);
  std::vector<std::string> command =
      spark.with(prepare_shipment(arguments, spark.target(), console));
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
  command.add_option("archive", arguments.archive, "ARCHIVE[#alias]: a local file")
      ->required()
      ->type_name("");
  command
      .add_option("--uri", arguments.uri,
                  "Where the cluster will find it, such as hdfs:///envs/ or s3a://b/env.tar.gz")
      ->type_name("URI");
  command
      .add_option("--upload-path", arguments.upload_path,
                  "Where Kubernetes cluster mode may upload a local archive")
      ->type_name("URI");
  add_cluster_options(command, arguments.cluster);
  command.remove_option(command.get_option("--python"));
}

}  // namespace

Action define_flags(CLI::App& command) {
  const auto arguments = std::make_shared<ShipArguments>();
  std::string targets = "\nTargets:\n";
  for (const SubmitTarget& target : submit_targets())
    targets += fmt::format("  {:16}{}\n", target.name, target.summary);
  command.footer(targets.substr(1, targets.size() - 2));
  command.add_option("--for", arguments->target, "One of the targets below")
      ->required()
      ->type_name("TARGET");
  command.add_flag("--json", arguments->json, "Print the result as JSON");
  add_ship_options(command, *arguments);
  return [arguments](const Console& console) { return run_flags(*arguments, console); };
}

Action define_submit(CLI::App& command) {
  const auto arguments = std::make_shared<ShipArguments>();
  command.add_flag("--print", arguments->print, "Show the command, and do not run it");
  add_ship_options(command, *arguments);
  // CLI11 splits a word such as [a,b] if it counts as an extra one, so all of them are expected.
  constexpr int kMoreThanAnyCommandLine = 1 << 24;
  command.add_option("arguments", arguments->spark_arguments, "After --, those for spark-submit")
      ->required()
      ->type_name("")
      ->expected(kMoreThanAnyCommandLine, -1)
      ->allow_extra_args(false)
      ->take_all();
  return [arguments](const Console& console) { return run_submit(*arguments, console); };
}

}  // namespace envpack::cli
