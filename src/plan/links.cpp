#include "base/text.hpp"
#include "plan/passes.hpp"
#include "python/layout.hpp"

namespace envpack::plan {
namespace {

std::optional<std::string> target_in_tree(const Entry& link, const Plan& plan) {
  const fs::path directory = fs::path(plan.tree.source_of(link)).parent_path();
  const fs::path target = absolute_path(link.link[0] == '/' ? link.link : directory / link.link);
  // The last name is resolved last: a link to lib/libz.so.1 should go on naming the version link.
  const auto real_parent = real_path(target.parent_path());
  for (const fs::path& candidate : {target, real_parent ? *real_parent / target.filename() : target,
                                    real_path(target).value_or(target)}) {
    auto path = plan.build_prefixes.entry_named_by(candidate.string());
    if (!path || *path == link.path) continue;
    // What is on disk but not in the tree (pkgs/, say) is outside the archive.
    const Resolution parent = plan.tree.resolve(parent_of(*path));
    const bool listed = plan.tree.find(join_path(parent.path, name_of(*path))) != nullptr;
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

std::size_t make_links_relative(Plan& plan) {
  std::size_t count = 0;
  for (Entry& entry : plan.tree) {
    if (entry.error_number != 0 || !leaves_tree(entry, plan.tree)) continue;
    if (const auto target = target_in_tree(entry, plan)) {
      entry.link = relative_path(parent_of(entry.path), *target);
      ++count;
    }
  }
  return count;
}

std::size_t embed_package_links(Tree& tree) {
  const Resolution interpreter = tree.resolve(python::find_layout(tree).interpreter);
  std::size_t count = 0;
  for (Entry& entry : tree) {
    if (!leaves_tree(entry, tree)) continue;
    const bool is_interpreter = entry.path == interpreter.path;
    if (!is_interpreter && (entry.package < 0 || !leads_to_same_path(entry))) continue;
    const std::string source = tree.source_of(entry);
    if (!is_file(source)) continue;
    const Entry content = Entry::copy_of(entry.path, source);
    entry.type = content.type;
    entry.executable = content.executable;
    entry.identity = content.identity;
    entry.source = content.source;
    entry.link.clear();
    ++count;
  }
  return count;
}

}  // namespace

std::string resolve_links(Plan& plan, bool may_read_outside) {
  const std::size_t relative = make_links_relative(plan);
  const std::size_t embedded = may_read_outside ? embed_package_links(plan.tree) : 0;
  return counted(relative, "link") + " made relative, " + std::to_string(embedded) +
         " replaced by a package's file";
}

}  // namespace envpack::plan
