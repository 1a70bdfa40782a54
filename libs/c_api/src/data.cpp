// Cooked data, as galley.h shows it.
#include <algorithm>
#include <array>
#include <cstring>

#include "boundary.hpp"

using namespace galley;
using namespace galley::c_api;

namespace {

template <class Enum>
constexpr bool same(int constant, Enum value) {
    return constant == std::to_underlying(value);
}

// The last of each list, which an insertion anywhere would move.
static_assert(same(GALLEY_UINT32, format::Encoding::uint32) && same(GALLEY_POINTS, Topology::points));
static_assert(same(GALLEY_BLEND, AlphaMode::blend) && same(GALLEY_MIRROR, Wrap::mirror));
static_assert(same(GALLEY_NO_MIPS, MipFilter::none) && same(GALLEY_NEAREST, Filter::nearest));
static_assert(same(GALLEY_SPOT, LightKind::spot) && GALLEY_MAP_COUNT == map_slot_count);
static_assert(offsetof(galley_material_parameters, ior) == offsetof(MaterialParameters, ior));
static_assert(offsetof(galley_material_parameters, optics) == offsetof(MaterialParameters, optics));
static_assert(same(GALLEY_COATED_DIFFUSE, OpticalModel::coated_diffuse));

galley_box box_of(const Aabb& box) {
    return std::bit_cast<galley_box>(box);
}

galley_stream stream_of(const format::Stream& stream) {
    return {.encoding = std::to_underlying(stream.encoding),
            .components = stream.components,
            .stride = stream.stride(),
            .bytes = to_c(stream.bytes),
            .offset = stream.offset,
            .origin = {stream.origin.x, stream.origin.y, stream.origin.z, stream.origin.w},
            .step = stream.step};
}

const format::MeshPrimitive* primitive_of(const galley_mesh* mesh, std::uint32_t index) {
    return mesh && index < from_c(mesh)->primitives().size() ? &from_c(mesh)->primitives()[index] : nullptr;
}

/// The model's record, if it has an item at `index` in the list that `count` measures.
const format::Model* having(const galley_model* model, std::size_t (format::Model::*count)() const,
                            std::uint32_t index) {
    return model && index < (from_c(model)->data.*count)() ? &from_c(model)->data : nullptr;
}

/// Model strings end in a zero byte.
const char* c_text(std::string_view text) {
    return text.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
}

galley_map map_of(bool present, const MapSampling& sampling) {
    const auto& [sampler, transform, uv_set, in_red] = sampling;
    return {.present = present,
            .id = 0,
            .resource = 0,
            .wrap_s = std::to_underlying(sampler.wrap_s),
            .wrap_t = std::to_underlying(sampler.wrap_t),
            .magnify = std::to_underlying(sampler.magnify),
            .minify = std::to_underlying(sampler.minify),
            .mips = std::to_underlying(sampler.mips),
            .uv_set = uv_set,
            .in_red = in_red,
            .offset = {transform.offset.x, transform.offset.y},
            .rotation_rad = transform.rotation_rad,
            .scale = {transform.scale.x, transform.scale.y}};
}

MapSampling sampling_of(const galley_map& map) {
    return {.sampler = {.wrap_s = Wrap{map.wrap_s},
                        .wrap_t = Wrap{map.wrap_t},
                        .magnify = Filter{map.magnify},
                        .minify = Filter{map.minify},
                        .mips = MipFilter{map.mips}},
            .transform = {.offset = {map.offset[0], map.offset[1]},
                          .rotation_rad = map.rotation_rad,
                          .scale = {map.scale[0], map.scale[1]}},
            .uv_set = map.uv_set,
            .in_red = map.in_red};
}

/// All but the textures.
template <class Texture>
galley_material_info info_of(const BasicMaterial<Texture>& material) {
    galley_material_info info{.name = material.name.c_str(),
                              .extras = material.extras.c_str(),
                              .resource = 0,
                              .parameters = std::bit_cast<galley_material_parameters>(material.parameters),
                              .maps = {}};
    for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
        const auto& map = material.maps[slot];
        info.maps[slot] = map_of(map.has_value(), map ? map->sampling : MapSampling{});
    }
    return info;
}

}  // namespace

galley_material_info c_api::to_c(const BasicMaterial<runtime::Resource>& material) {
    galley_material_info info = info_of(material);
    for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
        if (const auto& map = material.maps[slot]) info.maps[slot].resource = map->texture;
    }
    return info;
}

Result<format::Material> c_api::from_c(const galley_material_info& info) {
    if (info.parameters.alpha_mode > GALLEY_BLEND || info.parameters.optics.model > GALLEY_COATED_DIFFUSE) {
        return fail(usage_code, "the material's alpha mode or optical model is unknown");
    }
    format::Material material{.name = std::string(text_or_empty(info.name)),
                              .parameters = std::bit_cast<MaterialParameters>(info.parameters),
                              .extras = std::string(text_or_empty(info.extras))};
    for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
        const galley_map& map = info.maps[slot];
        if (!map.present) continue;
        if (map.id == 0 || std::max(map.wrap_s, map.wrap_t) > GALLEY_MIRROR || map.mips > GALLEY_NO_MIPS ||
            std::max(map.magnify, map.minify) > GALLEY_NEAREST) {
            return fail(usage_code, "the material's {} map has no id, or an unknown sampler",
                        describe(static_cast<MapSlot>(slot)).name);
        }
        material.maps[slot] = {.texture = {map.id}, .sampling = sampling_of(map)};
    }
    return material;
}

