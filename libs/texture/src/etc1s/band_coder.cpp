// A lane is a texel while errors are measured, and a selector while the codebook is searched.
#include "etc1s/band_coder.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "etc1s/band_coder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "etc1s/block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace galley::texture::etc1s::HWY_NAMESPACE {
namespace {

constexpr hn::CappedTag<std::uint8_t, SelectorTable::group_size> byte_tag;
using ByteVector = hn::Vec<decltype(byte_tag)>;

/// Error, plus the price of the bits.
using Cost = float;

HWY_INLINE Cost excess_of(const TexelErrors& excess, ktx::Etc1sSelector selector) {
    Bits total = hn::Zero(bits_tag);
    for (std::size_t i = 0; i < 16; i += lanes) {
        const Bits values = values_of(selector, i);
        const auto of = [&](std::size_t s) HWY_ATTR { return hn::LoadU(bits_tag, &excess[s][i]); };
        const auto odd = hn::TestBit(values, hn::Set(bits_tag, 1));
        total += hn::IfThenElse(hn::TestBit(values, hn::Set(bits_tag, 2)), hn::IfThenElse(odd, of(3), of(2)),
                                hn::IfThenElse(odd, of(1), of(0)));
    }
    return static_cast<Cost>(hn::ReduceSum(bits_tag, total));
}

/// What a byte of each of a SelectorTable's rows costs, times `scale` and cut off at 255.
HWY_INLINE std::array<ByteVector, 9> cost_tables(const TexelErrors& excess, Cost rate_step_cost, float scale) {
    const auto to_byte = [scale](Real cost) HWY_ATTR {
        return hn::BitCast(bits_tag, hn::NearestInt(hn::Min(cost * hn::Set(real_tag, scale), hn::Set(real_tag, 255))));
    };
    alignas(64) std::array<std::uint32_t, 16> by_texel;
    alignas(64) std::array<std::uint8_t, 16> by_rate;
    for (std::size_t i = 0; i < 16; i += lanes) {
        const auto of = [&](std::size_t s) HWY_ATTR {
            return to_byte(hn::ConvertTo(real_tag, hn::BitCast(int_tag, hn::LoadU(bits_tag, &excess[s][i]))));
        };
        hn::Store(of(0) | hn::ShiftLeft<8>(of(1)) | hn::ShiftLeft<16>(of(2)) | hn::ShiftLeft<24>(of(3)), bits_tag,
                  &by_texel[i]);
        const hn::Rebind<std::uint8_t, decltype(bits_tag)> narrow;
        hn::StoreU(hn::TruncateTo(narrow, to_byte(hn::Iota(real_tag, i) * hn::Set(real_tag, rate_step_cost))), narrow,
                   &by_rate[i]);
    }
    const ByteVector first = hn::Dup128VecFromValues(byte_tag, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3);
    const ByteVector second = hn::Dup128VecFromValues(byte_tag, 4, 4, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6, 7, 7, 7, 7);
    std::array<ByteVector, 9> tables;
    for (std::size_t pair = 0; pair < 8; ++pair) {
        const ByteVector row = hn::LoadDup128(byte_tag, reinterpret_cast<const std::uint8_t*>(&by_texel[pair / 2 * 4]));
        const ByteVector offset = hn::Set(byte_tag, pair % 2 * 8);
        tables[pair] =
            hn::SaturatedAdd(hn::TableLookupBytes(row, first + offset), hn::TableLookupBytes(row, second + offset));
    }
    tables[8] = hn::LoadDup128(byte_tag, by_rate.data());
    return tables;
}

/// The first of the cheapest selectors by the tables, unless every one is cut off. `totals` has a byte for each.
HWY_INLINE std::optional<std::size_t> scan(const SelectorTable& table, const std::array<ByteVector, 9>& costs,
                                           std::uint8_t* HWY_RESTRICT totals) {
    constexpr std::size_t width = hn::MaxLanes(byte_tag);
    ByteVector least = hn::Set(byte_tag, 255);
    std::size_t at = 0;
    for (const SelectorTable::Group& group : table.groups()) {
        for (std::size_t i = 0; i < SelectorTable::group_size; i += width, at += width) {
            const auto of = [&](std::size_t row) HWY_ATTR {
                return hn::TableLookupBytes(costs[row], hn::Load(byte_tag, &group.rows[row][i]));
            };
            const auto three = [&](std::size_t row) HWY_ATTR {
                return hn::SaturatedAdd(hn::SaturatedAdd(of(row), of(row + 1)), of(row + 2));
            };
            const ByteVector total = hn::SaturatedAdd(hn::SaturatedAdd(three(0), three(3)), three(6));
            hn::StoreU(total, byte_tag, totals + at);
            least = hn::Min(least, total);
        }
    }
    least = hn::MinOfLanes(byte_tag, least);
    if (hn::GetLane(least) == 255) return std::nullopt;
    for (at = 0;; at += width) {
        const std::intptr_t lane = hn::FindFirstTrue(byte_tag, hn::LoadU(byte_tag, totals + at) == least);
        if (lane >= 0) return at + static_cast<std::size_t>(lane);
    }
}

class BandCoder {
public:
    BandCoder(const Round& round, const Band& band, std::span<ktx::Etc1sBlock> blocks, Tally& tally)
        : round_(round),
          band_(band),
          blocks_(blocks),
          tally_(tally),
          history_table_(round.rates.history),
          totals_(round.selector_table.groups().size() * SelectorTable::group_size) {
        for (std::size_t i = 0; i < history_.selectors().size(); ++i) mirror_history(i);
    }

