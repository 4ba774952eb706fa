#include "base/output.hpp"

#include "support/scratch.hpp"

namespace envpack::test {

TEST(Output, IsInvisibleUntilPublishedAndGoneIfNever) {
  const Scratch scratch;
  {
    Output output(scratch / "a", OnExisting::refuse);
    output.write("half");
    EXPECT_FALSE(fs::exists(scratch / "a"));
  }
  EXPECT_THAT(list_directory(scratch.path()), IsEmpty());
}

TEST(Output, OfTwoWritersWithoutForceTheSecondLoses) {
  const Scratch scratch;
  Output first(scratch / "a", OnExisting::refuse);
  Output second(scratch / "a", OnExisting::refuse);
  first.write("first");
  second.write("second");
  first.publish();
  EXPECT_THAT(error_of([&] { second.publish(); }), EndsWith("it already exists"));
  EXPECT_EQ(read_file(scratch / "a"), "first");
}

TEST(Output, ReplacesOnlyWhenPublishedAndFollowsTheUmask) {
  const Scratch scratch;
  write_file(scratch / "a", "old");
  const mode_t earlier = ::umask(027);
  Output output(scratch / "a", OnExisting::replace);
  ::umask(earlier);
  output.write("new");
  EXPECT_EQ(read_file(scratch / "a"), "old");
  output.publish();
  EXPECT_EQ(read_file(scratch / "a"), "new");
  EXPECT_EQ(mode_of(scratch / "a"), 0640U);
  EXPECT_THAT(list_directory(scratch.path()), ElementsAre("a"));
}

TEST(Output, WritesIntoAPipeInsteadOfReplacingIt) {
  const Scratch scratch;
  ASSERT_EQ(::mkfifo((scratch / "pipe").c_str(), 0600), 0);
  const File reader = File::open((scratch / "pipe").string());
  Output output(scratch / "pipe", OnExisting::replace);
  output.write("data");
  output.publish();
  std::string received(4, ' ');
  reader.read(received.data(), received.size());
  EXPECT_EQ(received, "data");
}

}  // namespace envpack::test
