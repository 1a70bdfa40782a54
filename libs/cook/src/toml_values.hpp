// Typed values out of TOML, with errors that give the line and say what was expected.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "galley/cook/codes.hpp"
#include "galley/cook/settings.hpp"
#include "toml.hpp"

namespace galley::cook {

[[nodiscard]] std::unexpected<Error> settings_error(const toml::source_region& where, std::string_view message);

/// `known` holds the keys that may stand where this one does.
[[nodiscard]] std::unexpected<Error> unknown_key(const toml::key& key, std::span<const std::string_view> known);

/// One key of a table and its value.
class TomlValue {
public:
    TomlValue(const toml::key& key, const toml::node& node) : key_(key), node_(node) {}

    [[nodiscard]] Result<> read(bool& value) const;
    [[nodiscard]] Result<> read(std::uint32_t& value) const;
    /// From 1.
    [[nodiscard]] Result<> read(std::uint8_t& value) const;
    /// Finite and not negative.
    [[nodiscard]] Result<> read(float& value) const;
    /// A whole number, or text with a unit: "512 KiB", "1.5 GB".
    [[nodiscard]] Result<> read(std::uint64_t& value) const;
    /// One string, or a list of them.
    [[nodiscard]] Result<> read(std::vector<std::string>& values) const;
    [[nodiscard]] Result<> read(std::vector<Target>& targets) const;

    template <class Enum>
        requires std::is_enum_v<Enum>
    [[nodiscard]] Result<> read(Enum& value) const {
        const std::optional<Enum> parsed = texture::parse<Enum>(folded(node_.value_or(std::string_view())));
        if (!parsed) return expected("one of " + texture::spellings<Enum>() + ", in quotes");
        value = *parsed;
        return {};
    }

    template <class T>
    [[nodiscard]] Result<> read(std::optional<T>& value) const {
        return read(value.emplace());
    }

    [[nodiscard]] std::unexpected<Error> expected(std::string_view what) const;

private:
    const toml::key& key_;
    const toml::node& node_;
};

}  // namespace galley::cook
