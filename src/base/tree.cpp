#include "base/tree.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace envpack {
namespace {

std::string_view path_of(const Entry& entry) {
  return entry.path;
}

/// In order, and only the last of each path. Entries are large, so indexes are sorted instead.
std::vector<Entry> sorted_unique(std::vector<Entry> entries) {
  std::vector<std::size_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return path_of(entries[index]); });
  std::vector<Entry> result;
  result.reserve(entries.size() + 64);
  for (const std::size_t index : order) {
    if (!result.empty() && result.back().path == entries[index].path) result.pop_back();
    result.push_back(std::move(entries[index]));
  }
  return result;
}

}  // namespace

void Tree::add(std::vector<Entry> entries) {
  entries = sorted_unique(std::move(entries));
  std::set<std::string> missing_parents;
  std::string_view checked;
  for (const Entry& entry : entries) {
    if (parent_of(entry.path) == checked) continue;
    checked = parent_of(entry.path);
    for (std::string_view parent = checked; !parent.empty(); parent = parent_of(parent)) {
      if (std::ranges::binary_search(entries, parent, {}, path_of)) break;
      const Entry* known = find(parent);
      if (known != nullptr && known->type == EntryType::directory) break;
      missing_parents.emplace(parent);
    }
  }
  if (!missing_parents.empty()) {
    for (const std::string& parent : missing_parents) entries.push_back(Entry::directory(parent));
    entries = sorted_unique(std::move(entries));
  }
  if (entries_.empty()) {
    entries_ = std::move(entries);
    return;
  }

  std::vector<bool> replaced(entries_.size());
  for (const Entry& entry : entries) {
    const Entry* old = find(entry.path);
    if (old == nullptr) continue;
    replaced[index_of(*old)] = true;
    if (entry.type != EntryType::directory) mark_below(entry.path, replaced);
  }
  erase_marked(replaced);
  const auto added = entries_.insert(entries_.end(), std::make_move_iterator(entries.begin()),
                                     std::make_move_iterator(entries.end()));
  std::inplace_merge(entries_.begin(), added, entries_.end(),
                     [](const Entry& a, const Entry& b) { return a.path < b.path; });
}

std::size_t Tree::erase_if(const std::function<bool(const Entry&)>& condition) {
  std::vector<bool> marked(entries_.size());
  for (const Entry& entry : entries_) {
    if (marked[index_of(entry)] || !condition(entry)) continue;
    marked[index_of(entry)] = true;
    if (entry.type == EntryType::directory) mark_below(entry.path, marked);
  }
  return erase_marked(marked);
}

void Tree::mark_below(std::string_view directory, std::vector<bool>& marked) const {
  for (const Entry& entry : under(directory)) marked[index_of(entry)] = true;
}

std::size_t Tree::erase_marked(const std::vector<bool>& marked) {
  return std::erase_if(entries_, [&](const Entry& entry) { return marked[index_of(entry)]; });
}

const Entry* Tree::find(std::string_view path) const {
  const auto at = std::ranges::lower_bound(entries_, path, {}, path_of);
  return at != entries_.end() && at->path == path ? &*at : nullptr;
}

const std::string* Tree::link_target(std::string_view path) const {
  const Entry* entry = find(path);
  return entry != nullptr && entry->type == EntryType::symlink ? &entry->link : nullptr;
}

Resolution Tree::resolve(std::string_view path) const {
  return resolve_links(path, [this](std::string_view step) { return link_target(step); });
}

const Entry* Tree::follow(std::string_view path) const {
  const Resolution resolution = resolve(path);
  return resolution.outcome == Resolution::Outcome::inside ? find(resolution.path) : nullptr;
}

std::string Tree::read(std::string_view path) const {
  const Entry* entry = follow(path);
  if (entry == nullptr || entry->type != EntryType::file) return {};
  return entry->content ? *entry->content : read_file(source_of(*entry));
}

std::span<const Entry> Tree::under(std::string_view directory) const {
  if (directory.empty()) return entries_;
  const auto bound = [&](char after) {
    const std::string key = std::string(directory) + after;
    return std::ranges::lower_bound(entries_, std::string_view(key), {}, path_of);
  };
  return {bound('/'), bound('/' + 1)};
}

std::vector<const Entry*> Tree::children(std::string_view directory) const {
  std::vector<const Entry*> result;
  for (const Entry& entry : under(directory)) {
    if (parent_of(entry.path).size() == directory.size()) result.push_back(&entry);
  }
  return result;
}

}  // namespace envpack
