#include "fbx_curve.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <span>

#include "galley/interchange/codes.hpp"

namespace galley::interchange::classic {
namespace {

using Key = FbxCurve::Key;
using Shape = FbxCurve::Shape;

// The bits of a key's flags.
constexpr std::uint32_t constant = 0x2;
constexpr std::uint32_t cubic = 0x8;
/// On a constant key, the bit of `automatic`.
constexpr std::uint32_t constant_next = 0x100;
constexpr std::uint32_t automatic = 0x100;
constexpr std::uint32_t tcb = 0x200;
constexpr std::uint32_t user = 0x400;
constexpr std::uint32_t broken = 0x800;
constexpr std::uint32_t clamped = 0x1000;
constexpr std::uint32_t time_independent = 0x2000;
constexpr std::uint32_t progressive = 0x4000;
constexpr std::uint32_t weighted_out = 0x1000000;
constexpr std::uint32_t weighted_next_in = 0x2000000;
constexpr std::uint32_t any_velocity = 0x30000000;

/// What a key has besides its time and value. A run of keys shares one.
struct Attributes {
    std::uint32_t flags = 0;
    /// Its slope going out, the next key's coming in, and both their weights; or its tension, continuity and bias.
    std::array<std::uint32_t, 4> data{};

    [[nodiscard]] bool has(std::uint32_t flag) const { return (flags & flag) != 0; }

    [[nodiscard]] bool is_automatic() const { return has(automatic) && !has(constant) && !has(user); }

    [[nodiscard]] double real(std::size_t index) const {
        const auto value = std::bit_cast<float>(data[index]);
        return std::isfinite(value) ? value : 0;
    }

    [[nodiscard]] double weight(int half) const { return std::min((data[2] >> (16 * half) & 0xffff) / 9999.0, 1.0); }

    [[nodiscard]] Shape shape() const {
        if (has(constant)) return has(constant_next) ? Shape::held_at_next : Shape::held;
        return has(cubic) ? Shape::cubic : Shape::straight;
    }
};

/// For each key. Those that the file does not describe are linear.
std::vector<Attributes> read_attributes(const FbxRecord& record, std::size_t key_count, std::int64_t version) {
    constexpr std::int64_t always_integers = std::numeric_limits<std::int64_t>::max();
    const std::vector<std::uint32_t> flags = record["KeyAttrFlags"].bits(always_integers);
    const std::vector<std::uint32_t> runs = record["KeyAttrRefCount"].bits(always_integers);
    std::vector<std::uint32_t> data = record["KeyAttrDataFloat"].bits(version);
    data.resize(4 * flags.size());
    std::vector<Attributes> all;
    for (std::size_t run = 0; run < std::min(flags.size(), runs.size()); ++run) {
        Attributes shared{.flags = flags[run]};
        std::copy_n(&data[4 * run], 4, shared.data.begin());
        all.resize(std::min(key_count, all.size() + runs[run]), shared);
    }
    all.resize(key_count);
    return all;
}

/// A key and the ones beside it. At an end of the curve, the key stands in for the one that is missing.
struct Neighbours {
    const Key& before;
    const Key& key;
    const Key& after;

