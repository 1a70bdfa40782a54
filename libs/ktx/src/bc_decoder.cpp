#include "galley/ktx/bc_decoder.hpp"

#include "block_bits.hpp"
#include "galley/ktx/bc7_tables.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace galley::ktx {
namespace {

/// Two for each subset.
using Endpoints = std::array<std::array<int, 4>, 6>;

template <Bc7Mode Mode>
Endpoints read_endpoints(BlockReader& bits) {
    constexpr std::size_t count = std::size_t{2} * Mode.subsets;
    constexpr std::size_t channels = Mode.alpha_bits == 0 ? 3 : 4;
    constexpr int p_bits = Mode.endpoint_p_bits + Mode.shared_p_bits;
    constexpr std::array widths{Mode.color_bits, Mode.color_bits, Mode.color_bits, Mode.alpha_bits};

    Endpoints endpoints{};
    for (std::size_t c = 0; c < channels; ++c) {
        for (std::size_t e = 0; e < count; ++e) {
            endpoints[e][c] = bits.take(widths[c]);
        }
    }
    int p = 0;
    for (std::size_t e = 0; e < count; ++e) {
        if (Mode.shared_p_bits == 0 || e % 2 == 0) {
            p = bits.take(p_bits);
        }
        for (std::size_t c = 0; c < 4; ++c) {
            int& value = endpoints[e][c];
            value = c < channels ? bc7_expand((value << p_bits) | p, widths[c] + p_bits) : 255;
        }
    }
    return endpoints;
}

template <int IndexBits>
std::array<int, 16> read_weights(BlockReader& bits, const Bc7Partition& partition) {
    const unsigned anchors = 1U | (1U << partition.anchors[1]) | (1U << partition.anchors[2]);
    std::array<int, 16> weights{};
    for (std::size_t i = 0; i < 16; ++i) {
        const int width = IndexBits - static_cast<int>((anchors >> i) & 1U);
        weights[i] = bc7_weight(bits.take(width), IndexBits);
    }
    return weights;
}

template <int Number>
BlockTile decode_bc7_mode(std::span<const std::byte, 16> block) {
    constexpr Bc7Mode mode = bc7_modes[Number];
    BlockReader bits(load_block(block));
    bits.take(Number + 1);
    const Bc7Partition& partition =
        bc7_partition(mode.subsets, static_cast<std::uint32_t>(bits.take(mode.partition_bits)));
    const auto rotation = static_cast<std::size_t>(bits.take(mode.rotation_bits));
    const bool swap_indices = bits.take(mode.index_selection_bits) != 0;
    const Endpoints endpoints = read_endpoints<mode>(bits);

    auto color_weights = read_weights<mode.index_bits>(bits, partition);
    auto alpha_weights = color_weights;
    if constexpr (mode.secondary_index_bits != 0) {
        alpha_weights = read_weights<mode.secondary_index_bits>(bits, partition);
    }
    if (swap_indices) {
        std::swap(color_weights, alpha_weights);
    }

    BlockTile tile{};
    for (std::size_t i = 0; i < 16; ++i) {
        const std::size_t subset = ((partition.members[1] >> i) & 1U) + (2 * ((partition.members[2] >> i) & 1U));
        for (std::size_t c = 0; c < 4; ++c) {
            tile[i][c] = static_cast<std::uint8_t>(bc7_interpolate(
                endpoints[2 * subset][c], endpoints[(2 * subset) + 1][c], c < 3 ? color_weights[i] : alpha_weights[i]));
        }
        if (rotation != 0) {
            std::swap(tile[i][rotation - 1], tile[i][3]);
        }
    }
    return tile;
}

BlockTile decode_bc7_block(std::span<const std::byte, 16> block) {
    constexpr std::array decoders{decode_bc7_mode<0>, decode_bc7_mode<1>, decode_bc7_mode<2>, decode_bc7_mode<3>,
                                  decode_bc7_mode<4>, decode_bc7_mode<5>, decode_bc7_mode<6>, decode_bc7_mode<7>};
    const auto mode = static_cast<std::size_t>(std::countr_zero(std::to_integer<std::uint8_t>(block[0])));
    return mode < decoders.size() ? decoders[mode](block) : BlockTile{};
}

void decode_rgtc_channel(std::span<const std::byte> block, std::size_t channel, BlockTile& tile) {
    const auto first = std::to_integer<std::size_t>(block[0]);
    const auto second = std::to_integer<std::size_t>(block[1]);
    std::array<std::size_t, 8> palette{first, second, 0, 0, 0, 0, 0, 255};
    if (first > second) {
        for (std::size_t i = 1; i < 7; ++i) {
            palette[i + 1] = (((7 - i) * first) + (i * second) + 3) / 7;
        }
    } else {
        for (std::size_t i = 1; i < 5; ++i) {
            palette[i + 1] = (((5 - i) * first) + (i * second) + 2) / 5;
        }
    }
    std::uint64_t bits = 0;
    std::memcpy(&bits, block.data(), sizeof bits);
    for (std::size_t i = 0; i < 16; ++i) {
        tile[i][channel] = static_cast<std::uint8_t>(palette[(bits >> (16 + (3 * i))) & 7U]);
    }
}

template <std::size_t Channels>
BlockTile decode_rgtc_block(std::span<const std::byte, 8 * Channels> block) {
    BlockTile tile{};
    tile.fill({0, 0, 0, 255});
    for (std::size_t c = 0; c < Channels; ++c) {
        decode_rgtc_channel(block.subspan(8 * c, 8), c, tile);
    }
    return tile;
}

}  // namespace

void decode_bc7(std::span<const std::byte> blocks, const PixelRows& pixels) {
    decode_blocks<16>(blocks, pixels, decode_bc7_block);
}

void decode_bc5(std::span<const std::byte> blocks, const PixelRows& pixels) {
    decode_blocks<16>(blocks, pixels, decode_rgtc_block<2>);
}

void decode_bc4(std::span<const std::byte> blocks, const PixelRows& pixels) {
    decode_blocks<8>(blocks, pixels, decode_rgtc_block<1>);
}

}  // namespace galley::ktx
