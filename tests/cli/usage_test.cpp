#include "cli/console.hpp"
#include "support/cli.hpp"

namespace envpack::test {

TEST(Usage, AMistypedCommandOrOptionGetsTheNearestOne) {
  const std::pair<std::vector<std::string>, std::string> cases[] = {
      {{"pakc"}, "pack"},
      {{"Inspect", "a.zip"}, "inspect"},
      {{"pack", "--slimm"}, "--slim"},
      {{"pack", "--threads=4"}, "--n-threads"},
      {{"pack", "--compression-level", "4"}, "--compress-level"},
      {{"unpack", "a.zip", "b", "--fixprefix"}, "--fix-prefix"}};
  for (const auto& [arguments, meant] : cases) {
    const Ran ran = run_cli(arguments);
    EXPECT_EQ(ran.status, 2);
    EXPECT_THAT(ran.err, HasSubstr("did you mean " + meant + "?"));
  }
}

TEST(Usage, AWordLikeNoOtherPointsToTheHelp) {
  EXPECT_THAT(run_cli({"frobnicate"}).err, HasSubstr("see `envpack --help`"));
  EXPECT_THAT(run_cli({"pack", "-Z"}).err, HasSubstr("see `envpack pack --help`"));
}

TEST(Usage, ColourNeedsATerminalAndPermission) {
  for (const bool is_terminal : {false, true}) {
    for (const bool is_allowed : {false, true}) {
      std::ostringstream out;
      std::ostringstream err;
      cli::run({"envpack", "pakc"}, {out, err, true, is_terminal, is_allowed});
      EXPECT_EQ(err.str().find("\x1B[") != std::string::npos, is_terminal && is_allowed);
    }
  }
}

}  // namespace envpack::test
