// LUSCN, the cooked scene bundle of the Ludus engine. `import_model` reads versions 1 to 7; docs/luscn.md says how they
// map to a source model.
#pragma once

#include <cstdint>
#include <optional>

#include "galley/core/diagnostics.hpp"
#include "galley/core/error.hpp"
#include "galley/interchange/source_model.hpp"

namespace galley::interchange {

/// All inclusive, and for the whole file.
struct LuscnLimits {
    std::uint64_t file_bytes = 0;
    std::uint64_t meshes = 0;
    std::uint64_t materials = 0;
    std::uint64_t textures = 0;
    std::uint64_t objects = 0;
    std::uint64_t texture_bytes = 0;
    std::uint64_t vertices = 0;
    /// For each mesh in versions 1 to 3.
    std::uint64_t indices = 0;
};

/// Of versions 1 to 4.
inline constexpr LuscnLimits luscn_small_limits{.file_bytes = 64 << 20,
                                                .meshes = 6,
                                                .materials = 8,
                                                .textures = 8,
                                                .objects = 128,
                                                .texture_bytes = 32 << 20,
                                                .vertices = 500'000,
                                                .indices = 1'500'000};

/// From version 5.
inline constexpr LuscnLimits luscn_large_limits{.file_bytes = 384 << 20,
                                                .meshes = 256,
                                                .materials = 256,
                                                .textures = 256,
                                                .objects = 1024,
                                                .texture_bytes = 256 << 20,
                                                .vertices = 12'582'912,
                                                .indices = 100'663'296};

/// `import_model` for a file in memory, under the caller's limits in place of its version's.
[[nodiscard]] Result<SourceModel> read_luscn(const SharedBytes& file, const LuscnLimits& limits,
                                             Diagnostics& diagnostics);

/// The default scene in its rest pose, as version 7, with a warning for each kind of thing that the format cannot
/// hold. The model must keep source_model.hpp's promises, and its images must be embedded, in any format that
/// `open_image` reads. Fails if nothing is left to draw, or past `limits`.
[[nodiscard]] Result<Bytes> write_luscn(const SourceModel& model, Diagnostics& diagnostics,
                                        const LuscnLimits& limits = luscn_large_limits);

/// The light map of a mesh, in which each triangle owns a tile of 4x4 texels. It is computed and never stored, so
/// meshes stay indexed.
class BakeAtlas {
public:
    static constexpr std::uint32_t most_triangles = 1 << 20;

    /// Nothing for over `most_triangles`.
    [[nodiscard]] static std::optional<BakeAtlas> for_triangles(std::uint64_t count);

    [[nodiscard]] std::uint32_t width() const { return width_; }
    [[nodiscard]] std::uint32_t height() const { return height_; }

    /// The bake coordinate of corner 0, 1 or 2 of a triangle.
    [[nodiscard]] glm::vec2 coordinate(std::uint32_t triangle, std::uint32_t corner) const;

private:
    BakeAtlas() = default;

    std::uint32_t width_ = 4;
    std::uint32_t height_ = 4;
};

}  // namespace galley::interchange