    void code(std::size_t x, std::size_t y) {
        const std::size_t at = y * band_.columns + x;
        const Block block(band_, at, round_.metric);
        const Candidate& first_choice = choose_endpoint(block, x, y);
        TexelErrors excess = block.excess_errors(round_.float_palettes[first_choice.endpoint]);
        const std::uint16_t selector = choose_selector(excess);

        // The selector is seldom the one that the endpoint was chosen with, so another may now do better.
        const SelectorSums<std::int32_t> sums = block.sums(round_.selectors[selector]);
        const Candidate* choice = &first_choice;
        const auto cost_of = [&](const Candidate& candidate) HWY_ATTR {
            return static_cast<Cost>(block.error(round_.palettes[candidate.endpoint], sums)) + price_of(candidate.rate);
        };
        Cost least = cost_of(first_choice);
        for (const Candidate& candidate : std::span(candidates_).first(candidate_count_)) {
            const Cost cost = cost_of(candidate);
            choice = cost < least ? &candidate : choice;
            least = std::min(least, cost);
        }
        if (choice != &first_choice) excess = block.excess_errors(round_.float_palettes[choice->endpoint]);

        note_misfit(selector, excess);
        blocks_[at] = {.endpoint = choice->endpoint, .selector = selector};
        last_prediction_ = ktx::predict_endpoint(blocks_, band_.columns, x, y);
        add_to_tally(blocks_[at], sums, excess);
    }

private:
    struct Candidate {
        std::uint16_t endpoint = 0;
        Rate rate = 0;
    };

    struct SelectorChoice {
        Cost cost = 0;
        bool from_history = true;
        std::size_t index = 0;
    };

    /// Steps of up to this many places in the codebook are always tried, because they are cheap.
    static constexpr std::size_t short_step = 3;
    /// About the least that any step costs: a block that is cheaper already looks no further.
    static constexpr Rate cheapest_step = 6 * one_bit;

    [[nodiscard]] Cost price_of(Rate rate) const { return price_ * static_cast<Cost>(rate); }

