#include "galley/interchange/deferred.hpp"

#include <oneapi/tbb/parallel_for.h>

#include "ledger.hpp"

namespace galley::interchange {
namespace {

Primitive part_of(const Primitive& whole, const PrimitiveWindow& window) {
    const auto cut = [&]<class T>(const std::vector<T>& stream, std::size_t width = 1) {
        if (stream.empty()) return stream;
        return std::vector<T>(std::from_range,
                              std::span(stream).subspan(window.first_vertex * width, window.vertex_count * width));
    };
    Primitive part{.topology = whole.topology,
                   .positions = cut(whole.positions),
                   .normals = cut(whole.normals),
                   .tangents = cut(whole.tangents),
                   .colors = cut(whole.colors),
                   .influences = whole.influences,
                   .joints = cut(whole.joints, whole.influences),
                   .weights = cut(whole.weights, whole.influences)};
    part.indices.assign_range(std::span(whole.indices).subspan(window.first_index, window.index_count));
    for (const std::vector<glm::vec2>& uvs : whole.uv_sets) part.uv_sets.push_back(cut(uvs));
    for (const auto& [positions, normals, tangents] : whole.morph_targets) {
        part.morph_targets.push_back({.positions = cut(positions), .normals = cut(normals), .tangents = cut(tangents)});
    }
    return part;
}

DeferredPrimitive deferred(const Primitive& whole) {
    Aabb bounds;
    for (const glm::vec3& position : whole.positions) bounds.include(position);
    return {.vertex_count = static_cast<std::uint32_t>(whole.positions.size()),
            .index_count = static_cast<std::uint32_t>(whole.indices.size()),
            .bounds = bounds,
            .read = [&whole](const PrimitiveWindow& window) { return part_of(whole, window); }};
}

DeferredFile deferred(const SourceImage& image) {
    if (image.embedded()) return DeferredFile::of(image.bytes);
    return {.read = [&image]() -> Result<SharedBytes> {
        return fail(codes::model_unsupported, "{} must be embedded to be written", image.file);
    }};
}

}  // namespace

DeferredFile DeferredFile::of(SharedBytes bytes) {
    DeferredFile file{.size = bytes.size(), .start = std::string(as_text(bytes).substr(0, start_size))};
    file.read = [held = std::move(bytes)] { return held; };
    return file;
}

DeferredBulk DeferredBulk::of(const SourceModel& model) {
    DeferredBulk bulk;
    for (const SourceMesh& mesh : model.meshes) {
        std::vector<DeferredPrimitive>& primitives = bulk.meshes.emplace_back();
        for (const SourcePrimitive& part : mesh.primitives) primitives.push_back(deferred(part.geometry));
    }
    for (const SourceImage& image : model.images) bulk.images.push_back(deferred(image));
    return bulk;
}

Result<> DeferredBulk::read_into(SourceModel& model) const {
    tbb::parallel_for(std::size_t{0}, meshes.size(), [&](std::size_t mesh) {
        for (std::size_t part = 0; part < meshes[mesh].size(); ++part) {
            model.meshes[mesh].primitives[part].geometry = meshes[mesh][part].read_all();
        }
    });
    for (std::size_t index = 0; index < images.size(); ++index) {
        SourceImage& image = model.images[index];
        GALLEY_TRY_ASSIGN(image.bytes, within(named("image", image.name), images[index].read()));
    }
    return {};
}

}  // namespace galley::interchange
