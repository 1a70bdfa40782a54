#include "sample.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "galley/animation/codes.hpp"
#include "points.hpp"
#include "sizes.hpp"

namespace galley::animation {
namespace {

using format::ClipTrack;

/// A place between one of a track's keys and the next.
struct Between {
    std::size_t key = 0;
    float fraction = 0;
};

/// A time on a timeline, searched for once.
class Playhead {
public:
    Playhead(std::span<const float> times_s, float time_s, std::span<const std::uint32_t> keys_before_blocks)
        : times_s_(times_s),
          time_s_(std::clamp(time_s, times_s.front(), times_s.back())),
          frame_(std::upper_bound(times_s.begin() + 1, times_s.end() - 1, time_s_) - times_s.begin() - 1),
          fraction_(fraction(frame_, frame_ + 1)),
          keys_before_blocks_(keys_before_blocks) {}

    [[nodiscard]] Between find(const ClipTrack& track) const {
        Between place = track.mask.empty() ? Between{.key = frame_, .fraction = fraction_} : find_in_mask(track);
        // Only the timeline's end is not before the next key.
        if (track.interpolation == Interpolation::step) place.fraction = time_s_ == times_s_.back() ? 1.0f : 0.0f;
        return place;
    }

private:
    [[nodiscard]] float fraction(std::size_t from, std::size_t to) const {
        return (time_s_ - times_s_[from]) / (times_s_[to] - times_s_[from]);
    }

    [[nodiscard]] Between find_in_mask(const ClipTrack& track) const {
        const std::size_t block = frame_ / format::mask_block_frames;
        const std::size_t start = block * format::mask_block_frames;
        const std::uint64_t word = load_word(track.mask.data() + start / 8);
        const std::uint64_t so_far = word & ((2ULL << (frame_ - start)) - 1);
        return {.key = keys_before_blocks_[track.first_block + block] + std::popcount(so_far) - std::size_t{1},
                .fraction = fraction(start + std::bit_width(so_far) - 1, start + std::countr_zero(word ^ so_far))};
    }

    std::span<const float> times_s_;
    float time_s_;
    std::size_t frame_;
    float fraction_;
    std::span<const std::uint32_t> keys_before_blocks_;
};

HWY_INLINE Four mix(Four a, Four b, Four fraction) {
    return a + (b - a) * fraction;
}

template <int Components>
HWY_INLINE Four linear_value(const ClipTrack& track, Between place) {
    PointReader points(track, place.key);
    const Four from = points.next<Components>();
    return dequantized(track, mix(from, points.next<Components>(), all(place.fraction)));
}

// De Casteljau's construction.
Four cubic_value(const ClipTrack& track, Between place) {
    PointReader points(track, 3 * place.key);
    const Four t = all(place.fraction);
    const Four from = points.next<4>();
    const Four leaving = points.next<4>();
    const Four arriving = points.next<4>();
    const Four middle = mix(leaving, arriving, t);
    const Four first = mix(mix(from, leaving, t), middle, t);
    return dequantized(track, mix(first, mix(middle, mix(arriving, points.next<4>(), t), t), t));
}

template <int Components>
HWY_INLINE Four value(const ClipTrack& track, Between place) {
    return track.interpolation == Interpolation::cubic ? cubic_value(track, place)
                                                       : linear_value<Components>(track, place);
}

glm::quat unit_rotation(Four xyzw) {
    glm::quat rotation{};
    hn::StoreU(xyzw, four, &rotation.x);
    return glm::normalize(rotation);
}

HWY_INLINE Four dot(const Lanes& a, const Lanes& b) {
    return (a.x * b.x + a.y * b.y) + (a.z * b.z + a.w * b.w);
}

// With the two ends at angles -h and h from their middle, the point at angle s * h on the arc is in line with the
// point tan(s * h) / tan(h) along the chord. Both tangents are Pade approximants, good to 2e-7 up to h = 45 degrees.
HWY_INLINE Four along_chord(Four cosine, Four s) {
    const Four u = (all(1) - cosine) / (all(1) + cosine);  // tan(h) squared
    const Four u2 = u * u;
    const Four h_over_tan =
        ((all(12155) + all(21688.3333f) * u) + u2 * ((all(11869) + all(2025.57143f) * u) + all(52.0126984f) * u2)) /
        ((all(12155) + all(25740) * u) + u2 * ((all(18018) + all(4620) * u) + all(315) * u2));
    const Four ratio = s * h_over_tan;
    const Four x = ratio * ratio * u;  // (s * h) squared
    return ratio * (all(945) + x * (x - all(105))) / (all(945) + x * (all(15) * x - all(420)));
}

// By the shorter way round.
HWY_INLINE Lanes slerp(const Lanes& a, const Lanes& b, Four fraction) {
    const Four cosine = dot(a, b);
    const Four s = along_chord(hn::Abs(cosine), fraction + fraction - all(1));
    const Four of_a = all(1) - s;
    const Four of_b = hn::CopySign(all(1) + s, cosine);
    const Lanes sum{.x = a.x * of_a + b.x * of_b,
                    .y = a.y * of_a + b.y * of_b,
                    .z = a.z * of_a + b.z * of_b,
                    .w = a.w * of_a + b.w * of_b};
    const Four scale = all(1) / hn::Sqrt(dot(sum, sum));
    return {.x = sum.x * scale, .y = sum.y * scale, .z = sum.z * scale, .w = sum.w * scale};
}

/// Gathers pairs of rotation keys, to interpolate four at once.
class RotationBatch {
public:
    // NOLINTNEXTLINE(modernize-use-equals-default): clearing the arrays would cost more than a small clip's sampling
    RotationBatch() {}

