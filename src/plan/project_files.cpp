// A project's folder holds more than its code: keys, notes and whatever its tools have left.
#include "base/text.hpp"
#include "plan/passes.hpp"
#include "secrets/secrets.hpp"
#include "source/git.hpp"

namespace envpack::plan {
namespace {

/// What a build writes among the sources, and git is told to ignore.
bool is_build_product(std::string_view name) {
  return contains(name, ".so.") ||
         is_one_of(name, {"version.py", "__version__.py", "_version.py"}) ||
         ends_with_any(
             name, {".so", ".pyi", ".mo", ".jar", ".c", ".cpp", ".h", "_pb2.py", "_pb2_grpc.py"});
}

bool is_scrap(std::string_view name) {
  return ends_with_any(name, {".bak", ".log", ".o", ".out", ".tmp"});
}

bool is_hidden_path(std::string_view path) {
  return path.starts_with('.') || contains(path, "/.");
}

}  // namespace

void screen_project_files(std::span<const Entry> entries, const Tree& tree, const fs::path& project,
                          Selection& selection) {
  using enum source::GitStatus;
  const fs::path top = real_path(project).value_or(project);
  std::vector<std::string> sources;
  for (const Entry& entry : entries) {
    if (entry.type != EntryType::directory && is_under(tree.source_of(entry), top.string()))
      sources.push_back(tree.source_of(entry));
  }
  const auto statuses = source::git_statuses(top, sources);
  for (const Entry& entry : entries) {
    const auto found = statuses.find(tree.source_of(entry));
    const source::GitStatus status = found == statuses.end() ? untracked : found->second;
    // A link has been replaced by its target, which may have another name.
    const std::string original =
        found == statuses.end() ? entry.path : found->first.substr(top.size() + 1);
    const std::string_view name = name_of(original);
    const bool is_doubtful = (status == ignored || (status == unknown && !name.ends_with(".py"))) &&
                             !is_build_product(name) && name != "py.typed";
    if (!secrets::private_part_of(original).empty() ||
        !secrets::private_part_of(entry.path).empty() ||
        (status != tracked && entry.type != EntryType::directory && is_hidden_path(entry.path)) ||
        (is_doubtful && is_scrap(name))) {
      selection.withhold(entry.path);
    } else if (is_doubtful) {
      selection.question(entry.path, status == ignored ? "" : "git is not there to ask");
    }
  }
}

std::string screen_own_project(const Plan& plan, Selection& selection) {
  std::vector<Entry> entries;
  for (const Entry& entry : plan.tree) {
    if (entry.package < 0 && entry.source.empty() && !entry.content &&
        !is_under_any(entry.path, {"bin", "etc", "include", "lib", "lib64", "man", "share"}) &&
        !is_one_of(entry.path, {"CACHEDIR.TAG", "lib64"}) && !contains(entry.path, "__pycache__") &&
        !contains(entry.path, ".egg-info") && secrets::private_part_of(entry.path).empty())
      entries.push_back(entry);
  }
  screen_project_files(entries, plan.tree, plan.tree.root(), selection);
  return counted(entries.size(), "entry", "entries");
}

}  // namespace envpack::plan
