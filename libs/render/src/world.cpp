#include <cmath>

#include "world_state.hpp"

namespace galley::render {
namespace {

static_assert(sizeof(glsl::Light) == 64);

glsl::Light encode(const PlacedLight& placed) {
    const Light& light = placed.light;
    glsl::Light encoded{};
    encoded.position = placed.position;
    encoded.color = light.color * light.intensity;
    encoded.kind = light.kind == LightKind::directional ? glsl::light_directional : glsl::light_local;
    encoded.direction = unit_direction(placed.direction);
    encoded.cone_offset = 1;
    if (light.kind != LightKind::directional) encoded.inverse_range = 1 / std::max(light.range_m, 1e-6f);
    if (light.kind == LightKind::spot) {
        encoded.cone_scale = 1 / std::max(std::cos(light.inner_cone_rad) - std::cos(light.outer_cone_rad), 0.001f);
        encoded.cone_offset = -std::cos(light.outer_cone_rad) * encoded.cone_scale;
    }
    return encoded;
}

void store_light(World::State& world, std::uint32_t row, const PlacedLight& light) {
    world.lights[row] = light;
    world.lights[row].direction = unit_direction(light.direction);
    world.light_table.edit(row) = encode(light);
    if (light.casts_shadow) {
        world.shadow_lights.insert(row);
    } else {
        world.shadow_lights.erase(row);
    }
}

}  // namespace

glm::vec3 unit_direction(const glm::vec3& direction) {
    return glm::dot(direction, direction) > 0 ? glm::normalize(direction) : glm::vec3(0, 0, -1);
}

World::World(std::unique_ptr<State> state) : state_(std::move(state)) {}
World::World(World&& other) noexcept = default;
World& World::operator=(World&& other) noexcept = default;
World::~World() = default;

Result<World> World::create(gpu::Device& device) {
    auto state = std::make_unique<State>(device);
    GALLEY_TRY(state->meshes.add_placeholder());
    GALLEY_TRY(state->materials.add_placeholders());
    return World(std::move(state));
}

Result<TextureHandle> World::add(const TextureData& texture) {
    return state_->materials.add(texture);
}

Result<> World::replace(TextureHandle handle, const TextureData& texture) {
    if (handle && handle == state_->environment.image) state_->baked.current = false;
    return state_->materials.replace(handle, texture);
}

void World::remove(TextureHandle handle) {
    if (handle && handle == state_->environment.image) state_->baked.current = false;
    state_->materials.remove(handle);
}

Result<MeshHandle> World::add(const format::Mesh& mesh) {
    return state_->meshes.add(mesh);
}

Result<> World::replace(MeshHandle handle, const format::Mesh& mesh) {
    return state_->meshes.replace(handle, mesh);
}

void World::remove(MeshHandle handle) {
    state_->meshes.remove(handle);
}

Result<MaterialHandle> World::add(const Material& material) {
    return state_->materials.add(material);
}

Result<> World::replace(MaterialHandle handle, const Material& material) {
    return state_->materials.replace(handle, material);
}

void World::remove(MaterialHandle handle) {
    state_->materials.remove(handle);
}

PoseHandle World::add(const Pose& pose) {
    return state_->deformations.add(pose);
}

Result<> World::replace(PoseHandle handle, const Pose& pose) {
    return state_->deformations.replace(handle, pose);
}

void World::remove(PoseHandle handle) {
    state_->deformations.remove(handle);
}

Result<InstanceHandle> World::add(const Instance& instance) {
    return state_->instances.add(instance);
}

Result<> World::replace(InstanceHandle handle, const Instance& instance) {
    return state_->instances.replace(handle, instance);
}

Result<> World::set_transform(InstanceHandle handle, const glm::mat4& transform) {
    return state_->instances.set_transform(handle, transform);
}

Result<> World::set_transforms(std::span<const Placing> placings) {
    return state_->instances.set_transforms(placings);
}

void World::remove(InstanceHandle handle) {
    state_->instances.remove(handle);
}

LightHandle World::add(const PlacedLight& light) {
    const LightHandle handle = state_->lights.add({});
    store_light(*state_, index_of(handle), light);
    return handle;
}

Result<> World::replace(LightHandle handle, const PlacedLight& light) {
    if (!state_->lights.find(handle)) return stale("light");
    store_light(*state_, index_of(handle), light);
    return {};
}

void World::remove(LightHandle handle) {
    if (!state_->lights.find(handle)) return;
    state_->light_table.edit(index_of(handle)) = {};
    state_->shadow_lights.erase(index_of(handle));
    state_->lights.remove(handle);
}

void World::set_environment(const Environment& environment) {
    const Environment old = std::exchange(state_->environment, environment);
    const bool uses_sky = state_->materials.image(environment.image) == nullptr;
    if (old.image != environment.image || (uses_sky && old.sky != environment.sky)) state_->baked.current = false;
}

}  // namespace galley::render
