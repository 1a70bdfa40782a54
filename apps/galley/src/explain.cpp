#include <nlohmann/json.hpp>

#include <chrono>
#include <memory>

#include "assets.hpp"
#include "command.hpp"

namespace galley::cli {
namespace {

std::string time_of(const cook::LastCook& cook) {
    return formatted("{:%FT%TZ}", std::chrono::sys_seconds(std::chrono::seconds(cook.time_s)));
}

Json to_json(const cook::LastCook& cook) {
    return {{"name", cook.asset}, {"cause", cook.cause}, {"reason", cook.reason}, {"time", time_of(cook)}};
}

void print_as_json(const cook::Explanation& explanation) {
    Json json = to_json(explanation.cooks.front());
    json["parts"] = json["settings"] = Json::array();
    for (const cook::LastCook& part : std::span(explanation.cooks).subspan(1)) json["parts"].push_back(to_json(part));
    for (const auto& [key, value, origin] : explanation.settings) {
        json["settings"].push_back({{"key", key}, {"value", value}, {"origin", origin}});
    }
    print_json(json);
}

void print_as_text(const cook::Explanation& explanation) {
    for (const cook::LastCook& cook : explanation.cooks) {
        print_line(cook.asset);
        print_line(formatted("    cooked {}: {}", time_of(cook), cook.reason));
    }
    if (!explanation.settings.empty()) print_line("");
    for (const auto& [key, value, origin] : explanation.settings) {
        print_line(formatted("{:<32}  {}", formatted("{} = {}", key, value), origin));
    }
}

Result<Exit> run(const AssetArguments& arguments) {
    GALLEY_TRY_ASSIGN(const ChosenAsset chosen, choose_asset(arguments, Prefer::cooked));
    GALLEY_TRY_ASSIGN(const cook::Explanation explanation, chosen.catalog.explain(chosen.entry));
    (arguments.json ? print_as_json : print_as_text)(explanation);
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
