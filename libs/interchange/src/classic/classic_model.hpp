// FBX and OBJ, the "classic" formats: Assimp parses them, and their materials predate glTF's.
//
// Assimp can crash, loop or exhaust memory on a damaged file, so it runs in a program of its own, galley-assimp, which
// also spares every other command the cost of loading it. That program reads the file on its standard input and writes
// a WorkerReply to its standard output. It opens no file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "import_context.hpp"

namespace galley::interchange::classic {

enum class Format : std::uint8_t { fbx, obj };

enum class MapUse : std::uint8_t {
    color,
    opacity,
    roughness,
    glossiness,
    metalness,
    normal,
    /// Heights, or a normal map: only the texels tell.
    bump,
    occlusion,
    emissive,
    /// Nothing that a material can hold, such as displacement.
    other,
};

struct Map {
    MapUse use = MapUse::other;
    /// As the artist's tool wrote it.
    std::string path{};
    /// One of the model's images, if it is embedded.
    std::uint32_t image = no_index;
    MapSampling sampling{};
};

struct Material {
    std::string name{};
    /// A map replaces its parameter.
    MaterialParameters parameters{.metallic = 0};
    /// Stands in for a roughness that the file does not give.
    std::optional<float> phong_exponent{};
    /// Of several with one use, the first is taken.
    std::vector<Map> maps{};
};

struct WorkerReply {
    std::optional<Error> error{};
    Diagnostics diagnostics{};
    /// With no materials yet: its primitives refer to those below, which for OBJ have only a name.
    SourceModel model{};
    std::vector<Material> materials{};
};

/// A worker from another build refuses to run unless this is the same. The sizes follow the structs by themselves; the
/// first number is for any other change to the arguments or the reply.
[[nodiscard]] inline std::string worker_protocol() {
    return formatted("2.{}.{}.{}.{}.{}.{}", sizeof(WorkerReply), sizeof(Material), sizeof(Map), sizeof(Node),
                     sizeof(SourcePrimitive), sizeof(SourceLight) + sizeof(SourceCamera));
}

inline constexpr int worker_wrong_usage = 2;

[[nodiscard]] Bytes pack(WorkerReply& reply);
/// Nothing if the bytes are cut short.
[[nodiscard]] std::optional<WorkerReply> unpack(std::span<const std::byte> bytes);

/// The transform that has the same effect as this one on UVs whose origin is the bottom left corner.
[[nodiscard]] inline UvTransform from_bottom_left(glm::vec2 offset, glm::vec2 scale) {
    return {.offset = {offset.x, 1 - scale.y - offset.y}, .scale = scale};
}

}  // namespace galley::interchange::classic
