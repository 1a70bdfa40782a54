#include "prefab.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "galley/core/hash.hpp"
#include "galley/scene/codes.hpp"
#include "loader.hpp"
#include "prefab_size.hpp"

namespace galley::scene::detail {
namespace {

/// A path repeats its parent's, so those of a very deep model would take room by the square of its size. A parent's
/// that is longer than this is repeated as a hash.
constexpr std::size_t longest_repeated_path = 1024;
constexpr std::size_t max_path_bytes = std::size_t{1} << 28U;

std::string path_below(std::string_view parent, std::string_view segment) {
    if (parent.size() <= longest_repeated_path) return formatted("{}/{}", parent, segment);
    return formatted("~{}/{}", to_string(hash_bytes(as_bytes(parent))), segment);
}

std::uint64_t hash_of(std::string_view path) {
    return hash_bytes(as_bytes(path)).low;
}

/// The path of the model's node that has these names from the root down.
std::string abbreviated(std::string_view names) {
    std::size_t end = names.find('/');
    std::string path(names.substr(0, end));
    while (end != std::string_view::npos) {
        const std::size_t start = end + 1;
        end = names.find('/', start);
        path = path_below(path, names.substr(start, end - start));
    }
    return path;
}

SharedBytes bytes_of(const AnyHandle& source) {
    if (const auto* const model = runtime::Handle<runtime::Model>(source).get()) return model->data.bytes();
    const auto* const scene = runtime::Handle<runtime::Scene>(source).get();
    return scene ? scene->data.bytes() : SharedBytes();
}

/// A node with no name goes by its mesh's, if it has one.
std::string path_segment(const format::Model& model, const format::NodeView& node) {
    std::string segment;
    for (const char character : node.name.empty() && node.mesh != no_index ? model.mesh(node.mesh).name : node.name) {
        const bool is_special = character == '/' || character == '~' || character == '%';
        segment += is_special ? formatted("%{:02X}", int{character}) : std::string(1, character);
    }
    return normalized(segment);
}

/// Siblings that share a name are numbered from 1, all of them, so that no override passes from one to another when a
/// name stops being unique.
Result<> name_parts(const format::Model& model, std::span<Prefab::Part> parts) {
    struct Namesakes {
        std::uint32_t count = 0;
        std::uint32_t seen = 0;
    };
    std::map<std::pair<std::uint32_t, std::string>, Namesakes> siblings;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        parts[index].path = path_segment(model, model.node(index));
        ++siblings[{parts[index].parent, parts[index].path}].count;
    }
    std::size_t total_bytes = 0;
    for (Prefab::Part& part : parts) {
        Namesakes& namesakes = siblings[{part.parent, part.path}];
        if (namesakes.count > 1 || part.path.empty()) part.path += formatted("~{}", ++namesakes.seen);
        if (part.parent != no_index) part.path = path_below(parts[part.parent].path, part.path);
        total_bytes += part.path.size();
        if (total_bytes > max_path_bytes) return fail(codes::too_large, "its nodes are nested too deeply for a scene");
    }
    return {};
}

void add_mesh(Prefab& prefab, const format::Model& model, const format::NodeView& node, Entity entity,
              std::uint32_t variant) {
    entt::registry& registry = prefab.scene.registry();
    runtime::Server& server = prefab.scene.library().server();
    const format::ModelMeshView mesh = model.mesh(node.mesh);
    MeshRenderer renderer{.mesh = server.load<runtime::Mesh>(mesh.id)};
    for (const AssetId id : mesh.materials_in(variant)) {
        renderer.materials.push_back(id ? server.load<runtime::Material>(id) : runtime::Handle<runtime::Material>());
    }
    registry.emplace<MeshRenderer>(entity, std::move(renderer));
    if (!node.instances.empty()) registry.emplace<Copies>(entity).transforms.assign_range(node.instances);
    if (!node.morph_weights.empty()) registry.emplace<MorphWeights>(entity).weights.assign_range(node.morph_weights);
    if (node.skin == no_index) return;
    const format::SkinView skin = model.skin(node.skin);
    auto& skeleton = registry.emplace<Skeleton>(entity);
    for (const std::uint32_t joint : skin.joints) skeleton.joints.push_back(prefab.parts[joint].entity);
    skeleton.inverse_bind_matrices.assign_range(skin.inverse_bind_matrices);
}

std::uint32_t find_variant(const format::Model& model, std::string_view name, Diagnostics& diagnostics) {
    if (name.empty()) return no_index;
    for (std::uint32_t index = 0; index < model.variant_count(); ++index) {
        if (model.variant(index) == name) return index;
    }
    warn(diagnostics, codes::target_gone, "it has no material variant '{}'", name);
    return no_index;
}

/// A member of its own, so that an instance can change or remove it. No node has its path.
Result<> add_environment(Prefab& prefab, const BasicEnvironment<AssetId>& from) {
    if (from.color == glm::vec3(0)) return {};
    GALLEY_TRY_ASSIGN(const Entity entity, prefab.scene.create({.name = "Environment"}));
    prefab.parts.push_back({.entity = entity, .path = "~environment"});
    const glm::vec3 white(1);
    Environment environment{
        .zenith = white, .horizon = white, .ground = white, .glow = glm::vec3(0), .tint = from.color};
    if (from.image) environment.image = prefab.scene.library().server().load<runtime::Texture>(*from.image);
    prefab.scene.registry().emplace<Environment>(entity, std::move(environment));
    return {};
}

/// Every node becomes an entity, since any may be a joint; only those of the default scene show anything.
Result<> build_from_model(Prefab& prefab, const format::Model& model, std::string_view variant_name) {
    entt::registry& registry = prefab.scene.registry();
    for (std::size_t index = 0; index < model.node_count(); ++index) {
        const format::NodeView node = model.node(index);
        GALLEY_TRY_ASSIGN(const Entity entity, prefab.scene.create({.name = node.name, .transform = node.transform}));
        prefab.parts.push_back({.entity = entity, .parent = node.parent});
        if (!node.extras.empty()) registry.emplace<Extras>(entity, std::string(node.extras));
    }
    const std::uint32_t variant = find_variant(model, variant_name, prefab.diagnostics);
    for (const std::uint32_t index : model.nodes_in(model.default_scene())) {
        const format::NodeView node = model.node(index);
        const Entity entity = prefab.parts[index].entity;
        if (node.mesh != no_index) add_mesh(prefab, model, node, entity, variant);
        if (node.light != no_index) registry.emplace<LightSource>(entity, model.light(node.light).light);
        if (node.camera != no_index) registry.emplace<Camera>(entity, model.camera(node.camera).camera);
    }
    GALLEY_TRY_ASSIGN(animation::Rig rig, animation::Rig::create(model));
    prefab.rig = std::make_shared<const animation::Rig>(std::move(rig));
    GALLEY_TRY(name_parts(model, prefab.parts));
    return add_environment(prefab, model.environment());
}

void index_entities(Prefab& prefab) {
    for (std::uint32_t index = 0; index < prefab.parts.size(); ++index) {
        const std::size_t number = entt::to_entity(prefab.parts[index].entity);
        prefab.part_indices.resize(std::max(prefab.part_indices.size(), number + 1), no_index);
        prefab.part_indices[number] = index;
    }
}

void index_paths(Prefab& prefab) {
    prefab.by_path.reserve(prefab.parts.size());
    for (std::uint32_t index = 0; index < prefab.parts.size(); ++index) {
        Prefab::Part& part = prefab.parts[index];
        part.path_hash = hash_of(part.path);
        prefab.by_path.insert(part.path_hash, index);
    }
}

Result<> check_size(const AnyHandle& source, const PrefabSize& size, std::uint64_t bytes_to_build) {
    if (size.is_whole && size.entities > max_entities) {
        return fail(codes::too_large, "{} would have {} entities or more, and a scene holds {}", source.name(),
                    size.entities, max_entities);
    }
    return within(source.name(), check_instance_bytes(bytes_to_build));
}

// NOLINTBEGIN(misc-no-recursion): max_prefab_depth bounds it
Result<> build_from_file(Prefab& prefab, const format::Scene& file, Refresh refresh) {
    Loader loader(prefab.scene, prefab.diagnostics, refresh);
    GALLEY_TRY(loader.load(file, AssetStore::of(prefab.scene.library()).load(file, refresh, prefab.diagnostics)));

    const entt::registry& registry = prefab.scene.registry();
    std::set<runtime::AnyWeakHandle> known;
    for (const std::shared_ptr<const Prefab>& nested : loader.prefabs()) {
        for (const Prefab::Source& source : nested->sources) {
            if (known.insert(source.handle.weak()).second) prefab.sources.push_back(source);
        }
    }
    // Half of a cycle would look different from each of its prefabs, and so could not be shared.
    if (loader.refusal()) return std::unexpected(*loader.refusal());

    for (const Entity entity : prefab.scene.subtree()) {
        prefab.parts.push_back({.entity = entity, .path = prefab.scene.address(entity)});
    }
    index_entities(prefab);
    for (Prefab::Part& part : prefab.parts) {
        const Entity parent = registry.get<Hierarchy>(part.entity).parent;
        if (parent != entt::null) part.parent = prefab.part_indices[entt::to_entity(parent)];
    }
    return {};
}

Result<> build(Prefab& prefab, const AnyHandle& source, std::string_view variant, Refresh refresh) {
    AssetStore& store = AssetStore::of(prefab.scene.library());
    PrefabSizes sizes(store.server);
    const PrefabSize size = sizes.of(source, store.building.size() - 1);
    if (const Result<> fits = check_size(source, size, sizes.bytes_to_build()); !fits) {
        // Mending any of them may make it fit.
        for (const AnyHandle& inside : sizes.sources()) {
            prefab.sources.push_back({.handle = inside, .bytes = bytes_of(inside)});
        }
        return fits;
    }
    prefab.bytes = size.bytes;
    // Measuring waits, and so may have swapped the source.
    prefab.sources.front().bytes = bytes_of(source);

    if (const auto* const model = runtime::Handle<runtime::Model>(source).get()) {
        GALLEY_TRY(build_from_model(prefab, model->data, variant));
        index_entities(prefab);
        return {};
    }
    const auto* const scene = runtime::Handle<runtime::Scene>(source).get();
    if (!scene) return fail(codes::wrong_type, "only a model, a prefab or a scene has instances");
    if (!variant.empty()) warn(prefab.diagnostics, codes::target_gone, "only a model has material variants");
    // A copy, because waiting for its assets may swap the server's.
    return build_from_file(prefab, format::Scene(scene->data), refresh);
}

Result<> check_nesting(std::span<const AnyHandle> building, const AnyHandle& source) {
    if (std::ranges::contains(building, source)) {
        std::string chain;
        for (auto outer = std::ranges::find(building, source); outer != building.end(); ++outer) {
            chain += outer->name() + " holds ";
        }
        return fail(codes::cycle, "{}{}; remove one of those instances", chain, source.name());
    }
    if (building.size() < max_prefab_depth) return {};
    return fail(codes::too_large, "{} is inside {} other prefabs, which is the most", source.name(), max_prefab_depth);
}

}  // namespace