    HWY_INLINE void add(const ClipTrack& track, Between place, glm::quat& out) {
        PointReader points(track, place.key);
        from_[count_] = dequantized(track, points.next<3>());
        to_[count_] = dequantized(track, points.next<3>());
        fractions_[count_] = place.fraction;
        outs_[count_] = &out;
        if (++count_ == capacity) flush();
    }

    void flush() {
        for (; count_ % 4 != 0; ++count_) {
            from_[count_] = from_[count_ - 1];
            to_[count_] = to_[count_ - 1];
            fractions_[count_] = fractions_[count_ - 1];
            outs_[count_] = outs_[count_ - 1];
        }
        for (std::size_t i = 0; i < count_; i += 4) {
            const Lanes from = from_stereographic(transposed(from_[i], from_[i + 1], from_[i + 2], from_[i + 3]));
            const Lanes to = from_stereographic(transposed(to_[i], to_[i + 1], to_[i + 2], to_[i + 3]));
            const Lanes mixed = slerp(from, to, hn::LoadU(four, &fractions_[i]));
            const auto [a, b, c, d] = transposed(mixed.x, mixed.y, mixed.z, mixed.w);
            hn::StoreU(a, four, &outs_[i]->x);
            hn::StoreU(b, four, &outs_[i + 1]->x);
            hn::StoreU(c, four, &outs_[i + 2]->x);
            hn::StoreU(d, four, &outs_[i + 3]->x);
        }
        count_ = 0;
    }

private:
    static constexpr std::size_t capacity = 64;
    std::array<Four, capacity> from_;
    std::array<Four, capacity> to_;
    std::array<float, capacity> fractions_;
    std::array<glm::quat*, capacity> outs_;
    std::size_t count_ = 0;
};

float wrapped(float time_s, float duration_s, Wrap wrap) {
    if (wrap == Wrap::loop && (time_s < 0 || time_s >= duration_s)) {
        time_s = std::fmod(time_s, duration_s);
        if (time_s < 0) time_s += duration_s;
    }
    return time_s > 0 ? time_s : 0;
}

}  // namespace

void apply_tracks(const format::Clip& clip, float time_s, PoseSpan out) {
    RotationBatch rotations;
    for (const format::ClipTimeline& timeline : clip.timelines()) {
        const Playhead playhead(timeline.times_s, time_s, clip.keys_before_blocks());
        for (const ClipTrack& track : timeline.tracks) {
            const Between place = playhead.find(track);
            if (track.property == AnimatedProperty::morph_weights) {
                out.morph_weights[track.target] = hn::GetLane(value<1>(track, place));
                continue;
            }
            Transform& local = out.locals[track.target];
            if (track.property != AnimatedProperty::rotation) {
                glm::vec3& vector = track.property == AnimatedProperty::scale ? local.scale : local.translation;
                hn::StoreN(value<3>(track, place), four, &vector.x, 3);
            } else if (track.interpolation == Interpolation::cubic) {
                local.rotation = unit_rotation(cubic_value(track, place));
            } else {
                rotations.add(track, place, local.rotation);
            }
        }
    }
    rotations.flush();
}

Result<> check_rig(const Rig& rig, const format::ClipInfo& info) {
    if (info.rig_signature != rig.signature() || info.node_count != rig.node_count() ||
        info.morph_weight_count != rig.morph_weight_count()) {
        return fail(
            codes::animation_wrong_rig,
            "the clip was cooked for another node tree ({} nodes and {} morph weights; this one has {} and {}); "
            "play it on the model that it came with",
            info.node_count, info.morph_weight_count, rig.node_count(), rig.morph_weight_count());
    }
    return {};
}

Result<> sample(const Rig& rig, const format::Clip& clip, float time_s, Wrap wrap, PoseSpan out) {
    GALLEY_TRY(check_rig(rig, clip.info()));
    GALLEY_TRY(check_size(rig, out));
    std::ranges::copy(rig.rest_pose().locals, out.locals.begin());
    std::ranges::copy(rig.rest_pose().morph_weights, out.morph_weights.begin());
    apply_tracks(clip, wrapped(time_s, clip.duration_s(), wrap), out);
    return {};
}

}  // namespace galley::animation