    /// Lists the candidates, sets the block's price, and returns the best for a block that may have any selector.
    HWY_INLINE const Candidate& choose_endpoint(const Block& block, std::size_t x, std::size_t y) {
        const std::size_t at = y * band_.columns + x;
        const std::size_t count = round_.endpoints.size();
        const std::array<Rate, 4>& predictions = round_.rates.prediction[std::to_underlying(last_prediction_)];
        const std::size_t last = blocks_[at == 0 ? 0 : at - 1].endpoint;
        const auto stepped = [&](std::uint16_t endpoint) {
            const std::size_t step = endpoint - last + (endpoint < last ? count : 0);
            return Candidate{.endpoint = endpoint, .rate = predictions[3] + round_.rates.endpoint_step[step]};
        };
        const std::uint16_t former = blocks_[at].endpoint;
        const int former_error = block.least_error(round_.float_palettes[former]);
        // Bits are cheaper where the error is small, or smooth parts would be flattened to pay for busy ones.
        price_ = std::min(round_.price, 0.3f * round_.price + 0.12f * static_cast<float>(former_error) / one_bit);

        candidates_[0] = stepped(former);
        candidate_count_ = 1;
        std::size_t best = 0;
        Cost least = static_cast<Cost>(former_error) + price_of(candidates_[0].rate);
        const auto consider = [&](const Candidate& candidate) HWY_ATTR {
            const Cost cost = static_cast<Cost>(block.least_error(round_.float_palettes[candidate.endpoint])) +
                              price_of(candidate.rate);
            best = cost < least ? candidate_count_ : best;
            least = std::min(least, cost);
            candidates_[candidate_count_++] = candidate;
        };
        if (x != 0) consider({.endpoint = blocks_[at - 1].endpoint, .rate = predictions[0]});
        if (y != 0) consider({.endpoint = blocks_[at - band_.columns].endpoint, .rate = predictions[1]});
        if (x != 0 && y != 0) consider({.endpoint = blocks_[at - band_.columns - 1].endpoint, .rate = predictions[2]});
        if (least <= price_of(predictions[3] + cheapest_step)) return candidates_[best];

        for (const std::uint16_t neighbour : round_.neighbours[former]) consider(stepped(neighbour));
        for (std::size_t near = last - std::min(last, short_step); near <= std::min(last + short_step, count - 1);
             ++near) {
            if (near != last && round_.endpoints[near].grey == band_.grey) {
                consider(stepped(static_cast<std::uint16_t>(near)));
            }
        }
        return candidates_[best];
    }

    /// Costs are compared as bytes, scaled so that 255 is the best so far.
    HWY_INLINE void search(const TexelErrors& excess, bool in_history, SelectorChoice& best) {
        const SelectorTable& table = in_history ? history_table_ : round_.selector_table;
        const Cost room = best.cost - price_of(table.least_rate());
        if (room <= 0) return;
        const auto found =
            scan(table, cost_tables(excess, price_of(SelectorTable::rate_step), 255 / (room + 1)), totals_.data());
        if (!found) return;
        const Cost cost = excess_of(excess, round_.selectors[in_history ? history_.selectors()[*found] : *found]) +
                          price_of(table.rates()[*found]);
        if (cost < best.cost) best = {.cost = cost, .from_history = in_history, .index = *found};
    }

    HWY_INLINE std::uint16_t choose_selector(const TexelErrors& excess) {
        const Rate front_rate = took_front_ ? round_.rates.front_repeat : round_.rates.history[0];
        SelectorChoice best{.cost =
                                excess_of(excess, round_.selectors[history_.selectors()[0]]) + price_of(front_rate)};
        for (const bool in_history : {true, false}) search(excess, in_history, best);

        const bool took_front = std::exchange(took_front_, best.from_history && best.index == 0);
        if (!best.from_history) {
            ++tally_.selector_counts[best.index];
            mirror_history(history_.add(static_cast<std::uint16_t>(best.index)));
            return static_cast<std::uint16_t>(best.index);
        }
        ++(took_front && took_front_ ? tally_.front_repeats : tally_.history_counts[best.index]);
        const std::uint16_t selector = history_.use(best.index);
        if (best.index != 0) {
            mirror_history(best.index);
            mirror_history(best.index / 2);
        }
        return selector;
    }

    HWY_INLINE void note_misfit(std::uint16_t selector, const TexelErrors& excess) {
        Misfit& worst = tally_.worst_misfits[selector];
        Misfit misfit{.excess = excess_of(excess, round_.selectors[selector])};
        if (misfit.excess < worst.excess || misfit.excess == 0) return;
        for (std::size_t i = 0; i < 16; ++i) {
            std::uint32_t value = 0;
            while (excess[value][i] != 0) ++value;
            misfit.wanted |= value << 2 * i;
        }
        worst = std::max(worst, misfit);
    }

    void mirror_history(std::size_t position) {
        history_table_.set(position, round_.selectors[history_.selectors()[position]]);
    }

