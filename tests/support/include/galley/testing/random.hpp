#pragma once

#include <cstdint>

namespace galley::testing {

/// SplitMix64 (Steele, Lea and Flood, 2014). Unlike <random>'s distributions, a seed gives the same values everywhere.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint64_t bits() {
        std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
        mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
        return mixed ^ (mixed >> 31);
    }

    /// In [0, limit).
    std::uint32_t below(std::uint64_t limit) { return static_cast<std::uint32_t>(bits() % limit); }

    /// In [low, high).
    float real(float low = 0, float high = 1) {
        return low + (high - low) * static_cast<float>(bits() >> 40) * 0x1p-24f;
    }

private:
    std::uint64_t state_;
};

}  // namespace galley::testing
