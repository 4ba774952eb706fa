#include "envpack/validate.hpp"
#include "support/fake_env.hpp"

namespace envpack::test {
namespace {

/// The first library that a packed file loads, and its search path.
std::pair<std::string, std::string> link_of(const fs::path& file) {
  const elf::Info elf = elf::parse(file).value();
  return {elf.needed.at(0).text, elf.search_path ? elf.search_path->text : ""};
}

FakeElf dynamic_program(std::string data = "") {
  return {.needed = {"libc.so.6"},
          .interpreter = "/lib64/ld-linux-x86-64.so.2",
          .data = std::move(data)};
}

}  // namespace

TEST(RuntimeLink, ProgramsGetItAndLibrariesOnlyIfTheyHoldTheAnchor) {
  FakeEnv env;
  const std::string path = env.prefix().string() + "/share" + '\0';
  const std::string in_package = std::string(FakeEnv::kSite) + "a/helper";
  env.file("libexec/a/tool", dynamic_program().bytes(), 0755)
      .file(in_package, dynamic_program().bytes(), 0755)
      .file("x/sysroot/bin/tool", dynamic_program(path).bytes(), 0755)
      .file("lib/plain.so", FakeElf{.needed = {"libc.so.6"}}.bytes())
      .file("lib/a/holder.so",
            FakeElf{.needed = {"libc.so.6"}, .search_path = "/opt", .data = path}.bytes());
  const fs::path root = env.unpacked();
  EXPECT_THAT(link_of(root / "libexec/a/tool"), Pair("$ORIGIN/../../lib/libenvpack.so", ""));
  EXPECT_THAT(link_of(root / "lib/a/holder.so"), Pair("libenvpack.so", "/opt:$ORIGIN/.."));
  for (const std::string& untouched :
       {in_package, std::string("x/sysroot/bin/tool"), std::string("lib/plain.so")})
    EXPECT_THAT(link_of(root / untouched), Pair("libc.so.6", ""));
}

TEST(RuntimeLink, AProgramSearchesWhatActivationPutsOnTheLibraryPath) {
  FakeEnv env;
  env.file("bin/tool", dynamic_program().bytes(), 0755)
      .file("conda-meta/state", R"({"env_vars": {"LD_LIBRARY_PATH": "$PREFIX/native:/node"}})");
  EXPECT_EQ(link_of(env.unpacked() / "bin/tool").second, "$ORIGIN/../native");
}

TEST(RuntimeLink, AProgramWithAPayloadIsLeftAsItIsAndNamed) {
  FakeEnv env;
  const std::string bytes = dynamic_program().bytes() + "payload";
  env.file("bin/tool", bytes, 0755);
  EXPECT_EQ(read_file(env.unpacked() / "bin/tool"), bytes);
  EXPECT_THAT(env.problems(), ElementsAre(Finding{Code::not_anchored, "bin/tool",
                                                  "its layout has no place for another library"}));
}

}  // namespace envpack::test