    [[nodiscard]] bool at_end() const { return &before == &key || &after == &key; }
    [[nodiscard]] static double slope(const Key& from, const Key& to) {
        return &from == &to ? 0 : (to.value - from.value) / (to.time_s - from.time_s);
    }
};

/// The steepest at which neither handle passes the value of the key that it points to.
double without_overshoot(double slope, const Neighbours& keys) {
    const double arriving = Neighbours::slope(keys.before, keys.key);
    const double leaving = Neighbours::slope(keys.key, keys.after);
    if (arriving * leaving <= 0) return 0;
    constexpr double least_weight = 1e-4;
    return std::copysign(std::min({std::abs(slope), std::abs(arriving) / std::max(keys.key.in.weight, least_weight),
                                   std::abs(leaving) / std::max(keys.key.out.weight, least_weight)}),
                         slope);
}

/// From -1 to 1 as an artist has turned an automatic tangent towards the span after its key, or the one before.
double lean_of(const Attributes& previous, const Attributes& own) {
    return previous.is_automatic() ? (previous.real(1) - own.real(0)) / 200 : -own.real(0) / 100;
}

/// A cardinal spline's.
double automatic_slope(const Neighbours& keys, const Attributes& attributes, double lean) {
    const auto& [before, key, after] = keys;
    const bool is_level =
        (&before != &key && before.value == key.value) || (&after != &key && after.value == key.value);
    if (attributes.has(clamped) && is_level) return 0;
    double slope = Neighbours::slope(before, after);
    if (!attributes.has(time_independent) && !keys.at_end()) {
        // Halfway to the slope of the parabola through all three.
        const double along = (key.time_s - before.time_s) / (after.time_s - before.time_s);
        const double arriving = Neighbours::slope(before, key);
        const double leaving = Neighbours::slope(key, after);
        slope = (slope + std::lerp(arriving, leaving, along)) / 2;
        slope = std::lerp(slope, lean > 0 ? arriving : leaving, std::abs(lean));
    }
    return attributes.has(progressive) ? without_overshoot(slope, keys) : slope;
}

/// Kochanek and Bartels, "Interpolating splines with local tension, continuity, and bias control" (1984).
std::pair<double, double> tcb_slopes(const Neighbours& keys, const Attributes& attributes) {
    const double scale = (1 - attributes.real(0)) / (keys.at_end() ? 1 : 2);
    const double continuity = attributes.real(1);
    const double arriving = scale * (1 + attributes.real(2)) * Neighbours::slope(keys.before, keys.key);
    const double leaving = scale * (1 - attributes.real(2)) * Neighbours::slope(keys.key, keys.after);
    return {(1 - continuity) * arriving + (1 + continuity) * leaving,
            (1 + continuity) * arriving + (1 - continuity) * leaving};
}

/// Coming in, and going out.
std::pair<double, double> slopes_of(const Neighbours& keys, const Attributes& previous, const Attributes& own) {
    if (own.has(tcb)) return tcb_slopes(keys, own);
    if (!own.is_automatic()) return {previous.has(tcb) ? own.real(0) : previous.real(1), own.real(0)};
    if (own.has(broken)) {
        return {Neighbours::slope(keys.before, keys.key), Neighbours::slope(keys.key, keys.after)};
    }
    const double slope = automatic_slope(keys, own, lean_of(previous, own));
    return {slope, slope};
}

void shape_keys(std::span<Key> keys, std::span<const Attributes> attributes) {
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const Attributes& own = attributes[i];
        keys[i].shape = own.shape();
        if (own.has(weighted_out) && !own.has(tcb)) keys[i].out.weight = own.weight(0);
        if (own.has(weighted_next_in) && !own.has(tcb) && i + 1 < keys.size()) keys[i + 1].in.weight = own.weight(1);
    }
    for (std::size_t i = 0; i < keys.size() && keys.size() > 1; ++i) {
        const std::size_t before = std::max<std::size_t>(i, 1) - 1;
        const Neighbours around{
            .before = keys[before], .key = keys[i], .after = keys[std::min(i + 1, keys.size() - 1)]};
        std::tie(keys[i].in.slope, keys[i].out.slope) = slopes_of(around, attributes[before], attributes[i]);
    }
}

bool has_unknown_tangents(std::span<const Attributes> keys) {
    // Past this, a lean also adds a slope of its own.
    constexpr double furthest_lean = 500;
    for (std::size_t i = 0; i + 1 < keys.size(); ++i) {
        const auto is_unknown = [&](const Attributes& key, std::size_t slot) {
            return key.is_automatic() && std::abs(keys[i].real(slot)) > (key.has(broken) ? 0 : furthest_lean);
        };
        const bool has_velocity = keys[i].has(any_velocity) && keys[i].data[3] != 0;
        if (keys[i].has(cubic) && (has_velocity || is_unknown(keys[i], 0) || is_unknown(keys[i + 1], 1))) return true;
    }
    return false;
}

double bezier(double from, double leaving, double arriving, double to, double u) {
    const double v = 1 - u;
    return v * v * (v * from + 3 * u * leaving) + u * u * (3 * v * arriving + u * to);
}

double cubic_between(const Key& from, const Key& to, double along) {
    // With weights, time is a Bezier curve too, and its parameter has to be searched for.
    double u = along;
    if (from.out.weight != FbxCurve::Tangent().weight || to.in.weight != FbxCurve::Tangent().weight) {
        u = 0;
        for (int bit = 1; bit <= 40; ++bit) {
            const double next = u + std::ldexp(1.0, -bit);
            if (bezier(0, from.out.weight, 1 - to.in.weight, 1, next) <= along) u = next;
        }
    }
    const double span_s = to.time_s - from.time_s;
    return bezier(from.value, from.value + from.out.slope * from.out.weight * span_s,
                  to.value - to.in.slope * to.in.weight * span_s, to.value, u);
}

/// How long a jump takes: too short to see, and long enough to be two floats.
double instant_s(double time_s) {
    return std::max(1e-5, std::abs(time_s) * 0x1p-21);
}

}  // namespace

