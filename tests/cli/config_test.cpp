#include "support/cli.hpp"
#include "support/fake_env.hpp"

namespace envpack::test {
namespace {

/// The environment lies in a project.
class Config : public Test {
 protected:
  Config() { env.file("share/a").file("share/b"); }

  Ran pack_with(const char* file, std::string_view text,
                std::vector<std::string> arguments = {}) const {
    write_file(env.beside(file), text);
    arguments.insert(arguments.begin(), {"pack", "--dry-run", "-p", env.prefix().string()});
    return run_cli(arguments);
  }

  FakeEnv env;
};

TEST_F(Config, GivesFiltersInTheFilesOrderAndTheCommandLinePrevails) {
  const char* text =
      "\xEF\xBB\xBF[tool.envpack]\r\ninclude = 'share/b'\r\nExclude = ['share/*']\r\nn_threads = "
      "1\r\nslim = false\r\n";
  const Ran ran = pack_with("pyproject.toml", text, {"--include", "share/a"});
  EXPECT_THAT(ran.out, AllOf(HasSubstr("share/a"), Not(HasSubstr("share/b"))));
  EXPECT_THAT(ran.err, StartsWith("Using the options in " + env.beside("pyproject.toml").string()));
  EXPECT_THAT(pack_with("pyproject.toml", text, {"--no-config"}).out, HasSubstr("share/b"));
}

TEST_F(Config, NamesPathsFromItsOwnDirectory) {
  write_file(env.beside("mine.toml"),
             "prefix = 'env'\noutput = 'made.zip'\ncompile = false\nforce = true\n");
  const Ran ran = run_cli({"pack", "--config", env.beside("mine.toml").string()});
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_TRUE(is_file(env.beside("made.zip")));
}

TEST_F(Config, KeepsTheAnswersAboutVariables) {
  env.file("conda-meta/state", R"({"env_vars": {"A_KEY": "a", "B_KEY": "b"}})");
  EXPECT_EQ(pack_with("envpack.toml", "").status, 1);
  const Ran ran =
      pack_with("envpack.toml", "include-variable = ['A_KEY']\nexclude-variable = ['B_*']\n");
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.err, EndsWith("It sets:\n  A_KEY CONDA_PREFIX PATH\n"));
}

TEST_F(Config, ThatIsWrongIsNamedWithTheCause) {
  for (const auto& [text, cause] : {std::pair{"exclud = 'a'", "did you mean exclude?"},
                                    {"slim = 'yes'", "slim must be true or false"},
                                    {"driver-python = 3.10", "must be text in quotes"},
                                    {"alias = ['a']", "must be text in quotes"},
                                    {"n-threads = 'many'", "n-threads"},
                                    {"slim", "line 1"}}) {
    const Ran ran = pack_with("envpack.toml", text);
    EXPECT_NE(ran.status, 0) << text;
    EXPECT_THAT(ran.err, AllOf(HasSubstr("envpack.toml"), HasSubstr(cause)));
  }
  write_file(env.beside("envpack.toml"), "");
  EXPECT_THAT(pack_with("pyproject.toml", "[tool.envpack]").err,
              HasSubstr("keep them in one of the two"));
}

TEST_F(Config, OfOtherToolsNeedNotBeValid) {
  EXPECT_EQ(pack_with("pyproject.toml", "[project").status, 0);
}

}  // namespace
}  // namespace envpack::test
