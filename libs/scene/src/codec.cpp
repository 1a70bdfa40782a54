#include "codec.hpp"

#include <entt/entity/entity.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "galley/scene/codes.hpp"

// NOLINTBEGIN(misc-no-recursion): types nest as deeply as their definitions, and values up to max_value_depth
namespace galley::scene {

static_assert(offsetof(glm::quat, x) == 0, "files hold a quaternion as x, y, z, w");

Fields& Fields::add_typed(std::string_view name, const void* member, Type type,
                          std::initializer_list<std::string_view> choices) {
    type.choices.assign(choices.begin(), choices.end());
    const auto offset = static_cast<const std::byte*>(member) - static_cast<const std::byte*>(object_);
    fields_.push_back({.name = std::string(name), .offset = static_cast<std::size_t>(offset), .type = std::move(type)});
    return *this;
}

namespace detail {
namespace {

template <class T>
T& as(void* object) {
    return *static_cast<T*>(object);
}

template <class T>
const T& as(const void* object) {
    return *static_cast<const T*>(object);
}

std::span<const float> floats_of(const Type& type, const void* object) {
    return {static_cast<const float*>(object), type.size / sizeof(float)};
}

double real_of(const Type& type, const void* object) {
    return type.size == sizeof(float) ? as<float>(object) : as<double>(object);
}

/// An integer or enum of any size, with zeros above it.
std::uint64_t bits_of(const Type& type, const void* object) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, object, type.size);
    return bits;
}

std::size_t unused_bits(const Type& type) {
    return 64 - 8 * type.size;
}

std::string expectation(const Type& type) {
    const std::uint64_t largest = std::numeric_limits<std::uint64_t>::max() >> (unused_bits(type) % 64);
    switch (type.kind) {
        case TypeKind::boolean:
            return "true or false";
        case TypeKind::signed_integer:
            return formatted("a whole number from -{} to {}", largest / 2 + 1, largest / 2);
        case TypeKind::unsigned_integer:
            return formatted("a whole number from 0 to {}", largest);
        case TypeKind::real:
            return "a number";
        case TypeKind::floats:
            return formatted("a list of {} numbers", type.size / sizeof(float));
        case TypeKind::text:
            return "a string";
        case TypeKind::asset:
            return formatted(R"({{"${}": "NAME"}} or null)", to_string(type.asset_kind));
        case TypeKind::entity:
            return R"({"$entity": "ID"} or null)";
        case TypeKind::list:
            return "a list";
        case TypeKind::record:
            return "an object";
        case TypeKind::choice:
            break;
    }
    std::string words;
    for (const std::string& choice : type.choices) words += formatted(R"({}"{}")", words.empty() ? "" : ", ", choice);
    return "one of " + words;
}

[[gnu::cold, gnu::noinline]] std::unexpected<Error> mistyped(const Type& type) {
    return fail(codes::wrong_type, "it must be {}", expectation(type));
}

template <class Real>
bool read_real(const Value& value, Real& real) {
    using Limits = std::numeric_limits<Real>;
    if (value.kind() == ValueKind::number) {
        real = static_cast<Real>(value.number());
        return std::isfinite(real);
    }
    const std::string_view word = value.kind() == ValueKind::text ? value.text() : "";
    if (word == "nan") real = Limits::quiet_NaN();
    if (word == "inf") real = Limits::infinity();
    if (word == "-inf") real = -Limits::infinity();
    return word == "nan" || word == "inf" || word == "-inf";
}

bool read_floats(std::span<float> out, const Value& value) {
    if (value.kind() != ValueKind::list || value.size() != out.size()) return false;
    auto next = out.begin();
    for (const Value& member : value) {
        if (!read_real(member, *next++)) return false;
    }
    return true;
}

std::optional<std::uint64_t> read_bits(const Type& type, const Value& value) {
    if (type.kind == TypeKind::choice && value.kind() == ValueKind::text) {
        const auto choice = std::ranges::find(type.choices, value.text());
        if (choice != type.choices.end()) return choice - type.choices.begin();
    }
    if (type.kind == TypeKind::choice || value.kind() != ValueKind::number) return std::nullopt;
    const auto fits = [shift = unused_bits(type)](auto whole) { return whole && *whole << shift >> shift == *whole; };
    if (type.kind == TypeKind::signed_integer) return fits(value.integer()) ? value.integer() : std::nullopt;
    return fits(value.unsigned_integer()) ? value.unsigned_integer() : std::nullopt;
}

/// Vectors and references to assets, which are most of a scene. False for all else.
bool read_common(const Type& type, void* object, const Value& value, const Targets& targets) {
    if (type.kind == TypeKind::floats && value.floats().size_bytes() == type.size) {
        std::memcpy(object, value.floats().data(), type.size);
        return true;
    }
    if (type.kind != TypeKind::asset || value.kind() != ValueKind::asset) return false;
    const AnyHandle& handle = targets.asset(value.asset());
    as<AnyHandle>(object) = handle;
    return handle && handle.weak().kind() == type.asset_kind;
}

/// For the kinds that hold no others, but for entities. False if the value is of another type.
bool read_leaf(const Type& type, void* object, const Value& value) {
    switch (type.kind) {
        case TypeKind::boolean:
            as<bool>(object) = value.boolean();
            return value.kind() == ValueKind::boolean;
        case TypeKind::real:
            return type.size == sizeof(float) ? read_real(value, as<float>(object))
                                              : read_real(value, as<double>(object));
        case TypeKind::floats:
            return read_floats({static_cast<float*>(object), type.size / sizeof(float)}, value);
        case TypeKind::text:
            if (value.kind() == ValueKind::text) as<std::string>(object) = value.text();
            return value.kind() == ValueKind::text;
        case TypeKind::asset:
            as<AnyHandle>(object) = AnyHandle();
            return value.kind() == ValueKind::null;
        default: {
            const std::optional<std::uint64_t> bits = read_bits(type, value);
            if (bits) std::memcpy(object, &*bits, type.size);
            return bits.has_value();
        }
    }
}

Result<> read_entity(const Type& type, Entity& entity, const Value& value, const Targets& targets) {
    entity = entt::null;
    if (value.kind() == ValueKind::null) return {};
    if (value.kind() != ValueKind::entity) return mistyped(type);
    if (targets.entity) entity = targets.entity(value.text());
    if (entity == entt::null) return fail(codes::target_gone, "there is no entity '{}'", value.text());
    return {};
}

[[gnu::noinline]] Result<> read_list(const Type& type, void* list, const Value& value, const Targets& targets) {
    if (value.kind() != ValueKind::list) return mistyped(type);
    auto* const first = static_cast<std::byte*>(type.refill(list, value.size()));
    std::size_t index = 0;
    for (const Value& member : value) {
        const Result<> read = read_value(*type.element, first + index * type.element->size, member, targets);
        if (!read) return within(formatted("item {}", index), read);
        ++index;
    }
    return {};
}

Result<> read_record(const Type& type, void* record, const Value& value, const Targets& targets) {
    if (value.kind() != ValueKind::object) return mistyped(type);
    type.assign(record, type.initial.get());
    for (const Value& member : value) {
        const Field* const field = find_field(type, member.key());
        if (!field) return within<void>(member.key(), no_such_field(type));
        GALLEY_TRY(within(field->name, read_value(field->type, field->in(record), member, targets)));
    }
    return {};
}

/// Apart from read_value, so that the common case does not pay for this one's stack frame.
[[gnu::noinline]] Result<> read_other(const Type& type, void* object, const Value& value, const Targets& targets) {
    if (type.kind == TypeKind::record) return read_record(type, object, value, targets);
    if (type.kind == TypeKind::entity) return read_entity(type, as<Entity>(object), value, targets);
    if (!read_leaf(type, object, value)) return mistyped(type);
    return {};
}

void write_record(const Type& type, const void* record, ValueWriter& out, const Spellings& spellings) {
    const auto both_null = [&](Entity entity, Entity /*initial*/) { return spellings.entity(entity).empty(); };
    out.begin_object();
    for (const Field& field : type.fields) {
        if (equal(field.type, field.in(record), field.in(type.initial.get()), both_null)) continue;
        write_value(field.type, field.in(record), out.key(field.name), spellings);
    }
    out.end();
}

void for_each_element(const Type& type, const void* list, const auto& visit) {
    const std::span<const std::byte> bytes = type.elements(list);
    for (std::size_t offset = 0; offset < bytes.size(); offset += type.element->size) visit(&bytes[offset]);
}

bool same_number(double first, double second) {
    return first == second || (std::isnan(first) && std::isnan(second));
}

}  // namespace

