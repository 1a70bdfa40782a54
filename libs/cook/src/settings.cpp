#include "galley/cook/settings.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "galley/core/codes.hpp"
#include "galley/core/file.hpp"
#include "toml_values.hpp"

namespace galley::cook {
namespace {

using interchange::ImageLimits;
using interchange::ImportLimits;

/// A key of a table in galley.toml, and the member of `Owner` that it sets.
template <class Owner>
struct Key {
    std::string_view name;
    Result<> (*read)(const TomlValue& value, Owner& owner) = nullptr;
    void (*copy)(const Owner& from, Owner& to) = nullptr;
    std::string (*show)(const Owner& owner) = nullptr;
};

template <class T>
std::string shown(const T& value) {
    if constexpr (requires { value.has_value(); }) {
        return value ? shown(*value) : "automatic";
    } else if constexpr (std::is_enum_v<T>) {
        return std::string(texture::to_string(value));
    } else {
        return formatted("{}", value);
    }
}

/// `Path` leads from the owner to the member.
template <class Owner, auto... Path>
constexpr Key<Owner> key(std::string_view name) {
    return {.name = name,
            .read = [](const TomlValue& value, Owner& owner) { return value.read((owner.*....*Path)); },
            .copy = [](const Owner& from, Owner& to) { (to.*....*Path) = (from.*....*Path); },
            .show = [](const Owner& owner) { return shown((owner.*....*Path)); }};
}

constexpr std::array rule_keys = {
    key<AssetSettings, &AssetSettings::ignore>("ignore"),
    key<AssetSettings, &AssetSettings::raw>("raw"),
    key<AssetSettings, &AssetSettings::usage>("usage"),
    key<AssetSettings, &AssetSettings::format>("format"),
    key<AssetSettings, &AssetSettings::quality>("quality"),
    key<AssetSettings, &AssetSettings::etc1s_quality>("etc1s_quality"),
    key<AssetSettings, &AssetSettings::flip_green>("flip_green"),
    key<AssetSettings, &AssetSettings::mips>("mips"),
    key<AssetSettings, &AssetSettings::max_size>("max_size"),
    key<AssetSettings, &AssetSettings::lods>("lods"),
    key<AssetSettings, &AssetSettings::position_error_m>("position_error_m"),
    key<AssetSettings, &AssetSettings::uv_error>("uv_error"),
    key<AssetSettings, &AssetSettings::clip_error_m>("clip_error_m"),
};

constexpr std::array budget_keys = {
    key<Budget, &Budget::max_bytes>("max_bytes"),
    key<Budget, &Budget::max_triangles>("max_triangles"),
    key<Budget, &Budget::max_texture_size>("max_texture_size"),
    key<Budget, &Budget::max_total_bytes>("max_total_bytes"),
};

constexpr std::array limit_keys = {
    key<Limits, &Limits::images, &ImageLimits::image_side>("image_side"),
    key<Limits, &Limits::images, &ImageLimits::image_bytes>("image_bytes"),
    key<Limits, &Limits::models, &ImportLimits::model_bytes>("model_bytes"),
    key<Limits, &Limits::models, &ImportLimits::model_expansion>("model_expansion"),
    key<Limits, &Limits::models, &ImportLimits::model_objects>("model_objects"),
    key<Limits, &Limits::models, &ImportLimits::json_nesting>("json_nesting"),
    key<Limits, &Limits::models, &ImportLimits::assimp_seconds>("assimp_seconds"),
    key<Limits, &Limits::models, &ImportLimits::luscn_factor>("luscn_factor"),
};

static_assert(sizeof(Limits) == limit_keys.size() * sizeof(std::uint64_t), "a limit has no key");

using KeyLines = decltype(Rule::keys);

/// Reads every key of a table into `owner`, and its `match` and `target` into `selection` if there is one.
template <class Owner>
Result<KeyLines> read_table(const toml::table& table, std::span<const Key<Owner>> keys, Owner& owner,
                            Selection* selection) {
    KeyLines lines;
    std::vector<std::string> patterns;
    for (const auto& [name, node] : table) {
        const auto known = std::ranges::find(keys, name.str(), &Key<Owner>::name);
        if (known != keys.end()) {
            GALLEY_TRY(known->read(TomlValue(name, node), owner));
            lines.emplace_back(known - keys.begin(), name.source().begin.line);
        } else if (selection && name == "match") {
            GALLEY_TRY(TomlValue(name, node).read(patterns));
        } else if (selection && name == "target") {
            GALLEY_TRY(TomlValue(name, node).read(selection->targets));
        } else if (name == "cache" || name == "source_roots") {
            return TomlValue(name, node).expected("at the top of the file, above every heading in brackets");
        } else {
            std::vector<std::string_view> names;
            if (selection) names = {"match", "target"};
            for (const Key<Owner>& other : keys) names.push_back(other.name);
            return unknown_key(name, names);
        }
    }
    if (!selection) return lines;
    if (patterns.empty()) return settings_error(table.source(), R"("match" is missing; match = "**" is every file)");
    for (const std::string& pattern : patterns) {
        if (!pattern.starts_with('!') && !pattern.contains('[') && !pattern.contains('{')) continue;
        return settings_error(
            table.source(),
            formatted(
                R"("{}": patterns have only *, ** and ?; use a list, or a later rule for exceptions, and ? for such a character)",
                pattern));
    }
    selection->patterns = {patterns.begin(), patterns.end()};
    selection->line = table.source().begin.line;
    return lines;
}

Result<> read_rule(const toml::table& table, Settings& settings) {
    Rule& rule = settings.rules.emplace_back();
    GALLEY_TRY_ASSIGN(rule.keys, read_table<AssetSettings>(table, rule_keys, rule.values, &rule.selection));
    if (rule.values.clip_error_m == 0) return settings_error(table.source(), R"("clip_error_m" must be above 0)");
    return {};
}

Result<> read_budget(const toml::table& table, Settings& settings) {
    Budget& budget = settings.budgets.emplace_back();
    GALLEY_TRY(read_table<Budget>(table, budget_keys, budget, &budget.selection));
    return {};
}

Result<> read_cache(const toml::key& name, const toml::node& node, Settings& settings) {
    settings.cache = node.value_or(std::string());
    if (settings.cache.empty()) return TomlValue(name, node).expected(R"(a folder or a URL, as cache = "https://...")");
    if (!settings.cache.contains("://")) {
        // A folder is not looked at yet: it may be a share that hangs, which --no-cache must be able to avoid.
        std::ranges::replace(settings.cache, '\\', '/');
    } else if (const Result<cache::Location> location = cache::Location::parse(settings.cache); !location) {
        return settings_error(name.source(), location.error().message);
    }
    return {};
}

Result<> read_section(const toml::key& name, const toml::node& node, Settings& settings) {
    const TomlValue value(name, node);
    if (name == "source_roots") {
        std::vector<std::string> roots;
        GALLEY_TRY(value.read(roots));
        for (std::string& root : roots) std::ranges::replace(root, '\\', '/');
        settings.source_roots.assign(roots.begin(), roots.end());
    } else if (name == "cache") {
        GALLEY_TRY(read_cache(name, node, settings));
    } else if (name == "limits") {
        if (!node.is_table()) return value.expected("a table, under the heading [limits]");
        GALLEY_TRY(read_table<Limits>(*node.as_table(), limit_keys, settings.limits, nullptr));
    } else if (name == "rule" || name == "budget") {
        if (!node.is_array_of_tables()) return value.expected(formatted("written [[{}]]", name.str()));
        for (const toml::node& table : *node.as_array()) {
            GALLEY_TRY((name == "rule" ? read_rule : read_budget)(*table.as_table(), settings));
        }
    } else if (std::ranges::contains(rule_keys, name.str(), &Key<AssetSettings>::name)) {
        return value.expected(R"(in a rule: put the lines [[rule]] and match = "**" above it)");
    } else {
        return unknown_key(name,
                           std::to_array<std::string_view>({"rule", "budget", "limits", "source_roots", "cache"}));
    }
    return {};
}

/// Calls `apply(rule, key, line)` for each key that a matching rule sets, in order.
void for_each_match(const Settings& settings, std::string_view source, std::string_view image, const auto& apply) {
    if (settings.rules.empty()) return;
    const std::string folded_source = folded(source);
    const std::string folded_image = folded(image);
    for (const Rule& rule : settings.rules) {
        if (rule.selection.matches(folded_source) || (!image.empty() && rule.selection.matches(folded_image))) {
            for (const auto& [index, line] : rule.keys) apply(rule, index, line);
        }
    }
}

}  // namespace

bool Selection::matches(std::string_view folded_name) const {
    return std::ranges::any_of(patterns, [&](const Glob& glob) { return glob.matches(folded_name); });
}

std::vector<std::uint64_t> Limits::values() const {
    const auto all = std::bit_cast<std::array<std::uint64_t, limit_keys.size()>>(*this);
    return {all.begin(), all.end()};
}

Result<Settings> Settings::parse(std::string text, Target target) {
    if (has_utf16_mark(text)) {
        return fail(codes::bad_settings, "{}: it is in UTF-16; save it as UTF-8", settings_file_name);
    }
    toml::table document;
    try {
        document = toml::parse(text);
    } catch (const toml::parse_error& error) {
        return settings_error(error.source(), error.description());
    }
    Settings settings{.target = target, .text = std::move(text)};
    for (const auto& [name, node] : document) GALLEY_TRY(read_section(name, node, settings));
    const auto is_for_others = [&](const auto& table) {
        return !table.selection.targets.empty() && !std::ranges::contains(table.selection.targets, target);
    };
    std::erase_if(settings.rules, is_for_others);
    std::erase_if(settings.budgets, is_for_others);
    return settings;
}

Result<Settings> Settings::load(const std::filesystem::path& source_folder, Target target) {
    const Result<SharedBytes> bytes = read_file(source_folder / settings_file_name);
    if (!bytes && bytes.error().code == galley::codes::file_not_found) return Settings{.target = target};
    GALLEY_TRY(bytes);
    return parse(std::string(as_text(*bytes)), target);
}

Result<cache::Location> Settings::cache_location(const std::filesystem::path& source_folder) const {
    return within(settings_file_name, cache::Location::parse(cache, source_folder));
}

AssetSettings Settings::resolve(std::string_view source, std::string_view image) const {
    AssetSettings values;
    for_each_match(*this, source, image, [&](const Rule& rule, std::size_t index, std::uint32_t /*line*/) {
        rule_keys[index].copy(rule.values, values);
    });
    return values;
}

std::vector<SettingOrigin> Settings::explain(std::string_view source, std::string_view image) const {
    const AssetSettings values = resolve(source, image);
    std::vector<SettingOrigin> origins;
    origins.reserve(rule_keys.size());
    for (const Key<AssetSettings>& known : rule_keys) {
        origins.push_back({.key = std::string(known.name), .value = known.show(values), .origin = "default"});
    }
    for_each_match(*this, source, image, [&](const Rule& /*rule*/, std::size_t index, std::uint32_t line) {
        origins[index].origin = formatted("{}:{}", settings_file_name, line);
    });
    return origins;
}

}  // namespace galley::cook
