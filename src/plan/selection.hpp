#pragma once

#include <set>
#include <string>
#include <string_view>

#include "plan/plan.hpp"

namespace envpack::plan {

class Selection;

/// What in an environment compiles code while a job runs.
struct Toolchain {
  bool has_compiler = false;  ///< It needs static libraries and build metadata too.
  bool needs_headers = false;
  std::string reason;  ///< Such as "headers stay for cython". Empty if there is nothing.
};

Toolchain find_toolchain(const Plan& plan, const Selection& selection);

/// The libraries in lib/, with their links, that nothing which is packed could load.
std::set<std::string, std::less<>> unused_libraries(const Plan& plan, const Selection& selection,
                                                    unsigned threads);

/// Sorts out the files that a running job does not read.
class Slimmer {
 public:
  /// Reads the sources of each package that has a tests directory, to see if they import it.
  Slimmer(const Plan& plan, Toolchain toolchain, unsigned threads);

  void drop_libraries(std::set<std::string, std::less<>> paths) {
    unused_libraries_ = std::move(paths);
  }

  /// Such as "headers". Empty for a file that stays.
  std::string_view class_of(std::string_view path) const;
  std::size_t unused_test_suites() const { return unused_tests_.size(); }

 private:
  std::set<std::string, std::less<>> unused_tests_;
  std::set<std::string, std::less<>> unused_libraries_;
  Toolchain toolchain_;
  bool has_debugger_;
};

/// Decides what is packed. Its three passes run in the order given here, and only the
/// last takes anything out of the tree.
class Selection {
 public:
  /// Both arguments must outlive it.
  Selection(const Tree& tree, const Options& options);

  /// Leaves out a file of a project unless --include names it, as for a file of credentials.
  void withhold(const std::string& path) { withheld_.insert(path); }
  /// Makes a file an error unless a filter says what to do with it.
  void question(const std::string& path, const std::string& reason) { questioned_[path] = reason; }
  /// Takes every variable of a script for a credential.
  void distrust(const std::string& script) { distrusted_.insert(script); }
  bool is_distrusted(const std::string& script) const { return distrusted_.contains(script); }

  /// Takes the excluded packages off the plan's list, and notes their files.
  std::string exclude_packages(Plan& plan);
  /// Works out which files a running job does not read.
  std::string slim(Plan& plan, unsigned threads);
  /// Leaves in the tree only what is to be packed, and throws if any of that cannot be read.
  /// Reports patterns that match nothing, and those of the `missing` files that would be packed.
  std::string apply(Plan& plan, std::vector<std::string> missing);

  /// Whether apply() will keep this file or link, as far as the user's options go.
  bool keeps(const std::string& path) const;
  /// Whether the last filter that matches is an --include.
  bool is_asked_for(const std::string& path) const {
    return last_match(path) == Filter::Action::include;
  }
  bool is_excluded(const std::string& path) const {
    return last_match(path) == Filter::Action::exclude;
  }
  bool excludes_package(std::string_view name) const;
  const std::set<std::string>& dropped_packages() const { return dropped_packages_; }
  bool excludes_variable(const std::string& name) const;
  bool includes_variable(const std::string& name) const;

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
  /// The start of a path that is left out as private. Empty if none is.
  std::string_view private_part(const std::string& path, bool is_installed) const;
  bool has_lost_its_source(const std::string& path) const;
  bool decide(Entry& entry, Plan& plan) const;
  void report(Plan& plan, std::vector<std::string> missing) const;

  const Tree& tree_;
  const Options& options_;
  std::vector<Rule> rules_;
  std::set<std::string> withheld_;
  std::map<std::string, std::string> questioned_;
  std::set<std::string> distrusted_;
  std::set<std::string> dropped_packages_;  ///< Known once exclude_packages() has run.
  std::set<std::string> package_files_;
  std::optional<Slimmer> slimmer_;
};

/// Whether each of the plan's packages stays, by the options that name packages.
std::vector<bool> choose_packages(Plan& plan, const Options& options);
bool matches_package(std::string_view pattern, std::string_view name);

/// Notes the large packages that a job is unlikely to use: the cluster's own, and developers'
/// tools.
void report_needless_packages(Plan& plan);

}  // namespace envpack::plan