FbxCurve::Beyond FbxCurve::Beyond::read(const FbxRecord& record) {
    const std::string_view type = record["Type"].text();
    if (type.empty() || !std::string_view("KRMA").contains(type.front())) return {};
    // A count that is negative, or its like with no sign, has no end.
    const double rounds = record["Repetition"].number(0, -1);
    return {.type = type.front(), .rounds = rounds < 0 ? std::numeric_limits<double>::infinity() : std::floor(rounds)};
}

Result<FbxCurve> FbxCurve::read(const FbxRecord& record, const FbxFile& file) {
    const std::vector<double> ticks = record["KeyTime"].numbers();
    const std::vector<double> values = record["KeyValueFloat"].numbers();
    if (ticks.size() != values.size()) {
        return fail(codes::model_malformed, "a curve has {} times and {} values", ticks.size(), values.size());
    }
    FbxCurve curve;
    const double ticks_per_s = file.ticks_per_s();
    for (std::size_t i = 0; i < ticks.size(); ++i) {
        Key key{.time_s = ticks[i] / ticks_per_s, .value = values[i]};
        if (!std::isfinite(key.time_s + key.value)) {
            return fail(codes::model_malformed, "it holds a NaN or an infinity");
        }
        if (i > 0 && ticks[i] < ticks[i - 1]) {
            return fail(codes::model_malformed, "the times of a curve's keys go backwards");
        }
        // Two keys at one time are a jump.
        if (i > 0 && key.time_s <= curve.end_s()) key.time_s = curve.end_s() + instant_s(curve.end_s());
        curve.keys_.push_back(key);
    }
    const std::vector<Attributes> attributes = read_attributes(record, ticks.size(), file.version());
    shape_keys(curve.keys_, attributes);
    curve.is_approximate_ = has_unknown_tangents(attributes);
    if (ticks.size() > 1) {
        curve.before_ = Beyond::read(record["Pre-Extrapolation"]);
        curve.after_ = Beyond::read(record["Post-Extrapolation"]);
    }
    return curve;
}

bool FbxCurve::moves() const {
    return std::ranges::adjacent_find(keys_, std::not_equal_to(), &Key::value) != keys_.end();
}

std::size_t FbxCurve::keys_within(double gap_s) const {
    std::size_t count = 0;
    for (std::size_t i = 1; i < keys_.size(); ++i) count += keys_[i].time_s - keys_[i - 1].time_s <= gap_s ? 1 : 0;
    return count;
}

