// Reads glTF 2.0, FBX, OBJ and LUSCN files into a source model. docs/importing.md says what is kept and what is
// converted.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "galley/core/diagnostics.hpp"
#include "galley/core/error.hpp"
#include "galley/interchange/source_files.hpp"
#include "galley/interchange/source_model.hpp"

namespace galley::interchange {

/// As `extension_of` spells them.
inline constexpr std::array<std::string_view, 5> model_extensions = {".gltf", ".glb", ".fbx", ".obj", ".luscn"};

/// Whether a file's extension is a model's, in any case.
[[nodiscard]] bool is_model_name(std::string_view name);

/// Checked before memory is taken. Each field's name is its key under `[limits]` in galley.toml.
struct ImportLimits {
    /// All that one model's geometry, animation and converted images take once decoded.
    std::uint64_t model_bytes = std::uint64_t{4} << 30;
    /// How many times larger than its files a model may become once decoded. The first 256 MiB are free.
    std::uint64_t model_expansion = 1024;
    /// Arrays and objects inside one another in JSON.
    std::uint64_t json_nesting = 256;
    /// Entries of any one list: nodes, meshes, accessors, materials and so on.
    std::uint64_t model_objects = 4'000'000;
    /// Processor time that Assimp may take on each 16 MiB of an FBX or OBJ file.
    std::uint64_t assimp_seconds = 20;
    /// Multiplies each of the limits that a LUSCN file's version sets.
    std::uint64_t luscn_factor = 1;

    friend bool operator==(const ImportLimits&, const ImportLimits&) = default;
};

/// Imports the file that `files` knows as `name`. Every access goes through `files`. Image files are located but not
/// read, unless a material has to be converted texel by texel.
///
/// Errors and diagnostics give the place in the file, such as `/meshes/0/primitives/2`, but never the model's own name:
/// the caller adds that. Repeated diagnostics are folded into one.
[[nodiscard]] Result<SourceModel> import_model(std::string_view name, SourceFiles& files, const ImportLimits& limits,
                                               Diagnostics& diagnostics);

/// Imports a file whose own folder is the source root, so the names of image files are relative to that folder.
/// Errors and diagnostics name the file.
[[nodiscard]] Result<SourceModel> import_model(const std::filesystem::path& path, Diagnostics& diagnostics);

}  // namespace galley::interchange
