// Which packages an environment has, and which of them the user leaves out.
#include <fmt/format.h>
#include <algorithm>

#include "base/text.hpp"
#include "plan/passes.hpp"
#include "python/bytecode.hpp"
#include "python/distribution.hpp"

namespace envpack::plan {
namespace {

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
  return dropped_packages_.contains(python::normalize_name(name)) ||
         std::ranges::any_of(options_.exclude_packages, [&](const std::string& pattern) {
           return matches_package(pattern, name);
         });
}

std::string Selection::exclude_packages(Plan& plan) {
  const std::vector<bool> stays = choose_packages(plan, options_);
  const std::vector<Package> all = std::exchange(plan.packages, {});
  std::vector<std::int32_t> new_index;  // -1 for one that is excluded.
  for (const Package& package : all) {
    const bool is_kept = stays[new_index.size()];
    new_index.push_back(is_kept ? static_cast<std::int32_t>(plan.packages.size()) : -1);
    if (is_kept) plan.packages.push_back(package);
    if (!is_kept) dropped_packages_.insert(python::normalize_name(package.name));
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

}  // namespace envpack::plan
