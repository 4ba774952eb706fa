#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "support/cli.hpp"
#include "support/fake_env.hpp"

namespace envpack::test {

class PackOutput : public Test {
 protected:
  std::string at(const std::string& name) const { return env_.beside(name).string(); }

  Ran pack(const std::string& name, std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(), {"pack", "-p", at("env"), "-o", at(name)});
    return run_cli(arguments);
  }

  std::string sha256sum(const std::string& path) const {
    return shell(R"(sha256sum "$1")", {path}).substr(0, 64);
  }

  FakeEnv env_;
};

TEST_F(PackOutput, ThePrintedInterpreterFollowsTheArcroot) {
  EXPECT_THAT(pack("mlpy_env.zip", {"--arcroot", "mlpy_env"}).err,
              AllOf(HasSubstr("python=./mlpy_env.zip/mlpy_env/bin/python "), Not(HasSubstr("#"))));
  EXPECT_THAT(pack("b.zip", {"--arcroot", "mlpy_env", "--alias", "py"}).err,
              AllOf(HasSubstr("python=./py/mlpy_env/bin/python "), HasSubstr("b.zip#py")));
}

TEST_F(PackOutput, WhatSparkCannotUnpackGetsAReasonInPlaceOfOptions) {
  const auto expect_ending = [](const Ran& ran, const std::string& words) {
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_THAT(ran.err, AllOf(HasSubstr(words), Not(HasSubstr("Run a job"))));
  };
  expect_ending(pack("a.tar"), "does not unpack a plain .tar properly");
  for (const std::string suffix : {".tar.zst", ".tar.xz", ".tar.bz2", ".squashfs"})
    expect_ending(pack("a" + suffix), "do not unpack " + suffix);
  expect_ending(pack("a.parcel", {"--parcel-root", "/p", "--parcel-name", "n", "--parcel-version",
                                  "1", "--parcel-distro", "el9"}),
                "Its Python will be /p/n-1/bin/python.");
  expect_ending(pack("a", {"--format", "no-archive"}), "take archives, not directories");
  expect_ending(pack("a.bin", {"--format", "zip"}), "end the name in .zip");
  expect_ending(pack("a.zip", {"--zip-symlinks", "--no-zip-64"}), "leave out --zip-symlinks");
  expect_ending(pack("a.tgz", {"-d", "/opt/py"}), "Unpack it at /opt/py");
}

TEST_F(PackOutput, CalledAsCondaPackOrVenvPackItPacks) {
  pack("a.zip");
  for (const std::string program : {"conda-pack", "/usr/bin/venv-pack"}) {
    EXPECT_EQ(run_cli({"-p", at("env"), "-fqo", at("b.zip")}, false, program).status, 0);
    EXPECT_EQ(sha256sum(at("b.zip")), sha256sum(at("a.zip")));
    fs::remove(at("b.zip"));
  }
}

TEST_F(PackOutput, MissingFilesCanBeIgnored) {
  env_.package("holed", {"share/gone"});
  EXPECT_THAT(pack("a.tgz", {"-q"}).err, HasSubstr("share/gone"));
  EXPECT_EQ(pack("b.tgz", {"-q", "--ignore-missing-files"}).err, "");
}

