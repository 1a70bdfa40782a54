#include "instances.hpp"

namespace galley::render {
namespace {

static_assert(sizeof(glsl::Instance) == 64);

/// As many as one dispatch reaches on every device.
constexpr std::uint32_t most_instances = 65535 * glsl::list_group;
static_assert(most_instances <= glsl::entry_instance_mask);

/// Never zero.
std::uint64_t tag_of(InstanceHandle handle, bool mirrored) {
    return 2 * (handle.bits >> 32) + (mirrored ? 2 : 1);
}

inline bool mirrors(const glm::mat4& m) {
    return glm::dot(glm::cross(glm::vec3(m[0]), glm::vec3(m[1])), glm::vec3(m[2])) < 0;
}

std::array<glm::vec4, 3> rows_of(const glm::mat4& m) {
    const auto row = [&](int i) { return glm::vec4(m[0][i], m[1][i], m[2][i], m[3][i]); };
    return {row(0), row(1), row(2)};
}

}  // namespace

void Instances::apply_moves() {
    for (const Move& move : std::span(moves_).first(std::exchange(move_count_, 0))) {
        std::ranges::copy(move.rows, table.edit(move.index).rows);
    }
}

inline void Instances::queue_move(std::uint32_t index, const glm::mat4& transform) {
    table.prefetch(index);
    moves_[move_count_] = {.index = index, .rows = rows_of(transform)};
    if (++move_count_ == moves_.size()) apply_moves();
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

Result<> Instances::link(std::uint32_t index, Stored stored) {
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
                       .mirrored = stored.mirrored,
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
    const std::uint64_t tag = tag_of(stored_.key_at(index), stored.mirrored);
    tags_[index] = std::in_range<std::uint8_t>(tag) ? static_cast<std::uint8_t>(tag) : 0;
    count_user(stored, 1);
    count_user(std::exchange(stored_[index], stored), -1);
    return {};
}

Result<> Instances::store(std::uint32_t index, const Instance& instance) {
    GALLEY_TRY(link(index, {.mesh = instance.mesh,
                            .material = instance.material,
                            .pose = instance.pose,
                            .primitive = instance.primitive,
                            .visible = instance.visible,
                            .casts_shadow = instance.casts_shadow,
                            .mirrored = mirrors(instance.transform)}));
    queue_move(index, instance.transform);
    return {};
}

Result<InstanceHandle> Instances::add(const Instance& instance) {
    if (size() == most_instances) return fail(codes::too_many_instances, "a world holds {} instances", most_instances);
    const InstanceHandle handle = stored_.add({});
    tags_.resize(stored_.limit());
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

inline bool Instances::try_move(InstanceHandle handle, const glm::mat4& transform) {
    const std::uint32_t index = index_of(handle);
    if (index >= tags_.size() || tags_[index] != tag_of(handle, mirrors(transform))) return false;
    queue_move(index, transform);
    return true;
}

Result<> Instances::check_and_move(InstanceHandle handle, const glm::mat4& transform) {
    if (!stored_.contains(handle)) return stale("instance");
    const std::uint32_t index = index_of(handle);
    if (Stored stored = stored_[index]; stored.mirrored != mirrors(transform)) {
        stored.mirrored = !stored.mirrored;
        GALLEY_TRY(link(index, stored));
    }
    queue_move(index, transform);
    return {};
}

Result<> Instances::set_transform(InstanceHandle handle, const glm::mat4& transform) {
    if (try_move(handle, transform)) return {};
    return check_and_move(handle, transform);
}

Result<> Instances::set_transforms(std::span<const Placing> placings) {
    constexpr std::size_t ahead = 16;
    Result<> outcome;
    for (std::size_t next = 0; next < placings.size(); ++next) {
        const std::uint32_t coming = index_of(placings[std::min(next + ahead, placings.size() - 1)].instance);
        if (coming < tags_.size()) __builtin_prefetch(&tags_[coming]);
        const auto& [handle, transform] = placings[next];
        if (try_move(handle, transform)) continue;
        if (Result<> moved = check_and_move(handle, transform); outcome) outcome = std::move(moved);
    }
    return outcome;
}

void Instances::remove(InstanceHandle handle) {
    const Stored* const stored = stored_.find(handle);
    if (!stored) return;
    deformations_.detach(index_of(handle));
    join_batch(index_of(handle), nullptr);
    count_user(*stored, -1);
    tags_[index_of(handle)] = 0;
    stored_.remove(handle);
}

Result<> Instances::settle() {
    apply_moves();
    if (meshes_.take_changed()) links_stale_ = true;
    if (materials_.take_changed()) links_stale_ = true;
    if (!links_stale_) return {};
    batches_.invalidate();
    for (std::uint32_t index = 0; index < stored_.limit(); ++index) {
        if (stored_.holds(index)) GALLEY_TRY(link(index, stored_[index]));
    }
    links_stale_ = false;
    return {};
}

}  // namespace galley::render
