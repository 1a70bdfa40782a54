#include "instances.hpp"

namespace galley::render {
namespace {

static_assert(sizeof(glsl::Instance) == 64);

/// As many as one dispatch reaches on every device.
constexpr std::uint32_t most_instances = 65535 * glsl::list_group;
static_assert(most_instances <= glsl::entry_instance_mask);

bool mirrors(const glm::mat4& m) {
    return glm::dot(glm::cross(glm::vec3(m[0]), glm::vec3(m[1])), glm::vec3(m[2])) < 0;
}

/// Enough to hide the latency of memory, and few enough to stay in the nearest cache.
constexpr std::size_t most_moves = 64;

std::array<glm::vec4, 3> rows_of(const glm::mat4& m) {
    const auto row = [&](int i) { return glm::vec4(m[0][i], m[1][i], m[2][i], m[3][i]); };
    return {row(0), row(1), row(2)};
}

}  // namespace

void Instances::apply_moves() {
    for (const Move& move : moves_) table.prefetch(move.index);
    for (const Move& move : moves_) std::ranges::copy(move.rows, table.edit(move.index).rows);
    moves_.clear();
}

void Instances::count_user(const Stored& stored, int change) {
    meshes_.count_user(stored.mesh, change);
    materials_.count_user(stored.material, change);
    if (stored.is_placeholder) placeholder_count_ += change;
}

void Instances::join_batch(std::uint32_t index, const BatchKey* key) {
    const std::uint32_t old = table[index].batch;
    const bool was_sorted = old != glsl::none && batches_.key(old).material.sorted();
    const bool is_sorted = key != nullptr && key->material.sorted();
    if (is_sorted && !was_sorted) sorted_.insert(index);
    if (was_sorted && !is_sorted) sorted_.erase(index);

    const std::uint32_t batch = key ? batches_.join(*key) : glsl::none;
    if (old != glsl::none) batches_.leave(old);
    if (batch != old) table.edit(index).batch = batch;
}

Result<> Instances::link(std::uint32_t index, Stored stored, bool mirrored) {
    const std::uint32_t geometry = meshes_.geometry_of(stored.mesh, stored.primitive);
    const std::uint32_t material =
        geometry == Meshes::placeholder ? Materials::placeholder : materials_.row_of(stored.material);
    const Shape& shape = meshes_.shape(geometry);
    const bool drawn = stored.visible && shape.levels.front().index_count > 0;

    std::uint32_t deformed = glsl::none;
    if (drawn && stored.pose && shape.deformable) {
        GALLEY_TRY_ASSIGN(deformed, deformations_.attach(index, stored.pose, geometry, shape.vertex_count));
    } else if (table[index].deformed != glsl::none) {
        deformations_.detach(index);
    }
    const BatchKey key{.geometry = geometry,
                       .material = materials_.class_of(material),
                       .mirrored = mirrored,
                       .casts_shadow = stored.casts_shadow};
    join_batch(index, drawn ? &key : nullptr);
    if (const glsl::Instance& old = table[index];
        old.geometry != geometry || old.material != material || old.deformed != deformed) {
        glsl::Instance& row = table.edit(index);
        row.geometry = geometry;
        row.material = material;
        row.deformed = deformed;
    }

    stored.is_placeholder = drawn && material == Materials::placeholder;
    mirrored_[index] = mirrored;
    count_user(stored, 1);
    count_user(std::exchange(stored_[index], stored), -1);
    return {};
}

Result<> Instances::store(std::uint32_t index, const Instance& instance) {
    GALLEY_TRY(link(index,
                    {.mesh = instance.mesh,
                     .material = instance.material,
                     .pose = instance.pose,
                     .primitive = instance.primitive,
                     .visible = instance.visible,
                     .casts_shadow = instance.casts_shadow},
                    mirrors(instance.transform)));
    moves_.push_back({.index = index, .rows = rows_of(instance.transform)});
    apply_moves();
    return {};
}

Result<InstanceHandle> Instances::add(const Instance& instance) {
    if (size() == most_instances) return fail(codes::too_many_instances, "a world holds {} instances", most_instances);
    const InstanceHandle handle = stored_.add({});
    mirrored_.resize(stored_.limit());
    glsl::Instance& row = table.edit(index_of(handle));
    row.batch = row.deformed = glsl::none;
    const Result<> stored = store(index_of(handle), instance);
    if (!stored) stored_.remove(handle);
    return stored.transform([&] { return handle; });
}

Result<> Instances::replace(InstanceHandle handle, const Instance& instance) {
    if (!stored_.find(handle)) return stale("instance");
    return store(index_of(handle), instance);
}

Result<> Instances::set_transform(InstanceHandle handle, const glm::mat4& transform) {
    if (!stored_.contains(handle)) return stale("instance");
    const std::uint32_t index = index_of(handle);
    if (const bool mirrored = mirrors(transform); mirrored != mirrored_[index]) {
        GALLEY_TRY(link(index, stored_[index], mirrored));
    }
    moves_.push_back({.index = index, .rows = rows_of(transform)});
    if (moves_.size() == most_moves) apply_moves();
    return {};
}

void Instances::remove(InstanceHandle handle) {
    const Stored* const stored = stored_.find(handle);
    if (!stored) return;
    deformations_.detach(index_of(handle));
    join_batch(index_of(handle), nullptr);
    count_user(*stored, -1);
    stored_.remove(handle);
}

Result<> Instances::settle() {
    apply_moves();
    if (meshes_.take_changed()) links_stale_ = true;
    if (materials_.take_changed()) links_stale_ = true;
    if (!links_stale_) return {};
    batches_.invalidate();
    for (std::uint32_t index = 0; index < stored_.limit(); ++index) {
        if (stored_.holds(index)) GALLEY_TRY(link(index, stored_[index], mirrored_[index]));
    }
    links_stale_ = false;
    return {};
}

}  // namespace galley::render
