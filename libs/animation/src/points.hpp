// Reads the points of a cooked track, for the sampler and the decoder.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "galley/format/clip.hpp"
#include "lanes.hpp"

namespace galley::animation {

[[nodiscard]] inline std::uint64_t load_word(const std::byte* at) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof(word));
    return word;
}

/// Reads a track's points in order, as the integers that they are stored as.
class PointReader {
public:
    PointReader(const format::ClipTrack& track, std::size_t point) : track_(track), bit_(point * track.point_bits()) {}

    template <int Components>
    HWY_INLINE Four next() {
        const std::int32_t x = take(track_.bits[0]);
        const std::int32_t y = Components > 1 ? take(track_.bits[1]) : 0;
        const std::int32_t z = Components > 2 ? take(track_.bits[2]) : 0;
        const std::int32_t w = Components > 3 ? take(track_.bits[3]) : 0;
        return hn::ConvertTo(four, hn::Dup128VecFromValues(hn::Full128<std::int32_t>(), x, y, z, w));
    }

private:
    HWY_INLINE std::int32_t take(unsigned width) {
        const std::uint64_t word = load_word(track_.points.data() + bit_ / 8) >> (bit_ % 8);
        bit_ += width;
        return static_cast<std::int32_t>(word & ~(~0ULL << width));
    }

    const format::ClipTrack& track_;
    std::size_t bit_;
};

[[nodiscard]] HWY_INLINE Four dequantized(const format::ClipTrack& track, Four integers) {
    return hn::LoadU(four, &track.origin.x) + all(track.step) * integers;
}

[[nodiscard]] HWY_INLINE Lanes from_stereographic(const Lanes& p) {
    const Four twice = all(2) / ((all(1) + p.x * p.x) + (p.y * p.y + p.z * p.z));
    return {.x = p.x * twice, .y = p.y * twice, .z = p.z * twice, .w = twice - all(1)};
}

}  // namespace galley::animation
