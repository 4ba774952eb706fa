// The scripts run twice: once as on a node that has set nothing, and once with a stand-in value in
// each variable that they read. Where the stand-ins turn up shows what each result depends on.
#include "plan/script_capture.hpp"

#include <fmt/format.h>
#include <array>
#include <set>

#include "base/parallel.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "runtime/embedded.hpp"

namespace envpack::plan {
namespace {

using archive::Variables;
using Scripts = std::span<const ActivationScript>;

std::string stand_in_for(std::string_view name) {
  return fmt::format("/nonexistent/envpack-{}-value", name);
}

/// The words of shell code, without its lines of comment. One that follows "$" or "${" gets a "$".
std::set<std::string> words_in(std::string_view code) {
  std::set<std::string> found;
  for (const std::string_view line : lines(code)) {
    if (trim(line).starts_with('#')) continue;
    for (std::size_t at = 0; at < line.size(); ++at) {
      const std::string_view before = line.substr(0, at);
      while (at < line.size() && is_word_character(line[at])) ++at;
      if (at == before.size()) continue;
      found.insert((before.ends_with('$') || before.ends_with("${") ? "$" : "") +
                   std::string(line.substr(before.size(), at - before.size())));
    }
  }
  return found;
}

/// Whether a script asks the machine something, which stand-ins cannot show. What a package's
/// script asks is nearly always about the environment's own files. A user's could be about
/// anything.
bool asks_the_machine(const ActivationScript& script, const std::string& root) {
  const std::set<std::string> found = words_in(script.code);
  const auto has_any = [&](std::string_view list) {
    return std::ranges::any_of(
        words(list), [&](std::string_view word) { return found.contains(std::string(word)); });
  };
  if (std::ranges::any_of(files_sourced_by(script.code), [&](const std::string& file) {
        return !script.is_from_package ||
               ((file.starts_with('/') || file.starts_with('~')) && !is_under(file, root));
      }))
    return true;
  if (script.is_from_package && !found.contains("export")) return false;
  if (has_any("$EUID $HOSTNAME $PPID $PWD $RANDOM $UID getconf hostname lscpu mktemp nproc whoami"))
    return true;
  return !script.is_from_package &&
         (has_any("case eval for if read source test until while") ||
          std::ranges::any_of(lines(script.code), [](std::string_view line) {
            line = trim(line);
            return !line.starts_with('#') &&
                   (line.starts_with('[') || contains(line, "$(") || contains(line, "$$") ||
                    contains(line, '`') || contains(line, "&&") || contains(line, "||"));
          }));
}

/// Variables that belong to the shell, or that only conda-build sets.
bool is_never_from_node(std::string_view name) {
  return name.starts_with("BASH") || name.starts_with("ZSH") || name.starts_with("CONDA_") ||
         name.starts_with('_') ||
         std::ranges::none_of(name, [](char c) { return c >= 'A' && c <= 'Z'; }) ||
         is_one_of(name, {"HOME", "IFS", "OLDPWD", "OSTYPE", "PS1", "PWD", "SHELL", "SHLVL",
                          "BUILD_PREFIX", "PKG_NAME", "PKG_VERSION", "PREFIX", "SRC_DIR"});
}

Variables stand_ins_for(Scripts scripts, const Variables& before) {
  Variables stand_ins;
  for (const ActivationScript& script : scripts) {
    for (const std::string& word : words_in(script.code)) {
      const std::string name = word.substr(1);
      if (word[0] == '$' && archive::is_variable_name(name) && !before.contains(name) &&
          !is_never_from_node(name))
        stand_ins[name] = stand_in_for(name);
    }
  }
  return stand_ins;
}

/// Throws if the scripts do not all return.
Variables run(Scripts scripts, const Variables& before, const fs::path& root) {
  const fs::path shell = find_program("bash", kSystemPath).value_or("/bin/sh");
  Command command{{shell.string(), "-c", std::string(runtime::capture_activation_sh), "activate",
                   root.string()}};
  // With a socket for its input, bash would take itself for a remote shell and read bashrc.
  if (shell.filename() == "bash") command.arguments.insert(command.arguments.begin() + 1, "--norc");
  for (const ActivationScript& script : scripts)
    command.arguments.push_back(script.file.empty() ? "\n" + script.code : script.file);
  command.variables = {fmt::format("HOME={}", kStandInHome), "PYTHONDONTWRITEBYTECODE=1",
                       "ENVPACK_NO_HOOK=1"};
  for (const auto& [name, value] : before)
    command.variables.push_back(fmt::format("{}={}", name, value));
  command.protect = root.string();
  command.patience = std::chrono::seconds(30);

  const Finished finished = run_command(command);
  const auto fields = split(finished.output, '\0');
  if (finished.status != 0 || !fields[0].ends_with("complete"))
    throw Error("activation failed",
                fmt::format("the shell exited with status {}", finished.status));
  Variables after = before;
  for (const std::string_view field : fields) {
    const std::string_view name = field.substr(0, field.find('='));
    if (name == field || !archive::is_variable_name(name)) continue;
    if (!is_one_of(name, {"HOME", "PYTHONDONTWRITEBYTECODE", "ENVPACK_NO_HOOK", "PWD", "OLDPWD",
                          "SHLVL", "_"}))
      after[std::string(name)] = field.substr(name.size() + 1);
  }
  return after;
}

/// Scripts save the earlier value of a variable for the deactivation scripts, which never run.
void drop_saved_values(Variables& plain, Variables& probed, const Variables& stand_ins) {
  const auto is_saved = [&](const auto& variable) {
    return contains(variable.first, "CONDA_BACKUP") || variable.first.starts_with("_CONDA_SET_") ||
           std::ranges::any_of(stand_ins, [&](const auto& other) {
             const auto now = probed.find(other.first);
             return variable.second == other.second && now != probed.end() &&
                    now->second != other.second;
           });
  };
  std::set<std::string> saved;
  for (const Variables* variables : {&plain, &probed}) {
    for (const auto& variable : *variables) {
      if (is_saved(variable)) saved.insert(variable.first);
    }
  }
  for (const std::string& name : saved) {
    plain.erase(name);
    probed.erase(name);
  }
}

Captured compare(Variables plain, Variables probed, const Variables& stand_ins) {
  drop_saved_values(plain, probed, stand_ins);
  Captured captured{plain};
  for (const auto& [name, value] : probed) {
    const auto without = plain.find(name);
    const std::string marked =
        replace_all(value, stand_in_for(name), archive::Activation::kOutside);
    if (without == plain.end() ? marked == archive::Activation::kOutside : without->second == value)
      continue;
    const bool has_another = std::ranges::any_of(
        stand_ins, [&](const auto& other) { return contains(marked, other.second); });
    if (has_another || without == plain.end() || marked == value) captured.depends_on_node = true;
    captured.if_set[name] = marked;
  }
  for (const auto& [name, value] : plain) {
    if (!probed.contains(name) || value.find_first_of(archive::Activation::kMarks) != npos)
      captured.depends_on_node = true;
  }
  return captured;
}

Captured run_twice(Scripts scripts, const Variables& before, const fs::path& root) {
  const Variables stand_ins = stand_ins_for(scripts, before);
  std::array<Variables, 2> runs = {before, stand_ins};
  runs[1].insert(before.begin(), before.end());
  bool has_probed = true;
  parallel_for(runs.size(), 2, [&](std::size_t index, unsigned) {
    try {
      runs[index] = run(scripts, runs[index], root);
    } catch (const Error&) {
      if (index == 0) throw;
      has_probed = false;
    }
  });
  Captured captured = compare(runs[0], runs[1], stand_ins);
  captured.depends_on_node |=
      !has_probed || std::ranges::any_of(scripts, [&](const ActivationScript& script) {
        return asks_the_machine(script, root.string());
      });
  return captured;
}

}  // namespace

std::vector<std::string> files_sourced_by(std::string_view code) {
  std::vector<std::string> files;
  for (const std::string_view line : lines(code)) {
    const auto command = words(line.substr(0, line.find('#')));
    for (std::size_t at = 0; at + 1 < command.size(); ++at) {
      const bool starts_command =
          at == 0 || ends_with_any(command[at - 1], {";", "&&", "||", "then", "else", "do", "{"});
      if (!starts_command || !is_one_of(command[at], {".", "source"})) continue;
      std::erase_if(files.emplace_back(command[at + 1]),
                    [](char c) { return contains("\"';", c); });
    }
  }
  return files;
}

Captured capture_scripts(std::vector<ActivationScript>& scripts, const Variables& before,
                         const fs::path& root, std::vector<Finding>& findings) {
  if (scripts.empty()) return {before};
  try {
    return run_twice(scripts, before, root);
  } catch (const Error&) {
    // One script that exits must not cost the variables of the others.
    Captured captured{before};
    std::vector<ActivationScript> working;
    for (const ActivationScript& script : scripts) {
      working.push_back(script);
      try {
        captured = run_twice(working, before, root);
      } catch (const Error& error) {
        findings.push_back({Code::activation_not_captured, script.path, error.cause()});
        working.pop_back();
      }
    }
    scripts = std::move(working);
    return captured;
  }
}

}  // namespace envpack::plan
