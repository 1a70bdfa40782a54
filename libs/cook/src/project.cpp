#include "galley/cook/project.hpp"

#include <set>

#include "galley/cook/codes.hpp"
#include "pins.hpp"
#include "sources.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view settings_template =
    R"(# How Galley cooks this folder. Every key is optional. Later rules override earlier ones.
#
# cache = "https://cache.example.com/game"
#
# [[rule]]
# match = "ui/**"
# quality = "best"
# mips = false
#
# [[rule]]
# match = ["scratch/", "*_old.*"]
# ignore = true
#
# [[budget]]
# match = "props/**"
# max_bytes = "8 MiB"
# max_triangles = 20_000
# max_texture_size = 2048
)";

bool is_there(const fs::path& path) {
    std::error_code error;
    return fs::exists(fs::symlink_status(path, error));
}

/// With no link in its folders. A link that is itself moved stays a link.
fs::path resolved(const fs::path& path) {
    std::error_code error;
    fs::path whole = fs::absolute(path, error).lexically_normal();
    if (!whole.has_filename()) whole = whole.parent_path();
    return fs::weakly_canonical(whole.parent_path(), error) / whole.filename();
}

Result<std::string> path_in(const fs::path& root, const fs::path& path) {
    const fs::path relative = path.lexically_relative(root);
    if (*relative.begin() == ".." || relative == ".") {
        return fail(codes::bad_move, "{} is not inside the project {}", path.string(), root.string());
    }
    return relative.generic_string();
}

/// What follows `path` in the paths of the sources there, for any target: one empty string if it is a source itself.
Result<std::set<std::string>> sources_at(const fs::path& root, const std::string& path) {
    std::set<std::string> endings;
    for (std::size_t target = 0; target < target_names.size(); ++target) {
        GALLEY_TRY_ASSIGN(const Settings settings, Settings::load(root, static_cast<Target>(target)));
        GALLEY_TRY_ASSIGN(Folder folder, Folder::open(root));
        SourceTree tree(std::move(folder), settings.source_roots);
        if (!tree.exists(path)) tree.scan(path);
        for (const std::string& file : tree.exists(path) ? std::span(&path, 1) : tree.paths()) {
            if (kind_of(file, settings.resolve(file))) endings.insert(file.substr(path.size()));
        }
    }
    return endings;
}

Result<> rename_creating_folders(const fs::path& from, const fs::path& to) {
    GALLEY_TRY(create_folders(to.parent_path()));
    std::error_code error;
    fs::rename(from, to, error);
    if (error) return write_failure(to, error.value());
    return {};
}

Result<std::size_t> move_in_project(const fs::path& origin, const fs::path& destination, bool moved_already) {
    const fs::path root = find_source_folder(origin.parent_path());
    if (root.empty() || !is_there(root / ids_file_name)) {
        return fail(codes::not_a_project, "{} is in no project; run `galley init` in the folder that you cook",
                    origin.string());
    }
    GALLEY_TRY_ASSIGN(const std::string old_path, path_in(root, origin));
    GALLEY_TRY_ASSIGN(const std::string new_path, path_in(root, destination));
    GALLEY_TRY_ASSIGN(const FileDescriptor lock, lock_pins(root));
    GALLEY_TRY_ASSIGN(Pins pins, Pins::load(root));
    GALLEY_TRY_ASSIGN(const std::set<std::string> sources, sources_at(root, moved_already ? new_path : old_path));
    for (const std::string& rest : sources) {
        const std::string old_name = normalized(old_path + rest);
        const std::string new_name = normalized(new_path + rest);
        const bool pinned_already =
            moved_already && !pins.has(old_name) && pins.id_of(new_name) == AssetId::from_name(old_name);
        if (!pinned_already) pins.move(old_name, new_name, pins.id_of(old_name));
    }

    if (!moved_already) GALLEY_TRY(rename_creating_folders(origin, destination));
    std::error_code error;
    const Result<> saved = pins.save(root);
    if (!saved && !moved_already) fs::rename(destination, origin, error);
    GALLEY_TRY(saved);
    return sources.size();
}

}  // namespace

fs::path find_source_folder(const fs::path& folder) {
    for (fs::path place = resolved(folder);; place = place.parent_path()) {
        if (is_there(place / ids_file_name) || is_there(place / settings_file_name)) return place;
        if (!place.has_relative_path()) return {};
    }
}

Result<std::vector<std::string>> init_project(const fs::path& folder) {
    GALLEY_TRY(create_folders(folder));
    std::vector<std::string> created;
    if (!is_there(folder / ids_file_name)) {
        GALLEY_TRY(Pins().save(folder));
        created.emplace_back(ids_file_name);
    }
    if (!is_there(folder / settings_file_name)) {
        GALLEY_TRY(write_file(folder / settings_file_name, as_bytes(settings_template)));
        created.emplace_back(settings_file_name);
    }
    return created;
}

Result<std::size_t> move_sources(const fs::path& from, const fs::path& to) {
    const fs::path origin = resolved(from);
    fs::path destination = resolved(to);
    if (!is_there(origin)) {
        return fail(codes::bad_move, "{} does not exist; if it has been moved already, say --moved", from.string());
    }
    if (std::error_code error;
        fs::is_directory(destination, error) || (!to.has_filename() && !fs::is_directory(origin, error))) {
        destination /= origin.filename();
    }
    if (is_there(destination)) return fail(codes::bad_move, "{} exists; move or delete it first", destination.string());
    return move_in_project(origin, destination, false);
}

Result<std::size_t> record_move(const fs::path& from, const fs::path& to) {
    if (!is_there(resolved(to))) return read_failure(to, ENOENT);
    return move_in_project(resolved(from), resolved(to), true);
}

}  // namespace galley::cook
