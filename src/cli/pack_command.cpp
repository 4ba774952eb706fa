#include <fmt/format.h>

#include "base/file.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/environment_options.hpp"
#include "cli/pack_report.hpp"
#include "cli/progress_bar.hpp"
#include "cli/render.hpp"

namespace envpack::cli {
namespace {

struct PackArguments : EnvironmentArguments {
  std::string output;
  std::string project_output;
  std::string sbom;
  bool no_zip_64 = false;
  bool json = false;
  bool print_inputs = false;
};

PackOptions options_from(const PackArguments& arguments, const Console& console) {
  PackOptions options = arguments.resolved();
  options.project_output = arguments.project_output;
  options.output = arguments.output;
  options.sbom = arguments.sbom;
  options.zip_64 = !arguments.no_zip_64;
  options.sha256 = arguments.json;

  if (options.output == "-" && !options.dry_run && (arguments.json || console.out_is_terminal)) {
    throw UsageError("cannot write the archive to standard output",
                     arguments.json ? "--json writes there too" : "it is a terminal",
                     "give --output a file name, or use a pipe");
  }
  if (options.sbom == "-" && arguments.json) {
    throw UsageError("cannot write --sbom to standard output", "--json writes there too",
                     "give --sbom a file name");
  }
  return options;
}

/// One on each line, as they are, for a script to read.
std::string made_up_names(const PackResult& result, const PackOptions& options) {
  std::string text;
  const auto add = [&](const fs::path& asked, const fs::path& written, const std::string& uri) {
    if (asked.empty() || contains(asked.string(), "{digest}") ||
        contains(asked.string(), "{inputs}"))
      text += written.string() + "\n";
    if (!uri.empty()) text += uri + "\n";
  };
  add(options.output, result.output, result.uri);
  if (result.project) add(options.project_output, result.project->output, result.project->uri);
  return text;
}

int run_pack(const PackArguments& arguments, const Console& console) {
  const PackOptions options = options_from(arguments, console);
  if (arguments.print_inputs) {
    console.out << inputs_digest(options) << '\n';
    return kSuccess;
  }
  const auto [result, seconds] = with_progress(
      console,
      [&](ProgressBar& bar) {
        if (arguments.verbose) bar.show_steps();
        PackResult packed = pack(options, bar);
        return std::pair(std::move(packed), bar.seconds());
      },
      arguments.quiet || arguments.json);
  const std::size_t errors = count(result.findings, Severity::error);
  if (arguments.json) {
    console.out << render_json(pack_report(result, options, seconds));
  } else {
    for (const std::string& path : result.paths) console.out << printable(path) << '\n';
  }
  if (!arguments.json || errors > 0) {
    console.err << render_findings(
        arguments.quiet ? without_notes(result.findings) : result.findings,
        console.err_has_colour());
  }
  if (errors > 0) {
    throw Error(
        "did not write " + result.output.string(),
        is_only_unsafe(result.findings)
            ? "it might hold a secret: " + counted(errors, "error")
            : fmt::format("it would fail on {}: {}", result.clusters, counted(errors, "error")),
        "mend that, or waive a finding with --ignore CODE");
  }
  if (!arguments.quiet && !arguments.json) console.err << pack_summary(result, options, seconds);
  if (arguments.quiet && !arguments.json && !options.dry_run && options.output != "-" &&
      options.sbom != "-")
    console.out << made_up_names(result, options);
  return kSuccess;
}

void add_output_options(const OptionGroup& group, PackArguments& arguments) {
  group.nonempty_value(
      "-o,--output", "PATH", arguments.output,
      "The archive, or -; {digest} and {inputs} are filled in (default: NAME.tar.gz)");
  group.nonempty_value("--project-output", "PATH", arguments.project_output,
                       "Write editable packages to this archive of their own");
  group.flag("-f,--force", arguments.options.force,
             "Replace an existing output, and create its directory");
  group.flag("--dry-run", arguments.options.dry_run,
             "List the entries and findings, and write nothing");
  group.flag("--print-inputs", arguments.print_inputs, "Only print what {inputs} stands for");
  group.json_flag(arguments.json);
}

void add_format_options(const OptionGroup& group, PackArguments& arguments) {
  PackOptions& options = arguments.options;
  arguments.declare_archive(group);
  group.value("--arcroot", "PATH", options.arcroot,
              "Put the environment in this directory of the archive");
  group.flag("--zip-symlinks", options.zip_symlinks,
             "Keep links in a zip, which Spark and YARN cannot unpack");
  group.flag("--no-zip-64", arguments.no_zip_64, "Fail if a zip would need zip64");
  group.value("--parcel-root", "PATH", options.parcel.root,
              "Where parcels are unpacked (default: /opt/cloudera/parcels)");
  group.value("--parcel-name", "NAME", options.parcel.name,
              "Without dashes (default: the environment's)");
  group.value("--parcel-version", "TEXT", options.parcel.version,
              "(default: today, as YYYY.MM.DD)");
  group.value("--parcel-distro", "NAME", options.parcel.distro, "Without dashes (default: el7)");

  group.nonempty_value("--sbom", "FILE", arguments.sbom,
                       "Also write a CycloneDX list of the packages");
}

}  // namespace

Action define_pack(CLI::App& command) {
  const auto arguments = std::make_shared<PackArguments>();
  arguments->declare_source(OptionGroup(command));
  add_output_options(OptionGroup(command), *arguments);
  arguments->declare_content(OptionGroup(command, "What is packed"));
  add_format_options(OptionGroup(command, "The archive"), *arguments);
  add_cluster_options(command, arguments->options.cluster);
  return [arguments](const Console& console) { return run_pack(*arguments, console); };
}

}  // namespace envpack::cli