const Field* find_field(const Type& type, std::string_view name) {
    const auto field = std::ranges::find(type.fields, name, &Field::name);
    return field == type.fields.end() ? nullptr : &*field;
}

std::unexpected<Error> no_such_field(const Type& type) {
    constexpr std::size_t most_listed = 12;
    if (type.fields.empty() || type.fields.size() > most_listed) return fail(codes::unknown, "there is no such field");
    std::string names;
    for (const Field& field : type.fields) names += (names.empty() ? "" : ", ") + field.name;
    return fail(codes::unknown, "there is no such field, only {}", names);
}

[[gnu::flatten]] Result<> read_value(const Type& type, void* object, const Value& value, const Targets& targets) {
    if (read_common(type, object, value, targets)) return {};
    return type.kind == TypeKind::list ? read_list(type, object, value, targets)
                                       : read_other(type, object, value, targets);
}

void write_value(const Type& type, const void* object, ValueWriter& out, const Spellings& spellings) {
    switch (type.kind) {
        case TypeKind::boolean:
            out.boolean(as<bool>(object));
            return;
        case TypeKind::signed_integer:
            out.number(static_cast<std::int64_t>(bits_of(type, object) << unused_bits(type)) >> unused_bits(type));
            return;
        case TypeKind::unsigned_integer:
            out.number(bits_of(type, object));
            return;
        case TypeKind::real:
            type.size == sizeof(float) ? out.number(as<float>(object)) : out.number(as<double>(object));
            return;
        case TypeKind::floats:
            out.floats(floats_of(type, object));
            return;
        case TypeKind::text:
            out.text(as<std::string>(object));
            return;
        case TypeKind::choice: {
            // One that has no name is written as its number, for loading to report.
            const std::uint64_t choice = bits_of(type, object);
            choice < type.choices.size() ? out.text(type.choices[choice]) : out.number(choice);
            return;
        }
        case TypeKind::asset:
            as<AnyHandle>(object) ? out.asset(spellings.asset(as<AnyHandle>(object))) : out.null();
            return;
        case TypeKind::entity: {
            const std::string address = spellings.entity(as<Entity>(object));
            address.empty() ? out.null() : out.entity(address);
            return;
        }
        case TypeKind::list:
            out.begin_list();
            for_each_element(type, object, [&](const void* item) { write_value(*type.element, item, out, spellings); });
            out.end();
            return;
        case TypeKind::record:
            write_record(type, object, out, spellings);
            return;
    }
}

