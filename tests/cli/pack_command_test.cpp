#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/progress_bar.hpp"
#include "envpack/version.hpp"
#include "support/cli.hpp"
#include "support/fake_env.hpp"

namespace envpack::test {

class PackCommand : public Test {
 protected:
  /// With the scratch directory written as TMP.
  Ran pack(std::vector<std::string> arguments, bool on_terminal = false) const {
    const std::string scratch = env_.prefix().parent_path().string();
    arguments.insert(arguments.begin(), {"pack", "-p", "TMP/env", "-o", "TMP/a.tar.gz"});
    for (std::string& argument : arguments) argument = replace_all(argument, "TMP", scratch);
    const Ran ran = run_cli(arguments, on_terminal);
    return {ran.status, replace_all(ran.out, scratch, "TMP"), replace_all(ran.err, scratch, "TMP")};
  }

  void expect_failure(const std::vector<std::string>& arguments, int status,
                      const std::string& message) const {
    const auto before = list_directory(env_.prefix().parent_path());
    const Ran ran = pack(arguments);
    EXPECT_EQ(ran.status, status);
    EXPECT_THAT(ran.err, StartsWith(message));
    EXPECT_EQ(list_directory(env_.prefix().parent_path()), before);
  }

  FakeEnv env_;
};

TEST_F(PackCommand, EndsWithTheSizeAndTheOptionsToPaste) {
  const Ran ran = pack({"-o", "TMP/my env,1.tar.gz", "--alias", "py"});
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.out, "");
  EXPECT_THAT(ran.err,
              ContainsRegex(
                  "Packed TMP/env \\(conda, Python 3.11, linux-x86_64\\) into TMP/my env,1.tar.gz\n"
                  "  [0-9]+ entries, [0-9.]+ kB -> [0-9.]+ kB in [0-9.]+ s\n"));
  EXPECT_THAT(ran.err,
              EndsWith("  spark-submit \\\n"
                       "    --archives 'TMP/my%20env%2C1.tar.gz#py' \\\n"
                       "    --conf spark.pyspark.python=./py/bin/python \\\n"
                       "    --conf spark.pyspark.driver.python=TMP/env/bin/python app.py\n"));
}

TEST_F(PackCommand, QuietPrintsOnlyWarnings) {
  EXPECT_EQ(pack({"-q", "-j", "-1"}, true).err, "");
  EXPECT_THAT(pack({"-qf", "--exclude", "nothing"}).err, HasSubstr("--exclude nothing\n"));
}

TEST_F(PackCommand, DrawsProgressOnlyOnATerminal) {
  EXPECT_THAT(pack({"-f"}, true).err, HasSubstr(" s left"));
  EXPECT_THAT(pack({"-f"}).err, Not(HasSubstr("\r")));
  EXPECT_EQ(cli::progress_line(150'000'000, 600'000'000, 0.5),
            "[######                  ] 150 MB of 600 MB, 300 MB/s, 2 s left");
}

TEST_F(PackCommand, ADryRunListsEntriesWithFiltersInOrderAndWritesNothing) {
  env_.file("share/a").file("share/b");
  const Ran ran =
      pack({"--dry-run", "--include", "share/a", "--exclude", "share/*", "--include", "*/b"});
  EXPECT_THAT(ran.out, HasSubstr("\nshare\nshare/b\n"));
  EXPECT_FALSE(fs::exists(env_.beside("a.tar.gz")));
}

TEST_F(PackCommand, JsonReportsTheResult) {
  env_.link("odd\n\xFF", "/outside");
  const auto report = nlohmann::json::parse(pack({"--json"}).out);
  EXPECT_EQ(report["version"], 1);
  EXPECT_EQ(report["python"], "3.11");
  EXPECT_EQ(report["size"], fs::file_size(env_.beside("a.tar.gz")));
  EXPECT_EQ(report["spark_options"][1], "TMP/a.tar.gz#environment");
  EXPECT_THAT(report["findings"].dump(), HasSubstr(R"("path":"odd\n\\xff")"));
}

TEST_F(PackCommand, KeepsAnExistingFileUnlessForced) {
  write_file(env_.beside("a.tar.gz"), "earlier");
  expect_failure(
      {}, 1, "error: cannot write TMP/a.tar.gz\n  cause: it already exists\n  hint: pass --force");
  EXPECT_EQ(read_file(env_.beside("a.tar.gz")), "earlier");
  EXPECT_EQ(pack({"-f"}).status, 0);
  EXPECT_THAT(read_file(env_.beside("a.tar.gz")), StartsWith("\x1F\x8B"));
}

