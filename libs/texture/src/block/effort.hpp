// How hard a block encoder looks: for a line through some texels, and for a block's mode. Errors are sums of squares
// over a block's texels: 48 is a difference of 1 in every colour channel.
#pragma once

#include <array>
#include <climits>
#include <cstddef>
#include <span>

namespace galley::texture {

/// How far beyond the first and last index the outermost texels start, in index steps. Negative
/// values leave entries at the palette's ends unused, which suits texels that cluster unevenly.
using Overshoot = std::array<float, 2>;

/// The most useful first. {-1, -8} gives all texels one inner index.
inline constexpr std::array<Overshoot, 10> overshoots{
    {{0, 0}, {-1, 0}, {0, -1}, {0.4f, 0.4f}, {-1, -8}, {-1, -1}, {0.4f, -0.4f}, {-0.4f, 0.4f}, {-2, 0}, {0, -2}}};

/// How many steps to move the two ends of a line outwards, the most useful first.
inline constexpr std::array<std::array<int, 2>, 15> nudges{{{1, 0},
                                                            {0, 1},
                                                            {-1, 0},
                                                            {0, -1},
                                                            {1, 1},
                                                            {2, 0},
                                                            {0, 2},
                                                            {2, 1},
                                                            {1, 2},
                                                            {1, -1},
                                                            {-1, 1},
                                                            {-1, -1},
                                                            {2, 2},
                                                            {3, 0},
                                                            {0, 3}}};

struct Effort {
    /// From how many of `overshoots` the search starts afresh.
    std::size_t starts = 1;
    /// How often ends and indices are improved in turn.
    int rounds = 1;
    /// Whether to try all ways to round the ends, and the neighbours of each index.
    bool exhaustive = false;
    /// How many of `nudges` a gray line tries.
    std::size_t gray_nudges = 0;
};

/// A kind of trial is planned for blocks whose error is above `floor`, and made if its predicted
/// error is at most `ratio` times theirs.
struct Gate {
    int floor = INT_MAX;
    float ratio = 1;
};

/// A pass that plans trials of the modes with several subsets.
struct SubsetPass {
    int subsets = 2;
    Gate gate;
    /// How many partitions, from the first on, have their error predicted. If none, only the most
    /// contrasting partition into two has.
    std::size_t partitions = 0;
    /// How many partitions each mode tries. If none, only the most promising mode tries one.
    std::size_t trials_per_mode = 0;
};

/// A pass over the blocks whose error is above `floor` and at most `ceiling`. It repeats each
/// mode's best trial with more effort, if that trial's error is at most `ratio` times the block's.
struct PolishPass {
    int floor = 0;
    int ceiling = INT_MAX;
    float ratio = 1;
    Effort effort;
};

struct SearchPreset {
    Effort effort{};
    /// For the modes of one line after the first.
    Gate other_lines{};
    Gate dual_plane{};
    std::size_t dual_plane_trials = 1;
    std::span<const SubsetPass> subset_passes{};
    std::span<const PolishPass> polish_passes{};
};

/// Predictions are far too high for blocks of a few flat colours, so `best` uses them only to rank.
constexpr Gate always_above(int floor) {
    return {.floor = floor, .ratio = 1e6f};
}

}  // namespace galley::texture
