// Most of a texture's error lies in its busy blocks, while a nearly plain one spends as many bits on faint grain. A
// copy costs zstd about three bytes in place of fourteen, whichever block it replaces, so copies are made wherever they
// add less error than a threshold, which rises and falls to spend the allowance evenly.
#include "uastc_reuse.hpp"

#include <optional>
#include <tuple>
#include <vector>

#include "block/tile.hpp"
#include "galley/ktx/uastc.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "uastc_reuse.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "block/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {
namespace {

/// A copy adds at most this much: 2 for each channel of each texel.
constexpr int most_added_error = 96;
/// Blocks further than this from their mean colour seldom find a copy, or serve as one.
constexpr int most_scatter = 16 * most_added_error;
/// How many originals back a block looks, and how many of those with a near mean it measures.
constexpr std::size_t window = 1024;
constexpr std::size_t most_trials = 96;

HWY_INLINE int squared_error(const Tile& a, const Tile& b) {
    const hn::ScalableTag<std::uint8_t> byte_tag;
    Int total = ints(0);
    for (std::size_t i = 0; i < 16; i += lane_count) {
        const Pair misses = as_pair(hn::AbsDiff(hn::BitCast(byte_tag, hn::Load(bits_tag, &a.texels[i])),
                                                hn::BitCast(byte_tag, hn::Load(bits_tag, &b.texels[i]))));
        const Pair even = misses & pairs(255);
        const Pair odd = hn::ShiftRight<8>(misses) & pairs(255);
        total += dot(even, even) + dot(odd, odd);
    }
    return hn::ReduceSum(int_tag, total);
}

/// Of each channel over a tile.
using Sums = std::array<int, 4>;

HWY_INLINE Sums sums_of(const Tile& tile) {
    std::uint32_t even = 0;
    std::uint32_t odd = 0;
    for (const std::uint32_t texel : tile.texels) {
        even += texel & 0x00FF00FF;
        odd += texel >> 8 & 0x00FF00FF;
    }
    return {static_cast<int>(even & 0xFFFF), static_cast<int>(odd & 0xFFFF), static_cast<int>(even >> 16),
            static_cast<int>(odd >> 16)};
}

bool is_calm_and_opaque(const Tile& tile, const Sums& sums) {
    int scatter = squared_error(tile, Tile{});
    for (const int sum : sums) scatter -= sum * sum / 16;
    return sums[3] == 16 * 255 && scatter <= most_scatter;
}

/// The blocks that others may copy.
class Originals {
public:
    struct Match {
        std::size_t block = 0;
        int error = 0;
    };

    /// `decoded` has every block.
    explicit Originals(std::span<const Tile> decoded)
        : decoded_(decoded), red_green_(decoded.size() + lane_count), blue_(decoded.size() + lane_count) {}

    void add(std::size_t block) {
        const Sums sums = sums_of(decoded_[block]);
        red_green_[blocks_.size()] = sums[0] | sums[1] << 16;
        blue_[blocks_.size()] = sums[2];
        blocks_.push_back(block);
    }

    /// The nearest to `tile`, if its error is below `limit`.
    [[nodiscard]] std::optional<Match> find(const Tile& tile, const Sums& sums, int limit) const {
        // The difference of the means is a part of the error.
        std::array<std::int32_t, window + lane_count> near;
        std::size_t count = 0;
        for (std::size_t at = blocks_.size() - std::min(blocks_.size(), window); at < blocks_.size();
             at += lane_count) {
            const Pair red_green = as_pair(hn::LoadU(int_tag, &red_green_[at])) - halves(sums[0], sums[1]);
            const Pair blue = as_pair(hn::LoadU(int_tag, &blue_[at])) - halves(sums[2], 0);
            const auto wanted = hn::And(dot(red_green, red_green) + dot(blue, blue) < ints(16 * limit),
                                        hn::FirstN(int_tag, blocks_.size() - at));
            count += hn::CompressStore(hn::Iota(int_tag, at), wanted, int_tag, &near[count]);
        }
        Match best{.error = limit};
        for (const std::int32_t original : std::span(near).first(count).last(std::min(count, most_trials))) {
            const int error = squared_error(tile, decoded_[blocks_[original]]);
            if (error < best.error) best = {.block = blocks_[original], .error = error};
        }
        return best.error < limit ? std::optional(best) : std::nullopt;
    }

private:
    std::span<const Tile> decoded_;
    std::vector<std::size_t> blocks_;
    std::vector<std::int32_t> red_green_;
    std::vector<std::int32_t> blue_;
};

std::int64_t reuse_blocks(const PixelView& pixels, std::span<std::byte> blocks) {
    const std::size_t columns = blocks_across(pixels.width);
    const std::size_t count = columns * blocks_across(pixels.height);
    std::vector<Tile> sources(count);
    std::vector<Tile> decoded(count);
    for (std::size_t first = 0; first < count; first += columns) {
        copy_tiles(pixels, 0, first / columns * 4, std::span(sources).subspan(first, columns));
    }
    std::ignore = ktx::decode_uastc(blocks, {.bytes = {reinterpret_cast<std::uint8_t*>(decoded.data()), 64 * count},
                                             .width = 4,
                                             .height = static_cast<std::uint32_t>(4 * count),
                                             .stride_bytes = 16});
    // Those that overhang the image are left alone.
    const auto is_whole = [&](std::size_t i) {
        return i % columns < pixels.width / 4 && i / columns < pixels.height / 4;
    };
    std::int64_t total = 0;
    for (std::size_t i = 0; i < count; ++i) total += is_whole(i) ? squared_error(sources[i], decoded[i]) : 0;
    const std::int64_t allowance = total / 8;
    // What is left of the allowance is not spent on copies that stand out.
    const std::int64_t ceiling = std::min<std::int64_t>(total / std::ssize(sources), most_added_error);

    Originals originals(decoded);
    std::int64_t added = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const Sums sums = sums_of(sources[i]);
        if (!is_whole(i) || !is_calm_and_opaque(sources[i], sums)) continue;
        const int error = squared_error(sources[i], decoded[i]);
        // About one block in four becomes a copy, for half of the threshold.
        const std::int64_t share =
            8 * (allowance - added) / std::max(static_cast<std::int64_t>(count - i), std::int64_t{8});
        const int threshold = error == 0 ? 0 : static_cast<int>(std::min(share, ceiling));
        if (const auto match = originals.find(sources[i], sums, error + threshold + 1)) {
            std::memcpy(&blocks[16 * i], &blocks[16 * match->block], 16);
            added += match->error - error;
        } else {
            originals.add(i);
        }
    }
    return added;
}

}  // namespace
}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace galley::texture {

HWY_EXPORT(reuse_blocks);

std::int64_t reuse_uastc_blocks(const PixelView& pixels, std::span<std::byte> blocks) {
    return HWY_DYNAMIC_DISPATCH(reuse_blocks)(pixels, blocks);
}

}  // namespace galley::texture
#endif
