#include "relocate/prefix_matcher.hpp"

#include "support/scratch.hpp"

namespace envpack::test {

TEST(PrefixMatcher, FindsThePrefixWhereAPathStarts) {
  const relocate::PrefixMatcher matcher({"/opt/env"});
  for (const char* text :
       {"/opt/env", "/opt/env/lib", "a=/opt/env;", "-I/opt/env/include", "-isystem/opt/env",
        "file:///opt/env/x", "/usr:/opt/env/bin", "'/opt/env'", "<dir>/opt/env</dir>",
        "${X:-/opt/env}", "\"a\\n/opt/env\"", "See /opt/env. Then", "${DESTDIR}/opt/env"}) {
    EXPECT_THAT(matcher.find(text), SizeIs(1)) << text;
  }
}

TEST(PrefixMatcher, LeavesOtherPathsThatContainIt) {
  const relocate::PrefixMatcher matcher({"/opt/env"});
  for (const char* text :
       {"/opt/env2", "/opt/env-old/lib", "/opt/env.bak", "/opt/env_", "/mnt/opt/env", "mnt/opt/env",
        "../opt/env", "~/opt/env", "https://opt/env", "/opt/env\xC3\xA9"}) {
    EXPECT_THAT(matcher.find(text), IsEmpty()) << text;
  }
}

TEST(PrefixMatcher, TheLongestSpellingWins) {
  EXPECT_THAT(relocate::PrefixMatcher({"/opt/env", "/opt/env/real"}).find("/opt/env/real/lib"),
              ElementsAre(relocate::Match{0, 13}));
}

TEST(PrefixMatcher, ASystemDirectoryCountsOnlyInFilesKnownToBeRelocated) {
  const relocate::PrefixMatcher matcher({"/usr/local"});
  EXPECT_THAT(matcher.find("/usr/local/lib"), IsEmpty());
  EXPECT_THAT(matcher.find("/usr/local/lib", {.certain = true}), SizeIs(1));
}

TEST(PrefixMatcher, AOneWordPrefixMustLeadIntoTheEnvironment) {
  const relocate::PrefixMatcher matcher({"/env"});
  EXPECT_THAT(matcher.find("route('/env'); get('/env/library')"), IsEmpty());
  EXPECT_THAT(matcher.find("'/env/lib/x'"), SizeIs(1));
}

TEST(PrefixMatcher, FindsAPrefixWithASpaceInsideAUrl) {
  EXPECT_THAT(relocate::PrefixMatcher({"/my env/a"}).find("file:///my%20env/a/x"),
              ElementsAre(relocate::Match{7, 11}));
}

}  // namespace envpack::test
