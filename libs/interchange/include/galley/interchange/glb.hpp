// Writes a source model as a GLB file, for other engines.
#pragma once

#include <cstdint>
#include <filesystem>

#include "galley/core/diagnostics.hpp"
#include "galley/core/error.hpp"
#include "galley/interchange/deferred.hpp"
#include "galley/interchange/source_model.hpp"
#include "galley/ktx/image.hpp"

namespace galley::interchange {

enum class GlbProfile : std::uint8_t {
    /// Requires no extension. Geometry is floats; PNG and JPEG images are copied, and any other becomes a PNG.
    plain,
    /// Geometry and clips are quantised and compressed with meshopt, and Basis Universal KTX2 images are copied too.
    web,
};

struct GlbOptions {
    GlbProfile profile = GlbProfile::plain;
    /// Adds a UV set after all others with the coordinates of each mesh's `BakeAtlas`, for a light baker. Triangles
    /// then share no vertex.
    bool bake_charts = false;
};

/// The model must keep source_model.hpp's promises, and its images must be embedded, in any format that `open_image`
/// reads. Cooked textures will do: `MapSampling::in_red` is honoured, and a normal map with no Z is given one.
/// It works on the caller's oneTBB arena, and the bytes do not depend on the number of threads.
[[nodiscard]] Result<Bytes> write_glb(const SourceModel& model, const GlbOptions& options, Diagnostics& diagnostics);

/// The same bytes straight into a file, which is replaced in one step. Gives its size. Only what has to be made before
/// its size is known stays in memory: compressed, morphed or charted geometry, and converted images.
[[nodiscard]] Result<std::uint64_t> save_glb(const std::filesystem::path& path, const SourceModel& model,
                                             const DeferredBulk& bulk, const GlbOptions& options,
                                             Diagnostics& diagnostics);

/// Where in a file something lies.
struct FileRange {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
};

/// The images in the binary chunk of a GLB file, found from its JSON alone. `read` gives the bytes of a range, or fewer
/// past the end. Any other file, and one that is damaged, has none.
[[nodiscard]] std::vector<FileRange> find_glb_images(const std::function<SharedBytes(FileRange)>& read);

/// An image's texels as glTF reads them in `slot`: a scalar that is `in_red` is copied to the slot's own channel, and a
/// normal with no Z is given one.
[[nodiscard]] Result<ktx::Image> decode_map(const SharedBytes& file, MapSlot slot, bool in_red,
                                            Diagnostics& diagnostics);

}  // namespace galley::interchange
