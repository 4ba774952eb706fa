#include "support/fake_env.hpp"

namespace envpack::test {

/// An environment whose interpreter is the system's, so that its bytecode is real.
class Bytecode : public Test {
 protected:
  Bytecode() {
    const std::string name = real_path("/usr/bin/python3")->filename().string();
    env_.remove("bin").remove("lib").file("bin/" + name,
                                          "#!/bin/sh\nexec /usr/bin/python3 \"$@\"\n", 0755);
    site_ = "lib/" + name + "/site-packages";
  }

  void module(const std::string& name, const std::string& source, bool compiled = true) {
    env_.file(site_ + "/" + name + ".py", source);
    if (compiled)
      shell(R"(/usr/bin/python3 -m py_compile "$1")",
            {(env_.prefix() / site_ / (name + ".py")).string()});
  }

  /// Imports a module after the times are lost, as in a zip on Spark. Says if that compiled it.
  std::string import_from(const fs::path& root, const std::string& name) const {
    return shell(R"(cd "$1"; touch ./*.py
                    /usr/bin/python3 -Bv -c "import $2" 2>&1 | sed -n "s|^# code object from $1/.*|compiled|p; /^says/p")",
                 {(root / site_).string(), name});
  }

  FakeEnv env_;
  std::string site_;
};

TEST_F(Bytecode, StaysValidWhenTimesAreLostAndForgetsThePrefix) {
  module("a", "def f(): return lambda: 1.5, 10**30, b'x', {1, 2}\nprint('says a')\n");
  const fs::path root = env_.unpacked();
  EXPECT_EQ(import_from(root, "a"), "says a\n");
  EXPECT_EQ(shell(R"(! grep -rlF "$1" "$2")", {env_.prefix().string(), root.string()}), "");
}

TEST_F(Bytecode, ThatIsStaleIsNeverMadeToLookValid) {
  module("a", "print('says old')\n");
  module("a", "print('says newer')\n", false);
  EXPECT_EQ(import_from(env_.unpacked({.compile = false}), "a"), "compiled\nsays newer\n");
  EXPECT_EQ(import_from(env_.unpacked(), "a"), "says newer\n");
}

TEST_F(Bytecode, OfARewrittenSourceIsCompiledAnew) {
  module("a", "print('says $PREFIX/share')\n");
  const fs::path root = env_.unpacked();
  EXPECT_EQ(import_from(root, "a"), "says " + anchor_of(root) + "/share\n");
}

TEST_F(Bytecode, WithoutSourceHasItsStringsRelocated) {
  module("a", "print('says $PREFIX/share')\n");
  shell(R"(cd "$1"; mv __pycache__/a.*.pyc a.pyc; mv a.py other.py)",
        {(env_.prefix() / site_).string()});
  const fs::path root = env_.unpacked();
  EXPECT_THAT(import_from(root, "a"), EndsWith("says " + anchor_of(root) + "/share\n"));
}

TEST_F(Bytecode, CompileFillsInWhatIsMissingTheSameWayEveryTime) {
  for (int index = 0; index < 60; ++index) {
    module(fmt::format("m{}", index),
           fmt::format("print('says', 'name{}' in {{'a', 'b', 'name1'}})\n", index % 7), false);
  }
  module("broken", "def (\n", false);
  const std::string bytes = read_file(env_.pack({.compile = true, .threads = 1}).output);
  EXPECT_TRUE(read_file(env_.pack({.compile = true, .threads = 4}).output) == bytes);
  EXPECT_EQ(import_from(env_.unpacked({.compile = true}), "m1"), "says True\n");
  EXPECT_FALSE(fs::exists(env_.prefix() / site_ / "__pycache__"));
}

TEST(ForeignPython, PacksWithoutBytecodeUnlessCompileWasAskedFor) {
  FakeEnv env;
  env.file("bin/python3.11", FakeElf{.machine = EM_AARCH64}.bytes(), 0755);
  const PackResult result = env.pack();
  EXPECT_EQ(result.environment.platform, "linux-aarch64");
  EXPECT_THAT(codes_of(result.findings), Contains(Code::bytecode_not_compiled));
  EXPECT_THAT(error_of([&] { env.pack({.compile = true}); }),
              StartsWith("cannot run the environment's Python"));
}

}  // namespace envpack::test
