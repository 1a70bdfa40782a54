// KHR_draco_mesh_compression.
#include <draco/compression/decode.h>
#include <draco/compression/point_cloud/point_cloud_decoder.h>
#include <draco/core/varint_decoding.h>
#include <draco/metadata/metadata_decoder.h>

#include <cstring>

#include "gltf/reader.hpp"

namespace galley::interchange::gltf {
namespace {

/// The faces plus the vertices that a stream's header claims, which Draco allocates for without asking. The layout is
/// that of the Draco bitstream specification, version 2.2.
Result<std::uint64_t> claimed_elements(draco::DecoderBuffer stream) {
    draco::DracoHeader header{};
    if (!draco::PointCloudDecoder::DecodeHeader(&stream, &header).ok()) {
        return fail(codes::model_malformed, "its data is not a Draco stream");
    }
    if (header.version_major != 2 || header.version_minor != 2 || header.encoder_type != draco::TRIANGULAR_MESH) {
        return fail(codes::model_unsupported, "its data is not a mesh in Draco's bitstream 2.2, which glTF asks for");
    }
    stream.set_bitstream_version(DRACO_BITSTREAM_VERSION(2, 2));
    draco::GeometryMetadata metadata;
    std::uint8_t traversal = 0;
    std::array<std::uint32_t, 2> counts{};
    if (((header.flags & METADATA_FLAG_MASK) != 0 &&
         !draco::MetadataDecoder().DecodeGeometryMetadata(&stream, &metadata)) ||
        (header.encoder_method == draco::MESH_EDGEBREAKER_ENCODING && !stream.Decode(&traversal)) ||
        !draco::DecodeVarint(&counts.front(), &stream) || !draco::DecodeVarint(&counts.back(), &stream)) {
        return fail(codes::model_malformed, "its Draco data is cut short");
    }
    return std::uint64_t{counts[0]} + counts[1];
}

std::unique_ptr<draco::Mesh> decode_mesh(const Json& extension, Reader& reader) {
    const SharedBytes bytes = reader.buffers.view(extension["bufferView"]).bytes;
    if (reader.context.failed()) return nullptr;
    draco::DecoderBuffer stream;
    stream.Init(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    constexpr std::uint64_t working_bytes_each = 24;
    if (!reader.context.reserve(extension, reader.context.take(extension, claimed_elements(stream)),
                                working_bytes_each)) {
        return nullptr;
    }
    auto mesh = draco::Decoder().DecodeMeshFromBuffer(&stream);
    if (mesh.ok()) return std::move(mesh).value();
    reader.context.malformed(extension, "its Draco data is damaged ({})", mesh.status().error_msg_string());
    return nullptr;
}

/// One value for each point, packed. Only `normalized` comes from the declared accessor, since exporters often leave
/// that one's count as it was before compression.
Accessor unpack_attribute(const draco::Mesh& mesh, const Json& id, const Accessor& declared, ImportContext& context) {
    const draco::PointAttribute* const attribute = mesh.GetAttributeByUniqueId(id.index(no_index));
    const draco::DataType type = attribute ? attribute->data_type() : draco::DT_INVALID;
    if ((type < draco::DT_INT8 || type > draco::DT_UINT32) && type != draco::DT_FLOAT32) {
        context.malformed(id, "the Draco data has no such attribute of a type that glTF allows");
        return declared;
    }
    Accessor accessor{
        .object = declared.object,
        .count = mesh.num_points(),
        .component = type == draco::DT_FLOAT32
                         ? Component::f32
                         : static_cast<Component>(std::to_underlying(Component::i8) + type - draco::DT_INT8),
        .width = attribute->num_components(),
        .normalized = declared.normalized};
    accessor.stride = accessor.width * size_of(accessor.component);
    if (!context.reserve(id, accessor.count, accessor.stride)) return declared;
    Bytes bytes(accessor.count * accessor.stride);
    for (std::uint32_t point = 0; point < accessor.count; ++point) {
        const draco::AttributeValueIndex value = attribute->mapped_index(draco::PointIndex(point));
        if (value.value() >= attribute->size()) {
            context.malformed(id, "the Draco data has no value for vertex {}", point);
            return declared;
        }
        std::memcpy(&bytes[point * accessor.stride], attribute->GetAddress(value), accessor.stride);
    }
    accessor.bytes = SharedBytes(std::move(bytes));
    return accessor;
}

}  // namespace

DracoMesh decode_draco(const Json& extension, const Json& attributes, Reader& reader) {
    const std::unique_ptr<draco::Mesh> mesh = decode_mesh(extension, reader);
    if (!mesh) return {};
    DracoMesh result;
    result.indices.reserve(std::size_t{3} * mesh->num_faces());
    for (draco::FaceIndex face(0); face < mesh->num_faces(); ++face) {
        for (const draco::PointIndex point : mesh->face(face)) result.indices.push_back(point.value());
    }
    for (const auto& [name, id] : extension["attributes"].required().members()) {
        const Json reference = attributes[name];
        if (const Accessor* declared = reference ? reader.accessors.find(reference) : nullptr) {
            result.attributes.emplace(name, unpack_attribute(*mesh, id, *declared, reader.context));
        }
    }
    return result;
}

}  // namespace galley::interchange::gltf
