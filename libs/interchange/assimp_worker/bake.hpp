// Turns any motion into a channel: linear or cubic, whichever follows it closely with fewer numbers.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "galley/core/keyframes.hpp"

namespace galley::interchange::classic {

/// Keys no further apart are frames of a motion that was sampled.
inline constexpr double longest_frame_s = 0.05;

struct Motion {
    AnimatedProperty property = AnimatedProperty::translation;
    /// In order. It starts at the first and ends at the last, and is smooth between each and the next.
    std::vector<double> corners_s{};
    /// Whether it was sampled at every frame. What it does between two frames then means nothing, and may be a swing
    /// through Euler angles that no artist saw, so the channel goes straight from one to the next.
    bool is_sampled = false;
    /// As KeyframeChannel::values has one key.
    std::function<std::vector<double>(double time_s)> at{};
};

/// The channel starts at 0. Nothing if it would take more than `most_keys`.
[[nodiscard]] std::optional<KeyframeChannel> bake(const Motion& motion, std::size_t most_keys);

}  // namespace galley::interchange::classic
