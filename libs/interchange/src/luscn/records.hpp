// The records of a LUSCN file, laid out as in version 7. Each older version's record is a first part of the same.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "galley/interchange/luscn.hpp"
#include "import_context.hpp"

namespace galley::interchange::luscn {

inline constexpr std::string_view signature("LUSCN01\0", 8);
inline constexpr std::uint32_t newest_version = 7;

inline constexpr std::uint32_t most_texture_side = 4096;
inline constexpr std::uint32_t most_texture_bytes = 16 << 20;
inline constexpr std::uint32_t most_lights = 128;
inline constexpr float least_roughness = 0.045f;
/// The bound on emission, the environment and optical constants; and that on lights.
inline constexpr float most_nits = 1e4f;
inline constexpr float most_light = 1e6f;

/// After the signature.
struct Header {
    std::uint32_t version = newest_version;
    std::uint32_t meshes = 0;
    std::uint32_t materials = 0;
    std::uint32_t textures = 0;
    std::uint32_t objects = 0;
    glm::vec3 eye{};
    glm::vec3 look_at{};
    glm::vec3 up{};
    float vertical_fov_rad = 0;
};

struct TextureRecord {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t bytes = 0;
};

inline constexpr std::uint32_t emits_both_sides = 1;
inline constexpr std::uint32_t emits_given_power = 2;

/// Version 1 has no `repeats`. Before they have a meaning, `cut_out` and `surface_map` are reserved and zero.
struct MaterialRecord {
    std::uint32_t base_map = no_index;
    std::uint32_t repeats = 1;
    float metallic = 0;
    float roughness = 1;
    glm::vec3 emission{0.0f};
    // From version 3.
    std::uint32_t emitter_bits = 0;
    std::uint64_t emitter_group = 0;
    float lumens = 0;
    // From version 5.
    std::uint32_t cut_out = 0;
    float cut_out_threshold = 0;
    // From version 6.
    std::uint32_t surface_map = no_index;
    std::uint32_t emission_map = no_index;
    float normal_strength = 0;
    // From version 7.
    std::uint32_t identity = 0;
    std::uint32_t name_length = 0;
    std::array<char, 128> name{};
    std::uint32_t model = 0;
    glm::vec3 base_color{1.0f};
    glm::vec3 ior{1.0f};
    glm::vec3 extinction{0.0f};
    glm::vec2 ggx_alpha{1.0f};
    float coating_ior = 1.5f;
    float coating_thickness = 0.01f;
};

struct MeshRecord {
    std::uint32_t vertices = 0;
    std::uint32_t indices = 0;
};

struct Vertex {
    glm::vec3 position{};
    glm::vec3 normal{};
    glm::vec2 uv{};
    /// From version 6; all zero if there is none. Version 3 has a bake coordinate in the first two.
    glm::vec4 tangent{0.0f};
};

struct ObjectRecord {
    std::uint32_t mesh = 0;
    std::uint32_t material = 0;
    glm::mat3 axes{1.0f};
    glm::vec3 translation{};
    /// From version 3.
    std::uint64_t id = 0;
};

struct LightingRecord {
    std::uint32_t profile = 1;
    std::uint32_t lights = 0;
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    glm::vec3 color{0.0f};
};

struct LightRecord {
    std::uint64_t id = 0;
    std::uint32_t kind = 0;
    std::uint32_t enabled = 1;
    glm::vec3 intensity{};
    glm::vec3 position{};
    glm::vec3 direction{};
    float range_m = 0;
    float inner_cosine = 0;
    float outer_cosine = 0;
};

static_assert(std::endian::native == std::endian::little && sizeof(Header) == 60 && sizeof(MaterialRecord) == 256 &&
                  sizeof(Vertex) == 48 && sizeof(ObjectRecord) == 64 && sizeof(LightingRecord) == 28 &&
                  sizeof(LightRecord) == 64,
              "records are copied as they lie in memory");

/// Whether a vertex has a tangent that the format allows.
[[nodiscard]] bool has_tangent(const Vertex& vertex);

[[nodiscard]] bool is_invertible(const glm::mat3& axes);

/// Fails if `count` of `what` is over its limit.
void check_limit(std::uint64_t count, std::uint64_t limit, std::string_view what, std::string_view remedy,
                 Ledger& ledger);

/// The result is ready for `finish_model`, unless the import has failed. With no `limits`, the version's own apply.
[[nodiscard]] SourceModel read(const SharedBytes& file, const std::optional<LuscnLimits>& limits,
                               ImportContext& context);

}  // namespace galley::interchange::luscn
