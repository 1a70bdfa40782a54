#include "offline/layout.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace galley::animation {
namespace {

using Fits = std::vector<const Fit*>;
using Timelines = std::map<std::vector<float>, Fits>;

constexpr std::size_t time_bits = 32;
/// A timeline's table, and a charge for the search that it costs every sample.
constexpr std::size_t timeline_bits = 512;

std::size_t masked_bits(const Fit& fit, std::size_t frames) {
    return frames + (fit.times_s.size() + frames / format::mask_block_frames) * fit.key_bits;
}

std::size_t bits_among(const Fit& fit, std::size_t frames) {
    return std::min(masked_bits(fit, frames), frames * fit.key_bits);
}

std::size_t bits_alone(const Fit& fit) {
    return timeline_bits + fit.times_s.size() * (time_bits + fit.key_bits);
}

std::vector<float> all_times(const Fits& fits) {
    std::vector<std::span<const float>> lists;
    for (const Fit* const fit : fits) lists.emplace_back(fit->times_s);
    return merged_times(lists);
}

// Most sources put all their keys on one grid of frames, and then one timeline is far smaller than one each.
Timelines choose_timelines(const Fits& moving) {
    const std::size_t frames = all_times(moving).size();
    Fits sharing = moving;
    const auto apart = std::ranges::stable_partition(
        sharing, [&](const Fit* fit) { return bits_among(*fit, frames) <= bits_alone(*fit); });
    Fits alone(apart.begin(), apart.end());
    sharing.erase(apart.begin(), apart.end());

    std::vector<float> shared_s = all_times(sharing);
    std::size_t together = timeline_bits + shared_s.size() * time_bits;
    std::size_t separately = 0;
    for (const Fit* const fit : sharing) {
        together += bits_among(*fit, shared_s.size());
        separately += bits_alone(*fit);
    }
    Timelines timelines;
    if (together <= separately) {
        timelines.emplace(std::move(shared_s), std::move(sharing));
    } else {
        alone = moving;
    }
    for (const Fit* const fit : alone) timelines[fit->times_s].push_back(fit);
    return timelines;
}

// The times of the fit's keys and of those that a mask must have. Sets their bits in `mask`.
std::vector<float> mark_keys(const Fit& fit, std::span<const float> frames_s, Bytes& mask) {
    mask.resize((frames_s.size() + 7) / 8);
    std::vector<float> times_s;
    auto own = fit.times_s.begin();
    for (std::size_t frame = 0; frame < frames_s.size(); ++frame) {
        const bool is_own = own != fit.times_s.end() && *own == frames_s[frame];
        if (is_own) ++own;
        if (!is_own && frame % format::mask_block_frames != 0 && frame + 1 < frames_s.size()) continue;
        mask[frame / 8] |= std::byte{1} << (frame % 8);
        times_s.push_back(frames_s[frame]);
    }
    return times_s;
}

/// What a track's spans point to.
struct TrackBytes {
    Bytes points;
    Bytes mask;
};

format::ClipTrack make_track(const Fit& fit, std::span<const float> frames_s, TrackBytes& bytes) {
    // A point of no bits is the same at every frame.
    if (fit.times_s.size() == 1) return quantize(fit.curve(), 0, bytes.points);
    if (frames_s.size() * fit.key_bits <= masked_bits(fit, frames_s.size())) {
        return quantize(fit.curve().resampled(frames_s), fit.rounding, bytes.points);
    }
    const Curve keys = fit.curve().resampled(mark_keys(fit, frames_s, bytes.mask));
    format::ClipTrack track = quantize(keys, fit.rounding, bytes.points);
    track.mask = bytes.mask;
    return track;
}

}  // namespace

Bytes lay_out(const format::ClipInfo& info, std::span<const Fit* const> fits, const format::ForEach& for_each) {
    Fits moving;
    Fits held;
    for (const Fit* const fit : fits) (fit->times_s.size() > 1 ? moving : held).push_back(fit);
    Timelines chosen = choose_timelines(moving);
    if (!held.empty()) (chosen.empty() ? chosen[{0, 1}] : chosen.begin()->second).append_range(held);

    std::vector<std::vector<TrackBytes>> storage;
    std::vector<format::ClipTimeline> timelines;
    for (const Timelines::value_type& entry : chosen) {
        const Fits& members = entry.second;
        format::ClipTimeline& timeline = timelines.emplace_back(entry.first);
        timeline.tracks.resize(members.size());
        std::vector<TrackBytes>& bytes = storage.emplace_back(members.size());
        for_each(members.size(),
                 [&](std::size_t i) { timeline.tracks[i] = make_track(*members[i], timeline.times_s, bytes[i]); });
        // Like with like, so that the sampler's branches are predicted.
        std::ranges::sort(timeline.tracks, {}, [](const format::ClipTrack& track) {
            return std::tuple(track.property, track.interpolation, track.mask.empty(), track.target);
        });
    }
    return format::write_clip(info, timelines);
}

}  // namespace galley::animation
