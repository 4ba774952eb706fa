#include "envpack/format.hpp"

#include "support/scratch.hpp"

namespace envpack::test {

TEST(FormatName, FollowsFromTheLastSuffixInAnyCase) {
  const std::pair<const char*, Format> cases[] = {
      {"a.tar.gz", Format::tar_gz},   {"py3.11.TGZ", Format::tar_gz},
      {"a.tar.Zip", Format::zip},     {"a.zip.tar", Format::tar},
      {"a.tar.zst", Format::tar_zst}, {"a.tzst", Format::tar_zst},
      {"a.Tar.BZ2", Format::tar_bz2}, {"a.tbz2", Format::tar_bz2},
      {"a.tar.xz", Format::tar_xz},   {"a.txz", Format::tar_xz},
      {"a-1.parcel", Format::parcel}, {"a.squashfs", Format::squashfs}};
  for (const auto& [name, format] : cases) EXPECT_EQ(format_of_file_name(name), format) << name;
  for (const char* name : {"", "zip", "a.gz", "a.tar.gz.part", "a.", "atar.gz"})
    EXPECT_EQ(format_of_file_name(name), std::nullopt) << name;
}

}  // namespace envpack::test
