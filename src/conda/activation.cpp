#include "conda/activation.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace envpack::conda {
namespace {

using archive::Variables;

void read_variables_file(const Tree& tree, const std::string& path, Variables& variables) {
  const std::string text = tree.read(path);
  if (trim(without_bom(text)).empty()) return;
  auto json = nlohmann::json::parse(text, nullptr, false);
  if (json.is_object() && path == "conda-meta/state") json = json.value("env_vars", json.object());
  if (!json.is_object()) {
    throw Error("cannot read " + (tree.root() / path).string(),
                "it is not a JSON object of variables", "correct or delete the file");
  }
  for (const auto& item : json.items()) {
    const auto& value = item.value();
    variables[item.key()] = value.is_string() ? value.get<std::string>() : value.dump();
    if (value.is_null() || value == "***unset***") variables.erase(item.key());
  }
}

}  // namespace

Variables declared_variables(const Tree& tree,
                             const std::function<bool(const std::string& path)>& is_packed,
                             std::vector<Finding>& findings) {
  Variables variables;
  for (const Entry* entry : tree.children("etc/conda/env_vars.d")) {
    if (is_packed(entry->path)) read_variables_file(tree, entry->path, variables);
  }
  if (is_packed("conda-meta/state")) read_variables_file(tree, "conda-meta/state", variables);

  std::erase_if(variables, [&](const auto& variable) {
    const auto& [name, value] = variable;
    const bool usable = archive::is_variable_name(name) &&
                        value.find_first_of(std::string_view("\0\1\2\3\4", 5)) == npos;
    if (!usable) {
      findings.push_back({Code::activation_not_captured, "conda-meta/state",
                          fmt::format("a shell cannot export '{}'", name)});
    }
    return !usable;
  });

  return variables;
}

}  // namespace envpack::conda
