// Decides what to try on each block, and keeps every lane busy while trying it.
//
// All blocks are encoded in the menu's first mode. Those whose error stays high go on to planning passes, which
// predict the other modes' errors and queue a trial for each that promises less. A queue runs when
// it fills a vector, so a mode that few blocks want costs only as much as those blocks.
#if defined(GALLEY_TEXTURE_BLOCK_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GALLEY_TEXTURE_BLOCK_SEARCH_INL
#undef GALLEY_TEXTURE_BLOCK_SEARCH_INL
#else
#define GALLEY_TEXTURE_BLOCK_SEARCH_INL
#endif

#include <algorithm>
#include <utility>

#include "block/chunk-inl.hpp"
#include "block/predict-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::HWY_NAMESPACE {

/// Encodes the listed blocks of a chunk, which are all of one kind. `Modes` is as `Bc7Modes`.
template <class Modes>
class BlockSearch {
public:
    BlockSearch(std::span<const Tile> tiles, std::span<std::byte> blocks, const Modes& modes,
                const SearchPreset& preset)
        : tiles_(tiles), blocks_(blocks), modes_(modes), preset_(preset), effort_(&preset.effort) {}

    /// Returns the sum of the errors that `Modes` gave for the blocks that were kept.
    std::uint64_t run(std::span<const std::uint32_t> items) {
        if (items.empty()) return 0;
        records_.fill(UINT32_MAX);
        if (!preset_.polish_passes.empty()) {
            for (auto& records : mode_records_) records.fill(UINT32_MAX);
        }
        run_pass(items, [&](const Batch& batch) HWY_ATTR { start(batch); });
        for (const SubsetPass& pass : preset_.subset_passes) try_subsets(items, pass);
        for (const PolishPass& pass : preset_.polish_passes) polish(items, pass);

        std::uint64_t error = 0;
        for (const std::uint32_t block : items) error += records_[block] >> error_shift;
        return error;
    }

private:
    static constexpr std::size_t channels = Modes::channels;
    static constexpr std::size_t longest_menu = 10;

    // A block's record is its best trial so far: error, place in the menu and variant, from the top bit down.
    // The lowest record wins, so ties do not depend on the order in which queues happen to run.
    static constexpr int error_shift = 10;
    static constexpr int place_shift = 6;

    /// A trial is a block's place in the chunk, with the variant above it.
    static constexpr int variant_shift = 16;

    struct Queue {
        std::array<std::uint32_t, 2 * lane_count> trials;
        std::size_t size = 0;
    };

    /// A vector's worth of blocks. Lanes beyond `count` repeat the first block.
    struct Batch {
        Texels<channels> texels;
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
        return {load_texels<channels>(tiles), padded, blocks, items.size()};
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

    [[nodiscard]] HWY_INLINE Menu menu() const { return modes_.menu(); }

    [[nodiscard]] bool offers(Shape shape) const { return std::ranges::contains(menu(), shape, &Candidate::shape); }

    /// The predicted error below which a trial is made; none is for blocks that `gate` holds back.
    static HWY_INLINE Real limit_of(Int error, const Gate& gate) {
        return to_real(hn::IfThenElseZero(error > ints(gate.floor), error)) * reals(gate.ratio);
    }

    /// Encodes in the first mode, and plans the others without subsets from the same moments.
    void start(const Batch& batch) {
        const Moments<channels> moments = moments_of(batch.texels, AllTexels{});
        const Encoded encoded = modes_.encode_line(menu()[0], batch.texels, moments, *effort_);
        keep_if_better(batch, 0, bits(0), encoded);
        const auto any_above = [&](const Gate& gate)
                                   HWY_ATTR { return !hn::AllFalse(int_tag, encoded.error > ints(gate.floor)); };
        if (any_above(preset_.other_lines)) plan_lines(batch, moments, limit_of(encoded.error, preset_.other_lines));
        if constexpr (channels > 1) {
            if (any_above(preset_.dual_plane)) {
                plan_dual_planes(batch, moments, limit_of(encoded.error, preset_.dual_plane));
            }
        }
    }

