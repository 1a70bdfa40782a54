#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <memory>

#include "assets.hpp"
#include "command.hpp"

namespace galley::cli {
namespace {

std::string time_of(const cook::Explanation& asset) {
    return formatted("{:%FT%TZ}", std::chrono::sys_seconds(std::chrono::seconds(asset.time_s)));
}

Json to_json(const cook::Explanation& asset) {
    Json settings = Json::array();
    for (const auto& [key, value, origin] : asset.settings) {
        settings.push_back({{"key", key}, {"value", value}, {"origin", origin}});
    }
    return {{"name", asset.asset},
            {"cause", asset.cause},
            {"reason", asset.reason},
            {"time", time_of(asset)},
            {"settings", settings}};
}

void print_as_json(std::span<const cook::Explanation> assets) {
    Json parts = Json::array();
    for (const cook::Explanation& part : assets.subspan(1)) parts.push_back(to_json(part));
    Json json = to_json(assets.front());
    json["parts"] = std::move(parts);
    print_json(json);
}

// A part shows only the settings that are not its model's.
void print_as_text(std::span<const cook::Explanation> assets) {
    for (const cook::Explanation& asset : assets) {
        print_line(asset.asset);
        print_line(formatted("    cooked {}: {}", time_of(asset), asset.reason));
        for (const cook::SettingOrigin& setting : asset.settings) {
            if (&asset != &assets.front() && std::ranges::contains(assets.front().settings, setting)) continue;
            print_line(formatted("    {:<28}  {}", formatted("{} = {}", setting.key, setting.value), setting.origin));
        }
    }
}

Result<Exit> run(const AssetArguments& arguments) {
    GALLEY_TRY_ASSIGN(const ChosenAsset chosen, choose_asset(arguments, Prefer::cooked));
    GALLEY_TRY_ASSIGN(const std::vector<cook::Explanation> assets, chosen.catalog.explain(chosen.entry));
    (arguments.json ? print_as_json : print_as_text)(assets);
    return Exit::done;
}

}  // namespace

Action explain_command(CLI::App& command) {
    const auto arguments = std::make_shared<AssetArguments>();
    command.description("Say why an asset was last cooked, and where each of its settings came from");
    command.footer("Example: galley explain props/Door.gltf -o cooked");
    arguments->declare(command);
    return [arguments] { return run(*arguments); };
}

}  // namespace galley::cli
