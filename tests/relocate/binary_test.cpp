#include "relocate/binary.hpp"

#include "relocate/fixture.hpp"
#include "support/fake_elf.hpp"

namespace envpack::test {
namespace {

using namespace std::string_literals;

const relocate::FileTraits kBuiltLocally{"lib/libx.so"};
const relocate::FileTraits kFromConda{"lib/libx.so", false, 255};
constexpr const char* kLongPrefix = "/home/builder/envs/job";

std::string elf_with(const std::string& data) {
  return FakeElf{.data = data}.bytes();
}

std::string search_path_of(const std::string& bytes) {
  return elf::parse(reader_of(bytes))->search_path->text;
}

/// Random bytes, with strings that name the prefix once or twice and have random room after them.
std::string random_binary(const std::string& prefix, std::mt19937& random) {
  std::string bytes;
  while (bytes.size() < 150'000) {
    bytes += random_bytes(random() % 3000, random()) + '\0' + prefix + "/a";
    if (random() % 3 == 0) bytes += ":" + std::string(random() % 25'000, 'b') + ":" + prefix;
    bytes += std::string(random() % 40, '\0') + '!';
  }
  return elf_with(bytes);
}

}  // namespace

TEST(Binary, PadsTheAnchorWithSlashes) {
  EXPECT_EQ(relocated(elf_with("/home/builder/envs/job/ssl\0next"s), kBuiltLocally,
                      relocation_from(kLongPrefix)),
            elf_with("/proc/self/fd/900//////ssl\0next"s));
}

TEST(Binary, GrowsIntoTheNulsThatCondaLeft) {
  EXPECT_EQ(relocated(elf_with("/opt/env/a:/opt/env" + std::string(19, '\0') + "next"), kFromConda),
            elf_with("/proc/self/fd/900/a:/proc/self/fd/900\0next"s));
}

TEST(Binary, ShowsNoTraceOfThePrefixThatCondaWrote) {
  const auto installed = [](const std::string& prefix) {
    const std::string room(255 - prefix.size(), '\0');
    const FakeElf elf{.search_path = prefix + "/lib",
                      .nuls_after_search_path = room.size(),
                      .data = prefix + "/ssl" + room + '\0'};
    const relocate::Rewrite rewrite =
        relocate::relocate_file(elf.bytes(), kFromConda, relocation_from(prefix));
    std::string bytes = apply_patches(elf.bytes(), rewrite.patches);
    return std::pair(bytes, rewrite.anchors);
  };
  EXPECT_TRUE(installed("/opt/env") == installed(kLongPrefix));
}

TEST(Binary, BlanksAPrefixInTheNameOfASourceFile) {
  EXPECT_EQ(relocated(elf_with("/opt/env/include/a.h\0"s), kBuiltLocally),
            elf_with(".////////include/a.h\0"s));
}

TEST(Binary, NeverTakesTheLastNulOrNulsThatAreNotCondas) {
  for (const auto& [nuls, traits] : {std::pair{9, kFromConda}, std::pair{300, kBuiltLocally}}) {
    const std::string bytes = elf_with("/opt/env/a" + std::string(nuls, '\0') + "next");
    const relocate::Rewrite rewrite =
        relocate::relocate_file(bytes, traits, relocation_from("/opt/env"));
    EXPECT_THAT(rewrite.patches, IsEmpty());
    EXPECT_THAT(codes_of(rewrite.findings), ElementsAre(Code::not_relocated));
  }
}

TEST(Binary, BlanksAPrefixThatOnlyADebuggerWouldRead) {
  EXPECT_EQ(relocated(FakeElf{.unloaded = "/opt/env/include\0"s}.bytes(), kBuiltLocally),
            FakeElf{.unloaded = ".////////include\0"s}.bytes());
}

TEST(Binary, ReportsAFormatThatMayBeChecksummed) {
  const relocate::Rewrite rewrite = relocate::relocate_file(
      "SQLite format 3\0 /home/builder/envs/job/x\0"s, {"a.db"}, relocation_from(kLongPrefix));
  EXPECT_THAT(rewrite.patches, IsEmpty());
  EXPECT_THAT(rewrite.findings, ElementsAre(Field(&Finding::path, "a.db")));
}

TEST(Binary, RewritesAStaticLibrary) {
  EXPECT_EQ(
      relocated("!<arch>\n\0/home/builder/envs/job\0"s, {"lib/x.a"}, relocation_from(kLongPrefix)),
      "!<arch>\n\0/proc/self/fd/900/////\0"s);
}

TEST(Binary, RefusesADestinationThatDoesNotFit) {
  relocate::Relocation relocation = relocation_from("/opt/env");
  relocation.mode = relocate::Relocation::Mode::ordinary;
  relocation.replacement = "/opt/bigdata/anaconda3";
  EXPECT_EQ(error_of([&] { relocated(elf_with("/opt/env/a\0\0\0x"s), kFromConda, relocation); }),
            "cannot write the destination into lib/libx.so: /opt/bigdata/anaconda3 takes 22 bytes, "
            "and this binary has room for 10");
}

TEST(Binary, AnRpathBecomesRelativeAndItsEndStaysInPlace) {
  const std::string bytes = FakeElf{.search_path = "/usr/x:/home/builder/envs/job/lib"}.bytes();
  EXPECT_EQ(search_path_of(relocated(bytes, {"bin/perl"}, relocation_from(kLongPrefix))),
            "/usr/x:$ORIGIN/../////////////lib");
}

TEST(Binary, AShortRpathGrowsOnlyIntoCondasNulsAndIsNeverAnchored) {
  const std::string bytes =
      FakeElf{.search_path = "/opt/env/lib", .nuls_after_search_path = 247}.bytes();
  EXPECT_EQ(search_path_of(relocated(bytes, {"bin/perl", true, 255})), "$ORIGIN/../lib");
  EXPECT_EQ(relocated(bytes, {"bin/perl"}), bytes);
}

TEST(Binary, AStringThatEndsInAnRpathIsNotPatchedTwice) {
  const std::string prefix = "/home/builder/envs/job";
  std::string bytes = FakeElf{.search_path = prefix + "/a:" + prefix + "/lib"}.bytes();
  const Elf64_Dyn whole{DT_RPATH, {1}};
  const auto entry = bytes.find(std::string(reinterpret_cast<const char*>(&whole), sizeof whole));
  bytes[entry + offsetof(Elf64_Dyn, d_un)] = static_cast<char>(1 + prefix.size() + 3);
  const auto rewrite = relocate::relocate_file(bytes, {"bin/perl"}, relocation_from(prefix));
  ASSERT_EQ(rewrite.patches.size(), 1);
  EXPECT_EQ(search_path_of(apply_patches(bytes, rewrite.patches)), "$ORIGIN/../////////////lib");
}

TEST(BinaryProperty, KeepsTheLengthAndAllOtherBytesHoweverTheFileIsCut) {
  std::mt19937 random(7);
  for (int round = 0; round < 30; ++round) {
    const std::string prefix = "/a/" + std::string(1 + random() % 30, 'p');
    const relocate::Relocation relocation = relocation_from(prefix);
    const std::string bytes = random_binary(prefix, random);
    const relocate::Rewrite whole = relocate::relocate_file(bytes, kFromConda, relocation);
    const std::string expected = apply_patches(bytes, whole.patches);
    ASSERT_EQ(expected.size(), bytes.size());
    ASSERT_THAT(whole.anchors, Not(IsEmpty()));
    for (const Patch& patch : whole.patches) {
      // All that differs is the prefix, and NULs that were taken.
      std::string before = bytes.substr(patch.offset, patch.length);
      before.erase(before.find_last_not_of('\0') + 1);
      std::string path = kAnchor;
      if (!patch.bytes.ends_with('\0')) path.resize(std::max(path.size(), prefix.size()), '/');
      ASSERT_EQ(patch.bytes.substr(0, patch.bytes.find('\0')), replace_all(before, prefix, path));
    }

    const relocate::BinaryRelocator relocator(reader_of(bytes), kFromConda, relocation);
    const std::size_t step = 2000 + random() % 60'000;
    std::string joined;
    std::vector<archive::AnchorSpan> anchors;
    for (std::size_t begin = 0; begin < bytes.size(); begin += step) {
      const std::size_t start = begin - std::min(begin, relocate::Window::kMargin);
      const std::string window =
          bytes.substr(start, begin - start + step + relocate::Window::kMargin);
      std::string block = bytes.substr(begin, step);
      const relocate::Rewrite part =
          relocator.rewrite({window, start, begin, begin + block.size()});
      for (const Patch& patch : part.patches) overwrite(block, begin, patch);
      joined += block;
      anchors.insert(anchors.end(), part.anchors.begin(), part.anchors.end());
    }
    ASSERT_TRUE(joined == expected) << "round " << round;
    ASSERT_TRUE(anchors == whole.anchors) << "round " << round;
  }
}

}  // namespace envpack::test
