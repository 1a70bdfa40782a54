// The parts of ASTC that UASTC shares with it: ranges of stored numbers, and the partition function. From the ASTC
// chapter of the Khronos Data Format Specification.
#pragma once

#include <array>
#include <cstdint>

namespace galley::ktx {

/// The numbers below `radix << bits`. Each is stored as `bits` low bits, and above them a digit in base `radix`, which
/// is 1, 3 (a trit) or 5 (a quint).
struct AstcRange {
    int radix = 1;
    int bits = 0;

    [[nodiscard]] constexpr int size() const { return radix << bits; }

    /// How many digits are packed together.
    [[nodiscard]] constexpr int group() const { return radix == 3 ? 5 : 3; }

    /// The bits that the digits of `count` numbers take.
    [[nodiscard]] constexpr int digit_bits(int count) const {
        if (radix == 1) return 0;
        return radix == 3 ? (8 * count + 4) / 5 : (7 * count + 2) / 3;
    }

    [[nodiscard]] constexpr int sequence_bits(int count) const { return bits * count + digit_bits(count); }
};

/// Repeats the `from` bits of `value` until they fill `to` bits.
constexpr int replicate_bits(int value, int from, int to) {
    int filled = 0;
    int width = 0;
    for (; width < to; width += from) filled = (filled << from) | value;
    return filled >> (width - to);
}

/// How a range with digits spreads over the lower half of a byte, in quarters: `digit * per_digit`, plus the low bits
/// but the first times `per_bit_16ths / 16`. These are the specification's C and B. The first bit mirrors the result.
struct AstcEndpointSpread {
    int per_digit = 0;
    int per_bit_16ths = 0;
};

constexpr AstcEndpointSpread astc_endpoint_spread(AstcRange range) {
    constexpr std::array trit_digits{204, 93, 44, 22, 11, 5};
    constexpr std::array trit_bits{0, 4448, 2128, 1040, 516, 257};
    constexpr std::array quint_digits{113, 54, 26, 13, 6};
    constexpr std::array quint_bits{0, 4288, 2088, 1032, 514};
    if (range.radix == 3) return {.per_digit = trit_digits[range.bits - 1], .per_bit_16ths = trit_bits[range.bits - 1]};
    return {.per_digit = quint_digits[range.bits - 1], .per_bit_16ths = quint_bits[range.bits - 1]};
}

/// The byte that a stored endpoint channel stands for. `range` has at least one low bit.
constexpr int astc_endpoint(AstcRange range, int stored) {
    if (range.radix == 1) return replicate_bits(stored, range.bits, 8);
    const AstcEndpointSpread spread = astc_endpoint_spread(range);
    const int low_bits = stored & ((1 << range.bits) - 1);
    const int value = ((stored >> range.bits) * spread.per_digit + (low_bits >> 1) * spread.per_bit_16ths / 16) / 4;
    return (stored & 1) != 0 ? 255 - value : value;
}

/// How far a stored weight lies from the first endpoint towards the second, in 64ths.
constexpr int astc_weight(AstcRange range, int stored) {
    if (range.bits == 0) return 64 * stored / (range.radix - 1);
    int value = 0;
    if (range.radix == 1) {
        value = replicate_bits(stored, range.bits, 6);
    } else {
        // As for endpoints, by radix and low bits.
        constexpr std::array<std::array<int, 3>, 2> per_digit{{{50, 23, 11}, {28, 13}}};
        constexpr std::array<std::array<int, 3>, 2> per_bit{{{0, 69, 33}, {0, 66}}};
        const int low_bits = stored & ((1 << range.bits) - 1);
        value = ((stored >> range.bits) * per_digit[range.radix / 4][range.bits - 1] +
                 (low_bits >> 1) * per_bit[range.radix / 4][range.bits - 1]) /
                4;
        if ((stored & 1) != 0) value = 63 - value;
    }
    return value > 32 ? value + 1 : value;
}

/// A pattern of 2 to 4 subsets: a sawtooth over the block for each, of which the highest at a texel takes it.
class AstcPartition {
public:
    constexpr AstcPartition(std::uint32_t seed, std::uint32_t subsets, std::uint32_t block_texels) : subsets_(subsets) {
        const std::uint32_t random = hash(seed + 1024 * (subsets - 1));
        const std::array shifts{subsets == 3 ? 6 : 5, (seed & 2) != 0 ? 4 : 5};
        for (std::uint32_t i = 0; i < 8; ++i) {
            const std::uint32_t nibble = (random >> (4 * i)) & 15;
            slopes_[i] = (nibble * nibble >> shifts[(seed + i) % 2]) * (block_texels < 31 ? 2 : 1);
        }
        for (std::uint32_t s = 0; s < 4; ++s) offsets_[s] = random >> (14 - 4 * s);
    }

    [[nodiscard]] constexpr std::size_t subset_at(std::uint32_t x, std::uint32_t y) const {
        const auto height = [&](std::size_t s) {
            return (slopes_[2 * s] * x + slopes_[2 * s + 1] * y + offsets_[s]) & 63;
        };
        std::size_t highest = 0;
        for (std::size_t s = 1; s < subsets_; ++s) {
            if (height(s) > height(highest)) highest = s;
        }
        return highest;
    }

private:
    static constexpr std::uint32_t hash(std::uint32_t value) {
        value = (value ^ (value >> 15)) * 0xEEDE0891;
        value = (value ^ (value >> 5)) * 0x10001;
        value ^= value >> 7;
        value ^= value >> 3;
        value ^= value << 6;
        return value ^ (value >> 17);
    }

    std::array<std::uint32_t, 8> slopes_{};
    std::array<std::uint32_t, 4> offsets_{};
    std::uint32_t subsets_;
};

}  // namespace galley::ktx
