// ASTC's integer sequences: groups of five trits in 8 bits, or three quints in 7, with the numbers' low bits between
// the bits of the group.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "block_bits.hpp"
#include "galley/ktx/astc_tables.hpp"

namespace galley::ktx {

/// The digits of a packed group, as one number in base 3 with the first digit lowest.
constexpr int unpack_trits(int packed) {
    int rest = packed & 31;
    int last_two = ((packed >> 5) & 3) + 3 * (packed >> 7);
    if (((packed >> 2) & 7) == 7) {
        rest = ((packed >> 5) << 2) | (packed & 3);
        last_two = 8;
    } else if (((packed >> 5) & 3) == 3) {
        last_two = 6 + (packed >> 7);
    }
    const int low = rest & 3;
    const int middle = (rest >> 2) & 3;
    if (low == 3) return std::min(middle, 2) + 3 * (rest >> 4) + 18 + 27 * last_two;
    return low + (middle == 3 ? 24 : 3 * middle + 9 * (rest >> 4)) + 27 * last_two;
}

/// As `unpack_trits`, in base 5.
constexpr int unpack_quints(int packed) {
    int last = packed >> 5;
    int rest = packed & 31;
    if ((packed & 6) == 6) {
        if (last == 0) return 24 + 25 * ((packed & 1) != 0 ? 4 : rest >> 3);
        rest = (rest & 25) | ((3 - last) << 1);
        last = 4;
    }
    return ((rest & 7) == 5 ? (rest >> 3) + 20 : (rest & 7) + 5 * (rest >> 3)) + 25 * last;
}

/// The bits of a packed group that follow the low bits of its number at `place`.
constexpr int group_bits_after(AstcRange range, int place) {
    return range.digit_bits(place + 1) - range.digit_bits(place);
}

inline void read_sequence(BlockReader& reader, AstcRange range, std::span<int> numbers) {
    for (std::size_t first = 0; first < numbers.size(); first += range.group()) {
        const std::span group = numbers.subspan(first, std::min<std::size_t>(range.group(), numbers.size() - first));
        int packed = 0;
        for (int place = 0; int& number : group) {
            number = reader.take(range.bits);
            packed |= reader.take(group_bits_after(range, place)) << range.digit_bits(place);
            ++place;
        }
        int digits = range.radix == 3 ? unpack_trits(packed) : unpack_quints(packed);
        for (int& number : group) {
            number |= digits % range.radix << range.bits;
            digits /= range.radix;
        }
    }
}

/// For each group of digits, its lowest packing, which has zeros in the bits that a short group leaves out.
template <int Radix>
inline constexpr std::array<std::uint8_t, 243> digit_packings = [] {
    std::array<std::uint8_t, 243> packings{};
    for (int packed = Radix == 3 ? 255 : 127; packed >= 0; --packed) {
        packings[Radix == 3 ? unpack_trits(packed) : unpack_quints(packed)] = static_cast<std::uint8_t>(packed);
    }
    return packings;
}();

inline void write_sequence(BlockPacker& packer, AstcRange range, std::span<const int> numbers) {
    for (std::size_t first = 0; first < numbers.size(); first += range.group()) {
        const std::span group = numbers.subspan(first, std::min<std::size_t>(range.group(), numbers.size() - first));
        int digits = 0;
        for (std::size_t i = group.size(); i-- > 0;) digits = digits * range.radix + (group[i] >> range.bits);
        const std::uint64_t packed = range.radix == 3 ? digit_packings<3>[digits] : digit_packings<5>[digits];
        for (int place = 0; const int number : group) {
            const int extra = group_bits_after(range, place);
            packer.put(low_bits(number, range.bits) | low_bits(packed >> range.digit_bits(place), extra) << range.bits,
                       range.bits + extra);
            ++place;
        }
    }
}

}  // namespace galley::ktx
