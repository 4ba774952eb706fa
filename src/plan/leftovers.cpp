#include "base/text.hpp"
#include "plan/passes.hpp"

namespace envpack::plan {
namespace {

/// What an activation script has made under the builder's own path, with the directories that lead
/// only there. libarrow's makes share/gdb/auto-load/PREFIX.
void add_paths_that_repeat(const std::string& prefix, const Tree& tree,
                           std::vector<std::string>& paths) {
  const auto names = split(prefix, '/');
  if (names.size() < 3 || relocate::is_system_prefix(prefix)) return;
  for (const Entry& entry : tree) {
    if (entry.package >= 0 || !entry.path.ends_with(prefix)) continue;
    std::string_view path = entry.path;
    for (auto left = names.size() - 2; left > 0 && tree.children(parent_of(path)).size() == 1;
         --left)
      path = parent_of(path);
    paths.emplace_back(path);
  }
}

}  // namespace

std::string drop_leftovers(Plan& plan, const source::Installation& installed,
                           const fs::path& output) {
  const fs::path absolute = absolute_path(output);
  const fs::path real = real_path(absolute.parent_path()).value_or("") / absolute.filename();
  std::vector<std::string> paths = {plan.build_prefixes.entry_named_by(real.string()).value_or("")};
  for (const std::string& prefix : installed.build_prefixes)
    add_paths_that_repeat(prefix, plan.tree, paths);
  const std::size_t dropped = plan.tree.erase_if([&](const Entry& entry) {
    return is_from_earlier_pack(entry, plan) || std::ranges::count(paths, entry.path) > 0;
  });
  return counted(dropped, "entry", "entries");
}

}  // namespace envpack::plan
