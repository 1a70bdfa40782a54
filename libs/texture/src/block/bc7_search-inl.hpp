// Decides what to try on each block, and keeps every lane busy while trying it.
//
// All blocks are encoded in mode 6. Those whose error stays high go on to planning passes, which
// predict the other modes' errors and queue a trial for each that promises less. A queue runs when
// it fills a vector, so a mode that few blocks want costs only as much as those blocks.
#if defined(GALLEY_TEXTURE_BLOCK_BC7_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_BC7_SEARCH_INL
#undef GALLEY_TEXTURE_BLOCK_BC7_SEARCH_INL
#else
#define GALLEY_TEXTURE_BLOCK_BC7_SEARCH_INL
#endif

#include <algorithm>
#include <utility>

#include "block/bc7_predict-inl.hpp"
#include "block/bc7_presets.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

inline constexpr std::size_t chunk_capacity = 512;

/// Places in a chunk. There is room to round the list up to whole vectors.
struct BlockList {
    std::array<std::uint32_t, chunk_capacity + lane_count> items;
    std::size_t size = 0;

    [[nodiscard]] std::span<const std::uint32_t> view() const { return std::span(items).first(size); }

    HWY_INLINE void add_if(bool wanted, std::size_t item) {
        items[size] = static_cast<std::uint32_t>(item);
        size += wanted ? 1 : 0;
    }

    HWY_INLINE void add_if(hn::Mask<decltype(bits_tag)> wanted, Bits some) {
        size += hn::CompressStore(some, wanted, bits_tag, &items[size]);
    }
};

/// Encodes the listed blocks of a chunk, which are all fitted in the same number of channels.
template <std::size_t Channels>
class Bc7Search {
public:
    Bc7Search(std::span<const Tile> tiles, std::span<std::byte> blocks, Quality quality)
        : tiles_(tiles), blocks_(blocks), preset_(bc7_preset(quality, Channels)), effort_(&preset_.effort) {}

    /// Returns the blocks' squared error.
    std::uint64_t run(std::span<const std::uint32_t> items) {
        if (items.empty()) return 0;
        records_.fill(UINT32_MAX);
        if (!preset_.polish_passes.empty()) {
            for (auto& records : layout_records_) records.fill(UINT32_MAX);
        }
        run_pass(items, [&](const Batch& batch) HWY_ATTR { start(batch); });
        for (const SubsetPass& pass : preset_.subset_passes) try_subsets(items, pass);
        for (const PolishPass& pass : preset_.polish_passes) polish(items, pass);

        std::uint64_t error = 0;
        for (const std::uint32_t block : items) error += records_[block] >> error_shift;
        return error;
    }

private:
    // A block's record is its best trial so far: error, layout and variant, from the top bit down.
    // The lowest record wins, so ties do not depend on the order in which queues happen to run.
    static constexpr int error_shift = 10;
    static constexpr int layout_shift = 6;

    /// A trial is a block's place in the chunk, with the variant above it.
    static constexpr int variant_shift = 16;

    struct Queue {
        std::array<std::uint32_t, 2 * lane_count> trials;
        std::size_t size = 0;
    };

    /// A vector's worth of blocks. Lanes beyond `count` repeat the first block.
    struct Batch {
        Texels<Channels> texels;
        Bits items;
        std::array<std::uint32_t, lane_count> blocks;
        std::size_t count;
    };

    [[nodiscard]] HWY_INLINE Batch load(std::span<const std::uint32_t> items) const {
        const Bits padded =
            hn::IfThenElse(hn::FirstN(bits_tag, items.size()), hn::LoadU(bits_tag, items.data()), bits(items[0]));
        std::array<std::uint32_t, lane_count> blocks;
        hn::StoreU(padded & bits((1U << variant_shift) - 1), bits_tag, blocks.data());
        TilePointers tiles;
        for (std::size_t lane = 0; lane < lane_count; ++lane) tiles[lane] = &tiles_[blocks[lane]];
        return {load_texels<Channels>(tiles), padded, blocks, items.size()};
    }

    [[nodiscard]] HWY_INLINE Bits records_of(const Batch& batch) const {
        return hn::GatherIndex(bits_tag, records_.data(), as_int(hn::LoadU(bits_tag, batch.blocks.data())));
    }

