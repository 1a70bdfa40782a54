// UASTC to ETC2, BC4 and BC5, which need the texels. For ETC the block's hints have settled all but the base colours
// and the indices.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "galley/ktx/etc_tables.hpp"
#include "galley/ktx/uastc.hpp"
#include "rgtc_block.hpp"
#include "uastc_block.hpp"

namespace galley::ktx {
namespace {

using Color = std::array<int, 3>;

/// All of an ETC block but its indices.
struct EtcHeader {
    /// Whether the halves lie above each other, and not side by side.
    bool flipped = false;
    /// Whether the colours have 5 bits and lie close together, instead of 4.
    bool differential = false;
    std::array<int, 2> tables{};
    std::array<Color, 2> colors{};

    [[nodiscard]] std::size_t half_of(std::size_t texel) const { return (flipped ? texel / 8 : texel / 2) % 2; }
};

/// `steps` has, for each texel, its modifier counted from the darkest.
std::uint64_t pack_etc(const EtcHeader& header, const std::array<std::uint8_t, 16>& steps) {
    std::uint64_t bits = 0;
    for (std::size_t c = 0; c < 3; ++c) {
        const int first = header.colors[0][c];
        const int second = header.colors[1][c];
        bits = bits << 8 | (header.differential ? first << 3 | ((second - first) & 7) : first << 4 | second);
    }
    bits = bits << 8 | header.tables[0] << 5 | header.tables[1] << 2 | (header.differential ? 2 : 0) |
           (header.flipped ? 1 : 0);
    // An index has its sign in the upper half of a word and its size in the lower. Texels go column by column.
    constexpr std::array<std::uint32_t, 4> index_of_step{0x10001, 0x10000, 0, 1};
    std::uint32_t indices = 0;
    for (std::size_t i = 0; i < 16; ++i) indices |= index_of_step[steps[i]] << (i % 4 * 4 + i / 4);
    return std::byteswap(bits << 32 | indices);
}

std::uint64_t solid_etc(const UastcBlock& block) {
    BlockReader hints({block.hints, 0});
    EtcHeader header{.differential = hints.take(1) != 0};
    header.tables.fill(hints.take(3));
    std::array<std::uint8_t, 16> steps{};
    steps.fill(static_cast<std::uint8_t>(hints.take(2)));
    for (int& channel : header.colors[0]) channel = hints.take(5) & (header.differential ? 31 : 15);
    header.colors[1] = header.colors[0];
    return pack_etc(header, steps);
}

/// For each bias, how many steps to move each half's base colour.
constexpr auto bias_moves = [] {
    std::array<std::array<Color, 2>, 32> moves{};
    for (int bias = 0; bias < 27; ++bias) moves[bias].fill({bias % 3 - 1, bias / 3 % 3 - 1, bias / 9 - 1});
    // These move one channel of one half instead: down and up in the first half, then in the second.
    constexpr std::array<std::array<std::size_t, 3>, 4> single{{{2, 5, 6}, {7, 11, 15}, {18, 19, 20}, {21, 24, 8}}};
    for (std::size_t row = 0; row < 4; ++row) {
        for (std::size_t c = 0; c < 3; ++c) {
            moves[single[row][c]] = {};
            moves[single[row][c]][row / 2][c] = row % 2 == 0 ? -1 : 1;
        }
    }
    // And these move all channels of each half alike.
    constexpr std::array<std::array<int, 3>, 6> even{
        {{10, -2, -2}, {27, -1, 0}, {28, 1, -1}, {29, 0, 1}, {30, 0, -1}, {31, 1, 0}}};
    for (const auto& [bias, first, second] : even) moves[bias] = {{{first, first, first}, {second, second, second}}};
    return moves;
}();

/// At the limits of the range, the moves are shifted so that they stay distinct.
int apply_bias(int value, int move, int limit) {
    if (value == 0) return move == -2 ? 3 : move + 1;
    if (value == limit) return value + move - 1;
    return value + move < 0 ? value - move : value + move;
}

EtcHeader etc_header(const UastcBlock& block, const BlockTile& texels) {
    BlockReader hints({block.hints, 0});
    EtcHeader header{
        .flipped = hints.take(1) != 0, .differential = hints.take(1) != 0, .tables = {hints.take(3), hints.take(3)}};
    const auto& moves = bias_moves[hints.take(5)];
    const int limit = header.differential ? 31 : 15;
    for (std::size_t c = 0; c < 3; ++c) {
        const auto quarter = [&](std::size_t i) {
            return texels[i][c] + texels[i + 1][c] + texels[i + 4][c] + texels[i + 5][c];
        };
        const std::array sums{quarter(0) + quarter(header.flipped ? 2 : 8),
                              quarter(10) + quarter(header.flipped ? 8 : 2)};
        for (std::size_t half = 0; half < 2; ++half) {
            const int mean = (sums[half] * limit + 1020) / 2040;
            header.colors[half][c] =
                block.layout().etc_bias_bits() == 0 ? mean : apply_bias(mean, moves[half][c], limit);
        }
        if (header.differential) {
            header.colors[1][c] = std::clamp(header.colors[1][c], header.colors[0][c] - 4, header.colors[0][c] + 3);
        }
    }
    return header;
}

/// Twice the brightness (the sum of the channels) at which a half's palette changes from each step to the next.
std::array<int, 3> step_thresholds(const EtcHeader& header, std::size_t half) {
    const auto& modifiers = etc1_modifiers[header.tables[half]];
    const auto brightness = [&](int modifier) {
        int sum = 0;
        for (const int channel : header.colors[half]) {
            sum += std::clamp(bc7_expand(channel, header.differential ? 5 : 4) + modifier, 0, 255);
        }
        return sum;
    };
    const std::array levels{brightness(modifiers[0]), brightness(modifiers[1]), brightness(modifiers[2]),
                            brightness(modifiers[3])};
    return {levels[0] + levels[1], levels[1] + levels[2], levels[2] + levels[3]};
}

std::uint64_t to_etc(const UastcBlock& block, const BlockTile& texels) {
    if (block.mode == uastc_solid_mode) return solid_etc(block);
    const EtcHeader header = etc_header(block, texels);
    const std::array thresholds{step_thresholds(header, 0), step_thresholds(header, 1)};
    std::array<std::uint8_t, 16> steps{};
    for (std::size_t i = 0; i < 16; ++i) {
        const int twice = 2 * (texels[i][0] + texels[i][1] + texels[i][2]);
        const auto passed = std::ranges::count_if(thresholds[header.half_of(i)], [&](int at) { return twice >= at; });
        steps[i] = static_cast<std::uint8_t>(passed);
    }
    return pack_etc(header, steps);
}

std::array<std::uint8_t, 16> channel_of(const BlockTile& texels, std::size_t channel) {
    std::array<std::uint8_t, 16> values{};
    for (std::size_t i = 0; i < 16; ++i) values[i] = texels[i][channel];
    return values;
}

std::uint64_t to_eac(const UastcBlock& block, const BlockTile& texels) {
    const std::array<std::uint8_t, 16> alphas = channel_of(texels, 3);
    const int least = std::ranges::min(alphas);
    const int range = std::ranges::max(alphas) - least;
    if (range == 0) {
        constexpr std::uint64_t all_fours = 0x924924924924;
        return std::byteswap((static_cast<std::uint64_t>(least) << 8 | uastc_constant_eac_hints) << 48 | all_fours);
    }
    const std::uint32_t multiplier_and_table = block.hints >> 13;
    const auto& modifiers = eac_modifiers[multiplier_and_table & 15];
    const int span = modifiers[7] - modifiers[3];
    const int base = least + (2 * range * -modifiers[3] + span) / (2 * span);
    // Each texel's least distance, with the index that has it below.
    std::array<int, 16> nearest{};
    nearest.fill(INT16_MAX);
    for (int index = 0; index < 8; ++index) {
        const int value = std::clamp(base + modifiers[index] * static_cast<int>(multiplier_and_table >> 4), 0, 255);
        for (std::size_t i = 0; i < 16; ++i) nearest[i] = std::min(nearest[i], std::abs(value - alphas[i]) * 8 + index);
    }
    std::uint64_t bits = base << 8 | multiplier_and_table;
    for (std::size_t i = 0; i < 16; ++i) bits = bits << 3 | (nearest[i % 4 * 4 + i / 4] & 7);
    return std::byteswap(bits);
}

}  // namespace

bool transcode_uastc_to_etc2_rgb(std::span<const std::byte> blocks, std::span<std::byte> out) {
    return transcode_uastc(blocks, out,
                           [](const UastcBlock& block) { return to_etc(block, decode_uastc_block(block)); });
}

bool transcode_uastc_to_etc2_rgba(std::span<const std::byte> blocks, std::span<std::byte> out) {
    return transcode_uastc(blocks, out, [](const UastcBlock& block) {
        const BlockTile texels = decode_uastc_block(block);
        return std::array{to_eac(block, texels), to_etc(block, texels)};
    });
}

bool transcode_uastc_to_bc4(std::span<const std::byte> blocks, std::size_t channel, std::span<std::byte> out) {
    return transcode_uastc(blocks, out, [&](const UastcBlock& block) {
        return bc4_over_range(channel_of(decode_uastc_block(block), channel));
    });
}

bool transcode_uastc_to_bc5(std::span<const std::byte> blocks, std::size_t first_channel, std::size_t second_channel,
                            std::span<std::byte> out) {
    return transcode_uastc(blocks, out, [&](const UastcBlock& block) {
        const BlockTile texels = decode_uastc_block(block);
        return std::array{bc4_over_range(channel_of(texels, first_channel)),
                          bc4_over_range(channel_of(texels, second_channel))};
    });
}

}  // namespace galley::ktx
