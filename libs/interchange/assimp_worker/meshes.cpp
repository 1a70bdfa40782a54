// Assimp gives a node one mesh for each material. Here they become the primitives of one mesh, with one skin.
#include <algorithm>
#include <cmath>

#include "converter.hpp"
#include "finish_model.hpp"

namespace galley::interchange::classic {
namespace {

template <class From, class Convert>
auto stream(const From* values, std::size_t count, Convert convert) {
    std::vector<std::invoke_result_t<Convert, const From&>> result(values ? count : 0);
    std::transform(values, values + result.size(), result.begin(), convert);
    return result;
}

/// Assimp writes "channel.shape", and most exporters give the two the same name.
std::string target_name(std::string_view name) {
    const std::size_t half = name.size() / 2;
    const bool doubled = name.size() % 2 == 1 && name[half] == '.' && name.substr(0, half) == name.substr(half + 1);
    return utf8_name(doubled ? name.substr(0, half) : name);
}

class MeshBuilder {
public:
    MeshBuilder(std::uint32_t node, Converter& converter)
        : converter_(converter), context_(converter.context), space_(converter.space), node_(node) {}

    /// Adds the mesh and its skin to the model, and to the node.
    void build(std::span<const unsigned> parts) {
        const auto part_at = [&](unsigned index) -> const aiMesh& { return *converter_.scene.mMeshes[index]; };
        const aiMesh& first = part_at(parts.front());
        mesh_.name = skin_.name = utf8_name(view(first.mName));
        place_ = named("mesh", mesh_.name);
        for (const aiAnimMesh* target : std::span(first.mAnimMeshes, first.mNumAnimMeshes)) {
            mesh_.morph_target_names.push_back(target_name(view(target->mName)));
        }
        const bool skinned = std::ranges::any_of(parts, [&](unsigned index) { return part_at(index).HasBones(); });
        for (const unsigned index : parts) add_part(part_at(index), skinned);
        if (mesh_.primitives.empty()) return;

        SourceModel& model = converter_.model;
        Node& node = model.nodes[node_];
        node.mesh = static_cast<std::uint32_t>(model.meshes.size());
        model.meshes.push_back(std::move(mesh_));
        if (!skinned) return;
        converter_.require_finite(skin_.inverse_bind_matrices, place_);
        node.skin = static_cast<std::uint32_t>(model.skins.size());
        model.skins.push_back(std::move(skin_));
    }

private:
    void add_part(const aiMesh& source, bool skinned) {
        const std::uint64_t vertex_bytes =
            48 + 8 * source.GetNumUVChannels() + std::uint64_t{24} * mesh_.morph_target_names.size();
        if (!context_.reserve(place_, source.mNumVertices, vertex_bytes)) return;
        Primitive vertices = read_vertices(source);
        read_targets(source, vertices);
        if (skinned) read_influences(source, vertices);

        std::array<std::vector<std::uint32_t>, 3> lists = read_faces(source);
        for (const Topology topology : {Topology::triangles, Topology::lines, Topology::points}) {
            std::vector<std::uint32_t>& indices = lists[std::to_underlying(topology)];
            if (indices.empty()) continue;
            SourcePrimitive& part =
                mesh_.primitives.emplace_back(vertices, converter_.material_indices.at(source.mMaterialIndex));
            part.geometry.topology = topology;
            part.geometry.indices = std::move(indices);
        }
    }

    /// In the order of Topology.
    std::array<std::vector<std::uint32_t>, 3> read_faces(const aiMesh& source) {
        std::array<std::vector<std::uint32_t>, 3> lists;
        for (const aiFace& face : std::span(source.mFaces, source.mNumFaces)) {
            const std::span corners(face.mIndices, face.mNumIndices);
            if (corners.empty() || corners.size() > 3 || std::ranges::max(corners) >= source.mNumVertices) {
                context_.malformed(place_, "it has a face with impossible corners");
                return {};
            }
            std::vector<std::uint32_t>& list = lists[3 - corners.size()];
            list.append_range(corners);
            if (corners.size() == 3 && space_.mirrors()) std::swap(list.back(), list[list.size() - 2]);
        }
        // An OBJ file with vertices alone is a point cloud.
        for (std::uint32_t vertex = 0; source.mNumFaces == 0 && vertex < source.mNumVertices; ++vertex) {
            lists.back().push_back(vertex);
        }
        return lists;
    }

