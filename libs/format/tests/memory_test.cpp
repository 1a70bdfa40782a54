// The hash index and the page pool, each against a plain model of it.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "galley/core/hash.hpp"
#include "galley/format/hash_index.hpp"
#include "galley/testing/random.hpp"
#include "page_pool.hpp"

namespace galley::format {
namespace {

TEST(HashIndex, AgreesWithAMapThroughInsertsAndErases) {
    testing::Random random(1);
    // Three items share each hash, zero included. Small tables wrap round often.
    for (const std::uint32_t items : {6U, 40U, 3000U}) {
        HashIndex<std::uint32_t, ~0U> index;
        std::vector<bool> present(items);
        for (int step = 0; step < 30'000; ++step) {
            const std::uint32_t item = random.below(items);
            const std::uint32_t found = index.find(item / 3, [&](std::uint32_t other) { return other == item; });
            ASSERT_EQ(found, present[item] ? item : ~0U);
            index.erase(item / 3 + 1, item);
            present[item] ? index.erase(item / 3, item) : index.insert(item / 3, item);
            present[item].flip();
        }
        EXPECT_EQ(index.size(), std::ranges::count(present, true));
    }
}

TEST(PagePool, BuffersNeverOverlapAndOutliveIt) {
    testing::Random random(2);
    auto pool = std::make_shared<PagePool>();
    std::map<std::uint32_t, std::pair<SharedBytes, Hash>> held;
    const auto expect_intact = [](const auto& kept) { EXPECT_EQ(hash_bytes(kept.first), kept.second); };
    for (int step = 0; step < 200; ++step) {
        const std::size_t size = step == 100 ? 40 << 20 : random.below(step % 2 == 0 ? 300'000 : 3'000'000);
        const Buffer buffer = pool->allocate(size);
        ASSERT_EQ(buffer.bytes.size(), size);
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.bytes.data()) % 16, 0);
        std::memset(buffer.bytes.data(), step, size);
        const std::uint32_t place = random.below(20);
        if (held.contains(place)) expect_intact(held[place]);
        held[place] = {buffer.share(), hash_bytes(buffer.bytes)};
    }
    pool.reset();
    for (const auto& [place, kept] : held) expect_intact(kept);
}

}  // namespace
}  // namespace galley::format
