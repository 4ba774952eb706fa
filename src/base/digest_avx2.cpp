// On x86-64 this file alone is compiled for AVX2, so it must share no inline code with the others.
#include "base/digest_avx2.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace envpack {

void xxh128_with_avx2(const void* data, std::size_t size, char* digest) {
  XXH128_canonicalFromHash(reinterpret_cast<XXH128_canonical_t*>(digest), XXH3_128bits(data, size));
}

}  // namespace envpack
