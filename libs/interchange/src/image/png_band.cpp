#include "image/png_band.hpp"

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/png_band.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace galley::interchange::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::uint32_t, PngBand::rows> texel_tag;
constexpr hn::Repartition<std::uint8_t, decltype(texel_tag)> byte_tag;
constexpr std::size_t lanes = hn::MaxLanes(texel_tag);

using Texels = hn::Vec<decltype(texel_tag)>;
using Channels = hn::Vec<decltype(byte_tag)>;

HWY_INLINE Channels as_channels(Texels texels) {
    return hn::BitCast(byte_tag, texels);
}

HWY_INLINE Texels as_texels(Channels channels) {
    return hn::BitCast(texel_tag, channels);
}

/// Four texels from `first`, and from every fourth line after it until the vector is full.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_quads(Tag tag, const std::uint32_t* first, std::size_t stride) {
    if constexpr (hn::MaxLanes(Tag()) == 4) {
        return hn::LoadU(tag, first);
    } else {
        const hn::Half<Tag> half;
        return hn::Combine(tag, load_quads(half, first + hn::Lanes(half) * stride, stride),
                           load_quads(half, first, stride));
    }
}

template <class Tag>
HWY_INLINE void store_quads(hn::Vec<Tag> quads, Tag tag, std::uint32_t* first, std::size_t stride) {
    if constexpr (hn::MaxLanes(Tag()) == 4) {
        hn::StoreU(quads, tag, first);
    } else {
        const hn::Half<Tag> half;
        store_quads(hn::LowerHalf(half, quads), half, first, stride);
        store_quads(hn::UpperHalf(half, quads), half, first + hn::Lanes(half) * stride, stride);
    }
}

/// Transposes each square of four lanes by four vectors.
HWY_INLINE void transpose(Texels& v0, Texels& v1, Texels& v2, Texels& v3) {
    const Texels low02 = hn::InterleaveLower(texel_tag, v0, v2);
    const Texels low13 = hn::InterleaveLower(texel_tag, v1, v3);
    const Texels high02 = hn::InterleaveUpper(texel_tag, v0, v2);
    const Texels high13 = hn::InterleaveUpper(texel_tag, v1, v3);
    v0 = hn::InterleaveLower(texel_tag, low02, low13);
    v1 = hn::InterleaveUpper(texel_tag, low02, low13);
    v2 = hn::InterleaveLower(texel_tag, high02, high13);
    v3 = hn::InterleaveUpper(texel_tag, high02, high13);
}

/// Paeth's predictor is the corner if that lies in the middle third between the other two, and otherwise the one
/// further from it. Put so, it needs no more than eight bits.
HWY_INLINE Channels paeth(Channels left, Channels above, Channels corner) {
    const Channels low = hn::Min(left, above);
    const Channels high = hn::Max(left, above);
    const Channels over_low = hn::SaturatedSub(corner, low);
    const Channels under_high = hn::SaturatedSub(high, corner);
    const auto is_low = hn::Le(under_high, hn::SaturatedSub(over_low, under_high));
    const auto is_high = hn::Le(over_low, hn::SaturatedSub(under_high, over_low));
    return hn::IfThenElse(is_high, high, hn::IfThenElse(is_low, low, corner));
}

/// The front of the wave: in each lane, a row's filter and its latest texel.
class Wave {
public:
    explicit HWY_INLINE Wave(const PngFilter* filters)
        : takes_left_(lanes_with(filters, PngFilter::left)),
          takes_above_(lanes_with(filters, PngFilter::above)),
          takes_average_(lanes_with(filters, PngFilter::average)),
          takes_paeth_(lanes_with(filters, PngFilter::paeth)),
          left_(hn::Zero(byte_tag)),
          corner_(hn::Zero(byte_tag)) {}

    /// `above_first` is the texel over the first lane's.
    HWY_INLINE Texels advance(Texels differences, std::uint32_t above_first) {
        const Texels incoming = hn::IfThenElseZero(hn::FirstN(texel_tag, 1), hn::Set(texel_tag, above_first));
        const Channels above = as_channels(hn::Slide1Up(texel_tag, as_texels(left_)) | incoming);
        const Channels average = hn::AverageRound(left_, above) - ((left_ ^ above) & hn::Set(byte_tag, 1));
        const Channels simple = (left_ & takes_left_) | (above & takes_above_) | (average & takes_average_);
        left_ = as_channels(differences) + simple + (paeth(left_, above, corner_) & takes_paeth_);
        corner_ = above;
        return as_texels(left_);
    }

private:
    static HWY_INLINE Channels lanes_with(const PngFilter* filters, PngFilter wanted) {
        std::array<std::uint32_t, lanes> masks{};
        for (std::size_t lane = 0; lane < lanes; ++lane) masks[lane] = filters[lane] == wanted ? ~0u : 0;
        return as_channels(hn::LoadU(texel_tag, masks.data()));
    }

    Channels takes_left_;
    Channels takes_above_;
    Channels takes_average_;
    Channels takes_paeth_;
    Channels left_;
    Channels corner_;
};

