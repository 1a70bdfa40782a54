// Each curve is fitted to a tolerance of its own. The tolerances are then corrected by what is measured at the
// geometry, since no formula knows how the errors along a limb will happen to add up.
#include "galley/animation/cook_clip.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "galley/animation/clip_rig.hpp"
#include "galley/animation/codes.hpp"
#include "offline/excerpt.hpp"
#include "offline/feedback.hpp"
#include "offline/layout.hpp"
#include "offline/meter.hpp"
#include "sizes.hpp"

namespace galley::animation {
namespace {

/// Nothing in a real clip is this large, and it leaves room to square a value.
constexpr float largest_value = 1e15f;
/// Balancing only saves bytes, so a long clip gets fewer rounds: at most this many nodes posed in all.
constexpr std::size_t balancing_rounds = 6;
constexpr std::size_t balancing_work = 2'000'000;
/// Before giving up on the bound.
constexpr int tightening_rounds = 12;
/// How many times one float's rounding may add up along a limb.
constexpr double rounding_along_limb = 4;
/// What the search aims for, as a share of the bound: the error can be a little larger between the times measured.
constexpr double margin = 0.98;

bool in_range(float value) {
    return std::abs(value) <= largest_value;
}

std::size_t width_of(const KeyframeChannel& channel, const Node& node) {
    if (channel.property == AnimatedProperty::morph_weights) return node.morph_weights.size();
    return channel.property == AnimatedProperty::rotation ? 4 : 3;
}

Result<> check(const KeyframeChannel& channel, std::span<const Node> nodes) {
    if (channel.node >= nodes.size()) {
        return fail(codes::clip_invalid, "it moves node {}, and there are {}", channel.node, nodes.size());
    }
    if (channel.times_s.empty() || !std::ranges::all_of(channel.times_s, in_range) ||
        std::ranges::adjacent_find(channel.times_s, std::greater_equal()) != channel.times_s.end()) {
        return fail(codes::clip_invalid, "it needs at least one key, at finite times that increase");
    }
    const std::size_t parts = channel.interpolation == Interpolation::cubic ? 3 : 1;
    const std::size_t wanted = channel.times_s.size() * parts * width_of(channel, nodes[channel.node]);
    if (channel.values.size() != wanted) {
        return fail(codes::clip_invalid, "it has {} values where its keys call for {}", channel.values.size(), wanted);
    }
    if (!std::ranges::all_of(channel.values, in_range)) {
        return fail(codes::clip_invalid, "a value for node \"{}\" is not finite, or is above {}; repair that key",
                    nodes[channel.node].name, largest_value);
    }
    return {};
}

Result<std::vector<Curve>> make_curves(const KeyframeClip& clip, std::span<const Node> nodes, const Rig& rig,
                                       Diagnostics& diagnostics) {
    std::vector<Curve> curves;
    std::set<std::pair<std::uint32_t, AnimatedProperty>> targets;
    std::size_t repaired = 0;
    for (std::size_t index = 0; index < clip.channels.size(); ++index) {
        const KeyframeChannel& channel = clip.channels[index];
        GALLEY_TRY(within(formatted("channel {}", index), check(channel, nodes)));
        if (!targets.emplace(channel.node, channel.property).second) {
            return fail(codes::clip_invalid, "channel {} moves what an earlier one does; remove one of them", index);
        }
        if (channel.property != AnimatedProperty::morph_weights) {
            curves.push_back(make_curve(channel, 0, repaired));
            continue;
        }
        for (std::uint32_t weight = 0; weight < nodes[channel.node].morph_weights.size(); ++weight) {
            curves.push_back(make_curve(channel, weight, repaired));
            curves.back().target = rig.first_morph_weight(channel.node) + weight;
        }
    }
    if (repaired != 0) {
        warn(diagnostics, codes::clip_rotation_repaired, "{} rotation keys are zero, and were taken as no rotation",
             repaired);
    }
    return curves;
}

format::ClipInfo describe(const KeyframeClip& clip, const Rig& rig) {
    format::ClipInfo info{.node_count = static_cast<std::uint32_t>(rig.node_count()),
                          .morph_weight_count = static_cast<std::uint32_t>(rig.morph_weight_count()),
                          .rig_signature = rig.signature()};
    std::set<Hash> lists_of_times;
    for (const KeyframeChannel& channel : clip.channels) {
        const auto times = std::as_bytes(std::span(channel.times_s));
        if (lists_of_times.insert(hash_bytes(times)).second) info.source_bytes += times.size();
        info.source_bytes += channel.values.size() * sizeof(float);
        info.duration_s = std::max(info.duration_s, channel.times_s.back());
    }
    return info;
}

glm::vec4 rest_value(const Curve& curve, const Pose& rest) {
    if (curve.property == AnimatedProperty::morph_weights) return {rest.morph_weights[curve.target], 0, 0, 0};
    const auto& [translation, rotation, scale] = rest.locals[curve.node];
    if (curve.is_rotation()) return {rotation.x, rotation.y, rotation.z, rotation.w};
    return {curve.property == AnimatedProperty::scale ? scale : translation, 0};
}

/// One cooking of the clip.
struct Attempt {
    format::Clip clip{};
    Measurement measured{};
    /// The largest of its shares.
    double worst = 0;

