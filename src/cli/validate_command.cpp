#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/json.hpp"
#include "cli/local_archive.hpp"
#include "cli/progress_bar.hpp"
#include "cli/render.hpp"
#include "envpack/validate.hpp"

namespace envpack::cli {
namespace {

struct ValidateArguments {
  ValidateOptions options;
  std::string archive;
  std::string project;
  std::string format = "text";
  bool strict = false;
};

std::string verdict_line(std::string_view name, const ValidateResult& result) {
  const std::size_t errors = count(result.findings, Severity::error);
  const std::size_t warnings = count(result.findings, Severity::warning);
  std::vector<std::string> counts;
  if (errors > 0) counts.push_back(counted(errors, "error"));
  if (warnings > 0) counts.push_back(counted(warnings, "warning"));
  const bool hits_all = std::ranges::any_of(result.findings, [](const Finding& finding) {
    return finding.severity == Severity::error && finding.clusters.empty();
  });
  const std::string_view verdict = errors == 0 ? (warnings > 0 ? "may fail on" : "will work on")
                                   : is_only_unsafe(result.findings) ? "is not safe to ship to"
                                   : hits_all                        ? "will not start on"
                                                                     : "will not start on some";
  return printable(fmt::format("{} {} {}{}{}", name, verdict, result.clusters,
                               counts.empty() ? "" : ": ", fmt::join(counts, ", "))) +
         "\n";
}

int run_validate(const ValidateArguments& arguments, const Console& console) {
  const cluster::ArchiveArgument archive(arguments.archive);
  ValidateOptions options = arguments.options;

  options.alias = archive.alias;
  const ValidateResult result = with_progress(console, [&](Progress& progress) {
    const LocalArchive local(arguments.archive, progress);
    const LocalArchive project(arguments.project, progress);
    options.archive = local.path();
    options.project = project.path();
    return validate(options, progress);
  });

  const Severity failing = arguments.strict ? Severity::warning : Severity::error;
  const bool passed = std::ranges::none_of(
      result.findings, [&](const Finding& finding) { return finding.severity >= failing; });
  const std::string name = archive.path == "-" ? "standard input" : archive.path;
  if (arguments.format == "json") {
    Json report = {
        {"archive", json_text(archive.path)},           {"passed", passed},
        {"clusters", json_text(result.clusters)},       {"alias", json_text(result.alias)},
        {"interpreter", json_text(result.interpreter)}, {"requires", json_of(result.requirements)}};
    report.update(json_of(result.environment));
    report["findings"] = json_of(result.findings);
    console.out << render_json(report);
  } else if (arguments.format == "junit") {
    console.out << render_junit(name, result.findings, failing);
  } else if (arguments.format == "github") {
    // GitHub obeys an indented line that starts with "::" too, and these come from the archive.
    console.out << "envpack: " << verdict_line(name, result) << render_github(result.findings)
                << replace_all(render_requirements(result.requirements), "::", ": :");
  } else {
    console.out << verdict_line(name, result) << '\n'
                << render_findings(result.findings, console.out_has_colour())
                << render_requirements(result.requirements);
  }
  return passed ? kSuccess : kFailure;
}

}  // namespace

Action define_validate(CLI::App& command) {
  const OptionGroup group(command);
  const auto arguments = std::make_shared<ValidateArguments>();
  group.argument("archive", arguments->archive,
                 "ARCHIVE[#alias]: a tar, a zip, a directory, a URI, or - for standard input");
  group.nonempty_value("--project", "PATH", arguments->project,
                       "The project's archive that goes with it");
  group.flag("--strict", arguments->strict, "Fail on warnings too");
  group.flag("--run", arguments->options.run,
             "Also unpack it and start its Python; this runs its code");
  group.value("--import", "MODULE", arguments->options.imports, "With --run, a module to import")
      ->take_all()
      ->allow_extra_args(false)
      ->delimiter(',');
  group.value("--format", "FORM", arguments->format, one_of(kReportForms))
      ->transform(CLI::IsMember(std::vector<std::string>(kReportForms.begin(), kReportForms.end()),
                                CLI::ignore_case)
                      .description(""));
  command.add_flag_callback(
      "--json", [arguments] { arguments->format = "json"; }, "The same as --format json");
  add_cluster_options(command, arguments->options.cluster);
  return [arguments](const Console& console) { return run_validate(*arguments, console); };
}

}  // namespace envpack::cli
