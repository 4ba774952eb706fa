#pragma once

#include <functional>
#include <set>

#include "envpack/validate.hpp"
#include "submit/consumers.hpp"
#include "validate/landed.hpp"

namespace envpack {

/// What the rules look at, and where they put what they find.
struct Judgement {
  const Facts& facts;
  const Landed& landed;
  const ValidateOptions& options;
  std::vector<Cluster> clusters;
  ValidateResult result;

  /// The path in the archive that the job starts, and what that leads to, if it is a file.
  std::string started;
  const Landed::Node* executable = nullptr;
  /// The executable, the libraries that it loads, and the links that lead to them.
  std::set<const Landed::Node*> needed_to_start;

  void report(Finding finding) { result.findings.push_back(std::move(finding)); }
  /// Reports it unless it is harmless on every cluster. Where only some are hit, it names them and
  /// is at most a warning.
  void report_where(const std::function<bool(const Cluster&)>& is_hit, Finding finding);
  void report_where(Unpacker::Trait trait, Finding finding);

  bool is_jar() const;
  /// Whether a cluster hands the file to an unpacker that can read it.
  bool is_unpacked() const;
};

// The rules, in the order in which they run.
void check_launch(Judgement& judgement);
void check_libraries(Judgement& judgement);
void check_unpacking(Judgement& judgement);
void check_versions(Judgement& judgement);
void check_content(Judgement& judgement);

/// Applies every rule. `options` must have passed complete_cluster_options().
ValidateResult judge(const Facts& facts, const ValidateOptions& options);

/// Checks and normalises what a user typed, and asks a driver's Python for its version. Throws
/// UsageError for what makes no sense.
ClusterOptions complete_cluster_options(ClusterOptions options);

/// Removes the waived findings, and those that repeat another's code and path.
void waive_and_merge(std::vector<Finding>& findings, const ClusterOptions& options);

}  // namespace envpack
