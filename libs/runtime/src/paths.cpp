#include "galley/runtime/paths.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "galley/core/file.hpp"
#include "galley/runtime/codes.hpp"

namespace galley::runtime {
namespace {

namespace fs = std::filesystem;

/// Where `#part` begins. A '#' may be in the name of a file or folder too, but not after a file's extension.
std::size_t part_start(std::string_view name) {
    for (std::size_t mark = name.find('#'); mark != std::string_view::npos; mark = name.find('#', mark + 1)) {
        const std::string extension = extension_of(name.substr(0, mark));
        const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
        const bool is_extension = extension.size() > 1 && std::ranges::all_of(extension.substr(1), is_letter);
        if (is_extension && name.find('/', mark) != std::string_view::npos) return mark;
    }
    return name.size();
}

/// "" for the root itself.
std::optional<std::string> inside(const fs::path& relative) {
    std::string text = relative.lexically_normal().generic_string();
    if (text.ends_with('/')) text.pop_back();
    if (text.empty() || text == ".." || text.starts_with("../") || text.starts_with('/')) return std::nullopt;
    return text == "." ? "" : normalized(text);
}

/// The file that `path` is, seen from `root`. A link inside the project is a name of its own, as it is to the cook, so
/// links are followed only as far as the root.
std::optional<std::string> relative_through_links(const fs::path& path, const fs::path& root) {
    std::error_code error;
    fs::path prefix;
    for (const fs::path& component : path) {
        prefix /= component;
        if (const auto folder = inside(fs::weakly_canonical(prefix, error).lexically_relative(root))) {
            return inside(fs::path(".") / *folder / path.lexically_relative(prefix));
        }
    }
    return std::nullopt;
}

bool passes(const FolderEntry& entry, std::span<const std::string_view> extensions) {
    if (entry.is_folder || extensions.empty()) return true;
    const std::string name = folded(entry.name);
    return std::ranges::any_of(extensions, [&](std::string_view extension) {
        return name.ends_with((extension.starts_with('.') ? "" : ".") + folded(extension));
    });
}

/// None if the entry has vanished since it was listed.
std::optional<FolderEntry> describe_entry(const fs::path& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 && ::lstat(path.c_str(), &status) != 0) return std::nullopt;
    return FolderEntry{.name = path.filename().string(),
                       .size = S_ISREG(status.st_mode) ? static_cast<std::uint64_t>(status.st_size) : 0,
                       .modified_ns = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec,
                       .is_folder = S_ISDIR(status.st_mode)};
}

}  // namespace

Result<AssetPaths> AssetPaths::create(const fs::path& project_root, const fs::path& shader_root) {
    std::error_code error;
    AssetPaths paths;
    if (!project_root.empty()) {
        paths.project_root_ = fs::absolute(project_root, error);
        if (!error) paths.project_root_ = fs::weakly_canonical(paths.project_root_, error);
        if (error) return read_failure(project_root, error.value());
    }
    if (!shader_root.empty()) {
        GALLEY_TRY_ASSIGN(paths.shader_folder_, paths.relative_to_project(shader_root));
    }
    return paths;
}

Result<std::string> AssetPaths::name_of(std::string_view path, AssetKind kind) const {
    const std::size_t split = part_start(path);
    fs::path file(path.substr(0, split));
    if (kind == AssetKind::shader && file.is_relative() &&
        !inside(file).value_or("").starts_with(shader_folder_ + '/')) {
        file = shader_folder_ / file;
    }
    GALLEY_TRY_ASSIGN(const std::string name, relative_to_project(file));
    return name + normalized(path.substr(split));
}

fs::path AssetPaths::path_of(std::string_view name) const {
    return project_root_ / name.substr(0, part_start(name));
}

Result<std::string> AssetPaths::relative_to_project(const fs::path& path) const {
    std::optional<std::string> name = inside(path);
    if (!name && !project_root_.empty()) {
        const fs::path absolute = (project_root_ / path).lexically_normal();
        name = inside(absolute.lexically_relative(project_root_));
        if (!name) name = relative_through_links(absolute, project_root_);
    }
    if (name) return *name;
    return fail(codes::asset_outside_project, "{} is not inside the project's root{}", path.string(),
                project_root_.empty() ? ", because none is set" : ", " + project_root_.string());
}

Result<std::vector<FolderEntry>> list_folder(const fs::path& folder, std::span<const std::string_view> extensions) {
    struct Keyed {
        std::string folded_name;
        FolderEntry entry;
    };
    std::vector<Keyed> keyed;
    std::error_code error;
    for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator();
         next.increment(error)) {
        if (auto entry = describe_entry(next->path()); entry && passes(*entry, extensions)) {
            keyed.push_back({.folded_name = folded(entry->name), .entry = *std::move(entry)});
        }
    }
    if (error) return read_failure(folder, error.value());
    std::ranges::sort(keyed, {}, [](const Keyed& item) {
        return std::tuple<bool, std::string_view, std::string_view>(!item.entry.is_folder, item.folded_name,
                                                                    item.entry.name);
    });
    std::vector<FolderEntry> entries;
    entries.reserve(keyed.size());
    for (Keyed& item : keyed) entries.push_back(std::move(item.entry));
    return entries;
}

}  // namespace galley::runtime
