// The plainest BC4 block for 16 values, for transcoders: a game links no encoder.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace galley::ktx {

/// A ramp over the range of `values`, which are in rows. It is exact if they span at most 7.
inline std::uint64_t bc4_over_range(const std::array<std::uint8_t, 16>& values) {
    const std::uint32_t low = std::min<std::uint32_t>(std::ranges::min(values), 248);
    const std::uint32_t high = std::max<std::uint32_t>(std::ranges::max(values), low + 7);
    const std::uint32_t to_steps = (7 << 16) / (high - low);
    std::uint64_t indices = 0;
    for (std::size_t i = 0; i < 16; ++i) {
        constexpr std::array<std::uint64_t, 8> index_of_step{1, 7, 6, 5, 4, 3, 2, 0};
        indices |= index_of_step[((values[i] - low) * to_steps + 0x8000) >> 16] << (3 * i);
    }
    return high | (low << 8) | (indices << 16);
}

}  // namespace galley::ktx
