#pragma once

#include "elf/edit.hpp"
#include "plan/plan.hpp"

namespace envpack::packing {

/// An ELF file that has been relocated.
struct Linkable {
  const relocate::FileTraits& traits;
  const elf::Info& elf;
  ReadAt read;
  std::uint64_t size;
  /// Whether the part of it that gets loaded does. Asked only if that matters.
  std::function<bool()> holds_anchor;
};

/// Makes a file load libenvpack.so. Nothing if it has no need of that, or cannot take the change,
/// which the rules of validate report.
std::optional<elf::Growth> link_to_runtime(const Linkable& file, const plan::Plan& plan);

/// Adds to a file's anchors those that linking has copied.
void add_copied_anchors(const elf::Growth& growth, std::vector<archive::AnchorSpan>& anchors);

}  // namespace envpack::packing