/// `above` is the start of the line over the band, and `stride` the distance to the same column of the next line.
void run_waves(std::uint32_t* above, std::size_t stride, std::size_t texels, std::span<const PngFilter> filters,
               std::size_t count) {
    for (std::size_t top = 0; top < count; top += lanes, above += lanes * (stride + 1)) {
        Wave wave(&filters[top]);
        for (std::size_t x = 0; x < texels + lanes; x += 4) {
            std::uint32_t* const at = above + stride + 1 + x;
            Texels v0 = load_quads(texel_tag, at, stride);
            Texels v1 = load_quads(texel_tag, at + stride, stride);
            Texels v2 = load_quads(texel_tag, at + 2 * stride, stride);
            Texels v3 = load_quads(texel_tag, at + 3 * stride, stride);
            transpose(v0, v1, v2, v3);
            v0 = wave.advance(v0, above[x]);
            v1 = wave.advance(v1, above[x + 1]);
            v2 = wave.advance(v2, above[x + 2]);
            v3 = wave.advance(v3, above[x + 3]);
            transpose(v0, v1, v2, v3);
            store_quads(v0, texel_tag, at, stride);
            store_quads(v1, texel_tag, at + stride, stride);
            store_quads(v2, texel_tag, at + 2 * stride, stride);
            store_quads(v3, texel_tag, at + 3 * stride, stride);
        }
    }
}

/// Gives each texel of a stored row four bytes, chosen by `order`.
void spread_row(const std::uint8_t* stored, std::size_t texel_bytes, const std::array<std::uint8_t, 16>& order,
                std::span<std::uint32_t> row) {
    const hn::Full128<std::uint8_t> tag;
    const auto shuffle = hn::LoadU(tag, order.data());
    const std::size_t step = texel_bytes <= 4 ? 4 : 2;
    for (std::size_t x = 0; x < row.size(); x += step) {
        hn::StoreU(hn::TableLookupBytesOr0(hn::LoadU(tag, stored + x * texel_bytes), shuffle), tag,
                   reinterpret_cast<std::uint8_t*>(&row[x]));
    }
}

void store_row(std::span<const std::uint32_t> high, std::span<const std::uint32_t> low, std::uint32_t set_bits,
               std::span<std::uint8_t> rgba) {
    for (std::size_t x = 0; x < high.size(); x += lanes) {
        Channels channels = as_channels(hn::LoadU(texel_tag, &high[x]));
        if (!low.empty()) {
            // 256 * high + low is 257 * high + (low - high), and 257 is one step of a byte.
            const Channels lows = as_channels(hn::LoadU(texel_tag, &low[x]));
            const auto past_half = [](Channels excess) HWY_ATTR {
                return hn::IfThenElseZero(excess > hn::Set(byte_tag, 128), hn::Set(byte_tag, 1));
            };
            channels =
                channels + past_half(hn::SaturatedSub(lows, channels)) - past_half(hn::SaturatedSub(channels, lows));
        }
        channels |= as_channels(hn::Set(texel_tag, set_bits));
        if (x + lanes <= high.size()) {
            hn::StoreU(channels, byte_tag, &rgba[4 * x]);
        } else {
            hn::StoreN(channels, byte_tag, &rgba[4 * x], 4 * (high.size() - x));
        }
    }
}

}  // namespace
}  // namespace galley::interchange::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace galley::interchange {

HWY_EXPORT(run_waves);
HWY_EXPORT(spread_row);
HWY_EXPORT(store_row);

PngBand::PngBand(const Shape& shape)
    // Room for the lines' staggered starts and the wave's run past their ends. An odd number of cache lines keeps the
    // same column of different lines out of one cache set.
    : shape_(shape), stride_((((shape.texels + 3 * rows) / 16) | 1) * 16), texels_((rows + 1) * stride_) {
    constexpr std::uint8_t zero = 0x80;
    for (std::size_t i = 0; i < spread_.size(); ++i) {
        const bool is_alpha = i % 4 == 3;
        const std::size_t color_channel = shape.channels < 3 ? 0 : i % 4;
        const std::size_t channel = is_alpha ? shape.channels - 1 : color_channel;
        const std::size_t source = (i / 4 * shape.channels + channel) * shape.channel_bytes + shape.byte;
        const bool absent = (is_alpha && shape.channels % 2 == 1) || source >= 16;
        spread_[i] = absent ? zero : static_cast<std::uint8_t>(source);
    }
}

void PngBand::unfilter(std::span<const std::uint8_t> stored, std::size_t count) {
    std::ranges::copy(row(rows - 1), texels_.begin());
    const std::size_t texel_bytes = shape_.channels * shape_.channel_bytes;
    std::array<PngFilter, rows> filters{};
    for (std::size_t index = 0; index < count; ++index) {
        const std::uint8_t* const start = &stored[index * (1 + shape_.texels * texel_bytes)];
        filters[index] = static_cast<PngFilter>(*start);
        HWY_DYNAMIC_DISPATCH(spread_row)(start + 1, texel_bytes, spread_,
                                         {&texels_[start_of(index + 1)], shape_.texels});
    }
    if (std::ranges::all_of(filters, [](PngFilter filter) { return filter == PngFilter::none; })) return;
    HWY_DYNAMIC_DISPATCH(run_waves)(texels_.data(), stride_, shape_.texels, filters, count);
}

void store_png_row(std::span<const std::uint32_t> high, std::span<const std::uint32_t> low, std::uint32_t set_bits,
                   std::span<std::uint8_t> rgba) {
    HWY_DYNAMIC_DISPATCH(store_row)(high, low, set_bits, rgba);
}

}  // namespace galley::interchange
#endif
