#include "scan/borrow.hpp"

#include "base/entry_path.hpp"

namespace envpack {

std::vector<Entry> borrow_directory(std::string_view path, const fs::path& directory,
                                    const fs::path& trusted, unsigned threads, const Skip& skip) {
  const fs::path root = real_path(directory).value_or(directory);
  const fs::path real_trusted = real_path(trusted).value_or(root);
  std::vector<Entry> entries = walk(root, threads, skip);
  for (Entry& entry : entries) {
    const bool leaves = entry.type == EntryType::symlink &&
                        (entry.link.starts_with('/') ||
                         !normalize_path(join_path(parent_of(entry.path), entry.link)));
    entry.source = (root / entry.path).string();
    entry.path = join_path(path, entry.path);
    if (!leaves) continue;
    const fs::path target =
        real_path(entry.source)
            .value_or(absolute_path(fs::path(entry.source).parent_path() / entry.link));
    if (is_under(target.string(), real_trusted.string()) && is_file(target)) {
      entry = Entry::copy_of(entry.path, target.string());
    } else if (is_under(target.string(), root.string())) {
      entry.link = relative_path(parent_of(entry.path),
                                 join_path(path, target.lexically_relative(root).string()));
    } else if (!entry.link.starts_with('/')) {
      entry.link = target.string();  // From its new place, the relative way would lead elsewhere.
    }
  }
  entries.push_back(Entry::directory(std::string(path)));
  return entries;
}

}  // namespace envpack
