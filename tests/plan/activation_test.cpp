#include "support/fake_env.hpp"

namespace envpack::test {

TEST(Activation, CapturesVariablesRelativeToTheRootAndNoneOfOurs) {
  const ScopedVariable ours("BUILDERS_TOKEN", "secret");
  FakeEnv env;
  env.file("conda-meta/state", R"({"env_vars": {"A": "$PREFIX/a", "GONE": "***unset***"}})");
  env.file("etc/conda/activate.d/b.sh",
           "export B=\"file://$CONDA_PREFIX/b $A\" C=~/c BUILDERS_TOKEN=${BUILDERS_TOKEN-}: "
           "PATH=$CONDA_PREFIX/tools:$PATH\n"
           "echo noise; local_only=1\n");
  const archive::Activation activation = env.planned().activation;
  EXPECT_THAT(activation.variables, ElementsAre(Pair("A", "\1/a"), Pair("B", "file://\2/b \1/a"),
                                                Pair("BUILDERS_TOKEN", ":"), Pair("C", "\3/c"),
                                                Pair("CONDA_PREFIX", "\1")));
  EXPECT_THAT(activation.path, ElementsAre("\1/tools", "\1/bin", "\4"));
  EXPECT_THAT(activation.if_set, ElementsAre(Pair("BUILDERS_TOKEN", "\4:")));
  EXPECT_THAT(activation.scripts, IsEmpty());
}

TEST(Activation, AScriptIsLeftToTheNodeOnlyIfItsResultDependsOnThat) {
  const auto is_left = [](const std::string& script, bool is_from_package) {
    FakeEnv env;
    env.file("etc/conda/activate.d/a.sh", script);
    if (is_from_package) env.package("a", {"etc/conda/activate.d/a.sh"});
    return !env.planned().activation.scripts.empty();
  };
  for (const bool is_from_package : {false, true}) {
    for (const char* script :
         {"export A=/scratch/$USER", "export A=${TMPDIR:-/tmp}/a", "export A=$(nproc)",
          "export A=$RANDOM", "export A=$PWD", "export A=${B:+on}"})
      EXPECT_TRUE(is_left(script, is_from_package)) << script;
    for (const char* script :
         {"export A=1 # $USER", "export A=$HOME/a:$A", "export A=${A:-$CONDA_PREFIX}",
          "# if $(nproc)\nexport OLD_A=$A A=1"})
      EXPECT_FALSE(is_left(script, is_from_package)) << script;
  }
  EXPECT_TRUE(is_left("if [ -d /data ]; then export A=1; fi", false));
  EXPECT_FALSE(is_left("if [ -d \"$CONDA_PREFIX/bin\" ]; then export A=1; fi", true));
}

TEST(Activation, AScriptFromAWindowsEditorGivesTheSameValues) {
  FakeEnv env;
  env.file("etc/conda/activate.d/a.sh",
           "\xEF\xBB\xBF"
           "export A=1\r\n\r\nexport B=2\r\n");
  EXPECT_THAT(env.planned().activation.variables,
              ElementsAre(Pair("A", "1"), Pair("B", "2"), Key("CONDA_PREFIX")));
}

TEST(Activation, AnExcludedFileLeavesNoValueBehind) {
  FakeEnv env;
  env.file("conda-meta/state", R"({"env_vars": {"A": "hunter2"}})")
      .file("etc/conda/env_vars.d/b.json", R"({"B": "hunter2"})")
      .file("etc/conda/activate.d/c.sh", "export C=hunter2\n");
  env.pack({.output = env.beside("out.tar"),
            .filters = {exclude("conda-meta/state"), exclude("etc/conda/*")}});
  EXPECT_THAT(read_file(env.beside("out.tar")), Not(HasSubstr("hunter2")));
}

TEST(Activation, AFileThatTheNodeMustSupplyIsNamed) {
  FakeEnv env;
  env.file("etc/conda/activate.d/a.sh", "source /etc/site.sh\n. $CONDA_PREFIX/own.sh\n");
  EXPECT_THAT(env.planned().findings,
              ElementsAre(Finding{Code::activation_not_captured, "etc/conda/activate.d/a.sh",
                                  "it reads /etc/site.sh, which each node must have"}));
}

TEST(Activation, PixisTablesAreReadFromAPyproject) {
  FakeEnv env;
  const fs::path manifest = env.beside("pyproject.toml");
  env.file("conda-meta/pixi",
           R"({"environment_name": "lean", "manifest_path": ")" + manifest.string() + "\"}");
  EXPECT_THAT(env.planned().findings,
              ElementsAre(Field(&Finding::detail, EndsWith("pyproject.toml is gone"))));
  write_file(manifest,
             "\xEF\xBB\xBF[tool.pixi]\r\nactivation.env = {A = 'default'}\r\n"
             "feature.f.activation.env = {B = \"it's\"}\r\n"
             "environments.lean = {features = ['f'], no-default-feature = true}\r\n");
  EXPECT_THAT(env.planned().activation.variables,
              ElementsAre(Pair("B", "it's"), Key("CONDA_PREFIX")));
  write_file(manifest, "\n[tool");
  EXPECT_THAT(error_of([&] { env.planned(); }), HasSubstr("pyproject.toml: line 2"));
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
