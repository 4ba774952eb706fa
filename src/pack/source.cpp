#include "pack/source.hpp"

#include "archive/extract.hpp"
#include "archive/fix_prefix.hpp"
#include "pack/options.hpp"
#include "scan/scan.hpp"

namespace envpack {

Inventory Source::scan(const PackOptions& options, Progress& progress) {
  ScanOptions scanning{options.threads, options.python_prefix, options.ignore_editable_packages};
  if (!is_file(options.prefix)) return envpack::scan(options.prefix, scanning);

  const auto reader = ArchiveReader::open(options.prefix);
  unpacked_.emplace(scratch_directory(options) / "source");
  const fs::path root =
      absolute_path(unpacked_->path() / extract(*reader, unpacked_->path(), progress).root);

  // conda-pack's many placeholders become one prefix, which is then relocated like any other. It is
  // longer than the anchor, and shorter than the shortest placeholder.
  const std::string stand_in = "/envpack/stand-in/prefix";
  const auto binaries = replace_placeholders(root, stand_in);
  scanning.from_archive = {options.prefix, stand_in, options.trust};
  Inventory inventory = envpack::scan(root, scanning);
  for (const auto& [path, length] : binaries) {
    if (Entry* entry = inventory.tree.find(path))
      entry->placeholder_length = static_cast<std::uint16_t>(std::min<std::size_t>(length, 4096));
  }
  if (!options.trust && !options.compile) inventory.interpreter = {};
  return inventory;
}

}  // namespace envpack
