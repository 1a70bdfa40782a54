// Reads FBX and OBJ files: see classic_model.hpp.
#pragma once

#include "classic/classic_model.hpp"

namespace galley::interchange::classic {

/// The result is ready for `finish_model`, unless the import has failed.
[[nodiscard]] SourceModel read(const SharedBytes& file, Format format, ImportContext& context);

/// The same OBJ file with each statement that Assimp reads on a line of its own, in one spelling, and with every number
/// and index checked. It names no material library: Assimp would read the OBJ file again in place of each.
[[nodiscard]] std::string tidy_obj(std::string_view text, ImportContext& context);

/// Fills in `materials`, by their names, from the libraries that an OBJ file lists. Assimp's own reading of these
/// loses texture scales and offsets, and every library on a line but the first.
void read_material_libraries(std::string_view obj_text, std::vector<Material>& materials, ImportContext& context);

/// Adds the materials to `model`, with their images.
void convert_materials(const std::vector<Material>& materials, SourceModel& model, ImportContext& context);

/// A file that a model names. These formats often hold a path on the artist's machine, so the file's name is tried
/// beside the model too. Nothing if there is no such file; a path that is refused fails the import.
[[nodiscard]] std::optional<std::string> find_file(std::string_view path, Place place, ImportContext& context);

}  // namespace galley::interchange::classic
