#include "archive/writer.hpp"

#include "archive/reader.hpp"
#include "support/scratch.hpp"

namespace envpack::test {

class ZipOfManyEntries : public Test {
 protected:
  void write(std::size_t count, bool allow_zip64) const {
    Output output(path_, OnExisting::replace);
    const auto writer = archive::make_zip_writer(output, {0, 0, allow_zip64, scratch_.path()});
    std::vector<archive::Piece> pieces(count);
    for (std::size_t index = 0; index < count; ++index)
      pieces[index].header = {std::to_string(index), EntryType::file, 0644};
    writer->make_encoder()(pieces)();
    writer->finish();
    output.publish();
  }

  bool has_zip64_locator() const {
    const std::string bytes = read_file(path_);
    return bytes.substr(bytes.size() - 42, 4) == "PK\6\7";
  }

  void expect_entries(std::size_t count) const {
    EXPECT_EQ(shell(R"(unzip -Z1 "$1" | wc -l)", {path_.string()}), fmt::format("{}\n", count));
    const auto reader = archive::Reader::open(path_);
    std::size_t read = 0;
    while (reader->next()) ++read;
    EXPECT_EQ(read, count);
  }

  Scratch scratch_;
  fs::path path_ = scratch_ / "many.zip";
};

TEST_F(ZipOfManyEntries, NeedsNoZip64UpTo65535) {
  write(65'535, false);
  EXPECT_FALSE(has_zip64_locator());
  expect_entries(65'535);
}

TEST_F(ZipOfManyEntries, UsesZip64PastThat) {
  write(65'536, true);
  EXPECT_TRUE(has_zip64_locator());
  expect_entries(65'536);
}

TEST_F(ZipOfManyEntries, IsNotWrittenIfZip64IsForbidden) {
  EXPECT_THAT(error_of([&] { write(65'536, false); }), HasSubstr("without zip64"));
  EXPECT_THAT(list_directory(scratch_.path()), IsEmpty());
}

}  // namespace envpack::test
