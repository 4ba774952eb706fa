#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "pack/settings.hpp"
#include "support/fake_env.hpp"

namespace envpack::test {

struct FormatReader {
  const char* format;
  const char* script;  ///< Unpacks $1 into the new directory $2.
};

void PrintTo(const FormatReader& reader, std::ostream* out) {
  *out << reader.format;
}

class EachFormat : public TestWithParam<FormatReader> {
 protected:
  EachFormat() {
    env_.file("share/a", "same").file("share/b", "same").file("share/empty", "");
    env_.file("share/empty too", "").file("bin/tool", "#!/bin/sh\n", 0755).link("share/c", "a");
  }

  fs::path packed(const std::string& name, PackOptions options) const {
    options.output = env_.beside(name);
    options.format = GetParam().format;
    return env_.pack(options).output;
  }

  static fs::path read_back(const fs::path& archive) {
    const std::string root = archive.string() + ".out";
    EXPECT_EQ(shell(GetParam().script, {archive.string(), root}), "");
    return root;
  }

  void expect_same_files(const fs::path& root) const {
    EXPECT_EQ(shell(R"(diff -r "$1/share" "$2/share")", {env_.prefix().string(), root.string()}),
              "");
    EXPECT_EQ(mode_of(root / "bin/tool"), 0755);
    EXPECT_EQ(mode_of(root / "share/b"), 0644);
    EXPECT_EQ(fs::is_symlink(root / "share/c"), GetParam().format != std::string("zip"));
  }

