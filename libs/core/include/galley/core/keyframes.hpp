// Animation at full precision: what importers make, and what the clip cooker takes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace galley {

enum class AnimatedProperty : std::uint8_t { translation, rotation, scale, morph_weights };

/// As glTF defines them: a linear rotation is spherical, and cubic is a Hermite spline.
enum class Interpolation : std::uint8_t { step, linear, cubic };

/// The keys of one property of one node.
struct KeyframeChannel {
    std::uint32_t node = 0;
    AnimatedProperty property = AnimatedProperty::translation;
    Interpolation interpolation = Interpolation::linear;
    /// At least one, strictly increasing.
    std::vector<float> times_s{};
    /// For each key: xyz, a quaternion's xyzw, or a weight for every morph target. A cubic key has three of those: the
    /// tangent coming in, the value, and the tangent going out.
    std::vector<float> values{};

    friend bool operator==(const KeyframeChannel&, const KeyframeChannel&) = default;
};

struct KeyframeClip {
    std::string name{};
    /// At most one for each property of each node.
    std::vector<KeyframeChannel> channels{};
    /// The source's `extras` as JSON, or empty.
    std::string extras{};

    friend bool operator==(const KeyframeClip&, const KeyframeClip&) = default;
};

}  // namespace galley
