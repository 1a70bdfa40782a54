// On x86-64 this file alone is compiled for AVX2, so it must use no inline function that other files share.
#include "xxh3.hpp"

namespace galley {

constinit const Xxh3Loops xxh3_with_avx2{.hash = XXH3_128bits, .update = XXH3_128bits_update};

}  // namespace galley