    Primitive read_vertices(const aiMesh& source) {
        const std::size_t count = source.mNumVertices;
        Primitive primitive{
            .positions = stream(source.mVertices, count, [&](const aiVector3D& v) { return space_.position(v); }),
            .normals = stream(source.mNormals, count, [&](const aiVector3D& v) { return space_.direction(v); }),
            .colors =
                stream(source.mColors[0], count, [](const aiColor4D& c) { return glm::vec4(c.r, c.g, c.b, c.a); })};
        converter_.require_finite(primitive.positions, place_);
        for (unsigned set = 0; source.HasTextureCoords(set); ++set) {
            primitive.uv_sets.push_back(
                stream(source.mTextureCoords[set], count, [](const aiVector3D& v) { return glm::vec2(v.x, 1 - v.y); }));
            repair(primitive.uv_sets.back());
        }
        for (std::size_t i = 0; source.HasNormals() && source.HasTangentsAndBitangents() && i < count; ++i) {
            const glm::vec3 tangent = space_.direction(source.mTangents[i]);
            const float side =
                glm::dot(glm::cross(primitive.normals[i], tangent), space_.direction(source.mBitangents[i]));
            primitive.tangents.emplace_back(tangent, side < 0 ? -1 : 1);
        }
        repair(primitive.normals);
        repair(primitive.tangents);
        repair(primitive.colors);
        for (glm::vec4& color : primitive.colors) color = glm::clamp(color, 0.0f, 1.0f);
        if (source.GetNumColorChannels() > 1) {
            context_.warn(codes::model_dropped, place_, "only its first set of vertex colours was kept");
        }
        return primitive;
    }

    template <class Vector>
    void repair(std::vector<Vector>& values) {
        if (replace_non_finite({reinterpret_cast<float*>(values.data()), values.size() * Vector::length()})) {
            context_.warn(codes::model_repaired, place_, "NaNs and infinities became 0");
        }
    }

    /// Assimp gives whole shapes, where a target holds differences.
    void read_targets(const aiMesh& source, Primitive& primitive) {
        if (source.mNumAnimMeshes != mesh_.morph_target_names.size()) {
            context_.fail(codes::model_unsupported, place_, "its node has several meshes with different blend shapes");
        }
        for (const aiAnimMesh* shape : std::span(source.mAnimMeshes, source.mNumAnimMeshes)) {
            MorphTarget& target = primitive.morph_targets.emplace_back();
            const std::size_t count = std::min(shape->mNumVertices, source.mNumVertices);
            target.positions.resize(source.mNumVertices);
            for (std::size_t i = 0; shape->mVertices && i < count; ++i) {
                target.positions[i] = space_.position(shape->mVertices[i] - source.mVertices[i]);
            }
            converter_.require_finite(target.positions, place_);
            if (!shape->mNormals || !source.mNormals) continue;
            target.normals.resize(source.mNumVertices);
            for (std::size_t i = 0; i < count; ++i) {
                target.normals[i] = space_.direction(shape->mNormals[i] - source.mNormals[i]);
            }
            repair(target.normals);
        }
    }

    std::uint16_t joint_for(std::uint32_t node, const glm::mat4& inverse_bind_matrix) {
        const auto [entry, is_new] = joints_by_node_.try_emplace(node, skin_.joints.size());
        if (is_new) {
            skin_.joints.push_back(node);
            skin_.inverse_bind_matrices.push_back(inverse_bind_matrix);
        }
        if (entry->second > 0xffff) context_.fail(codes::model_unsupported, place_, "it has over 65,536 joints");
        return static_cast<std::uint16_t>(entry->second);
    }

