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

/// `shift` is where the patched text starts in its file.
void add_anchor_sites(archive::AnchorSpan& span, std::span<const Patch> patches,
                      std::uint64_t shift, const Relocation& relocation) {
  if (relocation.mode != Relocation::Mode::anchor) return;
  const std::string& anchor = relocation.replacement;
  for (const Patch& patch : patches) {
    for (auto at = patch.bytes.find(anchor); at != npos; at = patch.bytes.find(anchor, at + 1)) {
      span.sites.push_back({patch.offset + shift + at, anchor.size()});
    }
    shift += patch.bytes.size() - patch.length;
  }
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
  archive::AnchorSpan span{0, patched_size(bytes.size(), rewrite.patches)};
  add_anchor_sites(span, rewrite.patches, 0, relocation);
  if (!span.sites.empty()) rewrite.anchors.push_back(std::move(span));
  return rewrite;
}

LargeText::Stretch LargeText::stretch_at(std::uint64_t begin) const {
  constexpr std::size_t kStep = 256 << 10;
  const std::size_t before = std::min<std::uint64_t>(begin, Window::kMargin);
  Stretch stretch{read_(begin - before, before + kStep + Window::kMargin)};
  if (begin == 0) stretch.patches = notes.patches;
  std::size_t end = stretch.patches.empty() ? 0 : stretch.patches.back().end();
  for (const Match& match :
       relocation_->prefixes.find(stretch.text, {.certain = file_->conda_relocated()})) {
    if (match.offset < before + end || match.offset >= before + kStep || file_->is_original())
      continue;
    stretch.patches.push_back({match.offset - before, match.length, relocation_->replacement});
    end = stretch.patches.back().end();
  }
  stretch.text = stretch.text.substr(std::min(before, stretch.text.size()), std::max(end, kStep));
  return stretch;
}

std::optional<LargeText> LargeText::scan(ReadAt read, std::uint64_t size, const FileTraits& file,
                                         const Relocation& relocation) {
  const std::string head = read(0, kShebangReach);
  if (contains(head, '\0')) return std::nullopt;
  LargeText text(std::move(read), file, relocation);
  text.notes = rewrite_shebang(head, file, relocation);
  archive::AnchorSpan span;
  Step step{};
  while (step.source < size) {
    text.steps_.push_back(step);
    const Stretch stretch = text.stretch_at(step.source);
    if (stretch.text.empty() || contains(stretch.text, '\0')) return std::nullopt;
    add_anchor_sites(span, stretch.patches, step.output, relocation);
    text.has_patches_ |= !stretch.patches.empty();
    step = {step.source + stretch.text.size(),
            step.output + patched_size(stretch.text.size(), stretch.patches)};
  }
  text.steps_.push_back(step);
  span.length = step.output;
  if (!span.sites.empty()) text.notes.anchors.push_back(std::move(span));
  return text;
}

void LargeText::append(std::uint64_t begin, std::uint64_t end, std::string& out) const {
  if (!has_patches_) return void(out += read_(begin, end - std::min(begin, end)));
  for (auto step = std::ranges::upper_bound(steps_, begin, {}, &Step::output) - 1;
       step + 1 != steps_.end() && step->output < end; ++step) {
    const Stretch stretch = stretch_at(step->source);
    append_patched(
        stretch.patches, begin - std::min(begin, step->output),
        std::min(end, step[1].output) - step->output, out,
        [&](std::uint64_t offset, std::size_t size) { out.append(stretch.text, offset, size); });
  }
}

}  // namespace envpack::relocate