    HWY_NOINLINE void plan_lines(const Batch& batch, const Moments<channels>& moments, Real limit) {
        const Spread spread = spread_of(scatter_of(moments));
        for (std::size_t place = 1; place < menu().size(); ++place) {
            if (menu()[place].shape == Shape::one_line) {
                queue(place, batch, bits(0), menu()[place].predict(spread) < limit);
            }
        }
    }

    HWY_INLINE void plan_dual_planes(const Batch& batch, const Moments<channels>& moments, Real limit) {
        Shortlist shortlist;
        shortlist.reset(preset_.dual_plane_trials);
        rank_dual_planes(batch.texels, moments, menu(), shortlist);
        for (const Scored& entry : shortlist.places()) {
            for (std::uint32_t place = 0; place < menu().size(); ++place) {
                if (menu()[place].shape != Shape::dual_plane) continue;
                const auto chosen = hn::RebindMask(real_tag, hn::ShiftRight<2>(entry.number()) == bits(place));
                queue(place, batch, entry.number() & bits(3), hn::And(chosen, entry.score() < limit));
            }
        }
    }

    void try_subsets(std::span<const std::uint32_t> items, const SubsetPass& pass) {
        const Shape shape = pass.subsets == 2 ? Shape::two_subsets : Shape::three_subsets;
        if (!offers(shape)) return;
        BlockList list;
        for (const std::uint32_t block : items) {
            list.add_if(std::cmp_greater(records_[block] >> error_shift, pass.gate.floor), block);
        }
        run_pass(list.view(), [&](const Batch& batch) HWY_ATTR {
            Shortlists shortlists;
            for (std::size_t place = 0; place < menu().size(); ++place) {
                shortlists[place].reset(menu()[place].shape == shape ? std::max<std::size_t>(pass.trials_per_mode, 1)
                                                                     : 0);
            }
            if (pass.partitions == 0) {
                rank_by_contrast(batch, shortlists);
            } else if (shape == Shape::two_subsets) {
                rank_partitions<Modes::two_subsets>(batch, pass.partitions, shortlists);
            } else if constexpr (channels < 4) {
                rank_partitions<Modes::three_subsets>(batch, pass.partitions, shortlists);
            }
            queue_partitions(batch, pass, shortlists);
        });
    }

    /// For each place in the menu; without room for the modes that the pass is not about.
    using Shortlists = std::array<Shortlist, longest_menu>;

    HWY_INLINE void rank_by_contrast(const Batch& batch, Shortlists& shortlists) const {
        const Moments<channels> moments = moments_of(batch.texels, AllTexels{});
        const Int partition = as_int(most_contrasting_partition<Modes::two_subsets>(batch.texels, moments));
        const Spread spread =
            spread_within(batch.texels, moments, look_up_partitions<Modes::two_subsets>(as_bits(partition)).members[1]);
        for (std::size_t place = 0; place < menu().size(); ++place) {
            if (shortlists[place].places().empty()) continue;
            const auto [first, end] = menu()[place].variants;
            const auto its_own = hn::RebindMask(real_tag, hn::And(partition >= ints(first), partition < ints(end)));
            shortlists[place].enter({hn::IfThenElse(its_own, menu()[place].predict(spread), reals(never)), partition});
        }
    }

    template <const auto& Table>
    HWY_INLINE void rank_partitions(const Batch& batch, std::size_t count, Shortlists& shortlists) const {
        std::array<Spread, Table.size()> all;
        const std::span spreads = std::span(all).first(std::min(count, all.size()));
        spreads_of_partitions(batch.texels, subset_catalogue<Table>, spreads);
        for (std::size_t place = 0; place < menu().size(); ++place) {
            if (shortlists[place].places().empty()) continue;
            const auto [first, end] = menu()[place].variants;
            for (int number = first; number < end && std::cmp_less(number, spreads.size()); ++number) {
                shortlists[place].enter({menu()[place].predict(spreads[number]), ints(number)});
            }
        }
    }

