// The manual's samples for the runtime and for animation. The build compiles them, and a test holds the pages to them.
#include <galley/animation/pose.hpp>
#include <galley/geometry/cook_mesh.hpp>
#include <galley/geometry/shapes.hpp>
#include <galley/runtime/server.hpp>

#include "engine.hpp"

namespace manual {

using namespace galley;
using namespace galley::runtime;
using namespace std::chrono_literals;

namespace {

class MyUploader : public Uploader {
public:
    [[nodiscard]] ktx::GpuFormats texture_formats() const override { return {.bc7 = true, .bc5 = true, .bc4 = true}; }
};

void draw(const Model& model) {
    for (const std::uint32_t index : model.data.nodes_in(model.data.default_scene())) {
        const format::NodeView node = model.data.node(index);
        if (node.mesh == no_index) continue;
        const ModelMesh& part = model.meshes[node.mesh];
        draw_mesh(part.mesh->resource, part.materials());  // one for each primitive; null is glTF's default material
    }
}

}  // namespace

Result<> play() {
    MyUploader uploader;
    const ServerOptions options{.source = source_at("cooked"), .uploader = &uploader, .watch_interval = 50ms};
    GALLEY_TRY_ASSIGN(Server server, Server::open(options));
    const Handle<Model> door = server.load<Model>("props/Door.gltf");
    while (playing()) {
        server.update(2ms);
        if (const Model* model = door.get()) draw(*model);
    }
    return {};
}

Result<Handle<Mesh>> add_ball(Server& server, Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(Bytes cooked, geometry::cook_mesh(geometry::uv_sphere(), {}, diagnostics));
    GALLEY_TRY_ASSIGN(const format::Mesh sphere, format::Mesh::open(SharedBytes(std::move(cooked))));
    GALLEY_TRY_ASSIGN(Handle<Mesh> ball, server.add(Mesh{.data = sphere}, "ball"));
    return ball;
}

Result<Server> open_with_patches() {
    const auto layers = std::make_shared<Layers>();
    for (const char* path : {"1.0.gpak", "update.gpak", "mods/hd"}) GALLEY_TRY(layers->mount(source_at(path)));
    GALLEY_TRY_ASSIGN(Server server, Server::open({.source = layers}));
    return server;
}

Result<> mount_mapped(const std::shared_ptr<Layers>& layers) {
    GALLEY_TRY(layers->mount(source_at("raw.gpak", {}, FileAccess::map)));
    return {};
}

Result<Aabb> animate(const format::Model& model, const format::Mesh& mesh, std::uint32_t node, const format::Clip& walk,
                     const format::Clip& run, float time_s) {
    using namespace galley::animation;

    // Once for a model, and once for each character.
    GALLEY_TRY_ASSIGN(const Rig rig, Rig::create(model));
    Pose walking = rig.rest_pose();
    Pose running = walking;
    Pose pose = walking;
    const format::SkinView skin = model.skin(0);
    std::vector<glm::mat4> world(rig.node_count());
    std::vector<glm::mat4> matrices(skin.joints.size());

    // Each frame.
    GALLEY_TRY(sample(rig, walk, time_s, animation::Wrap::loop, walking));
    GALLEY_TRY(sample(rig, run, time_s, animation::Wrap::loop, running));
    const std::array<BlendLayer, 2> layers{{{.pose = walking, .weight = 0.3f}, {.pose = running, .weight = 0.7f}}};
    GALLEY_TRY(blend(rig, layers, pose));
    GALLEY_TRY(world_pose(rig, pose.locals, world));
    GALLEY_TRY(skinning_matrices(skin.joints, skin.inverse_bind_matrices, world, matrices));
    const Aabb box = format::posed_bounds(mesh, matrices, rig.morph_weights_of(node, pose.morph_weights));
    return box;
}

}  // namespace manual
