// galley.toml. docs/settings.md describes each key.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "galley/animation/cook_clip.hpp"
#include "galley/cache/location.hpp"
#include "galley/cook/glob.hpp"
#include "galley/cook/target.hpp"
#include "galley/core/error.hpp"
#include "galley/geometry/cook_mesh.hpp"
#include "galley/interchange/image_file.hpp"
#include "galley/interchange/import.hpp"
#include "galley/texture/settings.hpp"

namespace galley::cook {

inline constexpr std::string_view settings_file_name = "galley.toml";

/// What rules can decide. Each field's name is its key.
struct AssetSettings {
    /// The file is no source, though models may still use it.
    bool ignore = false;
    /// The file is stored byte for byte.
    bool raw = false;

    /// Of an image as an asset of its own. A material's maps are cooked as their slots need.
    std::optional<texture::Usage> usage{};
    std::optional<texture::Encoding> format{};
    texture::Quality quality = texture::TextureSettings{}.quality;
    std::uint8_t etc1s_quality = texture::TextureSettings{}.etc1s_quality;
    /// Of a normal map. Unset, only an image that is an asset of its own is flipped, if its name asks for that.
    std::optional<bool> flip_green{};
    bool mips = texture::TextureSettings{}.mips;
    std::uint32_t max_size = texture::TextureSettings{}.max_size;

    /// The most simplified levels of detail, besides the full mesh.
    std::uint32_t lods = geometry::MeshSettings{}.levels - 1;
    float position_error_m = geometry::MeshSettings{}.position_error_m;
    float uv_error = geometry::MeshSettings{}.uv_error;

    float clip_error_m = animation::ClipSettings{}.error_m;

    [[nodiscard]] geometry::MeshSettings mesh() const {
        return {.levels = lods + 1, .position_error_m = position_error_m, .uv_error = uv_error};
    }
    [[nodiscard]] animation::ClipSettings clip() const { return {.error_m = clip_error_m}; }
};

/// The files that a rule or a budget is for.
struct Selection {
    std::vector<Glob> patterns{};
    /// Empty means all.
    std::vector<Target> targets{};
    /// In galley.toml.
    std::uint32_t line = 0;

    /// `folded_name` has been through galley::folded.
    [[nodiscard]] bool matches(std::string_view folded_name) const;
};

struct Rule {
    Selection selection{};
    AssetSettings values{};
    /// The keys that the rule sets, with their lines. The other `values` mean nothing.
    std::vector<std::pair<std::uint8_t, std::uint32_t>> keys{};
};

/// Limits on each matching source, counted over all that it uses; and on all of them together.
struct Budget {
    Selection selection{};
    std::optional<std::uint64_t> max_bytes{};
    std::optional<std::uint64_t> max_triangles{};
    std::optional<std::uint64_t> max_texture_size{};
    std::optional<std::uint64_t> max_total_bytes{};
};

struct Limits {
    interchange::ImportLimits models{};
    interchange::ImageLimits images{};

    /// Every limit, in a fixed order.
    [[nodiscard]] std::vector<std::uint64_t> values() const;
};

/// One setting of one asset, and where its value came from.
struct SettingOrigin {
    std::string key;
    std::string value;
    /// "default", or as "galley.toml:12".
    std::string origin;

    friend bool operator==(const SettingOrigin&, const SettingOrigin&) = default;
};

struct Settings {
    /// Other folders that sources may reach into, absolute or relative to the source folder.
    std::vector<std::filesystem::path> source_roots{};
    /// The shared cache, as it is written. Empty for none.
    std::string cache{};
    Limits limits{};
    Target target = Target::desktop;
    /// Only those for the target. Later rules override earlier ones, key by key.
    std::vector<Rule> rules{};
    std::vector<Budget> budgets{};
    /// What these were parsed from.
    std::string text{};

    /// An unknown key is an error that suggests the nearest one.
    [[nodiscard]] static Result<Settings> parse(std::string text, Target target = Target::desktop);

    /// The settings in a source folder's galley.toml, or the defaults if it has none.
    [[nodiscard]] static Result<Settings> load(const std::filesystem::path& source_folder,
                                               Target target = Target::desktop);

    /// Where `cache` is. A folder may be relative to the source folder.
    [[nodiscard]] Result<cache::Location> cache_location(const std::filesystem::path& source_folder) const;

    /// The settings of an asset made from a source; for a model's texture, also from the file `image`. A rule applies
    /// if it matches either.
    [[nodiscard]] AssetSettings resolve(std::string_view source, std::string_view image = {}) const;

    /// The same for people: every key, with its origin.
    [[nodiscard]] std::vector<SettingOrigin> explain(std::string_view source, std::string_view image = {}) const;
};

}  // namespace galley::cook
