#pragma once

#include "envpack/pack.hpp"
#include "pack/package_selection.hpp"
#include "pack/slim.hpp"
#include "scan/inventory.hpp"

namespace envpack {

/// Decides which entries are packed. The options must outlive it.
class Selection {
 public:
  Selection(Inventory& inventory, const PackOptions& options);

  /// Leaves in the tree only what is to be packed. Throws if any of that cannot be read.
  void apply(Inventory& inventory);
  /// Reports the files that are missing, and the patterns that never matched.
  void report(Inventory& inventory);
  const std::vector<Saving>& savings() const { return savings_; }

 private:
  struct Rule {
    const Filter* filter;
    std::string pattern;
    bool used = false;
  };

  /// What the last filter that matches says, if any does.
  std::optional<Filter::Action> verdict(const std::string& path, bool is_directory = false);
  bool is_named(std::string_view path) const;
  bool is_wanted(Entry& entry, Inventory& inventory);
  bool is_spared(const Entry& entry);

  std::vector<Rule> rules_;
  ExcludedPackages packages_;
  std::optional<Slimmer> slimmer_;
  std::vector<Saving> savings_;
};

}  // namespace envpack
