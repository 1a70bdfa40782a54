#include "uastc_block.hpp"

#include <bit>
#include <utility>

#include "galley/ktx/uastc.hpp"

namespace galley::ktx {
namespace {

template <AstcRange Range>
constexpr auto endpoint_values = [] {
    std::array<std::uint8_t, Range.size()> values{};
    for (int stored = 0; stored < Range.size(); ++stored) {
        values[stored] = static_cast<std::uint8_t>(astc_endpoint(Range, stored));
    }
    return values;
}();

/// Unlike ASTC, UASTC stores each group of digits as a plain number, and all groups before the low bits.
template <AstcRange Range, int Count>
std::array<std::uint32_t, Count> read_end_values(BlockReader& reader) {
    std::array<std::uint32_t, Count> values{};
    std::uint32_t digits = 0;
#pragma GCC unroll 18
    for (int i = 0; i < Count; ++i) {
        if (i % Range.group() == 0) digits = reader.take(Range.digit_bits(std::min(Range.group(), Count - i)));
        values[i] = digits % Range.radix << Range.bits;
        digits /= Range.radix;
    }
#pragma GCC unroll 18
    for (std::uint32_t& value : values) {
        value |= reader.take(Range.bits);
        if constexpr (Range.bits < 8) value = endpoint_values<Range>[value];
    }
    return values;
}

template <std::size_t Number>
void read_ends(BlockReader& reader, UastcBlock& block) {
    constexpr UastcMode mode = uastc_modes[Number];
    const auto values = read_end_values<mode.ends, mode.end_values()>(reader);
#pragma GCC unroll 6
    for (int end = 0; end < 2 * mode.subsets(); ++end) {
        const auto channel = [&](int c) { return values[(end / 2 * mode.channels + c) * 2 + end % 2]; };
        const std::uint32_t alpha = mode.channels == 3 ? 255 : channel(mode.channels - 1);
        const std::uint32_t color =
            mode.channels == 2 ? channel(0) * 0x010101 : channel(0) | channel(1) << 8 | channel(2) << 16;
        block.ends[end] = color | alpha << 24;
    }
}

/// Puts back the zero that an anchor leaves out.
constexpr std::uint64_t insert_zero(std::uint64_t bits, int position) {
    return bits + (bits >> position << position);
}

template <std::size_t Number>
void read_weights(BlockReader& reader, UastcBlock& block) {
    constexpr UastcMode mode = uastc_modes[Number];
    constexpr int width = mode.weight_bits * mode.planes;
    TexelBytes fields{};
    if constexpr (mode.subsets() == 1) {
        fields = {reader.take_wide(8 * width - mode.planes), reader.take_wide(8 * width)};
        for (int plane = 1; plane <= mode.planes; ++plane) {
            fields[0] = insert_zero(fields[0], plane * mode.weight_bits - 1);
        }
    } else {
        const auto& anchors = mode.patterns[block.pattern].partition.anchors;
        std::uint32_t remaining = (1U << anchors[0]) | (1U << anchors[1]) | (1U << anchors[2]);
        std::uint64_t all = reader.take_wide(16 * width - mode.subsets());
        for (int s = 0; s < mode.subsets(); ++s, remaining &= remaining - 1) {
            all = insert_zero(all, (std::countr_zero(remaining) + 1) * width - 1);
        }
        fields = {low_bits(all, 8 * width), all >> (8 * width)};
    }
    for (std::size_t half = 0; half < 2; ++half) {
        const std::uint64_t bytes = spread_to_bytes(fields[half], width);
        for (int plane = 0; plane < mode.planes; ++plane) {
            block.weights[plane][half] =
                (bytes >> (plane * mode.weight_bits)) & (each_byte * low_bits(255, mode.weight_bits));
        }
    }
}

UastcBlock invalid_block(const BlockBits& /*bits*/) {
    // Differential ETC: (31, 0, 31) less 2.
    constexpr std::uint32_t hints = 1 | (1 << 4) | (31 << 6) | (31 << 16);
    return {.valid = false, .hints = hints, .ends = {0xFFFF00FF}};
}

/// An EAC multiplier of zero is invalid by the specification. The reference transcoder accepts it, and so does this.
template <std::size_t Number>
[[gnu::flatten]] UastcBlock unpack_mode(const BlockBits& bits) {
    constexpr UastcMode mode = uastc_modes[Number];
    BlockReader reader(bits);
    reader.take(mode.code_bits);
    UastcBlock block{.mode = Number};
    if constexpr (Number == uastc_solid_mode) {
        block.ends[0] = static_cast<std::uint32_t>(reader.take_wide(32));
        block.hints = reader.take(21);
    } else {
        reader.take(mode.bc1_hint_bits());
        block.hints = reader.take(8 + mode.etc_bias_bits());
        block.hints |= reader.take(mode.eac_hint_bits()) << 13;
        block.pattern = static_cast<std::uint8_t>(reader.take(mode.pattern_bits()));
        if (mode.subsets() > 1 && block.pattern >= mode.patterns.size()) return invalid_block(bits);
        if (mode.plane_channel_bits() != 0) block.plane_channel = static_cast<std::uint8_t>(reader.take(2));
        read_ends<Number>(reader, block);
        read_weights<Number>(reader, block);
    }
    return block;
}

constexpr auto unpackers = []<std::size_t... Numbers>(std::index_sequence<Numbers...>) {
    return std::array{unpack_mode<Numbers>..., invalid_block};
}(std::make_index_sequence<uastc_modes.size()>());

/// By the width of a stored weight, and that weight.
constexpr auto weight_values = [] {
    std::array<std::array<std::uint8_t, 32>, 6> values{};
    for (int bits = 1; bits <= 5; ++bits) {
        for (int stored = 0; stored < 1 << bits; ++stored) {
            values[bits][stored] = static_cast<std::uint8_t>(astc_weight({.bits = bits}, stored));
        }
    }
    return values;
}();

/// A line between two colours, with the four channels in 16 bits each: red, blue, green, alpha.
class WideLine {
public:
    WideLine(std::uint32_t first, std::uint32_t second)
        : start_(64 * widen(first)), rise_(widen(second) - widen(first)) {}

