#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/entry.hpp"
#include "base/entry_path.hpp"
#include "base/file.hpp"

namespace envpack {

/// Entries in bytewise order of path, each path once, and each with its parent directories.
/// Adding or erasing invalidates pointers to entries.
class Tree {
 public:
  /// `root` is the directory on disk that holds the entries with no source of their own.
  explicit Tree(fs::path root = {}) : root_(std::move(root)) {}
  const fs::path& root() const { return root_; }
  std::string source_of(const Entry& entry) const {
    return entry.source.empty() ? root_.string() + "/" + entry.path : entry.source;
  }
  /// The content of a file of metadata. Empty if there is none, or its link leaves the tree.
  std::string read(std::string_view path) const;

  /// A new entry replaces whatever has its path, with all below it unless both are directories.
  /// Among the new ones, the last wins.
  void add(std::vector<Entry> entries);
  void add(Entry entry) { add(std::vector<Entry>{std::move(entry)}); }
  /// Also erases what lies below an erased directory. Returns how many went.
  std::size_t erase_if(const std::function<bool(const Entry&)>& condition);

  /// Makes a package the entry's `package`, and remembers any that had it before.
  void add_owner(Entry& entry, std::int32_t package) {
    if (entry.package >= 0 && entry.package != package)
      earlier_owners_.emplace_back(entry.path, entry.package);
    entry.package = package;
  }
  const std::vector<std::pair<std::string, std::int32_t>>& earlier_owners() const {
    return earlier_owners_;
  }

  const Entry* find(std::string_view path) const;
  Entry* find(std::string_view path) { return const_cast<Entry*>(std::as_const(*this).find(path)); }
  /// Null unless there is a symlink at that path.
  const std::string* link_target(std::string_view path) const;
  Resolution resolve(std::string_view path) const;
  /// What a path leads to, through any links that stay inside.
  const Entry* follow(std::string_view path) const;
  /// Everything below a directory, at any depth.
  std::span<const Entry> under(std::string_view directory) const;
  std::vector<const Entry*> children(std::string_view directory) const;

  std::size_t size() const { return entries_.size(); }
  const Entry& operator[](std::size_t index) const { return entries_[index]; }
  std::size_t index_of(const Entry& entry) const {
    return static_cast<std::size_t>(&entry - entries_.data());
  }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  /// For changing anything but paths.
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

 private:
  std::size_t erase_marked(const std::vector<bool>& marked);
  void mark_below(std::string_view directory, std::vector<bool>& marked) const;

  fs::path root_;
  std::vector<Entry> entries_;
  std::vector<std::pair<std::string, std::int32_t>> earlier_owners_;
};

}  // namespace envpack
