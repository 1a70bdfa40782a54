// Four floats at a time, in the instructions that every processor has (SSE2 or NEON). A matrix column, a quaternion and
// a key are each that wide, so wider vectors would gain little; and the cooker measures its error with the sampler,
// whose results must therefore be the same everywhere.
#pragma once

#include <hwy/highway.h>

#include <cstddef>

#include "galley/core/math.hpp"

namespace galley::animation {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::Full128<float> four;
using Four = hn::Vec<hn::Full128<float>>;

[[nodiscard]] inline Four all(float value) {
    return hn::Set(four, value);
}

// Transforms are loaded and stored as runs of floats.
static_assert(sizeof(Transform) == 10 * sizeof(float) && offsetof(Transform, rotation) == 3 * sizeof(float) &&
              offsetof(glm::quat, w) == 3 * sizeof(float));

/// Four vectors of four components, one in each lane.
struct Lanes {
    Four x, y, z, w;
};

/// Swaps lanes for components.
[[nodiscard]] HWY_INLINE Lanes transposed(Four a, Four b, Four c, Four d) {
    const Four low_ab = hn::InterleaveLower(four, a, b);
    const Four low_cd = hn::InterleaveLower(four, c, d);
    const Four high_ab = hn::InterleaveUpper(four, a, b);
    const Four high_cd = hn::InterleaveUpper(four, c, d);
    return {.x = hn::ConcatLowerLower(four, low_cd, low_ab),
            .y = hn::ConcatUpperUpper(four, low_cd, low_ab),
            .z = hn::ConcatLowerLower(four, high_cd, high_ab),
            .w = hn::ConcatUpperUpper(four, high_cd, high_ab)};
}

}  // namespace galley::animation
