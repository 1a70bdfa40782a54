// The geometry and images of a model that is to be written, as functions that give them when they are needed. A writer
// then holds only what its threads are at work on. It may call the functions in any order, on any thread, more than
// once.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "galley/core/error.hpp"
#include "galley/interchange/source_model.hpp"

namespace galley::interchange {

/// A run of a primitive's vertices, and a run of its indices.
struct PrimitiveWindow {
    std::uint32_t first_vertex = 0;
    std::uint32_t vertex_count = 0;
    std::uint32_t first_index = 0;
    std::uint32_t index_count = 0;
};

struct DeferredPrimitive {
    std::uint32_t vertex_count = 0;
    std::uint32_t index_count = 0;
    /// The smallest box around its positions.
    Aabb bounds{};
    /// Each stream's part in the window. The indices still count from the first vertex of the whole.
    std::function<Primitive(const PrimitiveWindow&)> read{};

    [[nodiscard]] Primitive read_all() const {
        return read({.vertex_count = vertex_count, .index_count = index_count});
    }
};

struct DeferredFile {
    /// Enough of a file's first bytes to tell its format.
    static constexpr std::size_t start_size = 8;

    std::uint64_t size = 0;
    /// Its first bytes, or none if they are not known. They spare a writer from reading it twice.
    std::string start{};
    std::function<Result<SharedBytes>()> read{};

    [[nodiscard]] static DeferredFile of(SharedBytes bytes);
};

/// Stands in for the streams of a model's primitives, and the bytes of its images. Each primitive in the model itself
/// still gives its topology and its number of UV sets.
struct DeferredBulk {
    std::vector<std::vector<DeferredPrimitive>> meshes{};
    std::vector<DeferredFile> images{};

    /// Of a model that is whole. It refers to the model.
    [[nodiscard]] static DeferredBulk of(const SourceModel& model);

    /// Makes the model whole.
    [[nodiscard]] Result<> read_into(SourceModel& model) const;
};

}  // namespace galley::interchange
