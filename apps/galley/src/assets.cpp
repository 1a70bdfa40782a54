#include "assets.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "command.hpp"
#include "galley/cook/codes.hpp"
#include "galley/core/asset_name.hpp"
#include "galley/format/cooked_folder.hpp"

namespace galley::cli {
namespace fs = std::filesystem;
namespace {

/// `asset` may be empty, or a part's name after a '#', if the input is a source file.
Result<ChosenAsset> find_in(const fs::path& input, const std::string& asset) {
    GALLEY_TRY_ASSIGN(cook::Preview preview, cook::cook_for_preview(input));
    GALLEY_TRY_ASSIGN(cook::Catalog catalog, cook::Catalog::open(preview.folder));
    const std::string name = asset.empty() || asset.starts_with('#') ? preview.asset + asset : asset;
    GALLEY_TRY_ASSIGN(const format::ManifestEntry entry, catalog.find(name));
    return ChosenAsset{.preview = std::move(preview), .catalog = std::move(catalog), .entry = entry};
}

/// The length of the start of `asset` that is a file's path, or 0.
std::size_t source_path_length(const std::string& asset) {
    std::error_code error;
    for (const NameSplit split : NameSplits(asset)) {
        if (fs::is_regular_file(split.source, error)) return split.source.size();
    }
    return 0;
}

std::vector<fs::path> cooked_folders_nearby() {
    if (cook::is_cooked_folder(".")) return {"."};
    std::vector<fs::path> folders;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(".", error)) {
        if (cook::is_cooked_folder(entry.path())) folders.push_back(entry.path().filename());
    }
    std::ranges::sort(folders);
    return folders;
}

}  // namespace

void AssetArguments::declare(CLI::App& command) {
    command.add_option("ASSET", first, "An asset's name or id, or a source's path")->required();
    command.add_option("NAME", second, "The asset, if the first word is a folder");
    command.add_option("-o,--output", output, "The cooked folder (default: the one here or directly below)");
    add_json_flag(command, json);
}

Result<ChosenAsset> choose_asset(const AssetArguments& arguments, Prefer prefer) {
    const std::string& asset = arguments.first;
    if (!arguments.output.empty() && !arguments.second.empty()) return fail(usage_code, "give the cooked folder once");
    if (!arguments.second.empty()) return find_in(asset, arguments.second);
    if (!arguments.output.empty()) {
        GALLEY_TRY(format::open_manifest(arguments.output));
        return find_in(arguments.output, asset);
    }
    if (std::error_code error; fs::is_directory(asset, error)) {
        return fail(usage_code, "{} is a folder; name an asset after it", asset);
    }

    const std::size_t length = source_path_length(asset);
    const std::vector<fs::path> nearby = cooked_folders_nearby();
    if (length > 0 && (prefer == Prefer::source || nearby.empty())) {
        return find_in(asset.substr(0, length), asset.substr(length));
    }
    if (nearby.size() == 1) return find_in(nearby.front(), asset);
    if (nearby.empty()) {
        return fail(cook::codes::unknown_asset, "{} is no file, and there is no cooked folder here; name one with -o",
                    asset);
    }
    return fail(usage_code, "both {} and {} are cooked folders; choose one with -o", nearby[0].string(),
                nearby[1].string());
}

Json to_json(const format::ManifestEntry& entry) {
    return {{"id", to_string(entry.id)},     {"name", entry.name},
            {"kind", to_string(entry.kind)}, {"bytes", entry.size},
            {"hash", to_string(entry.hash)}, {"file", format::cooked_file(entry.kind, entry.hash)}};
}

}  // namespace galley::cli
