// Scenes and prefabs. A cooked one depends on its source's bytes alone, and keeps its references as they were written.
// Which assets those mean depends on the whole project, so every cook works that out again.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kitchen.hpp"
#include "sources.hpp"

namespace galley::cook {

[[nodiscard]] std::optional<Scheduler::Job> plan_scene(Kitchen& kitchen, const Source& source, Part& part);

/// Once it is known which other sources fail: fails the scenes whose instances go round in a circle, gives the others
/// the assets that they use, and warns of those that are missing.
void link_scenes(std::span<Source> sources, const Products& products, Diagnostics& diagnostics);

/// Outside a project, the folder that a scene's names start from: of its own and those above it, up to `limit`, the
/// nearest that has the most of them.
[[nodiscard]] std::filesystem::path guess_source_folder(const std::filesystem::path& scene_file,
                                                        const std::filesystem::path& limit);

/// The scene at `path`, then the sources that it reaches.
[[nodiscard]] std::vector<std::string> sources_reached(const std::filesystem::path& source_folder, std::string path);

}  // namespace galley::cook
