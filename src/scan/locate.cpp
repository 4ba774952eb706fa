#include "scan/locate.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cerrno>

#include "base/process.hpp"
#include "base/text.hpp"

namespace envpack {
namespace {

using Paths = std::vector<fs::path>;

fs::path home_directory() {
  return environment_variable("HOME");
}

/// A shell leaves "~" alone after "--prefix=", and conda expands it in its settings.
fs::path expand_home(std::string_view path) {
  for (const std::string_view home : {"~/", "$HOME/", "${HOME}/"}) {
    if (path.starts_with(home)) return home_directory() / std::string(path.substr(home.size()));
  }
  return std::string(path);
}

bool is_conda_prefix(const fs::path& path) {
  return is_folder(path / "conda-meta");
}

/// The installations that this shell uses, then those in the installers' default places.
Paths installation_roots() {
  Paths roots;
  for (const char* name : {"MAMBA_ROOT_PREFIX", "CONDA_ROOT"})
    roots.emplace_back(environment_variable(name));
  roots.push_back(fs::path(environment_variable("CONDA_EXE")).parent_path().parent_path());
  const fs::path active = environment_variable("CONDA_PREFIX");
  roots.push_back(active.parent_path().filename() == "envs" ? active.parent_path().parent_path()
                  : is_folder(active / "condabin")          ? active
                                                            : fs::path());
  for (const char* program : {"conda", "mamba"}) {
    if (const auto found = find_program(program, environment_variable("PATH"))) {
      roots.push_back(real_path(*found).value_or(*found).parent_path().parent_path());
    }
  }
  if (const fs::path data = environment_variable("XDG_DATA_HOME"); !data.empty()) {
    roots.push_back(data / "mamba");
  }
  for (const char* name : {".conda", ".local/share/mamba", "micromamba", "miniforge3", "mambaforge",
                           "miniconda3", "anaconda3"}) {
    roots.push_back(home_directory() / name);
  }
  roots.emplace_back("/opt/conda");
  std::erase_if(roots, [](const fs::path& root) { return !root.is_absolute(); });
  return roots;
}

/// The items of the "envs_dirs" list of a YAML settings file, in block or flow style.
void add_configured_directories(std::string_view settings, Paths& directories) {
  const auto add = [&](std::string_view item) {
    item = trim(item);
    if (item.size() > 1 && contains("'\"", item[0])) item = item.substr(1, item.size() - 2);
    if (!item.empty()) directories.push_back(expand_home(item));
  };
  bool in_list = false;
  for (std::string_view line : lines(settings)) {
    line = trim(line.substr(0, line.find(" #")));
    if (line.empty() || line[0] == '#') continue;
    if (in_list && line[0] == '-') {
      add(line.substr(1));
      continue;
    }
    in_list = is_one_of(trim(line.substr(0, line.find(':'))), {"envs_dirs", "envs_path"});
    if (in_list && line.ends_with(']')) {
      line.remove_suffix(1);
      std::ranges::for_each(split(line.substr(line.find('[') + 1), ','), add);
    }
  }
}

Paths environment_directories(const Paths& roots) {
  Paths directories;
  for (const char* name : {"CONDA_ENVS_PATH", "CONDA_ENVS_DIRS", "MAMBA_ENVS_DIRS"}) {
    const std::string list = replace_all(environment_variable(name), ",", ":");
    for (const std::string_view directory : split(list, ':')) {
      if (!directory.empty()) directories.push_back(expand_home(directory));
    }
  }
  Paths settings = {environment_variable("CONDARC"), environment_variable("MAMBARC"),
                    home_directory() / ".condarc", home_directory() / ".mambarc",
                    home_directory() / ".config/conda/.condarc"};
  for (const fs::path& root : roots) settings.push_back(root / ".condarc");
  settings.emplace_back("/etc/conda/.condarc");
  for (const fs::path& file : settings) {
    add_configured_directories(read_file_if_present(file).value_or(""), directories);
  }
  for (const fs::path& root : roots) directories.push_back(root / "envs");
  return directories;
}

/// Conda and mamba list here each environment that they create, wherever it is.
Paths registered_environments() {
  const std::string list =
      read_file_if_present(home_directory() / ".conda/environments.txt").value_or("");
  Paths prefixes;
  for (const std::string_view line : lines(list)) {
    const fs::path prefix = std::string(trim(line));
    if (prefix.is_absolute() && is_conda_prefix(prefix) &&
        std::ranges::count(prefixes, absolute_path(prefix)) == 0) {
      prefixes.push_back(absolute_path(prefix));
    }
  }
  return prefixes;
}

fs::path find_by_name(const std::string& name) {
  const std::string what = fmt::format("cannot find an environment named {}", name);
  if (contains(name, '/')) throw UsageError(what, "that is a path", "use --prefix for a path");
  Paths candidates = installation_roots();
  if (!is_one_of(name, {"base", "root"})) {
    candidates = environment_directories(candidates);
    for (fs::path& directory : candidates) directory /= name;
  }
  const auto found = std::ranges::find_if(candidates, is_conda_prefix);
  if (found != candidates.end()) return *found;

  Paths registered = registered_environments();
  std::erase_if(registered, [&](const fs::path& prefix) { return prefix.filename() != name; });
  if (registered.size() == 1) return registered[0];
  if (registered.size() > 1) {
    throw Error(what,
                fmt::format("both {} and {} have that name", registered[0].string(),
                            registered[1].string()),
                "choose one with --prefix");
  }
  throw Error(what, "it is in none of the directories that conda, mamba and micromamba use",
              "check the name with `conda env list`, or give the path with --prefix");
}

fs::path find_active() {
  const std::string venv = environment_variable("VIRTUAL_ENV");
  const std::string conda = environment_variable("CONDA_PREFIX");
  if (!venv.empty() && !conda.empty()) {  // The one that was activated last is first on PATH.
    const std::string path = ":" + environment_variable("PATH") + ":";
    return path.find(":" + conda + "/bin:") < path.find(":" + venv + "/bin:") ? conda : venv;
  }
  if (!venv.empty() || !conda.empty()) return venv + conda;
  if (is_folder(".venv")) return ".venv";
  throw UsageError("no environment to pack",
                   "none was named, none is active, and there is no ./.venv",
                   "pass --prefix PATH or --name NAME");
}

}  // namespace

fs::path locate_environment(const fs::path& prefix, const std::string& name) {
  if (!prefix.empty() && !name.empty()) {
    throw UsageError("both a prefix and a name were given", "", "pass only one of them");
  }
  fs::path path = absolute_path(!prefix.empty() ? expand_home(prefix.string())
                                : !name.empty() ? find_by_name(name)
                                                : find_active());
  if (real_path(path)) return path;
  if (errno != ENOENT) throw file_error("read", path.string(), errno);
  throw Error("cannot pack " + path.string(), "it does not exist",
              "check the path, or use --name for an environment's name");
}

}  // namespace envpack
