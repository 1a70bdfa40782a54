// A project is a source folder with a galley.ids. Only in one do assets keep their ids when their files move.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "galley/core/error.hpp"

namespace galley::cook {

/// Creates whichever of galley.ids and galley.toml the folder lacks, and gives their names.
[[nodiscard]] Result<std::vector<std::string>> init_project(const std::filesystem::path& folder);

/// Moves a file or a folder inside its project, as `mv` does but never over another file, and pins the id of each
/// source in it. Gives the number of sources.
[[nodiscard]] Result<std::size_t> move_sources(const std::filesystem::path& from, const std::filesystem::path& to);

/// Only pins, for a file or a folder that was `from` and is now exactly `to`.
[[nodiscard]] Result<std::size_t> record_move(const std::filesystem::path& from, const std::filesystem::path& to);

/// The nearest folder, from `folder` upward, that has a galley.ids or a galley.toml; empty if there is none.
[[nodiscard]] std::filesystem::path find_source_folder(const std::filesystem::path& folder);

}  // namespace galley::cook
