// BC6H, from the BPTC chapter of the Khronos Data Format Specification, with a block in each SIMD lane.
//
// The format interpolates the bits of half floats, so all fitting is done on those, where a difference is close to a
// ratio. A block is fitted with one line, and with two for the partitions whose covariances promise most. Modes are not
// searched: each fit takes the most precise mode whose differences can reach its endpoints.
#include "galley/texture/bc6h_encoder.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "galley/ktx/bc6h.hpp"
#include "galley/ktx/bc7_tables.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bc6h_encoder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "block/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {
namespace {

using Rgb = std::array<Real, 3>;
using StoredRgb = std::array<Int, 3>;
using PerTexel = std::array<Real, 16>;

constexpr std::size_t partition_count = 32;
constexpr float unreachable = std::numeric_limits<float>::max();

/// Positions in ktx::bc6h_modes, least precise first.
constexpr std::array<int, 4> one_line_modes{10, 11, 12, 13};
constexpr std::array<int, 10> two_line_modes{9, 1, 6, 7, 8, 5, 0, 2, 3, 4};

struct Search {
    int partitions;
    int refinements;
};

struct Block {
    /// The bits of the half floats.
    std::array<StoredRgb, 16> halves;
    /// The same on the endpoints' scale, which runs to 65535.
    std::array<Rgb, 16> colors;
    /// 1, or 0 for a texel that overhangs the image.
    PerTexel inside;
};

struct Segment {
    Rgb from;
    Rgb to;
};

/// One subset of a block.
struct Subset {
    /// 1 or 0.
    PerTexel members;
    Int anchor;
};

struct Candidate {
    Int mode;
    Int partition;
    /// The texel that anchors the second subset, or 0.
    Int anchor;
    /// At the mode's precision, and not yet differences.
    std::array<StoredRgb, 4> endpoints;
    std::array<Int, 16> indices;
    Real error;
};

HWY_INLINE Rgb minus(const Rgb& a, const Rgb& b) {
    return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

HWY_INLINE Rgb times(const Rgb& a, Real factor) {
    return {a[0] * factor, a[1] * factor, a[2] * factor};
}

HWY_INLINE Rgb along(const Rgb& origin, const Rgb& direction, Real distance) {
    return {origin[0] + direction[0] * distance, origin[1] + direction[1] * distance,
            origin[2] + direction[2] * distance};
}

HWY_INLINE Real inner(const Rgb& a, const Rgb& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/// Finite for a length of zero.
HWY_INLINE Real reciprocal(Real length) {
    return reals(1) / hn::Max(length, reals(1e-6f));
}

/// The sums that a set of texels' covariance is made from: r, g, b, then rr, gg, bb, rg, rb, gb.
using Sums = std::array<Real, 9>;

HWY_INLINE Sums sums_of(const Rgb& c) {
    return {c[0], c[1], c[2], c[0] * c[0], c[1] * c[1], c[2] * c[2], c[0] * c[1], c[0] * c[2], c[1] * c[2]};
}

class Scatter {
public:
    HWY_INLINE Scatter(const Sums& s, Real inverse_count) {
        const Rgb mean = times({s[0], s[1], s[2]}, inverse_count);
        const Real rg = s[6] - s[0] * mean[1];
        const Real rb = s[7] - s[0] * mean[2];
        const Real gb = s[8] - s[1] * mean[2];
        rows_ = {{{s[3] - s[0] * mean[0], rg, rb}, {rg, s[4] - s[1] * mean[1], gb}, {rb, gb, s[5] - s[2] * mean[2]}}};
    }

    [[nodiscard]] HWY_INLINE Real total() const { return rows_[0][0] + rows_[1][1] + rows_[2][2]; }

    /// Power iteration, from the row of the channel that varies most. The length is at most 1.
    [[nodiscard]] HWY_INLINE Rgb main_axis(int iterations) const {
        const auto green = rows_[1][1] > rows_[0][0];
        const auto blue = rows_[2][2] > hn::Max(rows_[0][0], rows_[1][1]);
        const Real shrink = reciprocal(total());
        Rgb axis;
        for (std::size_t c = 0; c < 3; ++c) {
            axis[c] = hn::IfThenElse(blue, rows_[2][c], hn::IfThenElse(green, rows_[1][c], rows_[0][c])) * shrink;
        }
        for (int i = 0; i < iterations; ++i) axis = times(applied_to(axis), shrink);
        return axis;
    }

    /// What a line of eight steps would leave: all that is off the main axis, and a part of what is along it.
    [[nodiscard]] HWY_INLINE Real expected_error() const {
        const Rgb axis = main_axis(0);
        return total() - reals(0.985f) * inner(axis, applied_to(axis)) * reciprocal(inner(axis, axis));
    }

private:
    [[nodiscard]] HWY_INLINE Rgb applied_to(const Rgb& v) const {
        return {inner(rows_[0], v), inner(rows_[1], v), inner(rows_[2], v)};
    }

    std::array<Rgb, 3> rows_;
};

HWY_NOINLINE std::array<Real, partition_count> estimate_partitions(const Block& block) {
    // Measured from a texel of the block, or the squares would leave a float no bits for the variance.
    std::array<Sums, 16> terms;
    Sums whole;
    whole.fill(reals(0));
    for (std::size_t i = 0; i < 16; ++i) {
        terms[i] = sums_of(minus(block.colors[i], block.colors[5]));
        for (std::size_t k = 0; k < whole.size(); ++k) whole[k] += terms[i][k];
    }
    std::array<Real, partition_count> errors;
    for (std::size_t partition = 0; partition < partition_count; ++partition) {
        const std::uint32_t members = ktx::bc7_two_subsets[partition].members[1];
        Sums second;
        second.fill(reals(0));
        for (std::uint32_t left = members; left != 0; left &= left - 1) {
            const Sums& term = terms[hwy::Num0BitsBelowLS1Bit_Nonzero32(left)];
            HWY_UNROLL(9)
            for (std::size_t k = 0; k < 9; ++k) second[k] += term[k];
        }
        Sums first;
        HWY_UNROLL(9)
        for (std::size_t k = 0; k < 9; ++k) first[k] = whole[k] - second[k];
        const auto count = static_cast<float>(hwy::PopCount(members));
        errors[partition] = Scatter(first, reals(1 / (16 - count))).expected_error() +
                            Scatter(second, reals(1 / count)).expected_error();
    }
    return errors;
}

/// The partition with the least error, which is then put out of the running.
HWY_INLINE Int take_best(std::array<Real, partition_count>& errors) {
    Real best = reals(0);
    Real least = errors[0];
    for (std::size_t p = 1; p < partition_count; ++p) {
        best = hn::IfThenElse(errors[p] < least, reals(static_cast<float>(p)), best);
        least = hn::Min(least, errors[p]);
    }
    for (std::size_t p = 0; p < partition_count; ++p) {
        errors[p] = hn::IfThenElse(best == reals(static_cast<float>(p)), reals(unreachable), errors[p]);
    }
    return truncate(best);
}

/// The stretch of the main axis that the members cover.
HWY_NOINLINE Segment span_main_axis(const Block& block, const PerTexel& members) {
    Real count = reals(0);
    Rgb mean{reals(0), reals(0), reals(0)};
    for (std::size_t i = 0; i < 16; ++i) {
        count += members[i];
        mean = along(mean, block.colors[i], members[i]);
    }
    mean = times(mean, reciprocal(count));
    Sums sums;
    sums.fill(reals(0));
    for (std::size_t i = 0; i < 16; ++i) {
        const Sums term = sums_of(times(minus(block.colors[i], mean), members[i]));
        HWY_UNROLL(9)
        for (std::size_t k = 0; k < 9; ++k) sums[k] += term[k];
    }
    const Rgb axis = Scatter(sums, reciprocal(count)).main_axis(3);
    Real low = reals(0);
    Real high = reals(0);
    for (std::size_t i = 0; i < 16; ++i) {
        const Real distance = inner(minus(block.colors[i], mean), axis) * members[i];
        low = hn::Min(low, distance);
        high = hn::Max(high, distance);
    }
    const Real per_unit = reciprocal(inner(axis, axis));
    return {.from = along(mean, axis, low * per_unit), .to = along(mean, axis, high * per_unit)};
}

/// Finds the index nearest to a colour on a segment.
class Ruler {
public:
    HWY_INLINE Ruler(const Segment& segment, int index_bits)
        : origin_(segment.from), last_(reals(static_cast<float>((1 << index_bits) - 1))) {
        const Rgb direction = minus(segment.to, segment.from);
        gradient_ = times(direction, last_ * reciprocal(inner(direction, direction)));
    }

    [[nodiscard]] HWY_INLINE Int index_of(const Rgb& color) const {
        return truncate(hn::Clamp(inner(minus(color, origin_), gradient_), reals(0), last_) + reals(0.5f));
    }

    /// As ktx::bc7_weight.
    [[nodiscard]] HWY_INLINE Int weight_of(Int index) const {
        return truncate(to_real(index) * (reals(64) / last_) + reals(0.5f));
    }

private:
    Rgb origin_;
    Real last_;
    Rgb gradient_;
};

/// The least-squares endpoints for the indices that the members take on `segment`.
HWY_NOINLINE Segment refine(const Block& block, const PerTexel& members, const Segment& segment, int index_bits) {
    const Ruler ruler(segment, index_bits);
    Real count = reals(0);
    Real sum_t = reals(0);
    Real sum_tt = reals(0);
    Rgb sum_c{reals(0), reals(0), reals(0)};
    Rgb sum_ct = sum_c;
    for (std::size_t i = 0; i < 16; ++i) {
        const Real t = to_real(ruler.weight_of(ruler.index_of(block.colors[i]))) * reals(1.0f / 64) * members[i];
        const Rgb color = minus(block.colors[i], segment.from);
        count += members[i];
        sum_t += t;
        sum_tt += t * t;
        sum_c = along(sum_c, color, members[i]);
        sum_ct = along(sum_ct, color, t);
    }
    const Real mean_t = sum_t * reciprocal(count);
    const Real spread = sum_tt - sum_t * mean_t;
    const Real per_spread = hn::IfThenElseZero(spread > reals(1e-3f), reciprocal(spread));
    const Rgb slope = times(minus(sum_ct, times(sum_c, mean_t)), per_spread);
    const Rgb from = along(along(segment.from, sum_c, reciprocal(count)), slope, hn::Neg(mean_t));
    return {.from = from, .to = along(from, slope, reals(1))};
}

/// An anchor's index has no top bit, so the segment must start at the end that the anchor is nearer to.
HWY_INLINE Segment facing_anchor(const Block& block, const Subset& subset, const Segment& segment) {
    Rgb anchor = block.colors[0];
    for (const int texel : {2, 8, 15}) {
        const auto is_anchor = hn::RebindMask(real_tag, subset.anchor == ints(texel));
        for (std::size_t c = 0; c < 3; ++c) anchor[c] = hn::IfThenElse(is_anchor, block.colors[texel][c], anchor[c]);
    }
    const Rgb direction = minus(segment.to, segment.from);
    const auto turn = inner(minus(anchor, segment.from), direction) * reals(2) > inner(direction, direction);
    Segment faced;
    for (std::size_t c = 0; c < 3; ++c) {
        faced.from[c] = hn::IfThenElse(turn, segment.to[c], segment.from[c]);
        faced.to[c] = hn::IfThenElse(turn, segment.from[c], segment.to[c]);
    }
    return faced;
}

/// Sets the candidate's mode and endpoints, and returns how many bits those have.
HWY_NOINLINE Int quantize(std::span<const Segment> segments, std::span<const int> modes, Candidate& candidate) {
    std::array<StoredRgb, 4> full;
    for (std::size_t e = 0; e < 4; ++e) {
        const Segment& segment = segments[e / 2 % segments.size()];
        for (std::size_t c = 0; c < 3; ++c) {
            full[e][c] = truncate(hn::Clamp((e % 2 == 0 ? segment.from : segment.to)[c], reals(0), reals(65535)));
        }
    }
    candidate.mode = ints(modes[0]);
    Int precision = ints(ktx::bc6h_modes[modes[0]].endpoint_bits);
    for (const int position : modes.subspan(1)) {
        const ktx::Bc6hMode& mode = ktx::bc6h_modes[position];
        const int dropped = 16 - mode.endpoint_bits;
        Int overflow = ints(0);
        for (std::size_t c = 0; c < 3; ++c) {
            const Int least = hn::ShiftRightSame(full[0][c], dropped) - ints(1 << (mode.delta_bits[c] - 1));
            for (std::size_t e = 1; e < 2 * segments.size(); ++e) {
                overflow |= hn::ShiftRightSame(hn::ShiftRightSame(full[e][c], dropped) - least, mode.delta_bits[c]);
            }
        }
        candidate.mode = hn::IfThenElse(overflow == ints(0), ints(position), candidate.mode);
        precision = hn::IfThenElse(overflow == ints(0), ints(mode.endpoint_bits), precision);
    }
    for (std::size_t e = 0; e < 4; ++e) {
        for (std::size_t c = 0; c < 3; ++c) candidate.endpoints[e][c] = full[e][c] >> (ints(16) - precision);
    }
    return precision;
}

/// An endpoint as the decoder widens it: the middle of its step, or the very end of the scale.
HWY_INLINE Int widen(Int stored, Int precision) {
    const Int middle = hn::ShiftRight<1>((stored + stored + ints(1)) << (ints(16) - precision));
    const Int topped = hn::IfThenElse(stored + ints(1) == ints(1) << precision, ints(0xFFFF), middle);
    return hn::IfThenZeroElse(stored == ints(0), topped);
}

/// Gives the members of subset `number` their indices, and adds their error.
HWY_NOINLINE void assign_indices(const Block& block, const Subset& subset, std::size_t number, Int precision,
                                 int index_bits, Candidate& candidate) {
    StoredRgb from;
    StoredRgb length;
    Segment segment;
    for (std::size_t c = 0; c < 3; ++c) {
        from[c] = widen(candidate.endpoints[2 * number][c], precision);
        length[c] = widen(candidate.endpoints[2 * number + 1][c], precision) - from[c];
        segment.from[c] = to_real(from[c]);
        segment.to[c] = to_real(from[c] + length[c]);
    }
    const Ruler ruler(segment, index_bits);
    for (std::size_t i = 0; i < 16; ++i) {
        Int index = ruler.index_of(block.colors[i]);
        index = hn::IfThenElse(subset.anchor == ints(static_cast<int>(i)),
                               hn::Min(index, ints((1 << (index_bits - 1)) - 1)), index);
        const Int weight = ruler.weight_of(index);
        Rgb miss;
        HWY_UNROLL(3)
        for (std::size_t c = 0; c < 3; ++c) {
            const Int mixed = from[c] + hn::ShiftRight<6>(length[c] * weight + ints(32));
            miss[c] = to_real(hn::ShiftRight<6>(hn::ShiftLeft<5>(mixed) - mixed) - block.halves[i][c]);
        }
        candidate.error += inner(miss, miss) * subset.members[i];
        candidate.indices[i] |= hn::IfThenElseZero(hn::RebindMask(int_tag, subset.members[i] > reals(0)), index);
    }
}

HWY_NOINLINE void keep_better(Candidate& best, const Candidate& other) {
    const auto better = hn::RebindMask(int_tag, other.error < best.error);
    const auto take = [&](Int& kept, Int offered) HWY_ATTR { kept = hn::IfThenElse(better, offered, kept); };
    take(best.mode, other.mode);
    take(best.partition, other.partition);
    take(best.anchor, other.anchor);
    for (std::size_t e = 0; e < 4; ++e) {
        for (std::size_t c = 0; c < 3; ++c) take(best.endpoints[e][c], other.endpoints[e][c]);
    }
    for (std::size_t i = 0; i < 16; ++i) take(best.indices[i], other.indices[i]);
    best.error = hn::Min(best.error, other.error);
}

/// Fits a line to each subset, and offers `best` the result after each refinement.
HWY_NOINLINE void try_subsets(const Block& block, std::span<const Subset> subsets, Int partition, const Search& search,
                              Candidate& best) {
    const bool is_whole = subsets.size() == 1;
    const int index_bits = is_whole ? 4 : 3;
    const auto modes = is_whole ? std::span<const int>(one_line_modes) : std::span<const int>(two_line_modes);
    std::array<Segment, 2> storage;
    const std::span segments = std::span(storage).first(subsets.size());
    for (std::size_t s = 0; s < subsets.size(); ++s) segments[s] = span_main_axis(block, subsets[s].members);
    for (int round = 0; round < search.refinements; ++round) {
        for (std::size_t s = 0; s < subsets.size(); ++s) {
            segments[s] = facing_anchor(block, subsets[s], refine(block, subsets[s].members, segments[s], index_bits));
        }
        Candidate candidate;
        candidate.partition = partition;
        candidate.anchor = subsets.back().anchor;
        candidate.indices.fill(ints(0));
        candidate.error = reals(0);
        const Int precision = quantize(segments, modes, candidate);
        for (std::size_t s = 0; s < subsets.size(); ++s) {
            assign_indices(block, subsets[s], s, precision, index_bits, candidate);
        }
        keep_better(best, candidate);
    }
}

HWY_INLINE std::array<Subset, 2> split(const Block& block, Int partition) {
    // The second subset's members in the low half, and its anchor in the high half.
    static constexpr auto table = [] {
        std::array<std::int32_t, partition_count> packed{};
        for (std::size_t p = 0; p < partition_count; ++p) {
            packed[p] = ktx::bc7_two_subsets[p].members[1] | ktx::bc7_two_subsets[p].anchors[1] << 16;
        }
        return packed;
    }();
    const Int entry = hn::GatherIndex(int_tag, table.data(), partition);
    std::array<Subset, 2> subsets;
    subsets[0].anchor = ints(0);
    subsets[1].anchor = hn::ShiftRight<16>(entry);
    for (std::size_t i = 0; i < 16; ++i) {
        subsets[1].members[i] = to_real(hn::ShiftRightSame(entry, static_cast<int>(i)) & ints(1)) * block.inside[i];
        subsets[0].members[i] = block.inside[i] - subsets[1].members[i];
    }
    return subsets;
}

HWY_INLINE Candidate choose(const Block& block, const Search& search) {
    Candidate best{};
    best.error = reals(unreachable);
    const Subset whole{.members = block.inside, .anchor = ints(0)};
    try_subsets(block, {&whole, 1}, ints(0), search, best);
    if (search.partitions == 0) return best;
    std::array<Real, partition_count> errors = estimate_partitions(block);
    for (int tried = 0; tried < search.partitions; ++tried) {
        const Int partition = take_best(errors);
        try_subsets(block, split(block, partition), partition, search, best);
    }
    return best;
}

using Words = std::array<Bits, 4>;

/// The mode's number, the endpoints and the partition, as if every lane had this mode.
HWY_INLINE Words pack_header(const Candidate& candidate, const ktx::Bc6hMode& mode) {
    std::array<StoredRgb, 4> stored = candidate.endpoints;
    for (std::size_t e = 1; mode.has_deltas() && e < 4; ++e) {
        for (std::size_t c = 0; c < 3; ++c) stored[e][c] -= stored[0][c];
    }
    Words words{bits(mode.number), bits(0), bits(0), bits(0)};
    int position = mode.number_bits();
    for (const ktx::Bc6hBit& place : mode.bits()) {
        const Bits bit = hn::ShiftRightSame(as_bits(stored[place.endpoint][place.channel]), place.bit) & bits(1);
        words[position / 32] |= hn::ShiftLeftSame(bit, position % 32);
        ++position;
    }
    words[2] |= hn::ShiftLeftSame(as_bits(candidate.partition), position % 32);
    return words;
}

HWY_NOINLINE Words pack(const Candidate& candidate) {
    // The indices fill the block from its top, so they are shifted in last first, and then past the header.
    const auto is_whole = hn::RebindMask(bits_tag, candidate.anchor == ints(0));
    Words words{bits(0), bits(0), bits(0), bits(0)};
    const auto shift_in = [&](Bits field, Bits width) HWY_ATTR {
        words[3] = (words[3] << width) | (words[2] >> (bits(32) - width));
        words[2] = (words[2] << width) | field;
    };
    for (int i = 15; i >= 0; --i) {
        const Int is_anchor = i == 0 ? ints(1) : hn::IfThenElseZero(candidate.anchor == ints(i), ints(1));
        shift_in(as_bits(candidate.indices[i]), hn::IfThenElse(is_whole, bits(4), bits(3)) - as_bits(is_anchor));
    }
    shift_in(bits(0), hn::IfThenElse(is_whole, bits(1), bits(18)));

    for (std::size_t position = 0; position < ktx::bc6h_modes.size(); ++position) {
        const auto has_mode = hn::RebindMask(bits_tag, candidate.mode == ints(static_cast<int>(position)));
        if (hn::AllFalse(bits_tag, has_mode)) continue;
        const Words header = pack_header(candidate, ktx::bc6h_modes[position]);
        for (std::size_t w = 0; w < 3; ++w) words[w] |= hn::IfThenElseZero(has_mode, header[w]);
    }
    return words;
}

/// Rounds halves up. The instruction that converts rounds them to even, but not every processor has it.
HWY_INLINE Int half_bits(Real value) {
    constexpr int exponent_offset = (127 - 15) << 23;
    const Int normal = hn::ShiftRight<13>(as_int(value) - ints(exponent_offset - 0x1000));
    const Int subnormal = truncate(hn::Min(value, reals(1)) * reals(0x1p24f) + reals(0.5f));
    return hn::IfThenElse(hn::RebindMask(int_tag, value < reals(0x1p-14f)), subnormal, normal);
}

/// The blocks that lie side by side from (`left`, `top`). Beyond the image they repeat its edge.
HWY_NOINLINE Block load(const float* rgba, int width, int height, int left, int top) {
    Block block;
    for (int i = 0; i < 16; ++i) {
        const int y = top + i / 4;
        const float* const row = rgba + std::ptrdiff_t{4} * width * std::min(y, height - 1);
        const Int x = hn::ShiftLeft<2>(hn::Iota(int_tag, 0)) + ints(left + i % 4);
        const Int offset = hn::ShiftLeft<2>(hn::Min(x, ints(width - 1)));
        block.inside[i] = to_real(hn::IfThenElseZero(x < ints(y < height ? width : 0), ints(1)));
        for (std::size_t c = 0; c < 3; ++c) {
            block.halves[i][c] = half_bits(hn::GatherIndex(real_tag, row + c, offset));
            // The decoder multiplies by 31/64 and rounds down.
            block.colors[i][c] = (to_real(block.halves[i][c]) + reals(0.5f)) * reals(64.0f / 31);
        }
    }
    return block;
}

std::uint64_t encode_bc6h_blocks(const float* rgba, int width, int height, Quality quality, std::byte* blocks) {
    constexpr std::array<Search, 3> searches{{{.partitions = 0, .refinements = 1},
                                              {.partitions = 1, .refinements = 1},
                                              {.partitions = 6, .refinements = 3}}};
    constexpr int batch_texels = 4 * lane_count;
    std::uint64_t error = 0;
    for (int top = 0; top < height; top += 4) {
        for (int left = 0; left < width; left += batch_texels) {
            const Candidate best =
                choose(load(rgba, width, height, left, top), searches[static_cast<std::size_t>(quality)]);
            const Words words = pack(best);
            std::array<std::uint32_t, 4 * lane_count> packed{};
            std::array<float, lane_count> errors{};
            hn::StoreInterleaved4(words[0], words[1], words[2], words[3], bits_tag, packed.data());
            hn::StoreU(best.error, real_tag, errors.data());
            const std::size_t count = (std::min(width - left, batch_texels) + 3) / 4;
            std::memcpy(blocks, packed.data(), 16 * count);
            blocks += 16 * count;
            for (std::size_t i = 0; i < count; ++i) error += static_cast<std::uint64_t>(errors[i]);
        }
    }
    return error;
}

}  // namespace
}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace galley::texture {

HWY_EXPORT(encode_bc6h_blocks);

std::uint64_t encode_bc6h(std::span<const float> rgba, std::uint32_t width, std::uint32_t height,
                          const BlockOptions& options, std::span<std::byte> blocks) {
    return HWY_DYNAMIC_DISPATCH(encode_bc6h_blocks)(rgba.data(), static_cast<int>(width), static_cast<int>(height),
                                                    options.quality, blocks.data());
}

}  // namespace galley::texture
#endif
