#include "bake.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

namespace galley::interchange::classic {
namespace {

using Value = std::vector<double>;

/// Of each component: 0.01 mm, or 0.02 mm for each metre of a limb that turns. It grows with values that are too large
/// for a float to hold that finely.
constexpr double tolerance = 1e-5;
constexpr double float_precision = 0x1p-22;
/// A span is not cut below this.
constexpr double shortest_span_s = 1e-4;
/// Spans are cut at multiples of this where they can be, so that channels share their times and cook smaller.
constexpr double grid_s = 1.0 / 120;
/// Where in a span it is checked: at no simple fractions, with which whole turns could fall in.
constexpr std::array probes = {0.13, 0.53, 0.87};

struct Sample {
    double time_s = 0;
    Value value{};
};

Value combined(double of_a, Value a, double of_b, const Value& b) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] = of_a * a[i] + of_b * b[i];
    return a;
}

double dot(const Value& a, const Value& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Value slerp(const Value& a, const Value& b, double along) {
    const double cosine = dot(a, b);
    const double angle = std::max(std::acos(std::min(std::abs(cosine), 1.0)), 1e-9);
    return combined(std::sin((1 - along) * angle), a, std::copysign(std::sin(along * angle), cosine), b);
}

/// How far a cubic span's ends are from the straight line, as their slopes less the line's, over the whole span.
struct Bends {
    Value leaving{};
    Value arriving{};
};

class Baker {
public:
    Baker(const Motion& motion, Interpolation interpolation)
        : motion_(motion),
          is_rotation_(motion.property == AnimatedProperty::rotation),
          is_cubic_(interpolation == Interpolation::cubic),
          channel_{.property = motion.property, .interpolation = interpolation} {}

    std::optional<KeyframeChannel> run(std::span<const Sample> corners, std::size_t most_keys) && {
        Sample from = corners.front();
        const Value level(from.value.size());
        add_key(from, level);
        for (const Sample& corner : corners.subspan(1)) {
            const bool is_frame = motion_.is_sampled && corner.time_s - from.time_s <= longest_frame_s;
            for (std::vector<Sample> ends = {corner}; !ends.empty();) {
                if (channel_.times_s.size() >= most_keys) return std::nullopt;
                const bool is_straight = is_frame || is_too_short(from.time_s, ends.back().time_s);
                const Bends bends = is_cubic_ && !is_straight ? bends_of(from, ends.back())
                                                              : Bends{.leaving = level, .arriving = level};
                if (!is_straight && !follows(from, ends.back(), bends)) {
                    ends.push_back(sample(middle_s(from.time_s, ends.back().time_s)));
                    continue;
                }
                add_span(from, ends.back(), bends, is_straight);
                from = std::move(ends.back());
                ends.pop_back();
            }
        }
        if (is_cubic_) append(level);
        return std::move(channel_);
    }

private:
    [[nodiscard]] Sample sample(double time_s) const { return {.time_s = time_s, .value = motion_.at(time_s)}; }

    [[nodiscard]] bool is_too_short(double from_s, double to_s) const {
        return to_s - from_s <
               std::max({shortest_span_s, (to_s - motion_.corners_s.front()) * 0x1p-19, std::abs(to_s) * 0x1p-40});
    }

    static double middle_s(double from_s, double to_s) {
        const double exact_s = std::midpoint(from_s, to_s);
        return to_s - from_s > 1.5 * grid_s ? std::round(exact_s / grid_s) * grid_s : exact_s;
    }

    /// Of the cubic that also meets the motion at a third and at two thirds of the way.
    [[nodiscard]] Bends bends_of(const Sample& from, const Sample& to) const {
        const auto off_line = [&](double along) {
            const Value line = combined(1 - along, from.value, along, to.value);
            return combined(1, motion_.at(std::lerp(from.time_s, to.time_s, along)), -1, line);
        };
        const Value first = off_line(1.0 / 3);
        const Value second = off_line(2.0 / 3);
        return {.leaving = combined(9, first, -4.5, second), .arriving = combined(4.5, first, -9, second)};
    }

    [[nodiscard]] Value between(const Sample& from, const Sample& to, const Bends& bends, double along) const {
        const double rest = 1 - along;
        Value value = is_rotation_ && !is_cubic_ ? slerp(from.value, to.value, along)
                                                 : combined(rest, from.value, along, to.value);
        value = combined(1, value, along * rest, combined(rest, bends.leaving, -along, bends.arriving));
        return is_rotation_ ? combined(1 / std::sqrt(dot(value, value)), value, 0, value) : value;
    }

    [[nodiscard]] bool follows(const Sample& from, const Sample& to, const Bends& bends) const {
        return std::ranges::all_of(probes, [&](double along) {
            const Value wanted = motion_.at(std::lerp(from.time_s, to.time_s, along));
            return std::ranges::equal(between(from, to, bends, along), wanted, [](double got, double exact) {
                return std::abs(got - exact) <= std::max(tolerance, float_precision * std::abs(exact));
            });
        });
    }

    void append(const Value& value, double factor = 1) {
        for (const double part : value) channel_.values.push_back(static_cast<float>(factor * part));
    }

    void add_key(const Sample& key, const Value& slope) {
        channel_.times_s.push_back(static_cast<float>(key.time_s - motion_.corners_s.front()));
        if (is_cubic_) append(slope, sign_);
        append(key.value, sign_);
    }

    void add_span(const Sample& from, const Sample& to, const Bends& bends, bool is_straight) {
        // Across a jump, a rotation takes the shorter way.
        const double flip = is_straight && is_rotation_ && dot(from.value, to.value) < 0 ? -1 : 1;
        const double per_s = 1 / (to.time_s - from.time_s);
        const Value line = combined(flip * per_s, to.value, -per_s, from.value);
        if (is_cubic_) append(combined(1, line, per_s, bends.leaving), sign_);
        sign_ *= flip;
        add_key(to, combined(flip, line, per_s, bends.arriving));
    }

    const Motion& motion_;
    bool is_rotation_;
    bool is_cubic_;
    KeyframeChannel channel_;
    /// What the motion's values are multiplied by, so that a quaternion keeps to one side.
    double sign_ = 1;
};

/// Of those that would be one time in the channel, the last stands for all.
std::vector<Sample> sample_corners(const Motion& motion) {
    const double start_s = motion.corners_s.front();
    std::vector<Sample> corners;
    for (const double time_s : motion.corners_s) {
        const double least_gap_s = std::max(1e-6, (time_s - start_s) * 0x1p-22);
        if (corners.empty() || time_s - corners.back().time_s >= least_gap_s) corners.emplace_back();
        corners.back().time_s = time_s;
    }
    for (Sample& corner : corners) corner.value = motion.at(corner.time_s);
    corners.front().time_s = start_s;
    return corners;
}

}  // namespace

std::optional<KeyframeChannel> bake(const Motion& motion, std::size_t most_keys) {
    const std::vector<Sample> corners = sample_corners(motion);
    const auto baked = [&](Interpolation interpolation, std::size_t keys) {
        return Baker(motion, interpolation).run(corners, std::min(keys, most_keys));
    };
    // A cubic key has three values, and there is at least one at each corner.
    if (std::optional<KeyframeChannel> linear = baked(Interpolation::linear, 3 * corners.size())) return linear;
    std::optional<KeyframeChannel> cubic = baked(Interpolation::cubic, most_keys / 3);
    std::optional<KeyframeChannel> linear = cubic ? baked(Interpolation::linear, 3 * cubic->times_s.size()) : cubic;
    return linear ? std::move(linear) : std::move(cubic);
}

}  // namespace galley::interchange::classic
