#include "scan/base_python.hpp"

#include <fmt/format.h>
#include <boost/filesystem/operations.hpp>

#include "base/elf.hpp"
#include "base/text.hpp"
#include "scan/python_layout.hpp"

namespace envpack {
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
std::optional<BasePython> installation_around(const fs::path& executable,
                                              const std::string& library_name) {
  for (fs::path prefix = executable.parent_path(); prefix.has_relative_path();
       prefix = prefix.parent_path()) {
    for (const std::string top : {"lib/", "lib64/"}) {
      if (is_file(prefix / top / library_name / "os.py"))
        return BasePython{executable, prefix, top + library_name};
    }
  }
  return std::nullopt;
}

std::optional<BasePython> follow_to_base(const fs::path& venv, const std::string& library_name,
                                         int hops) {
  for (const fs::path& candidate : executable_candidates(venv, library_name)) {
    const auto executable = candidate.is_absolute() ? real_path(candidate) : std::nullopt;
    if (!executable || !read_elf(*executable)) continue;  // A pyenv shim is a script.
    const std::string version = version_in_name(executable->filename().string());
    if (!version.empty() && version != version_in_name(library_name)) continue;
    const fs::path above = executable->parent_path().parent_path();
    std::optional<BasePython> base;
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

BasePython find_base_python(const fs::path& venv, const std::string& library_name) {
  if (const auto base = follow_to_base(venv, library_name, 4)) return *base;
  const std::string home = config_of(venv, library_name)["home"];
  throw Error(
      "cannot pack " + venv.string(),
      fmt::format("its base Python {} is gone: {}", version_in_name(library_name),
                  home.empty() ? "pyvenv.cfg names no home, and bin/python leads to no installation"
                               : fmt::format("pyvenv.cfg says that it was in {}", home)),
      "install that Python again, or make the venv anew with one that exists");
}

}  // namespace envpack