    HWY_INLINE void queue_partitions(const Batch& batch, const SubsetPass& pass, const Shortlists& shortlists) {
        Real limit = limit_of(as_int(hn::ShiftRight<error_shift>(records_of(batch))), pass.gate);
        for (std::size_t place = 0; pass.trials_per_mode == 0 && place < menu().size(); ++place) {
            for (const Scored& entry : shortlists[place].places()) limit = hn::Min(limit, entry.score());
        }
        for (std::size_t place = 0; place < menu().size(); ++place) {
            for (const Scored& entry : shortlists[place].places()) {
                queue(place, batch, entry.number(), entry.score() <= limit);
            }
        }
    }

    void polish(std::span<const std::uint32_t> items, const PolishPass& pass) {
        effort_ = &pass.effort;
        for (const std::uint32_t block : items) {
            const auto error = static_cast<int>(records_[block] >> error_shift);
            if (error <= pass.floor || error > pass.ceiling) continue;
            const auto limit = static_cast<std::uint32_t>(static_cast<float>(error) * pass.ratio);
            for (std::size_t i = 0; i < menu().size(); ++i) {
                const std::uint32_t record = mode_records_[i][block];
                if (record == UINT32_MAX || record >> error_shift > limit) continue;
                Queue& waiting = queues_[i];
                waiting.trials[waiting.size++] = block | ((record & 63) << variant_shift);
                if (waiting.size == lane_count) run_trials(i);
            }
        }
        drain_queues();
    }

    HWY_INLINE void queue(std::size_t place, const Batch& batch, Bits variant, hn::Mask<decltype(real_tag)> wanted) {
        Queue& waiting = queues_[place];
        waiting.size += hn::CompressStore(batch.items | hn::ShiftLeft<variant_shift>(variant),
                                          hn::And(hn::RebindMask(bits_tag, wanted), hn::FirstN(bits_tag, batch.count)),
                                          bits_tag, &waiting.trials[waiting.size]);
        if (waiting.size >= lane_count) run_trials(place);
    }

    void drain_queues() {
        for (std::size_t i = 0; i < menu().size(); ++i) {
            if (queues_[i].size != 0) run_trials(i);
        }
    }

    /// Takes up to a vector's worth of trials off the end of a queue and makes them.
    HWY_NOINLINE void run_trials(std::size_t place) {
        Queue& waiting = queues_[place];
        const std::size_t count = std::min(waiting.size, lane_count);
        waiting.size -= count;
        const Batch batch = load(std::span(waiting.trials).subspan(waiting.size, count));
        const Bits variant = hn::ShiftRight<variant_shift>(batch.items);
        const Candidate& candidate = menu()[place];
        keep_if_better(
            batch, place, variant,
            candidate.shape == Shape::one_line
                ? modes_.encode_line(candidate, batch.texels, moments_of(batch.texels, AllTexels{}), *effort_)
                : modes_.encode(candidate, batch.texels, variant, *effort_));
    }

    HWY_INLINE void keep_if_better(const Batch& batch, std::size_t place, Bits variant, const Encoded& encoded) {
        std::array<std::uint32_t, lane_count> records;
        hn::StoreU(hn::ShiftLeft<error_shift>(as_bits(encoded.error)) |
                       bits(static_cast<std::uint32_t>(place) << place_shift) | variant,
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
            std::uint32_t& record = mode_records_[place][batch.blocks[lane]];
            record = std::min(record, records[lane]);
        }
    }

    std::span<const Tile> tiles_;
    std::span<std::byte> blocks_;
    Modes modes_;
    const SearchPreset& preset_;
    const Effort* effort_;
    std::array<std::uint32_t, chunk_capacity> records_;
    /// Kept only if they will be polished.
    std::array<std::array<std::uint32_t, chunk_capacity>, longest_menu> mode_records_;
    std::array<Queue, longest_menu> queues_;
};

}  // namespace galley::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
