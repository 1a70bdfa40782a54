// Floats to the encodings of galley/format/mesh.hpp. Each result carries the error that was measured.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "galley/format/mesh.hpp"

namespace galley::geometry {

/// A stream that owns its bytes. Every encoding of a vertex is a whole number of 32-bit words.
struct PackedStream {
    format::Stream header{};
    std::vector<std::uint32_t> words{};

    /// Valid while this is unchanged.
    [[nodiscard]] format::Stream view() const {
        format::Stream stream = header;
        stream.bytes = std::as_bytes(std::span(words));
        return stream;
    }

    [[nodiscard]] std::size_t words_each() const { return header.stride() / sizeof(std::uint32_t); }

    /// Keeps these elements, in this order.
    void select(std::span<const std::uint32_t> elements);
};

/// The spacing of the grid for a mesh of this size: the same for all that are not tiny. Zero if `max_error` is.
[[nodiscard]] float position_step(float max_error, double extent);

/// The nearest point of a grid through the origin. A step of zero is no grid.
[[nodiscard]] glm::vec3 snapped(const glm::vec3& point, float step);

/// Snaps finite values to the grid. They are grid21 if that can hold them exactly, and otherwise float32.
[[nodiscard]] PackedStream pack_on_grid(std::span<const glm::vec3> values, float step);

/// grid16 with the finest step that spans the finite values, or float32 if a component would move by over `max_error`.
[[nodiscard]] PackedStream pack_in_range(std::span<const glm::vec2> values, float max_error);
[[nodiscard]] PackedStream pack_in_range(std::span<const glm::vec4> values, float max_error);

/// Unit vectors as octahedral.
[[nodiscard]] PackedStream pack_normals(std::span<const glm::vec3> normals);
[[nodiscard]] PackedStream pack_tangents(std::span<const glm::vec4> tangents);

/// uint16 if no index would be 65535, and otherwise uint32. The last word may be half padding.
[[nodiscard]] PackedStream pack_indices(std::vector<std::uint32_t> indices, std::size_t vertex_count);

}  // namespace galley::geometry
