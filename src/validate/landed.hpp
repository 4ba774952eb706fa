#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "archive/limits.hpp"
#include "archive/manifest.hpp"
#include "base/entry_path.hpp"
#include "envpack/finding.hpp"
#include "validate/facts.hpp"

namespace envpack {

/// The tree that an archive's entries make when a sound unpacker has written them in turn.
class Landed {
 public:
  struct Node {
    std::string_view path;
    const EntryFacts*
        entry;  ///< For a hard link, the file that it shares. Null for an implied directory.

    EntryType type() const { return entry != nullptr ? entry->header.type : EntryType::directory; }
    const ContentFacts& content() const;
  };

  /// `facts` must outlive it.
  explicit Landed(const Facts& facts);
  Landed(const Landed&) = delete;
  Landed& operator=(const Landed&) = delete;

  /// In the order of their first entries.
  const std::deque<Node>& nodes() const { return nodes_; }
  const Node* find(std::string_view path) const;
  /// `visit` is told each node on the way, links included.
  Resolution resolve(std::string_view path,
                     const std::function<void(const Node&)>& visit = {}) const;
  const Node* follow(std::string_view path) const;

  /// The environment's directory in the archive. Usually "".
  const std::string& root() const { return root_; }
  /// A path from the root. Empty if it lies outside.
  std::string_view in_root(std::string_view path) const;
  const Node* follow_in_root(std::string_view path) const { return follow(join_path(root_, path)); }
  const std::optional<Manifest>& manifest() const { return manifest_; }

  /// What is wrong with the entries themselves: unsafe, repeated or out of order.
  const std::vector<Finding>& findings() const { return findings_; }

 private:
  void add(const EntryFacts& entry);
  std::optional<std::string_view> place(const std::string& name, const std::string& blamed);
  void put(std::string_view path, const EntryFacts* entry);
  std::string_view keep(std::string path);

  const Facts& facts_;
  std::deque<Node> nodes_;
  std::deque<std::string> spelled_;  ///< Paths that are not a part of any entry's name.
  std::unordered_map<std::string_view, Node*> index_;
  std::string root_;
  std::optional<Manifest> manifest_;
  std::vector<Finding> findings_;
  mutable limits::LinkBudget budget_;
  limits::PathBudget paths_;
  limits::PathBudget spelled_paths_;
};

}  // namespace envpack
