#include "etc1s/block_fit.hpp"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "etc1s/block_fit.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "etc1s/block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::etc1s::HWY_NAMESPACE {
namespace {

using ktx::etc1_modifiers;
using ktx::Etc1sEndpoint;

class BlockFitter {
public:
    explicit BlockFitter(const Metric& metric) : metric_(metric), brightness_(metric.times({1, 1, 1})) {
        const int grey_square = metric.square({1, 1, 1});
        for (int& weight : brightness_) weight = (2 * brightness_one * weight + grey_square) / (2 * grey_square);
        for (std::size_t i = 0; i < 16; ++i) {
            for (std::size_t c = 0; c < 3; ++c) {
                columns_[c][i] = i % 4 == 3 ? 0 : static_cast<float>(-2 * metric.matrix()[c][i % 4]);
            }
            for (std::size_t table = 0; table < 8; ++table) {
                modifiers_[table][i] = static_cast<float>(etc1_modifiers[table][i / 4]);
            }
        }
    }

    /// Returns the error.
    HWY_INLINE int fit(const Band& band, std::size_t index, Etc1sEndpoint& best) const {
        Rgb sums{};
        std::array<int, 16> levels{};
        for (std::size_t c = 0; c < 3; ++c) {
            for (std::size_t i = 0; i < 16; ++i) {
                sums[c] += band.plane(index, c)[i];
                levels[i] += brightness_[c] * band.plane(index, c)[i];
            }
        }
        int low = levels[0];
        int high = levels[0];
        for (const int level : levels) {
            low = std::min(low, level);
            high = std::max(high, level);
        }
        const int mean = Metric::dot(brightness_, sums) / 16;
        // The table that just reaches both ends.
        std::size_t reaching = 0;
        while (reaching < 7 && 2 * brightness_one * etc1_modifiers[reaching][3] < high - low) ++reaching;

        const Block block(band, index, metric_);
        const auto error_with = [&](const Etc1sEndpoint& endpoint)
                                    HWY_ATTR { return block.least_error(palette(endpoint)); };
        int least = std::numeric_limits<int>::max();
        const auto consider = [&](std::size_t table, int level) HWY_ATTR {
            Etc1sEndpoint candidate{.table = static_cast<std::uint8_t>(table)};
            for (std::size_t c = 0; c < 3; ++c) candidate.color[c] = to_five_bits(sums[c] + level - mean, 16);
            const int error = error_with(candidate);
            best = error < least ? candidate : best;
            least = std::min(least, error);
        };
        const std::size_t smaller = std::max<std::size_t>(reaching, 1) - 1;
        consider(smaller, mean);
        consider(reaching, (low + high) / 2);
        // A plain colour can be any of any table's four, which brings it far nearer than five bits would.
        for (std::size_t choice = 0; high == low && choice < 32 && least != 0; ++choice) {
            consider(choice / 4, mean - brightness_one * etc1_modifiers[choice / 4][choice % 4]);
        }
        if (reaching == 0 && !band.grey) return least;
        consider(smaller, (low + high) / 2);
        // A larger table may serve with one end unused, or clamped.
        for (std::size_t table = reaching; table <= std::min<std::size_t>(reaching + 2, 7); ++table) {
            consider(table, low + brightness_one * etc1_modifiers[table][2]);
            consider(table, high - brightness_one * etc1_modifiers[table][2]);
        }
        const auto clamps = [&](std::size_t c) { return best.value(c, 0) == 0 || best.value(c, 3) == 255; };
        if (clamps(0) || clamps(1) || clamps(2)) best = downhill(best, least, band.grey, error_with);
        return least;
    }

private:
    /// Levels of brightness are in sixteenths, like the sum of a channel over a block.
    static constexpr int brightness_one = 16;

    /// Metric::palette, with a term to a lane.
    [[nodiscard]] HWY_INLINE SelectorSums<float> palette(const Etc1sEndpoint& endpoint) const {
        SelectorSums<float> terms;
        for (std::size_t i = 0; i < 16; i += lanes) {
            const Real modifiers = hn::LoadU(real_tag, &modifiers_[endpoint.table][i]);
            std::array<Real, 3> values;
            Real linear = hn::Zero(real_tag);
            for (std::size_t c = 0; c < 3; ++c) {
                const Real base = hn::Set(real_tag, static_cast<float>(ktx::etc1_expand(endpoint.color[c])));
                values[c] = hn::Clamp(base + modifiers, hn::Zero(real_tag), hn::Set(real_tag, 255));
                linear = hn::MulAdd(values[c], hn::LoadU(real_tag, &columns_[c][i]), linear);
            }
            const Real products =
                hn::MulAdd(values[0], hn::Broadcast<0>(linear),
                           hn::MulAdd(values[1], hn::Broadcast<1>(linear), values[2] * hn::Broadcast<2>(linear)));
            const Real last_term = hn::Dup128VecFromValues(real_tag, 0, 0, 0, -0.5f);
            hn::StoreU(hn::MulAdd(products, last_term, linear), real_tag, terms_from(terms, i));
        }
        return terms;
    }

    const Metric& metric_;
    Rgb brightness_;
    std::array<std::array<float, 16>, 3> columns_{};
    std::array<std::array<float, 16>, 8> modifiers_{};
};

std::uint64_t fit_band(const Band& band, const Metric& metric, std::span<Etc1sEndpoint> endpoints) {
    const BlockFitter fitter(metric);
    std::uint64_t error = 0;
    int last_error = 0;
    for (std::size_t index = 0; index < band.size(); ++index) {
        const auto repeats = [&](std::size_t c) { return band.plane(index, c) == band.plane(index - 1, c); };
        if (index != 0 && repeats(0) && repeats(1) && repeats(2)) {
            endpoints[index] = endpoints[index - 1];
        } else {
            last_error = fitter.fit(band, index, endpoints[index]);
        }
        error += last_error;
    }
    return error;
}

}  // namespace
}  // namespace galley::texture::etc1s::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace galley::texture::etc1s {

HWY_EXPORT(fit_band);

std::uint64_t fit_blocks(const Band& band, const Metric& metric, std::span<ktx::Etc1sEndpoint> endpoints) {
    return HWY_DYNAMIC_DISPATCH(fit_band)(band, metric, endpoints);
}

}  // namespace galley::texture::etc1s
#endif
