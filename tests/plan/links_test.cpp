#include "support/fake_env.hpp"

namespace envpack::test {

TEST(Links, OneThatStaysInsideBecomesRelative) {
  FakeEnv env;
  make_link(env.beside("other-name"), "env");
  env.file("lib/libz.so.1.3").link("lib/libz.so.1", "libz.so.1.3");
  env.link("compat/absolute", "$PREFIX/lib/libz.so.1")
      .link("compat/out-and-back", "../../env/lib/libz.so.1");
  env.link("compat/by-other-name", env.beside("other-name/lib/libz.so.1").string());
  const fs::path root = env.unpacked();
  for (const char* name : {"absolute", "out-and-back", "by-other-name"}) {
    EXPECT_EQ(fs::read_symlink(root / "compat" / name), "../lib/libz.so.1") << name;
  }
  EXPECT_THAT(env.problems(), IsEmpty());
}

TEST(Links, OneToAPackagesFileInTheCacheBecomesThatFile) {
  FakeEnv env;
  write_file(env.prefix() / "pkgs/a-1.0-0/lib/a.txt", "in the base's own cache");
  write_file(env.beside("cache/a-1.0-0/site-packages/a.py"), "noarch");
  env.link("lib/a.txt", "$PREFIX/pkgs/a-1.0-0/lib/a.txt");
  env.link("lib/python3.11/site-packages/a.py",
           env.beside("cache/a-1.0-0/site-packages/a.py").string());
  env.package("a", {"lib/a.txt", "lib/python3.11/site-packages/a.py"});
  const fs::path root = env.unpacked();
  env.remove("pkgs");
  fs::remove_all(env.beside("cache"));
  EXPECT_EQ(read_file(root / "lib/a.txt"), "in the base's own cache");
  EXPECT_EQ(read_file(root / "lib/python3.11/site-packages/a.py"), "noarch");
}

TEST(Links, AnyOtherThatLeavesIsRefusedOrKeptAndNeverFollowed) {
  FakeEnv env;
  write_file(env.beside("private/key"), "SECRET");
  env.link("etc/owned.conf", "../../private/key").package("a", {"etc/owned.conf"});
  env.link("etc/directory", "../../private").link("etc/chain", "owned.conf");
  EXPECT_THAT(
      env.problems(),
      ElementsAre(
          Finding{Code::link_outside, "etc/directory", "-> ../../private", Severity::error},
          Finding{Code::link_outside, "etc/owned.conf", "-> ../../private/key", Severity::error}));
  EXPECT_THAT(shell(R"(gzip -dc "$1")",
                    {env.pack({.cluster = {.ignore = {Code::link_outside}}}).output.string()}),
              Not(HasSubstr("SECRET")));
}

}  // namespace envpack::test
