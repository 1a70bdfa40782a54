#include "galley/format/material.hpp"

#include "galley/core/sort_unique.hpp"
#include "material_generated.h"
#include "record.hpp"

namespace galley::format {
namespace {

constexpr RecordType material_record{.name = "material", .identifier = "GMAT", .version = 1};
static_assert(std::to_underlying(fb::MapSlot::MAX) + 1 == map_slot_count);

flatbuffers::Offset<fb::Map> add_map(flatbuffers::FlatBufferBuilder& builder, std::size_t slot,
                                     const BasicMap<AssetId>& map) {
    const auto& [sampler, transform, uv_set, in_red] = map.sampling;
    const fb::Vec2 offset = stored(transform.offset);
    const fb::Vec2 scale = stored(transform.scale);
    return fb::CreateMap(builder, static_cast<fb::MapSlot>(slot), map.texture.value,
                         static_cast<fb::Wrap>(sampler.wrap_s), static_cast<fb::Wrap>(sampler.wrap_t),
                         static_cast<fb::Filter>(sampler.magnify), static_cast<fb::Filter>(sampler.minify),
                         static_cast<fb::MipFilter>(sampler.mips), &offset, transform.rotation_rad, &scale, uv_set,
                         in_red);
}

flatbuffers::Offset<fb::Optics> add_optics(flatbuffers::FlatBufferBuilder& builder, const Optics& optics) {
    if (optics == Optics()) return {};
    const fb::Vec3 ior = stored(optics.ior);
    const fb::Vec3 extinction = stored(optics.extinction);
    const fb::Vec2 ggx_alpha = stored(optics.ggx_alpha);
    return fb::CreateOptics(builder, static_cast<fb::OpticalModel>(optics.model), &ior, &extinction, &ggx_alpha,
                            optics.coating_ior, optics.coating_thickness);
}

Optics read_optics(const fb::Optics& from) {
    return {.model = static_cast<OpticalModel>(from.model()),
            .ior = loaded(*from.ior()),
            .extinction = loaded(*from.extinction()),
            .ggx_alpha = loaded(*from.ggx_alpha()),
            .coating_ior = from.coating_ior(),
            .coating_thickness = from.coating_thickness()};
}

void add_parameters(fb::MaterialBuilder& table, const MaterialParameters& from) {
    const fb::Vec4 base_color = stored(from.base_color);
    const fb::Vec3 emissive = stored(from.emissive);
    const fb::Vec3 specular_color = stored(from.specular_color);
    const fb::Vec3 attenuation_color = stored(from.attenuation_color);
    const fb::Vec3 sheen_color = stored(from.sheen_color);
    table.add_base_color(&base_color);
    table.add_metallic(from.metallic);
    table.add_roughness(from.roughness);
    table.add_normal_scale(from.normal_scale);
    table.add_occlusion_strength(from.occlusion_strength);
    table.add_emissive(&emissive);
    table.add_emissive_strength(from.emissive_strength);
    table.add_alpha_mode(static_cast<fb::AlphaMode>(from.alpha_mode));
    table.add_alpha_cutoff(from.alpha_cutoff);
    table.add_double_sided(from.double_sided);
    table.add_unlit(from.unlit);
    table.add_ior(from.ior);
    table.add_specular(from.specular);
    table.add_specular_color(&specular_color);
    table.add_transmission(from.transmission);
    table.add_thickness(from.thickness);
    table.add_attenuation_distance_m(from.attenuation_distance_m);
    table.add_attenuation_color(&attenuation_color);
    table.add_dispersion(from.dispersion);
    table.add_clearcoat(from.clearcoat);
    table.add_clearcoat_roughness(from.clearcoat_roughness);
    table.add_clearcoat_normal_scale(from.clearcoat_normal_scale);
    table.add_sheen_color(&sheen_color);
    table.add_sheen_roughness(from.sheen_roughness);
    table.add_iridescence(from.iridescence);
    table.add_iridescence_ior(from.iridescence_ior);
    table.add_iridescence_thickness_min_nm(from.iridescence_thickness_min_nm);
    table.add_iridescence_thickness_max_nm(from.iridescence_thickness_max_nm);
    table.add_anisotropy(from.anisotropy);
    table.add_anisotropy_rotation_rad(from.anisotropy_rotation_rad);
}

MaterialParameters read_parameters(const fb::Material& from) {
    return {
        .base_color = loaded(*from.base_color()),
        .metallic = from.metallic(),
        .roughness = from.roughness(),
        .normal_scale = from.normal_scale(),
        .occlusion_strength = from.occlusion_strength(),
        .emissive = loaded(*from.emissive()),
        .emissive_strength = from.emissive_strength(),
        .alpha_mode = static_cast<AlphaMode>(from.alpha_mode()),
        .alpha_cutoff = from.alpha_cutoff(),
        .double_sided = from.double_sided(),
        .unlit = from.unlit(),
        .ior = from.ior(),
        .specular = from.specular(),
        .specular_color = loaded(*from.specular_color()),
        .transmission = from.transmission(),
        .thickness = from.thickness(),
        .attenuation_distance_m = from.attenuation_distance_m(),
        .attenuation_color = loaded(*from.attenuation_color()),
        .dispersion = from.dispersion(),
        .clearcoat = from.clearcoat(),
        .clearcoat_roughness = from.clearcoat_roughness(),
        .clearcoat_normal_scale = from.clearcoat_normal_scale(),
        .sheen_color = loaded(*from.sheen_color()),
        .sheen_roughness = from.sheen_roughness(),
        .iridescence = from.iridescence(),
        .iridescence_ior = from.iridescence_ior(),
        .iridescence_thickness_min_nm = from.iridescence_thickness_min_nm(),
        .iridescence_thickness_max_nm = from.iridescence_thickness_max_nm(),
        .anisotropy = from.anisotropy(),
        .anisotropy_rotation_rad = from.anisotropy_rotation_rad(),
        .optics = from.optics() ? read_optics(*from.optics()) : Optics(),
    };
}

Result<BasicMap<AssetId>> read_map(const fb::Map& map) {
    if (!are_known(map.slot(), map.wrap_s(), map.wrap_t(), map.magnify(), map.minify(), map.mips())) {
        return damaged(material_record, "a map has an unknown slot or sampler");
    }
    if (map.texture() == 0) return damaged(material_record, "a map has no texture");
    const Sampler sampler{.wrap_s = static_cast<Wrap>(map.wrap_s()),
                          .wrap_t = static_cast<Wrap>(map.wrap_t()),
                          .magnify = static_cast<Filter>(map.magnify()),
                          .minify = static_cast<Filter>(map.minify()),
                          .mips = static_cast<MipFilter>(map.mips())};
    const UvTransform transform{
        .offset = loaded(*map.offset()), .rotation_rad = map.rotation_rad(), .scale = loaded(*map.scale())};
    return BasicMap<AssetId>{
        .texture = {map.texture()},
        .sampling = {.sampler = sampler, .transform = transform, .uv_set = map.uv_set(), .in_red = map.in_red()}};
}

}  // namespace

Bytes write_material(const Material& material) {
    flatbuffers::FlatBufferBuilder builder;
    std::vector<flatbuffers::Offset<fb::Map>> maps;
    for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
        if (const auto& map = material.maps[slot]) maps.push_back(add_map(builder, slot, *map));
    }
    const auto stored_maps = builder.CreateVector(maps);
    const auto name = add_text(builder, material.name);
    const auto extras = add_text(builder, material.extras);
    const auto optics = add_optics(builder, material.parameters.optics);