TEST_F(PackOutput, TheSummarySaysWhatSlimSaved) {
  env_.file("lib/a.a", std::string(20'000, 'a'));
  EXPECT_THAT(pack("a.tgz", {"--slim"}).err,
              ContainsRegex("Left out:\n +20(.0)? kB  static libraries \\(1 file\\)\n"));
}

TEST_F(PackOutput, APysparkThatSparkShadowsIsNamedWithTheFlagThatDropsIt) {
  env_.file("jars/a.jar", std::string(2'000'000, 'a')).package("pyspark", {"jars/a.jar"});
  EXPECT_THAT(pack("a.tgz").err, HasSubstr("pyspark takes 2 MB: --exclude-package pyspark"));
  EXPECT_THAT(pack("b.tgz", {"--exclude-package", "pyspark"}).err,
              AllOf(HasSubstr("excluded packages"), Not(HasSubstr("pyspark takes"))));
}

TEST_F(PackOutput, JsonHasTheSha256OfTheFile) {
  for (const char* name : {"a.tar.gz", "a.zip", "a.squashfs"}) {
    const auto report = nlohmann::json::parse(pack(name, {"--json"}).out);
    EXPECT_EQ(report["sha256"], sha256sum(at(name))) << name;
  }
}

TEST_F(PackOutput, ADigestNamesTheFileAndAnEqualOneIsLeftUntouched) {
  pack("plain.tar.gz");
  const std::string named = at("env-" + sha256sum(at("plain.tar.gz")).substr(0, 16) + ".tar.gz");
  EXPECT_THAT(pack("env-{digest}.tar.gz").err, HasSubstr(named + "#environment"));
  fs::last_write_time(named, 1000);
  EXPECT_EQ(pack("env-{digest}.tar.gz").status, 0);
  EXPECT_EQ(fs::last_write_time(named), 1000);
  EXPECT_THAT(list_directory(env_.prefix().parent_path()), SizeIs(3));

  write_file(named, "damaged");
  EXPECT_THAT(pack("env-{digest}.tar.gz").err, HasSubstr("already exists"));
  EXPECT_EQ(pack("{digest}/env.tar.gz").status, 2);
}

TEST_F(PackOutput, MaxSizeIsExactAndTakesUnits) {
  env_.file("noise", random_bytes(20'000, 1));
  pack("a.tgz");
  const auto size = fs::file_size(at("a.tgz"));
  EXPECT_EQ(pack("b.tgz", {"--max-size", std::to_string(size - 1)}).status, 1);
  EXPECT_EQ(pack("b.tgz", {"--max-size", std::to_string(size)}).status, 0);
  EXPECT_THAT(pack("c.tgz", {"--max-size", "1.5 KiB"}).err, HasSubstr("allows 1536\n"));
  EXPECT_THAT(pack("c.tgz", {"--max-size", "2.01kB"}).err, HasSubstr("allows 2010\n"));
  for (const char* wrong : {"MB", "5 parsecs", "inf", "1ib"})
    EXPECT_EQ(pack("c.tgz", {"--max-size", wrong}).status, 2) << wrong;
}

TEST_F(PackOutput, TheSbomListsThePackagesAndTheArchivesDigest) {
  env_.file("a").package("zlib", {"a"});
  const std::string metadata = std::string(FakeEnv::kSite) + "My_Lib-2.0+cpu.dist-info/";
  env_.file(metadata + "METADATA", "Name: My_Lib\nVersion: 2.0+cpu\n")
      .file(metadata + "RECORD", "");
  ASSERT_EQ(pack("a.tgz", {"--sbom", at("bom.json")}).status, 0);
  const auto bom = nlohmann::json::parse(read_file(at("bom.json")));
  EXPECT_EQ(bom["bomFormat"], "CycloneDX");
  EXPECT_EQ(bom["metadata"]["component"]["hashes"][0]["content"], sha256sum(at("a.tgz")));
  EXPECT_THAT(bom["components"].dump(), AllOf(HasSubstr("pkg:conda/zlib@1.0?build=0"),
                                              HasSubstr("pkg:pypi/my-lib@2.0%2Bcpu")));
}

TEST_F(PackOutput, AnSbomThatCannotBeWrittenStopsTheArchiveToo) {
  write_file(at("bom.json"), "earlier");
  EXPECT_EQ(pack("a.tgz", {"--sbom", at("bom.json")}).status, 1);
  EXPECT_EQ(pack("a.tgz", {"--sbom", at("a.tgz")}).status, 2);
  EXPECT_EQ(pack("a.tgz", {"--sbom", "-", "--json"}).status, 2);
  EXPECT_FALSE(fs::exists(at("a.tgz")));
  EXPECT_EQ(read_file(at("bom.json")), "earlier");
}

}  // namespace envpack::test
