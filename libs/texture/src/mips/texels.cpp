#include "mips/texels.hpp"

#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mips/texels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "block/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<std::uint8_t> channel_tag;

/// Source texels that are unpacked at a time: three rows of them stay in the first-level cache.
constexpr std::size_t chunk_texels = 256;
constexpr std::size_t chunk_stride = chunk_texels + slack_texels;
using ChunkPlanes = std::array<float, 4 * chunk_stride>;

/// The weight of a transparent texel. It is not zero, so that where nothing shows the colours still average, and
/// bilinear sampling does not pull black in at an edge.
constexpr float least_weight = 0x1p-16f;

struct Quad {
    Real r, g, b, a;
};

/// Coefficients run from the highest power down.
template <class... Rest>
HWY_INLINE Real polynomial(Real x, float highest, Rest... rest) {
    Real value = reals(highest);
    ((value = value * x + reals(rest)), ...);
    return value;
}

// Minimax fits of the sRGB curves, within 0.004 of a byte's step. Unlike std::pow, they are the same everywhere.

HWY_INLINE Real from_srgb(Real encoded) {
    const Real curve = polynomial(encoded, -0.0854054262f, 0.316776095f, -0.533823271f, 0.768079481f, 0.499068319f,
                                  0.0344001894f, 0.000875136161f);
    return hn::IfThenElse(encoded < reals(0.04045f), encoded * reals(1 / 12.92f), curve);
}

HWY_INLINE Real to_srgb(Real linear) {
    // NOLINTNEXTLINE(modernize-use-std-numbers): one coefficient is near 1 / sqrt(3) by chance
    const Real curve = polynomial(hn::Sqrt(hn::Sqrt(linear)), -0.0681491337f, 0.2895402f, -0.577493216f, 1.25541151f,
                                  0.162024034f, -0.0613399562f);
    return hn::IfThenElse(linear < reals(0.0031308f), linear * reals(12.92f), curve);
}

template <int Channel>
HWY_INLINE Real unit_channel(Bits texels) {
    return to_real(as_int(hn::ShiftRight<8 * Channel>(texels) & bits(255))) * reals(1.0f / 255);
}

HWY_INLINE Quad from_bytes(Bits texels) {
    return {.r = unit_channel<0>(texels),
            .g = unit_channel<1>(texels),
            .b = unit_channel<2>(texels),
            .a = unit_channel<3>(texels)};
}

HWY_INLINE Bits to_byte(Real unit) {
    return as_bits(round_to_low(hn::Min(unit, reals(1)) * reals(255))) & bits(255);
}

HWY_INLINE Bits to_bytes(const Quad& q) {
    return to_byte(q.r) | hn::ShiftLeft<8>(to_byte(q.g)) | hn::ShiftLeft<16>(to_byte(q.b)) |
           hn::ShiftLeft<24>(to_byte(q.a));
}

HWY_INLINE Quad to_vector(const Quad& q) {
    return {.r = q.r + q.r - reals(1), .g = q.g + q.g - reals(1), .b = q.b + q.b - reals(1), .a = q.a};
}

HWY_INLINE Real squared_length(const Quad& v) {
    return v.r * v.r + v.g * v.g + v.b * v.b;
}

/// The vector's direction, from 0 to 1. One too short to have a direction points straight out.
HWY_INLINE Quad to_unit_normal(const Quad& v) {
    const Real squared = squared_length(v);
    const auto has_direction = squared > reals(1e-3f);
    const Real half = reals(0.5f);
    const Real factor = hn::IfThenElseZero(has_direction, half / hn::Sqrt(hn::Max(squared, reals(1e-3f))));
    return {.r = v.r * factor + half,
            .g = v.g * factor + half,
            .b = hn::IfThenElse(has_direction, v.b * factor + half, reals(1)),
            .a = v.a};
}

