// xxHash, compiled into each file that includes this, for that file's instruction set. Its packaged library has only
// SSE2, which hashes a third as fast as AVX2.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace galley {

/// The two calls that run over many bytes. Every set of them gives the same hashes, and shares one state.
struct Xxh3Loops {
    decltype(&XXH3_128bits) hash = nullptr;
    decltype(&XXH3_128bits_update) update = nullptr;
};

extern const Xxh3Loops xxh3_with_avx2;

}  // namespace galley
