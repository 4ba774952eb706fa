#include "pack/large_file.hpp"

#include <algorithm>

#include "relocate/relocate.hpp"
#include "relocate/shebang.hpp"

namespace envpack::packing {

LargeFile::LargeFile(const Entry& entry, const Rewriting& rewriting) : source_(entry, rewriting) {
  const std::string head = source_.read(0, relocate::kShebangReach);
  traits_ = source_.traits(head);
  if (elf::has_magic(head)) source_.reshape_elf(nullptr);
  if (auto text = relocate::relocate_large_text(source_.reader(), source_.size(), traits_,
                                                rewriting.relocation)) {
    early_ = std::move(*text);
  } else {
    early_ = relocate::rewrite_shebang(head, traits_, rewriting.relocation);
    binary_.emplace(source_.reader(), traits_, rewriting.relocation);
  }
  header_ = {entry.path, EntryType::file, traits_.executable ? 0755U : 0644U,
             patched_size(source_.size(), early_.patches)};
  digests_.resize((header_.size + Digest::kBlockSize - 1) / Digest::kBlockSize);
  block_notes_.resize(digests_.size());
  const std::span<const Patch> patches =
      elf::has_magic(head) && binary_ ? binary_->search_paths() : early_.patches;
  facts_ = validation::content_facts(
      header_.path, header_.size, [&](std::uint64_t offset, std::size_t size) {
        std::string bytes;
        render_patched(patches, offset, std::min(offset + size, header_.size), bytes);
        return bytes;
      });
}

std::string_view LargeFile::render(std::size_t index, std::string& buffer) {
  const std::uint64_t begin = index * Digest::kBlockSize;
  const std::uint64_t end = std::min(begin + Digest::kBlockSize, header_.size);
  const std::string_view block = binary_ ? render_binary(index, begin, end, buffer)
                                         : render_patched(early_.patches, begin, end, buffer);
  digests_[index] = Digest::of(block);
  return block;
}

std::string_view LargeFile::render_patched(std::span<const Patch> patches, std::uint64_t begin,
                                           std::uint64_t end, std::string& buffer) const {
  buffer.clear();
  append_patched(patches, begin, end, buffer, [&](std::uint64_t offset, std::size_t size) {
    buffer += source_.read(offset, size);
  });
  return buffer;
}

std::string_view LargeFile::render_binary(std::size_t index, std::uint64_t begin, std::uint64_t end,
                                          std::string& buffer) {
  const Patch shebang = early_.patches.empty() ? Patch() : early_.patches[0];
  const std::uint64_t shift = shebang.bytes.size() - shebang.length;
  const std::uint64_t source_begin = index == 0 ? shebang.length : begin - shift;
  const std::uint64_t source_end = end - shift;
  const std::uint64_t start = index == 0 ? source_begin : source_begin - relocate::Window::kMargin;
  source_.read(start, source_end - start + relocate::Window::kMargin, buffer);

  relocate::Rewrite notes = binary_->rewrite({buffer, start, source_begin, source_end});
  for (const Patch& patch : std::exchange(notes.patches, {})) overwrite(buffer, start, patch);
  for (archive::AnchorSpan& span : notes.anchors) span.offset += shift;
  block_notes_[index] = std::move(notes);
  if (index == 0) buffer.insert(0, shebang.bytes);
  return std::string_view(buffer).substr(source_begin - start, end - begin);
}

std::vector<archive::AnchorSpan> LargeFile::anchors() const {
  std::vector<archive::AnchorSpan> all = early_.anchors;
  for (const relocate::Rewrite& notes : block_notes_)
    all.insert(all.end(), notes.anchors.begin(), notes.anchors.end());
  return all;
}

std::vector<Finding> LargeFile::findings() const {
  std::vector<Finding> all = early_.findings;
  for (const relocate::Rewrite& notes : block_notes_) {
    for (const Finding& finding : notes.findings) {
      if (std::ranges::count(all, finding) == 0) all.push_back(finding);
    }
  }
  return all;
}

}  // namespace envpack::packing
