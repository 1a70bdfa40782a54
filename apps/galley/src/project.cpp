// `galley init` and `galley mv`.
#include "galley/cook/project.hpp"

#include <memory>

#include "command.hpp"
#include "console.hpp"

namespace galley::cli {

Action init_command(CLI::App& command) {
    const auto folder = std::make_shared<std::string>(".");
    command.description("Make a folder a project, whose assets keep their ids when they move");
    command.footer("Example: galley init art");
    command.add_option("DIR", *folder, "The folder of art (default: this one)");
    return [folder]() -> Result<Exit> {
        GALLEY_TRY_ASSIGN(const std::vector<std::string> created, cook::init_project(*folder));
        for (const std::string& name : created) print_line(formatted("Created {}/{}", *folder, name));
        if (created.empty()) print_line(formatted("{} is a project already", *folder));
        return Exit::done;
    };
}

Action mv_command(CLI::App& command) {
    struct Options {
        std::string from;
        std::string to;
        bool moved = false;
    };
    const auto options = std::make_shared<Options>();
    command.description("Move a file or folder inside a project, keeping the ids of its assets");
    command.footer("Example: galley mv art/Door.glb art/props/");
    command.add_option("FROM", options->from, "What to move")->required();
    command.add_option("TO", options->to, "Its new path, or a folder to move it into")->required();
    command.add_flag("--moved", options->moved, "It has been moved already, and is now TO: only keep its ids");
    return [options]() -> Result<Exit> {
        const auto move = options->moved ? cook::record_move : cook::move_sources;
        GALLEY_TRY_ASSIGN(const std::size_t sources, move(options->from, options->to));
        print_line(formatted("Sources that keep their ids: {}", sources));
        return Exit::done;
    };
}

}  // namespace galley::cli
