// Look-ups in sorted lists, which cost nothing to build once the state is read.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <numeric>
#include <vector>

#include "galley/core/asset_id.hpp"
#include "galley/core/hash.hpp"

namespace galley::cook {

[[nodiscard]] inline std::uint64_t leading_bits(const Hash& hash) {
    return hash.high;
}

[[nodiscard]] inline std::uint64_t leading_bits(AssetId id) {
    return id.value;
}

/// The record of a sorted list whose `member` equals `key`, or null.
template <class Records, class Key, class Member>
[[nodiscard]] auto find_sorted(Records& records, const Key& key, Member member) {
    const auto found = std::ranges::lower_bound(records, key, std::less<>{}, member);
    return found != records.end() && std::invoke(member, *found) == key ? &*found : nullptr;
}

/// Merges one sorted list into another.
template <class Record, class Member>
void insert_sorted(std::vector<Record>& records, std::vector<Record> added, Member member) {
    const auto middle =
        records.insert(records.end(), std::make_move_iterator(added.begin()), std::make_move_iterator(added.end()));
    std::ranges::inplace_merge(records, middle, {}, member);
}

/// For a sorted list whose keys are hashes, with `leading_bits(key)` their first 64 bits. Hashes are spread evenly, so
/// a small table says where each lies: a look-up takes one cache miss, where halving takes one for each step.
template <auto Member>
class HashIndex {
public:
    /// Call it whenever the list has changed.
    void rebuild(const auto& records) {
        bits_ = std::max(1, std::bit_width(records.size()));
        starts_.assign((std::size_t{1} << bits_) + 1, 0);
        for (const auto& record : records) ++starts_[bucket_of(record.*Member) + 1];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    }

    [[nodiscard]] auto find(auto& records, const auto& key) const -> decltype(records.data()) {
        const std::size_t bucket = bucket_of(key);
        for (std::uint32_t i = starts_[bucket]; i < starts_[bucket + 1]; ++i) {
            if (records[i].*Member == key) return &records[i];
        }
        return nullptr;
    }

private:
    [[nodiscard]] std::size_t bucket_of(const auto& key) const { return leading_bits(key) >> (64 - bits_); }

    int bits_ = 1;
    std::vector<std::uint32_t> starts_ = {0, 0, 0};
};

}  // namespace galley::cook
