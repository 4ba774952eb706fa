// Which packages an environment has, and which of them the user leaves out.
#include <fmt/format.h>
#include <algorithm>

#include "base/text.hpp"
#include "cluster/targets.hpp"
#include "plan/passes.hpp"
#include "python/bytecode.hpp"
#include "python/distribution.hpp"

namespace envpack::plan {
namespace {

bool is_called(std::string_view package, std::string_view name) {
  return python::normalize_name(package) == python::normalize_name(trim(name));
}

bool is_shadowed(const Package& package, const std::vector<Package>& packages) {
  const auto is_pyspark = [](const Package& other) { return is_called(other.name, "pyspark"); };
  return cluster::is_provided_by_cluster(python::normalize_name(package.name)) &&
         package.name != "py4j" &&
         (package.name != "openjdk" || std::ranges::any_of(packages, is_pyspark));
}

/// Adds what has been put into the directories of site-packages that only excluded packages use.
/// Python would still import such a directory.
void add_strays(const Tree& tree, std::set<std::string>& excluded) {
  const auto is_owned = [](const Entry& entry) { return entry.package >= 0; };
  const auto stays = [&](const Entry& entry) {
    return is_owned(entry) && !excluded.contains(entry.path);
  };
  for (const std::string& site : python::site_directories(tree)) {
    for (const Entry* top : tree.children(site)) {
      const auto entries = tree.under(top->path);
      if (name_of(top->path) == "__pycache__" || std::ranges::any_of(entries, stays) ||
          !excluded.contains(top->path + "/__init__.py"))
        continue;
      for (const Entry& entry : entries) excluded.insert(entry.path);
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

bool Selection::excludes_package(std::string_view name) const {
  return std::ranges::any_of(options_.exclude_packages,
                             [&](const std::string& given) { return is_called(name, given); });
}

std::string Selection::exclude_packages(Plan& plan) {
  const std::vector<Package> all = std::exchange(plan.packages, {});
  for (const std::string& name : options_.exclude_packages) {
    if (std::ranges::none_of(all, [&](const Package& one) { return is_called(one.name, name); }))
      plan.findings.push_back({Code::pattern_unmatched, "", "--exclude-package " + name});
  }
  std::vector<std::int32_t> new_index;  // -1 for one that is excluded.
  for (const Package& package : all) {
    const bool stays = !excludes_package(package.name);
    new_index.push_back(stays ? static_cast<std::int32_t>(plan.packages.size()) : -1);
    if (stays) plan.packages.push_back(package);
  }
  for (std::size_t index = 0; index < plan.records.size(); ++index) {
    if (new_index[index] < 0) package_files_.insert(plan.records[index].path);
  }
  // A file stays while any of its owners does.
  for (const auto& [path, owner] : plan.tree.earlier_owners()) {
    Entry* entry = plan.tree.find(path);
    if (entry != nullptr && entry->package >= 0 && new_index[entry->package] < 0)
      entry->package = owner;
  }

  const auto is_excluded = [&](const Entry* entry) {
    return entry != nullptr && entry->package >= 0 && new_index[entry->package] < 0;
  };
  for (const Entry& entry : plan.tree) {
    const auto bytecode = python::parse_bytecode_name(entry.path);
    const Entry* source = bytecode ? plan.tree.find(bytecode->source) : nullptr;
    if (is_excluded(source != nullptr ? source : &entry)) package_files_.insert(entry.path);
  }
  add_strays(plan.tree, package_files_);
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