HWY_INLINE Quad load_texels(Storage storage, const std::byte* texels) {
    Quad q;
    if (storage == Storage::floats) {
        hn::LoadInterleaved4(real_tag, reinterpret_cast<const float*>(texels), q.r, q.g, q.b, q.a);
        return q;
    }
    q = from_bytes(hn::LoadU(bits_tag, reinterpret_cast<const std::uint32_t*>(texels)));
    if (storage != Storage::srgb_bytes) return q;
    return {.r = from_srgb(q.r), .g = from_srgb(q.g), .b = from_srgb(q.b), .a = q.a};
}

HWY_INLINE void store_texels(Quad q, Storage storage, std::byte* texels) {
    if (storage == Storage::floats) {
        hn::StoreInterleaved4(q.r, q.g, q.b, q.a, real_tag, reinterpret_cast<float*>(texels));
        return;
    }
    if (storage == Storage::srgb_bytes) q = {.r = to_srgb(q.r), .g = to_srgb(q.g), .b = to_srgb(q.b), .a = q.a};
    if (storage == Storage::normal_bytes) q = to_unit_normal(to_vector(q));
    hn::StoreU(to_bytes(q), bits_tag, reinterpret_cast<std::uint32_t*>(texels));
}

HWY_NOINLINE void load_planes(TexelFormat format, const std::byte* texels, std::size_t count, float* planes) {
    for (std::size_t x = 0; x < count; x += lane_count) {
        Quad q = load_texels(format.storage, texels + x * texel_bytes(format.storage));
        if (format.premultiplied) {
            const Real weight = hn::Max(q.a, reals(least_weight));
            q = {.r = q.r * weight, .g = q.g * weight, .b = q.b * weight, .a = weight};
        }
        hn::StoreU(q.r, real_tag, planes + x);
        if (format.planes == 1) continue;
        hn::StoreU(q.g, real_tag, planes + chunk_stride + x);
        hn::StoreU(q.b, real_tag, planes + 2 * chunk_stride + x);
        if (format.planes == 4) hn::StoreU(q.a, real_tag, planes + 3 * chunk_stride + x);
    }
}

// Blends are written as steps from the middle value, so that equal values come through exactly. That keeps an opaque
// alpha at 1, and with it the colours of an opaque image the same whether or not they are weighted.

HWY_INLINE Real blend(Real first, Real middle) {
    return middle + (first - middle) * reals(0.5f);
}

HWY_INLINE Real blend(Real first, Real middle, Real last, Real first_weight, Real last_weight) {
    return middle + (first - middle) * first_weight + (last - middle) * last_weight;
}

/// Makes `count` values from column `first_column` of the next level. `rows` and `out` start at that place.
HWY_NOINLINE void reduce_plane(std::array<const float*, 3> rows, Footprint down, std::uint32_t width,
                               std::size_t first_column, std::size_t count, float* out) {
    const auto column = [&](std::size_t x) HWY_ATTR {
        const Real first = hn::LoadU(real_tag, rows[0] + x);
        const Real middle = hn::LoadU(real_tag, rows[1] + x);
        if (down.last_weight == 0) return blend(first, middle);
        return blend(first, middle, hn::LoadU(real_tag, rows[2] + x), reals(down.first_weight),
                     reals(down.last_weight));
    };
    const Real next_width = to_real(ints(static_cast<int>(width / 2)));
    const Real per_column = reals(1 / static_cast<float>(width));
    for (std::size_t x = 0; x < count; x += lane_count) {
        const Real left = column(2 * x);
        const Real right = column(2 * x + lane_count);
        const Real first = hn::ConcatEven(real_tag, right, left);
        const Real middle = hn::ConcatOdd(real_tag, right, left);
        Real value = first;
        if (width % 2 == 0) {
            value = blend(first, middle);
        } else if (width > 1) {
            // The weights of Footprint::of, for a vector of columns.
            const Real last = hn::ConcatOdd(real_tag, column(2 * x + lane_count + 1), column(2 * x + 1));
            const Real index = to_real(hn::Iota(int_tag, first_column + x));
            value = blend(first, middle, last, (next_width - index) * per_column, (index + reals(1)) * per_column);
        }
        hn::StoreU(value, real_tag, out + x);
    }
}