bool galley_texture_describe(const galley_texture* texture, galley_texture_info* out) noexcept {
    if (!texture) return false;
    const ktx::Layout& layout = from_c(texture)->layout();
    const ktx::FormatInfo& format = ktx::describe(layout.format);
    *out = {.format = std::to_underlying(layout.format),
            .block_side = format.block_side,
            .block_bytes = format.block_bytes,
            .width = layout.width,
            .height = layout.height,
            .levels = layout.levels,
            .layers = layout.layers,
            .faces = layout.faces};
    return true;
}

bool galley_texture_level(const galley_texture* texture, uint32_t level, galley_bytes* out) noexcept {
    if (!texture || level >= from_c(texture)->layout().levels) return false;
    *out = to_c(from_c(texture)->level(level).span());
    return true;
}

bool galley_mesh_describe(const galley_mesh* mesh, galley_mesh_info* out) noexcept {
    if (!mesh) return false;
    const format::Mesh& data = *from_c(mesh);
    *out = {.data = to_c(data.data()),
            .primitive_count = count32(data.primitives().size()),
            .bounds = box_of(data.bounds())};
    return true;
}

bool galley_mesh_primitive(const galley_mesh* mesh, uint32_t primitive, galley_primitive* out) noexcept {
    const format::MeshPrimitive* const from = primitive_of(mesh, primitive);
    if (!from) return false;
    *out = {.topology = std::to_underlying(from->topology),
            .vertex_count = from->vertex_count,
            .level_count = count32(from->levels.size()),
            .uv_set_count = count32(from->uv_sets.size()),
            .joint_count = from->joint_count(),
            .morph_target_count = from->morph_target_count(),
            .bounds = box_of(from->bounds),
            .indices = stream_of(from->indices),
            .positions = stream_of(from->positions),
            .normals = stream_of(from->normals),
            .tangents = stream_of(from->tangents),
            .colors = stream_of(from->colors),
            .influences = stream_of(from->influences),
            .morph_starts = stream_of(from->morphs.starts),
            .morph_targets = stream_of(from->morphs.targets),
            .morph_positions = stream_of(from->morphs.positions),
            .morph_normals = stream_of(from->morphs.normals),
            .morph_tangents = stream_of(from->morphs.tangents)};
    return true;
}

bool galley_mesh_level(const galley_mesh* mesh, uint32_t primitive, uint32_t level, galley_level* out) noexcept {
    const format::MeshPrimitive* const from = primitive_of(mesh, primitive);
    if (!from || level >= from->levels.size()) return false;
    *out = std::bit_cast<galley_level>(from->levels[level]);
    return true;
}

bool galley_mesh_uv_set(const galley_mesh* mesh, uint32_t primitive, uint32_t set, galley_stream* out) noexcept {
    const format::MeshPrimitive* const from = primitive_of(mesh, primitive);
    if (!from || set >= from->uv_sets.size()) return false;
    *out = stream_of(from->uv_sets[set]);
    return true;
}

bool galley_stream_decode(const galley_stream* stream, size_t element, float* out) noexcept {
    if (stream->encoding == GALLEY_ABSENT || stream->encoding > GALLEY_OCTAHEDRAL) return false;
    if (stream->stride == 0 || element >= stream->bytes.size / stream->stride) return false;
    const glm::vec4 value = format::decode({.encoding = static_cast<format::Encoding>(stream->encoding),
                                            .components = stream->components,
                                            .bytes = from_c(stream->bytes),
                                            .origin = std::bit_cast<glm::vec4>(stream->origin),
                                            .step = stream->step},
                                           element);
    std::memcpy(out, &value, sizeof value);
    return true;
}

void galley_material_describe(const galley_material* material, galley_material_info* out) noexcept {
    if (!material) {
        *out = info_of(format::Material{});
        out->name = out->extras = "";
        return;
    }
    const runtime::Material& from = *from_c(material);
    *out = info_of(from.data);
    out->resource = from.resource;
    for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
        if (const auto& map = from.data.maps[slot]) {
            out->maps[slot].id = map->texture.value;
            out->maps[slot].resource = from.textures[slot]->resource;
        }
    }
}

bool galley_model_describe(const galley_model* model, galley_model_info* out) noexcept {
    if (!model) return false;
    const format::Model& data = from_c(model)->data;
    const BasicEnvironment<AssetId> environment = data.environment();
    *out = {.node_count = count32(data.node_count()),
            .mesh_count = count32(data.mesh_count()),
            .skin_count = count32(data.skin_count()),
            .light_count = count32(data.light_count()),
            .camera_count = count32(data.camera_count()),
            .clip_count = count32(data.clip_count()),
            .scene_count = count32(data.scene_count()),
            .variant_count = count32(data.variant_count()),
            .default_scene = data.default_scene(),
            .bounds = box_of(data.bounds()),
            .extras = c_text(data.extras()),
            .environment_color = {environment.color.x, environment.color.y, environment.color.z},
            .environment_image = environment.image.value_or(AssetId{}).value};
    return true;
}

