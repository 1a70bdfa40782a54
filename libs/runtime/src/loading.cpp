#include "loading.hpp"

#include <algorithm>

#include "galley/format/codes.hpp"
#include "galley/runtime/verify.hpp"

namespace galley::runtime {
namespace {

using References = std::span<const format::AssetReference>;

template <std::size_t... Index>
constexpr bool in_order_of_kinds(std::index_sequence<Index...> /*indices*/) {
    return ((std::to_underlying(std::variant_alternative_t<Index, AnyAsset>::kind) == Index) && ...);
}
static_assert(in_order_of_kinds(std::make_index_sequence<asset_kind_count>()));

template <class T, class Data>
Result<AnyAsset> holding(Result<Data> data) {
    if (!data) return std::unexpected(std::move(data).error());
    return T{.data = *std::move(data)};
}

std::size_t position_of(References references, AssetId id, AssetKind kind) {
    const auto found = std::ranges::lower_bound(references, format::AssetReference{.id = id, .kind = kind});
    return static_cast<std::size_t>(found - references.begin());
}

struct Parts {
    References references;
    std::span<const AnyAsset* const> assets;

    template <class T>
    [[nodiscard]] const T* find(AssetId id) const {
        return id ? std::get_if<T>(assets[position_of(references, id, T::kind)]) : nullptr;
    }
};

void bind_material(Material& material, const Parts& parts) {
    for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
        const auto& map = material.data.maps[slot];
        material.textures[slot] = map ? parts.find<Texture>(map->texture) : nullptr;
    }
}

Result<> bind_model(Model& model, const Parts& parts) {
    std::vector<PartShape> shapes;
    shapes.reserve(parts.assets.size());
    for (const AnyAsset* part : parts.assets) shapes.push_back(shape_of(*part));
    GALLEY_TRY(check_fit(model.data, parts.references, shapes));

    model.meshes.assign(model.data.mesh_count(), {});
    for (std::size_t index = 0; index < model.meshes.size(); ++index) {
        const format::ModelMeshView stored = model.data.mesh(index);
        ModelMesh& bound = model.meshes[index];
        bound.mesh = parts.find<Mesh>(stored.id);
        for (const AssetId id : stored.materials) bound.all_materials.push_back(parts.find<Material>(id));
        for (const AssetId id : stored.variant_materials) bound.all_materials.push_back(parts.find<Material>(id));
    }
    model.clips.resize(model.data.clip_count());
    for (std::size_t index = 0; index < model.clips.size(); ++index) {
        model.clips[index] = parts.find<Clip>(model.data.clip(index).id);
    }
    model.environment = parts.find<Texture>(model.data.environment().image.value_or(AssetId{}));
    return {};
}

Result<Resource> upload_to(Uploader& uploader, const Texture& texture, std::string_view name) {
    return uploader.upload_texture(texture.data, name);
}

Result<Resource> upload_to(Uploader& uploader, const Mesh& mesh, std::string_view name) {
    return uploader.upload_mesh(mesh.data, name);
}

Result<Resource> upload_to(Uploader& uploader, const Material& material, std::string_view name) {
    const auto resource_of = [&](MapSlot slot, AssetId /*id*/) {
        return material.textures[std::to_underlying(slot)]->resource;
    };
    return uploader.upload_material(material.data.with_textures(resource_of), name);
}

Result<Resource> upload_to(Uploader& uploader, const Shader& shader, std::string_view name) {
    return uploader.upload_shader(shader.data, name);
}

template <class T>
concept Uploadable = requires(T asset) { asset.resource; };

Result<> check_bytes(std::span<const std::byte> bytes, const Snapshot& snapshot, const format::ManifestEntry& entry) {
    if (bytes.size() != entry.size) {
        return fail(codes::asset_damaged, "{} is {} than the {} bytes that the manifest gives; cook again to repair it",
                    snapshot.place_of(entry), bytes.size() < entry.size ? "shorter" : "longer", entry.size);
    }
    if (hash_bytes(bytes) != entry.hash) {
        return fail(codes::asset_damaged, "{} has changed since it was written; cook or pack again to repair it",
                    snapshot.place_of(entry));
    }
    return {};
}

}  // namespace

Result<Resource> Uploader::upload_texture(const ktx::Texture& /*texture*/, std::string_view /*name*/) {
    return 0;
}

Result<Resource> Uploader::upload_mesh(const format::Mesh& /*mesh*/, std::string_view /*name*/) {
    return 0;
}

Result<Resource> Uploader::upload_material(const BasicMaterial<Resource>& /*material*/, std::string_view /*name*/) {
    return 0;
}

Result<Resource> Uploader::upload_shader(std::span<const std::byte> /*shader*/, std::string_view /*name*/) {
    return 0;
}

void Uploader::free(AssetKind /*kind*/, Resource /*resource*/) noexcept {}

Result<AnyAsset> decode_asset(AssetKind kind, SharedBytes bytes, const ktx::GpuFormats& gpu) {
    switch (kind) {
        case AssetKind::model:
            return holding<Model>(format::Model::open(std::move(bytes)));
        case AssetKind::mesh:
            return holding<Mesh>(format::Mesh::open(std::move(bytes)));
        case AssetKind::material:
            return holding<Material>(format::read_material(bytes));
        case AssetKind::texture:
            return holding<Texture>(ktx::Texture::read_for(gpu, bytes));
        case AssetKind::clip:
            return holding<Clip>(format::Clip::open(std::move(bytes)));
        case AssetKind::shader:
            return Shader{.data = std::move(bytes)};
        case AssetKind::scene:
            return holding<Scene>(format::Scene::open(std::move(bytes)));
        case AssetKind::raw:
            break;
    }
    return Raw{.data = std::move(bytes)};
}

