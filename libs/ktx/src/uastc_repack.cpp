// UASTC to ASTC and to BC7. Both keep the block's lines and weights, so no texel is decoded.
#include <bit>
#include <utility>

#include "astc_sequence.hpp"
#include "galley/ktx/uastc.hpp"
#include "uastc_block.hpp"

namespace galley::ktx {
namespace {

/// For each byte that `Range` can stand for, the number that does.
template <AstcRange Range>
constexpr auto stored_endpoints = [] {
    std::array<std::uint8_t, 256> stored{};
    for (int number = 0; number < Range.size(); ++number) {
        stored[astc_endpoint(Range, number)] = static_cast<std::uint8_t>(number);
    }
    return stored;
}();

/// The ASTC block mode of a 4x4 grid of weights.
constexpr std::uint64_t astc_block_mode(const UastcMode& mode) {
    constexpr std::array<std::uint64_t, 5> by_weight_bits{65, 66, 83, 578, 595};
    return by_weight_bits[mode.weight_bits - 1] | (mode.planes == 2 ? 1024 : 0);
}

/// ASTC takes ends that get darker as a request for blue contraction, so those are turned round.
void order_by_brightness(const UastcMode& mode, UastcBlock& block) {
    const auto brightness = [](std::uint32_t color) {
        return byte_of(color, 0) + byte_of(color, 1) + byte_of(color, 2);
    };
    for (std::size_t s = 0; std::cmp_less(s, mode.subsets()); ++s) {
        if (brightness(block.ends[2 * s]) <= brightness(block.ends[2 * s + 1])) continue;
        std::swap(block.ends[2 * s], block.ends[2 * s + 1]);
        for (int plane = 0; plane < mode.planes; ++plane) {
            reverse_weights(block.weights[plane], block.partition().members[s], mode.weight_bits);
        }
    }
}

BlockBits solid_astc(const UastcBlock& block) {
    std::uint64_t color = 0;
    for (std::size_t c = 0; c < 4; ++c) color |= std::uint64_t{byte_of(block.ends[0], c)} * 257 << (16 * c);
    return {0xFFFFFFFFFFFFFDFC, color};  // A void extent without bounds.
}

template <std::size_t Number>
[[gnu::flatten]] BlockBits to_astc(const UastcBlock& source) {
    if constexpr (Number == uastc_solid_mode) {
        return solid_astc(source);
    } else {
        constexpr UastcMode mode = uastc_modes[Number];
        UastcBlock block = source;
        if (mode.channels > 2) order_by_brightness(mode, block);
        BlockPacker front;
        front.put(astc_block_mode(mode), 11);
        front.put(mode.subsets() - 1, 2);
        if (mode.subsets() > 1) {
            front.put(mode.patterns[block.pattern].astc_seed, 12);  // And one endpoint mode for all.
        }
        front.put(std::uint64_t{4} * (mode.channels - 1), 4);
        std::array<int, mode.end_values()> values{};
#pragma GCC unroll 18
        for (int i = 0; i < mode.end_values(); ++i) {
            const int channel = i / 2 % mode.channels * (mode.channels == 2 ? 3 : 1);
            values[i] = stored_endpoints<mode.ends>[byte_of(block.ends[i / (2 * mode.channels) * 2 + i % 2], channel)];
        }
        write_sequence(front, mode.ends, values);

        BlockPacker back;
        constexpr int width = mode.weight_bits * mode.planes;
        for (std::size_t half = 0; half < 2; ++half) {
            back.put(gather_from_bytes(block.weights[0][half] | block.weights[1][half] << mode.weight_bits, width),
                     8 * width);
        }
        if (mode.planes == 2) back.put(reverse_bits(block.plane_channel) >> 62, 2);
        const BlockBits weights = reverse_bits(back.bits());
        return {front.bits()[0] | weights[0], front.bits()[1] | weights[1]};
    }
}

/// A byte rounded to a BC7 channel with a given P-bit, and the squared error of that.
struct Rounded {
    std::uint8_t field;
    std::uint8_t error;
};

/// By P-bit and byte.
template <int Bits, int PBits>
constexpr auto roundings = [] {
    std::array<std::array<Rounded, 256>, 1 + PBits> table{};
    constexpr int top = (1 << (Bits + PBits)) - 1;
    for (int p = 0; p <= PBits; ++p) {
        for (int value = 0; value < 256; ++value) {
            const int field =
                std::min((2 * (value * top - 255 * p) + (255 << PBits)) / (510 << PBits), (1 << Bits) - 1);
            const int miss = bc7_expand((field << PBits) | p, Bits + PBits) - value;
            table[p][value] = {.field = static_cast<std::uint8_t>(field),
                               .error = static_cast<std::uint8_t>(miss * miss)};
        }
    }
    return table;
}();

/// An end's fields, a byte each, and its P-bit.
struct Bc7End {
    std::uint32_t fields = 0;
    std::uint32_t p = 0;
};

/// Rounds `ends`, which share a P-bit if the mode has any.
template <Bc7Mode Mode, std::size_t Count>
std::array<Bc7End, Count> round_ends(const std::array<std::uint32_t, Count>& ends) {
    constexpr int p_bits = Mode.endpoint_p_bits + Mode.shared_p_bits;
    constexpr std::size_t channels = Mode.alpha_bits == Mode.color_bits ? 4 : 3;
    std::array<Bc7End, Count> rounded{};
    if constexpr (Mode.color_bits + p_bits == 8) {
        // Most channels' lowest bit wins. The others round up, unless they are 255.
        constexpr std::uint32_t ones = 0x01010101 >> (8 * (4 - channels));
        const std::uint32_t odd = ends[0] & ones;
        const std::uint32_t p = (odd * 0x01010101 >> 24) > channels / 2 ? 1 : 0;
        const std::uint32_t fields = ((ends[0] >> 1) & (127 * ones)) + (odd & (p - 1));
        rounded[0] = {.fields = fields - ((fields >> 7) & ones), .p = p};
    } else {
        const auto& table = roundings<Mode.color_bits, p_bits>;
        int odd_gain = 0;
        for (const std::uint32_t end : ends) {
            for (std::size_t c = 0; c < channels; ++c) {
                odd_gain += table[0][byte_of(end, c)].error - table[p_bits][byte_of(end, c)].error;
            }
        }
        for (std::size_t i = 0; i < Count; ++i) {
            rounded[i].p = odd_gain > 0 ? 1 : 0;
            for (std::size_t c = 0; c < channels; ++c) {
                rounded[i].fields |= std::uint32_t{table[rounded[i].p][byte_of(ends[i], c)].field} << (8 * c);
            }
        }
    }
    return rounded;
}

template <Bc7Mode Mode>
std::array<Bc7End, 2> round_line(std::uint32_t first, std::uint32_t second) {
    if constexpr (Mode.shared_p_bits != 0) {
        return round_ends<Mode, 2>({first, second});
    } else {
        return {round_ends<Mode, 1>({first})[0], round_ends<Mode, 1>({second})[0]};
    }
}

/// The nearest BC7 indices to weights of another width.
template <int From, int To>
TexelBytes convert_weights(TexelBytes weights) {
    for (std::uint64_t& bytes : weights) {
        if constexpr (From == 5) {
            constexpr std::array<std::uint8_t, 32> nearest{0, 0, 1, 1, 2,  2,  3,  3,  4,  4,  5,  5,  6,  6,  6,  7,
                                                           8, 9, 9, 9, 10, 10, 11, 11, 12, 12, 13, 13, 14, 14, 15, 15};
            std::uint64_t converted = 0;
            for (std::size_t i = 0; i < 8; ++i) converted |= std::uint64_t{nearest[byte_of(bytes, i)]} << (8 * i);
            bytes = converted;
        } else if constexpr (From < To) {
            bytes = (bytes << (To - From)) | ((bytes >> (2 * From - To)) & (each_byte * low_bits(255, To - From)));
        }
    }
    return weights;
}

/// The anchors' top bits must be zero.
template <int Width, int Subsets>
void put_indices(BlockPacker& packer, const TexelBytes& indices, const Bc7Partition& partition) {
    std::uint64_t all = gather_from_bytes(indices[0], Width) | gather_from_bytes(indices[1], Width) << (8 * Width);
    const auto drop_top_bit = [&](int texel) {
        all -= all >> ((texel + 1) * Width - 1) >> 1 << ((texel + 1) * Width - 1);
    };
    if (Subsets > 1) drop_top_bit(std::max(partition.anchors[1], partition.anchors[2]));
    if (Subsets > 2) drop_top_bit(std::min(partition.anchors[1], partition.anchors[2]));
    drop_top_bit(0);
    packer.put(all, 16 * Width - Subsets);
}

/// Every BC7 mode without a second plane. Each BC7 subset takes the line of the UASTC subset that it lies in.
template <std::size_t Number>
BlockBits lines_to_bc7(const UastcBlock& block) {
    constexpr UastcMode from = uastc_modes[Number];
    constexpr Bc7Mode to = bc7_modes[from.bc7_mode];
    const std::uint32_t number = from.patterns.empty() ? 0 : from.patterns[block.pattern].bc7_number;
    const Bc7Partition& partition = bc7_partition(to.subsets, number);
    const auto& members = (from.patterns.empty() ? bc7_whole_block : from.patterns[block.pattern].partition).members;
    TexelBytes indices = convert_weights<from.weight_bits, to.index_bits>(block.weights[0]);
    std::array<std::array<Bc7End, 2>, to.subsets> lines;
    std::uint32_t reversed = 0;
    for (std::size_t s = 0; s < lines.size(); ++s) {
        const std::size_t anchor = partition.anchors[s];
        const std::size_t source = ((members[1] >> anchor) & 1) + 2 * ((members[2] >> anchor) & 1);
        // Texel 0 is an anchor in both formats.
        const std::uint32_t turn = s == 0 ? 0 : byte_of(indices[anchor / 8], anchor % 8) >> (to.index_bits - 1);
        lines[s] = round_line<to>(block.ends[2 * source + turn], block.ends[2 * source + 1 - turn]);
        reversed |= partition.members[s] * turn;
    }
    reverse_weights(indices, reversed, to.index_bits);

    BlockPacker packer;
    packer.put(1U << from.bc7_mode, from.bc7_mode + 1);
    packer.put(number, to.partition_bits);
    for (std::size_t c = 0; c < (to.alpha_bits == 0 ? 3U : 4U); ++c) {
        for (const auto& [first, second] : lines) {
            packer.put(byte_of(first.fields, c) | byte_of(second.fields, c) << to.color_bits, 2 * to.color_bits);
        }
    }
    for (const auto& [first, second] : lines) {
        packer.put(first.p | (second.p * to.endpoint_p_bits) << 1, 2 * to.endpoint_p_bits + to.shared_p_bits);
    }
    put_indices<to.index_bits, to.subsets>(packer, indices, partition);
    return packer.bits();
}

/// Mode 5 up to its indices. The ends have 7-bit colours and 8-bit alphas.
BlockPacker start_mode5(std::uint32_t rotation, std::uint32_t first, std::uint32_t second) {
    BlockPacker packer;
    packer.put(32 | rotation << 6, 8);
    for (std::size_t c = 0; c < 3; ++c) packer.put(byte_of(first, c) | byte_of(second, c) << 7, 14);
    packer.put(byte_of(first, 3) | byte_of(second, 3) << 8, 16);
    return packer;
}

/// Exact: a value that 7 bits miss lies at index 1 between its top 7 bits and their neighbour.
BlockBits solid_bc7(std::uint32_t color) {
    const std::uint32_t first = ((color >> 1) & 0x7F7F7F) | (color & 0xFF000000);
    BlockPacker packer = start_mode5(0, first, first + (color & 0x010101) - ((color >> 7) & 0x010101));
    packer.put(0x2AAAAAAB, 31);
    return packer.bits();
}

/// The channel with weights of its own changes places with alpha.
template <int WeightBits>
BlockBits planes_to_bc7(const UastcBlock& block) {
    const auto rotate = [&](std::uint32_t end) {
        const std::uint32_t change = byte_of(end, block.plane_channel) ^ byte_of(end, 3);
        end ^= (change << (8 * block.plane_channel)) ^ (change << 24);
        return round_ends<bc7_modes[5], 1>({end})[0].fields | (end & 0xFF000000);
    };
    BlockPacker packer = start_mode5((block.plane_channel + 1U) % 4, rotate(block.ends[0]), rotate(block.ends[1]));
    for (const TexelBytes& weights : block.weights) {
        put_indices<2, 1>(packer, convert_weights<WeightBits, 2>(weights), bc7_whole_block);
    }
    return packer.bits();
}

template <std::size_t Number>
[[gnu::flatten]] BlockBits to_bc7(const UastcBlock& block) {
    if constexpr (Number == uastc_solid_mode) {
        return solid_bc7(block.ends[0]);
    } else if constexpr (uastc_modes[Number].planes == 2) {
        return planes_to_bc7<uastc_modes[Number].weight_bits>(block);
    } else {
        return lines_to_bc7<Number>(block);
    }
}

constexpr auto all_modes = std::make_index_sequence<uastc_modes.size()>();
constexpr auto astc_converters = []<std::size_t... Numbers>(std::index_sequence<Numbers...>) {
    return std::array{to_astc<Numbers>...};
}(all_modes);
constexpr auto bc7_converters = []<std::size_t... Numbers>(std::index_sequence<Numbers...>) {
    return std::array{to_bc7<Numbers>...};
}(all_modes);

}  // namespace

bool transcode_uastc_to_astc(std::span<const std::byte> blocks, std::span<std::byte> out) {
    return transcode_uastc(blocks, out, [](const UastcBlock& block) { return astc_converters[block.mode](block); });
}

bool transcode_uastc_to_bc7(std::span<const std::byte> blocks, std::span<std::byte> out) {
    return transcode_uastc(blocks, out, [](const UastcBlock& block) { return bc7_converters[block.mode](block); });
}

}  // namespace galley::ktx
