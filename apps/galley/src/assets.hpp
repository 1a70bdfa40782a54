// What the commands that describe assets share: naming one on the command line, and printing one.
#pragma once

#include <CLI/App.hpp>

#include <string>

#include "console.hpp"
#include "galley/cook/catalog.hpp"
#include "galley/cook/preview.hpp"

namespace galley::cli {

/// `ASSET -o OUT` or `OUT ASSET`. With no OUT, the cooked folder is the working folder or the one directly inside it;
/// failing that, ASSET is a source's path and is cooked on the way.
struct AssetArguments {
    std::string first{};
    std::string second{};
    std::string output{};
    bool json = false;

    void declare(CLI::App& command);
};

struct ChosenAsset {
    cook::Preview preview;
    cook::Catalog catalog;
    format::ManifestEntry entry;
};

/// Which to take when ASSET is both a source's path and in a cooked folder nearby.
enum class Prefer : std::uint8_t { source, cooked };

[[nodiscard]] Result<ChosenAsset> choose_asset(const AssetArguments& arguments, Prefer prefer);

/// `{"id", "name", "kind", "bytes", "hash", "file"}`
[[nodiscard]] Json to_json(const format::ManifestEntry& entry);

}  // namespace galley::cli
