#include "materials.hpp"

#include <cmath>

#include "galley/gpu/bindless.hpp"
#include "galley/render/texture_image.hpp"

namespace galley::render {
namespace {

static_assert(glsl::map_count == map_slot_count);
static_assert(glsl::emissive_map == std::to_underlying(MapSlot::emissive));
static_assert(glsl::clearcoat_normal_map == std::to_underlying(MapSlot::clearcoat_normal));

MaterialClass classify(const MaterialParameters& p) {
    const bool transmissive = !p.unlit && p.transmission > 0;
    return {.alpha = p.alpha_mode,
            .double_sided = p.double_sided,
            .transmissive = transmissive,
            .layered = transmissive || p.clearcoat > 0 || p.sheen_color != glm::vec3(0) || p.iridescence > 0 ||
                       p.anisotropy > 0};
}

std::uint32_t flags_of(const MaterialParameters& p) {
    return (p.alpha_mode == AlphaMode::mask ? glsl::material_masked : 0) |
           (p.alpha_mode == AlphaMode::blend ? glsl::material_blended : 0) |
           (p.double_sided ? glsl::material_double_sided : 0) | (p.unlit ? glsl::material_unlit : 0) |
           (p.anisotropy > 0 ? glsl::material_uses_tangents : 0);
}

glm::vec3 absorption_of(const MaterialParameters& p) {
    const glm::vec3 kept = glm::clamp(p.attenuation_color, 1e-6f, 1.0f);
    return -glm::vec3(std::log(kept.r), std::log(kept.g), std::log(kept.b)) / std::max(p.attenuation_distance_m, 1e-9f);
}

glsl::Factors encode(const MaterialParameters& p) {
    const auto unit = [](float x) { return std::clamp(x, 0.0f, 1.0f); };
    return {.base_color = p.base_color,
            .emissive = p.emissive * p.emissive_strength,
            .metallic = unit(p.metallic),
            .specular_color = p.specular_color,
            .roughness = unit(p.roughness),
            .sheen_color = p.sheen_color,
            .sheen_roughness = unit(p.sheen_roughness),
            .absorption = absorption_of(p),
            .thickness = p.thickness,
            .normal_scale = p.normal_scale,
            .occlusion_strength = p.occlusion_strength,
            // A blended surface casts a shadow where it is more there than not.
            .alpha_cutoff = p.alpha_mode == AlphaMode::mask ? p.alpha_cutoff : 0.5f,
            // glTF writes an infinite index as 0.
            .ior = p.ior == 0 ? 1e6f : p.ior,
            .specular = unit(p.specular),
            .transmission = unit(p.transmission),
            .dispersion = p.dispersion,
            .clearcoat = unit(p.clearcoat),
            .clearcoat_roughness = unit(p.clearcoat_roughness),
            .clearcoat_normal_scale = p.clearcoat_normal_scale,
            .iridescence = unit(p.iridescence),
            .iridescence_ior = p.iridescence_ior,
            .iridescence_thinnest_nm = p.iridescence_thickness_min_nm,
            .iridescence_thickness_nm = p.iridescence_thickness_max_nm,
            .anisotropy_direction = {std::cos(p.anisotropy_rotation_rad), std::sin(p.anisotropy_rotation_rad)},
            .anisotropy = unit(p.anisotropy),
            .flags = flags_of(p),
            .maps = 0,
            .tangent_uv_set = 0};
}

Result<glsl::Map> encode(gpu::Device& device, MapSlot slot, const MapSampling& sampling) {
    const Sampler& sampler = sampling.sampler;
    const bool smooth =
        sampler.magnify == Filter::linear && sampler.minify == Filter::linear && sampler.mips == MipFilter::linear;
    // Lavapipe's anisotropic filter mixes up the gradients of neighbouring threads, so there the shader takes the taps.
    const bool software = device.info().software;
    GALLEY_TRY_ASSIGN(const std::uint32_t index,
                      device.bindless().sampler({.sampler = sampler, .anisotropic = smooth && !software}));
    const UvTransform& uv = sampling.transform;
    const float cosine = std::cos(uv.rotation_rad);
    const float sine = std::sin(uv.rotation_rad);
    return glsl::Map{.u_row = {cosine * uv.scale.x, sine * uv.scale.y, uv.offset.x},
                     .v_row = {-sine * uv.scale.x, cosine * uv.scale.y, uv.offset.y},
                     .image = 0,
                     .sampler_index = index,
                     .uv_set = sampling.uv_set,
                     .channel = sampling.in_red ? 0u : describe(slot).channel,
                     .most_taps = smooth && software ? 4u : 1u};
}

/// All but the images, which may change later.
Result<glsl::Material> encode(gpu::Device& device, const Material& material) {
    glsl::Material encoded{.factors = encode(material.parameters), .maps = {}};
    for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
        if (const auto& map = material.maps[slot]) {
            GALLEY_TRY_ASSIGN(encoded.maps[slot], encode(device, static_cast<MapSlot>(slot), map->sampling));
        }
    }
    for (const MapSlot slot : {MapSlot::anisotropy, MapSlot::clearcoat_normal, MapSlot::normal}) {
        if (const auto& map = material.map(slot)) {
            encoded.factors.flags |= glsl::material_uses_tangents;
            encoded.factors.tangent_uv_set = map->sampling.uv_set;
        }
    }
    return encoded;
}

}  // namespace

