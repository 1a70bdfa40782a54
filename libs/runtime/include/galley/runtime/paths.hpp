// Between the paths of source files and the names of assets, for editors and asset browsers.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "galley/core/error.hpp"
#include "galley/format/asset_kind.hpp"

namespace galley::runtime {

class AssetPaths {
public:
    /// With no project root, absolute paths name nothing.
    AssetPaths() = default;

    /// `project_root` is the folder that was cooked; it need not exist. `shader_root` is a folder inside it, given
    /// absolutely or relative to it.
    [[nodiscard]] static Result<AssetPaths> create(const std::filesystem::path& project_root,
                                                   const std::filesystem::path& shader_root = {});

    /// The one name for all spellings of a file: absolute, through a link to the project, or relative with `.` and
    /// `..`. A `#part` at the end is kept. A relative path starts at the project root; a shader's starts at the shader
    /// root, unless it begins with that folder's name. Fails with asset_outside_project.
    [[nodiscard]] Result<std::string> name_of(std::string_view path, AssetKind kind = AssetKind::raw) const;

    /// The source file of an asset, or of the model that it is a part of. Absolute if there is a project root.
    [[nodiscard]] std::filesystem::path path_of(std::string_view name) const;

    [[nodiscard]] const std::filesystem::path& project_root() const { return project_root_; }
    [[nodiscard]] std::filesystem::path shader_root() const { return project_root_ / shader_folder_; }

private:
    [[nodiscard]] Result<std::string> relative_to_project(const std::filesystem::path& path) const;

    std::filesystem::path project_root_;
    /// Relative to the project root; empty if it is the root itself.
    std::string shader_folder_;
};

struct FolderEntry {
    std::string name;
    /// Zero for a folder.
    std::uint64_t size = 0;
    /// Since 1970.
    std::int64_t modified_ns = 0;
    bool is_folder = false;
};

/// Folders and then files, each by name whatever its case. If there are `extensions` (".png" or "PNG"), only files
/// with one of them are listed, and every folder. A link counts as what it leads to, or as a file if that is nothing.
[[nodiscard]] Result<std::vector<FolderEntry>> list_folder(const std::filesystem::path& folder,
                                                           std::span<const std::string_view> extensions = {});

}  // namespace galley::runtime
