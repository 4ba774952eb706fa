#include "cli/render.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <map>
#include <set>

#include "base/quote.hpp"
#include "base/text.hpp"

namespace envpack::cli {
namespace {

std::string wrap(std::string_view text, std::string_view indent) {
  constexpr std::size_t kColumns = 96;
  std::string result;
  std::string line;
  for (const std::string_view word : words(text)) {
    if (!line.empty() && line.size() + word.size() >= kColumns)
      result += std::exchange(line, {}) + "\n";
    line += fmt::format("{}{}", line.empty() ? indent : " ", word);
  }
  return line.empty() ? result : result + line + "\n";
}

std::string painted(std::string_view text, Severity severity, bool colour) {
  const int hue = severity == Severity::error ? 31 : severity == Severity::warning ? 33 : 36;
  return colour ? fmt::format("\033[1;{}m{}\033[0m", hue, text) : std::string(text);
}

std::string render_group(const std::vector<const Finding*>& group, bool colour) {
  constexpr std::size_t kMostShown = 10;
  const CodeInfo& info = describe(group[0]->code);
  const Finding& first = *group[0];
  std::string text =
      painted(fmt::format("{}[{}]", to_string(first.severity), info.name), first.severity, colour);
  if (group.size() == 1) {
    text += (render_case(first).empty() ? "" : " ") + render_case(first) + "\n";
  } else {
    text += " " + counted(group.size(), "case") + "\n";
    for (std::size_t index = 0; index < std::min(group.size(), kMostShown); ++index) {
      text += "    " + render_case(*group[index]) + "\n";
    }
    if (group.size() > kMostShown) {
      text += fmt::format("    and {} more, which --json lists\n", group.size() - kMostShown);
    }
  }
  text += wrap(info.cause, "  ");
  if (!first.symptom.empty())
    text += wrap("The cluster would show: " + printable(first.symptom), "  ");
  std::set<std::string_view> fixes = {""};
  for (const Finding* finding : std::span(group).first(std::min(group.size(), kMostShown))) {
    if (fixes.insert(finding->fix).second) text += wrap("fix: " + printable(finding->fix), "  ");
  }
  return text + "\n";
}

}  // namespace

std::string render_case(const Finding& finding) {
  const bool both = !finding.path.empty() && !finding.detail.empty();
  return printable(both ? fmt::format("{} ({})", finding.path, finding.detail)
                        : finding.path + finding.detail);
}

std::vector<Finding> without_notes(std::vector<Finding> findings) {
  std::erase_if(findings,
                [](const Finding& finding) { return finding.severity == Severity::note; });
  return findings;
}

std::string render_requirements(const Requirements& requirements) {
  std::string text;
  const auto line = [&](const std::string& value, const std::string& words) {
    if (!value.empty()) text += "  " + printable(words) + "\n";
  };
  line(requirements.platform, requirements.platform);
  line(requirements.glibc,
       fmt::format("glibc {} or later (set by {})", requirements.glibc, requirements.glibc_file));
  line(requirements.glibcxx, fmt::format("libstdc++ with GLIBCXX_{} (set by {})",
                                         requirements.glibcxx, requirements.glibcxx_file));
  const std::string libraries = fmt::format("{}", fmt::join(requirements.libraries, ", "));
  line(libraries, "from the node, for some modules: " + libraries);
  line(requirements.python, fmt::format("Python {} on the driver", requirements.python));
  line(requirements.destination, "to be unpacked at " + requirements.destination);
  return text.empty() ? "It requires nothing that could be determined.\n" : "It requires:\n" + text;
}

std::string render_error(const Error& error, bool colour) {
  std::string text =
      painted("error:", Severity::error, colour) + " " + printable(error.what()) + "\n";
  if (!error.cause().empty()) text += "  cause: " + printable(error.cause()) + "\n";
  if (!error.hint().empty()) text += "  hint: " + printable(error.hint()) + "\n";
  return text;
}

std::string render_findings(std::span<const Finding> findings, bool colour) {
  // Groups of one severity keep the order in which they first appear.
  std::map<std::pair<int, std::size_t>, std::vector<const Finding*>> groups;
  std::map<Code, std::size_t> order;
  for (const Finding& finding : findings) {
    const std::size_t place = order.emplace(finding.code, order.size()).first->second;
    groups[{-static_cast<int>(finding.severity), place}].push_back(&finding);
  }
  std::string text;
  for (const auto& [key, group] : groups) text += render_group(group, colour);
  if (std::ranges::any_of(findings, [](const Finding& finding) {
        return !finding.clusters.empty() && finding.severity != Severity::note;
      }))
    text +=
        "Some clusters are not affected. Name yours with --target and --spark, or for YARN "
        "--hadoop.\n\n";
  return text;
}

std::string render_size(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto amount = static_cast<double>(bytes) / 1000;
  std::string_view units = "kMGTPE";
  for (; amount >= 999.5; amount /= 1000) units.remove_prefix(1);
  return fmt::format("{:.{}f} {}B", amount, amount < 9.95 ? 1 : 0, units[0]);
}

std::string one_of(std::span<const std::string_view> choices) {
  return fmt::format("{} or {}", fmt::join(choices.first(choices.size() - 1), ", "),
                     choices.back());
}

std::string render_environment(const Environment& environment) {
  std::string text = environment.kind.empty() ? "" : environment.kind + ", ";
  text += environment.python.empty() ? "no Python" : "Python " + environment.python;
  if (!environment.platform.empty()) text += ", " + environment.platform;
  return printable(text);
}

std::string render_bundled(std::span<const Bundled> bundled) {
  std::string names;
  for (const Bundled& item : bundled) names += printable(item.path) + " ";
  return names.empty() ? "" : "Bundled from this machine:\n" + wrap(names, "  ") + "\n";
}

std::string render_variables(const Environment& environment) {
  if (environment.variables.empty()) return {};
  return "It sets:\n" +
         wrap(printable(fmt::format("{}", fmt::join(environment.variables, " "))), "  ");
}

bool is_only_unsafe(std::span<const Finding> findings) {
  return std::ranges::all_of(findings, [](const Finding& finding) {
    return finding.severity != Severity::error || finding.code == Code::activation_secret ||
           finding.code == Code::credentials || finding.code == Code::file_added ||
           finding.code == Code::git_ignored;
  });
}

std::string render_word(std::string_view word) {
  if (printable(word) == word) return shell_quote(word);
  return "$'" + printable(replace_all(replace_all(word, "\\", "\\\\"), "'", "\\'")) + "'";
}

std::string render_command(const std::vector<std::string>& words, std::string_view indent) {
  std::string text(indent);
  for (const std::string& word : words) {
    if (&word != words.data())
      text += word.starts_with('-') ? fmt::format(" \\\n{}  ", indent) : " ";
    text += render_word(word);
  }
  return text + "\n";
}

}  // namespace envpack::cli
