#include <algorithm>
#include <array>

#include <glm/gtc/quaternion.hpp>

#include "converter.hpp"

namespace galley::interchange::classic {
namespace {

using enum AnimatedProperty;
using Channels = std::vector<KeyframeChannel*>;

bool is_pivot(const Node& node) {
    return node.name.contains(pivot_mark);
}

/// A property's floats in a transform, in the order that keys have them.
std::vector<float*> parts_of(Transform& transform, AnimatedProperty property) {
    glm::quat& turn = transform.rotation;
    if (property == rotation) return {&turn.x, &turn.y, &turn.z, &turn.w};
    glm::vec3& vector = property == translation ? transform.translation : transform.scale;
    return {&vector.x, &vector.y, &vector.z};
}

/// Exporters give a single key to what a take leaves as it is.
bool only_restates(const KeyframeChannel& channel, Transform rest) {
    return channel.times_s.size() == 1 && std::ranges::equal(channel.values, parts_of(rest, channel.property),
                                                             [](float key, const float* part) { return key == *part; });
}

/// Exact unless `outer` scales what `inner` has turned.
Transform compose(const Transform& outer, const Transform& inner) {
    return {.translation = outer.translation + outer.rotation * (outer.scale * inner.translation),
            .rotation = outer.rotation * inner.rotation,
            .scale = outer.scale * inner.scale};
}

bool animates(const Channels& channels, AnimatedProperty property) {
    return std::ranges::contains(channels, property, &KeyframeChannel::property);
}

/// Each property of the merged node must follow a single channel.
bool can_merge(const Transform& outer, const Channels& outer_keys, const Transform& inner, const Channels& inner_keys) {
    for (const AnimatedProperty property : {translation, rotation, scale}) {
        if (animates(outer_keys, property) && animates(inner_keys, property)) return false;
    }
    const bool inner_moves = animates(inner_keys, translation) || inner.translation != glm::vec3(0.0f);
    const bool inner_turns = animates(inner_keys, rotation) || inner.rotation != Transform().rotation;
    const bool outer_scales = animates(outer_keys, scale) || outer.scale != glm::vec3(1.0f);
    return !(outer_scales && inner_turns) &&
           !(inner_moves && (animates(outer_keys, rotation) || animates(outer_keys, scale)));
}

/// Rewrites the keys of a channel of `outer` or `inner` as those of the merged node.
void compose_keys(KeyframeChannel& channel, Transform outer, Transform inner, bool outer_varies) {
    Transform merged;
    const std::vector<float*> from = parts_of(outer_varies ? outer : inner, channel.property);
    const std::vector<float*> to = parts_of(merged, channel.property);
    const auto convert = [&](std::span<float> value) {
        for (std::size_t i = 0; i < from.size(); ++i) *from[i] = value[i];
        merged = compose(outer, inner);
        for (std::size_t i = 0; i < to.size(); ++i) value[i] = *to[i];
    };
    // A tangent is a difference of values, so it gets none of what composing adds to them all.
    std::array<float, 4> added{};
    convert(added);
    for (std::size_t element = 0; element * from.size() < channel.values.size(); ++element) {
        const std::span value = std::span(channel.values).subspan(element * from.size(), from.size());
        convert(value);
        if (channel.interpolation != Interpolation::cubic || element % 3 == 1) continue;
        std::ranges::transform(value, added, value.begin(), std::minus());
    }
}

void remove_nodes(SourceModel& model, const std::vector<bool>& removed) {
    std::vector<std::uint32_t> renumbered(model.nodes.size(), no_index);
    std::vector<Node> kept;
    for (std::size_t index = 0; index < model.nodes.size(); ++index) {
        if (removed[index]) continue;
        renumbered[index] = static_cast<std::uint32_t>(kept.size());
        Node& node = kept.emplace_back(std::move(model.nodes[index]));
        if (node.parent != no_index) node.parent = renumbered[node.parent];
    }
    model.nodes = std::move(kept);
    for (Skin& skin : model.skins) {
        for (std::uint32_t& joint : skin.joints) joint = renumbered[joint];
    }
    for (KeyframeClip& clip : model.clips) {
        for (KeyframeChannel& channel : clip.channels) channel.node = renumbered[channel.node];
    }
}

/// Each node's channels of translation, rotation and scale, in all clips.
std::vector<Channels> transform_channels(SourceModel& model) {
    std::vector<Channels> channels(model.nodes.size());
    for (KeyframeClip& clip : model.clips) {
        const auto is_filler = [&](const KeyframeChannel& channel) {
            const Node& node = model.nodes[channel.node];
            return is_pivot(node) && channel.property != morph_weights && only_restates(channel, node.transform);
        };
        // A clip that only holds the rest pose still needs a channel.
        const KeyframeChannel first = clip.channels.front();
        if (std::erase_if(clip.channels, is_filler); clip.channels.empty()) clip.channels.push_back(first);
        for (KeyframeChannel& channel : clip.channels) {
            if (channel.property != morph_weights) channels[channel.node].push_back(&channel);
        }
    }
    return channels;
}

}  // namespace

void merge_pivot_nodes(SourceModel& model) {
    std::vector<Channels> channels = transform_channels(model);
    std::vector<std::uint32_t> child_counts(model.nodes.size());
    for (const Node& node : model.nodes) {
        if (node.parent != no_index) ++child_counts[node.parent];
    }
    std::vector<bool> removed(model.nodes.size());
    for (auto index = static_cast<std::uint32_t>(model.nodes.size()); index-- > 0;) {
        Node& node = model.nodes[index];
        while (!removed[index] && node.parent != no_index) {
            const Node& pivot = model.nodes[node.parent];
            const Channels& pivot_keys = channels[node.parent];
            if (!is_pivot(pivot) || pivot.mesh != no_index || child_counts[node.parent] != 1 ||
                !can_merge(pivot.transform, pivot_keys, node.transform, channels[index])) {
                break;
            }
            for (KeyframeChannel* channel : channels[index]) {
                compose_keys(*channel, pivot.transform, node.transform, false);
            }
            for (KeyframeChannel* channel : pivot_keys) {
                compose_keys(*channel, pivot.transform, node.transform, true);
                channel->node = index;
                channels[index].push_back(channel);
            }
            node.transform = compose(pivot.transform, node.transform);
            removed[node.parent] = true;
            node.parent = pivot.parent;
        }
    }
    remove_nodes(model, removed);
}

}  // namespace galley::interchange::classic
