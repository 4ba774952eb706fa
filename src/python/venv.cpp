#include "python/venv.hpp"

#include <fmt/format.h>

#include "archive/manifest.hpp"
#include "base/text.hpp"
#include "elf/file.hpp"
#include "python/version.hpp"

namespace envpack::python {
namespace {

VenvConfig config_of(const fs::path& venv, const std::string& library_name) {
  VenvConfig config = parse_venv_config(read_file_if_present(venv / "pyvenv.cfg").value_or(""));
  // virtualenv before version 20.
  if (const auto prefix = read_file_if_present(venv / "lib" / library_name / "orig-prefix.txt")) {
    config.emplace("home", std::string(trim(*prefix)) + "/bin");
  }
  return config;
}

/// Where the base's executable may be, the surest first.
std::vector<fs::path> executable_candidates(const fs::path& venv, const std::string& library_name) {
  VenvConfig config = config_of(venv, library_name);
  std::vector<fs::path> candidates = {venv / "bin/python", venv / "bin/python3",
                                      config["executable"], config["base-executable"]};
  if (!config["home"].empty()) {
    for (const std::string& name :
         {library_name, library_name.substr(0, 7), std::string("python")}) {
      candidates.push_back(fs::path(config["home"]) / name);
    }
  }
  return candidates;
}

/// Python's own search: upwards from the executable, for os.py.
std::optional<Base> installation_around(const fs::path& executable,
                                        const std::string& library_name) {
  for (fs::path prefix = executable.parent_path(); prefix.has_relative_path();
       prefix = prefix.parent_path()) {
    for (const std::string top : {"lib/", "lib64/"}) {
      if (is_file(prefix / top / library_name / "os.py"))
        return Base{executable, prefix, top + library_name};
    }
  }
  return std::nullopt;
}

std::optional<Base> follow_to_base(const fs::path& venv, const std::string& library_name,
                                   int hops) {
  for (const fs::path& candidate : executable_candidates(venv, library_name)) {
    const auto executable = candidate.is_absolute() ? real_path(candidate) : std::nullopt;
    if (!executable || !elf::parse(*executable)) continue;  // A pyenv shim is a script.
    const auto version = version_in_name(executable->filename().string());
    if (version && version != version_in_name(library_name)) continue;
    const fs::path above = executable->parent_path().parent_path();
    std::optional<Base> base;
    if (!config_of(above, library_name).contains("home")) {
      base = installation_around(*executable, library_name);
    } else if (above != real_path(venv) && hops > 0) {  // A copy in another venv.
      base = follow_to_base(above, library_name, hops - 1);
    }
    if (base) return base;
  }
  return std::nullopt;
}

}  // namespace

VenvConfig parse_venv_config(std::string_view text) {
  VenvConfig config;
  for (const std::string_view line : lines(text)) {
    const std::size_t equals = line.find('=');
    if (equals != npos)
      config.emplace(lowercase(trim(line.substr(0, equals))), trim(line.substr(equals + 1)));
  }
  return config;
}

bool is_venv(const fs::path& prefix) {
  if (const auto config = read_file_if_present(prefix / "pyvenv.cfg")) {
    return parse_venv_config(*config).contains("home") ||
           !is_file(prefix / std::string(archive::kManifestPath));
  }
  return std::ranges::any_of(list_directory(prefix / "lib"), [&](const std::string& name) {
    return is_file(prefix / "lib" / name / "orig-prefix.txt");
  });
}

Venv read_venv(const Tree& tree) {
  VenvConfig config = parse_venv_config(tree.read("pyvenv.cfg"));
  const auto stated = Version::parse(config["version"] + config["version_info"]);
  Venv venv;
  for (const Entry* entry : tree.children("lib")) {
    const auto version = version_in_name(name_of(entry->path));
    if (entry->type != EntryType::directory || !version) continue;
    if (venv.library_name.empty() || version == stated) venv.library_name = name_of(entry->path);
  }
  if (venv.library_name.empty()) {
    throw Error("cannot pack " + tree.root().string(), "it has a pyvenv.cfg, but no lib/pythonX.Y",
                "make the venv anew, on Linux");
  }
  config.emplace("include-system-site-packages", "true");  // The default of site.py.
  venv.uses_system_site =
      tree.find("pyvenv.cfg") != nullptr
          ? lowercase(config["include-system-site-packages"]) == "true"
          : tree.find("lib/" + venv.library_name + "/no-global-site-packages.txt") == nullptr;
  return venv;
}

Base find_base_python(const fs::path& venv, const std::string& library_name) {
  if (const auto base = follow_to_base(venv, library_name, 4)) return *base;
  const std::string home = config_of(venv, library_name)["home"];
  throw Error(
      "cannot pack " + venv.string(),
      fmt::format("its base Python {} is gone: {}", version_in_name(library_name)->text(),
                  home.empty() ? "pyvenv.cfg names no home, and bin/python leads to no installation"
                               : fmt::format("pyvenv.cfg says that it was in {}", home)),
      "install that Python again, or make the venv anew with one that exists");
}

}  // namespace envpack::python
