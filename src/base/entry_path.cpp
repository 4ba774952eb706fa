#include "base/entry_path.hpp"

#include <vector>

#include "base/text.hpp"

namespace envpack {

std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == npos ? 0 : slash);
}

std::string_view name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string join_path(std::string_view directory, std::string_view name) {
  std::string path;
  path.reserve(directory.size() + 1 + name.size());
  path += directory;
  if (!directory.empty() && !name.empty()) path += '/';
  path += name;
  return path;
}

bool is_under(std::string_view path, std::string_view directory) {
  if (directory.empty()) return !path.empty();
  return path.size() > directory.size() && path[directory.size()] == '/' &&
         path.starts_with(directory);
}

bool is_under_any(std::string_view path, std::initializer_list<std::string_view> directories) {
  return std::ranges::any_of(directories,
                             [&](std::string_view directory) { return is_under(path, directory); });
}

std::string relative_path(std::string_view from_directory, std::string_view to) {
  std::string way;
  while (!from_directory.empty() && from_directory != to && !is_under(to, from_directory)) {
    way = join_path(way, "..");
    from_directory = parent_of(from_directory);
  }
  to.remove_prefix(from_directory.size());
  way = join_path(way, to.substr(to.starts_with('/') ? 1 : 0));
  return way.empty() ? "." : way;
}

std::optional<std::string> normalize_path(std::string_view path) {
  Resolution resolution = resolve_links(path, [](std::string_view) { return nullptr; });
  if (resolution.outcome != Resolution::Outcome::inside) return std::nullopt;
  return std::move(resolution.path);
}

Resolution resolve_links(std::string_view path, const LinkTarget& link_target) {
  constexpr int kKernelLinkLimit = 40;
  std::vector<std::string_view> pending;
  const auto push = [&](std::string_view more) {
    const std::vector<std::string_view> names = split(more, '/');
    pending.insert(pending.end(), names.rbegin(), names.rend());
  };
  push(path);
  std::string reached;
  std::string last_link;
  for (int links = 0; !pending.empty();) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      if (reached.empty()) return {Resolution::Outcome::outside, last_link};
      reached.resize(parent_of(reached).size());
      continue;
    }
    if (!reached.empty()) reached += '/';
    reached += name;
    const std::string* target = link_target(reached);
    if (target == nullptr) continue;
    last_link = reached;
    if (target->starts_with('/')) return {Resolution::Outcome::outside, last_link};
    if (++links > kKernelLinkLimit) return {Resolution::Outcome::loop, last_link};
    reached.resize(parent_of(reached).size());
    push(*target);
  }
  return {Resolution::Outcome::inside, reached};
}

}  // namespace envpack
