#pragma once

#include <cstddef>
#include <span>

namespace envpack::compress {

inline constexpr std::size_t kReopeningRoom = 32;

/// Turns the finished deflate stream in the first `size` bytes of `room` into a chunk that more can
/// follow, and returns its new size. The stream must be valid, with kReopeningRoom bytes after it.
std::size_t reopen_deflate_stream(std::span<char> room, std::size_t size);

}  // namespace envpack::compress
