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

#include "block/bc7_predict-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

/// A kind of trial is planned for blocks whose squared error is above `floor`, and made if its
/// predicted error is below `ratio` times that.
struct Gate {
    int floor;
    float ratio;
};

struct Bc7Preset {
    Gate dual_plane;
    Gate two_subsets;
    Gate three_subsets;
    /// Whether to predict every partition and try several, instead of one of each kind.
    bool thorough;
    Effort trial;
    /// If it has starts, each block's best trial is made again with this effort.
    Effort polish;
};

inline constexpr std::size_t chunk_capacity = 512;

/// Places in a chunk. There is room to round the list up to whole vectors.
struct BlockList {
    std::array<std::uint32_t, chunk_capacity + lane_count> items;
    std::size_t size = 0;

    HWY_INLINE void add_if(bool wanted, std::size_t item) {
        items[size] = static_cast<std::uint32_t>(item);
        size += wanted ? 1 : 0;
    }
};

/// Encodes the listed blocks of a chunk, which are all opaque (3 channels) or all not (4).
template <std::size_t Channels>
class Bc7Search {
public:
    Bc7Search(std::span<const Tile> tiles, std::span<std::byte> blocks, const Bc7Preset& preset)
        : tiles_(tiles), blocks_(blocks), preset_(preset), effort_(&preset.trial) {}

    /// Returns the blocks' squared error.
    std::uint64_t run(BlockList& list) {
        const std::span items = std::span(list.items).first(list.size);
        for (const std::uint32_t block : items) records_[block] = UINT32_MAX;
        run_pass(list, &Bc7Search::start);
        run_pass_above(preset_.two_subsets.floor, items, &Bc7Search::plan_subsets<2>);
        if constexpr (Channels == 3) run_pass_above(preset_.three_subsets.floor, items, &Bc7Search::plan_subsets<3>);
        if (!preset_.polish.starts.empty()) polish(items);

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

    using Pass = void (Bc7Search::*)(const Batch&);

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

    void run_pass(const BlockList& list, Pass pass) {
        for (std::size_t first = 0; first < list.size; first += lane_count) {
            (this->*pass)(load(std::span(list.items).subspan(first, std::min(lane_count, list.size - first))));
        }
        drain_queues();
    }

    void run_pass_above(int floor, std::span<const std::uint32_t> items, Pass pass) {
        if (floor == INT32_MAX) return;
        BlockList list;
        for (const std::uint32_t block : items)
            list.add_if(std::cmp_greater(records_[block] >> error_shift, floor), block);
        run_pass(list, pass);
    }

    /// Encodes in mode 6, and plans modes 4 and 5 from the same moments.
    void start(const Batch& batch) {
        const Moments<Channels> moments = moments_of(batch.texels, AllTexels{});
        const Encoded encoded = encode_single_line(batch.texels, moments, *effort_);
        keep_if_better(batch, Layout::mode6, bits(0), encoded);

        const auto open = encoded.error > ints(preset_.dual_plane.floor);
        if (hn::AllFalse(int_tag, open)) return;
        const Real limit = to_real(hn::IfThenElseZero(open, encoded.error)) * reals(preset_.dual_plane.ratio);
        auto shortlist = Shortlist<4>::empty();
        predict_dual_planes(scatter_of(moments), [&](std::size_t layout, int rotation, Real error) HWY_ATTR {
            shortlist.enter({error, ints(static_cast<int>(4 * layout) + rotation)});
        });
        for (const Scored& place : std::span(shortlist.places).first(preset_.thorough ? 4 : 1)) {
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
    void plan_subsets(const Batch& batch) {
        const Gate& gate = Subsets == 2 ? preset_.two_subsets : preset_.three_subsets;
        const Real limit = to_real(as_int(hn::ShiftRight<error_shift>(records_of(batch)))) * reals(gate.ratio);
        const Moments<Channels> moments = moments_of(batch.texels, AllTexels{});
        if (preset_.thorough) {
            plan_from_all_partitions<Subsets>(batch, moments, limit);
        } else {
            plan_from_contrast<Subsets>(batch, moments, limit);
        }
    }

    template <std::size_t Subsets>
    HWY_INLINE void plan_from_contrast(const Batch& batch, const Moments<Channels>& moments, Real limit) {
        constexpr auto layouts = subset_layouts<Subsets>();
        const Bits partition = most_contrasting_partition<Subsets>(batch.texels, moments);
        const Spread spread = spread_within(batch.texels, moments, look_up_partitions<Subsets>(partition).members);
        auto best = Shortlist<1>::empty();
        for (std::size_t i = 0; i < layouts.size(); ++i) {
            const auto stored = as_int(partition) < ints(1 << mode_of(layouts[i]).partition_bits);
            const Real error = predict_error(spread, color_format(layouts[i]), Subsets, Channels);
            best.enter(
                {hn::IfThenElse(hn::RebindMask(real_tag, stored), error, reals(1e30f)), ints(static_cast<int>(i))});
        }
        for (std::uint32_t i = 0; i < layouts.size(); ++i) {
            const auto chosen = hn::RebindMask(real_tag, best.places[0].number() == bits(i));
            queue(layouts[i], batch, partition, hn::And(chosen, best.places[0].score() < limit));
        }
    }

    template <std::size_t Subsets>
    HWY_INLINE void plan_from_all_partitions(const Batch& batch, const Moments<Channels>& moments, Real limit) {
        constexpr auto layouts = subset_layouts<Subsets>();
        std::array<Shortlist<8>, layouts.size()> shortlists;
        for (auto& shortlist : shortlists) shortlist = Shortlist<8>::empty();
        for (int number = 0; number < 64; ++number) {
            std::array<Bits, Subsets> members;
            for (std::size_t s = 0; s < Subsets; ++s) members[s] = bits(ktx::bc7_partition(Subsets, number).members[s]);
            const Spread spread = spread_within(batch.texels, moments, members);
            for (std::size_t i = 0; i < layouts.size(); ++i) {
                if (number >= 1 << mode_of(layouts[i]).partition_bits) continue;
                shortlists[i].enter({predict_error(spread, color_format(layouts[i]), Subsets, Channels), ints(number)});
            }
        }
        for (std::size_t i = 0; i < layouts.size(); ++i) {
            for (const Scored& place : std::span(shortlists[i].places).first(Subsets == 2 ? 4 : 2))
                queue(layouts[i], batch, place.number(), place.score() < limit);
        }
    }

    void polish(std::span<const std::uint32_t> items) {
        effort_ = &preset_.polish;
        for (const std::uint32_t block : items) {
            const std::uint32_t record = records_[block];
            if (record >> error_shift == 0) continue;
            const auto layout = static_cast<Layout>((record >> layout_shift) & 15);
            Queue& waiting = queues_[std::to_underlying(layout)];
            waiting.trials[waiting.size++] = block | ((record & 63) << variant_shift);
            if (waiting.size == lane_count) run_trials(layout);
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
    }

    std::span<const Tile> tiles_;
    std::span<std::byte> blocks_;
    const Bc7Preset& preset_;
    const Effort* effort_;
    std::array<std::uint32_t, chunk_capacity> records_;
    std::array<Queue, layout_count> queues_;
};

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
