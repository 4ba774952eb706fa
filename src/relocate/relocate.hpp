#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "elf/file.hpp"
#include "relocate/relocation.hpp"

namespace envpack::relocate {

/// Chooses the rewriters for a file that is held whole, and joins their answers.
Rewrite relocate_file(std::string_view bytes, const FileTraits& file, const Relocation& relocation);

/// The same for a text file that is too large to hold, which gets no relative form but its shebang.
/// It may be dense with the prefix, so its patches are not kept, but found again when needed.
class LargeText {
 public:
  /// Nothing if the file turns out to be binary. The last two arguments must outlive it.
  static std::optional<LargeText> scan(ReadAt read, std::uint64_t size, const FileTraits& file,
                                       const Relocation& relocation);

  std::uint64_t size() const { return steps_.back().output; }
  /// Appends that stretch of the relocated text.
  void append(std::uint64_t begin, std::uint64_t end, std::string& out) const;

  Rewrite notes;  ///< Its only patch is that of the shebang.

 private:
  /// Where a stretch starts, before and after relocation. No patch lies across two.
  struct Step {
    std::uint64_t source;
    std::uint64_t output;
  };
  struct Stretch {
    std::string text;
    std::vector<Patch> patches;
  };

  LargeText(ReadAt read, const FileTraits& file, const Relocation& relocation)
      : read_(std::move(read)), file_(&file), relocation_(&relocation) {}
  Stretch stretch_at(std::uint64_t begin) const;

  ReadAt read_;
  const FileTraits* file_;
  const Relocation* relocation_;
  std::vector<Step> steps_;  ///< The last is the end.
  bool has_patches_ = false;
};

}  // namespace envpack::relocate
