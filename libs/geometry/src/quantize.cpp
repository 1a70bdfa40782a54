// Unit vectors follow Cigolle et al., "A Survey of Efficient Representations for Independent Unit Vectors" (2014).
#include "quantize.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <optional>

namespace galley::geometry {
namespace {

using format::Encoding;

/// Far enough from subnormal floats, which GPUs flush to zero.
constexpr float finest_step = 0x1p-100f;

// Adding and removing 1.5 * 2^52 rounds to the nearest integer with no call; a larger double already is one.
double nearest(double value) {
    constexpr double shift = 0x1.8p52;
    return std::abs(value) < 0x1p51 ? (value + shift) - shift : value;
}

template <int N>
glm::vec<N, double> steps_of(const glm::vec<N, float>& value, double steps_per_unit) {
    glm::vec<N, double> steps(value);
    for (int axis = 0; axis < N; ++axis) steps[axis] = nearest(steps[axis] * steps_per_unit);
    return steps;
}

/// The box around some values.
template <int N>
struct Range {
    glm::vec<N, float> min{0.0f};
    glm::vec<N, float> max{0.0f};

    explicit Range(std::span<const glm::vec<N, float>> values) {
        if (!values.empty()) min = max = values[0];
        for (const auto& value : values) {
            min = glm::min(min, value);
            max = glm::max(max, value);
        }
    }

