// Symbolic links are made last. Until then the directory holds none, so no path that is opened can
// lead out of it, whatever mix of entries came before. An entry that is named through an earlier
// link is placed by resolving that link in memory.
#include "archive/extract.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <climits>
#include <map>
#include <unordered_map>

#include "archive/limits.hpp"
#include "archive/manifest.hpp"
#include "base/entry_path.hpp"
#include "base/text.hpp"

namespace envpack {
namespace {

Error unsafe_entry(std::string_view name, std::string_view cause) {
  return Error(fmt::format("will not unpack {}", name), std::string(cause),
               "do not use this archive");
}

class Extractor {
 public:
  Extractor(ArchiveReader& reader, const fs::path& directory)
      : reader_(reader), directory_(directory), top_(File::open(directory.string(), O_DIRECTORY)) {}

  void add(const StoredEntry& entry) {
    const Header& header = entry.header;
    const std::string path = place(header.path, header.path);
    if (path.empty() && header.type == EntryType::directory) return;
    if (path.empty()) throw unsafe_entry(header.path, "it names the top directory, but is not one");
    if (header.type == EntryType::special)
      throw unsafe_entry(header.path, "it is a device or a pipe");
    if (header.type == EntryType::file && (header.mode & 06000) != 0)
      throw unsafe_entry(header.path, "it is setuid or setgid");
    // It could be made from the open directory, but then neither used nor removed by its path.
    if (directory_.size() + 1 + path.size() >= PATH_MAX)
      throw file_error("unpack", header.path.substr(0, 60) + "...", ENAMETOOLONG);
    if (const auto root = root_shown_by(path); root && (!root_ || root->size() < root_->size()))
      root_ = *root;
    ++result_.entries;

    if (header.type == EntryType::directory)
      return make_directory(links_.contains(path) ? place(path + "/-", path, true) : path);
    paths_.spend(path);
    make_parent(path);
    if (header.type == EntryType::hard_link) return make_hard_link(path, header);
    clear(path);
    if (header.type == EntryType::symlink) {
      links_[path] = header.link;
    } else {
      write_file(path, entry);
    }
  }

  std::uint64_t bytes() const { return result_.bytes; }

  Extracted finish() {
    result_.root = root_.value_or("");
    verify_digests();
    for (const auto& [path, target] : links_)
      check(::symlinkat(target.c_str(), top_.descriptor(), path.c_str()), path);
    return result_;
  }

 private:
  struct Known {
    bool is_directory = false;
    Digest digest;
  };

  void check(int status, std::string_view path) const {
    if (status < 0) throw file_error("unpack", path, errno);
  }

  /// Where a name of the archive lands, with the links among its parents followed.
  std::string place(const std::string& name, std::string_view blamed,
                    bool parent_only = false) const {
    if (name.starts_with('/')) throw unsafe_entry(blamed, "it names an absolute path");
    if (std::ranges::count(split(name, '/'), "..") > 0)
      throw unsafe_entry(blamed, "it names a path with '..'");
    std::string path = *normalize_path(name);
    const auto known = known_.find(std::string(parent_of(path)));
    if (known != known_.end() && known->second.is_directory) return path;
    const Resolution parent = resolve_links(parent_of(path), [this](std::string_view step) {
      budget_.spend(step);
      const auto link = links_.find(step);
      return link == links_.end() ? nullptr : &link->second;
    });
    if (parent.outcome != Resolution::Outcome::inside) {
      throw unsafe_entry(
          blamed, fmt::format("it goes through the link {}, which leaves the archive or loops",
                              parent.path));
    }
    return parent_only ? parent.path : join_path(parent.path, name_of(path));
  }

  // Directories always get the owner's full rights, so that they can be filled and removed.
  void make_directory(std::string_view path) {
    if (path.empty()) return;
    const std::string name(path);
    if (const auto known = known_.find(name); known != known_.end()) {
      if (known->second.is_directory) return;
      throw unsafe_entry(path, "it is both a file and a directory");
    }
    paths_.spend(path);
    make_parent(path);
    check(::mkdirat(top_.descriptor(), name.c_str(), 0755), path);
    known_[name].is_directory = true;
  }

