#include "luscn/material_writer.hpp"

#include <algorithm>
#include <charconv>

#include "gltf/json.hpp"

namespace galley::interchange::luscn {
namespace {

constexpr std::array held_slots = {MapSlot::base_color, MapSlot::normal, MapSlot::metallic_roughness,
                                   MapSlot::emissive};

/// Whether a material sets any parameter that the format lacks.
bool has_other_layers(MaterialParameters parameters) {
    const MaterialParameters plain;
    return parameters.unlit || parameters.ior != plain.ior || parameters.specular != plain.specular ||
           parameters.specular_color != plain.specular_color || parameters.transmission > 0 ||
           parameters.clearcoat > 0 || parameters.sheen_color != plain.sheen_color || parameters.iridescence > 0 ||
           parameters.anisotropy > 0;
}

void write_name(std::string_view name, MaterialRecord& record, Place place, Ledger& ledger) {
    if (name.size() > record.name.size()) {
        ledger.warn(codes::model_approximated, place, "its name was cut to 128 bytes");
        name = name.substr(0, record.name.size());
        while (!is_utf8(name)) name.remove_suffix(1);
    }
    std::ranges::copy(name, record.name.begin());
    record.name_length = static_cast<std::uint32_t>(name.size());
}

void write_optics(const Optics& optics, MaterialRecord& record) {
    record.model = std::to_underlying(optics.model);
    record.ior = glm::clamp(optics.ior, std::numeric_limits<float>::denorm_min(), most_nits);
    record.extinction = glm::clamp(optics.extinction, 0.0f, most_nits);
    record.ggx_alpha = glm::clamp(optics.ggx_alpha, 1e-4f, 1.0f);
    record.coating_ior = std::clamp(optics.coating_ior, std::numeric_limits<float>::denorm_min(), most_nits);
    record.coating_thickness = std::clamp(optics.coating_thickness, 0.0f, most_nits);
}

void write_alpha(const MaterialParameters& from, MaterialRecord& record, Place place, Ledger& ledger) {
    if (from.alpha_mode == AlphaMode::opaque) return;
    if (from.alpha_mode == AlphaMode::blend) {
        ledger.warn(codes::model_approximated, place, "its blending became a cut-out");
    }
    // The format has no factor for alpha, so that goes into the threshold.
    const float cutoff = from.alpha_mode == AlphaMode::mask ? from.alpha_cutoff : 0.5f;
    record.cut_out = 1;
    record.cut_out_threshold = cutoff >= from.base_color.a ? 1 : cutoff / from.base_color.a;
}

}  // namespace

Kept::Kept(const std::string& extras) {
    if (extras.empty()) return;
    // Extras may hold anything: what is not as expected reads as missing, and the complaint is discarded.
    ImportContext scratch(extras.size(), {});
    const gltf::JsonDocument document(extras, scratch);
    const gltf::Json root = document.root();
    const gltf::Json kept = root["luscn"];
    const auto read_id = [&](std::string_view key, std::uint64_t& value) {
        const std::string_view digits = kept[key].text();
        std::from_chars(digits.data(), digits.data() + digits.size(), value);
    };
    const auto amount = [&](std::string_view key) {
        float value = -1;
        kept[key].read(value, 0, most_light);
        return value >= 0 ? std::optional(value) : std::nullopt;
    };
    foreign = !kept || root.members().size() > 1;
    read_id("id", id);
    read_id("emitter_group", emitter_group);
    identity = static_cast<std::uint32_t>(kept["identity"].whole());
    emits_both_sides = kept["emits_both_sides"].boolean();
    lumens = amount("lumens");
    intensity_when_on = amount("intensity_when_on");
    focus_m = amount("focus_m");
}

MapSampling leading_sampling(const SourceMaterial& material) {
    for (const MapSlot slot : held_slots) {
        if (const auto& map = material.map(slot)) return map->sampling;
    }
    return {};
}

ktx::Image MaterialWriter::load(std::uint32_t image, ktx::Transfer transfer) {
    ktx::Image texels = decode_embedded(model_.images[image], ledger_);
    shrink_to_fit(texels, most_texture_bytes / 4, named("image", model_.images[image].name), ledger_, transfer);
    return texels;
}

std::uint32_t MaterialWriter::color_texture(std::uint32_t image) {
    if (image == no_index) return no_index;
    const auto [entry, is_new] = colors_.try_emplace(image, static_cast<std::uint32_t>(textures.size()));
    if (is_new) textures.push_back(load(image, ktx::Transfer::srgb));
    return entry->second;
}

std::uint32_t MaterialWriter::surface_texture(std::uint32_t normals, std::uint32_t packed) {
    if (normals == no_index && packed == no_index) return no_index;
    const auto [entry, is_new] = surfaces_.try_emplace({normals, packed}, static_cast<std::uint32_t>(textures.size()));
    if (!is_new) return entry->second;
    constexpr auto linear = ktx::Transfer::linear;
    ktx::Image surface =
        normals != no_index ? load(normals, linear) : ktx::Image{.width = 1, .height = 1, .rgba = {128, 128, 0, 0}};
    ktx::Image factors =
        packed != no_index ? load(packed, linear) : ktx::Image{.width = 1, .height = 1, .rgba = {0, 255, 255, 0}};
    if (ledger_.failed()) return no_index;
    const ktx::Image& larger = surface.rgba.size() >= factors.rgba.size() ? surface : factors;
    const auto [width, height] = std::pair(larger.width, larger.height);
    surface = resized(std::move(surface), width, height, linear);
    factors = resized(std::move(factors), width, height, linear);
    for (std::size_t at = 0; at < surface.rgba.size(); at += 4) {
        std::copy_n(&factors.rgba[at + 1], 2, &surface.rgba[at + 2]);
    }
    textures.push_back(std::move(surface));
    return entry->second;
}

void MaterialWriter::convert_maps(const SourceMaterial& material, MaterialRecord& record, Place place) {
    const MapSampling leader = leading_sampling(material);
    const Wrap wrap = leader.sampler.wrap_s == Wrap::clamp ? Wrap::clamp : Wrap::repeat;
    std::array<std::uint32_t, map_slot_count> images{};
    images.fill(no_index);
    for (std::size_t index = 0; index < map_slot_count; ++index) {
        const auto slot = static_cast<MapSlot>(index);
        const auto& map = material.map(slot);
        if (!map) continue;
        if (!std::ranges::contains(held_slots, slot)) {
            ledger_.warn(codes::model_dropped, place, "LUSCN has no {} map", describe(slot).name);
        } else if (map->sampling.uv_set != leader.uv_set || map->sampling.transform != leader.transform) {
            ledger_.warn(codes::model_dropped, place, "its {} map has UVs of its own, and LUSCN has one set",
                         describe(slot).name);
        } else {
            images[index] = map->texture;
            const Sampler& sampler = map->sampling.sampler;
            if (sampler.wrap_s == wrap && sampler.wrap_t == wrap && sampler.magnify == Filter::linear) continue;
            ledger_.warn(codes::model_approximated, place,
                         "LUSCN filters all of a material's maps, and clamps or repeats them alike");
        }
    }
    const auto image = [&](MapSlot slot) { return images[std::to_underlying(slot)]; };
    record.repeats = wrap == Wrap::repeat ? 1 : 0;
    record.base_map = color_texture(image(MapSlot::base_color));
    record.surface_map = surface_texture(image(MapSlot::normal), image(MapSlot::metallic_roughness));
    record.emission_map = color_texture(image(MapSlot::emissive));
    if (image(MapSlot::normal) != no_index) record.normal_strength = material.parameters.normal_scale;
}

MaterialRecord MaterialWriter::convert(const SourceMaterial& material) {
    const std::string place = named("material", material.name);
    const MaterialParameters& from = material.parameters;
    const Kept kept(material.extras);
    MaterialRecord record{
        .metallic = from.metallic,
        .roughness = from.roughness,
        .emission = from.emissive * from.emissive_strength,
        .emitter_bits = (kept.emits_both_sides ? emits_both_sides : 0) | (kept.lumens ? emits_given_power : 0),
        .emitter_group = kept.emitter_group,
        .lumens = kept.lumens.value_or(0),
        .identity = kept.identity,
        .base_color = from.base_color};
    write_name(material.name, record, place, ledger_);
    write_optics(from.optics, record);
    write_alpha(from, record, place, ledger_);
    convert_maps(material, record, place);
    if (from.double_sided && record.emission != glm::vec3(0.0f)) record.emitter_bits |= emits_both_sides;

    const auto clamp = [&](auto& value, float low, float high, std::string_view what) {
        if (const auto wanted = std::exchange(value, glm::clamp(value, low, high)); wanted == value) return;
        ledger_.warn(codes::model_approximated, place, "its {} was brought within LUSCN's {} to {}", what, low, high);
    };
    clamp(record.roughness, least_roughness, 1, "roughness");
    clamp(record.emission, 0, most_nits, "emission");
    clamp(record.normal_strength, 0, 8, "normal scale");
    if (from.double_sided) ledger_.warn(codes::model_dropped, place, "LUSCN cannot say that it is double-sided");
    if (has_other_layers(from)) {
        ledger_.warn(codes::model_dropped, place, "LUSCN holds nothing of the KHR_materials extensions");
    }
    if (kept.foreign) ledger_.note(codes::model_dropped, place, "LUSCN has no extras");
    return record;
}

std::uint32_t MaterialWriter::index_of(std::uint32_t material) {
    const auto [entry, is_new] = materials_.try_emplace(material, static_cast<std::uint32_t>(records.size()));
    if (is_new) records.push_back(convert(material == no_index ? SourceMaterial() : model_.materials[material]));
    return entry->second;
}

}  // namespace galley::interchange::luscn
