#include "envpack/unpack.hpp"

#include "archive/extract.hpp"
#include "base/quote.hpp"
#include "base/staged_directory.hpp"

namespace envpack {

UnpackResult unpack(const UnpackOptions& options, Progress& progress) {
  // A link to an empty directory means that directory.
  const fs::path given = expand_home(options.directory.string());
  const fs::path directory = real_path(given).value_or(absolute_path(given));
  const std::string what = "cannot unpack into " + options.directory.string();
  if (real_path(directory) && !is_vacant(directory))
    throw Error(what, "it exists, and is not an empty directory", "remove it, or choose another");

  const auto reader = archive::Reader::open(options.archive);
  NewDirectories parents(directory.parent_path());
  StagedDirectory staged(directory);
  const auto extracted =
      archive::extract(*reader, staged.path(), progress, [](archive::StoredEntry& entry) {
        if (!entry.storage.has_mode) entry.header.mode = 0755;  // As YARN would.
      });
  if (!extracted.added.empty()) {
    throw Error("will not unpack " + options.archive.string(),
                extracted.added[0] + " was added to it after it was packed",
                "fetch it again, or accept that with: envpack pack -p ARCHIVE -o fixed.tar.gz");
  }
  const fs::path root = absolute_path(directory / extracted.root);
  if (options.fix_prefix) {
    const std::string& prefix = root.string();
    if (!is_safe_prefix(prefix)) {
      throw Error(what, "its path has a character that would break the files it is written into",
                  "choose a plainer path");
    }
    archive::replace_anchors(staged.path() / extracted.root, prefix);
    archive::replace_placeholders(staged.path() / extracted.root, prefix);
  }
  staged.publish(directory, OnExisting::refuse);
  return {root, extracted.entries, extracted.bytes};
}

}  // namespace envpack
