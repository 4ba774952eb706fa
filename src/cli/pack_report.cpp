#include "cli/pack_report.hpp"

#include <fmt/format.h>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "cli/render.hpp"
#include "elf/platform.hpp"

namespace envpack::cli {
namespace {

std::string render_savings(const std::vector<Saving>& savings) {
  std::string text = savings.empty() ? "" : "Left out:\n";
  for (const Saving& saving : savings)
    text += fmt::format("  {:>7}  {} ({})\n", render_size(saving.bytes), saving.what,
                        counted(saving.files, "file"));
  return text.empty() ? text : text + "\n";
}

}  // namespace

std::string pack_summary(const PackResult& result, const PackOptions& options, double seconds) {
  std::string text = render_bundled(result.bundled) + render_savings(result.savings);
  text +=
      fmt::format("{} {} ({}) into {}\n  {}, {}", options.dry_run ? "Would pack" : "Packed",
                  printable(result.prefix.string()), render_environment(result.environment),
                  result.output == "-" ? "standard output" : printable(result.output.string()),
                  counted(result.entries, "entry", "entries"), render_size(result.content_bytes));
  if (options.dry_run) return text + "\n" + render_variables(result.environment);
  text += fmt::format(" -> {} in {:.1f} s{}\n", render_size(result.archive_bytes), seconds,
                      result.is_unchanged ? ", unchanged" : "");
  if (!result.uri.empty()) text += "  stored as " + printable(result.uri) + "\n";
  std::string archives = render_word(result.uri.empty() ? result.output.string() : result.uri);
  if (const auto& project = result.project) {
    text += fmt::format("Its project is {}, {}\n", printable(project->output.string()),
                        render_size(project->archive_bytes));
    if (!project->uri.empty()) text += "  stored as " + printable(project->uri) + "\n";
    archives +=
        " --project " + render_word(project->uri.empty() ? project->output.string() : project->uri);
  }
  text += render_requirements(result.requirements) + "\n";

  std::vector<std::string> command = result.spark_options;
  if (command.empty()) return text + printable(result.advice) + "\n";
  if (result.needs_cluster_mode && result.output != "-") {
    return text + fmt::format("Run a job with:\n  envpack submit {} -- --master yarn {}app.py\n",
                              archives,
                              elf::Platform::runs_here(result.requirements.platform)
                                  ? ""
                                  : "--deploy-mode cluster ");
  }
  if (result.needs_cluster_mode) command.insert(command.begin(), {"--deploy-mode", "cluster"});
  command.insert(command.begin(), "spark-submit");
  command.emplace_back("app.py");
  return text + "Run a job with:\n" + render_command(command, "  ");
}

Json pack_report(const PackResult& result, const PackOptions& options, double seconds) {
  Json report = {{"prefix", json_text(result.prefix.string())},
                 {"output", json_text(result.output.string())},
                 {"format", to_string(result.format)},
                 {"dry_run", options.dry_run},
                 {"published", !options.dry_run && count(result.findings, Severity::error) == 0},
                 {"unchanged", result.is_unchanged},
                 {"uri", json_text(result.uri)},
                 {"sha256", result.sha256},
                 {"size", result.archive_bytes},
                 {"content_size", result.content_bytes},
                 {"entries", result.entries},
                 {"seconds", seconds},
                 {"alias", result.alias},
                 {"interpreter", json_text(result.interpreter)},
                 {"spark_options", json_texts(result.spark_options)},
                 {"needs_cluster_mode", result.needs_cluster_mode},
                 {"requires", json_of(result.requirements)},
                 {"bundled", Json::array()},
                 {"left_out", Json::array()}};
  for (const Bundled& item : result.bundled)
    report["bundled"].push_back(
        {{"path", json_text(item.path)}, {"source", json_text(item.source.string())}});
  for (const Saving& saving : result.savings)
    report["left_out"].push_back(
        {{"what", saving.what}, {"files", saving.files}, {"size", saving.bytes}});
  if (const auto& project = result.project) {
    report["project"] = {{"output", json_text(project->output.string())},
                         {"uri", json_text(project->uri)},
                         {"sha256", project->sha256},
                         {"size", project->archive_bytes}};
  }
  report.update(json_of(result.environment));
  report["findings"] = json_of(result.findings);
  if (options.dry_run) report["paths"] = json_texts(result.paths);
  return report;
}

}  // namespace envpack::cli
