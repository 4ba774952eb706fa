#include "base/entry_path.hpp"

#include <map>

#include "support/scratch.hpp"

namespace envpack::test {
namespace {

Resolution resolve_among(const std::map<std::string, std::string, std::less<>>& links,
                         std::string_view path) {
  return resolve_links(path, [&](std::string_view step) {
    const auto link = links.find(step);
    return link == links.end() ? nullptr : &link->second;
  });
}

}  // namespace

TEST(EntryPath, RelativePathsClimbOnlyAsFarAsNeeded) {
  EXPECT_EQ(relative_path("bin", "bin/python"), "python");
  EXPECT_EQ(relative_path("lib/a", "lib/ab/c"), "../ab/c");
  EXPECT_EQ(relative_path("lib/a", ""), "../..");
  EXPECT_EQ(relative_path("", "lib"), "lib");
  EXPECT_EQ(relative_path("lib", "lib"), ".");
}

TEST(EntryPath, DotDotAppliesAfterALinkIsFollowed) {
  EXPECT_EQ(resolve_among({{"short", "a/b/c"}}, "short/../d").path, "a/b/d");
}

TEST(EntryPath, NamesTheLinkThatLeavesOrLoops) {
  const Resolution outside = resolve_among({{"a", "b"}, {"b", "../x"}}, "a");
  EXPECT_EQ(outside.outcome, Resolution::Outcome::outside);
  EXPECT_EQ(outside.path, "b");
  EXPECT_EQ(resolve_among({{"a", "b"}, {"b", "a"}}, "a/x").outcome, Resolution::Outcome::loop);
}

}  // namespace envpack::test
