#include <nlohmann/json.hpp>

#include <algorithm>
#include <memory>

#include "assets.hpp"
#include "command.hpp"
#include "galley/format/cooked_folder.hpp"

namespace galley::cli {
namespace {

struct Options {
    std::string folder;
    bool json = false;
};

Result<Exit> run(const Options& options) {
    GALLEY_TRY_ASSIGN(const format::Manifest manifest, format::open_manifest(options.folder));
    std::vector<format::ManifestEntry> entries;
    entries.reserve(manifest.size());
    for (std::size_t i = 0; i < manifest.size(); ++i) entries.push_back(manifest[i]);
    std::ranges::sort(entries, {}, &format::ManifestEntry::name);

    Json list = Json::array();
    for (const format::ManifestEntry& entry : entries) {
        if (options.json) {
            list.push_back(to_json(entry));
        } else {
            print_line(formatted("{}  {:<8}  {:>10}  {}", to_string(entry.id), to_string(entry.kind),
                                 byte_count(entry.size), entry.name));
        }
    }
    if (options.json) print_json(list);
    return Exit::done;
}

}  // namespace

Action list_command(CLI::App& command) {
    const auto options = std::make_shared<Options>();
    command.description("List the assets in a cooked folder");
    command.footer("Example: galley list cooked --json");
    command.add_option("OUT", options->folder, "The cooked folder")->required();
    add_json_flag(command, options->json);
    return [options] { return run(*options); };
}

}  // namespace galley::cli
