#include "relocate/metadata.hpp"

#include "support/scratch.hpp"

namespace envpack::test {

TEST(Metadata, ARecordLosesWhatItSaysOfTheBuilder) {
  EXPECT_EQ(
      relocate::scrub_metadata(
          "conda-meta/a.json",
          R"({"name": "a", "link": {"source": "/home/u/pkgs"}, "extracted_package_dir": "/home/u",
                               "url": "file:///home/u/bld/a.conda", "files": ["share/t/x/y"]})"),
      "{\"name\":\"a\",\n\"url\":\"file:///local/a.conda\",\n\"files\":[\"share/t/x/y\"]}\n");
}

TEST(Metadata, HistoryIsEmptied) {
  EXPECT_EQ(relocate::scrub_metadata("conda-meta/history", "==> 2025 <==\n# cmd: conda x\n"), "");
}

TEST(Metadata, AQueryThatIsNoCredentialIsUnchanged) {
  const std::string record = R"({"about":"<a href=\"https://example.org/t?id=1\">"})"
                             "\n";
  EXPECT_FALSE(relocate::has_credentials("conda-meta/a.json", record));
  EXPECT_EQ(relocate::scrub_metadata("conda-meta/a.json", record), record);
}

TEST(Metadata, AProjectsFolderLeavesNoName) {
  EXPECT_EQ(relocate::scrub_metadata("a.dist-info/direct_url.json",
                                     R"({"url": "file:///builds/7", "dir_info": {}})"),
            "{\"url\":\"file:///local\",\n\"dir_info\":{}}\n");
}

TEST(Metadata, AFileListLosesOnlyWhatDiffersBetweenInstalls) {
  EXPECT_EQ(
      relocate::scrub_file_list("../../../bin/a,sha256=x,3\r\na.py,sha256=y,4\r\na-1.dist-info/"
                                "uv_cache.json,sha256=z,5\r\n"),
      "../../../bin/a,,\na.py,sha256=y,4\n");
  EXPECT_EQ(relocate::scrub_file_list("a.py,sha256=y,4\r\n"), "a.py,sha256=y,4\r\n");
}

TEST(Metadata, JsonIsEditedAsValuesAndStaysValid) {
  const std::string record =
      R"({"about": {"html": ["<a href=\"https://u:p@example.org/a?sig=1\">\u00e9\n</a>", 1]}})";
  EXPECT_TRUE(relocate::has_credentials("conda-meta/a.json", record));
  EXPECT_EQ(relocate::scrub_metadata("conda-meta/a.json", record),
            R"({"about":{"html":["<a href=\"https://example.org/a\">é\n</a>",1]}})"
            "\n");
  EXPECT_EQ(relocate::scrub_metadata("conda-meta/a.json", R"({"url": "https:\/\/u:p@h\/a"})"),
            "{\"url\":\"https://h/a\"}\n");
}

TEST(Metadata, AnAddressOnTheLineAfterAUrlIsNoPassword) {
  const std::string record = R"({"about":"https://example.org\nme@example.org"})"
                             "\n";
  EXPECT_FALSE(relocate::has_credentials("conda-meta/a.json", record));
  EXPECT_EQ(relocate::scrub_metadata("conda-meta/a.json", record), record);
}

}  // namespace envpack::test
