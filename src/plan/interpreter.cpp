// The passes that concern the environment's own Python.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <cerrno>

#include "base/text.hpp"
#include "elf/file.hpp"
#include "plan/passes.hpp"

namespace envpack::plan {
namespace {

/// That of the interpreter, or else of the first program in bin, or else of the first library.
std::optional<elf::Platform> find_platform(const Plan& plan) {
  std::vector<const Entry*> programs = {plan.tree.find(plan.python.executable)};
  if (programs[0] == nullptr) {
    programs = plan.tree.children("bin");
    std::ranges::copy(plan.tree.children("lib"), std::back_inserter(programs));
  }
  for (const Entry* entry : programs) {
    if (entry->type != EntryType::file || entry->content) continue;
    const fs::path source = plan.tree.source_of(*entry);
    // If it is not excluded, packing it will say why it cannot be read.
    if (::faccessat(AT_FDCWD, source.c_str(), R_OK, AT_EACCESS) != 0 && errno == EACCES) continue;
    if (const auto info = elf::parse(source)) return info->platform;
  }
  return std::nullopt;
}

Command command_for(const Plan& plan, const source::Installation& installed) {
  if (!installed.may.run_python) return {};
  if (plan.python.is_on_node) {
    const auto own = real_path(installed.tree.root() / "bin/python");
    return own ? Command{{own->string()}} : Command();
  }
  Command command{{plan.tree.source_of(*plan.tree.find(plan.python.executable))}};
  if (installed.base && installed.base->prefix != "/usr")
    command.variables = {"LD_LIBRARY_PATH=" + (installed.base->prefix / "lib").string()};
  return command;
}

}  // namespace

std::string find_python(Plan& plan, const source::Installation& installed) {
  const python::Layout layout = python::find_layout(plan.tree);
  const bool is_on_node = installed.venv && !installed.base;
  const Entry* file = plan.tree.follow(layout.interpreter);
  if (is_on_node || (file != nullptr && file->type == EntryType::file)) {
    plan.python = {layout, plan.tree.resolve(layout.interpreter).path, is_on_node};
    plan.python.command = command_for(plan, installed);
  }
  plan.platform = find_platform(plan);
  return fmt::format("{}, for {}", plan.python.executable.empty() ? "none" : plan.python.executable,
                     plan.platform ? plan.platform->name() : "any platform");
}

std::string complete_interpreter(Plan& plan) {
  Entry* executable = plan.tree.find(plan.python.executable);
  if (executable == nullptr) return "it is excluded";
  executable->executable = true;
  if (plan.tree.find("bin/python") != nullptr) return "bin/python is there";
  plan.tree.add(Entry::symlink("bin/python", relative_path("bin", plan.python.executable)));
  return "added bin/python";
}

}  // namespace envpack::plan
