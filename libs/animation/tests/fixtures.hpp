// Generated characters and clips, for the tests and the benchmarks.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include <glm/gtc/quaternion.hpp>

#include "galley/animation/cook_clip.hpp"
#include "galley/animation/pose.hpp"
#include "galley/testing/must.hpp"
#include "galley/testing/random.hpp"

namespace galley::animation::fixtures {

inline glm::vec3 random_vector(testing::Random& random, float size) {
    return {random.real(-size, size), random.real(-size, size), random.real(-size, size)};
}

inline glm::quat random_rotation(testing::Random& random) {
    const float w = random.real(-1, 1);
    return glm::normalize(glm::quat(w, random_vector(random, 1)));
}

/// A spine of five bones, with limbs of five on it.
inline std::vector<Node> skeleton(std::uint32_t count) {
    testing::Random random(count);
    std::vector<Node> nodes(count);
    for (std::uint32_t i = 0; i < count; ++i) {
        if (i > 0) nodes[i].parent = i % 5 == 0 ? random.below(5) : i - 1;
        nodes[i].transform = {.translation = random_vector(random, 0.15f), .rotation = random_rotation(random)};
    }
    return nodes;
}

/// Every node sways about its rest pose, with 30 linear keys a second, in each of these properties.
inline KeyframeClip sway(std::span<const Node> nodes, std::uint32_t frames,
                         std::initializer_list<AnimatedProperty> properties = {AnimatedProperty::rotation}) {
    testing::Random random(nodes.size());
    KeyframeClip clip;
    for (std::uint32_t node = 0; node < nodes.size(); ++node) {
        const Transform& rest = nodes[node].transform;
        for (const AnimatedProperty property : properties) {
            KeyframeChannel channel{.node = node, .property = property};
            const glm::vec3 size = random_vector(random, property == AnimatedProperty::rotation ? 0.3f : 0.05f);
            const glm::vec3 speed = random_vector(random, 4);
            for (std::uint32_t frame = 0; frame < frames; ++frame) {
                const float time_s = channel.times_s.emplace_back(static_cast<float>(frame) / 30);
                const glm::vec3 wave = size * glm::vec3(glm::sin(glm::dvec3(speed) * double{time_s}));
                const glm::quat q = rest.rotation * glm::normalize(glm::quat(1, wave));
                const glm::vec3 v = wave + (property == AnimatedProperty::scale ? rest.scale : rest.translation);
                if (property == AnimatedProperty::rotation) {
                    channel.values.insert(channel.values.end(), {q.x, q.y, q.z, q.w});
                } else {
                    channel.values.insert(channel.values.end(), {v.x, v.y, v.z});
                }
            }
            clip.channels.push_back(std::move(channel));
        }
    }
    return clip;
}

struct Cooked {
    Rig rig;
    format::Clip clip;
    Diagnostics diagnostics;

    [[nodiscard]] Pose at(float time_s, Wrap wrap = Wrap::clamp) const {
        Pose pose = rig.rest_pose();
        testing::must(sample(rig, clip, time_s, wrap, pose));
        return pose;
    }

    [[nodiscard]] double ratio() const {
        return static_cast<double>(clip.info().source_bytes) / static_cast<double>(clip.bytes().size());
    }
};

inline Cooked cook(const KeyframeClip& clip, std::span<const Node> nodes, std::span<const NodeReach> reach = {},
                   const ClipSettings& settings = {}) {
    Cooked cooked;
    cooked.rig = testing::must(Rig::create(nodes));
    Bytes bytes = testing::must(cook_clip(clip, nodes, reach, settings, cooked.diagnostics));
    cooked.clip = testing::must(format::Clip::open(SharedBytes(std::move(bytes))));
    return cooked;
}

}  // namespace galley::animation::fixtures
