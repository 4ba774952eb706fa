#include <fmt/format.h>

#include "base/text.hpp"
#include "plan/passes.hpp"
#include "python/bytecode.hpp"

namespace envpack::plan {
namespace {

bool is_module(const Entry& entry, const Plan& plan) {
  if (!entry.path.ends_with(".py")) return false;
  const Entry* file = entry.type == EntryType::symlink ? plan.tree.follow(entry.path) : &entry;
  if (file == nullptr || file->type != EntryType::file) return false;
  // Where lib64 is not lib, both hold modules.
  const std::string_view below_top = std::string_view(entry.path).substr(entry.path.find('/') + 1);
  if (entry.path.starts_with("lib") && below_top.starts_with("python"))
    return is_under(below_top, name_of(plan.python.stdlib));
  return entry.package < 0 && !relocate::is_in_program_directory(entry.path);
}

/// Whether only running the environment has put it there. PyPy's bytecode is left as it is.
bool is_cached_by_use(const Entry& entry, const Plan& plan, bool compile) {
  if (entry.package >= 0 || entry.type == EntryType::directory) return false;
  const bool is_in_cache = contains(entry.path, "__pycache__/");
  const auto name = is_in_cache || plan.python.version->major == 2
                        ? python::parse_bytecode_name(entry.path)
                        : std::nullopt;
  const Entry* source = name ? plan.tree.find(name->source) : nullptr;
  if (source == nullptr) return is_in_cache;
  if (name->tag.starts_with("pypy")) return false;
  const bool is_of_base =
      is_under(entry.path, plan.python.stdlib) && !contains(entry.path, "/site-packages/");
  return !(compile || is_of_base) || !is_module(*source, plan) ||
         entry.path != python::bytecode_path(source->path, *plan.python.version);
}

std::vector<Entry> missing_bytecode(const Plan& plan, const Selection& selection) {
  std::vector<Entry> missing;
  for (const Entry& entry : plan.tree) {
    if (!is_module(entry, plan)) continue;
    std::string path = python::bytecode_path(entry.path, *plan.python.version);
    if (plan.tree.find(path) != nullptr || !selection.keeps(path)) continue;
    const Entry* cache = plan.tree.find(parent_of(path));
    if (cache != nullptr && cache->type != EntryType::directory) continue;
    if (cache == nullptr && !parent_of(path).empty())
      missing.push_back(
          {.path = std::string(parent_of(path)), .type = EntryType::directory, .to_compile = true});
    missing.push_back({.path = std::move(path), .to_compile = true});
  }
  return missing;
}

}  // namespace

std::string complete_bytecode(Plan& plan, const Selection& selection, bool compile) {
  Tree& tree = plan.tree;
  const std::size_t dropped = tree.erase_if([&](const Entry& entry) {
    return is_cached_by_use(entry, plan, compile) && !selection.is_asked_for(entry.path);
  });
  tree.erase_if([&](const Entry& entry) {
    return entry.type == EntryType::directory && name_of(entry.path) == "__pycache__" &&
           tree.under(entry.path).empty();
  });
  std::vector<Entry> missing = compile ? missing_bytecode(plan, selection) : std::vector<Entry>();
  const auto count = std::ranges::count(missing, EntryType::file, &Entry::type);
  if (count > 0) tree.add(std::move(missing));
  return fmt::format("{} to compile, {} dropped", counted(count, "source"),
                     counted(dropped, "cached file"));
}

}  // namespace envpack::plan