    template <class Pass>
    void run_pass(std::span<const std::uint32_t> items, const Pass& pass) {
        for (std::size_t first = 0; first < items.size(); first += lane_count) {
            pass(load(items.subspan(first, std::min(lane_count, items.size() - first))));
        }
        drain_queues();
    }

    void try_subsets(std::span<const std::uint32_t> items, const SubsetPass& pass) {
        if (Channels == 4 && pass.subsets == 3) return;  // No such mode has alpha.
        BlockList list;
        for (const std::uint32_t block : items) {
            list.add_if(std::cmp_greater(records_[block] >> error_shift, pass.gate.floor), block);
        }
        if (pass.subsets == 2) {
            run_pass(list.view(), [&](const Batch& batch) HWY_ATTR { plan_subsets<2>(batch, pass); });
        } else if constexpr (Channels < 4) {
            run_pass(list.view(), [&](const Batch& batch) HWY_ATTR { plan_subsets<3>(batch, pass); });
        }
    }

    /// Encodes in mode 6, and plans modes 4 and 5 from the same moments.
    void start(const Batch& batch) {
        const Moments<Channels> moments = moments_of(batch.texels, AllTexels{});
        const Encoded encoded = encode_single_line(batch.texels, moments, *effort_);
        keep_if_better(batch, Layout::mode6, bits(0), encoded);
        if constexpr (Channels > 1) plan_dual_planes(batch, moments, encoded.error);
    }

    HWY_INLINE void plan_dual_planes(const Batch& batch, const Moments<Channels>& moments, Int so_far) {
        const auto open = so_far > ints(preset_.dual_plane.floor);
        if (hn::AllFalse(int_tag, open)) return;
        const Real limit = to_real(hn::IfThenElseZero(open, so_far)) * reals(preset_.dual_plane.ratio);
        auto shortlist = Shortlist::empty(preset_.dual_plane_trials);
        predict_dual_planes(batch.texels, moments, [&](std::size_t layout, int rotation, Real error) HWY_ATTR {
            shortlist.enter({error, ints(static_cast<int>(4 * layout) + rotation)});
        });
        for (const Scored& place : shortlist.places()) {
            for (std::uint32_t i = 0; i < dual_plane_layouts.size(); ++i) {
                const auto chosen = hn::ShiftRight<2>(place.number()) == bits(i);
                queue(dual_plane_layouts[i], batch, place.number() & bits(3),
                      hn::And(hn::RebindMask(real_tag, chosen), place.score() < limit));
            }
        }
    }

    /// The modes with this many subsets: one with 2-bit indices, and if there is one, another that
    /// spends bits of its endpoints on 3-bit indices.
    template <std::size_t Subsets>
    static constexpr auto subset_layouts() {
        if constexpr (Channels == 4) {
            return std::array{Layout::mode7};
        } else {
            return Subsets == 2 ? std::array{Layout::mode3, Layout::mode1} : std::array{Layout::mode2, Layout::mode0};
        }
    }

    template <std::size_t Subsets>
    void plan_subsets(const Batch& batch, const SubsetPass& pass) {
        constexpr auto layouts = subset_layouts<Subsets>();
        std::array<Shortlist, layouts.size()> shortlists;
        for (Shortlist& shortlist : shortlists) {
            shortlist = Shortlist::empty(std::max<std::size_t>(pass.trials_per_mode, 1));
        }
        const auto enter = [&](std::size_t i, const Spread& spread, Int partition) HWY_ATTR {
            const Real error = predict_error(spread, color_format(layouts[i]), Subsets, Channels);
            shortlists[i].enter({Channels == 1 ? error * reals(3) : error, partition});
        };
        if (Subsets == 2 && pass.partitions == 0) {
            const Moments<Channels> moments = moments_of(batch.texels, AllTexels{});
            const Bits partition = most_contrasting_partition(batch.texels, moments);
            const Spread spread = spread_within(batch.texels, moments, look_up_partitions<2>(partition).members[1]);
            for (std::size_t i = 0; i < layouts.size(); ++i) enter(i, spread, as_int(partition));
        } else {
            std::array<Spread, 64> spreads;
            spreads_of_partitions<Subsets>(batch.texels, std::span(spreads).first(pass.partitions));
            for (std::size_t i = 0; i < layouts.size(); ++i) {
                const int count = std::min(static_cast<int>(pass.partitions), 1 << mode_of(layouts[i]).partition_bits);
                for (int number = 0; number < count; ++number) enter(i, spreads[number], ints(number));
            }
        }

        const Real limit = to_real(as_int(hn::ShiftRight<error_shift>(records_of(batch)))) * reals(pass.gate.ratio);
        for (std::size_t i = 0; i < layouts.size(); ++i) {
            const Real rival =
                pass.trials_per_mode == 0 ? shortlists[layouts.size() - 1 - i].places()[0].score() : limit;
            for (const Scored& place : shortlists[i].places()) {
                queue(layouts[i], batch, place.number(), place.score() <= hn::Min(limit, rival));
            }
        }
    }