  FakeEnv env_;
};

TEST_P(EachFormat, IsReadByAnotherProgramAtEveryLevel) {
  for (int level = 0; level <= 9; ++level)
    expect_same_files(read_back(packed(std::to_string(level), {.compress_level = level})));
}

TEST_P(EachFormat, HasTheSameBytesWithAnyNumberOfThreads) {
  for (unsigned index = 0; index < 3; ++index)
    env_.file(fmt::format("share/{}", index), random_bytes(9000, index) + std::string(900'000, 0));
  const fs::path one = packed("one", {.compress_level = 1, .threads = 1});
  const fs::path five = packed("five", {.compress_level = 1, .threads = 5});
  EXPECT_EQ(shell(R"(diff -r "$1" "$2")", {one.string(), five.string()}), "");
  expect_same_files(read_back(five));
}

TEST_P(EachFormat, NestsEverythingUnderTheArcroot) {
  const fs::path root = read_back(packed("nested", {.arcroot = "./opt/py/"}));
  EXPECT_THAT(list_directory(root), SizeIs(1));
  expect_same_files(root / "opt/py");
}

TEST_P(EachFormat, WrittenInsideTheEnvironmentHoldsNoTraceOfItself) {
  const auto expected = list_directory(read_back(packed("outside", {})));
  packed("env/inside", {});
  EXPECT_EQ(list_directory(read_back(packed("env/inside", {.force = true}))), expected);
}

TEST_P(EachFormat, LeavesNothingBehindWhenItFails) {
  EXPECT_THAT(error_of([&] { packed("new/big", {.force = true, .max_size = 100}); }),
              HasSubstr("--max-size allows 100"));
  EXPECT_THAT(list_directory(env_.prefix().parent_path()), SizeIs(1));
}

INSTANTIATE_TEST_SUITE_P(
    Formats, EachFormat,
    Values(FormatReader{"tar.gz", R"(mkdir "$2"; tar -xzpf "$1" -C "$2")"},
           FormatReader{"tar", R"(mkdir "$2"; tar -xpf - -C "$2" <"$1")"},
           FormatReader{"tar.zst", R"(mkdir "$2"; zstd -dc <"$1" | tar -xpf - -C "$2")"},
           FormatReader{"tar.bz2", R"(mkdir "$2"; tar -xjpf "$1" -C "$2")"},
           FormatReader{"tar.xz", R"(mkdir "$2"; tar -xJpf "$1" -C "$2")"},
           FormatReader{"zip", R"(unzip -q "$1" -d "$2")"},
           FormatReader{"squashfs", R"(unsquashfs -da 8 -fr 8 -q -n -d "$2" "$1")"},
           FormatReader{"no-archive", R"(cp -a "$1" "$2")"}));

TEST(FormatChoice, TheDefaultNameIsTheEnvironmentsAndTheFormatAsTyped) {
  const FakeEnv env(".venv");
  const auto name = [&](const std::string& format) {
    return packing::resolve({.prefix = env.prefix(), .format = format, .time = 0})
        .output.path.string();
  };
  EXPECT_EQ(name(""), "venv.tar.gz");
  EXPECT_EQ(name("infer"), "venv.tar.gz");
  EXPECT_EQ(name("tgz"), "venv.tgz");
  EXPECT_EQ(name(".ZIP"), "venv.zip");
  EXPECT_EQ(name("parcel"), "venv-1970.01.01-el7.parcel");
}

TEST(FormatChoice, TheOptionPrevailsOverTheSuffix) {
  const FakeEnv env;
  EXPECT_THAT(read_file(env.pack({.output = env.beside("a.ZIP")}).output), StartsWith("PK"));
  EXPECT_THAT(read_file(env.pack({.output = env.beside("b.zip"), .format = "tbz2"}).output),
              StartsWith("BZh"));
  EXPECT_THAT(error_of([&] { env.pack({.output = env.beside("c.rar")}); }),
              HasSubstr("cannot tell the format"));
  EXPECT_THAT(error_of([&] { env.pack({.format = "rar"}); }), HasSubstr("no format named rar"));
}

TEST(FormatChoice, AnArcrootCannotLeaveTheArchive) {
  EXPECT_THAT(error_of([] { FakeEnv().pack({.arcroot = "a/../../b"}); }),
              HasSubstr("as the arcroot"));
}

TEST(TarZst, HasChecksumsAndLevelsUpTo19) {
  const FakeEnv env;
  const PackResult result = env.pack({.format = "tar.zst", .compress_level = 19});
  EXPECT_THAT(shell(R"(zstd -l "$1")", {result.output.string()}), HasSubstr("XXH64"));
}

TEST(Parcel, IsATarGzWithClouderasLayoutAndItsDestinationWrittenIn) {
  FakeEnv env;
  env.relocated_file("etc/where", "$PREFIX/etc\n");
  const fs::path root = env.unpacked({.format = "parcel", .parcel = {"/parcels", "py", "1.2"}});
  EXPECT_EQ(read_file(root / "py-1.2/etc/where"), "/parcels/py-1.2/etc\n");
  EXPECT_TRUE(is_file(root / "py-1.2/meta/conda_env.sh"));
  const auto meta = nlohmann::json::parse(read_file(root / "py-1.2/meta/parcel.json"));
  EXPECT_EQ(meta["name"], "py");
  EXPECT_EQ(meta["version"], "1.2");
  EXPECT_EQ(meta["packages"][0]["version"], "1.0-0");
}

TEST(Parcel, RefusesADashInItsNameAndAnArcroot) {
  EXPECT_THAT(error_of([] { FakeEnv("a-b").pack({.format = "parcel"}); }), HasSubstr("'a-b'"));
  EXPECT_THAT(error_of([] { FakeEnv().pack({.format = "parcel", .arcroot = "a"}); }),
              HasSubstr("cannot use --arcroot"));
}

TEST(NoArchive, ForceReplacesAnEarlierPack) {
  FakeEnv env;
  PackOptions options{.output = env.beside("out/"), .format = "no-archive"};
  env.file("old").pack(options);
  EXPECT_THAT(error_of([&] { env.pack(options); }), HasSubstr("already exists"));
  options.force = true;
  env.remove("old").file("new").pack(options);
  EXPECT_FALSE(fs::exists(env.beside("out/old")));
  EXPECT_TRUE(fs::exists(env.beside("out/new")));
  EXPECT_THAT(list_directory(env.prefix().parent_path()), SizeIs(2));
}

TEST(NoArchive, ForceNeverReplacesAForeignDirectoryEvenIfItHoldsAPack) {
  const FakeEnv env;
  PackOptions options{
      .output = env.beside("home"), .force = true, .format = "no-archive", .arcroot = "py"};
  env.pack(options);
  EXPECT_EQ(error_of([&] { env.pack(options); }), "");
  write_file(env.beside("home/thesis"), "years");
  for (const char* arcroot : {"", "py"}) {
    options.arcroot = arcroot;
    EXPECT_THAT(error_of([&] { env.pack(options); }), HasSubstr("will not replace"));
  }
  EXPECT_EQ(read_file(env.beside("home/thesis")), "years");
}

}  // namespace envpack::test