/// Calls `change(texels, is_inside)` on each vector of `rgba`, and stores what it returns.
template <class Change>
HWY_INLINE void change_texels(std::span<std::uint32_t> rgba, Change change) {
    const std::size_t whole = rgba.size() - rgba.size() % lane_count;
    for (std::size_t x = 0; x < whole; x += lane_count) {
        hn::StoreU(change(hn::LoadU(bits_tag, &rgba[x]), hn::FirstN(bits_tag, lane_count)), bits_tag, &rgba[x]);
    }
    if (const std::size_t rest = rgba.size() - whole; rest != 0) {
        const Bits texels = hn::LoadNOr(bits(rgba.back()), bits_tag, &rgba[whole], rest);
        hn::StoreN(change(texels, hn::FirstN(bits_tag, rest)), bits_tag, &rgba[whole], rest);
    }
}

HWY_INLINE Bits as_grey(Bits low_byte) {
    return low_byte | hn::ShiftLeft<8>(low_byte) | hn::ShiftLeft<16>(low_byte);
}

HWY_INLINE std::uint8_t most_in_channel(hn::Vec<decltype(channel_tag)> texels, int channel) {
    return static_cast<std::uint8_t>(
        hn::ReduceMax(bits_tag, hn::ShiftRightSame(as_bits(texels), 8 * channel) & bits(255)));
}

Survey condition_byte_texels(std::span<std::uint32_t> rgba, Conditioning conditioning) {
    Survey survey;
    auto most_transparency_and_color = hn::Zero(channel_tag);
    auto most_tint = hn::Zero(channel_tag);
    const Bits alpha_bits = bits(0xFF000000);
    change_texels(rgba, [&](Bits texels, auto is_inside) HWY_ATTR {
        const auto channels = hn::BitCast(channel_tag, texels ^ alpha_bits);
        most_transparency_and_color = hn::Max(most_transparency_and_color, channels);
        most_tint = hn::Max(most_tint, hn::AbsDiff(channels, hn::BitCast(channel_tag, as_grey(texels & bits(255)))));
        survey.above_cutoff +=
            hn::CountTrue(bits_tag, hn::AndNot(hn::ShiftRight<24>(texels) < bits(conditioning.cutoff), is_inside));
        if (conditioning.grey_from) {
            texels = as_grey(hn::ShiftRightSame(texels, 8 * *conditioning.grey_from) & bits(255));
        }
        return conditioning.make_opaque ? texels | alpha_bits : texels;
    });
    survey.least_alpha = static_cast<std::uint8_t>(255 - most_in_channel(most_transparency_and_color, 3));
    survey.most_blue = most_in_channel(most_transparency_and_color, 2);
    survey.most_tint = std::max(most_in_channel(most_tint, 1), most_in_channel(most_tint, 2));
    return survey;
}

Survey condition_normal_texels(std::span<std::uint32_t> rgba) {
    Survey survey;
    change_texels(rgba, [&](Bits texels, auto is_inside) HWY_ATTR {
        Quad v = to_vector(from_bytes(texels));
        const auto is_off = hn::RebindMask(bits_tag, hn::Abs(squared_length(v) - reals(1)) > reals(0.04f));
        const auto lacks_z = (texels & bits(0xFF0000)) == bits(0);
        const auto is_inward = hn::AndNot(lacks_z, hn::RebindMask(bits_tag, v.b < reals(-0.1f)));
        survey.facing_inward += hn::CountTrue(bits_tag, hn::And(is_inward, is_inside));
        if (hn::AllFalse(bits_tag, hn::Or(is_off, lacks_z))) return texels;
        survey.renormalized += hn::CountTrue(bits_tag, hn::And(hn::AndNot(lacks_z, is_off), is_inside));
        const Real z = hn::Sqrt(hn::ZeroIfNegative(reals(1) - v.r * v.r - v.g * v.g));
        v.b = hn::IfThenElse(hn::RebindMask(real_tag, lacks_z), z, v.b);
        return hn::IfThenElse(hn::Or(is_off, lacks_z), to_bytes(to_unit_normal(v)), texels);
    });
    return survey;
}

