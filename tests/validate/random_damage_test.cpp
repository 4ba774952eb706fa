#include <archive.h>
#include <archive_entry.h>
#include <array>
#include <map>

#include "base/text.hpp"
#include "support/fake_env.hpp"
#include "support/test_archive.hpp"

namespace envpack::test {
namespace {

/// The names, link targets and contents that libarchive gets, going from start to end.
std::map<std::string, std::string> contents_by_libarchive(std::string_view bytes) {
  const std::unique_ptr<::archive, decltype(&archive_read_free)> reader(archive_read_new(),
                                                                        archive_read_free);
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_filter_zstd(reader.get());
  archive_read_support_format_tar(reader.get());
  archive_read_support_format_zip_streamable(reader.get());
  archive_read_open_memory(reader.get(), bytes.data(), bytes.size());
  std::map<std::string, std::string> contents;
  for (archive_entry* entry = nullptr;
       archive_read_next_header(reader.get(), &entry) == ARCHIVE_OK;) {
    std::string& content = contents[archive_entry_pathname(entry)];
    for (const char* target : {archive_entry_symlink(entry), archive_entry_hardlink(entry)})
      content += target != nullptr ? target : "";
    std::array<char, 4096> block{};
    for (la_ssize_t size = 0;
         (size = archive_read_data(reader.get(), block.data(), block.size())) > 0;)
      content.append(block.data(), static_cast<std::size_t>(size));
  }
  return contents;
}

std::string cut_or_flipped(std::string bytes, unsigned seed) {
  std::mt19937 random(seed);
  // Some aim at the end, where the checksums and the zip's directory are.
  const std::size_t reach = seed % 10 == 0 ? 64 : bytes.size();
  const std::size_t at = bytes.size() - 1 - random() % reach;
  if (seed % 4 == 0) return bytes.substr(0, at);
  bytes[at] = static_cast<char>(bytes[at] ^ (1 << random() % 8));
  return bytes;
}

}  // namespace

// An entry without data has no checksum that would show where its header ends.
TEST(ZipDamage, IsNoticedInTheLengthsOfAnEmptyEntrysHeader) {
  const std::string sound = TestArchive().add({.path = "a", .is_stored = true}).file("b").zip();
  const auto damage_with = [&](std::size_t at, char byte) {
    std::string bytes = sound;
    bytes[at] = byte;
    return validate_bytes(bytes, "e.zip").findings;
  };
  constexpr std::size_t kLengthOfExtras = 28;
  EXPECT_THAT(damage_with(kLengthOfExtras, 0),
              Contains(Field(&Finding::detail, "the zip's entries do not follow one another")));
  EXPECT_THAT(damage_with(sound.find("UT") + 2, 7),
              Contains(Field(&Finding::detail, "the header of a is not valid")));
}

TEST(ZipDamage, IsNotSeenInASizeThatLooksLikeASignature) {
  const TestEntry entry{.path = "a",
                        .content = std::string(from_little_endian("PK"), 'x'),
                        .descriptor = Descriptor::wide};
  EXPECT_THAT(codes_of(validate_bytes(TestArchive().add(entry).file("b").zip(), "e.zip").findings),
              Not(Contains(Code::corrupt_stream)));
}

TEST(GzipDamage, IsNoticedInAFlagThatGzipDoesNotKnow) {
  for (const int flag : {0x20, 0x40, 0x80}) {
    FakeEnv env;
    std::string bytes = read_file(env.pack().output);
    bytes[3] = static_cast<char>(flag);
    EXPECT_THAT(validate_bytes(bytes, "e.tar.gz").findings,
                Contains(Field(&Finding::detail, "the gzip header is not valid")));
  }
}

class RandomDamage : public TestWithParam<const char*> {};

TEST_P(RandomDamage, NeverPassesIfTheContentChanged) {
  FakeEnv env;
  env.file("noise", random_bytes(3000, 1)).file("twin", "same").file("twin2", "same");
  const fs::path path = env.beside(std::string("env.") + GetParam());
  env.pack({.output = path});
  const auto passes = [&] {
    bool passed = false;
    error_of([&] {
      const ClusterOptions cluster{.kind = ClusterKind::yarn,
                                   .ignore = {Code::format_not_unpacked}};
      passed = count(validate({path, "environment", cluster}).findings, Severity::error) == 0;
    });
    return passed;
  };
  ASSERT_TRUE(passes());
  const std::string sound = read_file(path);
  const auto packed = contents_by_libarchive(sound);
  ASSERT_EQ(packed.at("noise"), random_bytes(3000, 1));

  for (unsigned seed = 0; seed < 1000; ++seed) {
    const std::string damaged = cut_or_flipped(sound, seed);
    fs::remove(path);  // ext4 waits for the disk when a file is overwritten.
    write_file(path, damaged);
    if (!passes()) continue;
    EXPECT_TRUE(contents_by_libarchive(damaged) == packed) << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Formats, RandomDamage, Values("tar.gz", "zip", "tar.zst"), [](const auto& format) {
      return fs::path(std::string("env.") + format.param).extension().string().substr(1);
    });

}  // namespace envpack::test
