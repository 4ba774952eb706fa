#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/json.hpp"
#include "cli/render.hpp"
#include "validate/rules.hpp"

namespace envpack::cli {
namespace {

struct ExplainArguments {
  std::vector<std::string> words;
  bool json = false;
  bool markdown = false;
};

std::string render_markdown() {
  std::string text =
      "# Findings\n\n<!-- Made by: envpack explain --markdown -->\n\n"
      "An error means that the job cannot start on some cluster, would run the wrong code, or "
      "would leak.\n"
      "A warning means that some part may fail. Each code's usual severity is given here; a report "
      "may\n"
      "raise or lower it for the case at hand. `--ignore CODE` waives any but a safety finding.\n";
  for (const CodeInfo& info : all_codes()) {
    text += fmt::format("\n## {}\n\n*{}{}.* {}\n", info.name, to_string(info.severity),
                        info.is_safety ? ", safety" : "", info.cause);
    if (!info.symptom.empty() || !info.fix.empty()) text += "\n";
    if (!info.symptom.empty()) text += fmt::format("- The cluster shows: {}\n", info.symptom);
    if (!info.fix.empty()) text += fmt::format("- Fix: {}\n", info.fix);
  }
  return text;
}

int run_explain(const ExplainArguments& arguments, const Console& console) {
  if (arguments.markdown) {
    console.out << render_markdown();
    return kSuccess;
  }
  const std::string query = lowercase(trim(fmt::format("{}", fmt::join(arguments.words, " "))));
  const auto [findings, other_cause] = validation::explain(query);
  if (findings.empty() && query.find_first_of(" =:") != npos) {
    throw UsageError("no finding is known to cause that message", "",
                     "check the archive itself with `envpack validate ARCHIVE`");
  }
  if (findings.empty()) require_code(query);

  if (arguments.json) {
    console.out << render_json({{"findings", json_of(findings)}});
  } else if (query.empty()) {
    for (const Finding& finding : findings)
      console.out << fmt::format("{:8}{}\n", to_string(finding.severity),
                                 describe(finding.code).name);
  } else {
    console.out << render_findings(findings, console.out_has_colour());
    if (!other_cause.empty()) console.out << "Not in the archive: " << other_cause << '\n';
  }
  return kSuccess;
}

}  // namespace

Action define_explain(CLI::App& command) {
  const OptionGroup group(command);
  const auto arguments = std::make_shared<ExplainArguments>();
  group
      .value("code", "", arguments->words,
             "A finding's code, or a message from a cluster's log (default: list the codes)")
      ->take_all();
  group.json_flag(arguments->json);
  group.flag("--markdown", arguments->markdown, "Print the reference page of all findings");
  return [arguments](const Console& console) { return run_explain(*arguments, console); };
}

}  // namespace envpack::cli
