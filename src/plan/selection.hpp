#pragma once

#include <set>
#include <string>
#include <string_view>

#include "plan/plan.hpp"

namespace envpack::plan {

/// Sorts out the files that a running job does not read.
class Slimmer {
 public:
  /// Reads the sources of each package that has a tests directory, to see if they import it.
  Slimmer(const Plan& plan, unsigned threads);

  /// Such as "headers". Empty for a file that stays.
  std::string_view class_of(std::string_view path) const;
  std::size_t unused_test_suites() const { return unused_tests_.size(); }

 private:
  std::set<std::string, std::less<>> unused_tests_;
  bool has_cmake_;
};

/// Decides which entries are packed. Its three passes run in the order given here, and only the
/// last takes anything out of the tree.
class Selection {
 public:
  explicit Selection(const std::vector<Filter>& filters);

  /// Takes these packages off the plan's list, and notes their files.
  std::string exclude_packages(Plan& plan, std::span<const std::string> names);
  /// Works out which files a running job does not read.
  std::string slim(const Plan& plan, unsigned threads);
  /// Leaves in the tree only what is to be packed, and throws if any of that cannot be read.
  /// Reports patterns that match nothing, and those of the `missing` files that would be packed.
  std::string apply(Plan& plan, std::vector<std::string> missing);

  /// Whether apply() will keep this file or link, as far as the user's options go.
  bool keeps(const std::string& path) const;

 private:
  struct Rule {
    Filter filter;
    std::string pattern;
    mutable bool has_matched = false;
  };

  /// What the last filter that matches says, if any does.
  std::optional<Filter::Action> last_match(const std::string& path,
                                           bool is_directory = false) const;
  /// The saving that a file counts towards, such as "headers". Empty for one that stays.
  std::string_view saving_for(const std::string& path) const;
  bool is_included_by_name(std::string_view path) const;
  bool decide(Entry& entry, Plan& plan) const;
  void report(Plan& plan, std::vector<std::string> missing) const;

  std::vector<Rule> rules_;
  std::set<std::string> package_files_;
  std::optional<Slimmer> slimmer_;
};

/// Notes the large packages that a cluster will never use, since it brings its own.
void report_shadowed_packages(Plan& plan);

}  // namespace envpack::plan
