#pragma once

#include <cstddef>

namespace envpack {

/// Writes the 16 bytes of an XXH3-128. The library's own build is for any x86-64, and much slower.
void xxh128_with_avx2(const void* data, std::size_t size, char* digest);

}  // namespace envpack
