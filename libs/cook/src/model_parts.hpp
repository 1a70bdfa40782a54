// Divides an imported model into assets: their names and ids, and the records that tie them together.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "galley/format/material.hpp"
#include "galley/format/model.hpp"
#include "galley/geometry/cook_mesh.hpp"
#include "galley/interchange/source_model.hpp"
#include "state.hpp"

namespace galley::cook {

/// One image, cooked for one use.
struct TextureVariant {
    std::string name{};
    std::uint32_t image = 0;
    TextureUse use{};
};

/// Names are as Part::name. The lists of names follow the model's own.
struct ModelParts {
    std::vector<std::string> mesh_names{};
    std::vector<std::string> material_names{};
    std::vector<std::string> clip_names{};
    std::vector<TextureVariant> textures{};
    std::vector<format::Material> materials{};
    format::ModelDescription description{};
};

/// What a material needs of its base colour's alpha.
[[nodiscard]] TextureUse base_color_use(const MaterialParameters& parameters);

/// A part is named by its own name, so that a reference to it survives the model being exported again in another
/// order; by its position only if it has none.
[[nodiscard]] ModelParts divide(const interchange::SourceModel& model, AssetId id, Diagnostics& diagnostics);

/// A mesh's primitives, each with the UV set that its materials need tangents on.
[[nodiscard]] std::vector<geometry::MeshPart> mesh_parts(const interchange::SourceModel& model,
                                                         const interchange::SourceMesh& mesh);

}  // namespace galley::cook