std::uint64_t size_of(const AnyAsset& asset) {
    const auto size = []<class T>(const T& typed) -> std::uint64_t {
        if constexpr (std::is_same_v<T, Texture>) {
            return typed.data.layout().total_bytes();
        } else if constexpr (std::is_same_v<T, Material>) {
            return sizeof typed.data;
        } else if constexpr (requires { typed.data.bytes(); }) {
            return typed.data.bytes().size();
        } else {
            return typed.data.size();
        }
    };
    return std::visit(size, asset);
}

Result<SnapshotPtr> whole_snapshot(Source& source) {
    GALLEY_TRY_ASSIGN(SnapshotPtr snapshot, catching([&] { return source.snapshot(); }));
    if (!snapshot->patch()) return snapshot;
    return fail(codes::format_wrong_base, "{} is a patch; mount it over the pack that it was made from",
                snapshot->place_of({}));
}

Result<SharedBytes> read_checked(const Snapshot& snapshot, const format::ManifestEntry& entry,
                                 const format::ForEach& for_each) {
    GALLEY_TRY_ASSIGN(SharedBytes bytes, snapshot.read(entry, for_each));
    GALLEY_TRY(check_bytes(bytes, snapshot, entry));
    return bytes;
}

Result<AnyAsset> read_asset(const Snapshot& snapshot, const format::ManifestEntry& entry,
                            const format::ForEach& for_each, const ktx::GpuFormats& gpu) {
    return catching([&]() -> Result<AnyAsset> {
        Result<SharedBytes> bytes = read_checked(snapshot, entry, for_each);
        if (!bytes) {
            snapshot.watch_for_repair(entry);
            return std::unexpected(std::move(bytes).error());
        }
        return decode_asset(entry.kind, *std::move(bytes), gpu);
    });
}

std::vector<format::AssetReference> references_of(const AnyAsset& asset) {
    if (const auto* model = std::get_if<Model>(&asset)) return model->data.references();
    std::vector<format::AssetReference> references;
    if (const auto* material = std::get_if<Material>(&asset)) {
        for (const AssetId id : format::dependencies_of(material->data)) {
            references.push_back({.id = id, .kind = AssetKind::texture});
        }
    }
    return references;
}

PartShape shape_of(const AnyAsset& part) {
    if (const auto* mesh = std::get_if<Mesh>(&part)) {
        return {.primitives = mesh->data.primitives().size(), .joints = mesh->data.joint_count()};
    }
    if (const auto* clip = std::get_if<Clip>(&part)) return {.nodes = clip->data.info().node_count};
    return {};
}

Result<> check_fit(const format::Model& model, References references, std::span<const PartShape> shapes) {
    std::vector<std::uint32_t> joints_needed(model.mesh_count());
    for (std::size_t index = 0; index < model.mesh_count(); ++index) {
        const format::ModelMeshView mesh = model.mesh(index);
        const PartShape& shape = shapes[position_of(references, mesh.id, AssetKind::mesh)];
        if (shape.primitives != mesh.materials.size()) {
            return fail(codes::asset_mismatch, "its mesh '{}' has {} primitives, and it has materials for {}",
                        mesh.name, shape.primitives, mesh.materials.size());
        }
        joints_needed[index] = shape.joints;
    }
    for (std::size_t index = 0; model.skin_count() > 0 && index < model.node_count(); ++index) {
        const format::NodeView node = model.node(index);
        if (node.mesh == no_index || node.skin == no_index) continue;
        if (const std::size_t joints = model.skin(node.skin).joints.size(); joints < joints_needed[node.mesh]) {
            return fail(codes::asset_mismatch, "the mesh of its node '{}' needs {} joints, and the skin has {}",
                        node.name, joints_needed[node.mesh], joints);
        }
    }
    for (std::size_t index = 0; index < model.clip_count(); ++index) {
        const format::ModelClipView clip = model.clip(index);
        const PartShape& shape = shapes[position_of(references, clip.id, AssetKind::clip)];
        if (shape.nodes != model.node_count()) {
            return fail(codes::asset_mismatch, "its clip '{}' is for {} nodes, and it has {}", clip.name, shape.nodes,
                        model.node_count());
        }
    }
    return {};
}

Result<> bind_parts(AnyAsset& asset, References references, std::span<const AnyAsset* const> parts) {
    const Parts lookup{.references = references, .assets = parts};
    if (auto* model = std::get_if<Model>(&asset)) return bind_model(*model, lookup);
    if (auto* material = std::get_if<Material>(&asset)) bind_material(*material, lookup);
    return {};
}

Result<> upload(Uploader& uploader, AnyAsset& asset, std::string_view name) {
    const auto upload_typed = [&]<class T>(T& typed) -> Result<> {
        if constexpr (Uploadable<T>) {
            GALLEY_TRY_ASSIGN(typed.resource, upload_to(uploader, typed, name));
        }
        return {};
    };
    return catching([&] { return std::visit(upload_typed, asset); });
}

void free_resource(Uploader& uploader, const AnyAsset& asset) {
    const auto free_typed = [&]<class T>(const T& typed) {
        if constexpr (Uploadable<T>) uploader.free(T::kind, typed.resource);
    };
    std::visit(free_typed, asset);
}

std::unexpected<Error> part_failure(AssetKind kind, const Error& cause) {
    return fail(codes::asset_part_failed, "a {} that it needs failed: {}", to_string(kind), cause.message);
}

std::unexpected<Error> wrong_kind(AssetKind actual, AssetKind wanted) {
    return fail(codes::asset_wrong_kind, "its kind is {}, not {}", to_string(actual), to_string(wanted));
}

}  // namespace galley::runtime
