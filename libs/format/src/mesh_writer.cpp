#include <utility>

#include "mesh_record.hpp"

namespace galley::format {
namespace {

class MeshWriter {
public:
    void add(const MeshPrimitive& primitive) {
        std::vector<fb::MeshLevel> levels;
        levels.reserve(primitive.levels.size());
        for (const MeshLevel& level : primitive.levels) {
            levels.emplace_back(level.first_index, level.index_count, level.vertex_count, level.error);
        }
        std::vector<fb::JointBounds> joints;
        joints.reserve(primitive.joint_bounds.size());
        for (const JointBounds& joint : primitive.joint_bounds) joints.emplace_back(joint.joint, stored(joint.box));
        std::vector<fb::Aabb> extents;
        extents.reserve(primitive.morphs.extents.size());
        for (const Aabb& extent : primitive.morphs.extents) extents.push_back(stored(extent));

        // One statement each: the order of a call's arguments is the compiler's choice, and this is the file's.
        const auto indices = add(primitive.indices);
        const auto positions = add(primitive.positions);
        const auto normals = add(primitive.normals);
        const auto tangents = add(primitive.tangents);
        std::vector<flatbuffers::Offset<fb::MeshStream>> uv_sets;
        uv_sets.reserve(primitive.uv_sets.size());
        for (const Stream& set : primitive.uv_sets) uv_sets.push_back(add(set));
        const auto colors = add(primitive.colors);
        const auto influences = add(primitive.influences);
        const auto starts = add(primitive.morphs.starts);
        const auto targets = add(primitive.morphs.targets);
        const auto position_deltas = add(primitive.morphs.positions);
        const auto normal_deltas = add(primitive.morphs.normals);
        const auto tangent_deltas = add(primitive.morphs.tangents);

        const fb::Aabb bounds = stored(primitive.bounds);
        primitives_.push_back(fb::CreateMeshPrimitiveDirect(
            builder_, static_cast<fb::MeshTopology>(primitive.topology), primitive.vertex_count, &bounds, &levels,
            &joints, &extents, indices, positions, normals, tangents, &uv_sets, colors, influences, starts, targets,
            position_deltas, normal_deltas, tangent_deltas));
    }

    Bytes finish() {
        // The streams go straight into the file, since they may be gigabytes.
        static_assert(stream_alignment == record_alignment);
        const auto root = fb::CreateMeshDirect(builder_, mesh_type.version, data_size_, &primitives_);
        Bytes file = finish_record(builder_, root, mesh_type, {});
        if (data_size_ == 0) return file;
        file.reserve(padded(file.size()) + data_size_);
        file.resize(padded(file.size()));
        for (const auto stream : streams_) {
            file.append_range(stream);
            file.resize(padded(file.size()));
        }
        return file;
    }

private:
    flatbuffers::Offset<fb::MeshStream> add(const Stream& stream) {
        if (stream.empty()) return {};
        const fb::Vec4 origin = stored(stream.origin);
        const std::uint64_t offset = std::exchange(data_size_, data_size_ + padded(stream.bytes.size()));
        streams_.push_back(stream.bytes);
        return fb::CreateMeshStream(builder_, static_cast<fb::StreamEncoding>(stream.encoding), stream.components,
                                    offset, stream.bytes.size(), stream.origin == glm::vec4(0.0f) ? nullptr : &origin,
                                    stream.step, stream.error);
    }

    flatbuffers::FlatBufferBuilder builder_;
    std::vector<flatbuffers::Offset<fb::MeshPrimitive>> primitives_;
    std::vector<std::span<const std::byte>> streams_;
    std::uint64_t data_size_ = 0;
};

}  // namespace

Bytes write_mesh(std::span<const MeshPrimitive> primitives) {
    MeshWriter writer;
    for (const MeshPrimitive& primitive : primitives) writer.add(primitive);
    return writer.finish();
}

}  // namespace galley::format
