#include "source/source.hpp"

#include "support/scratch.hpp"

namespace envpack::test {

class Locate : public Test {
 protected:
  fs::path environment(const std::string& path) const {
    fs::create_directories(home_ / path / "conda-meta");
    return home_ / path;
  }

  Scratch home_;
  ScopedVariable home_variable_{"HOME", home_.path().string()};
  ScopedVariable no_conda_{"CONDA_PREFIX", std::nullopt};
  ScopedVariable no_venv_{"VIRTUAL_ENV", std::nullopt};
};

TEST_F(Locate, FindsANameInEachInstallersDefaultPlace) {
  for (const std::string root : {".conda", "micromamba", ".local/share/mamba", "miniforge3"}) {
    const std::string name = "job" + std::to_string(root.size());
    const fs::path prefix = environment(fmt::format("{}/envs/{}", root, name));
    EXPECT_EQ(source::locate_environment({}, name), prefix);
    fs::remove_all(prefix);
  }
}

TEST_F(Locate, FindsBaseAndItsEnvironmentsThroughCondaExe) {
  const ScopedVariable conda("CONDA_EXE", (home_ / "c/bin/conda").string());
  const ScopedVariable no_mamba("MAMBA_ROOT_PREFIX", std::nullopt);
  const fs::path base = environment("c");
  const fs::path job = environment("c/envs/job");
  EXPECT_EQ(source::locate_environment({}, "base"), base);
  EXPECT_EQ(source::locate_environment({}, "job"), job);
}

TEST_F(Locate, ReadsEnvsDirsAsUsersWriteThem) {
  const fs::path prefix = environment("my envs/job");
  for (const char* settings :
       {"channels:\r\n  - a\r\nenvs_dirs:\r\n  # ours\r\n  - \"~/my envs/\"  # big disk\r\n",
        "\xEF\xBB\xBF"
        "envs_dirs: [/none, '$HOME/my envs']"}) {
    write_file(home_ / ".condarc", settings);
    EXPECT_EQ(source::locate_environment({}, "job"), prefix) << settings;
  }
}

TEST_F(Locate, UsesCondasListUnlessTheNameIsAmbiguous) {
  const fs::path first = environment("a/job");
  write_file(home_ / ".conda/environments.txt", first.string() + "\n");
  EXPECT_EQ(source::locate_environment({}, "job"), first);
  write_file(home_ / ".conda/environments.txt",
             first.string() + "\n" + environment("b/job").string());
  EXPECT_THAT(error_of([] { source::locate_environment({}, "job"); }), EndsWith("have that name"));
}

TEST_F(Locate, DefaultsToTheActiveEnvironment) {
  EXPECT_THAT(error_of([] { source::locate_environment({}, ""); }),
              StartsWith("no environment to pack"));
  const ScopedVariable active("CONDA_PREFIX", environment("a").string() + "/");
  EXPECT_EQ(source::locate_environment({}, ""), home_ / "a");
}

TEST_F(Locate, ReadsEnvsDirsInAnyFormOfYamlAheadOfANamesake) {
  const ScopedVariable user("USER", "me");
  environment("miniforge3/envs/job");
  const fs::path prefix = environment("envs of me/job");
  for (const char* settings : {"envs_dirs:\n- ~/envs of ${USER}\n",
                               "envs_dirs: [\n  /$NOT_SET,\n  '~/envs of $USER',\n]\n",
                               "{\"envs_dirs\": [\"~/envs of me\"]}",
                               "---\nours: &ours [~/envs of me]\nenvs_dirs: *ours\n",
                               "envs_dirs:  # comment\n  - >-\n    ~/envs of\n    me\n"}) {
    write_file(home_ / ".condarc", settings);
    EXPECT_EQ(source::locate_environment({}, "job"), prefix) << settings;
  }
}

TEST_F(Locate, SettingsThatCannotBeReadAreNamedAndEmptyOnesAreFine) {
  const fs::path prefix = environment("miniforge3/envs/job");
  const auto failure = [&](const char* settings) {
    write_file(home_ / ".condarc", settings);
    return error_of([] { source::locate_environment({}, "job"); });
  };
  EXPECT_THAT(failure("a: 1\nenvs_dirs: [b\n"), HasSubstr(".condarc: line "));
  EXPECT_THAT(failure("a: 1\nenvs_dirs: /b\n"),
              EndsWith("line 2: envs_dirs is not a list of paths"));
  for (const char* settings : {"", "# nothing\n", "envs_dirs:\n"}) EXPECT_EQ(failure(settings), "");
}

}  // namespace envpack::test