bool equal(const Type& type, const void* first, const void* second,
           const std::function<bool(Entity first, Entity second)>& same_entity) {
    switch (type.kind) {
        case TypeKind::real:
            return same_number(real_of(type, first), real_of(type, second));
        case TypeKind::floats:
            return std::ranges::equal(floats_of(type, first), floats_of(type, second), same_number);
        case TypeKind::text:
            return as<std::string>(first) == as<std::string>(second);
        case TypeKind::asset:
            return as<AnyHandle>(first) == as<AnyHandle>(second);
        case TypeKind::entity:
            return same_entity(as<Entity>(first), as<Entity>(second));
        case TypeKind::list: {
            const std::span<const std::byte> ours = type.elements(first);
            const std::span<const std::byte> theirs = type.elements(second);
            bool same = ours.size() == theirs.size();
            for (std::size_t offset = 0; same && offset < ours.size(); offset += type.element->size) {
                same = equal(*type.element, &ours[offset], &theirs[offset], same_entity);
            }
            return same;
        }
        case TypeKind::record:
            return std::ranges::all_of(type.fields, [&](const Field& field) {
                return equal(field.type, field.in(first), field.in(second), same_entity);
            });
        default:
            return bits_of(type, first) == bits_of(type, second);
    }
}

bool holds(const Type& type, TypeKind kind) {
    if (type.kind == kind || (type.element && holds(*type.element, kind))) return true;
    return std::ranges::any_of(type.fields, [&](const Field& field) { return holds(field.type, kind); });
}

void for_each_of_kind(const Type& type, const void* object, TypeKind kind,
                      const std::function<void(const void*)>& visit) {
    if (type.kind == kind) visit(object);
    if (type.element && holds(*type.element, kind)) {
        for_each_element(type, object, [&](const void* item) { for_each_of_kind(*type.element, item, kind, visit); });
    }
    for (const Field& field : type.fields) for_each_of_kind(field.type, field.in(object), kind, visit);
}

void for_each_asset(const Value& value, const std::function<void(std::uint32_t index)>& visit) {
    if (value.kind() == ValueKind::asset) visit(value.asset());
    for (const Value& member : value) for_each_asset(member, visit);
}

bool Fragment::is_unread(const Value& member) const {
    return std::ranges::binary_search(unread, member.index());
}

void Fragment::keep(const Value& member, const Targets& targets) {
    unread.insert(std::ranges::upper_bound(unread, member.index()), member.index());
    for_each_asset(member, [&](std::uint32_t asset) { assets.try_emplace(asset, targets.asset(asset)); });
}

void Fragment::write(const Value& member, ValueWriter& out, const Spellings& spellings) const {
    out.key(member.key()).copy(member, [&](std::uint32_t asset) { return spellings.asset(assets.at(asset)); });
}

void report(Diagnostics& diagnostics, Severity severity, Error error) {
    diagnostics.push_back(as_diagnostic(std::move(error), {}, severity));
}

Result<> outcome_of(const Diagnostics& diagnostics, std::size_t first) {
    const auto added = std::span(diagnostics).subspan(first);
    const auto errors = std::ranges::count(added, Severity::error, &Diagnostic::severity);
    if (errors == 0) return {};
    return fail(codes::incomplete, "{}{}", std::ranges::find(added, Severity::error, &Diagnostic::severity)->message,
                errors == 1 ? "" : formatted(" (and {} more)", errors - 1));
}

}  // namespace detail
}  // namespace galley::scene
// NOLINTEND(misc-no-recursion)
