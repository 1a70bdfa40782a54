// Generates glTF files.
//
//     GltfBuilder gltf;
//     const auto wood = gltf.add_material("Wood", gltf.add_texture(gltf.add_image("wood.png")));
//     gltf.add_node({{"name", "Door"}, {"mesh", gltf.add_mesh("Door", unit_quad(), wood)}});
//     gltf.json["materials"][wood]["doubleSided"] = true;
//     folder.write("Door.glb", gltf.glb());
//
// Each `add` returns the index of what it added. Nothing is checked, so that a test can make a broken file.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <nlohmann/json.hpp>

#include "galley/core/bytes.hpp"
#include "galley/core/keyframes.hpp"
#include "galley/core/node.hpp"
#include "galley/core/primitive.hpp"

namespace galley::testing {

using Json = nlohmann::json;

/// From -0.5 to 0.5 in X and Y, facing +Z, with normals and one UV set that shows an image upright.
[[nodiscard]] Primitive unit_quad();

class GltfBuilder {
public:
    GltfBuilder();

    /// Appends to a top-level list, such as "samplers" or "cameras".
    std::uint32_t add(std::string_view list, Json object);

    /// Lists an extension in `extensionsUsed`, and in `extensionsRequired` if it is.
    void use_extension(std::string_view name, bool required = false);

    std::uint32_t add_view(std::span<const std::byte> bytes);

    /// `T` is a float, an integer, a glm vector of either, or glm::mat4. `more` is merged into the accessor.
    template <class T>
    std::uint32_t add_accessor(const std::vector<T>& elements, const Json& more = Json::object()) {
        if constexpr (std::is_arithmetic_v<T>) {
            return add_elements(std::as_bytes(std::span(elements)), component_type<T>(), sizeof(T), 1, more);
        } else {
            using Component = T::value_type;
            return add_elements(std::as_bytes(std::span(elements)), component_type<Component>(), sizeof(Component),
                                sizeof(T) / sizeof(Component), more);
        }
    }

    /// Adds accessors for all its streams, and returns the object for a mesh's `primitives`.
    [[nodiscard]] Json primitive(const Primitive& primitive, std::uint32_t material = no_index);
    std::uint32_t add_mesh(std::string_view name, const Primitive& only, std::uint32_t material = no_index);

    /// An image in a file, or a PNG in the buffer.
    std::uint32_t add_image(std::string_view uri);
    std::uint32_t add_image(std::span<const std::byte> png, std::string_view name = {});
    std::uint32_t add_texture(std::uint32_t image);
    /// White and not metallic.
    std::uint32_t add_material(std::string_view name, std::uint32_t base_color_texture = no_index);

    /// With no parent, the node is a root of scene 0.
    std::uint32_t add_node(Json node, std::uint32_t parent = no_index);
    std::uint32_t add_skin(const Skin& skin);
    std::uint32_t add_clip(const KeyframeClip& clip);
    /// A KHR_lights_punctual light on a node.
    std::uint32_t add_light(Json light, std::uint32_t node);

    [[nodiscard]] Bytes glb() const;
    /// The text of a .gltf file whose `buffer` is the file `buffer_uri`, or a data URI if that is empty.
    [[nodiscard]] std::string gltf(std::string_view buffer_uri = {}) const;

    Json json;
    /// The contents of buffer 0, which is put before any in `json` when the file is made.
    Bytes buffer;

private:
    template <class T>
    static constexpr int component_type() {
        if (std::is_floating_point_v<T>) return 5126;
        return 5120 + std::array{0, 0, 2, 0, 4}[sizeof(T)] + (std::is_unsigned_v<T> ? 1 : 0);
    }

    std::uint32_t add_elements(std::span<const std::byte> bytes, int component_type, std::size_t component_size,
                               std::size_t components, const Json& more);
    [[nodiscard]] Json with_buffer(Json first) const;
};

/// "data:application/octet-stream;base64,..."
[[nodiscard]] std::string data_uri(std::span<const std::byte> bytes);

}  // namespace galley::testing
