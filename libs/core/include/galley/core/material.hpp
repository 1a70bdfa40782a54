// A material as the importer, the cooked format and the renderer all describe it. Meanings and defaults are those of
// glTF 2.0 and its KHR_materials extensions. Colours are linear.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "galley/core/math.hpp"

namespace galley {

enum class AlphaMode : std::uint8_t { opaque, mask, blend };

enum class OpticalModel : std::uint8_t { metallic_roughness, lambert, conductor, coated_diffuse };

/// Physical constants that a source gives beside its glTF parameters, for a path tracer or a light baker. Galley
/// carries them, and does not draw with them.
struct Optics {
    OpticalModel model = OpticalModel::metallic_roughness;
    /// The real and imaginary parts of the refractive index, in red, green and blue.
    glm::vec3 ior{1.0f};
    glm::vec3 extinction{0.0f};
    /// Along the tangent and the bitangent.
    glm::vec2 ggx_alpha{1.0f};
    float coating_ior = 1.5f;
    float coating_thickness = 0.01f;

    friend bool operator==(const Optics&, const Optics&) = default;
};

struct MaterialParameters {
    glm::vec4 base_color{1.0f};
    float metallic = 1.0f;
    float roughness = 1.0f;
    float normal_scale = 1.0f;
    float occlusion_strength = 1.0f;
    glm::vec3 emissive{0.0f};
    float emissive_strength = 1.0f;

    AlphaMode alpha_mode = AlphaMode::opaque;
    float alpha_cutoff = 0.5f;
    bool double_sided = false;
    bool unlit = false;

    float ior = 1.5f;
    float specular = 1.0f;
    glm::vec3 specular_color{1.0f};

    float transmission = 0.0f;
    /// In the mesh's own space. Zero is a thin wall.
    float thickness = 0.0f;
    float attenuation_distance_m = std::numeric_limits<float>::infinity();
    glm::vec3 attenuation_color{1.0f};
    float dispersion = 0.0f;

    float clearcoat = 0.0f;
    float clearcoat_roughness = 0.0f;
    float clearcoat_normal_scale = 1.0f;

    glm::vec3 sheen_color{0.0f};
    float sheen_roughness = 0.0f;

    float iridescence = 0.0f;
    float iridescence_ior = 1.3f;
    float iridescence_thickness_min_nm = 100.0f;
    float iridescence_thickness_max_nm = 400.0f;

    float anisotropy = 0.0f;
    float anisotropy_rotation_rad = 0.0f;

    Optics optics{};

    friend bool operator==(const MaterialParameters&, const MaterialParameters&) = default;
};

/// The places where a material takes a texture.
enum class MapSlot : std::uint8_t {
    base_color,
    metallic_roughness,
    normal,
    occlusion,
    emissive,
    specular,
    specular_color,
    transmission,
    thickness,
    clearcoat,
    clearcoat_roughness,
    clearcoat_normal,
    sheen_color,
    sheen_roughness,
    iridescence,
    iridescence_thickness,
    anisotropy,
};
inline constexpr std::size_t map_slot_count = std::to_underlying(MapSlot::anisotropy) + 1;

/// What a slot reads from its texture.
enum class MapContent : std::uint8_t {
    /// RGB in sRGB; alpha too for the base colour.
    color,
    /// A tangent-space normal. Cooked textures hold X and Y only: Z is the positive root.
    normal,
    /// Several linear channels.
    data,
    /// One linear channel.
    scalar,
};

struct MapSlotInfo {
    std::string_view name;
    MapContent content = MapContent::color;
    /// The channel that glTF gives a scalar: 0 is red, 3 alpha.
    std::uint8_t channel = 0;
};

[[nodiscard]] const MapSlotInfo& describe(MapSlot slot);

enum class Wrap : std::uint8_t { repeat, clamp, mirror };
enum class Filter : std::uint8_t { linear, nearest };
enum class MipFilter : std::uint8_t { linear, nearest, none };

struct Sampler {
    Wrap wrap_s = Wrap::repeat;
    Wrap wrap_t = Wrap::repeat;
    Filter magnify = Filter::linear;
    Filter minify = Filter::linear;
    MipFilter mips = MipFilter::linear;

    friend bool operator==(const Sampler&, const Sampler&) = default;
};

/// As KHR_texture_transform: scales, then rotates, then offsets.
struct UvTransform {
    glm::vec2 offset{0.0f};
    float rotation_rad = 0.0f;
    glm::vec2 scale{1.0f};

    friend bool operator==(const UvTransform&, const UvTransform&) = default;
};

/// How one slot reads its texture.
struct MapSampling {
    Sampler sampler{};
    UvTransform transform{};
    std::uint8_t uv_set = 0;
    /// A scalar is in the red channel, not in the one that glTF gives it: the cook kept only that channel.
    bool in_red = false;

    friend bool operator==(const MapSampling&, const MapSampling&) = default;
};

template <class Texture>
struct BasicMap {
    Texture texture{};
    MapSampling sampling{};

    friend bool operator==(const BasicMap&, const BasicMap&) = default;
};

/// `Texture` is how the owner refers to one: an image's index in a source model, an id in a cooked file, a handle in
/// a renderer.
template <class Texture>
struct BasicMaterial {
    std::string name{};
    MaterialParameters parameters{};
    std::array<std::optional<BasicMap<Texture>>, map_slot_count> maps{};
    /// The source's `extras` as JSON, or empty.
    std::string extras{};

    [[nodiscard]] auto& map(this auto& self, MapSlot slot) { return self.maps[std::to_underlying(slot)]; }

    /// The same material with each texture replaced by `convert(slot, texture)`.
    template <class Convert>
    [[nodiscard]] auto with_textures(Convert convert) const {
        BasicMaterial<std::invoke_result_t<Convert, MapSlot, const Texture&>> result{
            .name = name, .parameters = parameters, .extras = extras};
        for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
            if (const auto& from = maps[slot]) {
                result.maps[slot] = {.texture = convert(static_cast<MapSlot>(slot), from->texture),
                                     .sampling = from->sampling};
            }
        }
        return result;
    }

    friend bool operator==(const BasicMaterial&, const BasicMaterial&) = default;
};

}  // namespace galley
