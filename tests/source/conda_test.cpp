#include "base/digest.hpp"
#include "support/fake_env.hpp"

namespace envpack::test {

TEST(Conda, PacksWhatIsOnDiskWhoeverOwnsIt) {
  FakeEnv env;
  env.file("lib/libsqlite3.so.0", "edited").file("lib/by-hand");
  env.package("sqlite", {"lib/libsqlite3.so.0"}).package("libsqlite", {"lib/libsqlite3.so.0"});
  EXPECT_THAT(env.paths(),
              AllOf(Contains("lib/libsqlite3.so.0").Times(1), Contains("lib/by-hand")));
  EXPECT_EQ(read_file(env.unpacked() / "lib/libsqlite3.so.0"), "edited");
  EXPECT_THAT(env.problems(), IsEmpty());
}

TEST(Conda, DeletedFilesGiveOneWarningUnlessExcluded) {
  FakeEnv env;
  env.link("lib/python3.1", "python3.11");
  env.package("a", {"lib/a.a", "lib/b.a", "lib/python3.1/os.py", "lib/__pycache__/x.pyc"});
  EXPECT_THAT(env.problems(), ElementsAre(Finding{Code::files_missing, "lib/a.a", "and 1 more"}));
  EXPECT_THAT(env.problems({.filters = {exclude("*.a")}}), IsEmpty());
}

TEST(Conda, ReadsTheRecordsOfEveryInstaller) {
  FakeEnv env;
  env.file("conda-meta/conda-1-a.json", R"({"name":"conda","version":"1","build":"a","link":{},
      "paths_data":{"paths":[{"_path":"share/a","prefix_placeholder":"/placeholder_long_enough"}]}})");
  env.file("conda-meta/micro-2-b.json", R"({"name":"micro","version":"2","build":"b",
      "paths_data":{"paths":[{"_path":"share/b","sha256":"aa","sha256_in_prefix":"bb"}]}})");
  env.file("conda-meta/bare-name-3-c.json", "\xEF\xBB\xBF{\"files\": null}\r\n");
  for (const char* path : {"share/a", "share/b"}) env.file(path, std::string("\0$PREFIX\0", 9));
  EXPECT_THAT(env.pack().environment.packages, ElementsAre(Package{"bare-name", "3", "c", "conda"},
                                                           Package{"conda", "1", "a", "conda"},
                                                           Package{"micro", "2", "b", "conda"}));
  const fs::path root = env.unpacked();
  EXPECT_THAT(read_file(root / "share/a"), HasSubstr(anchor_of(root)));
  EXPECT_THAT(read_file(root / "share/b"), HasSubstr(anchor_of(root)));
}

TEST(Conda, ADamagedRecordIsNamed) {
  FakeEnv env;
  env.file("conda-meta/a-1-0.json", "{\"name\": ");
  EXPECT_THAT(error_of([&] { env.pack(); }),
              HasSubstr("conda-meta/a-1-0.json: it is not a JSON object"));
}

TEST(Conda, AFileThatMatchesItsPackagesHashKeepsItsText) {
  FakeEnv env;
  const std::string text = env.prefix().string() + "/example";
  env.file("share/doc", text);
  env.package("a", {},
              fmt::format(R"("paths_data":{{"paths":[{{"_path":"share/doc","sha256":"{}"}}]}},)",
                          Sha256().update(text).hex()));
  EXPECT_EQ(read_file(env.unpacked() / "share/doc"), text);
  env.file("share/doc", text + " edited");
  EXPECT_THAT(read_file(env.unpacked() / "share/doc"), StartsWith("/proc/self/fd/"));
}

TEST(Conda, ABaseEnvironmentLeavesItsCacheAndOtherEnvironments) {
  FakeEnv env;
  env.file("pkgs/urls.txt")
      .file("pkgs/a/b")
      .file("envs/c/d")
      .file("conda-bld/e")
      .file("lib/pkgs/kept");
  EXPECT_THAT(env.paths(),
              AllOf(Each(Not(MatchesRegex("(pkgs|envs|conda-bld).*"))), Contains("lib/pkgs/kept")));
}

TEST(Conda, PacksWithoutPython) {
  FakeEnv env;
  env.remove("bin").remove("lib").file("bin/R", "#!/bin/sh\necho $PREFIX/lib/R\n", 0755);
  env.file("etc/R.conf", "home=$PREFIX/lib/R");
  EXPECT_EQ(env.pack().environment.python, "");
  EXPECT_EQ(read_file(env.unpacked({.dest_prefix = "./environment"}) / "etc/R.conf"),
            "home=./environment/lib/R");
}

TEST(Conda, AnEnvironmentThatWasMovedIsRelocatedFromItsFirstPrefix) {
  FakeEnv env;
  env.file("lib/python3.11/_sysconfigdata_x.py", "build_time_vars = {'prefix': '/first/place'}\n");
  env.file("etc/a.conf", "/first/place/share").link("lib/b", "/first/place/etc/a.conf");
  const fs::path root = env.unpacked();
  EXPECT_EQ(read_file(root / "lib/b"), anchor_of(root) + "/share");
}

TEST(Conda, NoCredentialReachesTheArchive) {
  FakeEnv env;
  env.package("a", {"bin/python"}, R"("url": "https://u:SECRET@host/t/SECRET/c/a.conda",)");
  env.file("conda-meta/history", "# cmd: conda --token SECRET\n+https://host/t/SECRET/c::a-1-0\n");
  env.file("lib/python3.11/site-packages/b-1.dist-info/direct_url.json",
           R"({"url": "https://SECRET@host/b.git"})");
  for (const char* name : {".condarc", "pip.conf", ".netrc", ".pypirc"}) env.file(name, "SECRET");
  const PackResult result = env.pack({.filters = {include("*")}});
  EXPECT_THAT(shell(R"(gzip -dc "$1")", {result.output.string()}), Not(HasSubstr("SECRET")));
  EXPECT_THAT(codes_of(result.findings), Contains(Code::settings_left_out).Times(4));
  EXPECT_THAT(env.paths({.filters = {include("pip.conf")}}),
              AllOf(Contains("pip.conf"), Not(Contains(".netrc"))));
}

}  // namespace envpack::test
