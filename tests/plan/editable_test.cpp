#include "base/text.hpp"
#include "support/fake_env.hpp"

namespace envpack::test {
namespace {

/// An environment, and beside it a project with things that must stay behind. In any text,
/// "$PROJECT" stands for the project's directory.
class Editable : public Test {
 protected:
  Editable() {
    in_project({".git/config", ".env", "data/rows.csv", "tests/__init__.py", "pyproject.toml"});
  }

  void in_project(const std::vector<std::string>& paths) const {
    for (const std::string& path : paths)
      write_file(project / path, path.ends_with(".toml") ? "" : "pass\n");
  }
  void in_site(const std::string& path, std::string_view text) {
    env.file(FakeEnv::kSite + path, replace_all(text, "$PROJECT", project.string()));
  }
  /// Installs "demo" as pip does. `finder` is the text of _demo_editable.py, if there is one.
  void install(std::string_view path_file, std::string_view finder = "") {
    in_site("demo-1.0.dist-info/direct_url.json",
            R"({"dir_info": {"editable": true}, "url": "file://$PROJECT"})");
    in_site("demo-1.0.dist-info/RECORD",
            finder.empty() ? "demo.pth,,\n" : "demo.pth,,\n_demo_editable.py,,\n");
    in_site("demo.pth", path_file);
    if (!finder.empty()) in_site("_demo_editable.py", finder);
  }
  /// The files of site-packages in the archive, but for envpack's own and .dist-info.
  std::vector<std::string> packed(const PackOptions& options = {}) const {
    const std::string listing = shell(
        R"(cd "$1"; find . ! -type d ! -path '*envpack*' ! -path '*.dist-info/*' -printf '%P\n')",
        {(env.unpacked(options) / FakeEnv::kSite).string()});
    const auto found = lines(listing);
    return {found.begin(), found.end()};
  }
  std::string packed_text(const std::string& path) const {
    return read_file(env.unpacked() / FakeEnv::kSite / path);
  }
  void expect_refusal(std::string_view cause) const {
    EXPECT_EQ(error_of([&] { env.pack(); }), "cannot pack the editable package demo: " +
                                                 replace_all(cause, "$PROJECT", project.string()));
    EXPECT_FALSE(fs::exists(env.beside("out.tar.gz")));
  }

  FakeEnv env;
  fs::path project = env.beside("project");
};

constexpr const char* kUnknownLoader =
    "its build backend finds the code in a way that envpack cannot follow";

}  // namespace

TEST_F(Editable, ASourceDirectoryGivesItsModulesAndTheirData) {
  in_project({"src/demo/__init__.py", "src/demo/table.csv", "src/demo/.env", "src/single.py",
              "src/demo/__pycache__/old.cpython-311.pyc", "src/notes.txt", "src/rows/a.csv"});
  install("$PROJECT/src\n");
  EXPECT_THAT(packed(), UnorderedElementsAre("demo/__init__.py", "demo/table.csv", "single.py"));
  EXPECT_THAT(env.pack().findings,
              Contains(Finding{Code::editable_embedded, "", "demo: demo, single"}));
}

TEST_F(Editable, TheMetadataDescribesAnOrdinaryInstall) {
  in_project({"src/demo/__init__.py", "src/demo/a,b.csv"});
  install("$PROJECT/src\n");
  EXPECT_EQ(packed_text("demo-1.0.dist-info/RECORD"), "demo/__init__.py,,\n\"demo/a,b.csv\",,\n");
  EXPECT_THAT(env.paths(), Not(Contains(EndsWith("direct_url.json"))));
}

TEST_F(Editable, AProjectFolderGivesOnlyItsNamesake) {
  in_project({"demo/__init__.py", "tools/__init__.py", "noxfile.py"});
  install("$PROJECT\n");
  EXPECT_THAT(packed(), ElementsAre("demo/__init__.py"));
}

TEST_F(Editable, AProjectFolderGivesItsOnlyPackage) {
  in_project({"other/__init__.py", "noxfile.py"});
  install("$PROJECT\n");
  EXPECT_THAT(packed(), ElementsAre("other/__init__.py"));
}

TEST_F(Editable, AProjectFolderGivesThePackagesThatItDeclares) {
  in_project({"demo/__init__.py", "extra/__init__.py", "tools/__init__.py"});
  install("$PROJECT\n");
  for (const char* settings : {"[tool.hatch.build.targets.wheel]\npackages = [\n  'demo', # "
                               "'tools'\n  './extra',\n]\nexclude = ['tools']\n",
                               "[tool.poetry]\npackages = [{include = 'demo'},\n{include = "
                               "'extra/**/*.py'}]\ninclude = ['tests']\n",
                               "[tool.pdm.build]\r\nincludes = [\"demo\", "
                               "\"extra/\"]\r\n[tool.x]\r\nincludes = ['tools']\r\n"}) {
    write_file(project / "pyproject.toml", settings);
    EXPECT_THAT(packed(), UnorderedElementsAre("demo/__init__.py", "extra/__init__.py"))
        << settings;
  }
}

TEST_F(Editable, AFinderGivesWhatItMapsAndGoesWithItsBytecode) {
  in_project({"lib/__init__.py", "single.py", "other.py"});
  install("import _demo_editable; _demo_editable.install()",
          "MAPPING: dict[str, str] = {'acme.demo': '$PROJECT/lib', 'single': '$PROJECT/single'}\n");
  in_site("__pycache__/_demo_editable.cpython-311.pyc", "$PROJECT");
  EXPECT_THAT(packed(), UnorderedElementsAre("acme/demo/__init__.py", "single.py"));
}

TEST_F(Editable, OtherLinesOfAPathFileStay) {
  in_project({"src/demo.py"});
  install("$PROJECT/src\nimport demo\n");
  EXPECT_EQ(packed_text("demo.pth"), "import demo\n");
}

TEST_F(Editable, AnOrdinaryInstallOfTheSameModuleWins) {
  in_project({"src/demo.py"});
  install("$PROJECT/src\n");
  in_site("demo.py", "ordinary\n");
  EXPECT_EQ(packed_text("demo.py"), "ordinary\n");
}

TEST_F(Editable, ReadsFilesWithAnyLineEndAndAByteOrderMark) {
  in_project({"a/one.py", "a/unlisted.py", "b/two.py", "b/unlisted.py"});
  for (const std::string mark : {"", "\xEF\xBB\xBF"}) {
    for (const std::string end : {"", "\n", "\r\n"}) {
      const auto text = [&](const char* line) {
        return std::string(mark).append(line).append(end);
      };
      install(text("$PROJECT/a"));
      in_site("demo-1.0.dist-info/RECORD", text("demo.pth,,"));
      in_site("demo-1.0.dist-info/top_level.txt", text("one"));
      in_site("old.egg-link", text("$PROJECT/b"));
      in_site("easy-install.pth", text("$PROJECT/b"));
      write_file(project / "b/old.egg-info/top_level.txt", text("two"));
      EXPECT_THAT(packed(), UnorderedElementsAre("one.py", "two.py", "old.egg-info/top_level.txt"));
    }
  }
}

TEST_F(Editable, CondaDevelopIsPackedAndLinesInsideTheEnvironmentStay) {
  in_project({"demo/__init__.py"});
  in_site("conda.pth", "$PROJECT\n./vendored\n");
  in_site("vendored/a.py", "");
  EXPECT_THAT(packed(), UnorderedElementsAre("demo/__init__.py", "conda.pth", "vendored/a.py"));
  EXPECT_EQ(packed_text("conda.pth"), "./vendored\n");
}

TEST_F(Editable, ACheckoutInTheEnvironmentIsLeftOut) {
  env.file("src/repository/.git/config");
  project = env.prefix() / "src/repository/python";
  in_project({"pyproject.toml", "demo/__init__.py"});
  install("$PROJECT\n");
  EXPECT_THAT(packed(), ElementsAre("demo/__init__.py"));
  EXPECT_THAT(env.paths(), Not(Contains(StartsWith("src/"))));
}

TEST_F(Editable, AnEnvironmentMadeInTheProjectFolderItselfPacks) {
  project = env.prefix();
  in_project({"pyproject.toml", "demo/__init__.py"});
  install("$PROJECT\n");
  EXPECT_THAT(packed(), ElementsAre("demo/__init__.py"));
}

TEST_F(Editable, AnyOtherPackageThatAddsAFolderIsEmbeddedToo) {
  in_project({"src/demo.py"});
  install("$PROJECT/src\n");
  for (const char* text : {R"({"dir_info": {}})", R"({"dir_info": 1})", "{}"}) {
    in_site("demo-1.0.dist-info/direct_url.json", text);
    EXPECT_THAT(packed(), ElementsAre("demo.py")) << text;
  }
}

TEST_F(Editable, IgnoringLeavesItAsItIs) {
  in_project({"src/demo.py"});
  install("$PROJECT/src\nimport _demo_editable\n", "install()\n");
  in_site("old.egg-link", "$PROJECT/gone\n.");
  EXPECT_THAT(packed({.ignore_editable_packages = true}),
              UnorderedElementsAre("demo.pth", "_demo_editable.py", "old.egg-link"));
}

TEST_F(Editable, IsRefusedIfItsDirectoryIsGone) {
  install("$PROJECT/src\n");
  expect_refusal("$PROJECT/src no longer exists");
}

TEST_F(Editable, IsRefusedIfAMappedPackageIsGone) {
  install("import _demo_editable\n", "F.map_module('demo', '$PROJECT/demo/__init__.py')\n");
  expect_refusal("$PROJECT/demo no longer exists");
}

TEST_F(Editable, IsRefusedIfItsProjectIsGone) {
  install("import _demo_editable\n", "install()\n");
  fs::remove_all(project);
  expect_refusal("$PROJECT no longer exists");
}

TEST_F(Editable, IsRefusedIfItsLoaderIsUnknownEvenBesideAPath) {
  in_project({"src/demo.py"});
  install("import _demo_editable\n$PROJECT/src\n",
          "install({'demo._native': 'build/native.so'})\n");
  expect_refusal(kUnknownLoader);
}

TEST_F(Editable, IsRefusedIfNothingPointsAtItsCode) {
  install("");
  expect_refusal(kUnknownLoader);
}

TEST_F(Editable, IsRefusedIfItsPackagesCannotBeToldApart) {
  in_project({"one/__init__.py", "two/__init__.py"});
  install("$PROJECT\n");
  expect_refusal("its code cannot be told from the rest of $PROJECT");
}

TEST_F(Editable, IsRefusedIfThePackageIsTheProjectFolder) {
  in_project({"__init__.py", "setup.py"});
  install("import _demo_editable\n", "MAPPING = {'demo': '$PROJECT'}\n");
  expect_refusal("demo is the whole project folder, $PROJECT");
  fs::remove_all(project / ".git");
  fs::remove(project / "pyproject.toml");
  expect_refusal("demo is the whole project folder, $PROJECT");
}

TEST_F(Editable, IsRefusedIfItsEggLinkIsEmptyOrLeadsNowhere) {
  in_site("demo.egg-link", "");
  expect_refusal(std::string(FakeEnv::kSite) + "demo.egg-link is empty");
  in_site("demo.egg-link", "$PROJECT/src\n../");
  expect_refusal("$PROJECT/src no longer exists");
}

TEST_F(Editable, IsListedWithTheOtherPackagesThatCondaDidNotInstall) {
  in_project({"src/demo.py", "old/old.py"});
  install("$PROJECT/src\n");
  in_site("old.egg-link", "$PROJECT/old\n.");
  write_file(project / "old/old.egg-info/PKG-INFO", "Metadata-Version: 2.1\r\nVersion: 0.3\r\n");
  in_site("plain-2.0.dist-info/RECORD", "");
  in_site("legacy-3.0-py3.11.egg-info", "");
  in_site("owned-1.0.dist-info/RECORD", "");
  env.package("owned", {std::string(FakeEnv::kSite) + "owned-1.0.dist-info/RECORD"});
  EXPECT_THAT(
      env.pack().environment.packages,
      UnorderedElementsAre(Package{"demo", "1.0", "", "pip"}, Package{"old", "0.3", "", "pip"},
                           Package{"plain", "2.0", "", "pip"}, Package{"legacy", "3.0", "", "pip"},
                           Package{"owned", "1.0", "0", "conda"}));
}

TEST_F(Editable, PyprojectMayListItsPackagesInAnyFormOfToml) {
  in_project({"demo/__init__.py", "second/__init__.py", "other/__init__.py"});
  install("$PROJECT\n");
  for (const char* settings :
       {"tool.hatch.build.targets.wheel.packages = ['demo', 'second']",
        "[tool.hatch]\nbuild = {targets = {wheel = {packages = ['demo', 'second']}}}",
        "\xEF\xBB\xBF[ tool . \"poetry\" ]\r\npackages = [\r\n  {include = 'demo'},  # 'other'\r\n"
        "  {include = 'second'},\r\n]\r\n",
        "[tool.pdm.build]\nincludes = ['demo', 'second']\n"
        "[project]\ndescription = '''\n[tool.hatch.build]\npackages = [\"other\"]\n'''"}) {
    write_file(project / "pyproject.toml", settings);
    EXPECT_THAT(packed(), UnorderedElementsAre("demo/__init__.py", "second/__init__.py"))
        << settings;
  }
}

TEST_F(Editable, APyprojectThatIsNotTomlIsNamedWithItsLine) {
  in_project({"demo/__init__.py"});
  install("$PROJECT\n");
  write_file(project / "pyproject.toml", "[project]\nname = demo\n");
  EXPECT_THAT(error_of([&] { env.pack(); }),
              StartsWith("cannot read " + (project / "pyproject.toml").string() + ": line 2: "));
}

}  // namespace envpack::test