    HWY_INLINE void add_to_tally(ktx::Etc1sBlock block, const SelectorSums<std::int32_t>& sums,
                                 const TexelErrors& excess) {
        SelectorSums<std::int64_t>& endpoint_sums = tally_.endpoint_sums[block.endpoint];
        TexelErrors& errors = tally_.selector_errors[block.selector];
        for (std::size_t s = 0; s < 4; ++s) {
            for (std::size_t term = 0; term < 4; ++term) endpoint_sums[s][term] += sums[s][term];
            for (std::size_t i = 0; i < 16; i += lanes) {
                const Bits eighths = hn::ShiftRight<3>(hn::LoadU(bits_tag, &excess[s][i]));
                hn::StoreU(hn::SaturatedAdd(hn::LoadU(bits_tag, &errors[s][i]), eighths), bits_tag, &errors[s][i]);
            }
        }
    }

    const Round& round_;
    const Band& band_;
    std::span<ktx::Etc1sBlock> blocks_;
    Tally& tally_;

    /// Of a sixteenth of a bit, for the block in hand.
    float price_ = 0;
    std::array<Candidate, 4 + neighbour_count + 2 * short_step> candidates_;
    std::size_t candidate_count_ = 0;
    ktx::Etc1sPrediction last_prediction_ = ktx::Etc1sPrediction::delta;

    ktx::SelectorHistory history_;
    SelectorTable history_table_;
    bool took_front_ = false;
    std::vector<std::uint8_t> totals_;
};

void code_blocks(const Round& round, const Band& band, std::span<ktx::Etc1sBlock> blocks, Tally& tally) {
    BandCoder coder(round, band, blocks, tally);
    for (std::size_t y = 0; y < band.rows; ++y) {
        for (std::size_t x = 0; x < band.columns; ++x) coder.code(x, y);
    }
}

}  // namespace
}  // namespace galley::texture::etc1s::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace galley::texture::etc1s {

HWY_EXPORT(code_blocks);

void code_band(const Round& round, const Band& band, std::span<ktx::Etc1sBlock> blocks, Tally& tally) {
    HWY_DYNAMIC_DISPATCH(code_blocks)(round, band, blocks, tally);
}

SelectorTable::SelectorTable(std::span<const Rate> rates)
    : groups_((rates.size() + group_size - 1) / group_size), rates_(rates), least_rate_(std::ranges::min(rates)) {
    for (std::size_t i = 0; i < groups_.size() * group_size; ++i) {
        const Rate above = rates[std::min(i, rates.size() - 1)] - least_rate_;
        groups_[i / group_size].rows[8][i % group_size] =
            static_cast<std::uint8_t>(std::min((above + rate_step / 2) / rate_step, 15));
    }
}

Round::Round(const Coding& coding, const Metric& error_metric, const Rates& choice_rates, double bit_price)
    : metric(error_metric),
      rates(choice_rates),
      endpoints(coding.endpoints),
      selectors(coding.selectors),
      neighbours(find_neighbours(endpoints, metric)),
      selector_table(rates.selector),
      price(static_cast<float>(bit_price / one_bit)) {
    for (const Endpoint& endpoint : endpoints) {
        const Palette& palette = palettes.emplace_back(metric.palette(endpoint.value));
        SelectorSums<float>& floats = float_palettes.emplace_back();
        for (std::size_t i = 0; i < 16; ++i) floats[i / 4][i % 4] = static_cast<float>(palette[i / 4][i % 4]);
    }
    for (std::size_t i = 0; i < selector_table.groups().size() * SelectorTable::group_size; ++i) {
        selector_table.set(i, selectors[std::min(i, selectors.size() - 1)]);
    }
}

void Tally::include(const Tally& other) {
    for (std::size_t i = 0; i < 16 * endpoint_sums.size(); ++i) {
        endpoint_sums[i / 16][i / 4 % 4][i % 4] += other.endpoint_sums[i / 16][i / 4 % 4][i % 4];
    }
    for (std::size_t number = 0; number < selector_counts.size(); ++number) {
        selector_counts[number] += other.selector_counts[number];
        worst_misfits[number] = std::max(worst_misfits[number], other.worst_misfits[number]);
        for (std::size_t i = 0; i < 64; ++i) {
            std::uint32_t& error = selector_errors[number][i / 16][i % 16];
            error += std::min(other.selector_errors[number][i / 16][i % 16], ~error);
        }
    }
    for (std::size_t i = 0; i < history_counts.size(); ++i) history_counts[i] += other.history_counts[i];
    front_repeats += other.front_repeats;
}

}  // namespace galley::texture::etc1s
#endif