    [[nodiscard]] std::uint32_t at(std::uint64_t weight) const {
        // ASTC multiplies the ends by 257 and keeps the top byte. The small part of that product is added on its own.
        const std::uint64_t sum = start_ + rise_ * weight;
        const std::uint64_t color = ((sum + (((sum + 0x0020002000200020) >> 8) & low_bytes)) >> 6) & low_bytes;
        return static_cast<std::uint32_t>(color | (color >> 24));
    }

private:
    static constexpr std::uint64_t low_bytes = 0x00FF00FF00FF00FF;

    static std::uint64_t widen(std::uint64_t color) { return (color | (color << 24)) & low_bytes; }

    std::uint64_t start_;
    std::uint64_t rise_;
};

}  // namespace

UastcBlock unpack_uastc(const BlockBits& bits) {
    return unpackers[uastc_mode_numbers[bits[0] & 127]](bits);
}

BlockTile decode_uastc_block(const UastcBlock& block) {
    std::array<std::uint32_t, 16> colors;
    const auto& values = weight_values[block.layout().weight_bits];
    const auto weights = std::bit_cast<std::array<std::array<std::uint8_t, 16>, 2>>(block.weights);
    const WideLine first(block.ends[0], block.ends[1]);
    if (block.mode == uastc_solid_mode) {
        colors.fill(block.ends[0]);
    } else if (block.layout().planes == 2) {
        const std::uint32_t apart = 255U << (8 * block.plane_channel);
        for (std::size_t i = 0; i < 16; ++i) {
            colors[i] = (first.at(values[weights[0][i]]) & ~apart) | (first.at(values[weights[1][i]]) & apart);
        }
    } else if (block.layout().patterns.empty()) {
        for (std::size_t i = 0; i < 16; ++i) colors[i] = first.at(values[weights[0][i]]);
    } else {
        const std::array lines{first, WideLine(block.ends[2], block.ends[3]), WideLine(block.ends[4], block.ends[5])};
        const auto& members = block.partition().members;
        for (std::size_t i = 0; i < 16; ++i) {
            colors[i] = lines[((members[1] >> i) & 1) + 2 * ((members[2] >> i) & 1)].at(values[weights[0][i]]);
        }
    }
    return std::bit_cast<BlockTile>(colors);
}

bool decode_uastc(std::span<const std::byte> blocks, const PixelRows& pixels) {
    bool valid = true;
    decode_blocks<16>(blocks, pixels, [&](std::span<const std::byte, 16> bytes) {
        const UastcBlock block = unpack_uastc(load_block(bytes));
        valid = valid && block.valid;
        return decode_uastc_block(block);
    });
    return valid;
}

}  // namespace galley::ktx