std::shared_ptr<const Prefab> prefab_of(Library& library, const AnyHandle& source, std::string_view variant,
                                        Refresh refresh) {
    AssetStore& store = AssetStore::of(library);
    const Result<> loaded = store.server.wait(source);
    const std::pair key(source.weak(), std::string(variant));
    const auto known = store.prefabs.find(key);
    std::shared_ptr<const Prefab> earlier = known == store.prefabs.end() ? nullptr : known->second.lock();
    if (earlier && !earlier->is_stale()) return earlier;

    const auto prefab = std::make_shared<Prefab>(library);
    prefab->sources.push_back({.handle = source, .bytes = bytes_of(source)});
    if (const Result<> allowed = check_nesting(store.building, source); !allowed) {
        prefab->error = allowed.error();
        return prefab;
    }
    // The recipes in a file that has changed may have too.
    if (earlier && earlier->sources.front().bytes.data() != bytes_of(source).data()) refresh.recipes = true;
    store.building.push_back(source);
    const Result<> built = loaded ? build(*prefab, source, variant, refresh) : loaded;
    store.building.pop_back();
    if (!built) {
        prefab->error = built.error();
        prefab->parts.clear();
        prefab->bytes = 0;
        prefab->diagnostics.clear();
    }
    index_paths(*prefab);
    for (Diagnostic& diagnostic : prefab->diagnostics) {
        if (diagnostic.source.empty()) diagnostic.source = source.name();
    }
    store.prefabs.insert_or_assign(key, prefab);
    return prefab;
}
// NOLINTEND(misc-no-recursion)

bool Prefab::is_stale() const {
    return std::ranges::any_of(
        sources, [](const Source& source) { return bytes_of(source.handle).data() != source.bytes.data(); });
}

std::uint32_t Prefab::find(std::string_view path) const {
    const auto exactly = [this](std::string_view wanted) {
        return by_path.find(hash_of(wanted), [&](std::uint32_t part) { return parts[part].path == wanted; });
    };
    if (const std::uint32_t part = exactly(path); part != no_index) return part;
    if (path.size() <= longest_repeated_path) return no_index;
    // The model's names come after an id for each prefab that is around it.
    std::size_t start = 0;
    for (std::size_t depth = 0; depth <= max_prefab_depth; ++depth) {
        const std::uint32_t part = exactly(std::string(path.substr(0, start)) + abbreviated(path.substr(start)));
        if (part != no_index) return part;
        start = path.find('/', start) + 1;
        if (start == 0 || rig != nullptr) break;
    }
    return no_index;
}

Entity Prefab::counterpart(Entity entity, const Instance& instance) const {
    if (!scene.contains(entity)) return entt::null;
    return instance.members[part_indices[entt::to_entity(entity)]];
}

}  // namespace galley::scene::detail
