#include "base/text.hpp"

#include "base/quote.hpp"
#include "support/scratch.hpp"

namespace envpack::test {

TEST(Text, LinesIgnoreAByteOrderMarkAndCarriageReturns) {
  EXPECT_THAT(lines("\xEF\xBB\xBFone\r\n\r\ntwo"), ElementsAre("one", "", "two"));
  EXPECT_THAT(lines(""), IsEmpty());
}

TEST(Text, SearchAgreesWithFind) {
  std::mt19937 random(1);
  const auto text = [&](std::size_t size) {
    std::string result(size, 'a');
    for (char& c : result) c = "ab/"[random() % 3];
    return result;
  };
  for (int round = 0; round < 2000; ++round) {
    const std::string haystack = text(random() % 400);
    const std::string needle = text(1 + random() % 7);
    const std::size_t from = random() % 100;
    ASSERT_EQ(fast_find(haystack, needle, from), haystack.find(needle, from))
        << haystack << ' ' << needle;
  }
}

TEST(Quote, AShellReadsAQuotedWordBackUnchanged) {
  for (const std::string text :
       {"", "a b", "it's", "$(exit 1)`x`", "two\nlines", "\xFF*", "~", "#"}) {
    EXPECT_EQ(shell("printf '[%s]' " + shell_quote(text)), "[" + text + "]");
  }
}

TEST(Quote, PrintableKeepsUnicodeAndEscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("\xF0\x9D\x9C\x8Bthon \xC3\xA9"), "\xF0\x9D\x9C\x8Bthon \xC3\xA9");
  EXPECT_EQ(printable("\033[2J\n\xFF\xC2\x9B\xE2\x80\xAE"),
            R"(\x1b[2J\x0a\xff\xc2\x9b\xe2\x80\xae)");
}

TEST(Quote, PercentEncodingSurvivesAnyBytes) {
  const std::string bytes = random_bytes(2000, 2) + "%";
  EXPECT_THAT(percent_encode(bytes), MatchesRegex("[-A-Za-z0-9_/.~+%]*"));
  EXPECT_EQ(percent_decode(percent_encode(bytes)), bytes);
}

}  // namespace envpack::test
