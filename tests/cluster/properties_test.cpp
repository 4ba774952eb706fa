#include "cluster/spark_settings.hpp"
#include "support/scratch.hpp"

namespace envpack::test {

TEST(Properties, AreReadAsJavaReadsThem) {
  EXPECT_THAT(
      cluster::parse_properties(
          "a\\=b\\ c = d\\=e\r\n\\u0066:\\u00e9\\ud83d\\ude00\nh C:\\\\\ni j\\\\\\\n  #k\\tl\n"
          "# m\\\nn\f=\f=o\np\nq r\\"),
      ElementsAre(Pair("a=b c", "d=e"), Pair("f", "é😀"), Pair("h", "C:\\"), Pair("i", "j\\#k\tl"),
                  Pair("n", "=o"), Pair("p", ""), Pair("q", "r")));
}

TEST(Properties, WithABrokenEscapeAreRefused) {
  for (const char* text : {"a C:\\users", "a \\u00"})
    EXPECT_THAT(error_of([&] { cluster::parse_properties(text); }), HasSubstr("\\u escape"));
}

}  // namespace envpack::test
