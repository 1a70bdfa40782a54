// Takes become clips, from the file's own curves.
#include <algorithm>
#include <set>

#include "bake.hpp"
#include "blend_channels.hpp"
#include "converter.hpp"
#include "fbx_take.hpp"

namespace galley::interchange::classic {
namespace {

using enum AnimatedProperty;
using Curves = std::vector<const FbxCurve*>;

/// In the order of AnimatedProperty.
constexpr std::array<std::string_view, 4> property_names = {"Lcl Translation", "Lcl Rotation", "Lcl Scaling",
                                                            "DeformPercent"};

std::string_view name_of(AnimatedProperty property) {
    return property_names[std::to_underlying(property)];
}

glm::dvec3 rest_value(const FbxObject& model, AnimatedProperty property) {
    return model.vector(name_of(property), property == scale ? 1 : 0);
}

int rotation_order(const FbxObject& model) {
    return static_cast<int>(std::clamp(model.number("RotationOrder"), 0.0, 6.0));
}

/// A node's rest pose comes from a matrix, which does not say which of its axes are mirrored. Keys do.
void restate_mirrored_rest(const FbxNode& source, Converter& converter) {
    glm::dvec3 size = rest_value(*source.model, scale);
    if (std::min({size.x, size.y, size.z}) > 0) return;
    if (source.unscaled_by != nullptr) size *= converter.undoing(rest_value(*source.unscaled_by, scale), source);
    const std::uint32_t node = source.carrier_of(scale);
    const glm::dvec3 degrees = node == source.carrier_of(rotation) ? rest_value(*source.model, rotation) : glm::dvec3();
    const glm::vec4 turn = converter.space.rotation(euler_rotation(degrees, rotation_order(*source.model)));
    Transform& transform = converter.model.nodes[node].transform;
    transform.rotation = glm::quat::wxyz(turn.w, turn.x, turn.y, turn.z);
    transform.scale = converter.space.scale(size);
}

/// The nodes that a curve on each object moves.
using Moved = std::multimap<const FbxObject*, const FbxNode*>;

class ClipBuilder {
public:
    ClipBuilder(const FbxObject& stack, Converter& converter)
        : converter_(converter),
          context_(converter.context),
          clip_{.name = utf8_name(stack.name)},
          place_(named("clip", clip_.name)),
          take_(context_.take(place_, FbxTake::read(stack, *converter.fbx))) {}

    KeyframeClip build(const Moved& moved) && {
        std::set<std::pair<const FbxNode*, AnimatedProperty>> done;
        for (const auto& [object, property] : take_.targets) {
            const auto kind =
                static_cast<AnimatedProperty>(std::ranges::find(property_names, property) - property_names.begin());
            const auto [first, end] = moved.equal_range(object);
            const bool is_channel = object->kind == "BlendShapeChannel";
            if (first == end || kind > morph_weights || (kind == morph_weights) != is_channel) {
                report_dropped(*object, property);
                continue;
            }
            for (auto entry = first; entry != end; ++entry) {
                const FbxNode& node = *entry->second;
                if ((object == node.unscaled_by && kind != scale) || !done.emplace(&node, kind).second) continue;
                if (is_channel) add_weights(node);
                if (!is_channel) add_transform(node, kind);
            }
        }
        if (clip_.channels.empty()) context_.note(codes::model_dropped, place_, "dropped: the take moves nothing");
        return std::move(clip_);
    }

private:
    void report_dropped(const FbxObject& object, std::string_view property) {
        // Blender repeats each blend shape's curve on its geometry.
        if (!take_.find(object, property)->has_moving_curve() || !object.inputs_of("BlendShape").empty()) return;
        // An artist's own properties, such as a rig's controls, have had their effect in the keys of others.
        constexpr std::size_t flags = 3;
        if (object.record->property(property).text(flags).contains('U')) {
            context_.note(codes::model_dropped, place_, "the curves of custom properties, such as {}, were dropped",
                          utf8_name(property));
        } else {
            context_.warn(codes::model_dropped, place_,
                          "{} of \"{}\" was dropped: clips move only nodes and morph weights", utf8_name(property),
                          utf8_name(object.name));
        }
    }

    /// One that leaves the property at rest, if the take has none.
    const FbxTrack& track_of(const FbxObject* object, AnimatedProperty property) const {
        const FbxTrack* const track = object != nullptr ? take_.find(*object, name_of(property)) : nullptr;
        return track != nullptr ? *track : still_;
    }

