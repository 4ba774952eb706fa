#include <fmt/format.h>
#include <fmt/ranges.h>

#include "archive/manifest.hpp"
#include "base/cache_directory.hpp"
#include "base/parallel.hpp"
#include "base/staged_directory.hpp"
#include "base/text.hpp"
#include "base/walk.hpp"
#include "envpack/submit.hpp"
#include "envpack/unpack.hpp"

namespace envpack {
namespace {

/// A line for each entry that a job needs. Cleaners delete files that seem as old as these do.
std::vector<std::string> listing_of(const fs::path& copy) {
  std::vector<std::string> listing;
  for (const Entry& entry : walk(copy, usable_cores(), {})) {
    if (entry.type == EntryType::directory || archive::is_by_product(entry.path)) continue;
    const FileIdentity& file = entry.identity;
    listing.push_back(
        Digest::of(fmt::format("{} {} {} {}", entry.path, file.size, file.seconds, entry.link))
            .hex());
  }
  std::ranges::sort(listing);
  return listing;
}

bool is_whole(const fs::path& copy, const fs::path& list) {
  const auto expected = read_file_if_present(list);
  return expected && is_folder(copy) &&
         std::ranges::includes(listing_of(copy), lines(*expected), std::less<std::string_view>());
}

}  // namespace

fs::path unpack_to_cache(const fs::path& archive, Progress& progress) {
  if (is_folder(archive)) return absolute_path(archive);
  if (cache_directory().empty())
    throw Error("cannot find a cache directory", "neither HOME nor XDG_CACHE_HOME is set");
  fs::path copy =
      cache_directory() / sha256_of(reader_of(File::open(archive.string()))).substr(0, 32);
  const fs::path list = copy.string() + ".files";
  if (is_whole(copy, list)) return copy;
  make_private_directories(copy.parent_path());
  StagedDirectory staged(copy);
  unpack({archive, staged.path()}, progress);
  if (is_whole(copy, list)) return copy;  // Another job has just unpacked the same content.
  Output listed(list, OnExisting::replace);
  listed.write(fmt::format("{}\n", fmt::join(listing_of(staged.path()), "\n")));
  staged.publish(copy, OnExisting::replace);
  listed.publish();
  return copy;
}

}  // namespace envpack
