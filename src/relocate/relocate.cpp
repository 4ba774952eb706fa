#include "relocate/relocate.hpp"

#include <algorithm>

#include "base/entry_path.hpp"
#include "base/text.hpp"
#include "relocate/binary.hpp"
#include "relocate/rewriters.hpp"
#include "relocate/shebang.hpp"

namespace envpack::relocate {
namespace {

std::uint64_t patched_up_to(const Rewrite& rewrite) {
  return rewrite.patches.empty() ? 0 : rewrite.patches.back().end();
}

void note_text_anchors(Rewrite& rewrite, std::uint64_t size, const Relocation& relocation) {
  if (relocation.mode != Relocation::Mode::anchor) return;
  const std::string& anchor = relocation.replacement;
  archive::AnchorSpan span{0, patched_size(size, rewrite.patches)};
  std::uint64_t shift = 0;
  for (const Patch& patch : rewrite.patches) {
    for (auto at = patch.bytes.find(anchor); at != npos; at = patch.bytes.find(anchor, at + 1)) {
      span.sites.push_back({patch.offset + shift + at, anchor.size()});
    }
    shift += patch.bytes.size() - patch.length;
  }
  if (!span.sites.empty()) rewrite.anchors.push_back(std::move(span));
}

void add_binary_rewrite(std::string_view bytes, const FileTraits& file,
                        const Relocation& relocation, Rewrite& rewrite) {
  const std::uint64_t start = patched_up_to(rewrite);
  const std::uint64_t shift = patched_size(0, rewrite.patches);
  Rewrite more = BinaryRelocator(reader_of(bytes), file, relocation)
                     .rewrite({bytes.substr(start), start, start});
  for (archive::AnchorSpan& span : more.anchors) span.offset += shift;
  std::ranges::move(more.patches, std::back_inserter(rewrite.patches));
  std::ranges::move(more.findings, std::back_inserter(rewrite.findings));
  rewrite.anchors = std::move(more.anchors);
}

}  // namespace

bool is_in_program_directory(std::string_view path) {
  return is_under(path, "bin") || is_under(path, "sbin") || is_under(path, "libexec");
}

Rewrite relocate_file(std::string_view bytes, const FileTraits& file,
                      const Relocation& relocation) {
  Rewrite rewrite = rewrite_shebang(bytes, file, relocation);
  const bool certain = names_prefix_for_certain(file);
  if (relocation.prefixes.may_occur_in(bytes, certain || elf::has_magic(bytes))) {
    if (contains(bytes, '\0')) {
      add_binary_rewrite(bytes, file, relocation, rewrite);
      return rewrite;
    }
    std::vector<Match> matches = relocation.prefixes.find(bytes, {.certain = certain});
    std::erase_if(matches,
                  [&](const Match& match) { return match.offset < patched_up_to(rewrite); });
    if (!matches.empty() && !file.is_original()) {
      std::ranges::move(rewrite_text({bytes, matches, file, relocation}),
                        std::back_inserter(rewrite.patches));
    }
  }
  if (rewrite.patches.empty() && is_in_program_directory(file.path) && bytes.starts_with("#!") &&
      !contains(bytes, '\0'))
    rewrite.patches = activate_in_script({bytes, {}, file, relocation});
  note_text_anchors(rewrite, bytes.size(), relocation);
  return rewrite;
}

std::optional<Rewrite> relocate_large_text(const ReadAt& read, std::uint64_t size,
                                           const FileTraits& file, const Relocation& relocation) {
  constexpr std::uint64_t kStep = 1 << 20;
  const std::string head = read(0, kShebangReach);
  if (contains(head, '\0')) return std::nullopt;
  Rewrite rewrite = rewrite_shebang(head, file, relocation);
  for (std::uint64_t begin = 0; begin < size; begin += kStep) {
    const std::uint64_t start = begin - std::min<std::uint64_t>(begin, Window::kMargin);
    const std::string text = read(start, begin - start + kStep + Window::kMargin);
    if (contains(text, '\0')) return std::nullopt;
    for (const Match& match : relocation.prefixes.find(text, {.certain = file.conda_relocated()})) {
      const std::uint64_t offset = start + match.offset;
      if (offset >= std::max(begin, patched_up_to(rewrite)) && offset < begin + kStep &&
          !file.is_original()) {
        rewrite.patches.push_back({offset, match.length, relocation.replacement});
      }
    }
  }
  note_text_anchors(rewrite, size, relocation);
  return rewrite;
}

}  // namespace envpack::relocate
