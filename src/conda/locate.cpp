#include "conda/locate.hpp"

#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>
#include <algorithm>

#include "base/process.hpp"
#include "base/text.hpp"

namespace envpack::conda {
namespace {

using Paths = std::vector<fs::path>;

/// As conda reads a path in its settings: $NAME and ${NAME} are replaced if they are set, then "~".
fs::path expand(std::string_view path) {
  std::string result;
  for (std::size_t at = path.find('$'); at != npos; at = path.find('$')) {
    const std::size_t brace = path.substr(at).starts_with("${") ? 1 : 0;
    const std::string_view rest = path.substr(at + 1 + brace);
    const std::string name(rest.begin(), std::ranges::find_if_not(rest, is_word_character));
    const char* value = std::getenv(name.c_str());
    const bool is_set =
        value != nullptr && (brace == 0 || rest.substr(name.size()).starts_with('}'));
    result.append(path.substr(0, at)).append(is_set ? value : "$");
    path.remove_prefix(at + 1 + (is_set ? name.size() + 2 * brace : 0));
  }
  return expand_home(result.append(path));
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
    roots.push_back(expand_home("~/") / name);
  }
  roots.emplace_back("/opt/conda");
  std::erase_if(roots, [](const fs::path& root) { return !root.is_absolute(); });
  return roots;
}

/// The "envs_dirs" of a settings file, if there is such a file.
void add_configured_directories(const fs::path& file, Paths& directories) {
  const std::string text = read_file_if_present(file).value_or("");
  try {  // YAML also ends a line at a lone carriage return, but yaml-cpp does not.
    const YAML::Node settings = YAML::Load(fmt::format("{}", fmt::join(lines(text), "\n")));
    for (const char* key : {"envs_dirs", "envs_path"}) {
      if (!settings.IsMap() || !settings[key] || settings[key].IsNull()) continue;
      for (const std::string& item : settings[key].as<std::vector<std::string>>())
        directories.push_back(expand(item));
    }
  } catch (const YAML::Exception& error) {
    const bool is_syntax = dynamic_cast<const YAML::ParserException*>(&error) != nullptr;
    throw Error("cannot read " + file.string(),
                fmt::format("line {}: {}", error.mark.line + 1,
                            is_syntax ? error.msg : "envs_dirs is not a list of paths"),
                "correct the file, or give the environment's path with --prefix");
  }
}

Paths environment_directories(const Paths& roots) {
  Paths directories;
  for (const char* name : {"CONDA_ENVS_PATH", "CONDA_ENVS_DIRS", "MAMBA_ENVS_DIRS"}) {
    const std::string list = replace_all(environment_variable(name), ",", ":");
    for (const std::string_view directory : split(list, ':')) {
      if (!directory.empty()) directories.push_back(expand(directory));
    }
  }
  Paths settings = {environment_variable("CONDARC"), environment_variable("MAMBARC"),
                    expand_home("~/.condarc"), expand_home("~/.mambarc"),
                    expand_home("~/.config/conda/.condarc")};
  for (const fs::path& root : roots) settings.push_back(root / ".condarc");
  settings.emplace_back("/etc/conda/.condarc");
  for (const fs::path& file : settings) add_configured_directories(file, directories);
  for (const fs::path& root : roots) directories.push_back(root / "envs");
  return directories;
}

/// Conda and mamba list here each environment that they create, wherever it is.
Paths registered_environments() {
  const std::string list =
      read_file_if_present(expand_home("~/.conda/environments.txt")).value_or("");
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

}  // namespace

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

}  // namespace envpack::conda