    void polish(std::span<const std::uint32_t> items, const PolishPass& pass) {
        effort_ = &pass.effort;
        for (const std::uint32_t block : items) {
            const auto error = static_cast<int>(records_[block] >> error_shift);
            if (error <= pass.floor || error > pass.ceiling) continue;
            const auto limit = static_cast<std::uint32_t>(static_cast<float>(error) * pass.ratio);
            for (std::size_t i = 0; i < layout_count; ++i) {
                const std::uint32_t record = layout_records_[i][block];
                if (record == UINT32_MAX || record >> error_shift > limit) continue;
                Queue& waiting = queues_[i];
                waiting.trials[waiting.size++] = block | ((record & 63) << variant_shift);
                if (waiting.size == lane_count) run_trials(static_cast<Layout>(i));
            }
        }
        drain_queues();
    }

    HWY_INLINE void queue(Layout layout, const Batch& batch, Bits variant, hn::Mask<decltype(real_tag)> wanted) {
        Queue& waiting = queues_[std::to_underlying(layout)];
        waiting.size += hn::CompressStore(batch.items | hn::ShiftLeft<variant_shift>(variant),
                                          hn::And(hn::RebindMask(bits_tag, wanted), hn::FirstN(bits_tag, batch.count)),
                                          bits_tag, &waiting.trials[waiting.size]);
        if (waiting.size >= lane_count) run_trials(layout);
    }

    void drain_queues() {
        for (std::size_t i = 0; i < layout_count; ++i) {
            if (queues_[i].size != 0) run_trials(static_cast<Layout>(i));
        }
    }

    /// Takes up to a vector's worth of trials off the end of a queue and makes them.
    HWY_NOINLINE void run_trials(Layout layout) {
        Queue& waiting = queues_[std::to_underlying(layout)];
        const std::size_t count = std::min(waiting.size, lane_count);
        waiting.size -= count;
        const Batch batch = load(std::span(waiting.trials).subspan(waiting.size, count));
        const Bits variant = hn::ShiftRight<variant_shift>(batch.items);
        keep_if_better(batch, layout, variant, encode_as(layout, batch.texels, variant, *effort_));
    }

    HWY_INLINE void keep_if_better(const Batch& batch, Layout layout, Bits variant, const Encoded& encoded) {
        std::array<std::uint32_t, lane_count> records;
        hn::StoreU(hn::ShiftLeft<error_shift>(as_bits(encoded.error)) |
                       bits(std::to_underlying(layout) << layout_shift) | variant,
                   bits_tag, records.data());
        const StoredBlocks stored(encoded.words);
        // Losers are written to a spare block, since a branch here would be a coin toss.
        std::array<std::byte, 16> spare;
        HWY_UNROLL(16)
        for (std::size_t lane = 0; lane < lane_count; ++lane) {
            const std::size_t block = batch.blocks[lane];
            const std::array targets{spare.data(), &blocks_[16 * block]};
            stored.copy(lane, targets[records[lane] < records_[block] ? 1 : 0]);
            records_[block] = std::min(records_[block], records[lane]);
        }
        if (preset_.polish_passes.empty()) return;
        for (std::size_t lane = 0; lane < batch.count; ++lane) {
            std::uint32_t& record = layout_records_[std::to_underlying(layout)][batch.blocks[lane]];
            record = std::min(record, records[lane]);
        }
    }

    std::span<const Tile> tiles_;
    std::span<std::byte> blocks_;
    const Bc7Preset& preset_;
    const Effort* effort_;
    std::array<std::uint32_t, chunk_capacity> records_;
    /// Kept only if they will be polished.
    std::array<std::array<std::uint32_t, chunk_capacity>, layout_count> layout_records_;
    std::array<Queue, layout_count> queues_;
};

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
