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

}  // namespace envpack::test