    [[nodiscard]] bool holds() const { return worst <= 1; }

    [[nodiscard]] bool beats(const Attempt& other) const {
        return holds() && other.holds() ? clip.bytes().size() < other.clip.bytes().size() : worst < other.worst;
    }
};

class Search {
public:
    Search(const format::ClipInfo& info, const Rig& rig, std::span<const Curve> curves, const ErrorMeter& meter,
           const format::ForEach& for_each)
        : info_(info),
          rig_(rig),
          curves_(curves),
          meter_(meter),
          for_each_(for_each),
          tolerances_(curves.size()),
          fits_(curves.size()) {}

    Result<Attempt> run() {
        for_each_(curves_.size(), [&](std::size_t i) { refit(i, meter_.first_tolerance(curves_[i])); });
        // Loosening on the word of a measurement that skips keys could break the bound unseen.
        const std::size_t rounds =
            meter_.sees_every_key() ? std::min(balancing_rounds, balancing_work / (meter_.work() + 1)) : 0;
        feeds_back_ = rounds == balancing_rounds && std::ranges::count_if(curves_, &Curve::is_rotation) > 1;
        GALLEY_TRY(measure());
        if (feeds_back_) GALLEY_TRY(relieve());
        for (std::size_t round = 0; round < rounds; ++round) GALLEY_TRY(balance());
        for (int round = 0; round < tightening_rounds && !latest_.holds(); ++round) GALLEY_TRY(tighten());
        return std::move(best_);
    }

private:
    // Loosens the joints whose children undo their errors.
    Result<> relieve() {
        const std::vector<double> relief = meter_.relief_from(find_correctors(latest_.clip, rig_));
        for_each_(curves_.size(), [&](std::size_t i) { refit(i, tolerances_[i] * relief[i]); });
        return measure();
    }

    // Moves every tolerance towards the one that would just meet the bound.
    Result<> balance() {
        for_each_(curves_.size(), [&](std::size_t i) {
            refit(i, tolerances_[i] * std::clamp(1 / std::sqrt(latest_.measured.shares[i]), 0.5, 1.5));
        });
        return measure();
    }

    Result<> tighten() {
        for_each_(curves_.size(), [&](std::size_t i) {
            const double share = latest_.measured.shares[i];
            if (share > 1) refit(i, tolerances_[i] * std::max(0.95 / share, 0.1));
        });
        return measure();
    }

    void refit(std::size_t curve, double tolerance) {
        tolerances_[curve] = tolerance;
        fits_[curve] = fit_curve(curves_[curve], rest_value(curves_[curve], rig_.rest_pose()), tolerance);
    }

    // Goes through the file and the real sampler, so that what is measured is what a game gets.
    Result<> measure() {
        std::vector<const Fit*> tracks;
        for (const std::optional<Fit>& fit : fits_) {
            if (fit) tracks.push_back(&*fit);
        }
        Attempt result;
        latest_ = {};
        GALLEY_TRY_ASSIGN(result.clip, format::Clip::open(SharedBytes(lay_out(info_, tracks, for_each_))));
        if (feeds_back_) {
            Bytes corrected = feed_errors_back(result.clip, rig_, curves_, meter_.nodes());
            GALLEY_TRY_ASSIGN(result.clip, format::Clip::open(SharedBytes(std::move(corrected))));
        }
        result.measured = meter_.measure(result.clip, for_each_);
        for (const double share : result.measured.shares) result.worst = std::max(result.worst, share);
        latest_ = std::move(result);
        if (best_.clip.bytes().empty() || latest_.beats(best_)) best_ = latest_;
        return {};
    }

