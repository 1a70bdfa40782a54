#include "etc1s/cutout.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <optional>

namespace galley::texture::etc1s {
namespace {

/// An endpoint's four values of grey.
using Greys = std::array<int, 4>;

Greys greys_of(const ktx::Etc1sEndpoint& endpoint) {
    return {endpoint.value(0, 0), endpoint.value(0, 1), endpoint.value(0, 2), endpoint.value(0, 3)};
}

/// The texels of a block that lie inside its image, by their selector values.
class Groups {
public:
    Groups(const Band& band, std::size_t index, const Coding& coding, int cutoff) : cutoff_(cutoff) {
        const ktx::Etc1sSelector selector = coding.selectors[coding.blocks[band.first + index].selector];
        const auto [width, height] = band.extent_of(index);
        for (std::size_t i = 0; i < 4 * height; ++i) {
            if (i % 4 >= width) continue;
            const int alpha = band.plane(index, 0)[i];
            counts_[selector >> 2 * i & 3] += 1;
            sums_[selector >> 2 * i & 3] += alpha;
            passing_ += alpha >= cutoff ? 1 : 0;
        }
    }

    /// How many more texels pass than in the source.
    [[nodiscard]] int excess(const Greys& greys) const {
        int count = -passing_;
        for (std::size_t s = 0; s < 4; ++s) count += greys[s] >= cutoff_ ? counts_[s] : 0;
        return count;
    }

    /// Whether each texel stays on its side of the cut-off in a format with four evenly spaced values, such as BC7.
    [[nodiscard]] bool survives_transcoding(const Greys& greys) const {
        int low = 255;
        int high = 0;
        for (std::size_t s = 0; s < 4; ++s) {
            if (counts_[s] == 0) continue;
            low = std::min(low, greys[s]);
            high = greys[s];
        }
        for (std::size_t s = 0; s < 4 && low != high; ++s) {
            const int step = (6 * (greys[s] - low) + high - low) / (2 * (high - low));
            const int spaced = low + step * (high - low) / 3;
            if (counts_[s] != 0 && (spaced >= cutoff_) != (greys[s] >= cutoff_)) return false;
        }
        return true;
    }

    /// Less the squares of the texels.
    [[nodiscard]] int error(const Greys& greys) const {
        int total = 0;
        for (std::size_t s = 0; s < 4; ++s) total += greys[s] * (greys[s] * counts_[s] - 2 * sums_[s]);
        return total;
    }

private:
    int cutoff_;
    int passing_ = 0;
    std::array<int, 4> counts_{};
    std::array<int, 4> sums_{};
};

/// Another endpoint for a block.
struct Remedy {
    /// The error that it adds for each texel that it takes across the cut-off.
    float price = 0;
    std::size_t block = 0;
    int texels = 0;
    std::uint16_t endpoint = 0;

    friend auto operator<=>(const Remedy&, const Remedy&) = default;
};

class SliceRepair {
public:
    /// The grey endpoints are the codebook's last.
    SliceRepair(std::span<const Band> bands, int cutoff, Coding& coding)
        : bands_(bands), cutoff_(cutoff), coding_(coding), first_grey_(coding.endpoints.size() - grey_endpoint_count) {
        for (std::size_t i = 0; i < greys_.size(); ++i) greys_[i] = greys_of(coding.endpoints[first_grey_ + i].value);
    }

    void run() {
        std::int64_t excess = 0;
        std::int64_t texels = 0;
        for (const Band& band : bands_) {
            texels += std::int64_t{band.width} * band.height;
            for (std::size_t index = 0; index < band.size(); ++index) {
                make_transcodable(band, index);
                excess += Groups(band, index, coding_, cutoff_).excess(current(band, index));
            }
        }
        if (std::abs(excess) <= texels / 200) return;
        std::int64_t left = std::abs(excess);
        for (const Remedy& remedy : remedies(excess > 0 ? 1 : -1)) {
            if (remedy.texels >= 2 * left) continue;
            coding_.blocks[remedy.block].endpoint = remedy.endpoint;
            left -= remedy.texels;
            if (left <= texels / 200) return;
        }
    }

private:
    [[nodiscard]] Greys current(const Band& band, std::size_t index) const {
        return greys_of(coding_.endpoints[coding_.blocks[band.first + index].endpoint].value);
    }

    void make_transcodable(const Band& band, std::size_t index) {
        const Groups groups(band, index, coding_, cutoff_);
        if (groups.survives_transcoding(current(band, index))) return;
        const Greys& best = *std::ranges::min_element(greys_, {}, [&](const Greys& greys) {
            return groups.survives_transcoding(greys) ? groups.error(greys) : std::numeric_limits<int>::max();
        });
        coding_.blocks[band.first + index].endpoint = static_cast<std::uint16_t>(first_grey_ + (&best - greys_.data()));
    }

    /// The cheapest first. `sign` is that of the slice's excess.
    [[nodiscard]] std::vector<Remedy> remedies(int sign) const {
        std::vector<std::vector<Remedy>> of_band(bands_.size());
        tbb::parallel_for(std::size_t{0}, bands_.size(), [&](std::size_t i) {
            for (std::size_t index = 0; index < bands_[i].size(); ++index) {
                if (const auto remedy = best_remedy(bands_[i], index, sign)) of_band[i].push_back(*remedy);
            }
        });
        std::vector<Remedy> all;
        for (const std::vector<Remedy>& some : of_band) all.append_range(some);
        std::ranges::sort(all);
        return all;
    }

    [[nodiscard]] std::optional<Remedy> best_remedy(const Band& band, std::size_t index, int sign) const {
        const Groups groups(band, index, coding_, cutoff_);
        const int excess = groups.excess(current(band, index));
        const int error = groups.error(current(band, index));
        std::optional<Remedy> best;
        for (std::size_t i = 0; sign * excess > 0 && i < greys_.size(); ++i) {
            const int texels = sign * (excess - groups.excess(greys_[i]));
            if (texels <= 0 || !groups.survives_transcoding(greys_[i])) continue;
            const Remedy remedy{
                .price = static_cast<float>(groups.error(greys_[i]) - error) / static_cast<float>(texels),
                .block = band.first + index,
                .texels = texels,
                .endpoint = static_cast<std::uint16_t>(first_grey_ + i)};
            if (!best || remedy < *best) best = remedy;
        }
        return best;
    }

    std::span<const Band> bands_;
    int cutoff_;
    Coding& coding_;
    std::size_t first_grey_;
    std::array<Greys, grey_endpoint_count> greys_{};
};

}  // namespace

void keep_coverage(std::span<const Band> bands, std::uint8_t cutoff, Coding& coding) {
    for (std::size_t i = 0; i < grey_endpoint_count; ++i) {
        const auto level = static_cast<std::uint8_t>(i % 32);
        coding.endpoints.push_back(
            {.grey = true, .value = {.color = {level, level, level}, .table = static_cast<std::uint8_t>(i / 32)}});
    }
    // Slices of colour lie between those of alpha.
    for (auto first = bands.begin(); first != bands.end();) {
        const auto end = std::ranges::find(first, bands.end(), !first->grey, &Band::grey);
        if (first->grey) SliceRepair({first, end}, cutoff, coding).run();
        first = end;
    }
}

}  // namespace galley::texture::etc1s
