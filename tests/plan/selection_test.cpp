#include "support/fake_env.hpp"

namespace envpack::test {

TEST(Selection, FiltersApplyInOrderAndAStarCrossesDirectories) {
  FakeEnv env;
  env.file("lib/a/x.a").file("lib/b/keep.a");
  EXPECT_THAT(env.paths({.filters = {exclude("*.a"), include("*/keep.*")}}),
              AllOf(Contains("lib/b/keep.a"), Not(Contains("lib/a/x.a")), Not(Contains("lib/a"))));
  EXPECT_THAT(env.paths({.filters = {include("*/keep.*"), exclude("*.a")}}),
              Not(Contains("lib/b/keep.a")));
}

TEST(Selection, ADirectoryMayBeTypedWithADotAndASlash) {
  FakeEnv env;
  env.file("share/doc/a").file("share/docs/b");
  EXPECT_EQ(env.paths({.filters = {exclude("./share/doc/")}}),
            env.paths({.filters = {exclude("share/doc/*")}}));
  EXPECT_THAT(env.paths({.filters = {exclude("share/doc/")}}),
              AllOf(Not(Contains("share/doc")), Contains("share/docs/b")));
}

TEST(Selection, BracketsMeanWhatTheyDoInPython) {
  FakeEnv env;
  env.file("share/^").file("share/a").file("share/b");
  EXPECT_THAT(env.paths({.filters = {exclude("share/[^a]")}}),
              Contains(StartsWith("share/")).Times(1));
  EXPECT_THAT(env.paths({.filters = {exclude("share/[!a]")}}),
              AllOf(Contains("share/a"), Not(Contains("share/b"))));
}

TEST(Selection, APatternThatMatchesNothingIsNamed) {
  FakeEnv env;
  env.file("share/doc/a");
  EXPECT_THAT(env.problems({.filters = {exclude("share/doc")}}),
              ElementsAre(Finding{Code::pattern_unmatched, "", "--exclude share/doc"}));
}

TEST(Selection, AnEmptyDirectoryIsKeptAndAPipeIsSkipped) {
  FakeEnv env;
  fs::create_directories(env.prefix() / "var/empty");
  ASSERT_EQ(::mkfifo((env.prefix() / "var/pipe").c_str(), 0600), 0);
  EXPECT_THAT(env.paths(), AllOf(Contains("var/empty"), Not(Contains("var/pipe"))));
  EXPECT_THAT(env.pack().findings, Contains(Finding{Code::special_file_skipped, "var/pipe"}));
}

TEST(Selection, TheOutputIsNotPackedIntoItself) {
  const FakeEnv env;
  const PackOptions options{.output = env.prefix() / "self.tar.gz", .force = true};
  const std::string first = read_file(env.pack(options).output);
  EXPECT_EQ(read_file(env.pack(options).output), first);
}

TEST(Selection, ADirectoryNamedAfterTheBuildPrefixIsLeftOut) {
  FakeEnv env;
  env.file("share/gdb/kept").file("share/gdb" + env.prefix().string() + "/lib/a.py");
  EXPECT_THAT(env.paths(), Contains(StartsWith("share/gdb/")).Times(1));
}

}  // namespace envpack::test
