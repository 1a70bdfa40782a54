// How a type says what it holds. Saving, loading, overrides, snapshots, the walk over references and an editor's
// inspector all work from this one description.
//
//     struct Door {
//         runtime::Handle<runtime::Clip> opening;
//         float speed = 1;
//     };
//     void list_fields(scene::Fields& fields, Door& door) {
//         fields.add("opening", door.opening).add("speed", door.speed);
//     }
//
// A field is a bool, an integer, a float or double, a glm float vector, quaternion or mat4, a std::string, an enum, an
// asset's Handle, an Entity, another type with a `list_fields`, or a std::vector of any of these but bool and enums.
#pragma once

#include <entt/entity/fwd.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "galley/core/math.hpp"
#include "galley/runtime/handle.hpp"

namespace galley::scene {

using Entity = entt::entity;

enum class TypeKind : std::uint8_t {
    boolean,
    signed_integer,
    unsigned_integer,
    /// A float or a double.
    real,
    /// Floats side by side. A quaternion is x, y, z, w; a matrix goes column by column.
    floats,
    text,
    /// An enum whose values count from zero.
    choice,
    asset,
    entity,
    list,
    record,
};

struct Field;

struct Type {
    TypeKind kind = TypeKind::record;
    /// In bytes.
    std::size_t size = 0;
    /// Of a record: what it is until a file says otherwise.
    std::shared_ptr<const void> initial{};
    void (*assign)(void* to, const void* from) = nullptr;

    AssetKind asset_kind = AssetKind::raw;
    std::vector<std::string> choices{};
    /// Of a record, in the order that they were added.
    std::vector<Field> fields;

    /// Of a list.
    std::shared_ptr<const Type> element{};
    std::span<const std::byte> (*elements)(const void* list) = nullptr;
    /// Makes it `count` initial elements, and returns the first.
    void* (*refill)(void* list, std::size_t count) = nullptr;
};

struct Field {
    std::string name{};
    std::size_t offset = 0;
    Type type;

    [[nodiscard]] void* in(void* record) const { return static_cast<std::byte*>(record) + offset; }
    [[nodiscard]] const void* in(const void* record) const { return static_cast<const std::byte*>(record) + offset; }
};

template <class T>
[[nodiscard]] Type type_of();

/// What `list_fields` adds to. A member must lie inside the object, at any depth; its name must be new.
class Fields {
public:
    Fields(const void* object, std::vector<Field>& fields) : object_(object), fields_(fields) {}

    template <class T>
        requires(!std::is_enum_v<T> || std::same_as<T, Entity>)
    Fields& add(std::string_view name, const T& member) {
        return add_typed(name, &member, type_of<T>(), {});
    }

    /// `choices` spells the enumerators in their order.
    template <class T>
        requires std::is_enum_v<T>
    Fields& add(std::string_view name, const T& member, std::initializer_list<std::string_view> choices) {
        return add_typed(name, &member, type_of<T>(), choices);
    }

private:
    Fields& add_typed(std::string_view name, const void* member, Type type,
                      std::initializer_list<std::string_view> choices);

    const void* object_;
    std::vector<Field>& fields_;
};

namespace detail {

template <class T, class... Others>
concept AnyOf = (std::same_as<T, Others> || ...);

template <class T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

template <class T>
consteval TypeKind kind_of() {
    if (std::same_as<T, bool>) return TypeKind::boolean;
    if (std::signed_integral<T>) return TypeKind::signed_integer;
    if (std::unsigned_integral<T>) return TypeKind::unsigned_integer;
    if (AnyOf<T, float, double>) return TypeKind::real;
    if (AnyOf<T, glm::vec2, glm::vec3, glm::vec4, glm::quat, glm::mat4>) return TypeKind::floats;
    if (std::same_as<T, std::string>) return TypeKind::text;
    if (std::same_as<T, Entity>) return TypeKind::entity;
    if (std::is_enum_v<T>) return TypeKind::choice;
    if (std::derived_from<T, runtime::AnyHandle>) return TypeKind::asset;
    return List<T> ? TypeKind::list : TypeKind::record;
}

/// EnTT's null has every bit set, and `Entity{}` is the first entity.
template <class T>
T initial_value() {
    if constexpr (std::same_as<T, Entity>) {
        return Entity{~std::underlying_type_t<Entity>{0}};
    } else {
        return T{};
    }
}

}  // namespace detail

template <class T>
Type type_of() {
    constexpr TypeKind kind = detail::kind_of<T>();
    Type type{.kind = kind, .size = sizeof(T), .fields = {}};
    type.assign = [](void* to, const void* from) { *static_cast<T*>(to) = *static_cast<const T*>(from); };
    if constexpr (kind == TypeKind::asset) {
        type.asset_kind = std::remove_pointer_t<decltype(T().get())>::kind;
    } else if constexpr (kind == TypeKind::list) {
        using Element = T::value_type;
        type.element = std::make_shared<const Type>(type_of<Element>());
        type.elements = [](const void* list) { return std::as_bytes(std::span(*static_cast<const T*>(list))); };
        type.refill = [](void* list, std::size_t count) -> void* {
            static_cast<T*>(list)->assign(count, detail::initial_value<Element>());
            return static_cast<T*>(list)->data();
        };
    } else if constexpr (kind == TypeKind::record) {
        const auto initial = std::make_shared<T>();
        // A tag has nothing to list.
        if constexpr (!std::is_empty_v<T>) {
            Fields fields(initial.get(), type.fields);
            list_fields(fields, *initial);
        }
        type.initial = initial;
    }
    return type;
}

}  // namespace galley::scene
