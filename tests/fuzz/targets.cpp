#include "targets.hpp"

#include <array>

namespace galley::fuzz {

std::span<const Target> targets() {
    static constexpr auto all = std::to_array<Target>({
        {.name = "gltf", .read = read_model, .mutate = mutate_gltf},
        {.name = "luscn", .read = read_model, .mutate = mutate_binary},
        {.name = "mtl", .read = read_material_library, .mutate = mutate_freely},
        {.name = "fbx", .read = read_fbx_records, .mutate = mutate_binary},
        {.name = "ktx2", .read = read_ktx2, .mutate = mutate_ktx2},
        {.name = "png", .read = read_image, .mutate = mutate_png},
        {.name = "jpeg", .read = read_image, .mutate = mutate_binary},
        {.name = "tga_hdr", .read = read_image, .mutate = mutate_binary},
        {.name = "record", .read = read_record, .mutate = mutate_binary},
        {.name = "manifest", .read = read_manifest, .mutate = mutate_manifest},
        {.name = "pack", .read = read_pack, .mutate = mutate_pack},
        {.name = "scene", .read = read_scene_text, .mutate = mutate_json},
        {.name = "cooked_scene", .read = read_cooked_scene, .mutate = mutate_binary},
        {.name = "project", .read = read_project_file, .mutate = mutate_freely},
        {.name = "cook_record", .read = read_cook_record, .mutate = mutate_binary},
    });
    return all;
}

}  // namespace galley::fuzz
