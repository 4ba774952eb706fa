#pragma once

#include <string>
#include <vector>

#include "envpack/finding.hpp"

namespace envpack::validation {

struct Explanation {
  std::vector<Finding> findings;
  std::string_view other_cause;  ///< One that no archive can show, if there is any.
};

/// What a finding's code means, or what could cause a line of a cluster's log. `query` is in lower
/// case. An empty one gives every finding.
Explanation explain(const std::string& query);

}  // namespace envpack::validation
