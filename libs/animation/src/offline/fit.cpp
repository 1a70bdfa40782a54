// A track's range sets its width in bits, as in Frechette's Animation Compression Library. Rotations are stereographic
// (modified Rodrigues parameters): three components that stay well conditioned through any turn, with no square root to
// decode, and a hinge about one axis needs only one of them.
#include "offline/fit.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace galley::animation {
namespace {

/// Bounds the work for each key, so that time is linear in a clip's length.
constexpr std::size_t longest_span = 1024;

struct Shares {
    double removing = 0;
    double rounding = 0;
};

// The two errors seldom peak together, so their shares may add up to more than one. The result is measured anyway.
constexpr std::array<Shares, 2> ways_to_share = {
    {{.removing = 0.25, .rounding = 1}, {.removing = 0.7, .rounding = 0.6}}};

// Whether the curve stays within the tolerance with no keys between these two.
bool can_bridge(const Curve& curve, std::size_t from, std::size_t to, double tolerance) {
    if (curve.is_rotation() && curve.interpolation == Interpolation::linear &&
        std::abs(glm::dot(curve.values[from], curve.values[to])) < least_cosine) {
        return false;
    }
    // Straight spans are furthest from each other at keys; cubic ones may be anywhere.
    const int probes = curve.is_cubic() ? 4 : 1;
    for (std::size_t key = from; key < to; ++key) {
        for (int probe = key == from ? 1 : 0; probe < probes; ++probe) {
            const double time_s = std::lerp(double{curve.times_s[key]}, double{curve.times_s[key + 1]}, probe / 4.0);
            std::size_t hint = key;
            if (curve.distance(curve.at(time_s, hint), curve.across(from, to, time_s)) > tolerance) return false;
        }
    }
    return true;
}

// Doubles the span while that holds, and then bisects.
std::size_t furthest_bridge(const Curve& curve, std::size_t from, double tolerance) {
    std::size_t good = from + 1;
    std::size_t bad = std::min(curve.times_s.size(), from + longest_span + 1);
    bool growing = true;
    while (good + 1 < bad) {
        const std::size_t to = growing ? std::min(2 * good - from, bad - 1) : (good + bad) / 2;
        const bool holds = can_bridge(curve, from, to, tolerance);
        (holds ? good : bad) = to;
        growing &= holds;
    }
    return good;
}

std::vector<float> times_to_keep(const Curve& curve, double tolerance) {
    std::vector<float> times_s = {curve.times_s[0]};
    for (std::size_t key = 0; key + 1 < curve.times_s.size();) {
        key = furthest_bridge(curve, key, tolerance);
        times_s.push_back(curve.times_s[key]);
    }
    return times_s;
}

// Keys and, between them, the handles of Bezier spans, whose hull holds the curve: so it bounds rounding too.
std::vector<glm::dvec4> control_points(const Curve& curve) {
    if (!curve.is_cubic()) return {curve.values.begin(), curve.values.end()};
    std::vector<glm::dvec4> points{curve.values[0]};
    for (std::size_t key = 1; key < curve.values.size(); ++key) {
        const double third_s = (double{curve.times_s[key]} - curve.times_s[key - 1]) / 3;
        const glm::dvec4 value = curve.values[key];
        points.insert(points.end(), {points.back() + third_s * glm::dvec4(curve.slopes[key - 1].out),
                                     value - third_s * glm::dvec4(curve.slopes[key].in), value});
    }
    return points;
}

// Returns the most that a quaternion moves for each unit that its point does.
double project(std::vector<glm::dvec4>& rotations) {
    double lowest = 1;
    double highest = -1;
    for (std::size_t i = 0; i < rotations.size(); ++i) {
        if (i > 0 && glm::dot(rotations[i - 1], rotations[i]) < 0) rotations[i] *= -1;
        lowest = std::min(lowest, rotations[i].w);
        highest = std::max(highest, rotations[i].w);
    }
    // One sign for the whole track keeps its range narrow, unless that would take it towards the pole at w = -1.
    const bool one_sign = std::max(lowest, -highest) > -0.5;
    double magnification = 0;
    for (glm::dvec4& q : rotations) {
        if (one_sign ? lowest < -highest : q.w < 0) q *= -1;
        magnification = std::max(magnification, 1 + q.w);
        q = glm::dvec4(glm::dvec3(q) / (1 + q.w), 0);
    }
    return magnification;
}

// The least float above `value` that has only its top 16 bits set, as the file needs.
float short_float_above(double value) {
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(std::clamp(value, 1e-30, 1e30)));
    return std::bit_cast<float>((bits + 0x10000) & 0xffff0000);
}

