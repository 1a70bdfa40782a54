// The cooked scene or prefab: all that its source file says, as arrays that are read in place. It names no component
// type, so a game's own pass through. galley::scene makes entities of it.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "galley/core/asset_id.hpp"
#include "galley/core/bytes.hpp"
#include "galley/core/error.hpp"
#include "galley/core/node.hpp"
#include "galley/format/asset_kind.hpp"
#include "galley/format/manifest.hpp"
#include "galley/format/values.hpp"

namespace galley::format {

/// Says which entity, in every run. Files spell it as a word: 1 to 12 of a-z, 0-9, `_` and `-`. Zero means none.
struct EntityId {
    std::uint64_t value = 0;

    [[nodiscard]] static std::optional<EntityId> parse(std::string_view word);
    /// A word of 12 characters, chosen by `bits`.
    [[nodiscard]] static EntityId from_bits(std::uint64_t bits);

    /// The id of a member of this instance. It is no word, so it never meets one from a file.
    [[nodiscard]] EntityId member(std::uint64_t path_hash) const;
    [[nodiscard]] bool is_word() const;

    explicit operator bool() const { return value != 0; }
    friend auto operator<=>(const EntityId&, const EntityId&) = default;
};

[[nodiscard]] std::string to_string(EntityId id);

struct SceneEntity {
    EntityId id{};
    /// The index of an earlier entity.
    std::uint32_t parent = no_index;
    /// The index of the object that has its name and components.
    std::uint32_t value = 0;
};

/// An entry of the assets block. It owns nothing.
struct SceneAsset {
    AssetKind kind = AssetKind::raw;
    /// Zero if it is known by name alone.
    AssetId id{};
    std::string_view name{};
    /// The index of the object that a factory makes it from. That object's key names the factory.
    std::uint32_t recipe = no_index;
};

/// The cooked asset that an entry means: the one with its id; else the one with its name; else, if it has no id, one
/// that has moved away from that name. `find` takes an id or a name, and gives a pointer or an optional.
template <class Find>
[[nodiscard]] auto find_cooked(const SceneAsset& asset, const Find& find) {
    if (auto by_id = find(asset.id)) return by_id;
    if (auto by_name = find(asset.name); by_name || asset.id) return by_name;
    return find(AssetId::from_name(asset.name));
}

[[nodiscard]] std::optional<ManifestEntry> find_in(const Manifest& manifest, const SceneAsset& asset);

/// Fails with format_invalid past 2 GiB.
[[nodiscard]] Result<Bytes> write_scene(std::span<const SceneAsset> assets, std::span<const SceneEntity> entities,
                                        ValueWriter values);

/// A checked scene. Cheap to copy, and safe to use from any number of threads.
class Scene {
public:
    /// Checks the framing, and every index, range and number.
    [[nodiscard]] static Result<Scene> open(SharedBytes bytes);

    /// All that the entities and recipes refer to, and whatever else the file lists.
    [[nodiscard]] std::span<const SceneAsset> assets() const { return contents_->assets; }
    /// A parent comes before its children.
    [[nodiscard]] std::span<const SceneEntity> entities() const { return contents_->entities; }

    /// An entity's value or an asset's recipe. It is valid while a copy of this or of `values()` is.
    [[nodiscard]] Value value(std::uint32_t index) const { return {contents_->values, index}; }
    [[nodiscard]] std::shared_ptr<const Values> values() const { return {contents_, &contents_->values}; }

    /// The whole file.
    [[nodiscard]] const SharedBytes& bytes() const { return contents_->bytes; }

private:
    struct Contents {
        SharedBytes bytes{};
        std::vector<SceneAsset> assets{};
        std::span<const SceneEntity> entities{};
        Values values{};
    };

    explicit Scene(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

    std::shared_ptr<const Contents> contents_;
};

}  // namespace galley::format

template <>
struct std::hash<galley::format::EntityId> {
    std::size_t operator()(galley::format::EntityId id) const noexcept { return id.value; }
};