    void add_transform(const FbxNode& node, AnimatedProperty property) {
        const FbxTrack& track = track_of(node.model, property);
        const glm::dvec3 rest = rest_value(*node.model, property);
        const FbxObject* const parent = property == scale ? node.unscaled_by : nullptr;
        const FbxTrack& parent_track = track_of(parent, scale);
        const glm::dvec3 parent_rest = parent != nullptr ? rest_value(*parent, scale) : glm::dvec3(1.0);
        const int order = rotation_order(*node.model);
        const Space& space = converter_.space;
        const auto at = [&](double time_s) -> std::vector<double> {
            if (property == rotation) {
                const glm::dvec4 turn = space.rotation(track.rotation_at(time_s, rest, order));
                return {turn.x, turn.y, turn.z, turn.w};
            }
            glm::dvec3 value = track.vector_at(time_s, rest, property == scale);
            if (parent != nullptr) value *= converter_.undoing(parent_track.vector_at(time_s, parent_rest, true), node);
            value = property == scale ? space.scale(value) : space.position(value);
            return {value.x, value.y, value.z};
        };
        restate_mirrored_rest(node, converter_);
        Curves curves = track.curves();
        curves.append_range(parent_track.curves());
        add(node.carrier_of(property), {.property = property, .at = at}, curves);
    }

    void add_weights(const FbxNode& node) {
        std::vector<std::pair<const FbxTrack*, double>> drivers;
        Curves curves;
        for (const BlendChannel& channel : node.channels) {
            drivers.emplace_back(&track_of(&channel.object(), morph_weights), channel.rest_percent());
            curves.append_range(drivers.back().first->curves());
        }
        const auto at = [&](double time_s) {
            std::vector<double> weights;
            for (std::size_t i = 0; i < drivers.size(); ++i) {
                const auto [track, rest] = drivers[i];
                node.channels[i].add_weights(track->vector_at(time_s, {rest, 0, 0}).x, weights);
            }
            return weights;
        };
        add(node.index, {.property = morph_weights, .at = at}, curves);
    }

    /// False if there would be too many.
    bool find_corners(const Curves& curves, std::size_t width, Motion& motion) {
        std::vector<double>& times_s = motion.corners_s;
        std::size_t spans = 0;
        std::size_t frames = 0;
        for (const FbxCurve* const curve : curves) {
            const double corners =
                curve->rounds_between(take_.start_s, take_.stop_s) * static_cast<double>(curve->key_count());
            if (!context_.pass_over(place_, static_cast<std::uint64_t>(std::min(corners, 0x1p40)) * sizeof(double))) {
                return false;
            }
            curve->add_corners(take_.start_s, take_.stop_s, times_s);
            spans += curve->key_count() - 1;
            frames += curve->keys_within(longest_frame_s);
        }
        motion.is_sampled = 2 * frames > spans;
        times_s.push_back(take_.start_s);
        // One channel that moves, or else the first, makes the clip as long as the take.
        if (spans > 0 || clip_.channels.empty()) times_s.push_back(take_.stop_s);
        std::ranges::sort(times_s);
        times_s.erase(std::ranges::unique(times_s).begin(), times_s.end());
        return context_.has_room(place_, times_s.size(), width * sizeof(double));
    }

    void add(std::uint32_t node, Motion motion, const Curves& curves) {
        const std::size_t width = motion.at(take_.start_s).size();
        if (context_.failed() || width == 0 || !find_corners(curves, width, motion)) return;
        if (std::ranges::any_of(curves, &FbxCurve::is_approximate)) {
            context_.warn(codes::model_approximated, place_,
                          "the velocity or overdrive of a tangent was ignored; plot the animation before export");
        }
        // No motion that an artist made needs as many.
        const std::size_t most_keys = 1024 * motion.corners_s.size() + (1 << 16);
        std::optional<KeyframeChannel> channel = bake(motion, most_keys);
        if (!channel) {
            context_.fail(codes::model_too_large, place_, "a curve would take over {} keys; bake it on export",
                          most_keys);
            return;
        }
        channel->node = node;
        converter_.require_finite(channel->times_s, place_);
        converter_.require_finite(channel->values, place_);
        if (context_.reserve(place_, channel->times_s.size() + channel->values.size(), sizeof(float))) {
            clip_.channels.push_back(*std::move(channel));
        }
    }

    Converter& converter_;
    ImportContext& context_;
    KeyframeClip clip_;
    std::string place_;
    FbxTake take_;
    FbxTrack still_;
};

}  // namespace

void convert_clips(Converter& converter) {
    if (converter.fbx == nullptr) return;
    Moved moved;
    for (const auto& [index, node] : converter.fbx_nodes) {
        moved.emplace(node.model, &node);
        if (node.unscaled_by != nullptr) moved.emplace(node.unscaled_by, &node);
        for (const BlendChannel& channel : node.channels) moved.emplace(&channel.object(), &node);
    }
    for (const FbxObject* const stack : converter.fbx->stacks()) {
        KeyframeClip clip = ClipBuilder(*stack, converter).build(moved);
        if (!clip.channels.empty()) converter.model.clips.push_back(std::move(clip));
    }
}

}  // namespace galley::interchange::classic
