#include "galley/animation/decode_clip.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "galley/animation/codes.hpp"
#include "offline/curve.hpp"
#include "points.hpp"
#include "sample.hpp"

namespace galley::animation {
namespace {

using format::ClipTrack;

glm::vec4 next_point(const ClipTrack& track, PointReader& points) {
    const glm::vec4 point = track.origin + track.step * glm::vec4(points.next_integers<4>());
    if (track.property != AnimatedProperty::rotation || track.interpolation == Interpolation::cubic) return point;
    const float twice = 2 / ((1 + point.x * point.x) + (point.y * point.y + point.z * point.z));
    return {glm::vec3(point) * twice, twice - 1};
}

std::vector<float> key_times(const ClipTrack& track, std::span<const float> frames_s) {
    // A point of no bits is the same at every frame.
    if (track.point_bits() == 0) return {0};
    std::vector<float> times_s;
    for (std::size_t frame = 0; frame < frames_s.size(); ++frame) {
        if (track.mask.empty() || ((load_word(&track.mask[frame / 8]) >> (frame % 8)) & 1) != 0) {
            times_s.push_back(frames_s[frame]);
        }
    }
    return times_s;
}

Curve curve_of(const ClipTrack& track, std::span<const float> frames_s) {
    Curve curve{.target = track.target,
                .property = track.property,
                .interpolation = track.interpolation,
                .times_s = key_times(track, frames_s)};
    if (curve.is_cubic()) curve.slopes.resize(curve.times_s.size());
    PointReader points(track, 0);
    curve.values.push_back(next_point(track, points));
    for (std::size_t key = 1; key < curve.times_s.size(); ++key) {
        if (!curve.is_cubic()) {
            curve.values.push_back(next_point(track, points));
            continue;
        }
        // A Bezier handle lies a third of the span along its key's tangent.
        const float third_s = (curve.times_s[key] - curve.times_s[key - 1]) / 3;
        curve.slopes[key - 1].out = (next_point(track, points) - curve.values.back()) / third_s;
        const glm::vec4 arriving = next_point(track, points);
        curve.slopes[key].in = (curve.values.emplace_back(next_point(track, points)) - arriving) / third_s;
    }
    return curve;
}

Curve held(AnimatedProperty property, const glm::vec4& value) {
    return {.property = property, .interpolation = Interpolation::step, .times_s = {0}, .values = {value}};
}

/// What one channel is made from: a single curve, or one for each of a node's morph weights.
using Curves = std::vector<Curve>;
using Channels = std::map<std::pair<std::uint32_t, AnimatedProperty>, Curves>;

std::uint32_t node_of_weight(const Rig& rig, std::uint32_t weight) {
    const auto nodes = std::views::iota(0u, static_cast<std::uint32_t>(rig.node_count()));
    return *std::ranges::partition_point(
        nodes, [&](std::uint32_t node) { return rig.first_morph_weight(node + 1) <= weight; });
}

Channels gather_curves(const Rig& rig, const format::Clip& clip) {
    Channels channels;
    for (const format::ClipTimeline& timeline : clip.timelines()) {
        for (const ClipTrack& track : timeline.tracks) {
            if (track.property != AnimatedProperty::morph_weights) {
                channels[{track.target, track.property}] = {curve_of(track, timeline.times_s)};
                continue;
            }
            const std::uint32_t node = node_of_weight(rig, track.target);
            Curves& weights = channels[{node, track.property}];
            if (weights.empty()) {
                for (const float rest : rig.morph_weights_of(node, rig.rest_pose().morph_weights)) {
                    weights.push_back(held(track.property, {rest, 0, 0, 0}));
                }
            }
            weights[track.target - rig.first_morph_weight(node)] = curve_of(track, timeline.times_s);
        }
    }
    return channels;
}

/// Gives the curves the same times and interpolation. With an `end_s`, they last at least that long.
Result<> align(Curves& curves, std::optional<float> end_s) {
    const auto moves = [](const Curve& curve) { return curve.times_s.size() > 1; };
    const auto moving = std::ranges::find_if(curves, moves);
    const Interpolation interpolation = moving == curves.end() ? Interpolation::step : moving->interpolation;
    std::vector<std::span<const float>> lists;
    if (end_s) lists.emplace_back(&*end_s, 1);
    for (Curve& curve : curves) {
        if (moves(curve) && curve.interpolation != interpolation) {
            return fail(codes::clip_invalid, "the morph weights of one node are interpolated in different ways");
        }
        curve.interpolation = interpolation;
        curve.slopes.resize(curve.is_cubic() ? curve.times_s.size() : 0);
        lists.emplace_back(curve.times_s);
    }
    const std::vector<float> times_s = merged_times(lists);
    for (Curve& curve : curves) curve = curve.resampled(times_s);
    return {};
}

KeyframeChannel channel_of(std::uint32_t node, const Curves& curves) {
    const Curve& first = curves.front();
    KeyframeChannel channel{
        .node = node, .property = first.property, .interpolation = first.interpolation, .times_s = first.times_s};
    std::size_t width = first.is_rotation() ? 4 : 3;
    if (first.property == AnimatedProperty::morph_weights) width = 1;
    channel.values.reserve(first.times_s.size() * curves.size() * width * (first.is_cubic() ? 3 : 1));
    const auto append = [&](const glm::vec4& value) { channel.values.append_range(std::span(&value.x, width)); };
    for (std::size_t key = 0; key < first.times_s.size(); ++key) {
        for (const Curve& curve : curves) {
            if (curve.is_cubic()) append(curve.slopes[key].in);
        }
        for (const Curve& curve : curves) append(curve.values[key]);
        for (const Curve& curve : curves) {
            if (curve.is_cubic()) append(curve.slopes[key].out);
        }
    }
    return channel;
}

}  // namespace

Result<KeyframeClip> decode_clip(const Rig& rig, const format::Clip& clip) {
    GALLEY_TRY(check_rig(rig, clip.info()));
    Channels channels = gather_curves(rig, clip);
    if (channels.empty() && rig.node_count() > 0) {
        const glm::vec4 rest(rig.rest_pose().locals.front().translation, 0);
        channels[{0, AnimatedProperty::translation}] = {held(AnimatedProperty::translation, rest)};
    }
    KeyframeClip decoded;
    for (auto& [target, curves] : channels) {
        // Keyframes end with their last key, and the cook drops a pause at the end: one channel puts it back.
        GALLEY_TRY(align(curves, decoded.channels.empty() ? std::optional(clip.duration_s()) : std::nullopt));
        decoded.channels.push_back(channel_of(target.first, std::exchange(curves, {})));
    }
    return decoded;
}

}  // namespace galley::animation
