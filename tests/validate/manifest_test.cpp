#include "archive/manifest.hpp"

#include <nlohmann/json.hpp>

#include "envpack/pack.hpp"
#include "envpack/unpack.hpp"
#include "envpack/version.hpp"
#include "support/test_archive.hpp"

namespace envpack::test {
namespace {

/// What validate, unpack and repair each say to an archive with this manifest.
std::vector<std::string> answers_to_manifest(const std::string& text) {
  const Scratch scratch;
  const fs::path path = scratch / "env.tar.gz";
  write_file(path, TestArchive::python().file(".envpack/manifest.json", text).tar_gz());
  Progress silent;
  return {error_of([&] { validate({path}); }), error_of([&] {
            unpack({path, scratch / "out"}, silent);
          }),
          error_of([&] { pack({.prefix = path, .output = scratch / "out.tar.gz"}); })};
}

}  // namespace

TEST(ManifestFormat, ANewerOneIsNamedWhateverElseItHolds) {
  EXPECT_THAT(answers_to_manifest(fmt::format(R"({{"format": {}}})", archive::kManifestFormat + 1)),
              Each(fmt::format("cannot read .envpack/manifest.json: it has format {}, and envpack "
                               "{} reads formats up to {}",
                               archive::kManifestFormat + 1, version(), archive::kManifestFormat)));
}

TEST(ManifestFormat, TextThatIsNoJsonObjectIsRefused) {
  for (const char* text : {"", "[1]", R"({"format": 1, "ki)", "\xFF"}) {
    EXPECT_THAT(answers_to_manifest(text),
                Each("cannot read .envpack/manifest.json: it is not a JSON object"));
  }
}

TEST(ManifestFormat, ADamagedFieldIsNamed) {
  for (const auto& [name, value] :
       std::vector<std::pair<std::string, std::string>>{{"format", "0"},
                                                        {"format", "1e300"},
                                                        {"anchor", "-1"},
                                                        {"anchor", "1e300"},
                                                        {"anchor", "4294968196"},
                                                        {"kind", "[]"},
                                                        {"packages", "null"},
                                                        {"variables", R"({"A;B": ""})"},
                                                        {"path", "[1]"},
                                                        {"if_set", R"({"A": "%00"})"},
                                                        {"defaults", "[]"},
                                                        {"scripts", "{}"}}) {
    auto json = nlohmann::json::parse(archive::format_manifest({}));
    json[name] = nlohmann::json::parse(value);
    EXPECT_THAT(answers_to_manifest(json.dump()),
                Each("cannot read .envpack/manifest.json: its field '" + name +
                     "' is missing or not valid"));
  }
}

/// Raising kManifestFormat adds a case, which fails until tests/fixtures has its archive.
class KeptArchive : public TestWithParam<int> {
 protected:
  fs::path archive_ =
      fmt::format(ENVPACK_REPOSITORY "/tests/fixtures/format-{}.tar.gz", GetParam());
  /// Format 3 is that of a base and its project.
  ValidateResult validate_with_project(const fs::path& archive) const {
    return validate({.archive = archive,
                     .project = GetParam() == 3 ? ENVPACK_REPOSITORY
                                    "/tests/fixtures/format-3-project.tar.gz"
                                                : ""});
  }

  Scratch scratch_;
  fs::path root_ = scratch_ / "root";
  Progress silent_;
};

TEST_P(KeptArchive, IsValidated) {
  const ValidateResult result = validate_with_project(archive_);
  EXPECT_EQ(count(result.findings, Severity::error), 0U);
  EXPECT_EQ(result.alias, "my-env");
  EXPECT_EQ(result.environment.python, "3.11");
  EXPECT_THAT(result.environment.packages, Contains(Package{"libdemo.so", "1.0", "0", "conda"}));
}

TEST_P(KeptArchive, IsUnpackedWithItsAnchorsReplaced) {
  unpack({archive_, root_, true}, silent_);
  const auto manifest = nlohmann::json::parse(read_file(root_ / ".envpack/manifest.json"));
  EXPECT_EQ(manifest["format"], GetParam());
  EXPECT_EQ(read_file(root_ / "etc/demo.conf"), "data = " + root_.string() + "/share/demo\n");
  EXPECT_THAT(read_file(root_ / "lib/libdemo.so"), HasSubstr(root_.string() + "/"));
  EXPECT_EQ(fs::read_symlink(root_ / "bin/python"), "python3.11");
  EXPECT_EQ(read_file(root_ / "share/demo/a b"), read_file(root_ / "share/demo/twin"));
}

TEST_P(KeptArchive, IsRepairedWithItsVariablesAndAnchors) {
  const fs::path repaired = scratch_ / "repaired.tar.gz";
  EXPECT_EQ(count(pack({.prefix = archive_, .output = repaired}).findings, Severity::error), 0U);
  EXPECT_EQ(count(validate_with_project(repaired).findings, Severity::error), 0U);
  unpack({repaired, root_, true}, silent_);
  const archive::Manifest manifest =
      archive::parse_manifest(read_file(root_ / ".envpack/manifest.json"));
  EXPECT_EQ(manifest.activation.variables.at("DEMO_DATA"), "\1/share/demo");
  EXPECT_EQ(manifest.activation.path.at(0), "\1/bin");
  EXPECT_EQ(read_file(root_ / "etc/demo.conf"), "data = " + root_.string() + "/share/demo\n");
  EXPECT_THAT(read_file(root_ / "lib/libdemo.so"), HasSubstr(root_.string() + "/"));
}

INSTANTIATE_TEST_SUITE_P(OfEachFormat, KeptArchive, Range(1, archive::kManifestFormat + 1));

}  // namespace envpack::test
