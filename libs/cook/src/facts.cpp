#include "galley/cook/facts.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>

#include "galley/core/file.hpp"
#include "galley/format/cooked_folder.hpp"
#include "galley/format/mesh.hpp"
#include "galley/format/model.hpp"
#include "galley/format/scene.hpp"
#include "galley/ktx/metadata.hpp"

namespace galley::cook {
namespace {

Facts facts_of_model(const format::Model& model) {
    ModelFacts facts{.nodes = model.node_count(),
                     .skins = model.skin_count(),
                     .lights = model.light_count(),
                     .cameras = model.camera_count(),
                     .scenes = model.scene_count(),
                     .bounds = model.bounds()};
    for (std::size_t i = 0; i < model.variant_count(); ++i) facts.variants.emplace_back(model.variant(i));
    std::map<AssetId, std::uint64_t> draws;
    for (const std::uint32_t index : model.nodes_in(model.default_scene())) {
        const format::NodeView node = model.node(index);
        if (node.mesh != no_index) draws[model.mesh(node.mesh).id] += std::max<std::size_t>(node.instances.size(), 1);
    }
    facts.draws.assign(draws.begin(), draws.end());
    return facts;
}

void add_primitive(const format::MeshPrimitive& primitive, MeshFacts& facts) {
    facts.vertices += primitive.vertex_count;
    std::uint32_t vertex_bytes = primitive.positions.stride() + primitive.normals.stride() +
                                 primitive.tangents.stride() + primitive.colors.stride() +
                                 primitive.influences.stride();
    for (const format::Stream& uvs : primitive.uv_sets) {
        vertex_bytes += uvs.stride();
        facts.uv_error = std::max(facts.uv_error, uvs.error);
    }
    facts.vertex_bytes = std::max(facts.vertex_bytes, vertex_bytes);
    facts.position_error_m = std::max(facts.position_error_m, primitive.positions.error);
    facts.normal_error_rad = std::max({facts.normal_error_rad, primitive.normals.error, primitive.tangents.error});
    if (primitive.topology != Topology::triangles) return;
    for (std::size_t i = 0; i < facts.levels.size(); ++i) {
        const format::MeshLevel& level = primitive.levels[std::min(i, primitive.levels.size() - 1)];
        facts.levels[i].triangles += level.index_count / 3;
        facts.levels[i].error_m = std::max(facts.levels[i].error_m, level.error);
    }
}

Facts facts_of_mesh(const format::Mesh& mesh) {
    MeshFacts facts{.primitives = mesh.primitives().size(),
                    .levels = {{}},
                    .joints = mesh.joint_count(),
                    .morph_targets = mesh.morph_target_count()};
    for (const format::MeshPrimitive& primitive : mesh.primitives()) {
        facts.levels.resize(std::max(facts.levels.size(), primitive.levels.size()));
    }
    for (const format::MeshPrimitive& primitive : mesh.primitives()) add_primitive(primitive, facts);
    return facts;
}

Facts facts_of_scene(const format::Scene& scene) {
    SceneFacts facts{.entities = scene.entities().size()};
    for (const format::SceneAsset& asset : scene.assets()) {
        ++(asset.recipe == no_index ? facts.references : facts.recipes);
    }
    for (const format::SceneEntity& entity : scene.entities()) {
        for (const format::Value& member : scene.value(entity.value)) {
            const std::string_view key = member.key();
            if (key == "instance") ++facts.instances;
            // Only a component's key starts with a capital.
            if (!key.empty() && key.front() >= 'A' && key.front() <= 'Z') ++facts.components[std::string(key)];
        }
    }
    return facts;
}

Result<Facts> facts_of(AssetKind kind, const SharedBytes& bytes) {
    switch (kind) {
        case AssetKind::model:
            return format::Model::open(bytes).transform(facts_of_model);
        case AssetKind::mesh:
            return format::Mesh::open(bytes).transform(facts_of_mesh);
        case AssetKind::material:
            return format::read_material(bytes);
        case AssetKind::clip:
            return format::Clip::open(bytes).transform([](const format::Clip& clip) { return Facts(clip.info()); });
        case AssetKind::scene:
            return format::Scene::open(bytes).transform(facts_of_scene);
        default:
            return Facts();
    }
}

/// A cook writes so little metadata that the first page says all.
Result<ktx::Layout> layout_of(const std::filesystem::path& path) {
    const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    std::array<std::byte, 4096> start{};
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) != 0 || ::read(file.get(), start.data(), start.size()) < 0) {
        return read_failure(path, errno);
    }
    return ktx::read_layout(start, static_cast<std::uint64_t>(status.st_size));
}

}  // namespace

Result<Facts> read_facts(const std::filesystem::path& cooked_folder, const format::ManifestEntry& asset) {
    const format::CookedFiles files(cooked_folder);
    if (asset.kind == AssetKind::texture) return within<Facts>(asset.name, layout_of(files.path_of(asset)));
    const Result<SharedBytes> file = files.read(asset);
    return within(asset.name, file.and_then([&](const SharedBytes& bytes) { return facts_of(asset.kind, bytes); }));
}

}  // namespace galley::cook
