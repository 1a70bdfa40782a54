#include "sources.hpp"

#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "galley/cook/codes.hpp"
#include "galley/cook/project.hpp"
#include "galley/scene/file.hpp"
#include "pins.hpp"

namespace galley::cook {
namespace {

constexpr auto shader_extensions =
    std::to_array<std::string_view>({".glsl", ".vert", ".frag", ".comp", ".hlsl", ".wgsl", ".spv"});

/// Formats in which someone may well expect art to be cooked.
constexpr auto other_art_extensions =
    std::to_array<std::string_view>({".3ds", ".blend", ".bmp", ".dae", ".dds", ".gif", ".ktx", ".ply", ".psd", ".stl",
                                     ".tif", ".tiff", ".usd", ".usda", ".usdc", ".usdz"});

Result<> check_name(std::string_view name) {
    const auto unsafe = [](char c) { return static_cast<unsigned char>(c) < 0x20 || c == '\\'; };
    if (!is_utf8(name)) return fail(codes::bad_name, "its name is not UTF-8; rename it");
    if (std::ranges::any_of(name, unsafe)) {
        return fail(codes::bad_name, "its name has a backslash or a control character; rename it");
    }
    return {};
}

Source new_source(const std::string& path, AssetKind kind, const Result<Fingerprint>& fingerprint) {
    Source source{.path = path, .name = normalized(path), .folded_name = folded_name_of(path), .kind = kind};
    if (const Result<Fingerprint> checked = check_name(path).and_then([&] { return fingerprint; })) {
        source.fingerprint = *checked;
    } else {
        source.fail_at(Stage::finding, checked.error());
    }
    return source;
}

std::vector<Source> named_sources(SourceTree& tree, const Settings& settings, std::span<const std::string> paths) {
    std::vector<Source> sources;
    for (const std::string& path : paths) {
        const std::optional<AssetKind> kind = kind_of(path, {.raw = settings.resolve(path).raw});
        sources.push_back(
            new_source(path, kind.value_or(AssetKind::raw),
                       kind ? tree.fingerprint(path)
                            : fail(codes::not_a_source, "it is not a model, an image, a scene or a shader")));
    }
    return sources;
}

// Such files cannot both be checked out on Windows or macOS, so the project would differ from one machine to the next.
void refuse_conflicting_names(std::span<Source> sources) {
    std::vector<std::pair<Hash, std::size_t>> by_folded_name(sources.size());
    for (std::size_t i = 0; i < sources.size(); ++i) by_folded_name[i] = {sources[i].folded_name, i};
    tbb::parallel_sort(by_folded_name);
    for (std::size_t i = 1; i < by_folded_name.size(); ++i) {
        if (by_folded_name[i - 1].first != by_folded_name[i].first) continue;
        Source& first = sources[by_folded_name[i - 1].second];
        Source& second = sources[by_folded_name[i].second];
        const auto conflict = fail(codes::name_conflict, "{} and {} differ only in {}; rename one", first.path,
                                   second.path, first.name == second.name ? "Unicode normal form" : "letter case");
        first.fail_at(Stage::finding, conflict.error());
        second.fail_at(Stage::finding, conflict.error());
    }
}

std::vector<Source> in_order(std::vector<Source> sources) {
    if (!std::ranges::is_sorted(sources, {}, &Source::name)) std::ranges::stable_sort(sources, {}, &Source::name);
    refuse_conflicting_names(sources);
    return sources;
}

/// A link that the rules leave out is in nobody's way, and neither is one to a file that would not be cooked.
bool blocks_art(const std::string& obstacle, const SourceTree& tree, const Settings& settings) {
    const AssetSettings rules = settings.resolve(obstacle);
    if (tree.exists(obstacle)) return kind_of(obstacle, rules).has_value();
    return !rules.ignore && !settings.resolve(obstacle + "/*").ignore;
}

/// Of the tree's files at `indices`, and of its obstacles for which `wanted` holds.
std::vector<Source> scanned_sources(SourceTree& tree, const Settings& settings, const auto& indices, auto wanted) {
    std::vector<Source> sources(indices.size());
    tbb::parallel_for(std::size_t{0}, sources.size(), [&](std::size_t i) {
        const std::string& path = tree.paths()[indices[i]];
        if (const std::optional<AssetKind> kind = kind_of(path, settings.resolve(path))) {
            sources[i] = new_source(path, *kind, tree.fingerprint(indices[i]));
        }
    });
    std::erase_if(sources, [](const Source& source) { return source.path.empty(); });
    for (const auto& [path, error] : tree.obstacles()) {
        if (!wanted(path) || !blocks_art(path, tree, settings)) continue;
        sources.push_back(new_source(path, AssetKind::raw, std::unexpected(error)));
    }
    return sources;
}

}  // namespace

std::optional<AssetKind> kind_of(std::string_view name, const AssetSettings& settings) {
    if (settings.ignore || name == settings_file_name || name == ids_file_name) return std::nullopt;
    if (settings.raw) return AssetKind::raw;
    const std::string extension = extension_of(name);
    if (std::ranges::contains(interchange::model_extensions, extension)) return AssetKind::model;
    if (std::ranges::contains(interchange::image_extensions, extension)) return AssetKind::texture;
    if (std::ranges::contains(scene::file_extensions, extension)) return AssetKind::scene;
    if (std::ranges::contains(shader_extensions, extension)) return AssetKind::shader;
    return std::nullopt;
}

Hash folded_name_of(std::string_view path) {
    return hash_bytes(as_bytes(folded(path)));
}

std::vector<Source> find_sources(SourceTree& tree, const Settings& settings, std::span<const std::string> only) {
    if (!only.empty()) return in_order(named_sources(tree, settings, only));
    const std::ranges::iota_view all(0U, static_cast<unsigned>(tree.paths().size()));
    return in_order(scanned_sources(tree, settings, all, [](const std::string& /*any*/) { return true; }));
}

std::vector<Source> find_sources_at(SourceTree& tree, const Settings& settings, std::span<const std::string> paths) {
    const std::span<const std::string> files = tree.paths();
    std::vector<std::size_t> indices;
    for (const std::string& path : paths) {
        if (const std::string* const file = find_sorted(files, path, std::identity{})) {
            indices.push_back(file - files.data());
        }
    }
    const auto wanted = [&](const std::string& path) { return std::ranges::binary_search(paths, path); };
    return in_order(scanned_sources(tree, settings, indices, wanted));
}

bool take_records(std::span<Source> sources, std::vector<SourceRecord> records) {
    std::size_t taken = 0;
    auto record = records.begin();
    for (Source& source : sources) {
        while (record != records.end() && record->name < source.name) ++record;
        if (record == records.end() || record->name != source.name) continue;
        source.record = std::move(*record++);
        ++taken;
    }
    return taken == records.size();
}

std::string place_of(const Part& part) {
    return part.image_file.empty() ? part.name : formatted("{} ({})", part.name, part.image_file);
}

void report_part(const SourceRecord& source, const Part& part, const Product& product, Diagnostics& diagnostics) {
    for (Diagnostic diagnostic : part.kind == AssetKind::model ? source.diagnostics : product.diagnostics) {
        diagnostic.source = source.name;
        if (!part.name.empty()) diagnostic.message = formatted("{}: {}", place_of(part), diagnostic.message);
        diagnostics.push_back(std::move(diagnostic));
    }
}

void report_unused_patterns(const SourceTree& tree, std::span<const Source> sources, const Settings& settings,
                            Diagnostics& diagnostics) {
    const auto check = [&](const Selection& selection) {
        for (const Glob& glob : selection.patterns) {
            const auto matches = [&](const std::string& path) { return glob.matches(folded(path)); };
            const auto uses_match = [&](const Source& source) {
                const auto is_match = [&](const Part& part) {
                    return !part.image_file.empty() && matches(part.image_file);
                };
                return source.is_imported() && std::ranges::any_of(source.record.parts, is_match);
            };
            if (std::ranges::any_of(tree.paths(), matches) || std::ranges::any_of(sources, uses_match)) continue;
            warn(diagnostics, codes::unused_pattern, R"(line {}: "{}" matches no file)", selection.line,
                 glob.pattern());
            diagnostics.back().source = settings_file_name;
        }
    };
    for (const Rule& rule : settings.rules) {
        // It is usual to ignore files that exist on some machines only.
        if (!rule.values.ignore) check(rule.selection);
    }
    for (const Budget& budget : settings.budgets) check(budget.selection);
}

void report_doubtful_folder(const std::filesystem::path& root, std::span<const Source> sources,
                            Diagnostics& diagnostics) {
    if (sources.empty()) warn(diagnostics, codes::doubtful_folder, "{} has no sources", root.string());
    if (const std::filesystem::path project = find_source_folder(root); !project.empty() && project != root) {
        warn(diagnostics, codes::doubtful_folder,
             "{} is cooked without the settings, names and ids of the project {}; cook that, or run `galley init` here",
             root.string(), project.string());
    }
}

void report_other_art(const SourceTree& tree, const Settings& settings, Diagnostics& diagnostics) {
    for (const std::string& path : tree.paths()) {
        const std::string extension = extension_of(path);
        if (!std::ranges::contains(other_art_extensions, extension)) continue;
        if (const AssetSettings rules = settings.resolve(path); rules.ignore || rules.raw) continue;
        note(diagnostics, codes::not_a_source, "{} files are not cooked; export it as glTF or PNG", extension);
        diagnostics.back().source = normalized(path);
    }
}

}  // namespace galley::cook
