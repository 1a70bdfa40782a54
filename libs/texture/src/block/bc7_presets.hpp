// What each quality tries on each kind of block. Errors are sums of squares over a block's texels:
// 48 is a difference of 1 in every colour channel. `./dev bench texture` shows what a change does.
#pragma once

#include <climits>
#include <span>
#include <utility>

#include "block/effort.hpp"
#include "galley/texture/block_encoder.hpp"

namespace galley::texture {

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
/// layout's best trial with more effort, if that trial's error is at most `ratio` times the block's.
struct PolishPass {
    int floor = 0;
    int ceiling = INT_MAX;
    float ratio = 1;
    Effort effort;
};

struct Bc7Preset {
    Effort effort{};
    Gate dual_plane{};
    std::size_t dual_plane_trials = 1;
    std::span<const SubsetPass> subset_passes{};
    std::span<const PolishPass> polish_passes{};
};

namespace presets {

inline constexpr Bc7Preset fast_opaque{.dual_plane = {.floor = 600, .ratio = 0.3f}};
// One line cannot follow an alpha that has nothing to do with the colour.
inline constexpr Bc7Preset fast_translucent{.dual_plane = {.floor = 64, .ratio = 0.8f}};

inline constexpr std::array normal_subsets{
    SubsetPass{.subsets = 2, .gate = {.floor = 48}},
    SubsetPass{.subsets = 3, .gate = {.floor = 400}, .partitions = 16},
};
inline constexpr Bc7Preset normal_opaque{
    .effort = {.gray_nudges = 7}, .dual_plane = {.floor = 22}, .subset_passes = normal_subsets};
inline constexpr Bc7Preset normal_translucent{.dual_plane = {.floor = 10}, .subset_passes = normal_subsets};

/// Predictions are far too high for blocks of a few flat colours, so `best` uses them only to rank.
constexpr Gate always_above(int floor) {
    return {.floor = floor, .ratio = 1e6f};
}

inline constexpr std::array best_subsets{
    SubsetPass{.subsets = 2, .gate = always_above(0), .partitions = 64, .trials_per_mode = 2},
    SubsetPass{.subsets = 3, .gate = always_above(16), .partitions = 64, .trials_per_mode = 2},
};
inline constexpr std::array best_polish{
    PolishPass{.ceiling = 32, .ratio = 1.2f, .effort = {.starts = 5, .exhaustive = true}},
    PolishPass{.floor = 32, .ratio = 1.05f, .effort = {.starts = 3, .exhaustive = true}},
};
inline constexpr Bc7Preset best_colored{.effort = {.starts = 3},
                                        .dual_plane = always_above(0),
                                        .dual_plane_trials = 3,
                                        .subset_passes = best_subsets,
                                        .polish_passes = best_polish};

// Gray and translucent blocks have fewer modes to choose from, which leaves time to search further.
inline constexpr std::array wide_subsets{
    SubsetPass{.subsets = 2, .gate = always_above(0), .partitions = 64, .trials_per_mode = 4},
    SubsetPass{.subsets = 3, .gate = always_above(4), .partitions = 64, .trials_per_mode = 3},
};
inline constexpr std::array gray_polish{
    PolishPass{.ceiling = 64, .ratio = 1.3f, .effort = {.starts = 10, .exhaustive = true, .gray_nudges = 15}},
    PolishPass{.floor = 64, .effort = {.starts = 3, .exhaustive = true, .gray_nudges = 15}},
};
inline constexpr Bc7Preset best_gray{
    .effort = {.gray_nudges = 7}, .subset_passes = wide_subsets, .polish_passes = gray_polish};

inline constexpr std::array translucent_polish{
    PolishPass{.ceiling = 64, .ratio = 1.4f, .effort = {.starts = 10, .exhaustive = true}},
    PolishPass{.floor = 64, .ceiling = 4096, .effort = {.starts = 4, .rounds = 2, .exhaustive = true}},
    PolishPass{.floor = 4096, .effort = {.starts = 4, .rounds = 2}},
};
inline constexpr Bc7Preset best_translucent{.effort = {.starts = 4},
                                            .dual_plane = always_above(0),
                                            .dual_plane_trials = 6,
                                            .subset_passes = wide_subsets,
                                            .polish_passes = translucent_polish};

}  // namespace presets

/// `channels` is 1 for gray blocks, 3 for other opaque ones, and 4 for translucent ones.
constexpr const Bc7Preset& bc7_preset(Quality quality, std::size_t channels) {
    switch (quality) {
        case Quality::fast:
            return channels == 4 ? presets::fast_translucent : presets::fast_opaque;
        case Quality::normal:
            return channels == 4 ? presets::normal_translucent : presets::normal_opaque;
        case Quality::best:
            if (channels == 1) return presets::best_gray;
            return channels == 4 ? presets::best_translucent : presets::best_colored;
    }
    std::unreachable();
}

}  // namespace galley::texture
