#include "base/walk.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <climits>

#include "base/entry_path.hpp"
#include "base/inputs.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace envpack {
namespace {

Entry examine(int directory, const char* name, std::string path, struct stat& status) {
  Entry entry{std::move(path)};
  if (::fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
    entry.error_number = errno;
    return entry;
  }
  entry.set_status(status);
  if (entry.type == EntryType::symlink) {
    std::array<char, PATH_MAX> target;
    const ssize_t length = ::readlinkat(directory, name, target.data(), target.size());
    if (length < 0) {
      entry.error_number = errno;
    } else {
      entry.link.assign(target.data(), static_cast<std::size_t>(length));
    }
  }
  return entry;
}

/// Returns errno if the directory cannot be listed.
int list_into(const fs::path& root, const std::string& path, const Skip& skip,
              std::vector<Entry>& found) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(::opendir((root / path).c_str()), ::closedir);
  if (!directory) return errno;
  Inputs* const inputs = Inputs::current();
  std::vector<std::string> names;
  std::vector<std::pair<std::size_t, struct stat>> examined;
  errno = 0;
  for (const dirent* item = nullptr; (item = ::readdir(directory.get())) != nullptr; errno = 0) {
    if (is_one_of(item->d_name, {".", ".."})) continue;
    if (inputs != nullptr) names.emplace_back(item->d_name);
    std::string child = join_path(path, item->d_name);
    if (skip && skip(child)) continue;
    struct stat status {};
    found.push_back(examine(::dirfd(directory.get()), item->d_name, std::move(child), status));
    if (inputs != nullptr) examined.emplace_back(names.size() - 1, status);
  }
  const int error_number = errno;
  if (inputs != nullptr)
    inputs->note_directory(path.empty() ? root.string() : (root / path).string(), names, examined);
  return error_number;
}

}  // namespace

std::vector<Entry> walk(const fs::path& root, unsigned threads, const Skip& skip) {
  // One listing for each directory. Each level of the tree is listed in parallel.
  std::vector<std::vector<Entry>> listings(1);
  if (const int error_number = list_into(root, "", skip, listings[0])) {
    throw file_error("read", root.string(), error_number);
  }
  std::size_t count = 0;
  for (std::size_t done = 0; done < listings.size();) {
    std::vector<Entry*> level;
    for (; done < listings.size(); ++done) {
      count += listings[done].size();
      for (Entry& entry : listings[done]) {
        if (entry.type == EntryType::directory) level.push_back(&entry);
      }
    }
    listings.resize(done + level.size());
    parallel_for(level.size(), threads, [&](std::size_t index, unsigned) {
      level[index]->error_number =
          list_into(root, level[index]->path, skip, listings[done + index]);
    });
  }
  std::vector<Entry> entries;
  entries.reserve(count);
  for (std::vector<Entry>& listing : listings) {
    std::ranges::move(listing, std::back_inserter(entries));
    listing = std::vector<Entry>();
  }
  return entries;
}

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
