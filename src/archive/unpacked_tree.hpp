#pragma once

#include <deque>
#include <unordered_map>

#include "archive/limits.hpp"
#include "archive/reader.hpp"
#include "base/entry_path.hpp"
#include "envpack/finding.hpp"

namespace envpack::archive {

/// The tree that an archive's entries make when a sound unpacker writes them in turn. Both `unpack`
/// and `validate` learn from it where an entry lands, and whether that is safe.
class UnpackedTree {
 public:
  struct Node {
    std::string_view path;
    /// For a hard link, the file that it shares. Null for a directory that has no entry of its own.
    const StoredEntry* entry;

    EntryType type() const { return entry != nullptr ? entry->header.type : EntryType::directory; }
  };

  struct Placement {
    const Node* node = nullptr;             ///< Null if there is nothing to write.
    const Node* shared = nullptr;           ///< What a hard link shares.
    const StoredEntry* replaced = nullptr;  ///< An earlier file or link of the same name.
    std::vector<Finding> problems;          ///< Why it must not be unpacked.
  };

  UnpackedTree() = default;
  UnpackedTree(const UnpackedTree&) = delete;
  UnpackedTree& operator=(const UnpackedTree&) = delete;

  void reserve(std::size_t entries) { index_.reserve(entries); }
  /// `entry` must outlive the tree.
  Placement add(const StoredEntry& entry);

  /// In the order in which they came to exist, so each follows its parent.
  const std::deque<Node>& nodes() const { return nodes_; }
  const Node* find(std::string_view path) const;
  /// `visit` is told each node on the way, links included.
  Resolution resolve(std::string_view path,
                     const std::function<void(const Node&)>& visit = {}) const;
  const Node* follow(std::string_view path) const;

  /// The environment's directory in the archive. Usually "".
  std::string_view root() const { return root_.value_or(""); }
  /// A path from the root. Empty if it lies outside.
  std::string_view in_root(std::string_view path) const;
  const Node* follow_in_root(std::string_view path) const {
    return follow(join_path(root(), path));
  }
  /// Paths from the root.
  struct Tampering {
    std::vector<std::string> changed;  ///< Or missing. At most 1,000.
    std::vector<std::string> added;    ///< Other than by-products.
  };
  /// Compares the files with envpack's list of digests.
  Tampering compare_with(std::string_view digests) const;

 private:
  struct Unsafe {
    std::string reason;
  };

  void place(const StoredEntry& entry, Placement& placement);
  std::string_view landing_path(const std::string& name);
  std::string follow_inside(std::string_view path) const;
  const Node& put(std::string_view path, const StoredEntry* entry);
  std::string_view keep(std::string path);

  std::deque<Node> nodes_;
  std::deque<std::string> kept_paths_;  ///< Those that are not a part of any entry's name.
  std::unordered_map<std::string_view, Node*> index_;
  std::optional<std::string_view> root_;
  mutable limits::LinkBudget link_budget_;
  limits::PathBudget node_budget_;
  limits::PathBudget kept_budget_;
};

}  // namespace envpack::archive
