#include "scan/links.hpp"

#include "base/text.hpp"
#include "relocate/prefix_matcher.hpp"
#include "scan/python_layout.hpp"

namespace envpack {
namespace {

std::optional<std::string> target_in_tree(const Entry& link, const Inventory& inventory,
                                          const PrefixMatcher& prefixes) {
  const fs::path directory = fs::path(inventory.source_of(link)).parent_path();
  const fs::path target = absolute_path(link.link[0] == '/' ? link.link : directory / link.link);
  // The last name is resolved last: a link to lib/libz.so.1 should go on naming the version link.
  const auto real_parent = real_path(target.parent_path());
  for (const fs::path& candidate : {target, real_parent ? *real_parent / target.filename() : target,
                                    real_path(target).value_or(target)}) {
    auto path = prefixes.entry_named_by(candidate.string());
    if (!path || *path == link.path) continue;
    // What is on disk but not in the tree (pkgs/, say) is outside the archive.
    const Resolution parent = inventory.tree.resolve(parent_of(*path));
    const bool listed = inventory.tree.find(join_path(parent.path, name_of(*path))) != nullptr;
    if (path->empty() || listed || !real_path(candidate)) return path;
  }
  return std::nullopt;
}

/// A cache holds a file under the same path as the environment does, from the package's root.
bool leads_to_same_path(const Entry& link) {
  constexpr std::string_view kSite = "/site-packages/";
  std::string_view tail = link.path;
  if (const std::size_t at = tail.find(kSite); at != npos) tail.remove_prefix(at + kSite.size());
  if (tail.starts_with("bin/") && contains(link.link, "/python-scripts/")) tail.remove_prefix(4);
  return link.link.ends_with("/" + std::string(tail));
}

/// Whether this link itself leads out of the tree, and not merely to another that does.
bool leaves_tree(const Entry& link, const Tree& tree) {
  if (link.type != EntryType::symlink) return false;
  const Resolution resolution = tree.resolve(link.path);
  return resolution.outcome == Resolution::Outcome::outside && resolution.path == link.path;
}

}  // namespace

void make_links_relative(Inventory& inventory) {
  const PrefixMatcher prefixes(inventory.spellings);
  for (Entry& entry : inventory.tree) {
    if (entry.error_number != 0 || !leaves_tree(entry, inventory.tree)) continue;
    if (const auto target = target_in_tree(entry, inventory, prefixes)) {
      entry.link = relative_path(parent_of(entry.path), *target);
    }
  }
}

void embed_package_links(Inventory& inventory) {
  const Resolution interpreter = inventory.tree.resolve(find_interpreter_name(inventory.tree));
  for (Entry& entry : inventory.tree) {
    if (!leaves_tree(entry, inventory.tree)) continue;
    const bool is_interpreter = entry.path == interpreter.path;
    if (!is_interpreter && (entry.package < 0 || !leads_to_same_path(entry))) continue;
    const std::string source = inventory.source_of(entry);
    if (!is_file(source)) continue;
    const Entry content = Entry::copy_of(entry.path, source);
    entry.type = content.type;
    entry.executable = content.executable;
    entry.identity = content.identity;
    entry.source = content.source;
    entry.link.clear();
  }
}

}  // namespace envpack
