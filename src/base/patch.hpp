#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace envpack {

/// Replaces `length` bytes at `offset` of the original file. Rewriters answer with these, so a
/// large file can be patched a block at a time, and other bytes are untouched by construction.
struct Patch {
  std::uint64_t offset = 0;
  std::size_t length = 0;
  std::string bytes;

  std::uint64_t end() const { return offset + length; }
  bool operator==(const Patch&) const = default;
};

/// In each of these, the patches are in order and do not overlap.
std::string apply_patches(std::string_view original, std::span<const Patch> patches);
std::uint64_t patched_size(std::uint64_t original_size, std::span<const Patch> patches);

/// Appends to `out` the bytes from `begin` to `end` of the patched file. `append_original` is asked
/// only for the stretches of the original that those take.
void append_patched(
    std::span<const Patch> patches, std::uint64_t begin, std::uint64_t end, std::string& out,
    const std::function<void(std::uint64_t offset, std::size_t size)>& append_original);

/// Applies a patch that keeps its length to whatever part of it falls in a window of the file.
void overwrite(std::span<char> window, std::uint64_t window_offset, const Patch& patch);

}  // namespace envpack
