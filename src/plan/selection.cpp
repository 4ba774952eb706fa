#include "plan/selection.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/quote.hpp"
#include "base/text.hpp"
#include "elf/libraries.hpp"
#include "python/bytecode.hpp"
#include "secrets/secrets.hpp"

namespace envpack::plan {
namespace {

/// A pattern as conda-pack reads it, with Python's fnmatch, in the dialect of the C library.
std::string c_pattern(std::string_view pattern) {
  pattern = trim(pattern);
  while (pattern.starts_with("./")) pattern.remove_prefix(2);
  return replace_all(pattern, "[^", "[[.^.]") + (pattern.ends_with('/') ? "*" : "");
}

bool matches_any(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return matches_pattern(std::string(trim(pattern)), name);
  });
}

/// Whether a change to the file would be noticed: OpenSSL's FIPS module has its checksum in a
/// settings file, and others have one beside them.
bool checks_its_own_bytes(const std::string& path, const Tree& tree) {
  const std::string_view name = name_of(path);
  const std::string stem =
      path.substr(0, path.size() - name.size() + std::min(name.find(".so"), name.size()));
  return name == "fips.so" || tree.find(stem + ".chk") != nullptr ||
         tree.find(path + ".hmac") != nullptr || tree.find(path + ".sig") != nullptr ||
         tree.find(join_path(parent_of(path), fmt::format(".{}.hmac", name))) != nullptr;
}

Strip strip_for(const Entry& entry, const Tree& tree, bool is_slim) {
  const std::string_view name = name_of(entry.path);
  const bool may_be_native = entry.executable || contains(name, ".so") || !contains(name, '.');
  if (entry.type != EntryType::file || !may_be_native || name.ends_with(".debug") ||
      contains(entry.path, "lib/debug/") || checks_its_own_bytes(entry.path, tree))
    return Strip::nothing;
  // Java's tools and valgrind look up symbols that these files do not export.
  const bool needs_symbols =
      name == "libjvm.so" || contains(entry.path, "valgrind") || elf::is_in_sysroot(entry.path);
  return is_slim && !needs_symbols ? Strip::symbol_table : Strip::debug_sections;
}

Finding question_about(const std::string& path, const std::string& reason) {
  Finding finding{Code::git_ignored, path, reason};
  finding.fix = fmt::format("leave it out with --exclude {0}, or pack it with --include {0}",
                            shell_quote(path));
  return finding;
}

}  // namespace

Selection::Selection(const Tree& tree, const Options& options) : tree_(tree), options_(options) {
  for (const Filter& filter : options.filters)
    rules_.push_back({filter, c_pattern(filter.pattern)});
}

bool Selection::excludes_variable(const std::string& name) const {
  return matches_any(options_.exclude_variables, name);
}

bool Selection::includes_variable(const std::string& name) const {
  return matches_any(options_.include_variables, name);
}

std::string Selection::slim(Plan& plan, unsigned threads) {
  const Toolchain toolchain = find_toolchain(plan, *this);
  if (!toolchain.reason.empty() && plan.part != archive::Part::project)
    plan.findings.push_back({Code::kept_for_compiler, "", toolchain.reason});
  Slimmer& slimmer = slimmer_.emplace(plan, toolchain, threads);
  // A compiler may link to any library, and so may the next version of a base's project.
  if (!toolchain.has_compiler && plan.part == archive::Part::whole)
    slimmer.drop_libraries(unused_libraries(plan, *this, threads));
  return counted(slimmer.unused_test_suites(), "unused test suite");
}

std::optional<Filter::Action> Selection::last_match(const std::string& path,
                                                    bool is_directory) const {
  std::optional<Filter::Action> action;
  for (const Rule& rule : rules_) {
    if (rule.filter.pattern == path || matches_pattern(rule.pattern, path) ||
        (is_directory && matches_pattern(rule.pattern, path + "/"))) {
      rule.has_matched = true;
      action = rule.filter.action;
    }
  }
  return action;
}

std::string_view Selection::private_part(const std::string& path, bool is_installed) const {
  std::string_view part = withheld_.contains(path) ? path : std::string_view();
  if (!is_installed && part.empty()) part = secrets::private_part_of(path);
  if (part.empty()) return {};
  // It takes the name itself, so that a wildcard for other files cannot bring this one in.
  const bool is_named =
      is_asked_for(path) && std::ranges::any_of(rules_, [&](const Rule& rule) {
        return rule.filter.action == Filter::Action::include &&
               contains(rule.filter.pattern, name_of(part)) &&
               (rule.filter.pattern == path || matches_pattern(rule.pattern, path));
      });
  return is_named ? "" : part;
}

// Bytecode that lies beside its source is imported without it.
bool Selection::has_lost_its_source(const std::string& path) const {
  const auto bytecode = python::parse_bytecode_name(path);
  return bytecode && bytecode->tag.empty() && tree_.find(bytecode->source) != nullptr &&
         !keeps(bytecode->source);
}

std::string_view Selection::saving_for(const std::string& path) const {
  if (package_files_.contains(path)) return "excluded packages";
  return slimmer_ ? slimmer_->class_of(path) : "";
}

bool Selection::keeps(const std::string& path) const {
  const auto action = last_match(path);
  if (action ? action == Filter::Action::exclude
             : !saving_for(path).empty() || questioned_.contains(path))
    return false;
  const Entry* entry = tree_.find(path);
  return private_part(path, entry != nullptr && entry->package >= 0).empty();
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
  if (!action && !options_.keep_debug) entry.strip = strip_for(entry, tree_, slimmer_.has_value());
  if (const auto part = private_part(entry.path, entry.package >= 0); !part.empty()) {
    if (plan.findings.empty() || plan.findings.back().path != part)
      plan.findings.push_back({Code::settings_left_out, std::string(part)});
    return false;
  }
  if (const auto reason = questioned_.find(entry.path); !action && reason != questioned_.end()) {
    plan.findings.push_back(question_about(entry.path, reason->second));
    return false;
  }
  if (!action && has_lost_its_source(entry.path)) return false;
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
  report_needless_packages(plan);
  return counted(tree.size(), "entry", "entries") + " kept, " + std::to_string(dropped) +
         " left out";
}

}  // namespace envpack::plan
