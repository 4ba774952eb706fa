#include <set>

#include "validate/rule_table.hpp"

namespace envpack::test {
namespace {

std::vector<Finding> findings_for(const RuleInput& input) {
  const std::string bytes = input.bytes.empty() ? input.archive.bytes_for(input.name) : input.bytes;
  return validate_bytes(bytes, input.name, input.cluster).findings;
}

void expect_each_fires_and_spares_its_near_miss(const std::vector<Rule>& rules) {
  for (const Rule& rule : rules) {
    const Finding& expected = rule.finding;
    SCOPED_TRACE(PrintToString(expected));
    EXPECT_THAT(findings_for(rule.broken),
                ElementsAre(FieldsAre(expected.code, expected.path, HasSubstr(expected.detail),
                                      expected.severity, _)));
    EXPECT_THAT(findings_for(rule.near_miss), IsEmpty());
  }
}

}  // namespace

TEST(Rules, OfLaunchingFireAndSpareNearMisses) {
  expect_each_fires_and_spares_its_near_miss(launch_rules());
}

TEST(Rules, OfUnpackingFireAndSpareNearMisses) {
  expect_each_fires_and_spares_its_near_miss(unpacking_rules());
}

TEST(Rules, OfEntriesFireAndSpareNearMisses) {
  expect_each_fires_and_spares_its_near_miss(entry_rules());
}

TEST(Rules, OfLibrariesFireAndSpareNearMisses) {
  expect_each_fires_and_spares_its_near_miss(library_rules());
}

TEST(Rules, OfVersionsFireAndSpareNearMisses) {
  expect_each_fires_and_spares_its_near_miss(version_rules());
}

TEST(Rules, OfContentFireAndSpareNearMisses) {
  expect_each_fires_and_spares_its_near_miss(content_rules());
}

TEST(Rules, AreInTheTablesUnlessOnlyPackingOrATrialRaisesThem) {
  using enum Code;
  std::set<Code> untested;
  for (const CodeInfo& info : all_codes()) untested.insert(info.code);
  for (const auto table :
       {launch_rules, unpacking_rules, entry_rules, library_rules, version_rules, content_rules}) {
    for (const Rule& rule : table()) untested.erase(rule.finding.code);
  }
  untested.erase(not_anchored);  // runtime_link_test.cpp has this.
  // trial_test.cpp has these.
  for (const Code code : {import_failed, loaded_outside, run_failed}) untested.erase(code);
  EXPECT_THAT(
      untested,
      UnorderedElementsAre(activation_needs_project, activation_secret, no_runtime,
                           activation_not_captured, bytecode_left_out, bytecode_not_compiled,
                           editable_embedded, files_missing, not_relocated, pattern_unmatched,
                           settings_left_out, shebang_repaired, special_file_skipped,
                           system_data_missing, link_not_copied, package_needed, package_shadowed));
}

}  // namespace envpack::test
