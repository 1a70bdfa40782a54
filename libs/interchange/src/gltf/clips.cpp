#include <algorithm>
#include <array>
#include <set>

#include "gltf/reader.hpp"

namespace galley::interchange::gltf {
namespace {

/// In the order of AnimatedProperty.
constexpr std::array<std::string_view, 4> paths = {"translation", "rotation", "scale", "weights"};

void read_keys(const Json& sampler, KeyframeChannel& channel, Reader& reader) {
    channel.interpolation = sampler["interpolation"].choice({"STEP", "LINEAR", "CUBICSPLINE"}, Interpolation::linear);
    const Accessor* const input = reader.accessors.find(sampler["input"]);
    const Accessor* const output = reader.accessors.find(sampler["output"]);
    if (!input || !output) return;
    if (input->width != 1 || input->count == 0) {
        reader.context.malformed(sampler["input"], "key times must be one or more scalars");
    }
    const bool weights = channel.property == AnimatedProperty::morph_weights;
    const std::uint32_t width = std::array{3U, 4U, 3U, 1U}[std::to_underlying(channel.property)];
    const std::uint64_t count = std::uint64_t{input->count} * (channel.interpolation == Interpolation::cubic ? 3 : 1) *
                                (weights ? reader.model.nodes[channel.node].morph_weights.size() : 1);
    if (output->width != width || output->count != count) {
        reader.context.malformed(sampler["output"], "its keys need {} elements of {} components, not {} of {}", count,
                                 width, output->count, output->width);
    }
    channel.times_s = reader.accessors.read<float>(input);
    channel.values = reader.accessors.read<float>(output);
}

/// A channel with no keys yet, if its target is something that a clip can move.
std::optional<KeyframeChannel> read_target(const Json& target, Reader& reader) {
    const std::uint32_t node = reader.node(target["node"]);
    const auto* const path = std::ranges::find(paths, target["path"].required().text());
    if (node == no_index || path == paths.end()) {
        reader.context.warn(codes::model_dropped, target, "dropped: clips move only nodes and morph weights");
        return std::nullopt;
    }
    const auto property = static_cast<AnimatedProperty>(path - paths.begin());
    if (property == AnimatedProperty::morph_weights && reader.model.nodes[node].morph_weights.empty()) {
        reader.context.warn(codes::model_dropped, target, "dropped: its node has no morph targets");
        return std::nullopt;
    }
    return KeyframeChannel{.node = node, .property = property};
}

KeyframeClip read_clip(const Json& object, Reader& reader) {
    KeyframeClip clip{.name = object.name(), .extras = object.extras()};
    const std::vector<Json> samplers = object["samplers"].items();
    std::set<std::pair<std::uint32_t, AnimatedProperty>> targets;
    for (const Json& json : reader.list_of<KeyframeChannel>(object["channels"])) {
        const std::uint32_t sampler = json["sampler"].required().index(samplers.size());
        std::optional<KeyframeChannel> channel = read_target(json["target"].required(), reader);
        if (!channel || reader.context.failed()) continue;
        if (!targets.emplace(channel->node, channel->property).second) {
            reader.context.warn(codes::model_dropped, json, "dropped: an earlier channel has the same target");
            continue;
        }
        read_keys(samplers[sampler], *channel, reader);
        clip.channels.push_back(*std::move(channel));
    }
    return clip;
}

}  // namespace

void read_clips(Reader& reader) {
    for (const Json& object : reader.list_of<KeyframeClip>(reader.root["animations"])) {
        KeyframeClip clip = read_clip(object, reader);
        if (clip.channels.empty()) {
            reader.context.warn(codes::model_dropped, object, "dropped: the clip moves nothing");
        } else {
            reader.model.clips.push_back(std::move(clip));
        }
    }
}

}  // namespace galley::interchange::gltf
