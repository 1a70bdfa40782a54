#include <nlohmann/json.hpp>

#include <memory>

#include "assets.hpp"
#include "command.hpp"

namespace galley::cli {
namespace {

void print_list(std::string_view title, const std::vector<std::string>& names) {
    print_line(formatted("{}:{}", title, names.empty() ? " nothing" : ""));
    for (const std::string& name : names) print_line("    " + name);
}

Result<Exit> run(const AssetArguments& arguments) {
    GALLEY_TRY_ASSIGN(ChosenAsset chosen, choose_asset(arguments, Prefer::cooked));
    if (!chosen.preview.asset.empty()) {
        // A source that was cooked alone knows of nothing that uses it.
        const AssetArguments all{.first = chosen.catalog.source_folder(), .second = std::string(chosen.entry.name)};
        GALLEY_TRY_ASSIGN(chosen, choose_asset(all, Prefer::cooked));
    }
    GALLEY_TRY_ASSIGN(const cook::References found, chosen.catalog.references(chosen.entry));
    if (arguments.json) {
        print_json(
            {{"name", chosen.entry.name}, {"uses", found.uses}, {"used_by", found.used_by}, {"files", found.files}});
    } else {
        print_list("Uses", found.uses);
        print_list("Used by", found.used_by);
        print_list("Made from", found.files);
    }
    return Exit::done;
}

}  // namespace

Action refs_command(CLI::App& command) {
    const auto arguments = std::make_shared<AssetArguments>();
    command.description("List what an asset uses and what uses it");
    command.footer("Example: galley refs textures/wood.png -o cooked");
    arguments->declare(command);
    return [arguments] { return run(*arguments); };
}

}  // namespace galley::cli
