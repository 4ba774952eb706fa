#include "archive/activation.hpp"

#include <set>

#include "base/text.hpp"

namespace envpack::archive {

std::string Activation::value_if_set(const std::string& name) const {
  if (const auto stated = if_set.find(name); stated != if_set.end()) return stated->second;
  const std::string& value = variables.at(name);
  if (!value.empty() && std::ranges::count(words(kSearchPaths), name) > 0)
    return value + ":" + std::string(kOutside);
  return contains(value, kRoot) || contains(value, kRootInUrl) ? value : std::string(kOutside);
}

std::vector<std::string> Activation::names() const {
  std::set<std::string> found = {"PATH"};
  for (const Variables* group : {&variables, &defaults}) {
    for (const auto& variable : *group) found.insert(variable.first);
  }
  return {found.begin(), found.end()};
}

bool is_variable_name(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_word_character);
}

}  // namespace envpack::archive
