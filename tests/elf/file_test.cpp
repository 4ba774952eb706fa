#include "support/fake_elf.hpp"
#include "support/scratch.hpp"

namespace envpack::test {

TEST(Elf, AgreesWithReadelfOnThisProgram) {
  const fs::path self = *real_path("/proc/self/exe");
  const elf::Info elf = *elf::parse(self);
  std::string needed;
  for (const elf::String& library : elf.needed) needed += library.text + "\n";
  EXPECT_EQ(needed,
            shell(R"(readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')", {self.string()}));
  EXPECT_EQ(elf.platform.cpu() + "\n", shell("uname -m"));
  EXPECT_THAT(elf.interpreter, HasSubstr("/ld"));
  EXPECT_THAT(elf.version_needs,
              Contains(Field(&elf::VersionNeed::version, StartsWith("GLIBC_2."))));
}

TEST(Elf, ReadsAnotherArchitecture) {
  const std::string bytes =
      FakeElf{.search_path = "/a:/b", .is_runpath = true, .machine = EM_AARCH64}.bytes();
  const elf::Info elf = *elf::parse(reader_of(bytes));
  EXPECT_EQ(elf.platform.cpu(), "aarch64");
  EXPECT_TRUE(elf.is_runpath);
  EXPECT_EQ(bytes.substr(elf.search_path->offset, 5), "/a:/b");
}

TEST(Elf, ATruncatedFileYieldsNoWrongLibrary) {
  const std::string bytes = FakeElf{.needed = {"libz.so.1"}}.bytes();
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    const auto elf = elf::parse(reader_of(std::string_view(bytes).substr(0, size)));
    EXPECT_THAT(elf.value_or(elf::Info()).needed, Each(Field(&elf::String::text, "libz.so.1")));
  }
}

}  // namespace envpack::test
