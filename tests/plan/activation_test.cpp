#include "support/fake_env.hpp"

namespace envpack::test {

TEST(Activation, CapturesVariablesRelativeToTheRootAndNoneOfOurs) {
  const ScopedVariable ours("BUILDERS_TOKEN", "secret");
  FakeEnv env;
  env.file("conda-meta/state", R"({"env_vars": {"A": "$PREFIX/a", "GONE": "***unset***"}})");
  env.file("etc/conda/activate.d/b.sh",
           "export B=\"file://$CONDA_PREFIX/b $A${BUILDERS_TOKEN-}\" C=~/c "
           "PATH=$CONDA_PREFIX/tools:$PATH\n"
           "echo noise; local_only=1\n");
  const archive::Activation activation = env.planned().activation;
  EXPECT_THAT(activation.variables, ElementsAre(Pair("A", "\1/a"), Pair("B", "file://\2/b \1/a"),
                                                Pair("C", "\3/c"), Pair("CONDA_PREFIX", "\1")));
  EXPECT_THAT(activation.path, ElementsAre("\1/tools", "\1/bin"));
}

TEST(Activation, AScriptThatExitsCostsOnlyItsOwnVariables) {
  FakeEnv env;
  env.file("etc/conda/activate.d/a.sh", "export A=1; exit 3\n")
      .file("etc/conda/activate.d/b.sh", "export B=1\n");
  const plan::Plan planned = env.planned();
  EXPECT_THAT(planned.activation.variables, ElementsAre(Key("B"), Key("CONDA_PREFIX")));
  EXPECT_THAT(planned.findings,
              ElementsAre(Finding{Code::activation_not_captured, "etc/conda/activate.d/a.sh",
                                  "the shell exited with status 3"}));
}

TEST(Activation, AScriptCannotChangeTheEnvironment) {
  FakeEnv env;
  env.file("etc/kept", "as it was");
  env.file("etc/conda/activate.d/a.sh",
           "cd $CONDA_PREFIX; mkdir made; /bin/mkdir made; echo more >>etc/kept; export A=1\n");
  EXPECT_THAT(env.planned().activation.variables, Contains(Key("A")));
  EXPECT_FALSE(fs::exists(env.prefix() / "made"));
  EXPECT_EQ(read_file(env.prefix() / "etc/kept"), "as it was");
}

}  // namespace envpack::test
