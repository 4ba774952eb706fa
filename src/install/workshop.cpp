#include "install/workshop.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <deque>

#include "base/entry_path.hpp"
#include "base/output.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "secrets/secrets.hpp"

namespace envpack::install {
namespace {

/// The user's, without those that would point an installer at another place or skip its checks.
Words installer_variables(const Words& own, const fs::path& folder) {
  Words variables = own;
  append(variables, {"CONDA_REGISTER_ENVS=false", "MAMBA_REGISTER_ENVS=false", "NO_COLOR=1",
                     "PIP_DISABLE_PIP_VERSION_CHECK=1", "PYTHONDONTWRITEBYTECODE=1",
                     "PYTHONNOUSERSITE=1", "TMPDIR=" + folder.string()});
  for (const std::string& variable : own_variables()) {
    const std::string name = variable.substr(0, variable.find('='));
    const bool is_set = std::ranges::any_of(
        variables, [&](const std::string& other) { return other.starts_with(name + "="); });
    if (!is_set && !is_one_of(name, {"PIP_PREFIX", "PIP_REQUIRE_VIRTUALENV", "PIP_TARGET",
                                     "PIP_USER", "PIXI_FROZEN", "PIXI_NO_INSTALL", "PYTHONPATH",
                                     "UV_FROZEN", "UV_SYSTEM_PYTHON", "VIRTUAL_ENV"}))
      variables.push_back(variable);
  }
  return variables;
}

}  // namespace

void Workshop::run(const Words& command, const Words& variables) const {
  constexpr std::size_t kLastLines = 12;
  Process process({.arguments = command,
                   .variables = installer_variables(variables, folder),
                   .directory = description.directory.string(),
                   .merge_errors = true,
                   .patience = std::chrono::hours(24),
                   .while_silent = [&](pid_t) { progress.update(0, 0); }});
  process.close_input();
  std::deque<std::string> last;
  std::string unfinished;  // A credential may arrive in two parts.
  for (bool has_ended = false; !has_ended;) {
    const std::string more = process.receive_some();
    has_ended = more.empty();
    unfinished += has_ended ? "\n" : more;
    const std::size_t whole = unfinished.find_last_of("\r\n") + 1;
    for (const std::string_view line : lines(std::string_view(unfinished).substr(0, whole))) {
      if (trim(line).empty()) continue;
      progress.announce("  " + last.emplace_back(secrets::without_credentials(trim(line))));
      if (last.size() > kLastLines) last.pop_front();
    }
    unfinished.erase(0, whole);
  }
  if (const int status = process.wait(); status != 0) {
    throw Error(
        "cannot install from " + description.request.file.string(),
        fmt::format("{} exited with {}: {}", name_of(command[0]), status, fmt::join(last, " | ")));
  }
}

fs::path Workshop::write(const std::string& name, std::string_view text) const {
  make_private_directories((folder / name).parent_path());
  Output file(folder / name, OnExisting::replace);
  file.write(text);
  file.publish();
  return folder / name;
}

std::optional<fs::path> find_installer(std::initializer_list<const char*> names) {
  // Shell integration makes conda's installers functions, and may leave them off PATH.
  const std::string path = fmt::format("{}:{}:{}", environment_variable("PATH"),
                                       parent_of(environment_variable("MAMBA_EXE")),
                                       parent_of(environment_variable("CONDA_EXE")));
  for (const char* name : names) {
    if (auto program = find_program(name, path)) return program;
  }
  return std::nullopt;
}

fs::path require_installer(std::initializer_list<const char*> names, std::string_view purpose) {
  if (const auto program = find_installer(names)) return *program;
  const std::string_view first = *names.begin();
  const char* page = first == "uv"     ? "https://docs.astral.sh/uv/"
                     : first == "pixi" ? "https://pixi.sh/"
                                       : "https://mamba.readthedocs.io/";
  throw Error(fmt::format("cannot install {}", purpose),
              fmt::format("it takes {}, and none is on PATH", fmt::join(names, " or ")),
              fmt::format("get {} from conda-forge, or as {} describes", first, page));
}

}  // namespace envpack::install
