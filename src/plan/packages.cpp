// Which packages an environment has, and which of them the user leaves out.
#include <fmt/format.h>
#include <algorithm>

#include "base/text.hpp"
#include "plan/passes.hpp"
#include "python/bytecode.hpp"
#include "python/distribution.hpp"

namespace envpack::plan {
namespace {

/// Spark and Flink put their own copies of these first, and run on their own Java.
bool is_shadowed(const Package& package, const std::vector<Package>& packages) {
  const std::string name = python::normalize_name(package.name);
  return is_one_of(name, {"pyspark", "apache-flink-libraries"}) ||
         (name == "openjdk" && std::ranges::any_of(packages, [](const Package& other) {
            return python::normalize_name(other.name) == "pyspark";
          }));
}

void report_dependents(const Package& excluded, Plan& plan) {
  for (const conda::Record& record : plan.records) {
    if (std::ranges::count(record.depends, excluded.name) > 0 &&
        std::ranges::count(plan.packages, record.package) > 0) {
      plan.findings.push_back(
          {Code::package_needed, "", record.package.name + " needs " + excluded.name});
    }
  }
}

}  // namespace

std::string list_packages(Plan& plan) {
  for (const conda::Record& record : plan.records) plan.packages.push_back(record.package);
  python::add_distributions(plan.tree, plan.packages);
  return fmt::format("{} of conda, {} of pip", plan.records.size(),
                     plan.packages.size() - plan.records.size());
}

std::string Selection::exclude_packages(Plan& plan, std::span<const std::string> names) {
  const std::vector<Package> all = std::exchange(plan.packages, {});
  const auto is_called = [](const Package& package, std::string_view name) {
    return python::normalize_name(package.name) == python::normalize_name(trim(name));
  };
  for (const std::string& name : names) {
    if (std::ranges::none_of(all, [&](const Package& one) { return is_called(one, name); }))
      plan.findings.push_back({Code::pattern_unmatched, "", "--exclude-package " + name});
  }
  std::vector<std::int32_t> new_index;  // -1 for one that is excluded.
  for (const Package& package : all) {
    const bool stays =
        std::ranges::none_of(names, [&](const auto& name) { return is_called(package, name); });
    new_index.push_back(stays ? static_cast<std::int32_t>(plan.packages.size()) : -1);
    if (stays) plan.packages.push_back(package);
  }
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (new_index[index] >= 0) continue;
    if (index < plan.records.size()) package_files_.insert(plan.records[index].path);
    if (!is_shadowed(all[index], all)) report_dependents(all[index], plan);
  }

  const auto is_excluded = [&](const Entry* entry) {
    return entry != nullptr && entry->package >= 0 && new_index[entry->package] < 0;
  };
  for (const Entry& entry : plan.tree) {
    const auto bytecode = python::parse_bytecode_name(entry.path);
    if (is_excluded(&entry) || (bytecode && is_excluded(plan.tree.find(bytecode->source))))
      package_files_.insert(entry.path);
  }
  for (Entry& entry : plan.tree) {
    if (entry.package >= 0) entry.package = new_index[entry.package];
  }
  return counted(all.size() - plan.packages.size(), "package") + ", " +
         counted(package_files_.size(), "file");
}

void report_shadowed_packages(Plan& plan) {
  for (const Package& package : plan.packages) {
    if (!is_shadowed(package, plan.packages)) continue;
    std::uint64_t bytes = 0;
    for (const Entry& entry : plan.tree)
      bytes += entry.package == &package - plan.packages.data() ? entry.size() : 0;
    plan.findings.push_back({Code::package_shadowed, "",
                             fmt::format("{0} takes {1} MB: --exclude-package {0}", package.name,
                                         (bytes + 500'000) / 1'000'000)});
  }
}

}  // namespace envpack::plan
