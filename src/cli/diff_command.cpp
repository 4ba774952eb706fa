#include <fmt/format.h>
#include <array>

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

struct DiffArguments {
  std::string before;
  std::string after;
  std::string format = "text";
  std::string max_growth;
  bool all = false;
  bool packages_only = false;
  bool exit_code = false;
  bool json = false;
};

constexpr std::array<std::string_view, 3> kChangeNames = {"added", "removed", "changed"};

std::string render_changes(std::string_view title, const std::vector<Change>& changes,
                           std::size_t most) {
  const auto number = [&](Change::Kind kind) {
    return std::ranges::count(changes, kind, &Change::kind);
  };
  std::string text =
      fmt::format("{}: {} added, {} removed, {} changed\n", title, number(Change::Kind::added),
                  number(Change::Kind::removed), number(Change::Kind::changed));
  for (const Change& change : std::span(changes).first(std::min(most, changes.size()))) {
    const bool both = change.kind == Change::Kind::changed;
    const std::string detail = !both ? change.before + change.after
                               : change.before == change.after
                                   ? "content"
                                   : change.before + " => " + change.after;
    text += "  " +
            printable(fmt::format("{} {} ({})", "+-~"[static_cast<int>(change.kind)], change.name,
                                  detail)) +
            "\n";
  }
  return changes.size() > most ? text + fmt::format("  and {} more: --all\n", changes.size() - most)
                               : text;
}

Json json_of_changes(const std::vector<Change>& changes) {
  Json list = Json::array();
  for (const Change& change : changes) {
    list.push_back({{"change", kChangeNames[static_cast<std::size_t>(change.kind)]},
                    {"name", json_text(change.name)},
                    {"before", json_text(change.before)},
                    {"after", json_text(change.after)}});
  }
  return list;
}

/// A name must not become a link, a mention or markup, so each mark is a character reference.
std::string markdown_cell(std::string_view text) {
  std::string cell;
  for (const char c : printable(text)) {
    const bool is_plain = is_letter(c) || is_digit(c) || contains(" .,-+/", c) || (c & 0x80) != 0;
    cell += is_plain ? std::string(1, c) : fmt::format("&#{};", static_cast<int>(c));
  }
  return cell.empty() ? cell : "<code>" + cell + "</code>";
}

std::string markdown_changes(std::string_view title, const std::vector<Change>& changes,
                             std::size_t most) {
  if (changes.empty()) return fmt::format("{}: no change\n\n", title);
  std::string text = fmt::format("| {} | Change | Before | After |\n|---|---|---|---|\n", title);
  for (const Change& change : std::span(changes).first(std::min(most, changes.size()))) {
    text += fmt::format("| {} | {} | {} | {} |\n", markdown_cell(change.name),
                        kChangeNames[static_cast<std::size_t>(change.kind)],
                        markdown_cell(change.before), markdown_cell(change.after));
  }
  return text +
         (changes.size() > most ? fmt::format("\nand {} more\n\n", changes.size() - most) : "\n");
}

std::string render_growth(const Difference& difference) {
  if (!difference.bytes_before || !difference.bytes_after) return {};
  const std::uint64_t before = *difference.bytes_before;
  const std::uint64_t after = *difference.bytes_after;
  return fmt::format("Size: {} to {} ({}{})\n", render_size(before), render_size(after),
                     after < before ? "-" : "+",
                     render_size(std::max(before, after) - std::min(before, after)));
}

std::string render_difference(const Difference& difference, const DiffArguments& arguments,
                              const std::string& format) {
  if (format == "json") {
    Json report = {{"packages", json_of_changes(difference.packages)},
                   {"files", json_of_changes(difference.files)}};
    if (difference.bytes_before) report["size_before"] = *difference.bytes_before;
    if (difference.bytes_after) report["size_after"] = *difference.bytes_after;
    return render_json(report);
  }
  const auto render = format == "markdown" ? markdown_changes : render_changes;
  return render("Packages", difference.packages, SIZE_MAX) +
         (difference.has_files ? render("Files", difference.files, arguments.all ? SIZE_MAX : 40)
                               : "") +
         render_growth(difference);
}

int run_diff(const DiffArguments& arguments, const Console& console) {
  const std::string format = arguments.json ? "json" : lowercase(arguments.format);
  if (!is_one_of(format, {"text", "markdown", "json"}))
    throw unknown_choice("format", format, {"text", "markdown", "json"});
  const bool has_limit = !arguments.max_growth.empty();
  const std::uint64_t limit = has_limit ? parse_size(arguments.max_growth, "--max-growth") : 0;
  Difference difference = with_progress(console, [&](Progress& progress) {
    return diff(LocalArchive(arguments.before, progress).path(),
                LocalArchive(arguments.after, progress).path(), progress);
  });
  if (has_limit && !(difference.bytes_before && difference.bytes_after))
    throw UsageError("cannot use --max-growth",
                     "a directory or a stream has no size as an archive");
  if (arguments.packages_only) {
    difference.files.clear();
    difference.has_files = false;
  }
  console.out << render_difference(difference, arguments, format);
  const std::uint64_t before = difference.bytes_before.value_or(0);
  if (const std::uint64_t after = difference.bytes_after.value_or(0);
      has_limit && after > before && after - before > limit)
    throw Error(
        "the archive has grown too much",
        fmt::format("it takes {} more bytes, and --max-growth allows {}", after - before, limit));
  return arguments.exit_code && !(difference.packages.empty() && difference.files.empty())
             ? kFailure
             : kSuccess;
}

}  // namespace

Action define_diff(CLI::App& command) {
  const OptionGroup group(command);
  const auto arguments = std::make_shared<DiffArguments>();
  group.argument("before", arguments->before,
                 "A tar, a zip, a directory, or a report of pack --json");
  group.argument("after", arguments->after, "Another");
  group.flag("--all", arguments->all, "List every file");
  group.flag("--packages-only", arguments->packages_only, "Do not compare files");
  group.value("--format", "NAME", arguments->format, "text, markdown or json");
  group.flag("--exit-code", arguments->exit_code, "Exit with 1 if they differ");
  group.nonempty_value("--max-growth", "SIZE", arguments->max_growth,
                       "Fail if the second is larger by more, as in 20MB");
  group.json_flag(arguments->json);
  return [arguments](const Console& console) { return run_diff(*arguments, console); };
}

}  // namespace envpack::cli
