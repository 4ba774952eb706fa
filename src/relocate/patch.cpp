#include "relocate/patch.hpp"

#include <algorithm>

namespace envpack {

std::string apply_patches(std::string_view original, std::span<const Patch> patches) {
  std::string result;
  result.reserve(patched_size(original.size(), patches));
  std::size_t copied = 0;
  for (const Patch& patch : patches) {
    result.append(original.substr(copied, patch.offset - copied)).append(patch.bytes);
    copied = patch.end();
  }
  result.append(original.substr(copied));
  return result;
}

std::uint64_t patched_size(std::uint64_t original_size, std::span<const Patch> patches) {
  for (const Patch& patch : patches) original_size += patch.bytes.size() - patch.length;
  return original_size;
}

void overwrite(std::span<char> window, std::uint64_t window_offset, const Patch& patch) {
  const std::uint64_t begin = std::max(patch.offset, window_offset);
  const std::uint64_t end = std::min(patch.end(), window_offset + window.size());
  if (begin < end)
    patch.bytes.copy(&window[begin - window_offset], end - begin, begin - patch.offset);
}

}  // namespace envpack