bool galley_model_node(const galley_model* model, uint32_t index, galley_node* out) noexcept {
    const format::Model* const data = having(model, &format::Model::node_count, index);
    if (!data) return false;
    const format::NodeView node = data->node(index);
    *out = {.name = c_text(node.name),
            .extras = c_text(node.extras),
            .parent = node.parent,
            .mesh = node.mesh,
            .skin = node.skin,
            .light = node.light,
            .camera = node.camera,
            .transform = std::bit_cast<galley_transform>(node.transform),
            .morph_weights = node.morph_weights.data(),
            .instances = to_c(node.instances.data()),
            .morph_weight_count = count32(node.morph_weights.size()),
            .instance_count = count32(node.instances.size())};
    return true;
}

bool galley_model_mesh(const galley_model* model, uint32_t index, galley_model_mesh_info* out) noexcept {
    const format::Model* const data = having(model, &format::Model::mesh_count, index);
    if (!data) return false;
    const format::ModelMeshView stored = data->mesh(index);
    const runtime::Mesh& mesh = *from_c(model)->meshes[index].mesh;
    *out = {.name = c_text(stored.name),
            .extras = c_text(stored.extras),
            .id = stored.id.value,
            .mesh = to_c(&mesh.data),
            .resource = mesh.resource,
            .primitive_count = count32(stored.materials.size())};
    return true;
}

bool galley_model_material(const galley_model* model, uint32_t mesh, uint32_t primitive, uint32_t variant,
                           const galley_material** out) noexcept {
    const format::Model* const data = having(model, &format::Model::mesh_count, mesh);
    if (!data || (variant != GALLEY_NO_INDEX && variant >= data->variant_count())) return false;
    const auto materials = from_c(model)->meshes[mesh].materials(variant);
    if (primitive >= materials.size()) return false;
    *out = to_c(materials[primitive]);
    return true;
}

bool galley_model_skin(const galley_model* model, uint32_t index, galley_skin* out) noexcept {
    const format::Model* const data = having(model, &format::Model::skin_count, index);
    if (!data) return false;
    const auto [name, joints, matrices] = data->skin(index);
    *out = {.name = c_text(name),
            .joints = joints.data(),
            .inverse_bind_matrices = to_c(matrices.data()),
            .joint_count = count32(joints.size())};
    return true;
}

bool galley_model_light(const galley_model* model, uint32_t index, galley_light* out) noexcept {
    const format::Model* const data = having(model, &format::Model::light_count, index);
    if (!data) return false;
    const auto [name, light] = data->light(index);
    *out = {.name = c_text(name),
            .kind = std::to_underlying(light.kind),
            .color = {light.color.x, light.color.y, light.color.z},
            .intensity = light.intensity,
            .range_m = light.range_m,
            .inner_cone_rad = light.inner_cone_rad,
            .outer_cone_rad = light.outer_cone_rad};
    return true;
}

bool galley_model_camera(const galley_model* model, uint32_t index, galley_camera* out) noexcept {
    const format::Model* const data = having(model, &format::Model::camera_count, index);
    if (!data) return false;
    const auto [name, camera] = data->camera(index);
    *out = {.name = c_text(name),
            .orthographic = camera.projection == Projection::orthographic,
            .vertical_fov_rad = camera.vertical_fov_rad,
            .half_height_m = camera.half_height_m,
            .aspect = camera.aspect,
            .near_m = camera.near_m,
            .far_m = camera.far_m};
    return true;
}

bool galley_model_clip(const galley_model* model, uint32_t index, galley_model_clip_info* out) noexcept {
    const format::Model* const data = having(model, &format::Model::clip_count, index);
    if (!data) return false;
    const auto [name, id, extras] = data->clip(index);
    *out = {.name = c_text(name),
            .extras = c_text(extras),
            .id = id.value,
            .clip = to_c(&from_c(model)->clips[index]->data)};
    return true;
}

bool galley_model_scene(const galley_model* model, uint32_t index, galley_model_scene_info* out) noexcept {
    const format::Model* const data = having(model, &format::Model::scene_count, index);
    if (!data) return false;
    const auto [name, roots, extras] = data->scene(index);
    *out = {.name = c_text(name), .extras = c_text(extras), .roots = roots.data(), .root_count = count32(roots.size())};
    return true;
}

const char* galley_model_variant_name(const galley_model* model, uint32_t variant) noexcept {
    const format::Model* const data = having(model, &format::Model::variant_count, variant);
    return data ? c_text(data->variant(variant)) : nullptr;
}

const char* galley_model_morph_target_name(const galley_model* model, uint32_t mesh, uint32_t target) noexcept {
    const format::Model* const data = having(model, &format::Model::mesh_count, mesh);
    return data && target < data->mesh(mesh).morph_target_name_count ? c_text(data->morph_target_name(mesh, target))
                                                                     : nullptr;
}
