#include <algorithm>
#include <cstring>

#include "galley/ktx/bc6h.hpp"
#include "galley/ktx/bc7_tables.hpp"
#include "galley/ktx/image.hpp"

namespace galley::ktx {
namespace {

using Color = std::array<int, 3>;
using Halves = std::array<std::uint16_t, 3>;

/// Takes fields from a block, lowest bits first.
class BlockReader {
public:
    explicit BlockReader(const std::byte* block) { std::memcpy(words_.data(), block, sizeof words_); }

    int take(int count) {
        const auto field = static_cast<int>(words_[0] & ((1u << count) - 1));
        words_[0] = words_[0] >> count | words_[1] << (64 - count);
        words_[1] >>= count;
        return field;
    }

private:
    std::array<std::uint64_t, 2> words_{};
};

const Bc6hMode* read_mode(BlockReader& block) {
    int number = block.take(2);
    if (number >= 2) number |= block.take(3) << 2;
    const auto* const mode = std::ranges::find(bc6h_modes, static_cast<std::uint32_t>(number), &Bc6hMode::number);
    return mode == bc6h_modes.end() ? nullptr : mode;
}

int widen(int stored, int bits) {
    if (bits >= 15 || stored == 0) return stored;
    return stored == (1 << bits) - 1 ? 0xFFFF : ((stored << 15) + 0x4000) >> (bits - 1);
}

std::array<Color, 4> read_endpoints(BlockReader& block, const Bc6hMode& mode) {
    std::array<Color, 4> endpoints{};
    for (const Bc6hBit& place : mode.bits()) endpoints[place.endpoint][place.channel] |= block.take(1) << place.bit;
    for (std::size_t channel = 0; channel < 3; ++channel) {
        const int base = endpoints[0][channel];
        const int sign = 1 << (mode.delta_bits[channel] - 1);
        for (std::size_t e = 0; e < 4; ++e) {
            int value = endpoints[e][channel];
            if (e > 0 && mode.has_deltas()) value = (base + (value ^ sign) - sign) & ((1 << mode.endpoint_bits) - 1);
            endpoints[e][channel] = widen(value, mode.endpoint_bits);
        }
    }
    return endpoints;
}

std::array<Halves, 16> decode_block(BlockReader block) {
    std::array<Halves, 16> texels{};
    const Bc6hMode* const mode = read_mode(block);
    if (!mode) return texels;
    const std::array<Color, 4> endpoints = read_endpoints(block, *mode);
    const Bc7Partition& partition = mode->subsets() == 2 ? bc7_two_subsets[block.take(5)] : bc7_whole_block;
    for (std::size_t texel = 0; texel < 16; ++texel) {
        const std::size_t subset = (partition.members[1] >> texel) & 1;
        const int index = block.take(mode->index_bits() - (texel == partition.anchors[subset] ? 1 : 0));
        const int weight = bc7_weight(index, mode->index_bits());
        for (std::size_t channel = 0; channel < 3; ++channel) {
            const int mixed =
                bc7_interpolate(endpoints[2 * subset][channel], endpoints[2 * subset + 1][channel], weight);
            texels[texel][channel] = static_cast<std::uint16_t>(mixed * 31 >> 6);
        }
    }
    return texels;
}

}  // namespace

void decode_bc6h(std::span<const std::byte> blocks, std::uint32_t width, std::uint32_t height, std::span<float> rgba) {
    const std::byte* block = blocks.data();
    for (std::size_t top = 0; top < height; top += 4) {
        for (std::size_t left = 0; left < width; left += 4, block += 16) {
            const std::array<Halves, 16> texels = decode_block(BlockReader(block));
            for (std::size_t i = 0; i < 16; ++i) {
                const std::size_t x = left + i % 4;
                const std::size_t y = top + i / 4;
                if (x >= width || y >= height) continue;
                float* const out = &rgba[(y * width + x) * 4];
                std::ranges::transform(texels[i], out, half_to_float);
                out[3] = 1;
            }
        }
    }
}

}  // namespace galley::ktx
