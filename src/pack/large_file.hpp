#pragma once

#include <optional>
#include <vector>

#include "base/digest.hpp"
#include "pack/source_file.hpp"
#include "relocate/binary.hpp"
#include "validate/facts.hpp"

namespace envpack::packing {

/// A file that is read and relocated a block at a time, by several threads at once.
class LargeFile {
 public:
  /// Reads what decides the file's size in the archive: a binary's headers, or all of a text.
  LargeFile(const Entry& entry, const Rewriting& rewriting);

  const archive::Header& header() const { return header_; }
  const std::shared_ptr<const validation::ContentFacts>& facts() const { return facts_; }
  std::size_t block_count() const { return digests_.size(); }

  /// Block number `index` of the file as it goes into the archive. It lies within `buffer`.
  std::string_view render(std::size_t index, std::string& buffer);

  /// These cover the blocks that were rendered.
  Digest digest() const { return Digest::of_blocks(digests_); }
  std::vector<archive::AnchorSpan> anchors() const;
  std::vector<Finding> findings() const;

 private:
  std::string_view render_patched(std::span<const Patch> patches, std::uint64_t begin,
                                  std::uint64_t end, std::string& buffer) const;
  std::string_view render_binary(std::size_t index, std::uint64_t begin, std::uint64_t end,
                                 std::string& buffer);

  SourceFile source_;
  relocate::FileTraits traits_;
  archive::Header header_;
  /// The patches that are known beforehand, and may move bytes: a shebang, or all those of a text.
  relocate::Rewrite early_;
  std::optional<relocate::BinaryRelocator> binary_;
  std::vector<relocate::Rewrite> block_notes_;
  std::vector<Digest> digests_;
  std::shared_ptr<const validation::ContentFacts> facts_;
};

}  // namespace envpack::packing
