// The nearest that another block format comes to the colours of an ETC1S endpoint.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "galley/ktx/etc1s.hpp"

namespace galley::ktx {

/// The lowest and highest value in a block's selector. The colours outside need not be matched.
struct SelectorRange {
    std::uint8_t low = 0;
    std::uint8_t high = 0;

    static constexpr std::size_t count = 10;

    [[nodiscard]] static SelectorRange of(Etc1sSelector selector);
    /// Below `count`.
    [[nodiscard]] std::size_t number() const { return high * (high + 1u) / 2 + low; }
};

/// For each selector value, the index that takes its place.
using IndexMap = std::array<std::uint8_t, 4>;

/// A format whose texels lie at steps between two ends.
struct Ramp {
    /// What `weights` are parts of: ASTC has 64ths, and BC4 has 7ths.
    static constexpr int whole = 64 * 7;

    /// The values that an end can have, rising.
    std::vector<std::uint8_t> ends;
    /// How far each step is from the first end, rising from 0 to `whole`.
    std::vector<int> weights;
};

struct RampFit {
    /// For each channel, its first and second end as positions in Ramp::ends.
    std::array<std::array<std::uint8_t, 2>, 3> ends{};
    IndexMap steps{};
    /// Squared, over the channels and the range's colours.
    int error = 0;
};

/// Fits one channel, or all three, with steps that they share. With one channel, 0 and 255 are kept where the ramp
/// allows: they are what a mask or alpha most needs exact.
class RampFitter {
public:
    RampFitter(Ramp ramp, std::size_t first_channel, std::size_t channel_count);

    [[nodiscard]] RampFit fit(const Etc1sEndpoint& endpoint, SelectorRange range);

private:
    struct ChannelFit {
        IndexMap steps{0xFF};
        std::array<std::uint8_t, 2> ends{};
        int error = 0;
    };

    [[nodiscard]] ChannelFit fit_channel(const std::array<int, 4>& values, SelectorRange range, IndexMap steps) const;

    Ramp ramp_;
    std::size_t first_channel_;
    std::size_t channel_count_;
    /// The last fit for each value, table, range and span of steps. Few endpoints need other steps than the last did.
    std::vector<ChannelFit> channel_fits_;
};

struct EacFit {
    std::uint8_t base = 0;
    std::uint8_t multiplier = 1;
    std::uint8_t table = 0;
    IndexMap indices{};
};

[[nodiscard]] EacFit fit_eac(const Etc1sEndpoint& endpoint, std::size_t channel, SelectorRange range);

}  // namespace galley::ktx
