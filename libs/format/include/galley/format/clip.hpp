// The cooked clip: quantised keys for the nodes of one model. A game needs only Clip::open, duration_s and
// animation::sample; the rest is for tools and other samplers. docs/animation.md describes the file.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "galley/core/bytes.hpp"
#include "galley/core/error.hpp"
#include "galley/core/keyframes.hpp"
#include "galley/core/math.hpp"

namespace galley::format {

/// A track with a mask has a key at every multiple of this among its frames, and at the last. The keys on both sides of
/// any time are then in one 64-bit word of the mask.
inline constexpr std::uint32_t mask_block_frames = 56;

/// The widest that a quantised component may be.
inline constexpr std::uint32_t max_component_bits = 31;

/// One property of one node, or one morph weight, over time.
///
/// A point is `origin + step * integers`. A morph weight has one component and a translation or scale three. A cubic
/// rotation has a quaternion's four; any other has a stereographic p, for the quaternion (2p, 1 - p.p) / (1 + p.p).
struct ClipTrack {
    /// A node, or a position among the morph weights of all nodes.
    std::uint32_t target = 0;
    AnimatedProperty property = AnimatedProperty::translation;
    Interpolation interpolation = Interpolation::linear;
    /// The width of each component. One with no bits stays at its origin.
    std::array<std::uint8_t, 4> bits{};
    glm::vec4 origin{0.0f};
    /// The file keeps only the top 16 bits.
    float step = 0;
    /// A bit for each frame of the timeline, lowest first, set where the track has a key. Empty: every frame has one.
    std::span<const std::byte> mask{};
    /// The integers, packed lowest bit first: a point for each key, and if cubic two Bezier handles between keys.
    /// In an opened clip, eight bytes may be read at any place in `mask` or `points`, or at their ends.
    std::span<const std::byte> points{};
    /// In an opened clip, where the counts for this track's mask start in Clip::keys_before_blocks().
    std::size_t first_block = 0;

    [[nodiscard]] int components() const {
        if (property == AnimatedProperty::morph_weights) return 1;
        return property == AnimatedProperty::rotation && interpolation == Interpolation::cubic ? 4 : 3;
    }
    [[nodiscard]] std::uint32_t point_bits() const { return std::uint32_t{bits[0]} + bits[1] + bits[2] + bits[3]; }
};

/// Tracks whose keys are at the same times, so that one search serves them all.
struct ClipTimeline {
    /// The time of each frame: at least two, strictly increasing.
    std::span<const float> times_s{};
    std::vector<ClipTrack> tracks{};
};

struct ClipInfo {
    /// The time of the source's last key. A clip starts at zero.
    float duration_s = 0;
    /// Of the animation::Rig that it was cooked for.
    std::uint32_t node_count = 0;
    std::uint32_t morph_weight_count = 0;
    std::uint64_t rig_signature = 0;
    /// The largest distance measured between a point of the model as the source moves it and as this clip does.
    float error_m = 0;
    /// The size of the source's floats: all values, and each different list of times once.
    std::uint64_t source_bytes = 0;

    friend bool operator==(const ClipInfo&, const ClipInfo&) = default;
};

/// A checked view of a cooked clip, which keeps its bytes alive.
class Clip {
public:
    /// Checks the version, the times, and every track's target, mask and size. The bytes must be aligned to 16.
    [[nodiscard]] static Result<Clip> open(SharedBytes bytes);

    [[nodiscard]] const ClipInfo& info() const { return info_; }
    [[nodiscard]] float duration_s() const { return info_.duration_s; }

    /// Whatever has no track stays in the model's rest pose.
    [[nodiscard]] std::span<const ClipTimeline> timelines() const { return timelines_; }
    [[nodiscard]] std::size_t track_count() const;

    /// For each block of each mask, the number of its track's keys in the blocks before.
    [[nodiscard]] std::span<const std::uint32_t> keys_before_blocks() const { return keys_before_blocks_; }

    /// The whole file.
    [[nodiscard]] const SharedBytes& bytes() const { return bytes_; }

private:
    SharedBytes bytes_;
    ClipInfo info_;
    std::vector<ClipTimeline> timelines_;
    std::vector<std::uint32_t> keys_before_blocks_;
};

/// The file that holds these tracks. animation::cook_clip is the usual caller.
[[nodiscard]] Bytes write_clip(const ClipInfo& info, std::span<const ClipTimeline> timelines);

}  // namespace galley::format
