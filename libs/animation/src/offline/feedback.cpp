#include "offline/feedback.hpp"

#include <algorithm>
#include <cmath>

#include <glm/gtc/quaternion.hpp>

#include "points.hpp"
#include "sample.hpp"

namespace galley::animation {
namespace {

using format::ClipTrack;

/// Only this one is corrected, so that the work is that of playing the clip once. Null if there is none.
const format::ClipTimeline* main_timeline(const format::Clip& clip) {
    const auto found = std::ranges::max_element(clip.timelines(), {},
                                                [](const format::ClipTimeline& one) { return one.tracks.size(); });
    return found == clip.timelines().end() ? nullptr : &*found;
}

bool can_correct(const ClipTrack& track) {
    return track.property == AnimatedProperty::rotation && track.interpolation == Interpolation::linear &&
           track.mask.empty() && track.point_bits() > 0;
}

/// An uneven or mirroring scale turns an error into something that no rotation undoes.
bool is_even(const glm::vec3& scale) {
    return scale.x > 0 && std::abs(scale.y - scale.x) + std::abs(scale.z - scale.x) < 0.05f * scale.x;
}

glm::dquat rotation_of(const ClipTrack& track, const glm::ivec3& integers) {
    const glm::dvec3 point = glm::dvec3(track.origin) + double{track.step} * glm::dvec3(integers);
    const double twice = 2 / (1 + glm::dot(point, point));
    return {twice - 1, point * twice};
}

void write_point(const ClipTrack& track, std::size_t frame, const glm::ivec3& integers, std::byte* points) {
    std::size_t at = frame * track.point_bits();
    for (int axis = 0; axis < 3; ++axis) {
        for (unsigned bit = 0; bit < track.bits[axis]; ++bit, ++at) {
            points[at / 8] &= ~(std::byte{1} << (at % 8));
            points[at / 8] |= static_cast<std::byte>(integers[axis] >> bit & 1) << (at % 8);
        }
    }
}

/// The point of the track's grid that is nearest to `wanted`, on the side of the sphere where its key now is.
glm::ivec3 nearest_point(const ClipTrack& track, std::size_t frame, glm::dquat wanted) {
    glm::ivec3 integers = PointReader(track, frame).next_integers<3>();
    if (glm::dot(rotation_of(track, integers), wanted) < 0) wanted = -wanted;
    const glm::dvec3 point = glm::dvec3(wanted.x, wanted.y, wanted.z) / std::max(1 + wanted.w, 1e-6);
    for (int axis = 0; axis < 3; ++axis) {
        const double steps = std::floor((point[axis] - track.origin[axis]) / track.step + 0.5);
        integers[axis] = static_cast<int>(std::clamp(steps, 0.0, (1 << track.bits[axis]) - 1.0));
    }
    return integers;
}

struct Joint {
    const Curve* source = nullptr;
    std::size_t key = 0;
    const ClipTrack* corrector = nullptr;
    /// What would turn it from where the clip has it to where the source does, in its own frame.
    glm::dquat error = glm::identity<glm::dquat>();
};

}  // namespace

std::vector<bool> find_correctors(const format::Clip& clip, const Rig& rig) {
    // A narrower range has no room to move in.
    constexpr int least_bits = 4;
    std::vector<bool> corrects(rig.node_count());
    const format::ClipTimeline* const timeline = main_timeline(clip);
    if (timeline == nullptr) return corrects;
    for (const ClipTrack& track : timeline->tracks) {
        if (!can_correct(track) || std::min({track.bits[0], track.bits[1], track.bits[2]}) < least_bits) continue;
        const std::uint32_t parent = rig.parents()[track.target];
        corrects[track.target] = parent != no_index && is_even(rig.rest_pose().locals[parent].scale);
    }
    return corrects;
}

Bytes feed_errors_back(const format::Clip& clip, const Rig& rig, std::span<const Curve> curves,
                       std::span<const std::uint32_t> nodes) {
    Bytes file(std::from_range, clip.bytes());
    const format::ClipTimeline* const timeline = main_timeline(clip);
    if (timeline == nullptr) return file;
    // The last stands for the parent of a root.
    std::vector<Joint> joints(rig.node_count() + 1);
    for (const Curve& curve : curves) {
        if (curve.is_rotation()) joints[curve.node].source = &curve;
    }
    for (const ClipTrack& track : timeline->tracks) {
        if (can_correct(track)) joints[track.target].corrector = &track;
    }

    Pose cooked = rig.rest_pose();
    for (std::size_t frame = 0; frame < timeline->times_s.size(); ++frame) {
        const float time_s = timeline->times_s[frame];
        apply_tracks(clip, time_s, cooked);
        for (const std::uint32_t node : nodes) {
            Joint& joint = joints[node];
            glm::dquat got = cooked.locals[node].rotation;
            const glm::dvec4 own =
                joint.source != nullptr ? joint.source->at(time_s, joint.key) : glm::dvec4(got.x, got.y, got.z, got.w);
            const glm::dquat inherited = joints[std::min<std::size_t>(rig.parents()[node], rig.node_count())].error;
            const glm::dquat wanted = glm::normalize(inherited * glm::dquat(own.w, glm::dvec3(own)));
            if (const ClipTrack* const track = joint.corrector) {
                const glm::ivec3 integers = nearest_point(*track, frame, wanted);
                write_point(*track, frame, integers, &file[track->points.data() - clip.bytes().data()]);
                got = rotation_of(*track, integers);
            }
            joint.error =
                is_even(cooked.locals[node].scale) ? glm::conjugate(got) * wanted : glm::identity<glm::dquat>();
        }
    }
    return file;
}

}  // namespace galley::animation
