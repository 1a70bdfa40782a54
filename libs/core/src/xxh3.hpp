// xxHash, compiled into each file that includes this, for that file's instruction set. Its packaged library has only
// SSE2, which hashes a third as fast as AVX2.
#pragma once

#include <cstddef>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace galley {

/// The two calls that run over many bytes. Every set of them gives the same hashes, and shares one state.
struct Xxh3Loops {
    XXH128_hash_t (*hash)(const void* bytes, std::size_t size) = nullptr;
    XXH_errorcode (*update)(XXH3_state_t* state, const void* bytes, std::size_t size) = nullptr;
};

extern const Xxh3Loops xxh3_with_avx2;

}  // namespace galley
