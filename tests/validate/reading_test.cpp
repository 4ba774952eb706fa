#include "archive/reader.hpp"
#include "support/fake_env.hpp"
#include "support/test_archive.hpp"

namespace envpack::test {
namespace {

const std::vector<std::string> kEveryFormat = {"e.tar",    "e.tar.gz",  "e.tar.zst",
                                               "e.tar.xz", "e.tar.bz2", "e.zip"};

/// Empty if the archive is whole.
std::string damage_of(std::string_view bytes, const std::string& name = "e.tar.gz") {
  for (const Finding& finding : validate_bytes(bytes, name).findings) {
    if (finding.code == Code::corrupt_stream) return finding.detail;
  }
  return {};
}

std::string flipped(std::string bytes, std::size_t at) {
  bytes.at(at) ^= 1;
  return bytes;
}

}  // namespace

TEST(Reading, FindsTheSameInEveryFormat) {
  const std::string module = "lib/" + std::string(200, 'n') + ".so";
  const TestArchive archive = TestArchive::python().elf(
      module, {.needed = {"libc.so.6"}, .versions = {{"libc.so.6", "GLIBC_2.28"}}});
  for (const std::string& name : kEveryFormat) {
    SCOPED_TRACE(name);
    const ValidateResult result =
        validate_bytes(archive.bytes_for(name), name,
                       {.kind = ClusterKind::yarn, .ignore = {Code::format_not_unpacked}});
    EXPECT_THAT(result.findings, IsEmpty());
    EXPECT_EQ(result.environment.python, "3.11");
    EXPECT_EQ(result.requirements.glibc_file, module);
  }
}

TEST(Reading, TakesADirectoryAndWhatTarAndZipMakeOfIt) {
  FakeEnv env;
  env.link("lib/out", "/opt/data");
  shell(R"(cd "$1"; truncate -s 3M sparse; ln lib/python3.11/os.py shared
           for format in gnu posix v7; do tar --format=$format -czf ../$format.tgz .; done
           tar -Sczf ../sparse.tgz *; zip -qry ../plain.zip .; zip -qry -fz ../wide.zip .
           bsdtar --format zip -cf - * | cat >../streamed.zip)",
        {env.prefix().string()});
  for (const char* name : {"env", "gnu.tgz", "posix.tgz", "v7.tgz", "sparse.tgz", "plain.zip",
                           "wide.zip", "streamed.zip"}) {
    SCOPED_TRACE(name);
    EXPECT_THAT(codes_of(validate({env.beside(name),
                                   "",
                                   {.kind = ClusterKind::flink, .ignore = {Code::missing_module}}})
                             .findings),
                ElementsAre(Code::link_outside));
  }
}

TEST(Reading, FillsTheHolesOfASparseFile) {
  const Scratch scratch;
  shell(R"(cd "$1"; printf a >a; truncate -s 2M a; printf b >>a; truncate -s 5M a
           tar -Scf gnu.tar a; tar --format=posix -Scf posix.tar a)",
        {scratch.path().string()});
  for (const char* name : {"gnu.tar", "posix.tar"}) {
    const auto reader = archive::Reader::open(scratch / name);
    ASSERT_TRUE(reader->next());
    std::string content;
    for (std::string_view block; !(block = reader->read()).empty();) content += block;
    EXPECT_TRUE(content == read_file(scratch / "a")) << name;
    EXPECT_FALSE(reader->next());
  }
}

TEST(Reading, NoticesACutInEveryFormat) {
  const TestArchive archive = TestArchive::python().file("data", random_bytes(2000, 1));
  for (const std::string& name : kEveryFormat) {
    const std::string bytes = archive.bytes_for(name);
    // The second half of a tar's end marker carries nothing.
    const std::size_t needed = bytes.size() - (name == "e.tar" ? 512 : 0);
    for (std::size_t size = needed - 1; size > 512; size -= 211)
      EXPECT_NE(damage_of(bytes.substr(0, size), name), "") << name << " cut at " << size;
  }
}

TEST(Reading, NoticesAWrongGzipChecksumOrLength) {
  const std::string bytes = TestArchive::python().tar_gz();
  EXPECT_EQ(damage_of(flipped(bytes, bytes.size() - 8)), "the gzip checksum does not match");
  EXPECT_EQ(damage_of(flipped(bytes, bytes.size() - 4)), "the gzip checksum does not match");
}

TEST(Reading, NoticesAChangedByteInAZip) {
  const std::string bytes =
      TestArchive::python().add({.path = "data", .content = "payload", .is_stored = true}).zip();
  EXPECT_EQ(damage_of(flipped(bytes, bytes.find("payload")), "e.zip"),
            "the checksum of data does not match");
  EXPECT_EQ(damage_of(flipped(bytes, bytes.find("data")), "e.zip"),
            "the two headers of data disagree");
}

TEST(Reading, NoticesAZipEntryThatOnlyAStreamingReaderWouldUnpack) {
  const TestEntry hidden{.path = "../hidden", .is_listed = false};
  const std::string message = "the zip holds an entry that its directory does not list";
  EXPECT_EQ(damage_of(TestArchive::python().add(hidden).zip(), "e.zip"), message);
  EXPECT_EQ(damage_of(TestArchive().add(hidden).file("a").zip(), "e.zip"), message);
}

TEST(Reading, NoticesAMissingEndMarkerInsideASoundGzipStream) {
  const std::string tar = TestArchive::python().tar();
  EXPECT_EQ(damage_of(gzipped(tar.substr(0, tar.size() - 1024))),
            "the tar has no end marker, so it was cut short");
}

TEST(Reading, NoticesWhatFollowsTheEnd) {
  const TestArchive archive = TestArchive::python();
  EXPECT_EQ(damage_of(gzipped(archive.tar() + archive.tar())),
            "other data follows the end of the tar");
  EXPECT_EQ(damage_of(archive.tar_gz() + "more"), "other data follows the gzip stream");
}

TEST(Reading, AcceptsSeveralGzipMembersAndPadding) {
  const std::string tar = TestArchive::python().tar();
  EXPECT_EQ(
      damage_of(gzipped(tar.substr(0, 700)) + gzipped(tar.substr(700)) + std::string(99, '\0')),
      "");
}

TEST(Reading, ReportsOnlyDamageAndDangerOfADamagedArchive) {
  const std::string tar = TestArchive().file("../a").file("b", std::string(2000, 'b')).tar();
  EXPECT_THAT(codes_of(validate_bytes(gzipped(tar.substr(0, 2048))).findings),
              ElementsAre(Code::corrupt_stream, Code::unsafe_path));
}

TEST(Reading, FindsAPlaceholderThatStraddlesTwoBlocks) {
  const std::string content = std::string((1 << 20) - 10, 'x') + "_placehold_placehold";
  EXPECT_THAT(codes_of(validate_bytes(TestArchive::python().file("data", content).zip(), "e.zip",
                                      {ClusterKind::yarn})
                           .findings),
              ElementsAre(Code::conda_placeholder));
}

TEST(Reading, NoticesAFileChangedAfterPacking) {
  const FakeEnv env;
  const fs::path root = env.unpacked();
  EXPECT_THAT(validate({env.beside("out.tar.gz")}).findings, IsEmpty());
  EXPECT_THAT(validate({root}).findings, IsEmpty());
  write_file(root / "lib/python3.11/os.py", "import syS\n");
  EXPECT_THAT(validate({root}).findings,
              ElementsAre(Finding{Code::digest_mismatch, "lib/python3.11/os.py", "changed"}));
}

}  // namespace envpack::test
