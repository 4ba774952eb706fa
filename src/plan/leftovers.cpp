#include "base/output.hpp"
#include "base/text.hpp"
#include "plan/passes.hpp"
#include "relocate/metadata.hpp"

namespace envpack::plan {
namespace {

/// libarrow's activation script makes share/gdb/auto-load/PREFIX. With the directories that lead
/// only there.
std::string debugger_directory(const std::string& prefix, const Tree& tree) {
  const auto names = split(prefix, '/');
  if (names.size() < 3) return {};
  for (const Entry& entry : tree.under("share/gdb")) {
    if (entry.package >= 0 || !entry.path.ends_with(prefix)) continue;
    std::string_view path = entry.path;
    for (auto left = names.size() - 2; left > 0 && tree.children(parent_of(path)).size() == 1;
         --left)
      path = parent_of(path);
    return std::string(path);
  }
  return {};
}

/// macOS keeps a file's attributes in another, whose name starts with "._".
bool is_from_finder(const Entry& entry, const Tree& tree) {
  const std::string_view name = name_of(entry.path);
  if (!name.starts_with("._"))
    return entry.package < 0 && is_one_of(name, {".DS_Store", "__MACOSX"});
  if (entry.type != EntryType::file || entry.error_number != 0) return false;
  return name.ends_with(".pth") ||
         (entry.package < 0 &&
          (tree.find(join_path(parent_of(entry.path), name.substr(2))) != nullptr ||
           File::open(tree.source_of(entry)).read_at(0, 4) == std::string_view("\0\5\x16\7", 4)));
}

/// fontconfig's cache, and uv's lock. Either appears on first use.
bool is_from_use(const Entry& entry) {
  return entry.package < 0 && (parent_of(entry.path) == "var/cache/fontconfig" ||
                               (entry.path == ".lock" && entry.size() == 0));
}

}  // namespace

std::string drop_leftovers(Plan& plan, const source::Installation& installed,
                           const fs::path& output) {
  const fs::path absolute = absolute_path(output);
  const fs::path real = real_path(absolute.parent_path()).value_or("") / absolute.filename();
  std::vector<std::string> paths = {plan.build_prefixes.entry_named_by(real.string()).value_or("")};
  for (const std::string& prefix : installed.build_prefixes)
    paths.push_back(debugger_directory(prefix, plan.tree));
  const std::size_t dropped = plan.tree.erase_if([&](const Entry& entry) {
    return is_from_earlier_pack(entry, plan) || std::ranges::count(paths, entry.path) > 0 ||
           is_temporary_name(name_of(entry.path)) || is_from_finder(entry, plan.tree) ||
           is_from_use(entry) || relocate::is_installer_note(entry.path);
  });
  return counted(dropped, "entry", "entries");
}

}  // namespace envpack::plan