    const format::ClipInfo& info_;
    const Rig& rig_;
    std::span<const Curve> curves_;
    const ErrorMeter& meter_;
    const format::ForEach& for_each_;
    std::vector<double> tolerances_;
    std::vector<std::optional<Fit>> fits_;
    bool feeds_back_ = false;
    Attempt latest_;
    Attempt best_;
};

void report_error(const Attempt& attempt, float bound_m, Diagnostics& diagnostics) {
    const double error_mm = 1000 * attempt.measured.error_m;
    if (attempt.worst > rounding_along_limb) {
        warn(diagnostics, codes::clip_above_bound,
             "its error could not be brought under {:.3g} mm, and is {:.3g} mm; check the model's scale, or raise the "
             "bound",
             1000 * bound_m, error_mm);
    } else if (attempt.measured.error_m > bound_m) {
        note(diagnostics, codes::clip_above_bound,
             "its error is {:.3g} mm, since floats are no finer at the distances that it spans", error_mm);
    }
}

/// The timelines of a clip that was cooked for an excerpt, for the whole tree.
std::vector<format::ClipTimeline> retargeted(const format::Clip& clip, const Excerpt& excerpt) {
    std::vector<format::ClipTimeline> timelines(std::from_range, clip.timelines());
    for (format::ClipTimeline& timeline : timelines) {
        for (format::ClipTrack& track : timeline.tracks) {
            const bool is_morph = track.property == AnimatedProperty::morph_weights;
            track.target = (is_morph ? excerpt.weight_origins : excerpt.origins)[track.target];
        }
    }
    return timelines;
}

}  // namespace

Result<ClipRig> ClipRig::create(std::span<const Node> nodes, std::span<const NodeReach> reach) {
    if (!reach.empty()) GALLEY_TRY(check_size("reaches", reach.size(), nodes.size()));
    GALLEY_TRY_ASSIGN(Rig rig, Rig::create(nodes));
    std::vector<std::vector<std::uint32_t>> children(nodes.size());
    for (std::uint32_t node = 0; node < nodes.size(); ++node) {
        if (nodes[node].parent != no_index) children[nodes[node].parent].push_back(node);
    }
    return ClipRig{.nodes = nodes, .reach = reach, .rig = std::move(rig), .children = std::move(children)};
}

Result<Bytes> cook_clip(const KeyframeClip& clip, std::span<const Node> nodes, std::span<const NodeReach> reach,
                        const ClipSettings& settings, Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(const ClipRig model, ClipRig::create(nodes, reach));
    return cook_clip(clip, model, settings, diagnostics);
}

Result<Bytes> cook_clip(const KeyframeClip& clip, const ClipRig& model, const ClipSettings& settings,
                        Diagnostics& diagnostics, const format::ForEach& for_each) {
    if (!std::isnormal(settings.error_m) || settings.error_m < 0) {
        return fail(codes::clip_settings, "a clip's error bound must be above zero, not {}", settings.error_m);
    }
    GALLEY_TRY_ASSIGN(std::vector<Curve> curves, make_curves(clip, model.nodes, model.rig, diagnostics));
    const Excerpt excerpt = take_excerpt(model, curves);
    GALLEY_TRY_ASSIGN(const Rig rig, Rig::create(excerpt.nodes));

    format::ClipInfo info = describe(clip, model.rig);
    const ErrorMeter meter(rig, excerpt.nodes, excerpt.reach, curves, margin * settings.error_m);
    GALLEY_TRY_ASSIGN(const Attempt best, Search(info, rig, curves, meter, for_each).run());
    report_error(best, settings.error_m, diagnostics);
    info.error_m = static_cast<float>(best.measured.error_m);
    return format::write_clip(info, retargeted(best.clip, excerpt));
}

void hash_into(Hasher& hasher, const ClipSettings& settings) {
    hasher.add(settings.error_m);
}

void hash_into(Hasher& hasher, const KeyframeClip& clip) {
    hasher.add(std::uint64_t{clip.channels.size()});
    for (const KeyframeChannel& channel : clip.channels) {
        hasher.add(channel.node)
            .add(channel.property)
            .add(channel.interpolation)
            .add(channel.times_s)
            .add(channel.values);
    }
}

void hash_into(Hasher& hasher, std::span<const Node> nodes, std::span<const NodeReach> reach) {
    hasher.add(std::uint64_t{nodes.size()});
    for (const Node& node : nodes) {
        hasher.add(node.parent).add(node.morph_weights).append(std::as_bytes(std::span(&node.transform, 1)));
        hasher.add(node.camera != no_index || node.light != no_index);
    }
    hasher.add(std::uint64_t{reach.size()}).append(std::as_bytes(reach));
}

}  // namespace galley::animation
