// micromamba, mamba, conda and pixi.
#include <fmt/format.h>
#include <sstream>

#include "base/text.hpp"
#include "base/toml.hpp"
#include "elf/file.hpp"
#include "install/installers.hpp"

namespace envpack::install {
namespace {

Words steering_variables(const Request& request) {
  Words variables = {"CONDA_SUBDIR=" + request.subdir(),
                     "PIXI_OVERRIDE_PLATFORM=" + request.subdir()};
  if (request.glibc)
    variables.push_back(fmt::format("CONDA_OVERRIDE_GLIBC={}.{}", request.glibc->numbers[0],
                                    request.glibc->numbers[1]));
  return variables;
}

/// `what` is packages, or -f and a file. envpack compiles the bytecode, and caches it.
void create_with_conda(const Workshop& workshop, const Request& request, const fs::path& prefix,
                       Words what) {
  const Kind kind = workshop.description.kind;
  const bool is_file = what[0] == "-f";
  const std::string purpose =
      kind >= Kind::requirements ? "a Python for other nodes" : "conda packages";
  const fs::path program = is_file && kind == Kind::conda_lock
                               ? require_installer({"micromamba", "mamba"}, "from conda-lock.yml")
                               : require_installer({"micromamba", "mamba", "conda"}, purpose);
  Words command = {program.string(), "create", "--yes", "--prefix", prefix.string()};
  if (program.filename() != "conda") {
    append(command, {"--no-pyc", "--platform", request.subdir()});
  } else if (is_file) {
    what[0] = "--file";
    if (kind == Kind::environment_yml) command.insert(command.begin() + 1, "env");
  }
  append(command, what);
  Words variables = steering_variables(request);
  if (!is_file)
    append(variables, {"CONDA_ADD_PIP_AS_PYTHON_DEPENDENCY=false",
                       "MAMBA_ADD_PIP_AS_PYTHON_DEPENDENCY=false"});
  workshop.run(command, variables);
}

std::string toml_text(const toml::table& table) {
  std::ostringstream text;
  text << table << '\n';
  return text.str();
}

/// pixi installs beside the manifest unless its settings say otherwise, so it gets a home whose
/// settings are the user's with that one changed.
fs::path run_pixi(const Workshop& workshop, const Request& request, const std::string& home,
                  const Words& options) {
  const std::string own_home = environment_variable("PIXI_HOME");
  toml::table settings =
      read_toml(expand_home(own_home.empty() ? "~/.pixi" : own_home) / "config.toml");
  const fs::path detached = workshop.folder / home / "envs";
  settings.insert_or_assign("detached-environments", detached.string());
  Words variables = steering_variables(request);
  variables.push_back(
      "PIXI_HOME=" +
      workshop.write(home + "/config.toml", toml_text(settings)).parent_path().string());
  const std::string name = request.environment.empty() ? "default" : request.environment;
  Words command = {require_installer({"pixi"}, "from pixi.lock").string(), "install",
                   "--no-progress", "--environment=" + name};
  append(command, options);
  workshop.run(command, variables);
  return detached / list_directory(detached).at(0) / "envs" / name;
}

/// Such as "3.12.7", if the environment's Python is for another CPU.
std::string version_of_foreign_python(const fs::path& prefix) {
  const auto program =
      is_file(prefix / "bin/python") ? elf::parse(prefix / "bin/python") : std::nullopt;
  if (!program || program->platform == elf::Platform::host()) return {};
  for (const std::string& name : list_directory(prefix / "conda-meta")) {
    if (const auto parts = split(name, '-'); parts.size() == 3 && parts[0] == "python")
      return std::string(parts[1]);
  }
  return {};
}

fs::path install_native_python(const Workshop& workshop, const std::string& version) {
  const Request here;
  if (workshop.description.kind != Kind::pixi_lock) {
    create_with_conda(workshop, here, workshop.folder / "native", {"python=" + version});
    return workshop.folder / "native/bin/python";
  }
  toml::array channels;
  for (const std::string& channel : workshop.description.channels) channels.push_back(channel);
  const toml::table manifest{
      {"workspace", toml::table{{"channels", channels}, {"platforms", toml::array{here.subdir()}}}},
      {"dependencies", toml::table{{"python", version + ".*"}}}};
  const fs::path file = workshop.write("native/pixi.toml", toml_text(manifest));
  return run_pixi(workshop, here, "native-home", {"--manifest-path", file.string()}) / "bin/python";
}

Installed with_native_python(const Workshop& workshop, const fs::path& prefix) {
  const std::string version = version_of_foreign_python(prefix);
  if (version.empty()) return {prefix};
  workshop.progress.announce("Installing Python " + version +
                             " for this machine, to write the bytecode");
  try {
    return {prefix, install_native_python(workshop, version)};
  } catch (const Error&) {  // Another patch release writes bytecode that is as good.
    return {prefix, install_native_python(workshop, version.substr(0, version.rfind('.')))};
  }
}

}  // namespace

Installed install_with_conda(const Workshop& workshop) {
  const Description& description = workshop.description;
  // The installers go by the end of the name.
  const char* name = description.kind == Kind::conda_lock      ? "conda-lock.yml"
                     : description.kind == Kind::explicit_list ? "explicit.txt"
                                                               : "environment.yml";
  const fs::path prefix = workshop.folder / "environment";
  create_with_conda(workshop, description.request, prefix,
                    {"-f", workshop.write(name, description.for_conda).string()});
  return with_native_python(workshop, prefix);
}

Installed install_python_with_conda(const Workshop& workshop, const std::string& version) {
  const fs::path prefix = workshop.folder / "environment";
  create_with_conda(workshop, workshop.description.request, prefix, {"python=" + version});
  return with_native_python(workshop, prefix);
}

Installed install_with_pixi(const Workshop& workshop) {
  const Description& description = workshop.description;
  const fs::path settings = description.directory / ".pixi/config.toml";
  if (read_toml(settings).contains("detached-environments")) {
    throw Error("cannot install from " + description.request.file.string(),
                settings.string() + " would have pixi change your own environment",
                "move detached-environments to pixi's global settings");
  }
  Words options = {"--locked", "--manifest-path", description.directory.string()};
  // For those, pixi would have to run the nodes' Python.
  for (const std::string& name :
       description.request.platform != elf::Platform::host() ? description.pip_names : Words())
    options.push_back("--skip=" + name);
  return with_native_python(workshop,
                            run_pixi(workshop, description.request, "pixi-home", options));
}

}  // namespace envpack::install
