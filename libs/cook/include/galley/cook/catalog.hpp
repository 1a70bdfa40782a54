// Answers questions about the last cook into a folder: what an asset holds, what it uses, and why it was cooked.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "galley/cook/facts.hpp"
#include "galley/cook/settings.hpp"
#include "galley/core/diagnostics.hpp"

namespace galley::cook {

struct State;

struct InspectedAsset {
    format::ManifestEntry entry{};
    Facts facts{};
    /// Of a texture: the measured error of its top level, and what it was cooked as.
    std::optional<double> psnr_db{};
    std::optional<SettingOrigin> usage{};
};

struct Inspection {
    /// The asset first, then by name all that it uses, directly or not.
    std::vector<InspectedAsset> assets{};
    /// Of those assets, with each file counted once.
    std::uint64_t bytes = 0;
    /// At full detail: of each mesh once, and of every instance that the default scene draws.
    std::uint64_t triangles = 0;
    std::uint64_t drawn_triangles = 0;
    /// The longest side of any texture.
    std::uint32_t texture_size = 0;
    /// All that was dropped, repaired or approximated.
    Diagnostics diagnostics{};
};

/// Why an asset was last cooked, and with what settings.
struct Explanation {
    std::string asset{};
    /// "added", "content-changed", "settings-changed", "cooker-changed" or "output-lost".
    std::string cause{};
    /// The same as a sentence, with the file that changed.
    std::string reason{};
    /// Since 1970.
    std::int64_t time_s = 0;
    /// Those that bear on an asset of its kind.
    std::vector<SettingOrigin> settings{};
};

/// Each list is sorted.
struct References {
    /// Names of assets.
    std::vector<std::string> uses{};
    /// The assets that refer to this one; for an image, also the models' textures that are made from its file.
    std::vector<std::string> used_by{};
    /// The source files that it is made from.
    std::vector<std::string> files{};
};

/// What its functions give back points into it.
class Catalog {
public:
    [[nodiscard]] static Result<Catalog> open(const std::filesystem::path& cooked_folder);

    [[nodiscard]] const format::Manifest& manifest() const { return manifest_; }
    /// As they were at the last cook.
    [[nodiscard]] std::filesystem::path source_folder() const;
    [[nodiscard]] const Settings& settings() const { return settings_; }

    /// The assets that are whole sources, by name.
    [[nodiscard]] std::vector<format::ManifestEntry> sources() const;

    /// By name, by id, or by the path of its source, which may have a part's name after a '#'.
    [[nodiscard]] Result<format::ManifestEntry> find(std::string_view asset) const;

    [[nodiscard]] Result<Inspection> inspect(const format::ManifestEntry& asset) const;
    /// Without what it uses. Adds what was dropped, repaired or approximated in making it.
    [[nodiscard]] Result<InspectedAsset> inspect_alone(const format::ManifestEntry& asset,
                                                       Diagnostics& diagnostics) const;
    /// Inspection::bytes, from the manifest alone.
    [[nodiscard]] std::uint64_t bytes_with_all_it_uses(const format::ManifestEntry& asset) const;
    /// As the last cook reported them, for the whole folder.
    [[nodiscard]] Result<Diagnostics> warnings_and_errors() const;

    /// The asset first; for a model, then its parts.
    [[nodiscard]] Result<std::vector<Explanation>> explain(const format::ManifestEntry& asset) const;
    [[nodiscard]] Result<References> references(const format::ManifestEntry& asset) const;

private:
    Catalog(std::filesystem::path folder, format::Manifest manifest, std::shared_ptr<const State> state,
            Settings settings)
        : folder_(std::move(folder)),
          manifest_(std::move(manifest)),
          state_(std::move(state)),
          settings_(std::move(settings)) {}

    std::filesystem::path folder_;
    format::Manifest manifest_;
    std::shared_ptr<const State> state_;
    Settings settings_;
};

/// Whether a model or a scene in `cooked_folder` uses this source file, so that writing over it would lose art. Unlike
/// `Catalog::open`, it does not wait for a cook to save its records.
[[nodiscard]] bool is_used_source(const std::filesystem::path& cooked_folder, const std::filesystem::path& file);

}  // namespace galley::cook
