// Which files are sources, and what their assets are called.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "galley/cook/settings.hpp"
#include "source_tree.hpp"
#include "state.hpp"

namespace galley::cook {

/// The stages of a cook at which a source can fail.
enum class Stage : std::uint8_t {
    /// Its name, or its file.
    finding,
    importing,
    /// One of its parts.
    making,
    /// It does not fit with another source.
    linking,
};

/// What materials need of a loose image.
struct ImageNeed {
    texture::Usage usage = texture::Usage::color;
    /// An image of floats is HDR instead, which only its header can tell.
    bool keeps_floats = false;

    friend bool operator==(const ImageNeed&, const ImageNeed&) = default;
};

/// One source on its way through a cook.
struct Source {
    /// As on disk, from the source folder.
    std::string path{};
    /// The path in Unicode normal form C.
    std::string name{};
    /// Equal for names that some file system takes for one.
    Hash folded_name{};
    /// Of the asset that the source as a whole becomes.
    AssetKind kind = AssetKind::raw;
    Fingerprint fingerprint{};
    AssetId id{};
    /// What the last cook left, until this one has brought it up to date. If importing fails it stays as it was.
    SourceRecord record{};
    std::optional<Error> error{};
    Stage failed_at = Stage::importing;
    /// This process has brought its record up to date, or has seen it fail, and nothing that bears on it has changed.
    bool settled = false;
    /// Of an image: how materials used it then.
    std::optional<ImageNeed> need{};

    /// Whether its record lists the parts that it has now.
    [[nodiscard]] bool is_imported() const { return !error || failed_at >= Stage::making; }

    void fail_at(Stage stage, Error why) {
        error = std::move(why);
        failed_at = stage;
    }
};

[[nodiscard]] Hash folded_name_of(std::string_view path);

/// The kind of asset that a file becomes, if any.
[[nodiscard]] std::optional<AssetKind> kind_of(std::string_view name, const AssetSettings& settings);

/// The sources among the tree's files, or just those at the paths in `only`: sorted by name, and fingerprinted. Those
/// that cannot be read, or whose names are not safe on every system, have their errors.
[[nodiscard]] std::vector<Source> find_sources(SourceTree& tree, const Settings& settings,
                                               std::span<const std::string> only);

/// The same for those of the tree's files and obstacles that are at `paths`, which are sorted.
[[nodiscard]] std::vector<Source> find_sources_at(SourceTree& tree, const Settings& settings,
                                                  std::span<const std::string> paths);

/// Hands each source the record of its name. Both are sorted. True if no record is left over.
bool take_records(std::span<Source> sources, std::vector<SourceRecord> records);

/// Once the models have been planned, since a pattern may be for an image that only they reach.
void report_unused_patterns(const SourceTree& tree, std::span<const Source> sources, const Settings& settings,
                            Diagnostics& diagnostics);

/// Tells of a folder that is most likely not the one that was meant.
void report_doubtful_folder(const std::filesystem::path& root, std::span<const Source> sources,
                            Diagnostics& diagnostics);

/// Tells of art in formats that the cook does not take.
void report_other_art(const SourceTree& tree, const Settings& settings, Diagnostics& diagnostics);

/// Where in its source a part is, for messages.
[[nodiscard]] std::string place_of(const Part& part);

/// Adds what was dropped, repaired or approximated in making a part. For a model as a whole, that is its import.
void report_part(const SourceRecord& source, const Part& part, const Product& product, Diagnostics& diagnostics);

/// "props/Door.gltf#mesh/Handle"
[[nodiscard]] inline std::string asset_name(const std::string& source, const Part& part) {
    return part.name.empty() ? source : source + '#' + part.name;
}

[[nodiscard]] inline AssetId asset_id(AssetId source, const Part& part) {
    return part.name.empty() ? source : source.part(part.name);
}

}  // namespace galley::cook
