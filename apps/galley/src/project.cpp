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
    const auto paths = std::make_shared<std::pair<std::string, std::string>>();
    command.description("Move a file or folder inside a project, keeping the ids of its assets");
    command.footer("Example: galley mv art/Door.glb art/props/");
    command.add_option("FROM", paths->first, "What to move, or where it was if it has moved already")->required();
    command.add_option("TO", paths->second, "Its new path, or a folder to move it into")->required();
    return [paths]() -> Result<Exit> {
        GALLEY_TRY_ASSIGN(const std::size_t sources, cook::move_sources(paths->first, paths->second));
        print_line(formatted("Moved; sources that keep their ids: {}", sources));
        return Exit::done;
    };
}

}  // namespace galley::cli
