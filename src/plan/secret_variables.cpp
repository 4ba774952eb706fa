// People keep keys among their variables, and do not think of those as part of the environment.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "plan/passes.hpp"
#include "relocate/assignments.hpp"
#include "secrets/secrets.hpp"
#include "validate/rules.hpp"

namespace envpack::plan {
namespace {

using archive::Activation;

/// Of a value that was captured. A mark for the root or for HOME starts a path.
bool captured_looks_secret(const std::string& name, const Activation& activation) {
  const auto found = activation.variables.find(name);
  if (found == activation.variables.end()) return false;
  std::string value = found->second;
  std::ranges::replace_if(
      value, [](char c) { return contains(Activation::kMarks, c); }, '~');
  return value != "~" && secrets::looks_secret(name, value);
}

std::set<std::string> suspects_in(const Entry& entry, const std::string& text, const Plan& plan,
                                  const Selection& selection) {
  std::set<std::string> names;
  for (const relocate::Assignment& found : relocate::assignments_in(entry.path, text)) {
    const bool is_path = plan.build_prefixes.leading_length(found.value) > 0;
    if (!is_path && !found.value.empty() &&
        (selection.is_distrusted(entry.path) || secrets::looks_secret(found.name, found.value)))
      names.insert(found.name);
  }
  // A script may also put a value together from parts that look harmless.
  for (const auto& variable : plan.activation.variables) {
    const std::string& name = variable.first;
    if (entry.path.ends_with(".sh") && contains(text, name) &&
        captured_looks_secret(name, plan.activation))
      names.insert(name);
  }
  std::erase_if(names, [&](const std::string& name) {
    return selection.includes_variable(name) && !selection.excludes_variable(name);
  });
  return names;
}

}  // namespace

std::string screen_variables(Plan& plan, const Selection& selection) {
  std::size_t count = 0;
  for (const auto& [entry, text] : activation_texts(plan)) {
    if (!selection.keeps(entry->path)) continue;
    if (std::ranges::count(plan.activation.scripts, entry->path) > 0) {
      for (const relocate::Assignment& found : relocate::assignments_in(entry->path, text)) {
        if (found.is_live && !selection.excludes_variable(found.name) &&
            found.name != lowercase(found.name))
          plan.script_variables.insert(found.name);
      }
    }
    if (is_as_installed(*entry, text, plan)) continue;
    const std::set<std::string> names = suspects_in(*entry, text, plan, selection);
    if (names.empty()) continue;
    count += names.size();
    Finding& finding = plan.findings.emplace_back(validation::secret_variables(entry->path, names));
    if (std::ranges::any_of(
            names, [&](const std::string& name) { return selection.excludes_variable(name); }))
      finding.fix =
          "envpack cannot take that out of the script: edit it, or --exclude " + entry->path;
  }
  for (archive::Variables* variables : {&plan.activation.variables, &plan.activation.if_set})
    std::erase_if(*variables, [&](const auto& variable) {
      return selection.excludes_variable(variable.first);
    });
  return counted(count, "variable") + " in doubt";
}

}  // namespace envpack::plan