/// A curve's points as they are stored, and the grid for them.
struct Grid {
    std::vector<glm::dvec4> points;
    format::ClipTrack track;

    Grid(const Curve& curve, double rounding)
        : points(control_points(curve)),
          track{.target = curve.target, .property = curve.property, .interpolation = curve.interpolation} {
        if (curve.is_rotation() && !curve.is_cubic()) rounding /= project(points);
        glm::dvec4 low = points[0];
        glm::dvec4 high = points[0];
        for (const glm::dvec4& point : points) {
            low = glm::min(low, point);
            high = glm::max(high, point);
        }
        const glm::dvec4 range = high - low;
        const double widest = std::max({range.x, range.y, range.z, range.w});
        const double step = std::max(2 * rounding / std::sqrt(track.components()), widest * 0x1p-26);

        // Widths are whole bits, so the step can usually shrink for free until some component fills its own.
        double needed = 0;
        for (int axis = 0; axis < track.components(); ++axis) {
            const bool moves = range[axis] > step;
            const int bits = moves ? std::bit_width(static_cast<std::uint32_t>(std::ceil(range[axis] / step))) : 0;
            track.bits[axis] = static_cast<std::uint8_t>(bits);
            track.origin[axis] = static_cast<float>(moves ? low[axis] : low[axis] + range[axis] / 2);
            if (moves) needed = std::max(needed, range[axis] / ((1 << bits) - 1));
        }
        track.step = needed > 0 ? short_float_above(needed) : 0;
    }
};

bool stays_near(const Curve& curve, const glm::dvec4& value, double tolerance) {
    const auto is_near = [&](const glm::dvec4& point) { return curve.distance(point, value) <= tolerance; };
    if (!curve.is_cubic()) return std::ranges::all_of(curve.values, is_near);
    return std::ranges::all_of(control_points(curve), is_near);
}

glm::vec4 first_value(const Curve& curve) {
    std::size_t first_key = 0;
    return curve.at(curve.times_s[0], first_key);
}

}  // namespace

Curve Fit::curve() const {
    Curve kept = source->blank();
    if (times_s.size() == 1) {
        kept.interpolation = Interpolation::step;
        kept.times_s = times_s;
        kept.values = {first_value(*source)};
        return kept;
    }
    kept.times_s.reserve(times_s.size());
    kept.values.reserve(times_s.size());
    for (std::size_t key = 0; kept.times_s.size() < times_s.size(); ++key) {
        if (source->times_s[key] == times_s[kept.times_s.size()]) kept.append_key(*source, key);
    }
    return kept;
}

std::optional<Fit> fit_curve(const Curve& curve, const glm::vec4& rest, double tolerance) {
    if (stays_near(curve, rest, tolerance)) return std::nullopt;
    if (curve.times_s.size() == 1 || stays_near(curve, first_value(curve), tolerance)) {
        return Fit{.source = &curve, .times_s = {0}};
    }

    Fit best;
    std::size_t fewest_bits = std::numeric_limits<std::size_t>::max();
    for (const Shares& shares : ways_to_share) {
        Fit fit{.source = &curve,
                .times_s = times_to_keep(curve, shares.removing * tolerance),
                .rounding = shares.rounding * tolerance};
        fit.key_bits = Grid(fit.curve(), fit.rounding).track.point_bits() * (curve.is_cubic() ? 3 : 1);
        const std::size_t keys = fit.times_s.size();
        const std::size_t bits = keys * fit.key_bits + (keys < curve.times_s.size() ? curve.times_s.size() : 0);
        if (bits < fewest_bits) {
            fewest_bits = bits;
            best = std::move(fit);
        }
    }
    return best;
}

format::ClipTrack quantize(const Curve& curve, double rounding, Bytes& bytes) {
    Grid grid(curve, rounding);
    format::ClipTrack& track = grid.track;
    bytes.clear();
    std::uint64_t pending = 0;
    unsigned pending_bits = 0;
    for (const glm::dvec4& point : grid.points) {
        for (int axis = 0; axis < track.components(); ++axis) {
            if (track.bits[axis] == 0) continue;
            const double steps = std::floor((point[axis] - track.origin[axis]) / track.step + 0.5);
            pending |= static_cast<std::uint64_t>(std::clamp(steps, 0.0, (1 << track.bits[axis]) - 1.0))
                       << pending_bits;
            for (pending_bits += track.bits[axis]; pending_bits >= 8; pending_bits -= 8, pending >>= 8) {
                bytes.push_back(static_cast<std::byte>(pending));
            }
        }
    }
    if (pending_bits > 0) bytes.push_back(static_cast<std::byte>(pending));
    track.points = bytes;
    return track;
}

}  // namespace galley::animation
