#pragma once

#include <filesystem>

namespace galley::example {

/// Writes NAME_color.jpg, NAME_normal.jpg and NAME_orm.jpg for oak, brick, metal and cloth. They all tile.
void write_textures(const std::filesystem::path& folder);

}  // namespace galley::example
