// Materials, props made of shapes, and the glTF file that holds them.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "galley/testing/gltf_builder.hpp"
#include "galley/testing/random.hpp"
#include "shapes.hpp"

namespace galley::example {

struct Material {
    std::string_view name;
    /// Linear.
    glm::vec3 color{1.0f};
    float roughness = 1;
    float metallic = 0;
    /// The stem of its textures' names, if it has any, and the length that they cover.
    std::string_view maps{};
    float tile_m = 1;
    /// In cd/m2, as a multiple of its colour.
    float glow = 0;
};

inline constexpr Material oak{.name = "Oak", .color = {0.7f, 0.66f, 0.62f}, .maps = "oak"};
inline constexpr Material dark_oak{.name = "Dark oak", .color = {0.22f, 0.18f, 0.16f}, .maps = "oak"};
inline constexpr Material deck{
    .name = "Deck", .color = {0.4f, 0.38f, 0.38f}, .roughness = 0.8f, .maps = "oak", .tile_m = 1.4f};
inline constexpr Material painted{
    .name = "Painted planks", .color = {0.045f, 0.22f, 0.6f}, .maps = "oak", .tile_m = 1.3f};
inline constexpr Material brick{.name = "Brick", .color = {0.6f, 0.64f, 0.68f}, .maps = "brick", .tile_m = 0.9f};
inline constexpr Material copper{.name = "Copper",
                                 .color = {0.95f, 0.43f, 0.22f},
                                 .roughness = 0.4f,
                                 .metallic = 1,
                                 .maps = "metal",
                                 .tile_m = 0.4f};
inline constexpr Material brass{
    .name = "Brass", .color = {0.9f, 0.63f, 0.22f}, .roughness = 0.45f, .metallic = 1, .maps = "metal", .tile_m = 0.3f};
inline constexpr Material iron{
    .name = "Iron", .color = {0.09f, 0.09f, 0.1f}, .roughness = 0.65f, .metallic = 1, .maps = "metal", .tile_m = 0.3f};
inline constexpr Material burlap{.name = "Burlap", .color = {0.55f, 0.4f, 0.22f}, .maps = "cloth", .tile_m = 0.25f};
inline constexpr Material linen{.name = "Linen", .color = {1, 0.98f, 0.93f}, .maps = "cloth", .tile_m = 0.12f};

/// Whether a shape takes a random part of its textures, or the part that its UVs say.
enum class Tiling : std::uint8_t { scattered, aligned };

/// A mesh, with a primitive for each of its materials.
class Prop {
public:
    explicit Prop(std::string name) : name_(std::move(name)) {}

    void add(const Material& material, Primitive shape, const Pose& pose = {}, Tiling tiling = Tiling::scattered);

private:
    friend class Model;

    struct Part {
        Material material;
        Primitive geometry{};
    };

    std::string name_;
    std::map<std::string_view, Part> parts_;
    testing::Random random_{1};
};

class Model {
public:
    /// `name` is the file's, in the project.
    explicit Model(std::filesystem::path name) : name_(std::move(name)) {}

    /// These return the new node. Props of one name share a mesh.
    std::uint32_t add_node(std::string_view name, const Pose& pose, std::uint32_t parent = no_index);
    std::uint32_t place(const Prop& prop, const Pose& pose = {}, std::uint32_t parent = no_index);
    void add_lamp(std::string_view name, const glm::vec3& at, const glm::vec3& color, float candela,
                  std::uint32_t parent);

    /// As a .gltf and a .bin, or as a .glb.
    void save(const std::filesystem::path& project) const;

    testing::GltfBuilder gltf;

private:
    std::uint32_t material_index(const Material& material);
    testing::Json texture(std::string_view stem, std::string_view kind);

    std::filesystem::path name_;
    std::map<std::string, std::uint32_t> meshes_;
    std::map<std::string_view, std::uint32_t> materials_;
    std::map<std::string, std::uint32_t> textures_;
};

}  // namespace galley::example
