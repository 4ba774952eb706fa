#include "cli/pack_report.hpp"

#include <fmt/format.h>

#include "base/file.hpp"
#include "base/quote.hpp"
#include "cli/render.hpp"
#include "envpack/submit.hpp"

namespace envpack::cli {
namespace {

/// Why there are no options for spark-submit. Empty if there are.
std::string instead_of_options(const PackResult& result, const PackOptions& options) {
  const std::string& destination = result.requirements.destination;
  if (result.format == Format::parcel)
    return fmt::format("Distribute it with Cloudera Manager. Its Python will be {}/bin/python.",
                       destination);
  if (destination.starts_with('/'))
    return fmt::format("Unpack it at {0} on every node, and set PYSPARK_PYTHON={0}/bin/python.",
                       destination);
  if (result.format == Format::directory)
    return "Spark and YARN take archives, not directories: use it on a shared file system, or in "
           "an image.";
  if (result.format == Format::tar)
    return "From 3.2.3, Spark does not unpack a plain .tar properly outside YARN. For --archives, "
           "write a .tar.gz.";
  if (result.format != Format::tar_gz && result.format != Format::zip) {
    return fmt::format("Spark and YARN do not unpack .{}. For --archives, write a .tar.gz.",
                       to_string(result.format));
  }
  if (result.format == Format::zip && options.zip_symlinks)
    return "Spark and YARN unpack a zip's links as text. For --archives, leave out --zip-symlinks.";
  if (result.output != "-" &&
      format_of_file_name(result.output.filename().string()) != result.format) {
    return fmt::format(
        "Spark and YARN choose the unpacker by the suffix. For --archives, end the name in .{}.",
        to_string(result.format));
  }
  return {};
}

/// The source is the one Python on this machine that is sure to match. Empty if it was an archive.
std::string local_python(const PackResult& result) {
  for (const char* name : {"bin/python", "bin/python3"}) {
    if (is_file(result.prefix / name)) return (result.prefix / name).string();
  }
  return {};
}

std::vector<std::string> submit_options(const PackResult& result, const PackOptions& options) {
  if (!instead_of_options(result, options).empty()) return {};
  const std::string location = result.output == "-"
                                   ? fmt::format("ARCHIVE.{}", to_string(result.format))
                                   : result.output.string();
  const Shipment shipment{location, result.alias, result.interpreter, local_python(result)};
  return find_submit_target(shipment.driver_python.empty() ? "yarn-cluster" : "client")
      .recipe(shipment)
      .options;
}

std::string render_savings(const std::vector<Saving>& savings) {
  std::string text = savings.empty() ? "" : "Left out:\n";
  for (const Saving& saving : savings)
    text += fmt::format("  {:>7}  {} ({})\n", render_size(saving.bytes), saving.what,
                        render_count(saving.files, "file"));
  return text.empty() ? text : text + "\n";
}

}  // namespace

std::string pack_summary(const PackResult& result, const PackOptions& options, double seconds) {
  std::string text = render_bundled(result.bundled) + render_savings(result.savings);
  text += fmt::format("{} {} ({}) into {}\n  {}, {}", options.dry_run ? "Would pack" : "Packed",
                      printable(result.prefix.string()), render_environment(result.environment),
                      result.output == "-" ? "standard output" : printable(result.output.string()),
                      render_count(result.entries, "entry", "entries"),
                      render_size(result.content_bytes));
  if (options.dry_run) return text + "\n";
  text += fmt::format(" -> {} in {:.1f} s\n{}\n", render_size(result.archive_bytes), seconds,
                      render_requirements(result.requirements));

  std::vector<std::string> command = submit_options(result, options);
  if (command.empty()) return text + printable(instead_of_options(result, options)) + "\n";
  if (local_python(result).empty() && !result.interpreter.empty())
    command.insert(command.begin(), {"--deploy-mode", "cluster"});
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
                 {"sha256", result.sha256},
                 {"size", result.archive_bytes},
                 {"content_size", result.content_bytes},
                 {"entries", result.entries},
                 {"seconds", seconds},
                 {"alias", result.alias},
                 {"interpreter", json_text(result.interpreter)},
                 {"spark_options", json_texts(submit_options(result, options))},
                 {"requires", json_of(result.requirements)},
                 {"bundled", Json::array()},
                 {"left_out", Json::array()}};
  for (const Bundled& item : result.bundled)
    report["bundled"].push_back(
        {{"path", json_text(item.path)}, {"source", json_text(item.source.string())}});
  for (const Saving& saving : result.savings)
    report["left_out"].push_back(
        {{"what", saving.what}, {"files", saving.files}, {"size", saving.bytes}});
  report.update(json_of(result.environment));
  report["findings"] = json_of(result.findings);
  if (options.dry_run) report["paths"] = json_texts(result.paths);
  return report;
}

}  // namespace envpack::cli
