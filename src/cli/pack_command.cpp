#include <fmt/format.h>

#include "base/file.hpp"
#include "base/quote.hpp"
#include "cli/cluster_flags.hpp"
#include "cli/command.hpp"
#include "cli/json.hpp"
#include "cli/progress_bar.hpp"
#include "cli/render.hpp"
#include "envpack/pack.hpp"
#include "envpack/submit.hpp"

namespace envpack::cli {
namespace {

struct PackArguments {
  PackOptions options;
  std::string prefix;
  std::string output;
  int threads = -1;
  bool quiet = false;
  bool json = false;
};

std::vector<std::string> submit_options(const PackResult& result, const PackOptions& options) {
  // The source is the one Python on this machine that is sure to match.
  const fs::path python =
      result.prefix / (is_file(result.prefix / "bin/python") ? "bin/python" : "bin/python3");
  const Shipment shipment{result.output == "-" ? "ARCHIVE.tar.gz" : result.output.string(),
                          options.alias, result.interpreter, python.string()};
  return find_submit_target(is_file(python) ? "client" : "yarn-cluster").recipe(shipment).options;
}

std::string pack_summary(const PackResult& result, const PackOptions& options, double seconds) {
  const std::string source = fmt::format("{} ({})", printable(result.prefix.string()),
                                         render_environment(result.environment));
  const std::string content =
      fmt::format("{}, {}", render_count(result.entries, "entry", "entries"),
                  render_size(result.content_bytes));
  const std::string output =
      result.output == "-" ? "standard output" : printable(result.output.string());
  if (options.dry_run) return fmt::format("Would pack {} into {}\n  {}\n", source, output, content);

  std::vector<std::string> command = submit_options(result, options);
  command.insert(command.begin(), "spark-submit");
  if (is_file(result.prefix)) command.insert(command.begin() + 1, {"--deploy-mode", "cluster"});
  command.emplace_back("app.py");
  return fmt::format("Packed {} into {}\n  {} -> {} in {:.1f} s\n{}\nRun a job with:\n{}", source,
                     output, content, render_size(result.archive_bytes), seconds,
                     render_requirements(result.requirements), render_command(command, "  "));
}

Json pack_report(const PackResult& result, const PackOptions& options, double seconds) {
  Json report = {{"prefix", json_text(result.prefix.string())},
                 {"output", json_text(result.output.string())},
                 {"dry_run", options.dry_run},
                 {"alias", options.alias},
                 {"interpreter", result.interpreter},
                 {"entries", result.entries},
                 {"content_size", result.content_bytes},
                 {"size", result.archive_bytes},
                 {"seconds", seconds},
                 {"published", !options.dry_run && count(result.findings, Severity::error) == 0},
                 {"requires", json_of(result.requirements)},
                 {"spark_options", json_texts(submit_options(result, options))}};
  report.update(json_of(result.environment));
  report["bundled"] = Json::array();
  for (const Bundled& item : result.bundled) {
    report["bundled"].push_back(
        {{"path", json_text(item.path)}, {"source", json_text(item.source.string())}});
  }
  report["findings"] = json_of(result.findings);
  for (const std::string& path : result.paths) report["paths"].push_back(json_text(path));
  return report;
}

int run_pack(const PackArguments& arguments, const Console& console) {
  PackOptions options = arguments.options;
  options.prefix = arguments.prefix;
  options.output = arguments.output;
  if (arguments.threads == 0 || arguments.threads < -1) {
    throw UsageError(fmt::format("cannot pack with {} threads", arguments.threads), "",
                     "give --n-threads a positive number, or -1 for all cores");
  }
  options.threads = static_cast<unsigned>(std::max(arguments.threads, 0));
  if (options.output == "-" && !options.dry_run && (arguments.json || console.out_is_terminal)) {
    throw UsageError("cannot write the archive to standard output",
                     arguments.json ? "--json writes there too" : "it is a terminal",
                     "give --output a file name, or use a pipe");
  }

  PackResult result;
  double seconds = 0;
  {
    ProgressBar progress(console, arguments.quiet);
    result = pack(options, progress);
    seconds = progress.seconds();
  }
  const std::size_t errors = count(result.findings, Severity::error);
  if (arguments.json) {
    console.out << render_json(pack_report(result, options, seconds));
    return errors == 0 ? kSuccess : kFailure;
  }
  for (const std::string& path : result.paths) console.out << printable(path) << '\n';
  console.err << render_findings(arguments.quiet ? without_notes(result.findings) : result.findings,
                                 console.err_has_colour());
  if (errors > 0) {
    throw Error(
        "did not write " + result.output.string(),
        fmt::format("it would not start on {}: {}", result.clusters, render_count(errors, "error")),
        "mend that, or waive a finding with --ignore CODE");
  }
  if (!arguments.quiet)
    console.err << render_bundled(result.bundled) << pack_summary(result, options, seconds);
  return kSuccess;
}

void add_filter_option(CLI::App& command, const char* name, const char* help, Filter::Action action,
                       std::vector<Filter>& filters) {
  const auto add = [&filters, action](const std::string& pattern) {
    filters.push_back({action, pattern});
  };
  command.add_option_function<std::string>(name, add, help)
      ->type_name("PATTERN")
      ->trigger_on_parse();
}

}  // namespace

Action define_pack(CLI::App& command) {
  const auto arguments = std::make_shared<PackArguments>();
  PackOptions& options = arguments->options;

  // An unset shell variable must not silently mean "the active environment".
  const CLI::Validator not_empty(
      [](std::string& text) { return text.empty() ? "it is empty" : ""; }, "");

  command
      .add_option("-p,--prefix", arguments->prefix,
                  "The environment's directory, or an archive (default: the active one)")
      ->type_name("PATH")
      ->check(not_empty);
  command
      .add_option("-n,--name", options.name, "The name of a conda, mamba or micromamba environment")
      ->type_name("NAME")
      ->check(not_empty);
  command
      .add_option("-o,--output", arguments->output,
                  "The archive, or - for standard output (default: NAME.tar.gz)")
      ->type_name("PATH")
      ->check(not_empty);
  command
      .add_option("--alias", options.alias,
                  "The directory's name on the worker (default: environment)")
      ->type_name("NAME");
  command
      .add_option("-d,--dest-prefix", options.dest_prefix,
                  "Write this path into the files, for a known destination")
      ->type_name("PATH");
  add_filter_option(command, "--exclude", "Leave out the files that match", Filter::Action::exclude,
                    options.filters);
  add_filter_option(command, "--include", "Bring back the files that match",
                    Filter::Action::include, options.filters);
  command
      .add_option("--python-prefix", options.python_prefix,
                  "Link a venv to the nodes' Python there, and bundle none")
      ->type_name("PATH");
  command.add_flag("--ignore-editable-packages", options.ignore_editable_packages,
                   "Leave editable installs as they are");
  command.add_flag("--trust", options.trust,
                   "Run the activation scripts and Python of a source archive");
  command.add_flag("--compile", options.compile,
                   "Add missing bytecode, with the environment's Python");
  command.add_option("--compress-level", options.compress_level, "0 to 9 (default: 2)")
      ->type_name("N");
  command
      .add_option("-j,--n-threads", arguments->threads,
                  "Threads to use (default: -1, all usable cores)")
      ->type_name("N");
  command.add_flag("-f,--force", options.force,
                   "Replace an existing output, and create its directory");
  command.add_flag("--dry-run", options.dry_run,
                   "List the entries and findings, and write nothing");
  command.add_flag("--json", arguments->json, "Print the result as JSON");
  command.add_flag("-q,--quiet", arguments->quiet, "Print only warnings and errors");
  add_cluster_options(command, options.cluster);
  return [arguments](const Console& console) { return run_pack(*arguments, console); };
}

}  // namespace envpack::cli
