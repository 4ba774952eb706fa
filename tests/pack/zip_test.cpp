#include <future>

#include "base/text.hpp"
#include "support/fake_env.hpp"

namespace envpack::test {

class Zip : public Test {
 protected:
  PackResult pack(PackOptions options = {}) const {
    options.output = archive_;
    return env_.pack(options);
  }

  fs::path unzipped() const {
    EXPECT_EQ(shell(R"(unzip -q "$1" -d "$2")", {archive_.string(), env_.beside("out").string()}),
              "");
    return env_.beside("out");
  }

  /// Runs Python, with the archive open as `z`, and raw(name) for an entry's compressed bytes.
  std::string python(const std::string& code) const {
    return shell(R"(python3 -c "$2" "$1")", {archive_.string(), R"(
import struct, sys, zipfile
z = zipfile.ZipFile(sys.argv[1])
assert z.testzip() is None
data = open(sys.argv[1], 'rb').read()
def raw(name):
    i = z.getinfo(name)
    start = i.header_offset + 30 + sum(struct.unpack_from('<HH', data, i.header_offset + 26))
    return data[start:start + i.compress_size]
)" + code});
  }

  void add_large_files() {
    env_.file("lib/large", random_bytes(1'500'000, 1) + std::string(18'000'000, 'a'));
    env_.link("lib/large.1", "large").file("lib/noise", random_bytes(5000, 2));
  }

  FakeEnv env_;
  fs::path archive_ = env_.beside("env.zip");
};

TEST_F(Zip, HasUnixModesAndNeitherLinksNorRepeatedNames) {
  env_.file("share/real/a").link("share/alias", "real").file("share/é");
  pack();
  EXPECT_EQ(python(R"(
assert len(set(z.namelist())) == len(z.namelist())
assert 'share/\xe9' in z.namelist() and 'share/alias/a' in z.namelist()
print(sorted({(i.create_system, oct(i.external_attr >> 16)) for i in z.infolist()}))
print(oct(z.getinfo('bin/python').external_attr >> 16)))"),
            "[(3, '0o100644'), (3, '0o100755'), (3, '0o40755')]\n0o100755\n");
}

TEST_F(Zip, LocalHeadersAreEnoughToReadItAsHadoopDoes) {
  add_large_files();
  pack();
  EXPECT_EQ(python(R"(
at = 0
for i in z.infolist():
    assert i.header_offset == at
    magic, version, flags, method, _, *sums, n, m = struct.unpack_from('<4sHHHIIIIHH', data, at)
    assert (magic, version, method) == (b'PK\3\4', 20, i.compress_type)
    at += 30 + n + m + i.compress_size
    if flags & 8:
        assert method == 8 and data[at:at + 4] == b'PK\7\10'
        sums, at = list(struct.unpack_from('<III', data, at + 4)), at + 16
    assert sums == [i.CRC, i.compress_size, i.file_size]
print(data[at:at + 2], z.getinfo('lib/noise').compress_type, z.getinfo('lib/large').flag_bits,
      raw('lib/large') == raw('lib/large.1')))"),
            "b'PK' 0 8 True\n");
  EXPECT_TRUE(read_file(unzipped() / "lib/large.1") == read_file(env_.prefix() / "lib/large"));
}

TEST_F(Zip, ThroughAPipeHasTheSameBytes) {
  add_large_files();
  pack();
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  const File reading(ends[0], "pipe");
  auto received = std::async(std::launch::async, [&] {
    std::string bytes;
    std::array<char, 65536> block{};
    for (ssize_t size = 0; (size = ::read(ends[0], block.data(), block.size())) > 0;)
      bytes.append(block.data(), static_cast<std::size_t>(size));
    return bytes;
  });
  {
    const File writing(ends[1], "pipe");
    env_.pack({.output = fmt::format("/dev/fd/{}", ends[1]), .format = "zip"});
  }
  EXPECT_TRUE(received.get() == read_file(archive_));
}

TEST_F(Zip, KeepsTheExactSecondInAnyTimeZone) {
  pack({.time = 1'700'000'001});
  EXPECT_EQ(shell(R"(cd "$2"; TZ=JST-9 unzip -q "$1" bin/python; stat -c %Y bin/python)",
                  {archive_.string(), archive_.parent_path().string()}),
            "1700000001\n");
}

TEST_F(Zip, DatesBefore1980BecomeTheEarliestThatDosKnows) {
  pack({.time = 0});
  EXPECT_EQ(python("print(z.getinfo('bin/python').date_time)"), "(1980, 1, 1, 0, 0, 0)\n");
}

TEST_F(Zip, KeepsLinksOnRequest) {
  pack({.zip_symlinks = true});
  EXPECT_EQ(fs::read_symlink(unzipped() / "bin/python"), "python3.11");
}

TEST_F(Zip, WithLinksIsNotWrittenForANamedCluster) {
  EXPECT_THAT(
      codes_of(pack({.cluster = {.kind = ClusterKind::yarn}, .zip_symlinks = true}).findings),
      Contains(Code::zip_symlink));
  EXPECT_FALSE(fs::exists(archive_));
}

TEST_F(Zip, DoesNotCopyTheAliasesThatNothingNeeds) {
  env_.link("lib/python3.1", "python3.11").link("bin/𝜋thon", "python3.11");
  env_.link("bin/python3", "python3.11");
  EXPECT_THAT(
      env_.paths({.format = "zip"}),
      AllOf(Contains("bin/python3"), Not(Contains("lib/python3.1")), Not(Contains("bin/𝜋thon"))));
}

TEST_F(Zip, CopiesLib64WhereItMayBeNeeded) {
  env_.link("lib64", "lib");
  EXPECT_THAT(env_.paths({.format = "zip"}), Contains("lib64/python3.11/os.py"));
}

TEST_F(Zip, LinkCyclesEndAndAreNamed) {
  env_.file("a/file").link("a/up", "..").link("a/to_b", "../b").link("b/to_a", "../a");
  env_.link("self", "self");
  EXPECT_THAT(codes_of(pack().findings), Contains(Code::link_not_copied));
  const fs::path root = unzipped();
  EXPECT_EQ(read_file(root / "b/to_a/file"), "x");
  EXPECT_FALSE(fs::exists(root / "a/up"));
  EXPECT_FALSE(fs::exists(root / "b/to_a/to_b/to_a"));
}

TEST_F(Zip, ACopiedExecutableFindsItsLibraryWithTheSourceGone) {
  env_.file("opt/tool/lib/word.c", "const char* word(void) { return \"found\"; }");
  env_.file("opt/tool/main.c",
            "int puts(const char*); const char* word(void); int main() { puts(word()); }");
  shell(R"(cd "$1/opt/tool"; cc -shared -fPIC lib/word.c -o lib/libword.so
           cc main.c -o tool -Llib -lword -Wl,-rpath,'$ORIGIN/lib')",
        {env_.prefix().string()});
  env_.link("bin/tool", "../opt/tool/tool");
  pack();
  env_.remove("opt");
  EXPECT_EQ(shell(R"("$1/bin/tool"; "$1/opt/tool/tool")", {unzipped().string()}), "found\nfound\n");
}

}  // namespace envpack::test
