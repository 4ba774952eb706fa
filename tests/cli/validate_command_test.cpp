#include <unistd.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "support/cli.hpp"
#include "support/test_archive.hpp"

namespace envpack::test {

class ValidateCommand : public Test {
 protected:
  /// The archive is the first argument. Its directory is left out of what is printed.
  Ran check(const TestArchive& archive, std::vector<std::string> arguments) const {
    const std::string name = arguments[0];
    write_file(scratch_ / name.substr(0, name.find('#')), archive.bytes_for(name));
    arguments[0] = (scratch_ / name).string();
    arguments.insert(arguments.begin(), "validate");
    const Ran ran = run_cli(arguments);
    const std::string directory = scratch_.path().string() + "/";
    return {ran.status, replace_all(ran.out, directory, ""), replace_all(ran.err, directory, "")};
  }

  /// Through a pipe, which holds all of so small an archive.
  static Ran check_piped(const std::string& bytes) {
    std::array<int, 2> ends{};
    EXPECT_EQ(::pipe(ends.data()), 0);
    File(ends[1], "pipe").write(bytes);
    const int saved = ::dup(STDIN_FILENO);
    ::dup2(ends[0], STDIN_FILENO);
    Ran ran = run_cli({"validate", "-", "--target", "yarn"});
    ::dup2(saved, STDIN_FILENO);
    ::close(saved);
    ::close(ends[0]);
    return ran;
  }

  const std::string requires_ = "It requires:\n  linux-x86_64\n  Python 3.11 on the driver\n";
  const TestArchive sound_ = TestArchive::python();
  const TestArchive warned_ = sound_.link("a", "/opt/a");
  Scratch scratch_;
};

TEST_F(ValidateCommand, SaysThatASoundArchiveWillWorkAndWhatItRequires) {
  const FakeElf module{
      .needed = {"libc.so.6", "libstdc++.so.6"},
      .versions = {{"libc.so.6", "GLIBC_2.28"}, {"libstdc++.so.6", "GLIBCXX_3.4.21"}}};
  EXPECT_THAT(check(sound_.elf("lib/a.so", module), {"env.tar.gz", "--strict"}),
              FieldsAre(0, R"(env.tar.gz will work on current Spark clusters

It requires:
  linux-x86_64
  glibc 2.28 or later (set by lib/a.so)
  libstdc++ with GLIBCXX_3.4.21 (set by lib/a.so)
  from the node, for some modules: libstdc++.so.6
  Python 3.11 on the driver
)",
                        ""));
}

TEST_F(ValidateCommand, GivesTheVerdictThenCauseMessageAndFix) {
  EXPECT_THAT(check(sound_, {"env.zip", "--target", "k8s", "--spark", "3.5"}),
              FieldsAre(1, R"(env.zip will not start on Spark 3.5 (Kubernetes): 1 error

error[zip-loses-modes] bin/python
  Outside YARN, Spark 3.1 to 3.5 drops the execute bits of a zip, and every Spark those of a
  jar.
  The cluster would show: error=13, Permission denied
  fix: envpack pack -p ARCHIVE -o fixed.tar.gz

)" + requires_,
                        ""));
}

