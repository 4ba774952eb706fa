#pragma once

#include <span>

#include "envpack/pack.hpp"
#include "scan/inventory.hpp"

namespace envpack {

/// Decides which entries are packed. The filters must outlive it.
class Selection {
 public:
  explicit Selection(std::span<const Filter> filters);

  /// Leaves in the tree only what is to be packed. Throws if any of that cannot be read.
  void apply(Inventory& inventory);
  /// Reports the files that are missing, and the patterns that never matched.
  void report(Inventory& inventory);

 private:
  struct Rule {
    const Filter* filter;
    std::string pattern;
    bool used = false;
  };

  /// What the last filter that matches says, if any does.
  std::optional<Filter::Action> verdict(const std::string& path, bool is_directory = false);
  bool is_named(std::string_view path) const;
  bool is_wanted(const Entry& entry, Inventory& inventory);

  std::vector<Rule> rules_;
};

}  // namespace envpack
