#include "pack/selection.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <algorithm>

#include "base/text.hpp"

namespace envpack {
namespace {

/// A pattern as conda-pack reads it, with Python's fnmatch, in the dialect of the C library.
std::string c_pattern(std::string_view pattern) {
  pattern = trim(pattern);
  while (pattern.starts_with("./")) pattern.remove_prefix(2);
  return replace_all(pattern, "[^", "[[.^.]") + (pattern.ends_with('/') ? "*" : "");
}

bool holds_passwords(std::string_view path) {
  return is_one_of(path.substr(0, path.find('/')),
                   {".condarc", "condarc", "condarc.d", ".mambarc", "pip.conf", ".netrc", ".pypirc",
                    "uv.toml", ".env"});
}

bool matches_pattern(const std::string& pattern, const std::string& path) {
  return ::fnmatch(pattern.c_str(), path.c_str(), FNM_NOESCAPE) == 0;
}

}  // namespace

Selection::Selection(Inventory& inventory, const PackOptions& options)
    : packages_(inventory, options.exclude_packages) {
  if (options.slim) slimmer_.emplace(inventory, options.threads);
  for (const Filter& filter : options.filters)
    rules_.push_back({&filter, c_pattern(filter.pattern)});
}

std::optional<Filter::Action> Selection::verdict(const std::string& path, bool is_directory) {
  std::optional<Filter::Action> action;
  for (Rule& rule : rules_) {
    if (matches_pattern(rule.pattern, path) ||
        (is_directory && matches_pattern(rule.pattern, path + "/"))) {
      rule.used = true;
      action = rule.filter->action;
    }
  }
  return action;
}

// A wildcard meant for other files must not bring a password along.
bool Selection::is_named(std::string_view path) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return rule.filter->action == Filter::Action::include &&
           rule.pattern.starts_with(path.substr(0, path.find('/')));
  });
}

bool Selection::is_spared(const Entry& entry) {
  const std::string_view what = packages_.own(entry) ? "excluded packages"
                                : slimmer_           ? slimmer_->class_of(entry.path)
                                                     : "";
  if (what.empty()) return false;
  auto saving = std::ranges::find(savings_, what, &Saving::what);
  if (saving == savings_.end()) saving = savings_.insert(saving, {std::string(what)});
  ++saving->files;
  saving->bytes += entry.size();
  return true;
}

bool Selection::is_wanted(Entry& entry, Inventory& inventory) {
  const auto action = verdict(entry.path, entry.type == EntryType::directory);
  if (action == Filter::Action::exclude || (!action && is_spared(entry))) return false;
  if (slimmer_) entry.strip_debug = !action;
  if (holds_passwords(entry.path) && !is_named(entry.path)) {
    inventory.findings.push_back({Code::settings_left_out, entry.path});
    return false;
  }
  if (entry.type == EntryType::special) {
    inventory.findings.push_back({Code::special_file_skipped, entry.path});
    return false;
  }
  if (entry.error_number != 0)
    throw file_error("read", inventory.source_of(entry), entry.error_number);
  return true;
}

void Selection::report(Inventory& inventory) {
  std::vector<std::string>& missing = inventory.missing;
  std::erase_if(missing, [&](const std::string& path) {
    return verdict(path) == Filter::Action::exclude ||
           (slimmer_ && !slimmer_->class_of(path).empty());
  });
  std::ranges::sort(missing);
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
  if (!missing.empty()) {
    inventory.findings.push_back(
        {Code::files_missing, missing[0],
         missing.size() == 1 ? "" : fmt::format("and {} more", missing.size() - 1)});
  }
  for (const Rule& rule : rules_) {
    if (rule.used) continue;
    const bool excludes = rule.filter->action == Filter::Action::exclude;
    inventory.findings.push_back(
        {Code::pattern_unmatched, "",
         fmt::format("--{} {}", excludes ? "exclude" : "include", rule.filter->pattern)});
  }
  std::erase_if(inventory.bundled,
                [&](const Bundled& item) { return inventory.tree.find(item.path) == nullptr; });
}

void Selection::apply(Inventory& inventory) {
  Tree& tree = inventory.tree;
  // Filters choose files and empty directories. Other directories stay for the sake of those.
  std::vector<bool> kept(tree.size());
  std::string_view kept_parent;
  for (Entry& entry : tree) {
    if (entry.type == EntryType::directory && !tree.under(entry.path).empty()) continue;
    if (!is_wanted(entry, inventory)) continue;
    kept[tree.index_of(entry)] = true;
    if (parent_of(entry.path) == kept_parent) continue;
    kept_parent = parent_of(entry.path);
    for (std::string_view parent = kept_parent; !parent.empty(); parent = parent_of(parent)) {
      const Entry& directory = *tree.find(parent);
      if (kept[tree.index_of(directory)]) break;
      if (directory.error_number != 0) {
        throw file_error("read", inventory.source_of(directory), directory.error_number);
      }
      kept[tree.index_of(directory)] = true;
    }
  }
  tree.erase_if([&](const Entry& entry) { return !kept[tree.index_of(entry)]; });
}

}  // namespace envpack
