#include <nlohmann/json.hpp>

#include <algorithm>
#include <memory>

#include "assets.hpp"
#include "command.hpp"
#include "galley/runtime/source.hpp"

namespace galley::cli {
namespace {

struct Options {
    std::string cooked;
    bool json = false;
};

Result<Exit> run(const Options& options) {
    GALLEY_TRY_ASSIGN(const runtime::SnapshotPtr snapshot, runtime::source_at(options.cooked)->snapshot());
    std::vector<format::ManifestEntry> entries = snapshot->manifest().entries();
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
    command.description("List the assets in a cooked folder or a pack");
    command.footer("Example: galley list cooked --json");
    command.add_option("OUT", options->cooked, "A cooked folder, a pack or a patch")->required();
    add_json_flag(command, options->json);
    return [options] { return run(*options); };
}

}  // namespace galley::cli
