#include "pack/runtime_link.hpp"

#include "base/text.hpp"
#include "elf/libraries.hpp"

namespace envpack::packing {
namespace {

/// A file from an earlier pack has it, but a zip may hold a copy of that file in another directory.
bool finds_runtime(const Linkable& file, const plan::Plan& plan) {
  return std::ranges::any_of(file.elf.needed, [&](const elf::String& needed) {
    return is_one_of(needed.text,
                     {archive::kRuntimeName, elf::from_origin(file.traits.path, plan.runtime)});
  });
}

bool needs_runtime(const Linkable& file, const plan::Plan& plan) {
  const std::string_view path = file.traits.path;
  if (plan.runtime.empty() || !elf::loads_with_glibc(file.elf, path) || finds_runtime(file, plan) ||
      file.elf.platform != plan.platform)
    return false;
  if (name_of(path).starts_with("libpython") || file.elf.needs(archive::kRuntimeName)) return true;
  // A program inside a Python package is started by that package, which may copy it elsewhere.
  return (file.elf.is_program(path) && file.traits.executable &&
          !contains(path, "/site-packages/")) ||
         file.holds_anchor();
}

/// The directories of the archive that activation puts on LD_LIBRARY_PATH. A program may need them
/// to get as far as activating.
std::vector<std::string> activated_directories(const archive::Activation& activation) {
  std::vector<std::string> directories;
  const auto variable = activation.variables.find("LD_LIBRARY_PATH");
  if (variable == activation.variables.end()) return directories;
  for (const std::string_view element : split(variable->second, ':')) {
    const auto inside =
        element.starts_with("\1/") ? normalize_path(element.substr(2)) : std::nullopt;
    if (inside) directories.push_back(*inside);
  }
  return directories;
}

/// The file's search path with those of the directories that it lacks. Empty if it lacks none.
std::string search_path_with(const std::vector<std::string>& directories, const Linkable& file) {
  const std::string before = file.elf.search_path ? file.elf.search_path->text : "";
  std::string after = before;
  for (const std::string& directory : directories) {
    const bool is_there = std::ranges::any_of(split(after, ':'), [&](std::string_view element) {
      const auto expanded = elf::with_origin(element, parent_of(file.traits.path));
      return expanded && normalize_path(*expanded) == directory;
    });
    if (!is_there)
      after += (after.empty() ? "" : ":") + elf::from_origin(file.traits.path, directory);
  }
  return after == before ? "" : after;
}

}  // namespace

std::optional<elf::Growth> link_to_runtime(const Linkable& file, const plan::Plan& plan) {
  if (!needs_runtime(file, plan)) return std::nullopt;
  const std::string_view path = file.traits.path;
  const bool is_program = file.elf.is_program(path);
  std::vector<std::string> directories;
  if (is_program) directories = activated_directories(plan.activation);
  // A path saves the loader a search, and leaves the search path alone. But a linker cannot follow
  // one from a library, and a venv may hold a copy of the interpreter.
  std::string name = elf::from_origin(path, plan.runtime);
  if (!is_program || python::is_interpreter_name(name_of(path))) {
    name = archive::kRuntimeName;
    directories.emplace_back(parent_of(plan.runtime));
  }
  return elf::add_dependency(file.read, file.size, name, search_path_with(directories, file));
}

void add_copied_anchors(const elf::Growth& growth, std::vector<archive::AnchorSpan>& anchors) {
  for (archive::AnchorSpan span : std::vector(anchors)) {
    if (span.offset < growth.strings_begin || span.offset >= growth.strings_end) continue;
    span.offset += growth.copy_begin - growth.strings_begin;
    anchors.push_back(std::move(span));
  }
}

}  // namespace envpack::packing