TEST_F(ValidateCommand, FailsWhatOneUsualClusterCannotStartAndSaysThatFirst) {
  const Ran ran = check(TestArchive::python("3.9").elf("bin/python", {}, 0644).link("a", "/opt/a"),
                        {"env.tgz"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(
      ran.out,
      StartsWith("env.tgz will not start on some current Spark clusters: 2 errors, 1 warning\n\n"
                 "error[not-executable] bin/python (mode 0644; on Spark 3.5 (Kubernetes"));
  EXPECT_THAT(ran.out, HasSubstr("Name yours with --target"));
}

TEST_F(ValidateCommand, GroupsLikeFindings) {
  EXPECT_THAT(check(warned_.link("b\033", "/opt/b"), {"env.tgz"}),
              FieldsAre(0, R"(env.tgz may fail on current Spark clusters: 2 warnings

warning[link-outside] 2 cases
    a (-> /opt/a)
    b\x1b (-> /opt/b)
  A link leads out of the environment. Its target is not in the archive.
  The cluster would show: No such file or directory
  fix: replace the link with a copy, or --exclude it; if every node has its target, --ignore
  link-outside

)" + requires_,
                        ""));
}

TEST_F(ValidateCommand, FailsOnAWarningOnlyWhenStrict) {
  EXPECT_EQ(check(warned_, {"env.tgz"}).status, 0);
  EXPECT_EQ(check(warned_, {"env.tgz", "--strict"}).status, 1);
  EXPECT_EQ(check(TestArchive::python("3.12"), {"env.tgz", "--strict"}).status, 0) << "a note";
}

TEST_F(ValidateCommand, WaivesEachFindingThatIsNamed) {
  const TestArchive archive = warned_.link("b", "b").file("pyvenv.cfg", "home = /usr/bin");
  EXPECT_EQ(check(archive, {"env.tgz", "--ignore", "link-outside,link-loop"}).status, 1);
  EXPECT_THAT(check(archive, {"env.tgz", "--strict", "--ignore", "link-outside,link-loop",
                              "--ignore", "venv-home"}),
              FieldsAre(0, StartsWith("env.tgz will work"), ""));
}

TEST_F(ValidateCommand, NeverWaivesASafetyFinding) {
  for (const std::string code :
       {"corrupt-stream", "credentials", "unsafe-device", "unsafe-path", "unsafe-setuid"}) {
    EXPECT_THAT(
        check(sound_, {"env.tgz", "--ignore", code}),
        FieldsAre(2, "", "error: cannot ignore " + code + "\n  cause: it is a safety finding\n"));
  }
}

TEST_F(ValidateCommand, ExitsWithTwoForOptionsThatMakeNoSense) {
  for (const auto& [option, value, message] : {
           std::array<std::string, 3>{"--target", "mesos", "there is no target named mesos"},
           {"--spark", "new", "cannot use --spark new"},
           {"--spark", "1.6", "nothing is known of Spark 1.6"},
           {"--glibc", "2", "cannot use --glibc 2"},
           {"--arch", "z80", "cannot use --arch z80"},
           {"--ignore", "link-lop", "there is no finding named link-lop"},
           {"--import", "os", "cannot import without running"},
           {"--driver-python", "/bin/true", "cannot tell the version of the driver's Python"},
       }) {
    EXPECT_THAT(check(sound_, {"env.tgz", option, value}),
                FieldsAre(2, "", StartsWith("error: " + message)));
  }
}

TEST_F(ValidateCommand, ExitsWithTwoForWhatIsNoArchive) {
  write_file(scratch_ / "page.tgz", "<html>Not found</html>");
  write_file(scratch_ / "empty.tgz", "");
  for (const auto& [name, cause] : {std::pair{"page.tgz", "it is neither a tar nor a zip archive"},
                                    {"empty.tgz", "it is empty"},
                                    {"absent.tgz", "No such file or directory"}}) {
    EXPECT_THAT(run_cli({"validate", (scratch_ / name).string()}),
                FieldsAre(2, "", HasSubstr(cause)));
  }
}

TEST_F(ValidateCommand, AsksTheDriversPythonForItsVersion) {
  write_file(scratch_ / "python", "#!/bin/sh\necho 3.9\n", 0755);
  EXPECT_THAT(check(sound_, {"env.tgz", "--driver-python", (scratch_ / "python").string()}),
              FieldsAre(1, HasSubstr("the archive has 3.11 and the driver 3.9"), ""));
}

TEST_F(ValidateCommand, ReadsATarOrAZipFromAPipe) {
  for (const std::string& bytes : {sound_.tar_gz(), sound_.zip()}) {
    EXPECT_THAT(
        check_piped(bytes),
        FieldsAre(0, "standard input will work on current Spark clusters (YARN)\n\n" + requires_,
                  ""));
  }
}

TEST_F(ValidateCommand, PrintsVersionedJson) {
  const Ran ran = check(warned_, {"env.tgz#py", "--json", "--strict"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(nlohmann::json::parse(ran.out), nlohmann::json::parse(R"({
    "version": 1, "archive": "env.tgz", "passed": false, "clusters": "current Spark clusters",
    "alias": "py", "interpreter": "bin/python", "kind": "python", "platform": "linux-x86_64",
    "python": "3.11", "packages": [], "variables": [],
    "requires": {"platform": "linux-x86_64", "python": "3.11", "glibc": "", "glibc_file": "",
                 "glibcxx": "", "glibcxx_file": "", "libraries": [], "destination": ""},
    "findings": [{"code": "link-outside", "severity": "warning", "path": "a", "detail": "-> /opt/a",
      "cause": "A link leads out of the environment. Its target is not in the archive.",
      "symptom": "No such file or directory",
      "clusters": "",
      "fix": "replace the link with a copy, or --exclude it; if every node has its target, --ignore link-outside"}]})"));
}

TEST_F(ValidateCommand, PrintsValidJsonForNamesThatAreNotText) {
  EXPECT_TRUE(nlohmann::json::accept(check(sound_.link("\xFF\n", "/a"), {"e.tgz", "--json"}).out));
}

TEST_F(ValidateCommand, PrintsOneGithubCommandForEachFinding) {
  EXPECT_EQ(check(sound_.file("5%\n::a", "x", 04755), {"env.tgz", "--format", "github"}).out,
            "envpack: env.tgz will not start on current Spark clusters: 1 error\n"
            "::error title=envpack unsafe-setuid::5%25\\x0a::a: The archive holds a setuid or "
            "setgid program. Fix: do not use this archive\n" +
                requires_);
}

TEST_F(ValidateCommand, KeepsAManifestFromGivingGithubCommands) {
  const TestArchive ours = sound_.with_manifest();
  const TestArchive forged = ours.file(".envpack/manifest.json", R"({"format": 1, "kind": "",
    "platform": "::stop-commands::x", "python": "", "alias": "", "anchor": 0, "destination": "",
    "packages": [], "variables": [], "variables": {}, "path": []})");
  EXPECT_THAT(check(forged, {"env.tgz", "--format", "github"}).out,
              EndsWith("It requires:\n  : :stop-commands: :x\n"));
}

TEST_F(ValidateCommand, PrintsJunitInWhichAWarningFailsOnlyWhenStrict) {
  EXPECT_EQ(check(sound_, {"a&b.tgz", "--format", "junit"}).out,
            R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="a&amp;b.tgz" tests="1" failures="0">
  <testcase classname="envpack" name="validate"/>
</testsuite>
)");
  EXPECT_THAT(check(warned_, {"env.tgz", "--format", "junit"}).out,
              AllOf(HasSubstr(R"(tests="1" failures="0")"),
                    HasSubstr("<system-out>warning: a (-&gt; /opt/a): A link")));
  EXPECT_THAT(check(warned_, {"env.tgz", "--format", "junit", "--strict"}).out,
              AllOf(HasSubstr(R"(tests="1" failures="1")"),
                    HasSubstr(R"(<failure type="warning" message="a (-&gt; /opt/a): A link)")));
}

}  // namespace envpack::test
