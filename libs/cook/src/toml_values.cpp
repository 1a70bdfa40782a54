#include "toml_values.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace galley::cook {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::ranges::iota(row, std::size_t{0});
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
        }
    }
    return row.back();
}

/// Negative for anything but a number from zero up.
double amount_of(const toml::node& node) {
    const double number = node.is_number() ? node.value_or(-1.0) : -1.0;
    return std::isnan(number) ? -1 : number;
}

}  // namespace

std::unexpected<Error> settings_error(const toml::source_region& where, std::string_view message) {
    return fail(codes::bad_settings, "{}:{}: {}", settings_file_name, where.begin.line, message);
}

std::unexpected<Error> unknown_key(const toml::key& key, std::span<const std::string_view> known) {
    const std::string typed = folded(key.str());
    const auto distance = [&](std::string_view name) {
        return name.contains(typed) || typed.contains(name) ? 1 : edit_distance(typed, name);
    };
    const std::string_view nearest = std::ranges::min(known, {}, distance);
    if (distance(nearest) <= std::max<std::size_t>(2, typed.size() / 3)) {
        return settings_error(key.source(), formatted(R"(unknown key "{}"; did you mean "{}"?)", key.str(), nearest));
    }
    std::string all;
    for (const std::string_view name : known) all += formatted("{}{}", all.empty() ? "" : ", ", name);
    return settings_error(key.source(), formatted(R"(unknown key "{}"; the keys here are {})", key.str(), all));
}

std::unexpected<Error> TomlValue::expected(std::string_view what) const {
    return settings_error(node_.source(), formatted(R"("{}" must be {})", key_.str(), what));
}

Result<> TomlValue::read(bool& value) const {
    if (!node_.is_boolean()) return expected("true or false, with no quotes");
    value = node_.value_or(false);
    return {};
}

Result<> TomlValue::read(std::uint32_t& value) const {
    const double number = amount_of(node_);
    if (number < 0 || number > 1e9 || number != std::floor(number)) {
        return expected("a whole number from 0 to 1000000000, with no quotes");
    }
    value = static_cast<std::uint32_t>(number);
    return {};
}

Result<> TomlValue::read(std::uint8_t& value) const {
    std::uint32_t wide = 0;
    if (!read(wide) || wide < 1 || wide > 255) return expected("a whole number from 1 to 255, with no quotes");
    value = static_cast<std::uint8_t>(wide);
    return {};
}

Result<> TomlValue::read(float& value) const {
    const double number = amount_of(node_);
    if (number < 0 || number > 1e9) return expected("a number from 0 to 1000000000, with no quotes");
    value = static_cast<float>(number);
    return {};
}

Result<> TomlValue::read(std::uint64_t& value) const {
    const double number = amount_of(node_);
    if (number >= 0 && number < 0x1p63 && number == std::floor(number)) {
        value = static_cast<std::uint64_t>(number);
        return {};
    }
    const std::optional<std::uint64_t> bytes = parse_byte_count(node_.value_or(std::string_view()));
    if (!bytes) return expected(R"(a whole number, or a size such as "512 KiB" or "1.5 GB")");
    value = *bytes;
    return {};
}

Result<> TomlValue::read(std::vector<std::string>& values) const {
    const auto add = [&](const toml::node& element) {
        return !values.emplace_back(element.value_or(std::string_view())).empty();
    };
    const toml::array* const list = node_.as_array();
    if (list ? std::ranges::all_of(*list, add) : add(node_)) return {};
    return expected("text in quotes, or a list of such");
}

Result<> TomlValue::read(std::vector<Target>& targets) const {
    std::vector<std::string> names;
    GALLEY_TRY(read(names));
    for (const std::string& name : names) {
        const std::optional<Target> target = parse_target(folded(name));
        if (!target) return expected(R"("desktop", "mobile" or "web", or a list of them)");
        targets.push_back(*target);
    }
    return {};
}

}  // namespace galley::cook
