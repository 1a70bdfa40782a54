#include "galley/format/clip.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "clip_generated.h"
#include "record.hpp"

namespace galley::format {
namespace {

constexpr RecordType clip_type{.name = "clip", .identifier = "GCLP", .version = 1};
constexpr std::size_t tail_size = sizeof(std::uint64_t);

bool has(fb::TrackFlags flags, fb::TrackFlags flag) {
    return (flags & flag) == flag;
}

bool is_set(std::span<const std::byte> mask, std::size_t frame) {
    return ((std::to_integer<unsigned>(mask[frame / 8]) >> (frame % 8)) & 1) != 0;
}

/// Takes a file's timelines in order.
class TimelineReader {
public:
    TimelineReader(const ClipInfo& info, std::span<const std::byte> keys, std::size_t file_size,
                   std::vector<std::uint32_t>& keys_before_blocks)
        : info_(info), keys_(keys), table_budget_(file_size), keys_before_blocks_(keys_before_blocks) {}

    Result<ClipTimeline> read(const fb::ClipTimeline& stored) {
        ClipTimeline timeline{.times_s = {stored.times_s()->data(), stored.times_s()->size()}};
        // Tables may share a list, and a small file could then ask for any amount of time and memory.
        const std::size_t size = timeline.times_s.size_bytes() + stored.tracks()->size() * sizeof(fb::ClipTrack);
        if (size > table_budget_) return damaged(clip_type, "its timelines overlap");
        table_budget_ -= size;

        const auto out_of_order = [](float a, float b) { return !std::isless(a, b); };
        if (timeline.times_s.size() < 2 || !std::isfinite(timeline.times_s.back() - timeline.times_s.front()) ||
            std::ranges::adjacent_find(timeline.times_s, out_of_order) != timeline.times_s.end()) {
            return damaged(clip_type, "a timeline's times do not increase");
        }
        std::span<const float> origins(stored.origins()->data(), stored.origins()->size());
        timeline.tracks.reserve(stored.tracks()->size());
        for (const fb::ClipTrack* const entry : *stored.tracks()) {
            GALLEY_TRY_ASSIGN(ClipTrack track, describe(*entry, origins));
            GALLEY_TRY(find_keys(track, timeline.times_s.size(), has(entry->flags(), fb::TrackFlags::Masked)));
            timeline.tracks.push_back(track);
        }
        if (!origins.empty()) return damaged(clip_type, "a timeline has more origins than its tracks need");
        return timeline;
    }

    [[nodiscard]] bool at_end() const { return keys_.empty(); }

private:
    Result<ClipTrack> describe(const fb::ClipTrack& stored, std::span<const float>& origins) const {
        const bool is_step = has(stored.flags(), fb::TrackFlags::Step);
        const bool is_cubic = has(stored.flags(), fb::TrackFlags::Cubic);
        if (stored.property() > fb::ClipProperty::MAX || stored.flags() > fb::TrackFlags::ANY ||
            (is_step && is_cubic)) {
            return damaged(clip_type, "a track is of an unknown kind");
        }
        ClipTrack track{.target = stored.target(),
                        .property = static_cast<AnimatedProperty>(stored.property()),
                        .step = std::bit_cast<float>(std::uint32_t{stored.step()} << 16)};
        if (is_step) track.interpolation = Interpolation::step;
        if (is_cubic) track.interpolation = Interpolation::cubic;
        const bool is_weight = track.property == AnimatedProperty::morph_weights;
        if (track.target >= (is_weight ? info_.morph_weight_count : info_.node_count)) {
            return damaged(clip_type, "a track's target is past the model's last");
        }
        if (std::cmp_less(origins.size(), track.components())) return damaged(clip_type, "a track has no origin");
        for (int axis = 0; axis < track.components(); ++axis) {
            track.bits[axis] = stored.bits()->Get(axis);
            track.origin[axis] = origins[axis];
            if (track.bits[axis] > max_component_bits ||
                !std::isfinite(track.origin[axis] + track.step * static_cast<float>(1u << track.bits[axis]))) {
                return damaged(clip_type, "a track's range is impossible");
            }
        }
        origins = origins.subspan(track.components());
        return track;
    }

    Result<std::span<const std::byte>> take_bits(std::uint64_t bits) {
        const std::uint64_t size = (bits + 7) / 8;
        if (size > keys_.size()) return damaged(clip_type, "a track's keys are cut short");
        return std::exchange(keys_, keys_.subspan(size)).first(size);
    }

