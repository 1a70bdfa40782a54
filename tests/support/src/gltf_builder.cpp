#include "galley/testing/gltf_builder.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <glm/ext/vector_uint4_sized.hpp>

#include "galley/core/text.hpp"

namespace galley::testing {
namespace {

std::uint32_t append(Json& list, Json object) {
    list.push_back(std::move(object));
    return static_cast<std::uint32_t>(list.size() - 1);
}

void append(Bytes& file, std::span<const std::byte> bytes, char padding) {
    file.insert(file.end(), bytes.begin(), bytes.end());
    file.resize((file.size() + 3) / 4 * 4, static_cast<std::byte>(padding));
}

void append_chunk(Bytes& file, std::string_view type, std::span<const std::byte> bytes, char padding) {
    const auto size = static_cast<std::uint32_t>((bytes.size() + 3) / 4 * 4);
    append(file, std::as_bytes(std::span(&size, 1)), 0);
    append(file, as_bytes(type), 0);
    append(file, bytes, padding);
}

/// The `min` and `max` that glTF asks of positions.
Json range_of(const std::vector<glm::vec3>& points) {
    Aabb box;
    for (const glm::vec3& point : points) box.include(point);
    return {{"min", {box.min.x, box.min.y, box.min.z}}, {"max", {box.max.x, box.max.y, box.max.z}}};
}

/// Four of each vertex's influences, from the `first`.
template <class Vector, class T>
std::vector<Vector> influence_set(const std::vector<T>& all, std::size_t influences, std::size_t first) {
    std::vector<Vector> set;
    for (std::size_t i = first; i < all.size(); i += influences) {
        set.emplace_back(all[i], all[i + 1], all[i + 2], all[i + 3]);
    }
    return set;
}

}  // namespace

Primitive unit_quad() {
    return {.indices = {0, 1, 2, 0, 2, 3},
            .positions = {{-0.5, -0.5, 0}, {0.5, -0.5, 0}, {0.5, 0.5, 0}, {-0.5, 0.5, 0}},
            .normals = std::vector(4, glm::vec3(0, 0, 1)),
            .uv_sets = {{{0, 1}, {1, 1}, {1, 0}, {0, 0}}}};
}

std::string data_uri(std::span<const std::byte> bytes) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string uri = "data:application/octet-stream;base64,";
    for (std::size_t first = 0; first < bytes.size(); first += 3) {
        const std::size_t count = std::min<std::size_t>(3, bytes.size() - first);
        unsigned group = 0;
        for (std::size_t i = 0; i < count; ++i) group |= std::to_integer<unsigned>(bytes[first + i]) << (16 - 8 * i);
        for (std::size_t i = 0; i < 4; ++i) uri += i <= count ? digits[(group >> (18 - 6 * i)) & 63] : '=';
    }
    return uri;
}

GltfBuilder::GltfBuilder() : json({{"asset", {{"version", "2.0"}}}}) {}

std::uint32_t GltfBuilder::add(std::string_view list, Json object) {
    return append(json[list], std::move(object));
}

void GltfBuilder::use_extension(std::string_view name, bool required) {
    const auto list_in = [&](Json& list) {
        if (std::ranges::count(list, Json(name)) == 0) list.push_back(name);
    };
    list_in(json["extensionsUsed"]);
    if (required) list_in(json["extensionsRequired"]);
}

std::uint32_t GltfBuilder::add_view(std::span<const std::byte> bytes) {
    const std::size_t offset = buffer.size();
    append(buffer, bytes, 0);
    return add("bufferViews", {{"buffer", 0}, {"byteOffset", offset}, {"byteLength", bytes.size()}});
}

std::uint32_t GltfBuilder::add_elements(std::span<const std::byte> bytes, int component_type,
                                        std::size_t component_size, std::size_t components, const Json& more) {
    Json accessor = {{"bufferView", add_view(bytes)},
                     {"componentType", component_type},
                     {"count", bytes.size() / (component_size * components)},
                     {"type", components == 16 ? "MAT4" : "SCALAR"}};
    if (components >= 2 && components <= 4) accessor["type"] = formatted("VEC{}", components);
    accessor.update(more);
    return add("accessors", std::move(accessor));
}

Json GltfBuilder::primitive(const Primitive& primitive, std::uint32_t material) {
    const auto add_stream = [&](Json& object, const std::string& name, const auto& stream) {
        if (!stream.empty()) object[name] = add_accessor(stream);
    };
    Json attributes = {{"POSITION", add_accessor(primitive.positions, range_of(primitive.positions))}};
    add_stream(attributes, "NORMAL", primitive.normals);
    add_stream(attributes, "TANGENT", primitive.tangents);
    add_stream(attributes, "COLOR_0", primitive.colors);
    for (std::size_t set = 0; set < primitive.uv_sets.size(); ++set) {
        add_stream(attributes, formatted("TEXCOORD_{}", set), primitive.uv_sets[set]);
    }
    for (std::size_t set = 0; set < primitive.influences / 4; ++set) {
        add_stream(attributes, formatted("JOINTS_{}", set),
                   influence_set<glm::u16vec4>(primitive.joints, primitive.influences, 4 * set));
        add_stream(attributes, formatted("WEIGHTS_{}", set),
                   influence_set<glm::vec4>(primitive.weights, primitive.influences, 4 * set));
    }

    Json object = {{"attributes", std::move(attributes)}};
    if (primitive.positions.size() >= 0xffff) {
        add_stream(object, "indices", primitive.indices);
    } else {
        add_stream(object, "indices", std::vector<std::uint16_t>(primitive.indices.begin(), primitive.indices.end()));
    }
    if (primitive.topology != Topology::triangles) object["mode"] = primitive.topology == Topology::lines ? 1 : 0;
    if (material != no_index) object["material"] = material;
    for (const MorphTarget& target : primitive.morph_targets) {
        Json streams = Json::object();
        if (!target.positions.empty()) streams["POSITION"] = add_accessor(target.positions, range_of(target.positions));
        add_stream(streams, "NORMAL", target.normals);
        add_stream(streams, "TANGENT", target.tangents);
        object["targets"].push_back(std::move(streams));
    }
    return object;
}

