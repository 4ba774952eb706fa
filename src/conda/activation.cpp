#include "conda/activation.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "archive/manifest.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "runtime/embedded.hpp"

namespace envpack::conda {
namespace {

constexpr std::string_view kSystemPath = "/usr/bin:/bin";

void read_variables_file(const Tree& tree, const std::string& path, Variables& variables) {
  const std::string text = tree.read(path);
  if (trim(without_bom(text)).empty()) return;
  auto json = nlohmann::json::parse(text, nullptr, false);
  if (json.is_object() && path == "conda-meta/state") json = json.value("env_vars", json.object());
  if (!json.is_object()) {
    throw Error("cannot read " + (tree.root() / path).string(),
                "it is not a JSON object of variables", "correct or delete the file");
  }
  for (const auto& item : json.items()) {
    const auto& value = item.value();
    variables[item.key()] = value.is_string() ? value.get<std::string>() : value.dump();
    if (value.is_null() || value == "***unset***") variables.erase(item.key());
  }
}

Variables declared_variables(const Tree& tree) {
  Variables variables;
  for (const Entry* entry : tree.children("etc/conda/env_vars.d")) {
    read_variables_file(tree, entry->path, variables);
  }
  read_variables_file(tree, "conda-meta/state", variables);
  variables["CONDA_PREFIX"] = tree.root().string();
  variables["PATH"] = fmt::format("{}/bin:{}", tree.root().string(), kSystemPath);
  return variables;
}

/// Throws if the scripts do not all return.
Variables run_scripts(const std::vector<std::string>& scripts, const Variables& before,
                      const fs::path& prefix) {
  const fs::path shell = find_program("bash", kSystemPath).value_or("/bin/sh");
  Command command{{shell.string(), "-c", std::string(runtime::capture_activation_sh), "activate"}};
  // With a socket for its input, bash would take itself for a remote shell and read bashrc.
  if (shell.filename() == "bash") command.arguments.insert(command.arguments.begin() + 1, "--norc");
  command.arguments.insert(command.arguments.end(), scripts.begin(), scripts.end());
  command.variables = {fmt::format("HOME={}", kStandInHome), "PYTHONDONTWRITEBYTECODE=1"};
  for (const auto& [name, value] : before)
    command.variables.push_back(fmt::format("{}={}", name, value));
  command.protect = prefix.string();
  command.patience = std::chrono::seconds(30);

  const Finished finished = run_command(command);
  const auto fields = split(finished.output, '\0');
  if (finished.status != 0 || !fields[0].ends_with("complete")) {
    throw Error("activation failed",
                fmt::format("the shell exited with status {}", finished.status));
  }
  Variables after = before;
  for (const std::string_view field : fields) {
    const std::string_view name = field.substr(0, field.find('='));
    if (name == field || name.starts_with("BASH_FUNC_")) continue;
    if (is_one_of(name, {"HOME", "PYTHONDONTWRITEBYTECODE", "PWD", "OLDPWD", "SHLVL", "_"}))
      continue;
    after[std::string(name)] = field.substr(name.size() + 1);
  }
  return after;
}

}  // namespace

Variables activate(const Tree& tree, bool may_run_scripts, std::vector<Finding>& findings) {
  Variables variables = declared_variables(tree);
  std::erase_if(variables, [&](const auto& variable) {
    const auto& [name, value] = variable;
    const bool usable = archive::is_variable_name(name) &&
                        value.find_first_of(std::string_view("\0\1\2\3", 4)) == npos;
    if (!usable) {
      findings.push_back({Code::activation_not_captured, "conda-meta/state",
                          fmt::format("a shell cannot export '{}'", name)});
    }
    return !usable;
  });

  std::vector<std::string> scripts;
  for (const Entry* entry : tree.children("etc/conda/activate.d")) {
    if (!entry->path.ends_with(".sh")) continue;
    if (may_run_scripts) {
      scripts.push_back(tree.source_of(*entry));
    } else if (contains(tree.read(entry->path), "export ")) {
      findings.push_back({Code::activation_not_captured, entry->path,
                          "an archive's scripts run only with --trust"});
    }
  }
  if (!scripts.empty()) {
    try {
      variables = run_scripts(scripts, variables, tree.root());
    } catch (const Error&) {
      // One script that exits must not cost the variables of the others.
      for (const std::string& script : scripts) {
        try {
          variables = run_scripts({script}, variables, tree.root());
        } catch (const Error& error) {
          findings.push_back({Code::activation_not_captured,
                              join_path("etc/conda/activate.d", name_of(script)), error.cause()});
        }
      }
    }
  }

  // Scripts save earlier values under these names for the deactivation scripts, which never run.
  std::erase_if(variables,
                [](const auto& item) { return item.first.starts_with("CONDA_BACKUP_"); });
  return variables;
}

}  // namespace envpack::conda
