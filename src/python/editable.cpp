#include "python/editable.hpp"

#include <algorithm>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "python/distribution.hpp"

namespace envpack::python {
namespace {

bool is_module_name(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && name != "__pycache__" &&
         std::ranges::all_of(name, [](char c) { return is_word_character(c) || (c & 0x80) != 0; });
}

bool is_module_file(std::string_view name) {
  return (name.ends_with(".py") || name.ends_with(".so")) &&
         is_module_name(name.substr(0, name.find('.')));
}

/// A package, or a namespace package with code somewhere in it.
bool holds_code(const fs::path& directory, int depth = 6) {
  return std::ranges::any_of(list_directory(directory), [&](const std::string& name) {
    return is_module_file(name) ||
           (depth > 0 && is_module_name(name) && holds_code(directory / name, depth - 1));
  });
}

/// What a project keeps beside its code.
bool is_tooling(std::string_view name) {
  return is_one_of(name, {"test", "tests", "testing", "doc", "docs", "examples", "scripts",
                          "benchmarks", "build", "conftest", "noxfile", "setup"});
}

bool is_environment(const fs::path& directory) {
  return is_file(directory / "pyvenv.cfg") || is_folder(directory / "conda-meta");
}

/// Everything importable in a directory whose name passes the test.
template <typename Test>
std::vector<EditableModule> importable_in(const fs::path& directory, Test wanted) {
  std::vector<EditableModule> modules;
  for (const std::string& name : list_directory(directory)) {
    const std::string module = name.substr(0, name.find('.'));
    if (wanted(module) &&
        (is_module_file(name) || (is_module_name(name) && !is_environment(directory / name) &&
                                  holds_code(directory / name)))) {
      modules.push_back({module, directory / name});
    }
  }
  return modules;
}

}  // namespace

bool is_project_root(const fs::path& directory) {
  return is_file(directory / "pyproject.toml") || real_path(directory / ".git") ||
         is_file(directory / "setup.cfg") ||
         // Inside a package, a setup.py can be an ordinary module.
         (is_file(directory / "setup.py") && !is_file(directory / "__init__.py"));
}

std::vector<EditableModule> modules_of_finder(std::string_view python_source) {
  std::vector<EditableModule> modules;
  for (const std::string_view line : lines(python_source)) {
    if (!line.starts_with("MAPPING") && !line.starts_with("F.map_module(")) continue;
    const std::vector<std::string> values = python_strings(line);
    for (std::size_t at = 0; at + 1 < values.size(); at += 2) {
      const std::string& name = values[at];
      fs::path source = values[at + 1];
      if (!std::ranges::all_of(split(name, '.'), is_module_name)) return {};
      if (source.filename() == "__init__.py") source = source.parent_path();
      if (real_path(source)) {
        modules.push_back({name, source});
        continue;
      }
      // setuptools leaves a module's suffix out.
      const auto files = importable_in(source.parent_path(), [&](const std::string& module) {
        return module == source.filename();
      });
      if (files.empty()) modules.push_back({name, source});
      for (const EditableModule& file : files) modules.push_back({name, file.source});
    }
  }
  return modules;
}

fs::path script_of_stub(std::string_view python_source) {
  for (const std::string_view line : lines(python_source)) {
    if (!line.starts_with("__file__ = ")) continue;
    if (const auto values = python_strings(line); !values.empty()) return values[0];
  }
  return {};
}

std::vector<EditableModule> modules_in_folder(const fs::path& directory) {
  const bool is_project = is_project_root(directory);
  return importable_in(directory,
                       [&](const std::string& name) { return !is_project || !is_tooling(name); });
}

std::vector<EditableModule> modules_on_path(const fs::path& directory,
                                            std::string_view distribution,
                                            std::string_view top_level) {
  const auto listed = words(without_bom(top_level));
  if (!listed.empty()) {
    return importable_in(
        directory, [&](const std::string& name) { return std::ranges::count(listed, name) > 0; });
  }
  if (!is_project_root(directory))
    return importable_in(directory, [](const std::string&) { return true; });
  const Pyproject project = read_pyproject(directory / "pyproject.toml");
  auto declared = importable_in(directory, [&](const std::string& name) {
    return std::ranges::any_of(project.packages, [&](const std::string& pattern) {
      return pattern == name || (matches_pattern(pattern, name) && !is_tooling(name));
    });
  });
  if (!declared.empty()) return declared;

  auto named = importable_in(directory, [&](const std::string& name) {
    return normalize_name(name) == normalize_name(distribution);
  });
  auto packages = importable_in(directory, [&](const std::string& name) {
    return is_file(directory / name / "__init__.py") && !is_tooling(name);
  });
  // Left to itself, pdm-backend takes every package; the others take the project's namesake.
  if (project.backend == "pdm.backend" && !packages.empty()) return packages;
  if (!named.empty()) return named;
  if (packages.size() > 1) packages.clear();
  return packages;
}

}  // namespace envpack::python
