#include "plan/selection.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <algorithm>

#include "base/text.hpp"

namespace envpack::plan {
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

Selection::Selection(const std::vector<Filter>& filters) {
  for (const Filter& filter : filters) rules_.push_back({filter, c_pattern(filter.pattern)});
}

std::string Selection::slim(const Plan& plan, unsigned threads) {
  return counted(slimmer_.emplace(plan, threads).unused_test_suites(), "unused test suite");
}

std::optional<Filter::Action> Selection::last_match(const std::string& path,
                                                    bool is_directory) const {
  std::optional<Filter::Action> action;
  for (const Rule& rule : rules_) {
    if (matches_pattern(rule.pattern, path) ||
        (is_directory && matches_pattern(rule.pattern, path + "/"))) {
      rule.has_matched = true;
      action = rule.filter.action;
    }
  }
  return action;
}

// A file that may hold passwords needs this, so that a wildcard for other files cannot bring it in.
bool Selection::is_included_by_name(std::string_view path) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return rule.filter.action == Filter::Action::include &&
           rule.pattern.starts_with(path.substr(0, path.find('/')));
  });
}

std::string_view Selection::saving_for(const std::string& path) const {
  if (package_files_.contains(path)) return "excluded packages";
  return slimmer_ ? slimmer_->class_of(path) : "";
}

bool Selection::keeps(const std::string& path) const {
  const auto action = last_match(path);
  return action ? action == Filter::Action::include : saving_for(path).empty();
}

bool Selection::decide(Entry& entry, Plan& plan) const {
  const auto action = last_match(entry.path, entry.type == EntryType::directory);
  if (action == Filter::Action::exclude) return false;
  if (const std::string_view what = action ? "" : saving_for(entry.path); !what.empty()) {
    auto saving = std::ranges::find(plan.savings, what, &Saving::what);
    if (saving == plan.savings.end()) saving = plan.savings.insert(saving, {std::string(what)});
    ++saving->files;
    saving->bytes += entry.size();
    return false;
  }
  if (slimmer_) entry.strip_debug = !action;
  if (holds_passwords(entry.path) && !is_included_by_name(entry.path)) {
    plan.findings.push_back({Code::settings_left_out, entry.path});
    return false;
  }
  if (entry.type == EntryType::special) {
    plan.findings.push_back({Code::special_file_skipped, entry.path});
    return false;
  }
  if (entry.error_number != 0)
    throw file_error("read", plan.tree.source_of(entry), entry.error_number);
  return true;
}

void Selection::report(Plan& plan, std::vector<std::string> missing) const {
  std::erase_if(missing, [&](const std::string& path) {
    return last_match(path) == Filter::Action::exclude ||
           (slimmer_ && !slimmer_->class_of(path).empty());
  });
  std::ranges::sort(missing);
  missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
  if (!missing.empty())
    plan.findings.push_back({Code::files_missing, missing[0], and_more(missing.size())});
  for (const Rule& rule : rules_) {
    if (rule.has_matched) continue;
    const bool excludes = rule.filter.action == Filter::Action::exclude;
    plan.findings.push_back(
        {Code::pattern_unmatched, "",
         fmt::format("--{} {}", excludes ? "exclude" : "include", rule.filter.pattern)});
  }
  std::erase_if(plan.bundled,
                [&](const Bundled& item) { return plan.tree.find(item.path) == nullptr; });
}

std::string Selection::apply(Plan& plan, std::vector<std::string> missing) {
  Tree& tree = plan.tree;
  // Filters choose files and empty directories. Other directories stay for the sake of those.
  std::vector<bool> kept(tree.size());
  std::string_view kept_parent;
  for (Entry& entry : tree) {
    if (entry.type == EntryType::directory && !tree.under(entry.path).empty()) continue;
    if (!decide(entry, plan)) continue;
    kept[tree.index_of(entry)] = true;
    if (parent_of(entry.path) == kept_parent) continue;
    kept_parent = parent_of(entry.path);
    for (std::string_view parent = kept_parent; !parent.empty(); parent = parent_of(parent)) {
      const Entry& directory = *tree.find(parent);
      if (kept[tree.index_of(directory)]) break;
      if (directory.error_number != 0) {
        throw file_error("read", plan.tree.source_of(directory), directory.error_number);
      }
      kept[tree.index_of(directory)] = true;
    }
  }
  const std::size_t dropped =
      tree.erase_if([&](const Entry& entry) { return !kept[tree.index_of(entry)]; });
  report(plan, std::move(missing));
  report_shadowed_packages(plan);
  return counted(tree.size(), "entry", "entries") + " kept, " + std::to_string(dropped) +
         " left out";
}

}  // namespace envpack::plan
