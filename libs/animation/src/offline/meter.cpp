#include "offline/meter.hpp"

#include <algorithm>
#include <cmath>

#include <glm/gtc/quaternion.hpp>
#include <glm/matrix.hpp>

#include "offline/scale.hpp"
#include "sample.hpp"

namespace galley::animation {
namespace {

/// What a node with no geometry is taken to hold, and how far a camera or light is taken to look.
constexpr double held_m = 0.1;
constexpr double seen_m = 1;
/// Even a morph target that moves only normals keeps its weight to a thousandth, by default.
constexpr double least_morph_m = 0.1;
/// A few units in the last place of a float.
constexpr double float_precision = 0x1p-21;
/// Probes are measured in stretches, which threads share.
constexpr std::size_t least_stretch = 256;
constexpr std::size_t most_stretches = 256;

struct Local {
    glm::dvec3 translation{0.0};
    glm::dvec4 rotation{0.0};
    glm::dvec3 scale{0.0};

    static Local of(const Transform& transform) {
        const glm::quat& q = transform.rotation;
        return {.translation = transform.translation, .rotation = {q.x, q.y, q.z, q.w}, .scale = transform.scale};
    }

    void set(AnimatedProperty property, const glm::dvec4& value) {
        if (property == AnimatedProperty::translation) translation = value;
        if (property == AnimatedProperty::rotation) rotation = value;
        if (property == AnimatedProperty::scale) scale = value;
    }
};

struct Affine {
    glm::dmat3 axes{1.0};
    glm::dvec3 origin{0.0};