Result<> Materials::add_placeholders() {
    const ktx::Image checker{
        .width = 2, .height = 2, .rgba = {255, 0, 255, 255, 64, 0, 64, 255, 64, 0, 64, 255, 255, 0, 255, 255}};
    GALLEY_TRY_ASSIGN(checker_, upload_texture(device_, checker));
    GALLEY_TRY(add(Material{}));
    GALLEY_TRY(add(Material{.parameters = {.base_color = {1, 0, 1, 1}, .double_sided = true, .unlit = true}}));
    return {};
}

Result<TextureHandle> Materials::add(const TextureData& texture) {
    GALLEY_TRY_ASSIGN(gpu::Image image, upload_texture(device_, texture));
    return textures_.add(std::move(image));
}

Result<> Materials::replace(TextureHandle handle, const TextureData& texture) {
    gpu::Image* const image = textures_.find(handle);
    if (!image) return stale("texture");
    GALLEY_TRY_ASSIGN(*image, upload_texture(device_, texture));
    textures_changed_ = true;
    return {};
}

void Materials::remove(TextureHandle handle) {
    textures_.remove(handle);
    textures_changed_ = true;
}

void Materials::bind_textures(std::uint32_t row) {
    Stored& stored = materials_[row];
    std::uint32_t maps = 0;
    bool has_stale = false;
    for (std::uint32_t slot = 0; slot < map_slot_count; ++slot) {
        if ((stored.maps >> slot & 1) == 0) continue;
        const gpu::Image* image = textures_.find(stored.textures[slot]);
        has_stale = has_stale || image == nullptr;
        // A checker would mean nothing as a normal or a roughness, so those maps are left out.
        if (!image && describe(static_cast<MapSlot>(slot)).content == MapContent::color) image = &checker_;
        if (!image) continue;
        maps |= 1u << slot;
        if (table[row].maps[slot].image != image->sampled_index()) {
            table.edit(row).maps[slot].image = image->sampled_index();
        }
    }
    if (table[row].factors.maps != maps) table.edit(row).factors.maps = maps;
    if (std::exchange(stored.has_stale_texture, has_stale)) --with_stale_textures_;
    if (has_stale) ++with_stale_textures_;
}

void Materials::follow_textures() {
    if (!std::exchange(textures_changed_, false)) return;
    for (std::uint32_t row = 0; row < materials_.limit(); ++row) {
        if (materials_.holds(row)) bind_textures(row);
    }
}

void Materials::store(std::uint32_t row, const Material& material, const glsl::Material& encoded) {
    Stored& stored = materials_[row];
    const MaterialClass kind = classify(material.parameters);
    changed_ = changed_ || (stored.users > 0 && kind != stored.kind);
    stored.kind = kind;
    stored.maps = 0;
    for (std::uint32_t slot = 0; slot < map_slot_count; ++slot) {
        if (const auto& map = material.maps[slot]) {
            stored.textures[slot] = map->texture;
            stored.maps |= 1u << slot;
        }
    }
    table.edit(row) = encoded;
    bind_textures(row);
}

Result<MaterialHandle> Materials::add(const Material& material) {
    GALLEY_TRY_ASSIGN(const glsl::Material encoded, encode(device_, material));
    const MaterialHandle handle = materials_.add({});
    store(index_of(handle), material, encoded);
    return handle;
}

Result<> Materials::replace(MaterialHandle handle, const Material& material) {
    if (!materials_.find(handle)) return stale("material");
    GALLEY_TRY_ASSIGN(const glsl::Material encoded, encode(device_, material));
    store(index_of(handle), material, encoded);
    return {};
}

void Materials::remove(MaterialHandle handle) {
    const Stored* const stored = materials_.find(handle);
    if (!stored) return;
    changed_ = changed_ || stored->users > 0;
    if (stored->has_stale_texture) --with_stale_textures_;
    materials_.remove(handle);
}

void Materials::count_user(MaterialHandle handle, int change) {
    if (Stored* const stored = materials_.find(handle)) stored->users += change;
}

std::uint32_t Materials::row_of(MaterialHandle handle) const {
    if (!handle) return default_row;
    return materials_.find(handle) ? index_of(handle) : placeholder;
}

}  // namespace galley::render
