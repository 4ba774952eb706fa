#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/json.hpp"
#include "cli/local_archive.hpp"
#include "cli/progress_bar.hpp"
#include "cli/render.hpp"
#include "envpack/inspect.hpp"

namespace envpack::cli {
namespace {

struct InspectArguments {
  std::string archive;
  std::string why;
  bool all = false;
  bool json = false;
};

std::string render_chart(const Inspection& inspection, bool all) {
  constexpr std::size_t kRows = 15;
  constexpr double kWidth = 36;
  std::vector<PackageSize> rows = inspection.sizes;
  for (PackageSize& row : rows) {
    const auto package =
        std::ranges::find(inspection.environment.packages, row.name, &Package::name);
    row.name = row.name.empty()
                   ? "(no package)"
                   : printable(row.name + (package == inspection.environment.packages.end()
                                               ? ""
                                               : " " + package->version));
  }
  if (!all && rows.size() > kRows + 1) {
    PackageSize rest{fmt::format("({} more: --all)", rows.size() - kRows)};
    for (const PackageSize& row : std::span(rows).subspan(kRows)) rest.bytes += row.bytes;
    rows.resize(kRows);
    rows.push_back(rest);
  }
  std::size_t name_width = 0;
  double largest = 1;
  for (const PackageSize& row : rows) {
    name_width = std::max(name_width, std::min<std::size_t>(row.name.size(), 40));
    largest = std::max(largest, static_cast<double>(row.bytes));
  }
  std::string text;
  for (const PackageSize& row : rows) {
    const auto bytes = static_cast<double>(row.bytes);
    const auto length = static_cast<std::size_t>(std::lround(kWidth * bytes / largest));
    text +=
        fmt::format("  {:{}}  {:>7} {:3.0f}%{}{}\n", row.name, name_width, render_size(row.bytes),
                    100 * bytes / std::max(1.0, static_cast<double>(inspection.bytes)),
                    length == 0 ? "" : "  ", std::string(length, '#'));
  }
  return text;
}

int run_inspect(const InspectArguments& arguments, const Console& console) {
  const std::string path = cluster::ArchiveArgument(arguments.archive).path;
  const Inspection inspection = with_progress(console, [&](Progress& progress) {
    return inspect(LocalArchive(arguments.archive, progress).path(), progress, arguments.why);
  });
  if (arguments.json) {
    Json report = {{"archive", json_text(path)},
                   {"format", to_string(inspection.format)},
                   {"entries", inspection.entries},
                   {"content_size", inspection.bytes},
                   {"requires", json_of(inspection.requirements)},
                   {"sizes", Json::array()}};
    for (const PackageSize& size : inspection.sizes)
      report["sizes"].push_back(
          {{"package", json_text(size.name)}, {"files", size.files}, {"size", size.bytes}});
    report.update(json_of(inspection.environment));
    if (!arguments.why.empty()) report["why"] = Json::array();
    for (const auto& chain : inspection.chains) report["why"].push_back(json_texts(chain));
    console.out << render_json(report);
    return kSuccess;
  }
  if (!arguments.why.empty()) {
    if (inspection.chains.empty())
      console.out << printable("No other package needs " + arguments.why) << '\n';
    for (const auto& chain : inspection.chains)
      console.out << printable(fmt::format("{}", fmt::join(chain, " -> "))) << '\n';
    return kSuccess;
  }
  console.out << fmt::format(
      "{} ({})\n  {}, {}, {} unpacked\n{}\nWhere the bytes go:\n{}", printable(path),
      render_environment(inspection.environment),
      counted(inspection.environment.packages.size(), "package"),
      counted(inspection.entries, "entry", "entries"), render_size(inspection.bytes),
      render_requirements(inspection.requirements) + render_variables(inspection.environment),
      render_chart(inspection, arguments.all));
  return kSuccess;
}

}  // namespace

Action define_inspect(CLI::App& command) {
  const OptionGroup group(command);
  const auto arguments = std::make_shared<InspectArguments>();
  group.argument("archive", arguments->archive,
                 "A tar, a zip, a directory, or - for standard input");
  group.flag("--all", arguments->all, "List every package");
  group.nonempty_value("--why", "NAME", arguments->why,
                       "Instead, show which packages pull in that one");
  group.json_flag(arguments->json);
  return [arguments](const Console& console) { return run_inspect(*arguments, console); };
}

}  // namespace envpack::cli