    void read_influences(const aiMesh& source, Primitive& primitive) {
        struct Influence {
            std::uint32_t vertex;
            std::uint16_t joint;
            float weight;
        };
        std::vector<Influence> influences;
        std::vector<std::uint32_t> counts(source.mNumVertices);
        for (const aiBone* bone : std::span(source.mBones, source.mNumBones)) {
            const std::uint32_t node = converter_.node_named(view(bone->mName), place_);
            if (node == no_index) continue;
            const std::uint16_t joint = joint_for(node, space_.matrix(bone->mOffsetMatrix));
            for (const aiVertexWeight& weight : std::span(bone->mWeights, bone->mNumWeights)) {
                if (weight.mWeight == 0) continue;
                ++counts.at(weight.mVertexId);
                influences.push_back({.vertex = weight.mVertexId, .joint = joint, .weight = weight.mWeight});
            }
        }
        std::uint32_t most = 1;
        for (std::uint32_t vertex = 0; vertex < counts.size(); ++vertex) {
            most = std::max(most, counts[vertex]);
            // In FBX a vertex that no bone holds stays with its mesh's node.
            if (std::exchange(counts[vertex], 0) == 0) {
                influences.push_back({.vertex = vertex, .joint = joint_for(node_, glm::mat4(1.0f)), .weight = 1});
            }
        }
        primitive.influences = (most + 3) / 4 * 4;
        if (!context_.reserve(place_, counts.size(), std::uint64_t{6} * primitive.influences)) return;
        primitive.joints.resize(counts.size() * primitive.influences);
        primitive.weights.resize(primitive.joints.size());
        for (const Influence& influence : influences) {
            const std::size_t slot = std::size_t{influence.vertex} * primitive.influences + counts[influence.vertex]++;
            primitive.joints[slot] = influence.joint;
            primitive.weights[slot] = influence.weight;
        }
        converter_.require_finite(primitive.weights, place_);
    }

    Converter& converter_;
    ImportContext& context_;
    const Space& space_;
    std::uint32_t node_;
    std::string place_;
    SourceMesh mesh_;
    Skin skin_;
    std::map<std::uint32_t, std::size_t> joints_by_node_;
};

/// Gives a node with a mesh its morph weights at rest, and the channels that drive them.
void bind_blend_channels(std::uint32_t index, Converter& converter) {
    Node& node = converter.model.nodes[index];
    const SourceMesh& mesh = converter.model.meshes[node.mesh];
    node.morph_weights.resize(mesh.morph_target_names.size());
    const auto source = converter.fbx_nodes.find(index);
    if (node.morph_weights.empty() || source == converter.fbx_nodes.end()) return;
    std::vector<BlendChannel> channels = blend_channels_of(*source->second.model);
    std::vector<double> weights;
    for (const BlendChannel& channel : channels) channel.add_weights(channel.rest_percent(), weights);
    const std::string place = named("mesh", mesh.name);
    if (weights.size() != node.morph_weights.size()) {
        converter.context.malformed(place, "only {} of its {} blend shapes can be read", node.morph_weights.size(),
                                    weights.size());
        return;
    }
    std::ranges::transform(weights, node.morph_weights.begin(),
                           [](double weight) { return static_cast<float>(weight); });
    converter.require_finite(node.morph_weights, place);
    source->second.channels = std::move(channels);
}

}  // namespace

void convert_meshes(Converter& converter) {
    std::map<std::vector<unsigned>, std::uint32_t> first_users;
    for (std::uint32_t index = 0; index < converter.sources.size() && !converter.context.failed(); ++index) {
        const aiNode* const source = converter.sources[index];
        if (source == nullptr || source->mNumMeshes == 0) continue;
        const auto [entry, is_new] =
            first_users.try_emplace({source->mMeshes, source->mMeshes + source->mNumMeshes}, index);
        if (is_new) MeshBuilder(index, converter).build(entry->first);
        const Node& first = converter.model.nodes[entry->second];
        Node& node = converter.model.nodes[index];
        node.mesh = first.mesh;
        node.skin = first.skin;
        if (node.mesh != no_index) bind_blend_channels(index, converter);
    }
}

}  // namespace galley::interchange::classic
