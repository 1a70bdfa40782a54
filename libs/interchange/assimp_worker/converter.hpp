// Turns Assimp's scene into a source model. src/classic/classic_model.hpp says why this is a program of its own.
#pragma once

#include <assimp/scene.h>

#include <array>
#include <map>
#include <string>
#include <vector>

#include <glm/gtc/quaternion.hpp>

#include "blend_channels.hpp"
#include "classic/classic_model.hpp"

namespace galley::interchange::classic {

/// The change from a file's axes and units to Galley's. It is applied to the data, and not left on a root node, so that
/// a mesh or a clip is in metres when used by itself.
struct Space {
    /// A signed permutation.
    glm::mat3 axes{1.0f};
    float metres_per_unit = 1;

    [[nodiscard]] bool mirrors() const { return glm::dot(glm::cross(axes[0], axes[1]), axes[2]) < 0; }
    [[nodiscard]] glm::vec3 direction(const aiVector3D& from) const { return axes * glm::vec3(from.x, from.y, from.z); }
    [[nodiscard]] glm::vec3 position(const aiVector3D& from) const { return direction(from) * metres_per_unit; }
    [[nodiscard]] glm::dvec3 position(const glm::dvec3& from) const {
        return glm::dmat3(axes) * from * double{metres_per_unit};
    }
    [[nodiscard]] glm::dvec3 scale(const glm::dvec3& from) const {
        return (glm::dmat3(axes) * from) * glm::dvec3(axes * glm::vec3(1.0f));
    }
    /// As xyzw.
    [[nodiscard]] glm::dvec4 rotation(const glm::dquat& from) const {
        return {glm::dmat3(axes) * glm::dvec3(from.x, from.y, from.z) * (mirrors() ? -1.0 : 1.0), from.w};
    }
    [[nodiscard]] glm::mat4 matrix(const aiMatrix4x4& from) const;
};

/// The node that a Model of an FBX file became.
struct FbxNode {
    const FbxObject* model = nullptr;
    std::uint32_t index = 0;
    /// The nodes that hold its translation, rotation and scale: itself, unless it has pivots.
    std::array<std::uint32_t, 3> carriers{};
    /// Its parent, if it does not take on that one's scale, as Maya's joints do not.
    const FbxObject* unscaled_by = nullptr;
    /// Whether that has been reported to fail.
    mutable bool is_sheared = false;
    /// Whose shapes are its mesh's morph targets.
    std::vector<BlendChannel> channels{};

    [[nodiscard]] std::uint32_t carrier_of(AnimatedProperty property) const {
        return carriers[std::to_underlying(property)];
    }
};

struct Converter {
    /// The node of this name; `no_index`, with a warning, if there is none.
    [[nodiscard]] std::uint32_t node_named(std::string_view name, Place place) const;

    /// What undoes a parent's scale in its child's own. Only an even scale can be undone so, and any other is reported.
    [[nodiscard]] glm::dvec3 undoing(const glm::dvec3& parent_scale, const FbxNode& child) const;

    /// Fails the import if any is not.
    void require_finite(std::span<const float> values, Place place) const;
    template <class T>
    void require_finite(const std::vector<T>& values, Place place) const {
        require_finite({reinterpret_cast<const float*>(values.data()), std::span(values).size_bytes() / sizeof(float)},
                       place);
    }

    const aiScene& scene;
    Format format;
    ImportContext& context;
    /// Null for OBJ.
    const FbxFile* fbx = nullptr;
    Space space{};
    SourceModel model{};
    /// Assimp's node for each of the model's, or null for one that was added.
    std::vector<const aiNode*> sources{};
    std::multimap<std::string_view, std::uint32_t> nodes_by_name{};
    /// By their index.
    std::map<std::uint32_t, FbxNode> fbx_nodes{};
    /// For each of Assimp's materials; `no_index` for the one that it makes up.
    std::vector<std::uint32_t> material_indices{};
};

[[nodiscard]] inline std::string_view view(const aiString& text) {
    return {text.data, text.length};
}

// The stages, in order.
void convert_nodes(Converter& converter);
[[nodiscard]] std::vector<Material> convert_materials(Converter& converter);
void convert_meshes(Converter& converter);
void convert_clips(Converter& converter);
void convert_lights_and_cameras(Converter& converter);

/// Assimp spells out an FBX node's pivots and pre-rotation as a chain of extra nodes, each named after the node, then
/// this, then the part that it holds.
inline constexpr std::string_view pivot_mark = "_$AssimpFbx$_";

/// Merges each of those into its child wherever that is exact in every clip, so that a skeleton has the joints its
/// artist made.
void merge_pivot_nodes(SourceModel& model);

}  // namespace galley::interchange::classic
