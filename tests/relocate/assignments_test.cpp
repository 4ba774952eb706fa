#include "relocate/assignments.hpp"

#include "support/scratch.hpp"

namespace envpack::test {
namespace {

std::string without_key(const char* path, std::string_view text) {
  return relocate::without_assignments(path, text,
                                       [](const std::string& name) { return name == "KEY"; });
}

TEST(Assignments, GiveWhatTheScriptSpellsOut) {
  std::vector<std::string> found;
  for (const auto& one : relocate::assignments_in(
           "a.sh", R"sh(export A="x $B"'$y' C=$(cat "a b") D=${D:-z}; E="$HOME"/k # F=g)sh"))
    found.push_back(one.name + "=" + one.value);
  EXPECT_THAT(found, ElementsAre("A=x $y", "C=", "D=z", "E=~/k", "F=g"));
}

TEST(Assignments, AreTakenOutOfAScriptThatStillRuns) {
  EXPECT_EQ(
      without_key("a.sh",
                  "export A=1 KEY='a b\nc' B=2\nKEY=\"x;y\"; export KEY\n# KEY=old\nMONKEY=1"),
      "export A=1 KEY B=2\nKEY=${KEY-}; export KEY\n# KEY\nMONKEY=1");
}

TEST(Assignments, AreTakenOutForOtherShellsAndConda) {
  EXPECT_EQ(without_key("a.fish", "set -gx KEY a b\nset A 1\n"), "\nset A 1\n");
  EXPECT_EQ(without_key("a.csh", "setenv KEY a\r\n"), "\r\n");
  EXPECT_EQ(without_key("a.ps1", "$Env:KEY = \"a\"\n"), "\n");
  EXPECT_EQ(without_key("conda-meta/state", R"({"env_vars": {"KEY": "a", "B": 1}})"),
            "{\"env_vars\":{\"B\":1}}\n");
}

}  // namespace
}  // namespace envpack::test
