#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace galley::cook {

/// The kind of GPU that a cook is for. It decides the format of textures, and which rules apply.
enum class Target : std::uint8_t {
    /// BC formats.
    desktop,
    /// ASTC.
    mobile,
    /// Basis Universal, which is transcoded for whatever GPU loads it: ETC1S for colour, UASTC for the rest.
    web,
};

inline constexpr std::array<std::string_view, 3> target_names = {"desktop", "mobile", "web"};

[[nodiscard]] constexpr std::string_view to_string(Target target) {
    return target_names[std::to_underlying(target)];
}

[[nodiscard]] constexpr std::optional<Target> parse_target(std::string_view name) {
    for (std::size_t i = 0; i < target_names.size(); ++i) {
        if (target_names[i] == name) return static_cast<Target>(i);
    }
    return std::nullopt;
}

}  // namespace galley::cook
