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

/// One source on its way through a cook.
struct Source {
    /// As on disk, from the source folder.
    std::string path{};
    /// The path in Unicode normal form C.
    std::string name{};
    /// Of the asset that the source as a whole becomes.
    AssetKind kind = AssetKind::raw;
    Fingerprint fingerprint{};
    AssetId id{};
    /// What the last cook left, until this one has brought it up to date. If importing fails it stays as it was.
    SourceRecord record{};
    std::optional<Error> error{};
};

/// The kind of asset that a file becomes, if any.
[[nodiscard]] std::optional<AssetKind> kind_of(std::string_view name, const AssetSettings& settings);

/// The sources among the tree's files, or just those at the paths in `only`: sorted by name, and fingerprinted. Those
/// that cannot be read, or whose names are not safe on every system, have their errors.
[[nodiscard]] std::vector<Source> find_sources(SourceTree& tree, const Settings& settings,
                                               std::span<const std::string> only);

/// Once the models have been planned, since a pattern may be for an image that only they reach.
void report_unused_patterns(const SourceTree& tree, const Settings& settings, Diagnostics& diagnostics);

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
