#include "support/fake_env.hpp"

namespace envpack::test {

class Slim : public Test {
 protected:
  static std::string site(const std::string& path) { return FakeEnv::kSite + path; }

  std::vector<std::string> savings(PackOptions options) const {
    options.dry_run = true;
    std::vector<std::string> lines;
    for (const Saving& saving : env_.pack(options).savings)
      lines.push_back(fmt::format("{} {} {}", saving.what, saving.files, saving.bytes));
    return lines;
  }

  FakeEnv env_;
};

TEST_F(Slim, LeavesOutEachClassAndSaysWhatItSaved) {
  const std::vector<std::string> before = env_.paths();
  env_.file("include/a.h", "12345678").file(site("np/include/b.hpp"));
  env_.file("lib/liba.a", "1234567");
  env_.file("share/man/man1/a.1", "1234").file("share/doc/a/index.html");
  env_.file("lib/pkgconfig/a.pc").file("lib/cmake/a/a.cmake").file("lib/liba.la");
  env_.file(site("np/tests/test_a.py")).file("lib/python3.11/test/test_os.py");
  EXPECT_THAT(savings({}), IsEmpty());
  EXPECT_EQ(env_.paths({.slim = true}), before);
  EXPECT_THAT(savings({.slim = true}),
              ElementsAre("headers 2 9", "static libraries 1 7", "manuals and documentation 2 5",
                          "build metadata 3 3", "test suites 2 2"));
}

TEST_F(Slim, KeepsLicencesBytecodeAndWhatOnlyLooksUnused) {
  const std::vector<std::string> kept = {
      "share/doc/a/COPYING",           "include/a/LICENSE.txt",
      "include/python3.11/pyconfig.h", site("a/__pycache__/b.cpython-311.pyc"),
      site("django/test/client.py"),   site("numpy/testing/utils.py"),
      site("botocore/docs/a.py"),      site("a/include/template.html")};
  for (const std::string& path : kept) env_.file(path);
  env_.file(site("a/b.py"));
  EXPECT_THAT(env_.paths({.slim = true}), IsSupersetOf(kept));
}

TEST_F(Slim, KeepsATestsPackageThatItsOwnerImports) {
  env_.file(site("a/tests/util.py"));
  for (const char* source :
       {"import a.tests", "from a.tests.util import x", "from . import tests",
        "from .tests import util", "def f():\n    from a import b, tests as t",
        "from a import (\n  b,  # (old)\n  tests,\n)", "from a import b, \\\n  tests",
        "import a.tests; x = 1", "import a.tests# noqa"}) {
    env_.file(site("a/__init__.py"), source);
    EXPECT_THAT(env_.paths({.slim = true}), Contains(site("a/tests/util.py"))) << source;
  }
  for (const char* source :
       {"# import a.tests", "from . import b  # not tests", "import b.tests"}) {
    env_.file(site("a/__init__.py"), source);
    EXPECT_THAT(env_.paths({.slim = true}), Not(Contains(site("a/tests")))) << source;
  }
}

TEST_F(Slim, FollowsImportsOnlyFromTestsThatStay) {
  env_.file(site("a/__init__.py"), "import a.tests");
  env_.file(site("a/tests/__init__.py"), "from ..b.tests import x").file(site("a/b/tests/x.py"));
  env_.file(site("a/c/tests/x.py"), "import a.c.tests");
  EXPECT_THAT(env_.paths({.slim = true}),
              AllOf(Contains(site("a/b/tests/x.py")), Not(Contains(site("a/c/tests")))));
}

TEST_F(Slim, IncludeBringsFilesBack) {
  env_.file("include/a.h").file("include/b.h");
  const PackOptions options{.filters = {include("include/a.*")}, .slim = true};
  EXPECT_THAT(env_.paths(options), AllOf(Contains("include/a.h"), Not(Contains("include/b.h"))));
  EXPECT_THAT(savings(options), ElementsAre("headers 1 1"));
}

TEST_F(Slim, DropsDebugSectionsFromTheArchiveAloneAndTheProgramStillRuns) {
  env_.file("main.c", "int puts(const char*); int main() { puts(\"runs\"); }");
  shell(R"(cd "$1"; cc -g3 main.c -o bin/tool)", {env_.prefix().string()});
  const std::string original = read_file(env_.prefix() / "bin/tool");
  const fs::path tool = env_.unpacked({.slim = true}) / "bin/tool";
  EXPECT_EQ(shell(R"("$1")", {tool.string()}), "runs\n");
  EXPECT_THAT(savings({.slim = true}),
              ElementsAre(fmt::format("debug sections and symbol tables 1 {}",
                                      original.size() - fs::file_size(tool))));
  EXPECT_TRUE(read_file(env_.prefix() / "bin/tool") == original);
}

using ExcludePackage = Slim;

TEST_F(ExcludePackage, DropsACondaPackagesFilesBytecodeAndRecord) {
  const std::vector<std::string> before = env_.paths();
  env_.file(site("big.py")).file(site("__pycache__/big.cpython-311.pyc")).file("lib/big.dat");
  env_.package("big-one", {site("big.py"), "lib/big.dat"});
  const PackOptions options{.exclude_packages = {"Big_One"}};
  EXPECT_EQ(env_.paths(options), before);
  EXPECT_THAT(env_.pack(options).environment.packages, IsEmpty());
  EXPECT_THAT(savings(options), ElementsAre(StartsWith("excluded packages 4 ")));
}

TEST_F(ExcludePackage, DropsAPipPackageByItsRecordAndKeepsItsNeighbours) {
  env_.file(site("ns/other.py"));
  const std::vector<std::string> before = env_.paths();
  env_.file(site("ns/big.py")).file("bin/big");
  env_.file(site("big-2.0.dist-info/METADATA"), "Name: big\nVersion: 2.0\n");
  env_.file(site("big-2.0.dist-info/RECORD"),
            "ns/big.py,,\n../../../bin/big,,\nbig-2.0.dist-info/METADATA,,\n"
            "big-2.0.dist-info/RECORD,,\n");
  EXPECT_EQ(env_.paths({.exclude_packages = {"big"}}), before);
}

TEST_F(ExcludePackage, WarnsOfAnUnknownNameAndOfAPackageThatIsNeeded) {
  env_.file("a").package("base", {"a"});
  env_.file("b").package("user", {"b"}, R"("depends": ["base >=1"],)");
  EXPECT_THAT(codes_of(env_.problems({.exclude_packages = {"base", "typo"}})),
              UnorderedElementsAre(Code::package_needed, Code::pattern_unmatched));
}

}  // namespace envpack::test
