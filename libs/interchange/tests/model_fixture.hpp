// What the tests of the model importers share.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "galley/core/codes.hpp"
#include "galley/core/file.hpp"
#include "galley/interchange/codes.hpp"
#include "galley/interchange/import.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/gltf_builder.hpp"

namespace galley::interchange {

using testing::failed_with;
using testing::GltfBuilder;
using testing::Json;
using testing::must;
using testing::unit_quad;

inline ::testing::AssertionResult near(const glm::vec3& a, const glm::vec3& b, float tolerance = 1e-4f) {
    return ::testing::AssertionResult(glm::distance(a, b) <= tolerance)
           << formatted("({}, {}, {}) and ({}, {}, {})", a.x, a.y, a.z, b.x, b.y, b.z);
}

inline ::testing::AssertionResult near(const Aabb& a, const Aabb& b, float tolerance = 1e-4f) {
    return near(a.min, b.min, tolerance) ? near(a.max, b.max, tolerance) : near(a.min, b.min, tolerance);
}

/// The RGBA texels of an embedded map of the first material.
std::vector<std::uint8_t> texels_of(const SourceModel& model, MapSlot slot);

/// Imports files from a scratch folder, and records what the importer reads.
class ModelTest : public ::testing::Test, private SourceFiles {
protected:
    Result<SourceModel> load(std::string_view name);
    /// Loads these bytes, or `gltf`, as the file model.glb.
    Result<SourceModel> load_glb(std::span<const std::byte> file);
    Result<SourceModel> load() { return load_glb(gltf.glb()); }

    /// Whether the last load gave this warning or note, with `part` in its message.
    [[nodiscard]] ::testing::AssertionResult reported(std::string_view code, std::string_view part) const;

    testing::TempFolder folder;
    GltfBuilder gltf;
    ImportLimits limits;
    Diagnostics diagnostics;
    std::vector<std::string> files_read;

private:
    Result<std::string> locate(std::string_view name) override;
    Result<SharedBytes> read(std::string_view located) override;

    /// Kept in memory, since tests load thousands.
    SharedBytes glb_;
};

/// Of its first triangle.
inline glm::vec3 face_direction(const Primitive& primitive) {
    const auto corner = [&](int i) { return primitive.positions.at(primitive.indices.at(i)); };
    return glm::normalize(glm::cross(corner(1) - corner(0), corner(2) - corner(0)));
}

}  // namespace galley::interchange