    [[nodiscard]] bool fits(double step, int bits) const {
        const auto span = steps_of(max, 1 / step) - steps_of(min, 1 / step);
        return glm::all(glm::lessThan(span, glm::vec<N, double>(1 << bits)));
    }
};

template <int N>
PackedStream as_floats(std::span<const glm::vec<N, float>> values) {
    PackedStream stream{.header = {.encoding = Encoding::float32, .components = N}};
    stream.words.reserve(values.size() * N);
    for (const auto& value : values) {
        for (int axis = 0; axis < N; ++axis) stream.words.push_back(std::bit_cast<std::uint32_t>(value[axis]));
    }
    return stream;
}

template <int N>
PackedStream as_grid(std::span<const glm::vec<N, float>> values, const Range<N>& range, float step) {
    PackedStream stream{.header = {.encoding = N == 3 ? Encoding::grid21 : Encoding::grid16, .components = N}};
    const double steps_per_unit = 1.0 / step;
    const auto origin = steps_of(range.min, steps_per_unit);
    for (int axis = 0; axis < N; ++axis) stream.header.origin[axis] = static_cast<float>(origin[axis] * step);
    stream.header.step = step;
    stream.words.resize(values.size() * stream.words_each());

    double worst = 0;
    auto word = stream.words.begin();
    for (const auto& value : values) {
        const auto steps = steps_of(value, steps_per_unit);
        const auto moved = steps * double{step} - glm::vec<N, double>(value);
        worst = std::max(worst, glm::dot(moved, moved));
        const glm::vec<N, std::uint32_t> q(steps - origin);
        *word++ = (q[0] & 0xffff) | q[1] << 16;
        if constexpr (N == 3) *word++ = (q.z & 0xffff) | (q.x >> 16 | (q.y >> 16) << 5 | (q.z >> 16) << 10) << 16;
        if constexpr (N == 4) *word++ = q.z | q.w << 16;
    }
    stream.header.error = static_cast<float>(std::sqrt(worst));
    return stream;
}

// The finest grid that spans the values, if any does.
template <int N>
std::optional<float> spanning_step(const Range<N>& range, float finest, int bits) {
    for (int exponent = std::ilogb(finest); exponent < 64; ++exponent) {
        if (const float step = std::ldexp(1.0f, exponent); range.fits(step, bits)) return step;
    }
    return std::nullopt;
}

template <int N>
PackedStream in_range(std::span<const glm::vec<N, float>> values, float max_error) {
    const Range<N> range(values);
    if (const auto step = spanning_step(range, 0x1p-24f, 16); step && max_error > 0) {
        // A coarse grid still serves values that happen to lie on it, such as whole numbers of repeats.
        PackedStream stream = as_grid(values, range, *step);
        if (*step / 2 <= max_error || stream.header.error <= max_error) return stream;
    }
    return as_floats(values);
}

// With `N` 4, the lowest bit of x is given up to the handedness.
template <int N>
std::uint32_t octahedral(const glm::vec<N, float>& unit) {
    glm::dvec2 e = glm::dvec2(unit) / double{std::abs(unit.x) + std::abs(unit.y) + std::abs(unit.z)};
    if (unit.z < 0) e = {(1 - std::abs(e.y)) * (e.x < 0 ? -1 : 1), (1 - std::abs(e.x)) * (e.y < 0 ? -1 : 1)};
    e *= 32767.0;
    double x = nearest(e.x);
    if constexpr (N == 4) {
        const double bit = unit.w < 0 ? 1 : 0;
        x = 2 * std::clamp(nearest((e.x - bit) / 2), -16384.0, 16383.0) + bit;
    }
    const auto snorm = [](double value) { return static_cast<std::uint32_t>(static_cast<int>(value)) & 0xffff; };
    return snorm(x) | snorm(nearest(e.y)) << 16;
}

template <int N>
PackedStream as_octahedral(std::span<const glm::vec<N, float>> units) {
    PackedStream stream{.header = {.encoding = Encoding::octahedral, .components = N}};
    stream.words.resize(units.size());
    for (std::size_t i = 0; i < units.size(); ++i) stream.words[i] = octahedral(units[i]);
    float worst = 0;
    for (std::size_t i = 0; i < units.size(); ++i) {
        const glm::vec3 moved = format::decode_octahedral(stream.words[i]) - glm::vec3(units[i]);
        worst = std::max(worst, glm::dot(moved, moved));
    }
    stream.header.error = std::sqrt(worst);
    return stream;
}

}  // namespace

void PackedStream::select(std::span<const std::uint32_t> elements) {
    const std::size_t each = words_each();
    std::vector<std::uint32_t> kept(elements.size() * each);
    for (std::size_t i = 0; i < elements.size(); ++i) {
        for (std::size_t word = 0; word < each; ++word) kept[i * each + word] = words[elements[i] * each + word];
    }
    words = std::move(kept);
}

float position_step(float max_error, double extent) {
    // A point is at most half a cell's diagonal from the grid.
    const double widest = 2 * double{max_error} / std::numbers::sqrt3;
    if (widest < finest_step) return 0;
    float step = std::ldexp(1.0f, std::min(std::ilogb(widest), 64));
    // A small mesh keeps its shape with at least 4096 steps. Wide tiers leave few pairs of sizes on different grids.
    while (extent > 0 && extent < 4096.0 * step) step /= 16;
    return step < finest_step ? 0 : step;
}

glm::vec3 snapped(const glm::vec3& point, float step) {
    return step == 0 ? point : glm::vec3(steps_of(point, 1.0 / step) * double{step});
}

PackedStream pack_on_grid(std::span<const glm::vec3> values, float step) {
    if (step == 0) return as_floats(values);
    if (const Range<3> range(values); range.fits(step, 21)) return as_grid(values, range, step);

    std::vector<glm::vec3> points(values.size());
    float worst = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        points[i] = snapped(values[i], step);
        worst = std::max(worst, glm::distance(points[i], values[i]));
    }
    // Positions that a source has already quantised lie on a coarser grid, and then that loses nothing more.
    const Range<3> range(points);
    PackedStream stream;
    if (const auto coarser = spanning_step(range, step, 21)) stream = as_grid<3>(points, range, *coarser);
    if (stream.header.empty() || stream.header.error > 0) stream = as_floats<3>(points);
    stream.header.error = worst;
    return stream;
}

PackedStream pack_in_range(std::span<const glm::vec2> values, float max_error) {
    return in_range(values, max_error);
}

PackedStream pack_in_range(std::span<const glm::vec4> values, float max_error) {
    return in_range(values, max_error);
}

PackedStream pack_normals(std::span<const glm::vec3> normals) {
    return as_octahedral(normals);
}

PackedStream pack_tangents(std::span<const glm::vec4> tangents) {
    return as_octahedral(tangents);
}

PackedStream pack_indices(std::vector<std::uint32_t> indices, std::size_t vertex_count) {
    if (vertex_count > 0xffff) {
        return {.header = {.encoding = Encoding::uint32, .components = 1}, .words = std::move(indices)};
    }
    PackedStream stream{.header = {.encoding = Encoding::uint16, .components = 1}};
    stream.words.assign((indices.size() + 1) / 2, 0);
    for (std::size_t i = 0; i < indices.size(); ++i) stream.words[i / 2] |= indices[i] << (i % 2 * 16);
    return stream;
}

}  // namespace galley::geometry
