#include "prefab_size.hpp"

#include <algorithm>
#include <vector>

#include "galley/scene/codes.hpp"
#include "galley/scene/scene.hpp"
#include "keys.hpp"

// NOLINTBEGIN(misc-no-recursion): max_prefab_depth and max_value_depth bound it
namespace galley::scene::detail {
namespace {

using format::Value;
using format::ValueKind;

/// `total + count * each`, which stops far above every limit and far below overflowing.
std::uint64_t add_product(std::uint64_t total, std::uint64_t count, std::uint64_t each) {
    constexpr std::uint64_t most = std::uint64_t{1} << 50U;
    return each != 0 && count > most / each ? most : std::min(total + count * each, most);
}

/// The game's types are not known here, so an object counts as a small struct.
std::uint64_t bytes_of(const Value& value) {
    constexpr std::uint64_t leaf_bytes = 8;
    constexpr std::uint64_t object_bytes = 32;
    if (value.kind() == ValueKind::text) return leaf_bytes + value.text().size();
    if (!value.floats().empty()) return value.floats().size_bytes();
    std::uint64_t bytes = value.kind() == ValueKind::object ? object_bytes : leaf_bytes;
    for (const Value& member : value) bytes += bytes_of(member);
    return bytes;
}

std::uint64_t bytes_of_entity(const Value& entity) {
    std::uint64_t bytes = 0;
    for (const Value& member : entity) {
        if (member.key() != keys::instance && member.key() != keys::parent) bytes += bytes_of(member);
    }
    return bytes;
}

/// Each node that uses a mesh or a skin has its own list of the materials or joints.
PrefabSize size_of(const format::Model& model) {
    PrefabSize size{.entities = model.node_count()};
    for (std::size_t index = 0; index < model.node_count(); ++index) {
        const format::NodeView node = model.node(index);
        std::uint64_t bytes = sizeof(Transform) + node.name.size() + node.extras.size();
        if (node.mesh != no_index) {
            bytes += model.mesh(node.mesh).materials.size_bytes() + node.instances.size_bytes() +
                     node.morph_weights.size_bytes();
            if (node.skin != no_index) {
                bytes += model.skin(node.skin).joints.size() * (sizeof(Entity) + sizeof(glm::mat4));
            }
        }
        size.bytes = add_product(size.bytes, 1, bytes);
    }
    return size;
}

/// Removing a member removes all below it, which may be any number.
bool removes_members(const Value& entity) {
    const std::optional<Value> overrides = entity.find(keys::overrides);
    if (!overrides) return false;
    // NOLINTNEXTLINE(readability-use-anyofallof): a Value can be walked, but is no range
    for (const Value& target : *overrides) {
        if (target.kind() == ValueKind::null) return true;
    }
    return false;
}

/// A file's instances of one source.
struct Instances {
    runtime::AnyHandle source{};
    std::uint64_t count = 0;
    std::uint64_t with_every_member = 0;
};

}  // namespace

Result<> check_instance_bytes(std::uint64_t bytes) {
    if (bytes <= max_instance_bytes) return {};
    return fail(
        codes::too_large,
        "instances would copy {} of components or more, and the most is {}; use fewer, or shorter lists in them",
        byte_count(bytes), byte_count(max_instance_bytes));
}

PrefabSize PrefabSizes::of(const runtime::AnyHandle& source, std::size_t depth) {
    if (depth >= max_prefab_depth) return {.is_whole = false};
    const auto [entry, is_new] = measured_.try_emplace(source.weak(), source);
    PrefabSize& size = entry->second.size;
    if (is_new) {
        size = measure(source, depth);
        bytes_to_build_ = add_product(bytes_to_build_, 1, size.bytes);
    }
    return size;
}

std::vector<runtime::AnyHandle> PrefabSizes::sources() const {
    std::vector<runtime::AnyHandle> handles;
    handles.reserve(measured_.size());
    for (const auto& [weak, measured] : measured_) handles.push_back(measured.handle);
    return handles;
}

PrefabSize PrefabSizes::measure(const runtime::AnyHandle& source, std::size_t depth) {
    if (!server_.wait(source)) return {};
    if (const auto* const model = runtime::Handle<runtime::Model>(source).get()) return size_of(model->data);
    const auto* const scene = runtime::Handle<runtime::Scene>(source).get();
    // A copy, because waiting may swap the server's.
    return scene != nullptr ? measure(format::Scene(scene->data), depth) : PrefabSize{};
}

PrefabSize PrefabSizes::measure(const format::Scene& file, std::size_t depth) {
    PrefabSize size{.entities = file.entities().size()};
    std::map<std::uint32_t, Instances> by_asset;
    for (const format::SceneEntity& entity : file.entities()) {
        const Value value = file.value(entity.value);
        size.bytes += bytes_of_entity(value);
        const std::optional<Value> source = value.find(keys::instance);
        if (!source || source->kind() != ValueKind::asset) continue;
        Instances& instances = by_asset[source->asset()];
        ++instances.count;
        if (!removes_members(value)) ++instances.with_every_member;
    }
    // Every read is asked for before any wait begins, so that all overlap.
    const format::Manifest manifest = server_.manifest();
    for (auto& [index, instances] : by_asset) {
        const format::SceneAsset& asset = file.assets()[index];
        if (const auto cooked = format::find_in(manifest, asset)) {
            instances.source = server_.load(asset.kind, cooked->id);
        }
    }
    for (const auto& [index, instances] : by_asset) {
        const PrefabSize each = of(instances.source, depth + 1);
        size = {.entities = add_product(size.entities, instances.with_every_member, each.entities),
                .bytes = add_product(size.bytes, instances.count, each.bytes),
                .is_whole = size.is_whole && each.is_whole};
    }
    return size;
}

}  // namespace galley::scene::detail
// NOLINTEND(misc-no-recursion)
