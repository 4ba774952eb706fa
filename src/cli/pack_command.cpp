#include <fmt/format.h>
#include <charconv>
#include <cmath>

#include "archive/formats.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/pack_report.hpp"
#include "cli/progress_bar.hpp"
#include "cli/render.hpp"

namespace envpack::cli {
namespace {

struct PackArguments {
  PackOptions options;
  std::string prefix;
  std::string output;
  std::string sbom;
  std::string max_size;
  int threads = -1;
  bool no_zip_64 = false;
  bool ignore_missing_files = false;
  bool quiet = false;
  bool verbose = false;
  bool json = false;
};

/// Such as "500MB", "1.5 GiB" or "300m". As in the summary, a MB is a million bytes.
std::uint64_t parse_size(const std::string& given) {
  const std::string text = lowercase(trim(given));
  double amount = -1;
  const char* end =
      std::from_chars(text.data(), text.data() + text.size(), amount, std::chars_format::fixed).ptr;
  const std::string_view unit = trim(end);
  const std::size_t power = unit.empty() ? npos : std::string_view("kmgt").find(unit[0]);
  const std::string_view rest = unit.substr(power == npos ? 0 : 1);
  const bool binary = power != npos && is_one_of(rest, {"i", "ib"});
  amount *= std::pow(binary ? 1024 : 1000, power == npos ? 0 : power + 1);
  if (!(amount >= 0 && amount < 1e18) || (!binary && !is_one_of(rest, {"", "b"}))) {
    throw UsageError("cannot use --max-size " + given, "it is not a size",
                     "give one such as 500MB or 1.5GiB");
  }
  return static_cast<std::uint64_t>(std::llround(amount));
}

PackOptions options_from(const PackArguments& arguments, const Console& console) {
  PackOptions options = arguments.options;
  options.prefix = arguments.prefix;
  options.output = arguments.output;
  options.sbom = arguments.sbom;
  options.zip_64 = !arguments.no_zip_64;
  options.sha256 = arguments.json;
  if (!arguments.max_size.empty()) options.max_size = parse_size(arguments.max_size);
  if (arguments.ignore_missing_files) options.cluster.ignore.push_back(Code::files_missing);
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
  if (options.sbom == "-" && arguments.json) {
    throw UsageError("cannot write --sbom to standard output", "--json writes there too",
                     "give --sbom a file name");
  }
  return options;
}

int run_pack(const PackArguments& arguments, const Console& console) {
  const PackOptions options = options_from(arguments, console);
  const auto [result, seconds] = with_progress(
      console,
      [&](ProgressBar& bar) {
        if (arguments.verbose) bar.show_steps();
        PackResult packed = pack(options, bar);
        return std::pair(std::move(packed), bar.seconds());
      },
      arguments.quiet);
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
  return kSuccess;
}

void add_main_options(const OptionGroup& group, PackArguments& arguments) {
  PackOptions& options = arguments.options;
  group.nonempty_value("-p,--prefix", "PATH", arguments.prefix,
                       "The environment, or an archive (default: the active one, or ./.venv)");
  group.nonempty_value("-n,--name", "NAME", options.name,
                       "The name of a conda, mamba or micromamba environment");
  group.nonempty_value("-o,--output", "PATH", arguments.output,
                       "The archive, or -; {digest} names it by content (default: NAME.tar.gz)");
  group.flag("-f,--force", options.force, "Replace an existing output, and create its directory");
  group.value("--alias", "NAME", options.alias,
              "Its directory on the worker (default: environment)");
  group.value("-j,--n-threads", "N", arguments.threads,
              "Threads to use (default: -1, all usable cores)");
  group.flag("--dry-run", options.dry_run, "List the entries and findings, and write nothing");
  group.json_flag(arguments.json);
  group.flag("-q,--quiet", arguments.quiet, "Print only warnings and errors");
  group.flag("-v,--verbose", arguments.verbose, "Say what each step decided, and how long it took");
  add_config_options(group);
}

void add_content_options(const OptionGroup& group, PackArguments& arguments) {
  PackOptions& options = arguments.options;
  const auto filter = [&](Filter::Action action) {
    return [&options, action](const std::string& pattern) {
      options.filters.push_back({action, pattern});
    };
  };
  group.repeated("--exclude", "PATTERN", filter(Filter::Action::exclude),
                 "Leave out the files that match");
  group.repeated("--include", "PATTERN", filter(Filter::Action::include),
                 "Bring back the files that match");
  group.list("--exclude-package", "NAME", options.exclude_packages,
             "Leave out a conda or pip package");
  group.list("--exclude-variable", "NAME", options.exclude_variables,
             "Leave out a variable that activation sets");
  group.list("--include-variable", "NAME", options.include_variables,
             "Pack a variable even if it looks like a credential");
  group.flag("--slim", options.slim,
             "Leave out headers, static libraries, manuals, tests and debug sections");
  group.flag(
      "--no-compile", [&options] { options.compile = false; }, "Do not add missing bytecode");
  group.flag(
      "--compile", [&options] { options.compile = true; },
      "Fail if it cannot be added, and run an archive's Python for that");
  group.value("-d,--dest-prefix", "PATH", options.dest_prefix,
              "Write this path into the files, for a known destination");
  group.value("--python-prefix", "PATH", options.python_prefix,
              "Link a venv to the nodes' Python there, and bundle none");
  group.flag("--ignore-editable-packages", options.ignore_editable_packages,
             "Leave editable installs as they are");
  group.flag("--ignore-missing-files", arguments.ignore_missing_files,
             "Do not warn of package files that were deleted");
  group.flag("--trust", options.trust, "Run the activation scripts and Python of a source archive");
}

/// The levels of the default format, and of those that have more.
std::string describe_levels() {
  const archive::FormatInfo& usual = archive::info_of(Format::tar_gz);
  std::string text = fmt::format("0 to {}", usual.highest_level);
  for (const archive::FormatInfo& format : archive::all_formats()) {
    if (format.highest_level != usual.highest_level)
      text += fmt::format(", or to {} for {}", format.highest_level, format.name);
  }
  return text + fmt::format(" (default: {} for {})", usual.default_level, usual.name);
}

void add_format_options(const OptionGroup& group, PackArguments& arguments) {
  PackOptions& options = arguments.options;
  group.value("--format", "NAME", options.format, one_of(names_of(archive::all_formats())));
  group.value("--compress-level", "N", options.compress_level, describe_levels());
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
  group.nonempty_value("--max-size", "SIZE", arguments.max_size,
                       "Fail if the archive is larger, as in 500MB");
  group.nonempty_value("--sbom", "FILE", arguments.sbom,
                       "Also write a CycloneDX list of the packages");
}

}  // namespace

Action define_pack(CLI::App& command) {
  const auto arguments = std::make_shared<PackArguments>();
  add_main_options(OptionGroup(command), *arguments);
  add_content_options(OptionGroup(command, "What is packed"), *arguments);
  add_format_options(OptionGroup(command, "The archive"), *arguments);
  add_cluster_options(command, arguments->options.cluster);
  return [arguments](const Console& console) { return run_pack(*arguments, console); };
}

}  // namespace envpack::cli