    [[nodiscard]] Affine then(const Local& local) const {
        const glm::dvec4& q = local.rotation;
        glm::dmat3 turned = glm::mat3_cast(glm::dquat::wxyz(q.w, q.x, q.y, q.z));
        for (int axis = 0; axis < 3; ++axis) turned[axis] *= local.scale[axis];
        return {.axes = axes * turned, .origin = origin + axes * local.translation};
    }
};

// From above, how far apart two transforms put any point within `radius`.
double separation(const Affine& a, const Affine& b, double radius) {
    // |d + Mx|^2 is |d|^2 + 2 (d M) x + |Mx|^2, and each term is taken at its largest.
    const glm::dvec3 shift = a.origin - b.origin;
    const glm::dmat3 turn = a.axes - b.axes;
    const double swing = radius * largest_stretch(turn);
    return std::sqrt(glm::dot(shift, shift) + 2 * radius * glm::length(shift * turn) + swing * swing);
}

// Into how many parts a span must be cut for the error in each to be nearly straight.
std::size_t parts_needed(const Curve& curve) {
    if (curve.is_cubic()) return 16;
    double cosine = 1;
    if (curve.is_rotation() && curve.interpolation == Interpolation::linear) {
        for (std::size_t key = 1; key < curve.values.size(); ++key) {
            cosine = std::min<double>(cosine, std::abs(glm::dot(curve.values[key - 1], curve.values[key])));
        }
    }
    // About one for every 15 degrees turned.
    return 2 + static_cast<std::size_t>(11 * std::sqrt(1 - cosine));
}

/// A measured node, as the source poses it and as the clip does.
struct Joint {
    Local source{};
    Affine wanted{};
    Affine got{};
    /// The length of the path to it from the origin, to which rounding in floats is proportional.
    double path_m = 0;
    double share = 0;
};

bool is_morph(const Curve& curve) {
    return curve.property == AnimatedProperty::morph_weights;
}

}  // namespace

ErrorMeter::ErrorMeter(const Rig& rig, std::span<const Node> nodes, std::span<const NodeReach> reach,
                       std::span<const Curve> curves, double bound_m)
    : rig_(rig),
      curves_(curves),
      limbs_(nodes.size()),
      transform_bound_m_(std::ranges::any_of(curves, is_morph) ? 0.7 * bound_m : bound_m),
      morph_bound_m_(std::ranges::all_of(curves, is_morph) ? bound_m : 0.3 * bound_m) {
    choose_probes();
    survey_curves();
    survey_tree(nodes, reach);
}

void ErrorMeter::choose_probes() {
    std::vector<std::span<const float>> lists;
    std::size_t longest = 0;
    std::size_t parts = 1;
    bool has_steps = false;
    for (const Curve& curve : curves_) {
        lists.emplace_back(curve.times_s);
        longest = std::max(longest, curve.times_s.size());
        parts = std::max(parts, parts_needed(curve));
        has_steps |= curve.interpolation == Interpolation::step && curve.times_s.size() > 1;
    }
    const std::vector<float> keys_s = merged_times(lists);
    // Curves that share no times would make the work quadratic in their number.
    const std::size_t stride = keys_s.size() / (1024 + 8 * longest) + 1;
    sees_every_key_ = stride == 1;
    for (std::size_t key = 0; key + 1 < keys_s.size(); key += stride) {
        const double part_s = (double{keys_s[key + 1]} - keys_s[key]) / static_cast<double>(parts);
        for (std::size_t part = 0; part < parts; ++part) {
            probes_s_.push_back(static_cast<float>(keys_s[key] + part_s * static_cast<double>(part)));
        }
        if (has_steps) probes_s_.push_back(std::max(probes_s_.back(), std::nextafter(keys_s[key + 1], keys_s[key])));
    }
    if (!keys_s.empty()) probes_s_.push_back(keys_s.back());
}

void ErrorMeter::survey_curves() {
    for (std::size_t node = 0; node < limbs_.size(); ++node) {
        const Transform& rest = rig_.rest_pose().locals[node];
        limbs_[node].offset = glm::length(glm::dvec3(rest.translation));
        limbs_[node].scale = largest_scale(rest.scale);
    }
    for (const Curve& curve : curves_) {
        if (is_morph(curve)) continue;
        Limb& limb = limbs_[curve.node];
        limb.is_animated = true;
        limb.curves += curve.times_s.size() > 1 ? 1 : 0;
        if (curve.is_rotation()) continue;
        const bool is_scale = curve.property == AnimatedProperty::scale;
        double& largest = is_scale ? limb.scale : limb.offset;
        for (const glm::vec4& value : curve.values) {
            largest = std::max(largest, is_scale ? largest_scale(value) : glm::length(glm::dvec3(value)));
        }
    }
}

void ErrorMeter::survey_tree(std::span<const Node> nodes, std::span<const NodeReach> reach) {
    for (std::size_t node = 0; node < nodes.size(); ++node) {
        Limb& limb = limbs_[node];
        const Limb parent = nodes[node].parent == no_index ? Limb{} : limbs_[nodes[node].parent];
        limb.parent_scale = parent.parent_scale * parent.scale;
        limb.curves_above = parent.curves_above + limb.curves;
        limb.morph_m = std::max(double{reach[node].morph_m}, least_morph_m);
        limb.radius = reach[node].radius;
        const double world_scale = limb.parent_scale * limb.scale;
        const bool looks = nodes[node].camera != no_index || nodes[node].light != no_index;
        if (world_scale > 0 && (looks || limb.radius == 0)) {
            limb.radius = std::max(limb.radius, (looks ? seen_m : held_m) / world_scale);
        }
        limb.extent = limb.radius;
    }
    for (std::size_t node = nodes.size(); node-- > 0;) {
        Limb& limb = limbs_[node];
        limb.leads_to_animated |= limb.is_animated;
        limb.tips = std::max(limb.tips, 1);
        if (limb.leads_to_animated) measured_.push_back(static_cast<std::uint32_t>(node));
        if (nodes[node].parent == no_index) continue;
        Limb& parent = limbs_[nodes[node].parent];
        const double far_end = limb.offset + limb.scale * limb.extent;
        parent.extent = std::max(parent.extent, far_end);
        if (limb.leads_to_animated) {
            parent.leads_to_animated = true;
            parent.curves_below = std::max(parent.curves_below, limb.curves + limb.curves_below);
            parent.tips += limb.tips;
        } else {
            parent.radius = std::max(parent.radius, far_end);
        }
    }
    std::ranges::reverse(measured_);
    for (std::size_t slot = 0; slot < measured_.size(); ++slot) limbs_[measured_[slot]].slot = slot;
}

std::size_t ErrorMeter::parent_slot(std::size_t slot) const {
    const std::uint32_t parent = rig_.parents()[measured_[slot]];
    return parent == no_index ? measured_.size() : limbs_[parent].slot;
}

double ErrorMeter::first_tolerance(const Curve& curve) const {
    const Limb& limb = limbs_[curve.node];
    if (is_morph(curve)) return 0.8 * morph_bound_m_ / limb.morph_m;
    double lever = limb.parent_scale;
    if (curve.property == AnimatedProperty::scale) lever *= limb.extent;
    if (curve.is_rotation()) lever *= 2 * limb.scale * limb.extent;
    // Errors along a chain add like independent ones. A curve that many branches share is cheap to make exact.
    const double chain = std::max(limb.curves_above + limb.curves_below, 1);
    const double tolerance = 0.8 * transform_bound_m_ / (lever * std::sqrt(chain * std::sqrt(limb.tips)));
    return std::isfinite(tolerance) ? tolerance : transform_bound_m_;
}

std::vector<double> ErrorMeter::relief_from(const std::vector<bool>& correctors) const {
    // As Limb::extent, but up to the correctors.
    std::vector<double> extents(limbs_.size());
    for (std::size_t slot = measured_.size(); slot-- > 0;) {
        const std::uint32_t node = measured_[slot];
        const Limb& limb = limbs_[node];
        extents[node] = std::max(extents[node], limb.radius);
        const std::uint32_t parent = rig_.parents()[node];
        if (parent == no_index) continue;
        extents[parent] = std::max(extents[parent], limb.offset + (correctors[node] ? 0 : limb.scale * extents[node]));
    }
    std::vector<double> relief;
    relief.reserve(curves_.size());
    for (const Curve& curve : curves_) {
        const double extent = extents[curve.node];
        relief.push_back(curve.is_rotation() && extent > 0 ? std::max(limbs_[curve.node].extent / extent, 1.0) : 1);
    }
    return relief;
}

Measurement ErrorMeter::measure(const format::Clip& clip, const format::ForEach& for_each) const {
    const std::size_t probes = probes_s_.size();
    std::vector<Worst> stretches(std::min(probes / least_stretch + 1, most_stretches));
    for_each(stretches.size(), [&](std::size_t i) {
        const std::size_t first = probes * i / stretches.size();
        const std::size_t end = probes * (i + 1) / stretches.size();
        stretches[i] = measure_at(clip, std::span(probes_s_).subspan(first, end - first));
    });
    Worst all{.shares = std::vector(curves_.size(), 0.0)};
    for (const Worst& worst : stretches) {
        all.transform_m = std::max(all.transform_m, worst.transform_m);
        all.morph_m = std::max(all.morph_m, worst.morph_m);
        for (std::size_t i = 0; i < curves_.size(); ++i) all.shares[i] = std::max(all.shares[i], worst.shares[i]);
    }
    return {.error_m = all.transform_m + all.morph_m, .shares = std::move(all.shares)};
}

ErrorMeter::Worst ErrorMeter::measure_at(const format::Clip& clip, std::span<const float> probes_s) const {
    Worst result{.shares = std::vector(curves_.size(), 0.0)};
    Pose cooked = rig_.rest_pose();
    std::vector<Joint> joints(measured_.size() + 1);
    for (std::size_t slot = 0; slot < measured_.size(); ++slot) {
        joints[slot].source = Local::of(cooked.locals[measured_[slot]]);
    }
    std::vector<std::size_t> keys(curves_.size(), 0);
    for (std::size_t i = 0; i < curves_.size() && !probes_s.empty(); ++i) {
        const std::vector<float>& times_s = curves_[i].times_s;
        keys[i] = std::upper_bound(times_s.begin() + 1, times_s.end(), probes_s.front()) - times_s.begin() - 1;
    }

    for (const float time_s : probes_s) {
        apply_tracks(clip, time_s, cooked);
        for (std::size_t i = 0; i < curves_.size(); ++i) {
            const Curve& curve = curves_[i];
            const Limb& limb = limbs_[curve.node];
            const glm::dvec4 value = curve.at(time_s, keys[i]);
            if (is_morph(curve)) {
                const double error_m = std::abs(value.x - cooked.morph_weights[curve.target]) * limb.morph_m;
                result.shares[i] = std::max(result.shares[i], error_m / morph_bound_m_);
                result.morph_m = std::max(result.morph_m, error_m);
            } else {
                joints[limb.slot].source.set(curve.property, value);
            }
        }
        for (std::size_t slot = 0; slot < measured_.size(); ++slot) {
            const Limb& limb = limbs_[measured_[slot]];
            const Joint& parent = joints[parent_slot(slot)];
            Joint& joint = joints[slot];
            joint.wanted = parent.wanted.then(joint.source);
            joint.got = parent.got.then(Local::of(cooked.locals[measured_[slot]]));
            joint.path_m = parent.path_m + glm::distance(joint.wanted.origin, parent.wanted.origin);
            const double error_m = separation(joint.wanted, joint.got, limb.radius);
            const double size_m = joint.path_m + limb.parent_scale * limb.scale * limb.radius;
            joint.share = std::max(joint.share, error_m / std::max(transform_bound_m_, float_precision * size_m));
            result.transform_m = std::max(result.transform_m, error_m);
        }
    }

    for (std::size_t slot = measured_.size(); slot-- > 0;) {
        double& share = joints[parent_slot(slot)].share;
        share = std::max(share, joints[slot].share);
    }
    for (std::size_t i = 0; i < curves_.size(); ++i) {
        if (!is_morph(curves_[i])) result.shares[i] = joints[limbs_[curves_[i].node].slot].share;
    }
    return result;
}

}  // namespace galley::animation