Survey condition_float_texels(std::span<float> rgba, Conditioning conditioning) {
    Survey survey;
    const auto is_alpha = (hn::Iota(int_tag, 0) & ints(3)) == ints(3);
    const Real ceiling = hn::IfThenElse(hn::RebindMask(real_tag, is_alpha), reals(1), reals(conditioning.ceiling));
    Real least = reals(1);
    change_texels({reinterpret_cast<std::uint32_t*>(rgba.data()), rgba.size()},
                  [&](Bits stored, auto is_inside) HWY_ATTR {
                      const Real value = hn::BitCast(real_tag, stored);
                      const Real kept = hn::Min(hn::IfThenElseZero(value > reals(0), value), ceiling);
                      // Of each texel's four lanes, only the last counts it.
                      Bits changed = hn::VecFromMask(bits_tag, hn::RebindMask(bits_tag, hn::Not(kept == value)));
                      changed |= hn::Reverse2(bits_tag, changed);
                      changed |= hn::Reverse4(bits_tag, changed);
                      const auto counts = hn::And(is_inside, hn::RebindMask(bits_tag, is_alpha));
                      survey.clamped += hn::CountTrue(bits_tag, hn::And(hn::MaskFromVec(changed), counts));
                      least = hn::Min(least, hn::IfThenElse(hn::RebindMask(real_tag, is_alpha), kept, reals(1)));
                      return as_bits(kept);
                  });
    survey.least_alpha = static_cast<std::uint8_t>(hn::ReduceMin(bits_tag, to_byte(least)));
    for (std::size_t at = 0; conditioning.grey_from && at < rgba.size(); at += 4) {
        if (rgba[at + 1] != rgba[at] || rgba[at + 2] != rgba[at]) survey.most_tint = 255;
        std::ranges::fill(rgba.subspan(at, 3), float{rgba[at + *conditioning.grey_from]});
    }
    return survey;
}

void convert_texel_run(Storage from, const std::byte* source, std::size_t count, Storage to, std::byte* target) {
    for (std::size_t x = 0; x < count; x += lane_count) {
        store_texels(load_texels(from, source + x * texel_bytes(from)), to, target + x * texel_bytes(to));
    }
}

void store_plane_row(TexelFormat format, PlaneRow planes, std::size_t width, std::byte* texels) {
    for (std::size_t x = 0; x < width; x += lane_count) {
        const auto plane = [&](std::size_t c) HWY_ATTR {
            return hn::LoadU(real_tag, planes.values + (format.planes == 1 ? 0 : c) * planes.stride + x);
        };
        Quad q{.r = plane(0), .g = plane(1), .b = plane(2), .a = format.planes == 4 ? plane(3) : reals(1)};
        if (format.premultiplied) {
            const Real factor = reals(1) / q.a;
            q = {.r = q.r * factor, .g = q.g * factor, .b = q.b * factor, .a = q.a};
        }
        store_texels(q, format.storage, texels + x * texel_bytes(format.storage));
    }
}

void reduce_texel_rows(TexelFormat format, const std::array<const std::byte*, 3>& rows, const Footprint& footprint,
                       std::uint32_t width, PlaneRow out) {
    HWY_ALIGN std::array<ChunkPlanes, 3> chunks;  // NOLINT(*-member-init): filled before it is read
    const std::size_t next_width = std::max(width / 2, 1u);
    for (std::size_t column = 0; column < next_width; column += chunk_texels / 2) {
        const std::size_t count = std::min(chunk_texels / 2, next_width - column);
        for (std::size_t row = 0; row < (footprint.last_weight == 0 ? 2u : 3u); ++row) {
            load_planes(format, rows[row] + 2 * column * texel_bytes(format.storage),
                        2 * hwy::RoundUpTo(count, lane_count) + width % 2, chunks[row].data());
        }
        for (std::size_t c = 0; c < format.planes; ++c) {
            reduce_plane({&chunks[0][c * chunk_stride], &chunks[1][c * chunk_stride], &chunks[2][c * chunk_stride]},
                         footprint, width, column, count, out.values + c * out.stride + column);
        }
    }
}

