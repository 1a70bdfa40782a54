// The keys of an entity that are no components. A component's name starts with a capital letter, and these do not.
#pragma once

#include <string_view>

namespace galley::scene::keys {

inline constexpr std::string_view name = "name";
/// The cooked form has it only where the parent's index does not say all: for a member, or one that has gone.
inline constexpr std::string_view parent = "parent";
inline constexpr std::string_view instance = "instance";
inline constexpr std::string_view variant = "variant";
inline constexpr std::string_view overrides = "overrides";

[[nodiscard]] inline bool is_component(std::string_view key) {
    return !key.empty() && key.front() >= 'A' && key.front() <= 'Z';
}

}  // namespace galley::scene::keys
