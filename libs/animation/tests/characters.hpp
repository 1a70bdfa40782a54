// The corpus's animated characters, for the tests and the benchmarks.
#pragma once

#include <array>
#include <string_view>

#include "fixtures.hpp"
#include "galley/interchange/import.hpp"
#include "galley/testing/folders.hpp"

namespace galley::animation::fixtures {

inline constexpr std::array<std::string_view, 3> character_files = {
    "Fox/glTF/Fox.gltf", "CesiumMan/glTF-Binary/CesiumMan.glb", "Mannequiny/mannequiny.glb"};

struct Character {
    interchange::SourceModel model;
    std::vector<NodeReach> reach;

    explicit Character(std::string_view file) {
        Diagnostics diagnostics;
        model = testing::must(interchange::import_model(testing::corpus() / "models" / file, diagnostics));
        std::vector<std::vector<const Primitive*>> meshes;
        for (const interchange::SourceMesh& mesh : model.meshes) {
            meshes.emplace_back();
            for (const interchange::SourcePrimitive& primitive : mesh.primitives) {
                meshes.back().push_back(&primitive.geometry);
            }
        }
        reach = measure_reach(model.nodes, model.skins, meshes);
    }
};

}  // namespace galley::animation::fixtures
