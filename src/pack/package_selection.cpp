#include "pack/package_selection.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/text.hpp"
#include "relocate/bytecode.hpp"
#include "scan/distribution.hpp"

namespace envpack {
namespace {

/// Spark and Flink put their own copies of these first, and run on their own Java.
bool is_shadowed(std::string_view name, const std::vector<Package>& packages) {
  const auto has = [&](std::string_view other) {
    return std::ranges::any_of(
        packages, [&](const Package& package) { return canonical_name(package.name) == other; });
  };
  return is_one_of(name, {"pyspark", "apache_flink_libraries"}) ||
         (name == "openjdk" && has("pyspark"));
}

}  // namespace

ExcludedPackages::ExcludedPackages(Inventory& inventory, std::span<const std::string> names) {
  if (names.empty()) return;
  const std::vector<Package> packages = std::exchange(inventory.environment.packages, {});
  std::vector<bool> excluded(packages.size());
  for (const std::string& name : names) {
    bool found = false;
    for (std::size_t index = 0; index < packages.size(); ++index) {
      if (canonical_name(packages[index].name) == canonical_name(trim(name)))
        found = excluded[index] = true;
    }
    if (!found)
      inventory.findings.push_back({Code::pattern_unmatched, "", "--exclude-package " + name});
  }
  std::vector<std::int32_t> new_index(packages.size(), -1);
  for (std::size_t index = 0; index < packages.size(); ++index) {
    const Package& package = packages[index];
    if (excluded[index]) {
      paths_.push_back(
          fmt::format("conda-meta/{}-{}-{}.json", package.name, package.version, package.build));
    } else {
      new_index[index] = static_cast<std::int32_t>(inventory.environment.packages.size());
      inventory.environment.packages.push_back(package);
    }
  }
  for (std::size_t index = 0; index < packages.size(); ++index) {
    const auto [first, last] = inventory.dependents.equal_range(packages[index].name);
    for (auto at = first;
         excluded[index] && at != last && !is_shadowed(canonical_name(at->first), packages); ++at) {
      if (std::ranges::count(inventory.environment.packages, at->second, &Package::name) == 0)
        continue;
      inventory.findings.push_back(
          {Code::package_needed, "", fmt::format("{} needs {}", at->second, at->first)});
    }
  }

  const auto is_excluded = [&](const Entry* entry) {
    return entry != nullptr && entry->package >= 0 &&
           excluded[static_cast<std::size_t>(entry->package)];
  };
  for (const Entry& entry : inventory.tree) {
    const auto bytecode = parse_bytecode_name(entry.path);
    if (is_excluded(&entry) || (bytecode && is_excluded(inventory.tree.find(bytecode->source))))
      paths_.push_back(entry.path);
  }
  std::ranges::sort(paths_);
  for (Entry& entry : inventory.tree) {
    if (entry.package >= 0) entry.package = new_index[static_cast<std::size_t>(entry.package)];
  }
}

bool ExcludedPackages::own(const Entry& entry) const {
  return std::ranges::binary_search(paths_, entry.path);
}

void report_shadowed_packages(Inventory& inventory) {
  const std::vector<Package>& packages = inventory.environment.packages;
  for (std::size_t index = 0; index < packages.size(); ++index) {
    if (!is_shadowed(canonical_name(packages[index].name), packages)) continue;
    std::uint64_t bytes = 0;
    for (const Entry& entry : inventory.tree)
      bytes += entry.package == static_cast<std::int32_t>(index) ? entry.size() : 0;
    inventory.findings.push_back(
        {Code::package_shadowed, "",
         fmt::format("{0} takes {1} MB: --exclude-package {0}", packages[index].name,
                     (bytes + 500'000) / 1'000'000)});
  }
}

}  // namespace envpack
