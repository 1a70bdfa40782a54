// Both codebooks are seeded by clustering. Each round then codes the blocks with them, and refits them to the blocks
// that chose each entry. The early rounds of a large texture see only some of its bands.
#include "galley/texture/etc1s_encoder.hpp"

#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <cmath>
#include <optional>

#include "etc1s/band_coder.hpp"
#include "etc1s/cutout.hpp"
#include "etc1s/endpoints.hpp"
#include "etc1s/selectors.hpp"
#include "galley/core/codes.hpp"
#include "run_apart.hpp"

namespace galley::texture {
namespace {

using namespace etc1s;

/// A new selector has its place in the codebook to pay for, and a long code.
constexpr double bits_worth_a_selector = 48;

/// Room for those that are added after the last round.
constexpr std::size_t reserved_entries = 2 + grey_endpoint_count;

/// What the options come to.
struct Plan {
    Plan(const Etc1sOptions& options, std::size_t blocks) {
        // Powers of two with straight lines between, which are the same on every processor.
        const auto doubling_every = [&](double steps) {
            const double doublings = (options.quality - 128) / steps;
            return std::ldexp(1 + doublings - std::floor(doublings), static_cast<int>(std::floor(doublings)));
        };
        const auto entries = [&](double usual) {
            return std::min({static_cast<std::size_t>(usual * doubling_every(50)), blocks + 8,
                             ktx::max_etc1s_codebook - reserved_entries});
        };
        endpoints = entries(2400);
        selectors = entries(2600);
        bit_price = 0.042 / doubling_every(32);
        rounds = std::array{2, 3, 6}[std::to_underlying(options.effort)];
        training_blocks = 32 * selectors;
    }

