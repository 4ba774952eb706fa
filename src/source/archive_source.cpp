// Someone's archive as a source. It is unpacked, and then scanned as a directory whose links and
// settings must not bring in files of this machine.
#include <boost/filesystem/operations.hpp>

#include "archive/extract.hpp"
#include "base/staged_directory.hpp"
#include "base/text.hpp"
#include "base/walk.hpp"
#include "source/source.hpp"

namespace envpack::source {
namespace {

// conda-pack's many placeholders become this one prefix, which is then relocated like any other. It
// is longer than the anchor, and shorter than the shortest placeholder.
constexpr const char* kStandInPrefix = "/envpack/stand-in/prefix";

/// conda-pack keeps absolute links into the environment, and records its prefix nowhere.
void mend_links_into_build_prefix(Tree& tree) {
  const std::string history = tree.read("conda-meta/history");
  for (Entry& entry : tree) {
    if (entry.type != EntryType::symlink) continue;
    for (std::size_t slash = 0;
         entry.link.starts_with('/') && (slash = entry.link.find('/', slash + 1)) != npos;) {
      const std::string target = entry.link.substr(slash + 1);
      if (target != entry.path && tree.follow(target) != nullptr &&
          conda::was_created_as(history, std::string_view(entry.link).substr(0, slash)))
        entry.link = relative_path(parent_of(entry.path), target);
    }
  }
}

class ArchiveSource : public Source {
 public:
  ArchiveSource(const Request& request, archive::Reader& reader, Progress& progress)
      : request_(request),
        unpacked_(StagedDirectory::scratch_in(request.scratch_directory)),
        top_(fs::canonical(unpacked_.path())),
        root_(absolute_path(top_ / archive::extract(reader, top_, progress).root)),
        placeholders_(archive::replace_placeholders(root_, kStandInPrefix)) {}

  Installation scan() const override {
    Installation found = source::scan(root_, {kStandInPrefix}, request_.for_archive, request_);
    if (found.kind == Kind::conda) mend_links_into_build_prefix(found.tree);
    if (found.base) remove_leaving_links(found);
    for (const auto& [path, length] : placeholders_) {
      if (Entry* entry = found.tree.find(path))
        entry->placeholder_length = static_cast<std::uint16_t>(std::min<std::size_t>(length, 4096));
    }
    return found;
  }

 private:
  /// A base Python, libraries and data are bundled by their paths on disk, which could go through
  /// these links. The tree keeps them as text.
  void remove_leaving_links(const Installation& found) const {
    std::vector<fs::path> leaving;
    for (const Entry& entry : walk(top_, request_.threads, {})) {
      const fs::path link = top_ / entry.path;
      const auto target = entry.type == EntryType::symlink ? real_path(link) : std::nullopt;
      if (!target || *target == top_ || is_under(target->string(), top_.string())) continue;
      const std::string& base = found.base->prefix.string();
      if (found.venv && is_under(base, top_.string()) && is_under(link.string(), base) &&
          is_folder(link)) {
        throw Error("cannot pack " + request_.location.string(),
                    "its base Python has a link that leaves the archive: " + entry.path);
      }
      leaving.push_back(link);
    }
    for (const fs::path& link : leaving) fs::remove(link);
  }

  Request request_;
  StagedDirectory unpacked_;
  fs::path top_;
  fs::path root_;                                    ///< Of the environment, which may be nested.
  std::map<std::string, std::size_t> placeholders_;  ///< The length of each binary's.
};

}  // namespace

std::unique_ptr<Source> open_archive(const Request& request, Progress& progress) {
  return std::make_unique<ArchiveSource>(request, *archive::Reader::open(request.location),
                                         progress);
}

}  // namespace envpack::source
