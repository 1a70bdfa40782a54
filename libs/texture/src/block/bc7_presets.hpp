// What each quality of BC7 tries on each kind of block. `./dev bench texture/blocks` shows what a change does.
#pragma once

#include <utility>

#include "block/effort.hpp"
#include "galley/texture/block_encoder.hpp"

namespace galley::texture {

namespace bc7_presets {

inline constexpr SearchPreset fast_opaque{.dual_plane = {.floor = 600, .ratio = 0.3f}};
// One line cannot follow an alpha that has nothing to do with the colour.
inline constexpr SearchPreset fast_translucent{.dual_plane = {.floor = 64, .ratio = 0.8f}};

inline constexpr std::array normal_subsets{
    SubsetPass{.subsets = 2, .gate = {.floor = 48}},
    SubsetPass{.subsets = 3, .gate = {.floor = 400}, .partitions = 16},
};
inline constexpr SearchPreset normal_opaque{
    .effort = {.gray_nudges = 7}, .dual_plane = {.floor = 22}, .subset_passes = normal_subsets};
inline constexpr SearchPreset normal_translucent{.dual_plane = {.floor = 10}, .subset_passes = normal_subsets};

inline constexpr std::array best_subsets{
    SubsetPass{.subsets = 2, .gate = always_above(0), .partitions = 64, .trials_per_mode = 2},
    SubsetPass{.subsets = 3, .gate = always_above(16), .partitions = 64, .trials_per_mode = 2},
};
inline constexpr std::array best_polish{
    PolishPass{.ceiling = 32, .ratio = 1.2f, .effort = {.starts = 5, .exhaustive = true}},
    PolishPass{.floor = 32, .ratio = 1.05f, .effort = {.starts = 3, .exhaustive = true}},
};
inline constexpr SearchPreset best_colored{.effort = {.starts = 3},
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
inline constexpr SearchPreset best_gray{
    .effort = {.gray_nudges = 7}, .subset_passes = wide_subsets, .polish_passes = gray_polish};

inline constexpr std::array translucent_polish{
    PolishPass{.ceiling = 64, .ratio = 1.4f, .effort = {.starts = 10, .exhaustive = true}},
    PolishPass{.floor = 64, .ceiling = 4096, .effort = {.starts = 4, .rounds = 2, .exhaustive = true}},
    PolishPass{.floor = 4096, .effort = {.starts = 4, .rounds = 2}},
};
inline constexpr SearchPreset best_translucent{.effort = {.starts = 4},
                                               .dual_plane = always_above(0),
                                               .dual_plane_trials = 6,
                                               .subset_passes = wide_subsets,
                                               .polish_passes = translucent_polish};

}  // namespace bc7_presets

/// `channels` is 1 for gray blocks, 3 for other opaque ones, and 4 for translucent ones.
constexpr const SearchPreset& bc7_preset(Quality quality, std::size_t channels) {
    switch (quality) {
        case Quality::fast:
            return channels == 4 ? bc7_presets::fast_translucent : bc7_presets::fast_opaque;
        case Quality::normal:
            return channels == 4 ? bc7_presets::normal_translucent : bc7_presets::normal_opaque;
        case Quality::best:
            if (channels == 1) return bc7_presets::best_gray;
            return channels == 4 ? bc7_presets::best_translucent : bc7_presets::best_colored;
    }
    std::unreachable();
}

}  // namespace galley::texture
