#include "base/patch.hpp"

#include <algorithm>

namespace envpack {

std::string apply_patches(std::string_view original, std::span<const Patch> patches) {
  std::string result;
  result.reserve(patched_size(original.size(), patches));
  append_patched(
      patches, 0, patched_size(original.size(), patches), result,
      [&](std::uint64_t offset, std::size_t size) { result += original.substr(offset, size); });
  return result;
}

std::uint64_t patched_size(std::uint64_t original_size, std::span<const Patch> patches) {
  for (const Patch& patch : patches) original_size += patch.bytes.size() - patch.length;
  return original_size;
}

void append_patched(std::span<const Patch> patches, std::uint64_t begin, std::uint64_t end,
                    std::string& out,
                    const std::function<void(std::uint64_t, std::size_t)>& append_original) {
  std::uint64_t at = 0;  // In the patched file, and in the original.
  std::uint64_t original_at = 0;
  const auto pass = [&](std::uint64_t length, const auto& append) {
    const std::uint64_t from = std::max(at, begin);
    const std::uint64_t to = std::min(at + length, end);
    if (from < to) append(from - at, to - from);
    at += length;
  };
  const auto original = [&](std::uint64_t skip, std::size_t size) {
    append_original(original_at + skip, size);
  };
  for (const Patch& patch : patches) {
    if (at >= end) return;
    pass(patch.offset - original_at, original);
    pass(patch.bytes.size(),
         [&](std::uint64_t skip, std::size_t size) { out.append(patch.bytes, skip, size); });
    original_at = patch.end();
  }
  if (at < end) pass(end - at, original);
}

void overwrite(std::span<char> window, std::uint64_t window_offset, const Patch& patch) {
  const std::uint64_t begin = std::max(patch.offset, window_offset);
  const std::uint64_t end = std::min(patch.end(), window_offset + window.size());
  if (begin < end)
    patch.bytes.copy(&window[begin - window_offset], end - begin, begin - patch.offset);
}

}  // namespace envpack
