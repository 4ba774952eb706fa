#pragma once

#include "archive/manifest.hpp"
#include "archive/unpacked_tree.hpp"
#include "envpack/environment.hpp"
#include "python/dependencies.hpp"
#include "python/layout.hpp"
#include "validate/facts.hpp"

namespace envpack::validation {

using Node = archive::UnpackedTree::Node;

/// An archive as it would be once unpacked, and the environment that this holds.
class Contents : public archive::UnpackedTree {
 public:
  /// A project's packages are added to the base's, as Python sees them. Both must outlive it.
  explicit Contents(const Facts& facts, const Contents* project = nullptr);

  /// Its own if it is a base, or that of its base if it is a project. Otherwise empty.
  std::string base_id() const;
  /// Whether a path from the root came from the project.
  bool is_from_project(std::string_view path) const {
    return project_ != nullptr && project_->find(path) != nullptr;
  }

  const std::optional<archive::Manifest>& manifest() const { return manifest_; }
  /// What is wrong with the entries themselves: unsafe, repeated or out of order.
  const std::vector<Finding>& findings() const { return findings_; }

  /// The Python of the installation at `prefix` in the archive. Its paths start from there.
  python::Layout python_at(std::string_view prefix) const;
  /// The path in the archive by which its Python is best started. Empty if it has none.
  std::string interpreter() const;
  /// From envpack's manifest, or else from the files.
  Environment environment() const;
  std::vector<const conda::Record*> conda_records() const;
  python::Dependencies distributions() const;

 private:
  std::optional<archive::Manifest> manifest_;
  std::vector<Finding> findings_;
  const Contents* project_;
};

/// For a node of Contents that has an entry.
const EntryFacts& facts_of(const Node& node);
/// For any node of Contents.
const ContentFacts& content_of(const Node& node);

}  // namespace envpack::validation
