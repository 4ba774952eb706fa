// uv and pip.
#include <fmt/format.h>
#include <boost/filesystem/operations.hpp>
#include <map>

#include "base/output.hpp"
#include "base/quote.hpp"
#include "base/text.hpp"
#include "install/installers.hpp"

namespace envpack::install {
namespace {

bool is_any_set(std::initializer_list<const char*> names) {
  return std::ranges::any_of(names,
                             [](const char* name) { return !environment_variable(name).empty(); });
}

/// uv does not read pip's settings, and would take a private package's name to the public index.
bool only_pip_knows_the_index(const Description& description) {
  const auto mentions = [](const fs::path& file, std::string_view word) {
    return contains(read_file_if_present(file).value_or(""), word);
  };
  const std::string own = environment_variable("XDG_CONFIG_HOME");
  const fs::path config = expand_home(own.empty() ? "~/.config" : own);
  if (description.kind != Kind::requirements && description.kind != Kind::environment_yml)
    return false;
  if (is_any_set(
          {"UV_CONFIG_FILE", "UV_DEFAULT_INDEX", "UV_FIND_LINKS", "UV_INDEX", "UV_INDEX_URL"}) ||
      mentions(config / "uv/uv.toml", "index") || mentions("/etc/uv/uv.toml", "index") ||
      mentions(description.directory / "uv.toml", "index") ||
      mentions(description.request.file, "--no-index") ||
      mentions(description.request.file, "--index-url"))
    return false;
  return is_any_set(
             {"PIP_CONFIG_FILE", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_INDEX_URL"}) ||
         mentions(config / "pip/pip.conf", "index") ||
         mentions(expand_home("~/.pip/pip.conf"), "index") || mentions("/etc/pip.conf", "index");
}

std::string uv_for(const Description& description) {
  if (only_pip_knows_the_index(description)) {
    throw Error("cannot install from " + description.request.file.string(),
                "that takes uv, and your package index is set only for pip",
                "set UV_DEFAULT_INDEX too");
  }
  return require_installer({"uv"}, "the Python packages of " + description.request.file.string())
      .string();
}

/// Of those that uv knows, the newest that the nodes can run.
std::string wheel_platform(const Request& request) {
  int minor = request.glibc ? 17 : 28;
  for (const int known : {28, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40}) {
    if (request.glibc >= ReleaseNumber::parse(fmt::format("2.{}", known))) minor = known;
  }
  return fmt::format("{}-manylinux_2_{}", request.platform.cpu(), minor);
}

/// `requirements` is for the kinds that uv cannot be given whole.
void run_uv(const Workshop& workshop, const fs::path& prefix, const fs::path& requirements = {}) {
  const Description& description = workshop.description;
  const Request& request = description.request;
  Words command = {uv_for(description)};
  if (description.kind == Kind::uv_lock) {
    append(command, {"sync", "--locked", "--inexact", "--no-default-groups", "--project",
                     description.directory.string()});
    if (!request.environment.empty()) command.push_back("--package=" + request.environment);
  } else {
    append(command,
           {"pip", "install", "-r", (requirements.empty() ? request.file : requirements).string()});
  }
  if (description.kind == Kind::conda_lock || description.kind == Kind::pixi_lock)
    command.emplace_back("--no-deps");
  for (const std::string& group : description.kind == Kind::conda_lock ? Words() : request.groups)
    command.push_back("--group=" + group);
  for (const std::string& extra : request.extras) command.push_back("--extra=" + extra);
  append(command, {"--python", (prefix / "bin/python").string()});
  if (request.is_for_other_nodes()) append(command, {"--python-platform", wheel_platform(request)});
  workshop.run(command, {"UV_PROJECT_ENVIRONMENT=" + prefix.string(), "UV_COMPILE_BYTECODE=0"});
}

/// uv runs an environment's Python, so one for another CPU poses as a venv of the native Python.
void run_uv_in_conda(const Workshop& workshop, const Installed& installed,
                     const fs::path& requirements) {
  const fs::path& prefix = installed.prefix;
  std::map<fs::path, fs::path> links;
  const auto relink = [](const fs::path& link, const fs::path& target) {
    fs::remove(link);
    fs::create_symlink(target, link);
  };
  if (!installed.native_python.empty()) {
    for (const char* name : {"bin/python", "bin/python3"}) {
      links[prefix / name] = fs::read_symlink(prefix / name);
      relink(prefix / name, installed.native_python);
    }
    Output settings(prefix / "pyvenv.cfg", OnExisting::refuse);
    settings.write(fmt::format("home = {}\ninclude-system-site-packages = false\n",
                               installed.native_python.parent_path().string()));
    settings.publish();
  }
  run_uv(workshop, prefix, requirements);
  for (const auto& [link, target] : links) relink(link, target);
  for (const char* name : {"pyvenv.cfg", ".lock"}) fs::remove(prefix / name);
}

/// As uv would choose it for this project, unless the driver's version was given.
fs::path make_venv_with_uv(const Workshop& workshop, const char* name) {
  const Request& request = workshop.description.request;
  Words command = {uv_for(workshop.description), "venv", "--quiet",
                   (workshop.folder / name).string()};
  if (!request.python.empty()) command.push_back("--python=" + request.python);
  workshop.run(command);
  return workshop.folder / name;
}

std::string python_version_of(const fs::path& venv) {
  return list_directory(venv / "lib").at(0).substr(std::string_view("python").size());
}

Installed install_with_pip(const Workshop& workshop) {
  const Request& request = workshop.description.request;
  const std::string python = request.python.empty() ? "python3" : "python" + request.python;
  const auto found = find_installer({python.c_str()});
  if (!found)
    throw Error("cannot install from " + request.file.string(),
                fmt::format("it takes uv or {} with pip, and none is on PATH", python),
                "get uv from conda-forge, or as https://docs.astral.sh/uv/ describes");
  const std::string base = found->string();
  const fs::path venv = workshop.folder / "environment";
  workshop.run({base, "-m", "venv", "--without-pip", venv.string()});
  workshop.run({base, "-m", "pip", "--python", (venv / "bin/python").string(), "install",
                "--no-compile", "-r", request.file.string()},
               {"PYTHONNOUSERSITE="});
  return {venv};
}

/// With the paths of included files made absolute, since the copy is in another folder.
std::string portable_requirements(const Description& description) {
  std::string text;
  for (const std::string_view line : lines(description.for_pip)) {
    const auto parts = words(line);
    const bool names_file =
        parts.size() == 2 &&
        is_one_of(parts[0], {"-r", "--requirement", "-c", "--constraint", "-f", "--find-links"}) &&
        !contains(parts[1], ':') && parts[1][0] != '/';
    text += names_file
                ? fmt::format(
                      "{} file://{}\n", parts[0],
                      percent_encode(
                          absolute_path(description.directory / std::string(parts[1])).string()))
                : fmt::format("{}\n", line);
  }
  return text;
}

}  // namespace

void add_pip_packages(const Workshop& workshop, const Installed& installed) {
  const Description& description = workshop.description;
  const fs::path requirements =
      workshop.write("requirements.txt", portable_requirements(description));
  if (description.request.is_for_other_nodes() || !is_file(installed.prefix / "bin/pip"))
    return run_uv_in_conda(workshop, installed, requirements);
  Words command = {(installed.prefix / "bin/python").string(),
                   "-m",
                   "pip",
                   "install",
                   "--no-compile",
                   "-r",
                   requirements.string()};
  if (description.kind == Kind::conda_lock) command.emplace_back("--no-deps");
  workshop.run(command, {"PIP_ROOT_USER_ACTION=ignore"});
}

Installed install_with_uv_or_pip(const Workshop& workshop) {
  const Description& description = workshop.description;
  const Request& request = description.request;
  // This machine's Python may need its glibc. If there is no conda, the checks will tell.
  if (request.platform != elf::Platform::host() ||
      (request.is_for_other_nodes() && find_installer({"micromamba", "mamba", "conda"}))) {
    const std::string version = request.python.empty()
                                    ? python_version_of(make_venv_with_uv(workshop, "probe"))
                                    : request.python;
    Installed installed = install_python_with_conda(workshop, version);
    run_uv_in_conda(workshop, installed, {});
    return installed;
  }
  if (description.kind == Kind::requirements &&
      (!find_installer({"uv"}) || only_pip_knows_the_index(description)))
    return install_with_pip(workshop);
  const fs::path venv = make_venv_with_uv(workshop, "environment");
  run_uv(workshop, venv);
  return {venv};
}

}  // namespace envpack::install
