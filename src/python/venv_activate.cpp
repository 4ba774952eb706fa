// venv, virtualenv and uv all end their script with `hash -r`, so whatever follows is the user's.
// Before that, a line is the user's if it sets a variable that none of them sets.
#include <fmt/format.h>

#include "archive/activation.hpp"
#include "base/text.hpp"
#include "python/venv.hpp"

namespace envpack::python {
namespace {

/// The variable that a line sets or exports. Empty if it does neither.
std::string_view variable_of(std::string_view line) {
  line = trim(line);
  const bool exports = line.starts_with("export ");
  if (exports) line = trim(line.substr(7));
  const std::string_view name = line.substr(0, line.find_first_of("= ;"));
  const bool sets = line.substr(name.size()).starts_with('=');
  return (exports || sets) && archive::is_variable_name(name) ? name : "";
}

bool is_from_creator(std::string_view line, std::string_view name) {
  if (name == "PATH")
    return !contains(line, '=') || line.starts_with("PATH=\"$VIRTUAL_ENV/") ||
           contains(line, "_OLD_");
  return name.starts_with("VIRTUAL_ENV") || name.starts_with('_') ||
         is_one_of(name, {"PS1", "PYTHONHOME", "SCRIPT_PATH", "OLDPWD"});
}

}  // namespace

std::string edits_to_activate(std::string_view script, std::vector<Finding>& findings) {
  const std::vector<std::string_view> all = lines(script);
  bool is_in_function = false;
  const auto follow_functions = [&](std::string_view line) {
    if (!line.empty() && !contains(" \t#", line[0])) is_in_function = trim(line).ends_with('{');
  };
  const auto last = std::ranges::find_if(all, [&](std::string_view line) {
    follow_functions(line);
    return !is_in_function && trim(line).starts_with("hash -r");
  });
  if (last == all.end()) return {};
  auto added = last + 1;
  if (last->starts_with(' ') && added != all.end() && trim(*added) == "fi") ++added;

  std::string edits;
  for (auto line = all.begin(); line != all.end(); ++line) {
    const std::string_view name = variable_of(*line);
    const bool is_indented = line->starts_with(' ') || line->starts_with('\t');
    const bool sets_own = !name.empty() && !is_from_creator(*line, name);
    follow_functions(*line);
    if (line >= added ||
        (!is_indented && (sets_own || line->starts_with("source ") || line->starts_with(". ")))) {
      edits += std::string(*line) + "\n";
    } else if (sets_own && !is_in_function && trim(*line).starts_with("export ") &&
               !is_one_of(name, {"TCL_LIBRARY", "TK_LIBRARY"})) {
      findings.push_back(
          {Code::activation_needs_project, "bin/activate",
           fmt::format("{} is set inside one of the script's own conditions", name)});
    }
  }
  const bool has_code = std::ranges::any_of(lines(edits), [](std::string_view line) {
    return !trim(line).empty() && !trim(line).starts_with('#');
  });
  return has_code ? edits : "";
}

}  // namespace envpack::python
