#include "pack/source.hpp"

#include <boost/filesystem/operations.hpp>

#include "archive/extract.hpp"
#include "archive/fix_prefix.hpp"
#include "base/entry_path.hpp"
#include "base/text.hpp"
#include "pack/options.hpp"
#include "scan/scan.hpp"
#include "scan/walk.hpp"

namespace envpack {
namespace {

/// Whether the command that made a conda environment names this directory, by path or by name.
bool is_created_prefix(std::string_view history, std::string_view prefix) {
  const std::size_t start = std::min(history.find("# cmd:"), history.size());
  const std::string_view command = history.substr(start, history.find('\n', start) - start);
  bool names_it = false;
  for (const std::string_view word : split(command, ' ')) {
    if (names_it && name_of(word) == name_of(prefix)) return true;
    names_it = is_one_of(word, {"-p", "--prefix", "-n", "--name"});
  }
  return false;
}

/// conda-pack keeps absolute links into the environment, and records its prefix nowhere.
void mend_links_into_build_prefix(Inventory& inventory) {
  if (inventory.environment.kind != "conda") return;
  const std::string history =
      read_file_if_present(inventory.prefix / "conda-meta/history").value_or("");
  for (Entry& entry : inventory.tree) {
    if (entry.type != EntryType::symlink) continue;
    for (std::size_t slash = 0;
         entry.link.starts_with('/') && (slash = entry.link.find('/', slash + 1)) != npos;) {
      const std::string target = entry.link.substr(slash + 1);
      if (target != entry.path && inventory.tree.follow(target) != nullptr &&
          is_created_prefix(history, std::string_view(entry.link).substr(0, slash)))
        entry.link = relative_path(parent_of(entry.path), target);
    }
  }
}

/// A venv's base is read by its paths on disk. If the archive brings that base along, those paths
/// may go through its links to any file of this machine.
void refuse_borrowing_through_links(const Inventory& inventory, const std::string& top,
                                    const fs::path& archive) {
  if (!is_under(inventory.base_prefix.string(), top) && inventory.base_prefix != top) return;
  for (const Entry& entry : inventory.tree) {
    if (entry.source.empty() || is_under(entry.source, top)) continue;
    throw Error("cannot pack " + archive.string(),
                "its base Python has a link that leaves the archive, and that " + entry.path +
                    " would be copied through");
  }
}

/// Libraries and data are bundled from paths on disk too. The inventory keeps these links as text.
void remove_leaving_links(const std::string& top, unsigned threads) {
  std::vector<fs::path> leaving;
  for (const Entry& entry : walk(top, threads, {})) {
    if (entry.type != EntryType::symlink) continue;
    const fs::path link = join_path(top, entry.path);
    const auto target = real_path(link);
    if (target && *target != top && !is_under(target->string(), top)) leaving.push_back(link);
  }
  for (const fs::path& link : leaving) fs::remove(link);
}

}  // namespace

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
  mend_links_into_build_prefix(inventory);
  if (!inventory.base_prefix.empty()) {
    const std::string top = fs::canonical(unpacked_->path()).string();
    refuse_borrowing_through_links(inventory, top, options.prefix);
    remove_leaving_links(top, options.threads);
  }
  for (const auto& [path, length] : binaries) {
    if (Entry* entry = inventory.tree.find(path))
      entry->placeholder_length = static_cast<std::uint16_t>(std::min<std::size_t>(length, 4096));
  }
  if (!options.trust && !options.compile) inventory.interpreter = {};
  return inventory;
}

}  // namespace envpack
