#pragma once

#include <functional>
#include <map>
#include <set>

#include "conda/record.hpp"
#include "python/dependencies.hpp"

namespace envpack::source {

/// Which of an environment's packages need which, across conda and pip. A package is known by its
/// index in the environment's list.
class PackageGraph {
 public:
  using Packages = std::set<std::size_t>;

  /// `owners` has the name of the conda package that installed each Python distribution, if one
  /// did.
  PackageGraph(Environment environment, const std::vector<const conda::Record*>& records,
               python::Dependencies distributions,
               const std::map<std::string, std::string>& owners);

  /// By the name of the package, or of a distribution in it. NAME[EXTRA] adds what that extra
  /// names.
  Packages named(std::string_view requirement) const;
  /// "did you mean X?", or else where to see the names.
  std::string hint_for_unknown(std::string_view name) const;
  void add_need(std::size_t user, std::size_t needed) { needs_[user].insert(needed); }

  /// These and all that they need, without going through any of `barred`.
  Packages with_needs(const Packages& start, const Packages& barred = {}) const;
  /// The `leaving` packages, and those that no other than they needs. Python always stays.
  Packages leaving_with(const Packages& leaving, const Packages& staying) const;
  /// From each package that no other needs, the shortest chain of names that leads to `target`.
  std::vector<std::vector<std::string>> chains_to(const Packages& target) const;

 private:
  Packages resolve(const std::set<std::string>& names) const;

  Environment environment_;
  python::Dependencies distributions_;
  std::map<std::string, Packages> by_name_;
  std::vector<Packages> needs_;
};

}  // namespace envpack::source
