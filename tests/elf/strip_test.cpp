#include "elf/edit.hpp"

#include "support/scratch.hpp"

namespace envpack::test {
namespace {

std::string without_debug(std::string_view bytes) {
  return apply_patches(bytes, elf::strip_debug_sections(reader_of(bytes), bytes.size()));
}

/// A program and its library, built by `gcc -g`. The program prints 42.
class Strip : public Test {
 protected:
  void build(const std::string& options = "") const {
    write_file(scratch_ / "answer.c",
               "#include <stdlib.h>\n"
               "static int hidden_half = 21; static int zeros[4096];\n"
               "int answer(void) { return 2 * hidden_half + zeros[rand() % 4096]; }\n");
    write_file(scratch_ / "main.c",
               "#include <stdio.h>\n"
               "int answer(void);\n"
               "int main(void) { printf(\"%d\", answer()); }\n");
    // -g3 records every macro, which makes the debug sections longer than a page.
    in_scratch("gcc -g3 -shared -fPIC answer.c -o libanswer.so " + options +
               " && gcc -g3 main.c -o main -L. -lanswer " + options);
  }

  std::string in_scratch(const std::string& script) const {
    return shell("cd \"$1\" && " + script, {scratch_.path().string()});
  }

  void strip_both() const {
    for (const char* name : {"main", "libanswer.so"}) {
      const std::string before = read_file(scratch_ / name);
      const std::string after = without_debug(before);
      EXPECT_LT(after.size() + 4000, before.size()) << name;
      write_file(scratch_ / name, after, 0755);
    }
  }

  std::string program() const { return read_file(scratch_ / "main"); }
  std::string run_program() const { return in_scratch("LD_LIBRARY_PATH=. ./main"); }

  Scratch scratch_;
};

constexpr const char* kGrowBoth =
    "patchelf --force-rpath --set-rpath '$ORIGIN:$ORIGIN/a/much/longer/path' main libanswer.so";

TEST_F(Strip, AProgramAndItsLibraryStillRun) {
  build();
  strip_both();
  EXPECT_EQ(run_program(), "42");
}

TEST_F(Strip, SymbolsStayAndReadelfFindsNothingWrong) {
  build();
  EXPECT_THAT(program(), HasSubstr("__STDC_VERSION__"));
  strip_both();
  EXPECT_THAT(program(), Not(HasSubstr("__STDC_VERSION__")));
  EXPECT_THAT(in_scratch("nm libanswer.so"), HasSubstr("hidden_half"));
  EXPECT_EQ(in_scratch("readelf --all main libanswer.so 2>&1 >/dev/null"), "");
}

TEST_F(Strip, AProgramAtAFixedAddressStillRuns) {
  build();
  in_scratch("gcc -g3 -no-pie main.c -o main -L. -lanswer");
  strip_both();
  EXPECT_EQ(run_program(), "42");
}

TEST_F(Strip, CompressedDebugSectionsGoToo) {
  build("-gz");
  strip_both();
  EXPECT_EQ(run_program(), "42");
  EXPECT_EQ(in_scratch("readelf --all main libanswer.so 2>&1 >/dev/null"), "");
}

TEST_F(Strip, FilesThatPatchelfHasGrownStillRun) {
  build();
  in_scratch(kGrowBoth);
  strip_both();
  EXPECT_EQ(in_scratch("./main"), "42");
}

TEST_F(Strip, PatchelfCanGrowWhatWasStripped) {
  build();
  strip_both();
  in_scratch(kGrowBoth);
  EXPECT_EQ(in_scratch("./main"), "42");
}

TEST_F(Strip, ASecondPassChangesNothing) {
  build();
  strip_both();
  EXPECT_TRUE(without_debug(program()) == program());
}

TEST_F(Strip, LeavesObjectFilesAndAppendedPayloadsAlone) {
  build();
  in_scratch("gcc -g3 -c main.c");
  for (const std::string& bytes : {read_file(scratch_ / "main.o"), std::string("#!/bin/sh\n"),
                                   program() + random_bytes(100'000, 1), program() + "payload"}) {
    EXPECT_TRUE(without_debug(bytes) == bytes) << bytes.size();
  }
}

TEST_F(Strip, DamagedHeadersNeverGivePatchesOutsideTheFile) {
  build();
  const std::string original = program();
  std::mt19937 random(7);
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = original;
    // The file header and the segments are at the start, and the sections at the end.
    for (int flip = 0; flip < 4; ++flip) {
      const std::size_t at = flip == 0 ? random() % 800 : bytes.size() - 1 - random() % 2400;
      bytes[at] = static_cast<char>(random());
    }
    if (round % 10 == 0) bytes.resize(random() % bytes.size());
    std::uint64_t end = 0;
    for (const Patch& patch : elf::strip_debug_sections(reader_of(bytes), bytes.size())) {
      ASSERT_GE(patch.offset, end) << round;
      end = patch.end();
    }
    ASSERT_LE(end, bytes.size()) << round;
  }
}

}  // namespace
}  // namespace envpack::test
