#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"

// Works out where the code of an editable install is.
namespace envpack::python {

struct EditableModule {
  std::string name;  ///< As imported, such as "company.tools".
  fs::path source;   ///< A package's directory or a module's file.
};

/// Whether a directory is the top of a project, with its settings, history and data.
bool is_project_root(const fs::path& directory);

/// What a finder module of setuptools, hatchling or pdm maps. Empty for any other module.
std::vector<EditableModule> modules_of_finder(std::string_view python_source);

/// The project's file that a script installed by `setup.py develop` runs.
fs::path script_of_stub(std::string_view python_source);

/// What a distribution means to offer from a directory that it put on sys.path. `top_level` is its
/// top_level.txt, if it has one. Empty if that cannot be told from the rest of the project.
std::vector<EditableModule> modules_on_path(const fs::path& directory,
                                            std::string_view distribution,
                                            std::string_view top_level);

/// What a directory offers that is on sys.path through no distribution.
std::vector<EditableModule> modules_in_folder(const fs::path& directory);

struct Pyproject {
  std::string backend;
  /// Shell patterns for the top-level names that it, or hatch.toml, lists for the wheel. Only
  /// setuptools records these on installing.
  std::vector<std::string> packages;
};

/// Empty if there is no such file. Throws if it is not valid TOML.
Pyproject read_pyproject(const fs::path& file);

}  // namespace envpack::python
