#include "base/text.hpp"
#include "base/toml.hpp"
#include "python/editable.hpp"

namespace envpack::python {
namespace {

constexpr std::string_view kPackageSettings[] = {
    "tool.poetry.packages",     "tool.pdm.build.includes",
    "tool.flit.module.name",    "tool.uv.build-backend.module-name",
    "tool.maturin.module-name", "tool.maturin.python-packages"};
constexpr std::string_view kHatchSettings[] = {"packages", "include", "only-include"};

/// A setting is a path or a module's name, a list of those, or Poetry's list of {include = PATH}.
void add_top_level_names(const toml::node* setting, std::vector<std::string>& names) {
  if (setting == nullptr) return;
  if (const toml::array* items = setting->as_array()) {
    for (const toml::node& item : *items) add_top_level_names(&item, names);
  } else if (const toml::table* table = setting->as_table()) {
    add_top_level_names(table->get("include"), names);
  } else if (const auto value = setting->value<std::string>()) {
    std::string_view name = *value;
    name.remove_prefix(std::min(name.find_first_not_of("./"), name.size()));
    name = name.substr(0, name.find('/'));
    // "*.json" selects no code, while "acme.tools" and "single.py" start with a name.
    if (contains(name, '.') && contains(name, '*') && !name.ends_with(".py")) return;
    names.emplace_back(name.substr(0, name.find('.')));
  }
}

}  // namespace

Pyproject read_pyproject(const fs::path& file) {
  const toml::table settings = read_toml(file);
  Pyproject project{settings.at_path("build-system.build-backend").value_or(std::string())};
  for (const std::string_view key : kPackageSettings)
    add_top_level_names(settings.at_path(key).node(), project.packages);
  const toml::table hatch = read_toml(file.parent_path() / "hatch.toml");
  for (const auto build : {settings["tool"]["hatch"]["build"], hatch["build"]}) {
    for (const auto table : {build, build["targets"]["wheel"]}) {
      for (const std::string_view key : kHatchSettings)
        add_top_level_names(table[key].node(), project.packages);
    }
  }
  return project;
}

}  // namespace envpack::python
