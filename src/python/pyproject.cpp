#include "base/toml.hpp"
#include "python/editable.hpp"

namespace envpack::python {
namespace {

constexpr std::string_view kPackageSettings[] = {
    "tool.hatch.build.packages",     "tool.hatch.build.targets.wheel.packages",
    "tool.hatch.build.include",      "tool.hatch.build.targets.wheel.include",
    "tool.hatch.build.only-include", "tool.hatch.build.targets.wheel.only-include",
    "tool.poetry.packages",          "tool.pdm.build.includes",
    "tool.flit.module.name"};

/// A setting is a path or a module's name, a list of those, or Poetry's list of {include = PATH}.
void add_top_level_names(const toml::node* setting, std::vector<std::string>& names) {
  if (setting == nullptr) return;
  if (const toml::array* items = setting->as_array()) {
    for (const toml::node& item : *items) add_top_level_names(&item, names);
  } else if (const toml::table* table = setting->as_table()) {
    add_top_level_names(table->get("include"), names);
  } else if (const auto value = setting->value<std::string>()) {
    const std::size_t start = std::min(value->find_first_not_of("./"), value->size());
    names.push_back(value->substr(start, value->find_first_of("./", start) - start));
  }
}

}  // namespace

Pyproject read_pyproject(const fs::path& file) {
  const toml::table settings = read_toml(file);
  Pyproject project{settings.at_path("build-system.build-backend").value_or(std::string())};
  for (const std::string_view key : kPackageSettings)
    add_top_level_names(settings.at_path(key).node(), project.packages);
  return project;
}

}  // namespace envpack::python