    Result<std::uint64_t> count_keys(std::span<const std::byte> mask, std::size_t frame_count) {
        const std::size_t last = frame_count - 1;
        std::uint32_t keys = 0;
        for (std::size_t start = 0; start < last; start += mask_block_frames) {
            const std::size_t length = std::min<std::size_t>(mask_block_frames, last - start);
            if (!is_set(mask, start) || !is_set(mask, start + length)) {
                return damaged(clip_type, "a track lacks the key at the edge of a block");
            }
            std::uint64_t word = 0;
            std::memcpy(&word, mask.data() + start / 8, sizeof(word));
            keys_before_blocks_.push_back(keys);
            keys += std::popcount(word & ((1ULL << length) - 1));
        }
        return keys + 1;
    }

    Result<> find_keys(ClipTrack& track, std::size_t frame_count, bool masked) {
        std::uint64_t keys = frame_count;
        if (masked) {
            track.first_block = keys_before_blocks_.size();
            GALLEY_TRY_ASSIGN(track.mask, take_bits(frame_count));
            GALLEY_TRY_ASSIGN(keys, count_keys(track.mask, frame_count));
        }
        const std::uint64_t points = track.interpolation == Interpolation::cubic ? 3 * keys - 2 : keys;
        GALLEY_TRY_ASSIGN(track.points, take_bits(points * track.point_bits()));
        return {};
    }

    const ClipInfo& info_;
    std::span<const std::byte> keys_;
    std::size_t table_budget_;
    std::vector<std::uint32_t>& keys_before_blocks_;
};

fb::ClipTrack stored_track(const ClipTrack& track) {
    fb::TrackFlags flags = track.mask.empty() ? fb::TrackFlags::NONE : fb::TrackFlags::Masked;
    if (track.interpolation == Interpolation::step) flags |= fb::TrackFlags::Step;
    if (track.interpolation == Interpolation::cubic) flags |= fb::TrackFlags::Cubic;
    return {track.target, static_cast<fb::ClipProperty>(track.property), flags,
            static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(track.step) >> 16), track.bits};
}

}  // namespace

Result<Clip> Clip::open(SharedBytes bytes) {
    GALLEY_TRY_ASSIGN(const auto record, open_record<fb::Clip>(bytes, clip_type));
    Clip clip;
    clip.info_ = {.duration_s = record.root->duration_s(),
                  .node_count = record.root->node_count(),
                  .morph_weight_count = record.root->morph_weight_count(),
                  .rig_signature = record.root->rig_signature(),
                  .error_m = record.root->error_m(),
                  .source_bytes = record.root->source_bytes()};
    if (!std::isfinite(clip.duration_s()) || clip.duration_s() < 0) {
        return damaged(clip_type, "its duration is impossible");
    }
    if (record.bulk.size() < tail_size) return damaged(clip_type, "its keys are cut short");

    TimelineReader reader(clip.info_, record.bulk.first(record.bulk.size() - tail_size), bytes.size(),
                          clip.keys_before_blocks_);
    for (const fb::ClipTimeline* const stored : *record.root->timelines()) {
        GALLEY_TRY_ASSIGN(clip.timelines_.emplace_back(), reader.read(*stored));
    }
    if (!reader.at_end()) return damaged(clip_type, "bytes follow its last key");
    clip.bytes_ = std::move(bytes);
    return clip;
}

std::size_t Clip::track_count() const {
    std::size_t count = 0;
    for (const ClipTimeline& timeline : timelines_) count += timeline.tracks.size();
    return count;
}

Bytes write_clip(const ClipInfo& info, std::span<const ClipTimeline> timelines) {
    flatbuffers::FlatBufferBuilder builder;
    std::vector<flatbuffers::Offset<fb::ClipTimeline>> stored_timelines;
    Bytes keys;
    for (const ClipTimeline& timeline : timelines) {
        std::vector<fb::ClipTrack> tracks;
        std::vector<float> origins;
        for (const ClipTrack& track : timeline.tracks) {
            tracks.push_back(stored_track(track));
            for (int axis = 0; axis < track.components(); ++axis) origins.push_back(track.origin[axis]);
            keys.append_range(track.mask);
            keys.append_range(track.points);
        }
        const std::vector<float> times(timeline.times_s.begin(), timeline.times_s.end());
        stored_timelines.push_back(fb::CreateClipTimelineDirect(builder, &times, &tracks, &origins));
    }
    keys.resize(keys.size() + tail_size);
    const auto root = fb::CreateClipDirect(builder, clip_type.version, keys.size(), info.duration_s, info.node_count,
                                           info.morph_weight_count, info.rig_signature, info.error_m, info.source_bytes,
                                           &stored_timelines);
    return finish_record(builder, root, clip_type, keys);
}

}  // namespace galley::format
