#include <memory>

#include "command.hpp"
#include "console.hpp"
#include "galley/core/file.hpp"
#include "galley/core/shared_library.hpp"
#include "galley/viewer/viewer.hpp"
#include "picture_options.hpp"

namespace galley::cli {
namespace {

struct Options : PictureOptions {
    std::string shaders;
    float scale = 0;
};

Result<Exit> run(const Options& options) {
    GALLEY_TRY(options.check());
    const Result<SharedLibrary> library = SharedLibrary::open(beside_program(viewer::library_name));
    if (!library) return fail(library.error().code, "{}; `galley render` draws without it", library.error().message);
    GALLEY_TRY_ASSIGN(auto* const view, library->find<decltype(galley_view)>("galley_view"));

    Result<> outcome;
    view(GALLEY_VERSION,
         {.input = options.input,
          .environment = options.environment,
          .shaders = options.shaders,
          .scale = options.scale,
          .start = options.snapshot,
          .on_problem = print_diagnostic},
         outcome);
    return outcome.transform([] { return Exit::done; });
}

}  // namespace

Action view_command(CLI::App& command) {
    const auto options = std::make_shared<Options>();
    options->snapshot.settings = {};
    command.description("Show a model, a scene or a folder in a window, and follow changes to its files");
    command.footer("Example: galley view art levels/Hall.gscene");
    options->declare(command);
    command.add_option("--shaders", options->shaders, "Follow this copy of the renderer's shaders")
        ->type_name("DIR")
        ->check([](const std::string& folder) {
            std::error_code ignored;
            return std::filesystem::is_directory(folder, ignored) ? "" : folder + " is not a folder";
        });
    command.add_option("--scale", options->scale, "The size of text and controls (default: the desktop's)")
        ->type_name("FACTOR")
        ->check(CLI::Range(0.5, 4.0));
    return [options] { return run(*options); };
}

}  // namespace galley::cli
