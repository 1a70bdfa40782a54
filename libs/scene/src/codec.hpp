// Between objects that a Type describes and the values that files hold.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "galley/core/diagnostics.hpp"
#include "galley/format/values.hpp"
#include "galley/scene/fields.hpp"

namespace galley::scene::detail {

using format::Value;
using format::ValueKind;
using format::ValueWriter;
using runtime::AnyHandle;

/// What the references in a file's values mean.
struct Targets {
    std::span<const AnyHandle> assets{};
    /// Null if there is none.
    std::function<Entity(std::string_view address)> entity{};
    /// Empty, or for each asset a flag that is set when something refers to it.
    std::span<std::uint8_t> used{};

    [[nodiscard]] const AnyHandle& asset(std::uint32_t index) const {
        if (!used.empty()) used[index] = 1;
        return assets[index];
    }
};

/// The reverse.
struct Spellings {
    std::function<std::uint32_t(const AnyHandle&)> asset{};
    /// Empty for null, and for an entity that has gone.
    std::function<std::string(Entity)> entity{};
};

[[nodiscard]] const Field* find_field(const Type& type, std::string_view name);

/// The error for a key that find_field does not find. It lists the fields of a small type.
[[nodiscard]] std::unexpected<Error> no_such_field(const Type& type);

/// A record starts from its initial value. A failure may leave the object half read.
[[nodiscard]] Result<> read_value(const Type& type, void* object, const Value& value, const Targets& targets);

/// A record's fields are left out where they have their initial values.
void write_value(const Type& type, const void* object, ValueWriter& out, const Spellings& spellings);

/// Whether the two would be written alike.
[[nodiscard]] bool equal(const Type& type, const void* first, const void* second,
                         const std::function<bool(Entity first, Entity second)>& same_entity);

/// Whether a value of this type can hold one of that kind.
[[nodiscard]] bool holds(const Type& type, TypeKind kind);

/// Visits each asset handle or each entity in an object.
void for_each_of_kind(const Type& type, const void* object, TypeKind kind,
                      const std::function<void(const void*)>& visit);

void for_each_asset(const Value& value, const std::function<void(std::uint32_t index)>& visit);

/// An object of a file, kept so that what was not understood in it can be written again.
struct Fragment {
    std::shared_ptr<const format::Values> values{};
    std::uint32_t index = 0;
    /// The members, at any depth, that nothing else stands for. Sorted.
    std::vector<std::uint32_t> unread{};
    /// What those refer to, by their index in the file.
    std::map<std::uint32_t, AnyHandle> assets{};

    [[nodiscard]] Value value() const { return {*values, index}; }
    [[nodiscard]] bool is_unread(const Value& member) const;
    void keep(const Value& member, const Targets& targets);
    /// Under the key that it had.
    void write(const Value& member, ValueWriter& out, const Spellings& spellings) const;
};

void report(Diagnostics& diagnostics, Severity severity, Error error);

/// codes::incomplete, if any diagnostic from `first` on is an error.
[[nodiscard]] Result<> outcome_of(const Diagnostics& diagnostics, std::size_t first);

}  // namespace galley::scene::detail
