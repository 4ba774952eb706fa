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

}  // namespace envpack::plan
