// Scene and prefab files, which have one format. In memory a file is its cooked form, so a source and a cooked scene
// load by the same code. Nothing here needs a server, or knows any component.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>

#include "galley/core/error.hpp"
#include "galley/format/scene.hpp"

namespace galley::scene {

inline constexpr auto file_extensions = std::to_array<std::string_view>({".gscene", ".gprefab"});

/// The version that this release writes, and the newest that it reads.
inline constexpr int file_version = 1;

/// The same bytes whatever the order of keys, the spelling of numbers, the white space or a byte-order mark.
[[nodiscard]] Result<format::Scene> parse(std::string_view json);

/// The canonical text: keys and entities sorted, a field on each line. Fails if a string is not UTF-8.
[[nodiscard]] Result<std::string> to_json(const format::Scene& file);

[[nodiscard]] Result<format::Scene> read_scene_file(const std::filesystem::path& path);

/// Replaces the file in one step, and flushes it to the disk. A failure leaves the old one.
[[nodiscard]] Result<> write_scene_file(const std::filesystem::path& path, const format::Scene& file);

}  // namespace galley::scene
