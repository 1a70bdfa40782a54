// A world as the passes see it.
#pragma once

#include <set>

#include "instances.hpp"

namespace galley::render {

/// The environment, filtered for each kind of lobe.
struct BakedEnvironment {
    gpu::Image reflections;
    gpu::Image irradiance;
    bool current = false;
};

struct World::State {
    explicit State(gpu::Device& owner) : device(owner), meshes(owner), materials(owner), deformations(owner) {}

    gpu::Device& device;
    Meshes meshes;
    Materials materials;
    Batches batches;
    Deformations deformations;
    Instances instances{meshes, materials, batches, deformations};

    SlotMap<LightHandle, PlacedLight> lights;
    Table<glsl::Light> light_table;
    /// The rows of the lights that cast shadows.
    std::set<std::uint32_t> shadow_lights;

    Environment environment;
    BakedEnvironment baked;

    /// The last frame failed, so the changes that it took may not have reached the GPU.
    bool updates_lost = false;
};

/// `direction` at unit length, or -Z if it has none.
[[nodiscard]] glm::vec3 unit_direction(const glm::vec3& direction);

}  // namespace galley::render
