#include "envpack/validate.hpp"
#include "support/cli.hpp"

namespace envpack::test {

/// The system's Python, with as much of its library as it needs to start.
class Trial : public Test {
 protected:
  void SetUp() override {
    library_ = root_ / shell(R"sh(
      real=$(realpath /usr/bin/python3); library=lib/${real##*/}
      mkdir -p "$1/bin" "$1/$library/lib-dynload"; cp "$real" "$1/bin/python"; cd "/usr/$library"
      cp --parents {os,abc,codecs,io,site,stat,posixpath,genericpath}.py \
        _{collections_abc,sitebuiltins}.py encodings/{__init__,aliases,utf_8,ascii}.py "$1/$library"
      printf %s "$library")sh",
                             {root_.string()});
  }

  std::vector<Finding> findings_of(std::vector<std::string> imports) const {
    const ClusterOptions flink{.kind = ClusterKind::flink, .ignore = {Code::missing_module}};
    return validate({root_, "", flink, false, true, std::move(imports)}).findings;
  }

  std::vector<Finding> errors_of(std::vector<std::string> imports) const {
    std::vector<Finding> findings = findings_of(std::move(imports));
    std::erase_if(findings, [](const Finding& found) { return found.severity != Severity::error; });
    return findings;
  }

  Scratch scratch_;
  fs::path root_ = scratch_ / "env";
  fs::path library_;
};

TEST_F(Trial, ImportsFromACopyWithNoVariablesAndLeavesNothing) {
  write_file(library_ / "good.py",
             "import os\nassert 'TMPDIR' not in os.environ\n"
             "assert '/tmp dir/' in os.path.realpath(__file__)\n");
  fs::create_directory(scratch_ / "tmp dir");
  const ScopedVariable temporary("TMPDIR", (scratch_ / "tmp dir").string());
  EXPECT_THAT(errors_of({"good"}), IsEmpty());
  EXPECT_THAT(list_directory(scratch_ / "tmp dir"), IsEmpty());
}

TEST_F(Trial, ReportsEachFailedImportWithItsMessage) {
  write_file(library_ / "bad.py", "raise SystemExit('two\\nlines')\n");
  EXPECT_THAT(
      errors_of({"bad", "os", "absent"}),
      ElementsAre(Finding{Code::import_failed, "bad", "", Severity::error, "SystemExit: two lines"},
                  Finding{Code::import_failed, "absent", "", Severity::error,
                          "ModuleNotFoundError: No module named 'absent'"}));
}

TEST_F(Trial, ReportsAModuleFromOutsideButNotTheCLibrary) {
  write_file(scratch_ / "stray.py", "");
  write_file(library_ / "reach.py",
             "import sys\nsys.path.append('" + scratch_.path().string() + "')\nimport stray\n");
  const std::vector<Finding> findings = findings_of({"reach"});
  EXPECT_THAT(findings, Contains(Finding{Code::loaded_outside, (scratch_ / "stray.py").string(),
                                         "the module stray", Severity::error}));
  EXPECT_THAT(findings, Each(Field(&Finding::path, Not(ContainsRegex("/lib[cm]\\.so|/ld-linux")))));
}

TEST_F(Trial, ReportsAnInterpreterThatStopsEarlyEvenWithSuccess) {
  write_file(library_ / "quit.py", "import os\nos.write(2, b'last words')\nos._exit(0)\n");
  EXPECT_THAT(errors_of({"quit"}),
              ElementsAre(Finding{Code::run_failed, "bin/python", "exit status 0", Severity::error,
                                  "last words"}));
}

TEST_F(Trial, RunsNothingUnlessAskedAndFreeOfErrors) {
  const fs::path mark = scratch_ / "ran";
  write_file(library_ / "sitecustomize.py", "open('" + mark.string() + "', 'w')\n");
  run_cli({"validate", root_.string()});
  EXPECT_EQ(run_cli({"validate", root_.string(), "--run", "--driver-python", "2.7"}).status, 1);
  EXPECT_FALSE(fs::exists(mark));
  EXPECT_EQ(run_cli({"validate", root_.string(), "--run"}).status, 0);
  EXPECT_TRUE(fs::exists(mark));
}

TEST_F(Trial, TakesRepeatedImportsAndANestedArchiveUnderItsAlias) {
  shell(R"(cd "$1"; tar -cf env.tar env)", {scratch_.path().string()});
  const Ran ran =
      run_cli({"validate", "--import", "a,os", "--import", "b", (scratch_ / "env.tar#py").string(),
               "--run", "--target", "yarn", "--python", "./py/env/bin/python"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.out, HasSubstr("error[import-failed] 2 cases\n    a\n    b\n"));
}

}  // namespace envpack::test