double FbxCurve::inside(double time_s) const {
    const auto next = std::ranges::upper_bound(keys_, time_s, {}, &Key::time_s);
    if (next == keys_.begin()) return next->value;
    const Key& key = next[-1];
    if (next == keys_.end() || time_s == key.time_s || key.shape == Shape::held) return key.value;
    if (key.shape == Shape::held_at_next) return next->value;
    const double along = (time_s - key.time_s) / (next->time_s - key.time_s);
    return key.shape == Shape::cubic ? cubic_between(key, *next, along) : std::lerp(key.value, next->value, along);
}

double FbxCurve::at(double time_s) const {
    const bool early = time_s < start_s();
    const Beyond& beyond = early ? before_ : after_;
    if (beyond.type == 'C' || (!early && time_s <= end_s())) return inside(time_s);
    const double direction = early ? -1 : 1;
    const double past_s = early ? start_s() - time_s : time_s - end_s();
    if (beyond.type == 'K') {
        const Key& first = early ? keys_.front() : keys_.end()[-2];
        double slope = early ? first.out.slope : keys_.back().in.slope;
        if (first.shape != Shape::cubic) {
            slope = first.shape == Shape::straight ? Neighbours::slope(first, (&first)[1]) : 0;
        }
        return inside(time_s) + direction * past_s * slope;
    }
    const double length_s = end_s() - start_s();
    const double played = std::min(past_s / length_s, beyond.rounds);
    const double round = std::ceil(played);
    // From the end at which a round that is not mirrored starts.
    double along = played - round + 1;
    if (early != (beyond.type == 'M' && std::fmod(round, 2) == 1)) along = 1 - along;
    const double offset = beyond.type == 'A' ? direction * round * (keys_.back().value - keys_.front().value) : 0;
    return inside(std::lerp(start_s(), end_s(), along)) + offset;
}

double FbxCurve::rounds_between(double from_s, double to_s) const {
    const bool repeats =
        std::string_view("RMA").contains(before_.type) || std::string_view("RMA").contains(after_.type);
    return repeats ? (to_s - from_s) / (end_s() - start_s()) + 2 : 1;
}

std::vector<double> FbxCurve::corners_of_round(double round) const {
    const Beyond& beyond = round < 0 ? before_ : after_;
    std::vector<double> times_s;
    if (round != 0 && (beyond.type == 'K' || std::abs(round) > beyond.rounds)) return times_s;
    const bool mirrored = beyond.type == 'M' && std::fmod(round, 2) != 0;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
        const double own_s = mirrored ? start_s() + end_s() - keys_[i].time_s : keys_[i].time_s;
        const double time_s = own_s + round * (end_s() - start_s());
        const bool restarts = beyond.type == 'R' && (i == 0 || i + 1 == keys_.size());
        const bool jumps_in = i > 0 && keys_[i - 1].shape == Shape::held && keys_[i - 1].value != keys_[i].value;
        const bool jumps_out = keys_[i].shape == Shape::held_at_next;
        // In another round, rounding may put the key's own time on either side of its jump.
        const bool either = round != 0 && (restarts || jumps_in || jumps_out);
        times_s.push_back(time_s);
        if (either || jumps_in) times_s.push_back(time_s - instant_s(time_s));
        if (either || jumps_out) times_s.push_back(time_s + instant_s(time_s));
    }
    return times_s;
}

void FbxCurve::add_corners(double from_s, double to_s, std::vector<double>& times_s) const {
    const double count = rounds_between(from_s, to_s);
    const double first = count > 1 ? std::floor((from_s - start_s()) / (end_s() - start_s())) : 0;
    for (std::uint64_t played = 0; static_cast<double>(played) < count; ++played) {
        for (const double time_s : corners_of_round(first + static_cast<double>(played))) {
            if (time_s > from_s && time_s < to_s) times_s.push_back(time_s);
        }
    }
}

}  // namespace galley::interchange::classic