TEST_F(PackCommand, NamesWhatIsWrongWithThePaths) {
  expect_failure({"-p", "TMP/none"}, 1,
                 "error: cannot pack TMP/none\n  cause: it does not exist\n  hint: ");
  expect_failure({"-p", "TMP/env/lib"}, 1,
                 "error: cannot pack TMP/env/lib\n  cause: it is not an environment");
  expect_failure({"-o", "TMP/no/a.tar.gz"}, 1,
                 "error: cannot write TMP/no/a.tar.gz\n  cause: TMP/no does not exist\n");
}

TEST_F(PackCommand, NamesAnUnreadableFileOrAnUnwritableOutput) {
  env_.file("share/private", "x", 0);
  fs::create_directory(env_.beside("closed"));
  ASSERT_EQ(::chmod(env_.beside("closed").c_str(), 0555), 0);
  ASSERT_EQ(::chmod(env_.prefix().parent_path().c_str(), 0777), 0);
  const Unprivileged user;
  expect_failure({"-f", "-o", "TMP/new/dir/a.tar.gz"}, 1,
                 "error: cannot read TMP/env/share/private\n  cause: Permission denied\n  hint: ");
  expect_failure({"-o", "TMP/closed/a.tar.gz"}, 1,
                 "error: cannot write TMP/closed/a.tar.gz\n  cause: Permission denied\n");
  EXPECT_EQ(pack({"--exclude", "share/private"}).status, 0);
}

TEST_F(PackCommand, WrongUsageExitsWithTwo) {
  expect_failure({"-n", "job"}, 2, "error: both a prefix and a name were given");
  expect_failure({"-p", ""}, 2, "error: --prefix: it is empty");
  expect_failure({"-j", "0"}, 2, "error: cannot pack with 0 threads");
  expect_failure({"--compress-level", "10"}, 2, "error: cannot compress at level 10");
  expect_failure({"--alias", "a/b"}, 2, "error: cannot use 'a/b' as the alias");
  expect_failure({"-d", "/opt/$(x)"}, 2, "error: cannot use '/opt/$(x)' as the destination");
  expect_failure({"-o", "-", "--json"}, 2, "error: cannot write the archive to standard output");
}

TEST_F(PackCommand, PrintsItsVersion) {
  EXPECT_EQ(run_cli({"--version"}).out, fmt::format("envpack {}\n", version()));
  EXPECT_EQ(run_cli({"pack", "--version"}).out, run_cli({"--version"}).out);
}

TEST_F(PackCommand, VerboseGivesEachStepOnceWithItsTimeAndOutcome) {
  env_.file("share/data").package("data", {"share/data"}).link("lib/own", "$PREFIX/bin");
  const Ran ran = pack({"-v", "-q", "--exclude-package", "data"});
  std::vector<std::string> steps;
  for (const std::string_view line : lines(ran.err)) {
    EXPECT_THAT(std::string(line), MatchesRegex(" *[0-9]+\\.[0-9]{3} s  .+: .+"));
    steps.emplace_back(line.substr(line.find(" s  ") + 4));
  }
  EXPECT_THAT(
      steps,
      ElementsAre(StartsWith("scan: conda, "), "list packages: 1 of conda, 0 of pip",
                  "resolve links: 1 link made relative, 0 replaced by a package's file",
                  "find Python: bin/python3.11, for linux-x86_64",
                  "embed editable installs: 0 packages", "check requirements: 0 are unmet here",
                  "exclude packages: 1 package, 2 files",
                  "take in activation: 0 scripts added, 0 changed",
                  "capture activation: sets PATH, CONDA_PREFIX",
                  "screen variables: 0 variables in doubt", "drop leftovers: 0 entries",
                  EndsWith(" kept, 3 left out"), "complete the interpreter: bin/python is there",
                  "add the native runtime: for linux-x86_64", StartsWith("complete the bytecode: "),
                  StartsWith("add runtime files: "), StartsWith("rewrite and compress: "),
                  StartsWith("check: "), "publish: TMP/a.tar.gz"));
  EXPECT_EQ(pack({"-q", "-f"}).err, "");
}

}  // namespace envpack::test
