// How hard a block encoder looks for a line through some texels.
#pragma once

#include <array>
#include <cstddef>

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

}  // namespace galley::texture