std::uint32_t GltfBuilder::add_mesh(std::string_view name, const Primitive& only, std::uint32_t material) {
    return add("meshes", {{"name", name}, {"primitives", Json::array({primitive(only, material)})}});
}

std::uint32_t GltfBuilder::add_image(std::string_view uri) {
    return add("images", {{"uri", uri}});
}

std::uint32_t GltfBuilder::add_image(std::span<const std::byte> png, std::string_view name) {
    return add("images", {{"name", name}, {"mimeType", "image/png"}, {"bufferView", add_view(png)}});
}

std::uint32_t GltfBuilder::add_texture(std::uint32_t image) {
    return add("textures", {{"source", image}});
}

std::uint32_t GltfBuilder::add_material(std::string_view name, std::uint32_t base_color_texture) {
    Json pbr = {{"metallicFactor", 0}};
    if (base_color_texture != no_index) pbr["baseColorTexture"]["index"] = base_color_texture;
    return add("materials", {{"name", name}, {"pbrMetallicRoughness", std::move(pbr)}});
}

std::uint32_t GltfBuilder::add_node(Json node, std::uint32_t parent) {
    const std::uint32_t index = add("nodes", node.is_null() ? Json::object() : std::move(node));
    json["scene"] = 0;
    (parent == no_index ? json["scenes"][0]["nodes"] : json["nodes"][parent]["children"]).push_back(index);
    return index;
}

std::uint32_t GltfBuilder::add_skin(const Skin& skin) {
    Json object = {{"name", skin.name}, {"joints", skin.joints}};
    if (!skin.inverse_bind_matrices.empty()) object["inverseBindMatrices"] = add_accessor(skin.inverse_bind_matrices);
    return add("skins", std::move(object));
}

std::uint32_t GltfBuilder::add_clip(const KeyframeClip& clip) {
    constexpr std::array paths = {"translation", "rotation", "scale", "weights"};
    constexpr std::array<std::size_t, 4> widths = {3, 4, 3, 1};
    constexpr std::array interpolations = {"STEP", "LINEAR", "CUBICSPLINE"};
    Json object = {{"name", clip.name}};
    for (const KeyframeChannel& channel : clip.channels) {
        const auto property = std::to_underlying(channel.property);
        const Json range = {{"min", {channel.times_s.front()}}, {"max", {channel.times_s.back()}}};
        const std::uint32_t sampler = append(
            object["samplers"], {{"input", add_accessor(channel.times_s, range)},
                                 {"output", add_elements(std::as_bytes(std::span(channel.values)),
                                                         component_type<float>(), 4, widths[property], Json::object())},
                                 {"interpolation", interpolations[std::to_underlying(channel.interpolation)]}});
        append(object["channels"],
               {{"sampler", sampler}, {"target", {{"node", channel.node}, {"path", paths[property]}}}});
    }
    return add("animations", std::move(object));
}

std::uint32_t GltfBuilder::add_light(Json light, std::uint32_t node) {
    constexpr std::string_view extension = "KHR_lights_punctual";
    use_extension(extension);
    const std::uint32_t index = append(json["extensions"][extension]["lights"], std::move(light));
    json["nodes"][node]["extensions"][extension]["light"] = index;
    return index;
}

Json GltfBuilder::with_buffer(Json first) const {
    Json document = json;
    if (buffer.empty()) return document;
    first["byteLength"] = buffer.size();
    Json& buffers = document.emplace("buffers", Json::array()).first.value();
    buffers.insert(buffers.begin(), std::move(first));
    return document;
}

Bytes GltfBuilder::glb() const {
    Bytes file;
    append(file, as_bytes(std::string_view("glTF\2\0\0\0size", 12)), 0);
    append_chunk(file, "JSON", as_bytes(with_buffer({}).dump()), ' ');
    if (!buffer.empty()) append_chunk(file, "BIN", buffer, 0);
    const auto size = static_cast<std::uint32_t>(file.size());
    std::memcpy(&file[8], &size, sizeof size);
    return file;
}

std::string GltfBuilder::gltf(std::string_view buffer_uri) const {
    return with_buffer({{"uri", buffer_uri.empty() ? data_uri(buffer) : std::string(buffer_uri)}}).dump(1);
}

}  // namespace galley::testing