    std::size_t endpoints = 0;
    std::size_t selectors = 0;
    /// What a bit is worth, as a part of a block's mean error.
    double bit_price = 0;
    int rounds = 0;
    std::size_t training_blocks = 0;
};

/// Bands from all over the texture, with about `wanted` blocks in all.
std::vector<Band> sample_bands(std::span<const Band> bands, std::size_t total, std::size_t wanted) {
    std::vector<Band> sample;
    std::size_t taken = 0;
    for (const Band& band : bands) {
        if (taken * total > (band.first + band.size() / 2) * wanted) continue;
        sample.push_back(band);
        taken += band.size();
    }
    return sample;
}

Tally code_bands(const Round& round, std::span<const Band> bands, Coding& coding, const std::stop_token& stop) {
    tbb::enumerable_thread_specific<Tally> tallies([&] { return Tally(coding); });
    tbb::parallel_for(std::size_t{0}, bands.size(), [&](std::size_t i) {
        Tally& tally = tallies.local();
        if (!stop.stop_requested()) code_band(round, bands[i], coding.blocks_of(bands[i]), tally);
    });
    Tally total = std::move(*tallies.begin());
    std::for_each(std::next(tallies.begin()), tallies.end(), [&](const Tally& tally) { total.include(tally); });
    return total;
}

/// Over the texels that lie inside the image.
std::uint64_t block_error(const Band& band, std::size_t index, const Coding& coding) {
    const auto [width, height] = band.extent_of(index);
    const ktx::Etc1sBlock block = coding.blocks[band.first + index];
    const ktx::Etc1sEndpoint& endpoint = coding.endpoints[block.endpoint].value;
    const ktx::Etc1sSelector selector = coding.selectors[block.selector];
    int error = 0;
    for (std::size_t c = 0; c < (band.grey ? 1u : 3u); ++c) {
        const std::array values{endpoint.value(c, 0), endpoint.value(c, 1), endpoint.value(c, 2), endpoint.value(c, 3)};
        for (std::size_t y = 0; y < height; ++y) {
            for (std::size_t i = 4 * y; i < 4 * y + width; ++i) {
                const int difference = values[selector >> 2 * i & 3] - band.plane(index, c)[i];
                error += difference * difference;
            }
        }
    }
    return error;
}

/// What is wholly clear or opaque must stay so, whatever bits a near miss would save.
void make_extremes_exact(std::span<const Band> bands, Coding& coding) {
    const auto endpoint = static_cast<std::uint16_t>(coding.endpoints.size());
    const auto selector = static_cast<std::uint16_t>(coding.selectors.size());
    coding.endpoints.insert(coding.endpoints.end(), {{.grey = true}, {.grey = true, .value = {.color = {31, 31, 31}}}});
    coding.selectors.insert(coding.selectors.end(), {0, 0xFFFFFFFF});
    for (const Band& band : bands) {
        for (std::size_t index = 0; band.grey && index < band.size(); ++index) {
            const Plane& plane = band.plane(index, 0);
            const bool extreme = (plane[0] == 0 || plane[0] == 255) && std::ranges::count(plane, plane[0]) == 16;
            if (!extreme || block_error(band, index, coding) == 0) continue;
            const int full = plane[0] / 255;
            coding.blocks[band.first + index] = {.endpoint = static_cast<std::uint16_t>(endpoint + full),
                                                 .selector = static_cast<std::uint16_t>(selector + full)};
        }
    }
}

std::uint64_t top_level_error(std::span<const Band> bands, const Coding& coding) {
    std::atomic<std::uint64_t> total = 0;
    tbb::parallel_for(std::size_t{0}, bands.size(), [&](std::size_t i) {
        const Band& band = bands[i];
        std::uint64_t error = 0;
        for (std::size_t index = 0; band.level == 0 && index < band.size(); ++index) {
            error += block_error(band, index, coding);
        }
        total += error;
    });
    return total;
}

Result<Coding> find_coding(std::span<const Band> bands, const Etc1sOptions& options, const std::stop_token& stop) {
    const Metric metric(options.metric);
    const std::size_t blocks = bands.back().first + bands.back().size();
    const Plan plan(options, blocks);
    const std::vector<Band> training = sample_bands(bands, blocks, plan.training_blocks);

    Coding coding;
    const double bit_price = plan.bit_price * seed_endpoints(bands, metric, plan.endpoints, coding);
    seed_selectors(bands, metric, plan.selectors, coding);
    std::optional<Tally> tally;
    for (int remaining = plan.rounds; remaining-- > 0;) {
        prune_endpoints(coding);
        const Rates rates(training, coding, tally ? &*tally : nullptr);
        tally = code_bands(Round(coding, metric, rates, bit_price), remaining == 0 ? bands : training, coding, stop);
        if (stop.stop_requested()) return fail(codes::cancelled, "cancelled");
        refit_endpoints(*tally, metric, coding);
        refit_selectors(*tally, coding);
        if (remaining != 0) replace_idle_selectors(*tally, bits_worth_a_selector * bit_price, coding);
    }
    make_extremes_exact(bands, coding);
    if (options.alpha_cutoff != 0) keep_coverage(bands, options.alpha_cutoff, coding);
    prune_endpoints(coding);
    prune_selectors(coding);
    return coding;
}

Result<EncodedEtc1s> encode(std::unique_ptr<Source> source, const Etc1sOptions& options, const std::stop_token& stop) {
    const ktx::Layout layout = source->layout();
    const std::vector<Band> bands = source->bands();
    GALLEY_TRY_ASSIGN(const Coding coding, find_coding(bands, options, stop));
    const std::uint64_t error = top_level_error(bands, coding);
    // The file's symbols take the texels' room.
    source.reset();
    ktx::Etc1sCodebooks codebooks{.selectors = coding.selectors};
    for (const Endpoint& endpoint : coding.endpoints) codebooks.endpoints.push_back(endpoint.value);
    return EncodedEtc1s{
        .ktx2 = ktx::write_etc1s(layout, codebooks, coding.blocks), .layout = layout, .squared_error = error};
}

}  // namespace

struct Etc1sEncoder::State {
    std::unique_ptr<Source> source;
    Etc1sOptions options;
};

Etc1sEncoder::Etc1sEncoder(const ktx::Layout& layout, const Etc1sOptions& options)
    : state_(std::make_unique<State>(std::make_unique<Source>(layout), options)) {}

Etc1sEncoder::~Etc1sEncoder() = default;

void Etc1sEncoder::set_rows(std::uint32_t level, std::uint32_t image, std::uint32_t first_row, const PixelView& rows) {
    state_->source->set_rows(level, image, first_row, rows);
}

Result<EncodedEtc1s> Etc1sEncoder::finish(const std::stop_token& stop) && {
    Result<EncodedEtc1s> encoded;
    run_apart([&] { encoded = encode(std::move(state_->source), state_->options, stop); });
    return encoded;
}

std::uint64_t Etc1sEncoder::estimate_peak_bytes(const ktx::Layout& layout, const Etc1sOptions& options) {
    const std::size_t blocks = Source::block_count(layout);
    const std::size_t slices = ktx::etc1s_slice_count(layout.channels);
    const std::size_t planes = layout.channels == ktx::BasisChannels::rrr ? 1 : 2 + slices;
    // Beside its choices, a block has first its texels and then its symbols.
    constexpr std::size_t symbol_bytes = 28;
    const std::size_t per_block =
        slices * sizeof(ktx::Etc1sBlock) + std::max(planes * sizeof(Plane), slices * symbol_bytes);
    // The table that counts endpoints, and each selector's samples.
    const Plan plan(options, blocks * slices);
    const std::size_t seeding = (4 << 20) + 2048 * plan.selectors;
    const std::size_t tally =
        plan.endpoints * sizeof(SelectorSums<std::int64_t>) + plan.selectors * sizeof(TexelErrors);
    return blocks * per_block + seeding + (tbb::this_task_arena::max_concurrency() + 1) * tally;
}

}  // namespace galley::texture
