#pragma once

#include <string_view>
#include <vector>

#include "elf/file.hpp"
#include "relocate/relocation.hpp"

namespace envpack::relocate {

/// A stretch of a file, with enough around it to judge what lies in the stretch.
struct Window {
  static constexpr std::size_t kMargin = 29 << 10;

  std::string_view bytes;    ///< Reaches kMargin beyond each end of the stretch, or the file's end.
  std::uint64_t offset = 0;  ///< Of `bytes` in the file.
  std::uint64_t begin = 0;   ///< Of the stretch in the file.
  std::uint64_t end = offset + bytes.size();
};

/// Relocates a file that is not text. No byte moves, and the result does not depend on how the
/// file is cut into windows. The arguments must outlive it.
class BinaryRelocator {
 public:
  BinaryRelocator(const ReadAt& read, const FileTraits& file, const Relocation& relocation);

  /// The patches that touch the stretch, and the anchors and findings that start in it. Throws if
  /// a destination does not fit.
  Rewrite rewrite(const Window& window) const;

  /// Those patches that change what the loader reads.
  const std::vector<Patch>& search_paths() const { return search_paths_; }

 private:
  void rewrite_string(const Window& window, std::vector<Match> matches, std::size_t string_end,
                      Rewrite& rewrite) const;
  void handle_unfit(const Window& window, std::span<const Match> matches, std::size_t room,
                    Rewrite& rewrite) const;
  void report(const Window& window, std::uint64_t offset, std::string reason,
              Rewrite& rewrite) const;

  const FileTraits& file_;
  const Relocation& relocation_;
  bool can_patch_;
  std::uint64_t loaded_size_ = 0;
  std::vector<Patch> search_paths_;   ///< The loader reads these before any anchor is open.
  std::vector<std::uint64_t> unfit_;  ///< Offsets of those that still name the prefix.
};

}  // namespace envpack::relocate
