// What there is to draw. It lives on the GPU, and only what changes is uploaded.
//
// Anything may be added, replaced or removed between any two frames; those in flight are not disturbed. What refers to
// a removed mesh, material or texture draws a magenta placeholder. The data passed in is copied.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "galley/core/error.hpp"
#include "galley/core/light.hpp"
#include "galley/core/material.hpp"
#include "galley/format/mesh.hpp"
#include "galley/ktx/image.hpp"
#include "galley/ktx/texture.hpp"

namespace galley::gpu {
class Device;
}

namespace galley::render {

/// Zero is null. Once its object is removed a handle is stale, and never comes to mean another.
template <class Tag>
struct Handle {
    std::uint64_t bits = 0;

    explicit operator bool() const { return bits != 0; }
    friend bool operator==(const Handle&, const Handle&) = default;
};

using TextureHandle = Handle<struct TextureTag>;
using MeshHandle = Handle<struct MeshTag>;
using MaterialHandle = Handle<struct MaterialTag>;
using PoseHandle = Handle<struct PoseTag>;
using InstanceHandle = Handle<struct InstanceTag>;
using LightHandle = Handle<struct LightTag>;

using Material = BasicMaterial<TextureHandle>;

/// A view of a 2D texture's texels.
struct TextureData {
    TextureData(const ktx::Texture& cooked);
    /// These three get a full chain of mips, filtered in linear light.
    TextureData(ktx::Format uncompressed, glm::uvec2 size, std::span<const std::byte> texels);
    TextureData(const ktx::Image& image, ktx::Transfer transfer = ktx::Transfer::srgb);
    TextureData(const ktx::FloatImage& image);

    ktx::Layout layout;
    /// The largest first. The layout's other levels are made from the last.
    std::vector<std::span<const std::byte>> levels;
};

/// What skins and morphs instances. Missing joints stay where they are, and missing weights are zero.
struct Pose {
    /// From the mesh's space to the instance's.
    std::span<const glm::mat4> skinning_matrices{};
    std::span<const float> morph_weights{};
};

/// One primitive of a mesh, somewhere.
struct Instance {
    MeshHandle mesh{};
    std::uint32_t primitive = 0;
    /// Null is glTF's default material.
    MaterialHandle material{};
    /// Affine. It may mirror.
    glm::mat4 transform{1.0f};
    /// Null or stale leaves the mesh as it was made. Any number of instances may share one.
    PoseHandle pose{};
    bool visible = true;
    bool casts_shadow = true;
};

/// An instance's new transform.
struct Placing {
    InstanceHandle instance{};
    glm::mat4 transform{1.0f};
};

struct PlacedLight {
    Light light{};
    glm::vec3 position{0.0f};
    /// The way that it shines; of any length.
    glm::vec3 direction{0.0f, 0.0f, -1.0f};
    /// The 64 brightest directional lights can, and of the others as many as the atlas holds.
    bool casts_shadow = false;
};

/// A procedural sky, as linear luminances. The sun itself is a directional light.
struct Sky {
    glm::vec3 zenith{0.28f, 0.42f, 0.75f};
    glm::vec3 horizon{0.5f, 0.55f, 0.63f};
    glm::vec3 ground{0.07f, 0.07f, 0.075f};
    /// Around the sun.
    glm::vec3 glow{1.2f, 1.05f, 0.8f};
    glm::vec3 toward_sun{-0.45f, 0.7f, 0.55f};

    [[nodiscard]] static Sky uniform(const glm::vec3& color) {
        return {.zenith = color, .horizon = color, .ground = color, .glow = glm::vec3(0)};
    }

    friend bool operator==(const Sky&, const Sky&) = default;
};

/// The light from far away, and the background. It is baked again only when the image or the sky changes.
struct Environment {
    /// An equirectangular image, with +Y at the top and +X in the middle. Null or stale gives `sky`.
    TextureHandle image{};
    Sky sky{};
    /// Both multiply the image or the sky.
    float intensity = 1.0f;
    glm::vec3 tint{1.0f};
    /// About +Y.
    float rotation_rad = 0.0f;
};

/// `replace` and `set_transform` fail with stale_handle, and any failure leaves the old object. Removing what is
/// already gone does nothing. The device must outlive the world.
class World {
public:
    [[nodiscard]] static Result<World> create(gpu::Device& device);

    World(World&& other) noexcept;
    World& operator=(World&& other) noexcept;
    ~World();

    [[nodiscard]] Result<TextureHandle> add(const TextureData& texture);
    [[nodiscard]] Result<> replace(TextureHandle handle, const TextureData& texture);
    void remove(TextureHandle handle);

    /// geometry::cook_mesh makes one from floats.
    [[nodiscard]] Result<MeshHandle> add(const format::Mesh& mesh);
    [[nodiscard]] Result<> replace(MeshHandle handle, const format::Mesh& mesh);
    void remove(MeshHandle handle);

    [[nodiscard]] Result<MaterialHandle> add(const Material& material);
    [[nodiscard]] Result<> replace(MaterialHandle handle, const Material& material);
    void remove(MaterialHandle handle);

    [[nodiscard]] PoseHandle add(const Pose& pose);
    [[nodiscard]] Result<> replace(PoseHandle handle, const Pose& pose);
    void remove(PoseHandle handle);

    [[nodiscard]] Result<InstanceHandle> add(const Instance& instance);
    [[nodiscard]] Result<> replace(InstanceHandle handle, const Instance& instance);
    /// Much cheaper than `replace`.
    [[nodiscard]] Result<> set_transform(InstanceHandle handle, const glm::mat4& transform);
    /// Cheaper again in a large world, since it looks ahead. One that fails does not stop the rest; its error is
    /// returned.
    [[nodiscard]] Result<> set_transforms(std::span<const Placing> placings);
    void remove(InstanceHandle handle);

    [[nodiscard]] LightHandle add(const PlacedLight& light);
    [[nodiscard]] Result<> replace(LightHandle handle, const PlacedLight& light);
    void remove(LightHandle handle);

    void set_environment(const Environment& environment);

    struct State;

private:
    friend class Renderer;
    explicit World(std::unique_ptr<State> state);

    std::unique_ptr<State> state_;
};

}  // namespace galley::render
