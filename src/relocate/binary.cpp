// Compiled code reaches its strings by offset, so no later byte may move. Repeated slashes mean
// nothing in a path, which makes them safe padding; NULs would end up inside C++ strings, whose
// length is compiled in. A string may grow only into the NULs that conda left behind it when it
// replaced its long placeholder. Such a string is written as conda would have written it for the
// new path, without padding, so that nothing shows how long the build prefix was.
#include "relocate/binary.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/entry_path.hpp"
#include "base/text.hpp"
#include "envpack/error.hpp"
#include "relocate/search_path.hpp"

namespace envpack::relocate {
namespace {

// How far a string, and the NULs after it, are followed. ld's linker scripts are strings of 11 kB.
constexpr std::size_t kStringReach = 20 << 10;
constexpr std::size_t kSlackReach = 8 << 10;
static_assert(Window::kMargin > kStringReach + kSlackReach + PrefixMatcher::kLookBehind);

std::string padded(std::string_view path, std::size_t width) {
  return std::string(path) + std::string(width - std::min(width, path.size()), '/');
}

/// A file that was packed before has slashes after its anchor, which are room for the new path.
void include_old_padding(std::string_view bytes, Match& match) {
  while (match.length < 1024 && bytes.substr(match.end()).starts_with("//")) ++match.length;
}

/// ld keeps a string that is the tail of another only once: Python's version "3.11.7" is the end of
/// its prefix ".../versions/3.11.7". Python uses that prefix only if it cannot find itself,
/// so there the last name is kept and the rest is blanked.
bool may_share_its_tail(std::string_view bytes, const Match& match, const FileTraits& file) {
  const std::string_view name = name_of(file.path);
  return !file.conda_relocated() && bytes.substr(match.end()).starts_with('\0') &&
         (name.starts_with("libpython") || file.path.starts_with("bin/python"));
}

}  // namespace

BinaryRelocator::BinaryRelocator(const ReadAt& read, const FileTraits& file,
                                 const Relocation& relocation)
    : file_(file), relocation_(relocation) {
  auto elf = elf::parse(read);
  can_patch_ = elf || file.conda_relocated() || read(0, 8) == "!<arch>\n";
  if (!elf) return;
  loaded_size_ = elf->loaded_size;
  if (elf->search_path) elf->needed.push_back(*elf->search_path);
  std::ranges::sort(elf->needed, {}, &elf::String::offset);
  for (const elf::String& path : elf->needed) {
    if (!relocation.prefixes.may_occur_in(path.text, true)) continue;
    if (!search_paths_.empty() && path.offset < search_paths_.back().end()) continue;
    const auto patch = patch_search_path(path, read, file, relocation.prefixes);
    search_paths_.push_back(patch.value_or(Patch{path.offset, path.text.size(), path.text}));
    if (!patch) unfit_.push_back(path.offset);
  }
}

Rewrite BinaryRelocator::rewrite(const Window& window) const {
  Rewrite rewrite{search_paths_};
  for (const std::uint64_t offset : unfit_) {
    report(window, offset, "a library path has no room for $ORIGIN", rewrite);
  }
  std::vector<Match> matches =
      relocation_.prefixes.find(window.bytes, {.binary = true, .certain = file_.conda_relocated()});
  std::erase_if(matches, [&](const Match& match) {
    return std::ranges::any_of(search_paths_, [&](const Patch& patch) {
      const std::uint64_t at = window.offset + match.offset;
      if (at >= patch.offset) return at < patch.end();
      return patch.offset - at < kStringReach &&  // A string may end in a search path.
             !contains(window.bytes.substr(match.offset, patch.offset - at), '\0');
    });
  });
  if (!matches.empty() && file_.is_original()) matches.clear();

  for (auto first = matches.begin(); first != matches.end();) {
    const std::size_t length = window.bytes.substr(first->offset, kStringReach).find('\0');
    const std::size_t string_end = length == npos ? first->end() : first->offset + length;
    const auto last = std::find_if(first + 1, matches.end(),
                                   [&](const Match& match) { return match.offset >= string_end; });
    if (last == first + 1 && may_share_its_tail(window.bytes, *first, file_)) {
      const std::size_t head = window.bytes.substr(first->offset, first->length).rfind('/');
      rewrite.patches.push_back({window.offset + first->offset, head, std::string(head, '/')});
    } else if (can_patch_) {
      rewrite_string(window, {first, last}, string_end, rewrite);
    } else {
      // Patching a zip breaks its CRC, and patching SQLite breaks its indexes.
      report(window, window.offset + first->offset,
             "binary data in a format that may be checksummed", rewrite);
    }
    first = last;
  }
  std::erase_if(rewrite.patches, [&](const Patch& patch) {
    return patch.end() <= window.begin || patch.offset >= window.end;
  });
  std::ranges::sort(rewrite.patches, {}, &Patch::offset);
  return rewrite;
}

void BinaryRelocator::rewrite_string(const Window& window, std::vector<Match> matches,
                                     std::size_t string_end, Rewrite& rewrite) const {
  const std::size_t start = matches.front().offset;
  std::size_t left_by_conda = 0;
  for (Match& match : matches) {
    const std::size_t next = &match == &matches.back() ? string_end : (&match + 1)->offset;
    include_old_padding(window.bytes.substr(0, next), match);
    left_by_conda += file_.placeholder_length - std::min(file_.placeholder_length, match.length);
  }
  const std::string_view after = window.bytes.substr(string_end, kSlackReach);
  const std::size_t nuls = std::min(after.find_first_not_of('\0'), after.size());
  const std::size_t slack = std::min(left_by_conda, nuls == 0 ? 0 : nuls - 1);
  const bool may_shrink = was_shortened_by_conda(left_by_conda, nuls);

  archive::AnchorSpan span{window.offset + start};
  std::string text;
  std::size_t copied = start;
  for (const Match& match : matches) {
    const std::string path = padded(relocation_.replacement, may_shrink ? 0 : match.length);
    text += window.bytes.substr(copied, match.offset - copied);
    span.sites.push_back({text.size(), path.size()});
    text += path;
    copied = match.end();
  }
  text += window.bytes.substr(copied, string_end - copied);
  span.length = text.size();
  span.capacity = string_end - start + slack;
  if (span.length > span.capacity) {
    return handle_unfit(window, matches, matches.front().length + slack / matches.size(), rewrite);
  }
  text.resize(std::max(text.size(), string_end - start), '\0');
  rewrite.patches.push_back({span.offset, text.size(), text});
  if (relocation_.mode == Relocation::Mode::anchor && span.offset >= window.begin &&
      span.offset < window.end) {
    rewrite.anchors.push_back(std::move(span));
  }
}

void BinaryRelocator::handle_unfit(const Window& window, std::span<const Match> matches,
                                   std::size_t room, Rewrite& rewrite) const {
  const std::uint64_t offset = window.offset + matches.front().offset;
  const std::string_view text = window.bytes.substr(matches.front().offset, kStringReach);
  // Only a debugger reads the first kind. The second is a source file's name, in an assertion.
  if ((loaded_size_ != 0 && offset >= loaded_size_) ||
      ends_with_any(text.substr(0, text.find('\0')),
                    {".c", ".cc", ".cpp", ".h", ".hpp", ".pxd", ".pyx", ".rs"})) {
    for (const Match& match : matches) {
      rewrite.patches.push_back(
          {window.offset + match.offset, match.length, padded(".", match.length)});
    }
  } else if (relocation_.mode == Relocation::Mode::anchor) {
    report(window, offset,
           fmt::format("room for {} bytes, and the anchor takes {}: build under a longer path",
                       room, relocation_.replacement.size()),
           rewrite);
  } else if (offset >= window.begin && offset < window.end) {
    throw Error(fmt::format("cannot write the destination into {}", file_.path),
                fmt::format("{} takes {} bytes, and this binary has room for {}",
                            relocation_.replacement, relocation_.replacement.size(), room),
                "choose a shorter destination, or build the environment under a longer path");
  }
}

void BinaryRelocator::report(const Window& window, std::uint64_t offset, std::string reason,
                             Rewrite& rewrite) const {
  if (offset < window.begin || offset >= window.end) return;
  Finding finding{Code::not_relocated, std::string(file_.path), std::move(reason)};
  if (std::ranges::count(rewrite.findings, finding) == 0) rewrite.findings.push_back(finding);
}

}  // namespace envpack::relocate