  void make_parent(std::string_view path) {
    const std::size_t known_before = known_.size();
    make_directory(parent_of(path));
    if (known_.size() > known_before) paths_.imply_directory();
  }

  /// Of two entries with one name, the later wins.
  void clear(const std::string& path) {
    links_.erase(path);
    const auto known = known_.find(path);
    if (known == known_.end()) return;
    if (known->second.is_directory) throw unsafe_entry(path, "it would replace a directory");
    check(::unlinkat(top_.descriptor(), path.c_str(), 0), path);
    known_.erase(known);
  }

  void make_hard_link(const std::string& path, const Header& header) {
    const std::string target = place(header.link, header.path);
    if (target == path && known_.contains(path)) return;  // GNU tar writes a repeated name so.
    clear(path);
    if (const auto link = links_.find(target); link != links_.end()) {
      links_[path] = link->second;
      return;
    }
    const auto known = known_.find(target);
    if (known == known_.end() || known->second.is_directory) {
      throw DamagedArchive(fmt::format("{} is a hard link to {}, which is no earlier file",
                                       header.path, header.link));
    }
    const Known original = known->second;
    check(::linkat(top_.descriptor(), target.c_str(), top_.descriptor(), path.c_str(), 0), path);
    known_[path] = original;
  }

  void write_file(const std::string& path, const StoredEntry& entry) {
    const int descriptor = ::openat(top_.descriptor(), path.c_str(),
                                    O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC,
                                    (entry.header.mode & 0777) | 0400);
    check(descriptor, path);
    const File file(descriptor, path);
    for (std::string_view block; !(block = reader_.read()).empty();) {
      file.write(block);
      digests_.update(block);
    }
    // Bytecode is valid only while its source keeps its time.
    const std::array<timespec, 2> times = {{{0, UTIME_OMIT}, {entry.storage.time, 0}}};
    check(::futimens(descriptor, times.data()), path);
    known_[path] = {false, digests_.finish()};
    result_.bytes += entry.header.size;
  }

  void verify_digests() const {
    const fs::path root = directory_ / result_.root;
    const auto manifest = read_file_if_present(root / std::string(kManifestPath));
    if (!manifest) return;
    parse_manifest(*manifest);
    if (is_file(root / std::string(kRootsPath))) return;  // conda-unpack has changed files since.
    const auto list = read_file_if_present(root / std::string(kDigestsPath));
    if (!list) throw DamagedArchive(fmt::format("{} is missing", kDigestsPath));
    const auto changed = paths_that_differ(*list, [&](const std::string& path) -> const Digest* {
      const auto known = known_.find(join_path(result_.root, path));
      return known == known_.end() ? nullptr : &known->second.digest;
    });
    if (!changed.empty())
      throw DamagedArchive(fmt::format("{} is missing, or is not as it was packed", changed[0]));
  }

  ArchiveReader& reader_;
  fs::path directory_;
  File top_;
  std::unordered_map<std::string, Known> known_;
  std::map<std::string, std::string, std::less<>> links_;
  DigestStream digests_;
  mutable limits::LinkBudget budget_;
  limits::PathBudget paths_;
  std::optional<std::string> root_;
  Extracted result_;
};

}  // namespace

std::optional<std::string_view> root_shown_by(std::string_view path) {
  const std::string_view name = name_of(path);
  const std::string_view parent = parent_of(path);
  if (name == "pyvenv.cfg") return parent;
  const bool is_interpreter =
      name_of(parent) == "bin" &&
      (name == "python" || name.starts_with("python3") || name.starts_with("python2"));
  if (is_interpreter || is_one_of(name_of(parent), {"conda-meta", kManifestDirectory}))
    return parent_of(parent);
  return std::nullopt;
}

Extracted extract(ArchiveReader& reader, const fs::path& directory, Progress& progress,
                  const std::function<void(StoredEntry&)>& adjust) {
  Extractor extractor(reader, directory);
  while (std::optional<StoredEntry> entry = reader.next()) {
    if (adjust) adjust(*entry);
    extractor.add(*entry);
    progress.update(extractor.bytes(), 0);
  }
  return extractor.finish();
}

}  // namespace envpack