    fb::MaterialBuilder table(builder);
    table.add_version(material_record.version);
    table.add_name(name);
    table.add_extras(extras);
    table.add_maps(stored_maps);
    table.add_optics(optics);
    add_parameters(table, material.parameters);
    return finish_record(builder, table.Finish(), material_record);
}

Result<Material> read_material(std::span<const std::byte> bytes) {
    GALLEY_TRY_ASSIGN(const auto record, open_record<fb::Material>(bytes, material_record));
    const fb::Material& root = *record.root;
    if (!are_known(root.alpha_mode())) return damaged(material_record, "its alpha mode is unknown");
    if (root.optics() && !are_known(root.optics()->model())) {
        return damaged(material_record, "its optical model is unknown");
    }
    Material material{.name = std::string(text_of(root.name())),
                      .parameters = read_parameters(root),
                      .extras = std::string(text_of(root.extras()))};
    for (const fb::Map* stored_map : *root.maps()) {
        GALLEY_TRY_ASSIGN(const auto map, read_map(*stored_map));
        auto& slot = material.map(static_cast<MapSlot>(stored_map->slot()));
        if (slot) return damaged(material_record, "two maps have the same slot");
        slot = map;
    }
    return material;
}

std::vector<AssetId> dependencies_of(const Material& material) {
    std::vector<AssetId> ids;
    for (const auto& map : material.maps) {
        if (map) ids.push_back(map->texture);
    }
    sort_unique(ids);
    return ids;
}

}  // namespace galley::format
