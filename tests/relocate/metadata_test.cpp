#include "relocate/metadata.hpp"

#include "support/scratch.hpp"

namespace envpack::test {

TEST(Metadata, RemovesEveryFormOfCredential) {
  for (const std::string url :
       {"https://user:secret@host/chan/a.conda", "https://secret@host/chan/a.conda",
        "https://user:se@cr/et@host/chan/a.conda", "https://user:sec/ret@host/chan/a.conda",
        "https://host/t/tk-secret/chan/a.conda", "https://host/chan/a.conda?sig=secret"}) {
    EXPECT_EQ(relocate::without_credentials("+" + url + " next"), "+https://host/chan/a.conda next")
        << url;
  }
}

TEST(Metadata, LeavesUrlsThatHoldNone) {
  for (const std::string url :
       {"https://host:8443/a/b.git@v1", "ssh://git@host/a.git", "https://host/a::b-1-0"}) {
    EXPECT_EQ(relocate::without_credentials(url), url);
  }
}

TEST(Metadata, ARecordLosesWhatItSaysOfTheBuilder) {
  EXPECT_EQ(
      relocate::scrub_metadata(
          "conda-meta/a.json",
          R"({"name": "a", "link": {"source": "/home/u/pkgs"}, "extracted_package_dir": "/home/u",
                               "url": "file:///home/u/bld/a.conda", "files": ["share/t/x/y"]})"),
      "{\"name\":\"a\",\n\"url\":\"file:///local/a.conda\",\n\"files\":[\"share/t/x/y\"]}\n");
}

TEST(Metadata, HistoryLosesItsCommands) {
  EXPECT_EQ(relocate::scrub_metadata(
                "conda-meta/history",
                "==> 2025 <==\r\n# cmd: /home/u/conda x\r\n+https://u:p@h/c::a-1-0\r\n"),
            "==> 2025 <==\n+https://h/c::a-1-0\n");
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
