#include "galley/animation/decode_clip.hpp"
#include "galley/animation/pose.hpp"
#include "galley/scene/check.hpp"
#include "galley/scene/scene.hpp"
#include "galley/testing/valid_model.hpp"
#include "game.hpp"
#include "targets.hpp"

namespace galley::fuzz {
namespace {

using testing::must;
using testing::require;

const runtime::Snapshot& sound_assets() {
    static const runtime::SnapshotPtr snapshot = must(game_assets().source->snapshot());
    return *snapshot;
}

SharedBytes sound_bytes(std::string_view name) {
    return must(sound_assets().read(must(sound_assets().manifest().find(name)), format::one_by_one));
}

/// A game with no threads, whose assets are sound but for one.
struct Game {
    Game(AssetKind kind, std::string_view name, const SharedBytes& bytes)
        : server(must(runtime::Server::open({.source = source_with(kind, name, bytes), .executor = &executor}))) {}

    static std::shared_ptr<runtime::Source> source_with(AssetKind kind, std::string_view name,
                                                        const SharedBytes& bytes) {
        const auto source = std::make_shared<runtime::MemorySource>();
        for (const format::ManifestEntry& entry : sound_assets().manifest().entries()) {
            source->put(entry.kind, entry.name, sound_bytes(entry.name), {std::from_range, entry.dependencies});
        }
        source->put(kind, name, bytes);
        return source;
    }

    void play(const format::Scene& file) {
        attempt(scene.load(file, diagnostics));
        scene.update(0.4f, diagnostics);
        if (const Result<format::Scene> saved = scene.save()) attempt(scene.load(*saved, diagnostics));
    }

    runtime::ManualExecutor executor;
    runtime::Server server;
    scene::Library library{server};
    scene::Scene scene{library};
    Diagnostics diagnostics;
};

void use_mesh(const format::Mesh& mesh) {
    attempt(format::posed_bounds(mesh, std::array{glm::mat4(2)}, std::array{0.5f}));
    for (const format::MeshPrimitive& primitive : mesh.primitives()) {
        for (std::size_t level = 0; level < primitive.levels.size(); ++level) {
            const Primitive decoded = format::decode(primitive, level);
            require(decoded.indices.empty() || std::ranges::max(decoded.indices) < decoded.positions.size());
            require(decoded.joints.empty() || std::ranges::max(decoded.joints) < primitive.joint_count());
        }
    }
}

void use_clip(const format::Clip& clip) {
    static const auto rig = must(animation::Rig::create(must(format::Model::open(sound_bytes("hero")))));
    animation::Pose pose = rig.rest_pose();
    for (const float share : {-0.3f, 0.0f, 0.37f, 0.99f, 1.0f}) {
        for (const auto wrap : {animation::Wrap::clamp, animation::Wrap::loop}) {
            attempt(animation::sample(rig, clip, share * clip.duration_s(), wrap, pose));
        }
    }
    attempt(animation::decode_clip(rig, clip));
}

void use_model(const format::Model& model) {
    must(format::write_model(model.description()));
    static const format::Scene stage = must(scene::parse(R"({"version": 1, "entities": {"a": {
        "instance": {"$model": "hero"}, "variant": "red", "Animator": {"clip": {"$clip": "hero#clip/lean"}}}}})"));
    Game(AssetKind::model, "hero", model.bytes()).play(stage);
}

void use_manifest(const format::Manifest& manifest) {
    for (const format::ManifestEntry& entry : manifest.entries()) {
        require(must(manifest.find(entry.id)).name == entry.name);
        attempt(manifest.find(entry.name));
    }
    const format::Manifest& base = sound_assets().manifest();
    const format::Difference change = format::difference(base, manifest);
    if (const auto entries = format::Manifest::create(change.entries)) {
        attempt(format::apply_patch(base, *entries, change.patch));
    }
}

/// A sphere of a million faces is within the limits, and would leave no time for anything else.
bool asks_for_a_large_shape(const format::Scene& file) {
    for (const format::SceneAsset& asset : file.assets()) {
        if (asset.recipe == no_index) continue;
        for (const format::Value& field : file.value(asset.recipe)) {
            if (field.kind() == format::ValueKind::number && field.number() > 16 && field.number() < 1e6) return true;
        }
    }
    return false;
}

/// It is an asset too, so that it can hold itself.
void use_scene(const format::Scene& file) {
    Diagnostics checked;
    attempt(scene::check(file, checked));
    if (!asks_for_a_large_shape(file)) Game(AssetKind::scene, "self.gscene", file.bytes()).play(file);
}

}  // namespace

bool read_record(const SharedBytes& file) {
    return format::Mesh::open(file).transform(use_mesh) || format::Clip::open(file).transform(use_clip) ||
           format::Model::open(file).transform(use_model) ||
           format::read_material(file).transform(format::write_material);
}

bool read_manifest(const SharedBytes& file) {
    return format::Manifest::open(file).transform(use_manifest).has_value();
}

bool read_pack(const SharedBytes& file) {
    const Result<format::Pack> pack = format::Pack::open(file, {.asset_bytes = 4 << 20});
    if (!pack) return false;
    attempt(pack->check());
    if (const auto& patch = pack->patch()) {
        attempt(format::apply_patch(sound_assets().manifest(), pack->manifest(), *patch));
    }
    for (const format::ManifestEntry& entry : pack->manifest().entries()) {
        const Result<SharedBytes> bytes = pack->read(entry.id);
        if (!bytes) continue;
        require(bytes->size() == entry.size);
        if (entry.kind != AssetKind::texture) attempt(runtime::decode_asset(entry.kind, *bytes));
    }
    return true;
}

bool read_scene_text(const SharedBytes& file) {
    const Result<format::Scene> parsed = scene::parse(as_text(file));
    if (!parsed) return false;
    const std::string canonical = must(scene::to_json(*parsed));
    require(must(scene::to_json(must(scene::parse(canonical)))) == canonical);
    use_scene(*parsed);
    return true;
}

bool read_cooked_scene(const SharedBytes& file) {
    const Result<format::Scene> opened = format::Scene::open(file);
    if (!opened) return false;
    attempt(scene::to_json(*opened));
    use_scene(*opened);
    return true;
}

}  // namespace galley::fuzz