void reduce_plane_rows(TexelFormat format, const std::array<PlaneRow, 3>& rows, const Footprint& footprint,
                       std::uint32_t width, PlaneRow out) {
    for (std::size_t c = 0; c < format.planes; ++c) {
        const auto plane = [&](const PlaneRow& row) { return row.values + c * row.stride; };
        reduce_plane({plane(rows[0]), plane(rows[1]), plane(rows[2])}, footprint, width, 0, std::max(width / 2, 1u),
                     plane(out));
    }
}

}  // namespace
}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace galley::texture {

HWY_EXPORT(condition_byte_texels);
HWY_EXPORT(condition_normal_texels);
HWY_EXPORT(condition_float_texels);
HWY_EXPORT(convert_texel_run);
HWY_EXPORT(store_plane_row);
HWY_EXPORT(reduce_texel_rows);
HWY_EXPORT(reduce_plane_rows);

void Survey::include(const Survey& other) {
    least_alpha = std::min(least_alpha, other.least_alpha);
    most_blue = std::max(most_blue, other.most_blue);
    most_tint = std::max(most_tint, other.most_tint);
    above_cutoff += other.above_cutoff;
    clamped += other.clamped;
    renormalized += other.renormalized;
    facing_inward += other.facing_inward;
}

Footprint Footprint::of(std::uint32_t index, std::uint32_t source_side) {
    if (source_side == 1) return {};
    if (source_side % 2 == 0) return {.sources = {2 * index, 2 * index + 1, 2 * index + 1}};
    const std::uint32_t next_side = source_side / 2;
    const float per_source = 1 / static_cast<float>(source_side);
    return {.sources = {2 * index, 2 * index + 1, 2 * index + 2},
            .first_weight = static_cast<float>(next_side - index) * per_source,
            .last_weight = static_cast<float>(index + 1) * per_source};
}

Survey condition_floats(std::span<float> rgba, const Conditioning& conditioning) {
    return HWY_DYNAMIC_DISPATCH(condition_float_texels)(rgba, conditioning);
}

Survey condition_bytes(std::span<std::uint32_t> rgba, const Conditioning& conditioning) {
    return HWY_DYNAMIC_DISPATCH(condition_byte_texels)(rgba, conditioning);
}

Survey condition_normals(std::span<std::uint32_t> rgba) {
    return HWY_DYNAMIC_DISPATCH(condition_normal_texels)(rgba);
}

void convert_texels(Storage from, const std::byte* source, std::size_t count, Storage to, std::byte* target) {
    HWY_DYNAMIC_DISPATCH(convert_texel_run)(from, source, count, to, target);
}

void encode_to_srgb(std::span<std::uint32_t> rgba) {
    // Converting writes whole vectors, so it takes a copy with room for them.
    std::vector<std::uint32_t> texels(rgba.size() + slack_texels);
    std::ranges::copy(rgba, texels.begin());
    auto* const bytes = reinterpret_cast<std::byte*>(texels.data());
    convert_texels(Storage::linear_bytes, bytes, rgba.size(), Storage::srgb_bytes, bytes);
    std::ranges::copy(std::span(texels).first(rgba.size()), rgba.begin());
}

void store_planes(const TexelFormat& format, const PlaneRow& planes, std::size_t width, std::byte* texels) {
    HWY_DYNAMIC_DISPATCH(store_plane_row)(format, planes, width, texels);
}

void reduce_texels(const TexelFormat& format, const std::array<const std::byte*, 3>& rows, const Footprint& footprint,
                   std::uint32_t width, const PlaneRow& out) {
    HWY_DYNAMIC_DISPATCH(reduce_texel_rows)(format, rows, footprint, width, out);
}

void reduce_planes(const TexelFormat& format, const std::array<PlaneRow, 3>& rows, const Footprint& footprint,
                   std::uint32_t width, const PlaneRow& out) {
    HWY_DYNAMIC_DISPATCH(reduce_plane_rows)(format, rows, footprint, width, out);
}

}  // namespace galley::texture
#endif
