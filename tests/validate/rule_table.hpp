#pragma once

#include "support/test_archive.hpp"

namespace envpack::test {

struct RuleInput {
  TestArchive archive;
  ClusterOptions cluster;
  std::string name = "env.tar.gz";
  /// Instead of the archive in the format of its name.
  std::string bytes;
};

/// `broken` draws this finding and no other. `near_miss` differs little, and draws none.
struct Rule {
  Finding finding;  ///< Its detail need only be a part of the real one.
  RuleInput broken;
  RuleInput near_miss;
};

std::vector<Rule> launch_rules();
std::vector<Rule> unpacking_rules();
std::vector<Rule> entry_rules();
std::vector<Rule> library_rules();
std::vector<Rule> version_rules();
std::vector<Rule> content_rules();
std::vector<Rule> package_rules();

inline std::vector<Rule> all_rules() {
  std::vector<Rule> rules;
  for (const auto table : {launch_rules, unpacking_rules, entry_rules, library_rules, version_rules,
                           content_rules, package_rules})
    std::ranges::move(table(), std::back_inserter(rules));
  return rules;
}

inline std::string bytes_of(const RuleInput& input) {
  return input.bytes.empty() ? input.archive.bytes_for(input.name) : input.bytes;
}

}  // namespace envpack::test
