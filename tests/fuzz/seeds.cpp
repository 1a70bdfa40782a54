#include "seeds.hpp"

#include <cstring>

#include "galley/testing/fbx_file.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/image_files.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/luscn_bundle.hpp"
#include "galley/texture/cook_texture.hpp"
#include "galley/texture/uastc_encoder.hpp"
#include "game.hpp"
#include "mutate.hpp"

namespace galley::fuzz {
namespace {

using testing::must;
using Seeds = std::vector<Bytes>;

Bytes copy_of(std::span<const std::byte> bytes) {
    return {std::from_range, bytes};
}

Seeds luscn_seeds() {
    Seeds seeds;
    for (std::uint32_t version = 1; version <= 7; ++version) seeds.push_back(testing::LuscnBundle(version, true).bytes);
    return seeds;
}

Seeds mtl_seeds() {
    return {
        copy_of(as_bytes("mtllib m.mtl other.mtl\nnewmtl a\nKd 1 0.5 0\nKe 2\nNs 50\nNi 1.5\nd 0.5\nTr 0.1\nillum 2\n"
                         "map_Kd -o 1 2 -s 2 2 1 -clamp on -mm 0 1 \"a b.png\"\nbump -bm 2 ..\\n.png\n"
                         "newmtl b\r\nmap_d C:\\o.png\r\nmap_Ns g.png\r\ndisp h.png\r\n")),
        copy_of(as_bytes("# Blender\nmtllib m.mtl\nnewmtl a\nNs 9\nPr 1\nPm 1\nPs 1\nPc 1\nPcr 1\naniso 1\n"
                         "anisor 1\nmap_Pr r.png\nmap_refl m.png\nnorm n.png\nmap_Ke e.png\nmap_ao o.png\n"))};
}

Seeds fbx_seeds() {
    Seeds seeds;
    for (const int version : {0, 7400, 7500}) seeds.push_back(copy_of(as_bytes(testing::smiling_fbx(version))));
    return seeds;
}

/// Noise, as blocks of a format that the writer need not know.
Bytes noise_ktx2(const ktx::Layout& layout, ktx::Format format) {
    ktx::Writer writer(layout);
    testing::Random random(std::to_underlying(format));
    for (std::uint32_t level = 0; level < layout.levels; ++level) {
        for (std::uint32_t image = 0; image < layout.images(); ++image) {
            for (std::byte& byte : writer.image(level, image)) byte = static_cast<std::byte>(random.bits());
        }
    }
    Bytes file = copy_of(std::move(writer).finish());
    std::memcpy(&file[12], &format, sizeof format);
    refit_ktx2_levels(file);
    return file;
}

Bytes uncompressed_uastc(ktx::BasisChannels channels) {
    const ktx::Image image = testing::photo_image(12, 8);
    ktx::Writer writer({.format = ktx::Format::uastc_unorm, .width = 12, .height = 8, .channels = channels});
    texture::encode_uastc({.bytes = image.rgba, .width = 12, .height = 8, .stride_bytes = 48}, {}, writer.image(0));
    return copy_of(std::move(writer).finish());
}

Seeds ktx2_seeds() {
    using enum texture::Usage;
    Seeds seeds;
    for (const auto encoding : {texture::Encoding::etc1s, texture::Encoding::uastc}) {
        for (const auto usage : {color, data, normal, mask}) {
            const ktx::Image image = usage == color ? testing::photo_image(40, 18) : testing::noise_image(9, 6);
            Diagnostics diagnostics;
            const texture::TextureSettings settings{.usage = usage, .format = encoding, .channel = 0};
            seeds.push_back(copy_of(must(texture::cook_texture(*ktx::rows_of(image), settings, diagnostics)).ktx2));
        }
    }
    using enum ktx::BasisChannels;
    for (const auto channels : {rgba, rgb, rrr, rg, rrrg}) seeds.push_back(uncompressed_uastc(channels));
    for (std::uint32_t number = 1; number < 200; ++number) {
        if (const auto format = ktx::format_from_vulkan(number)) {
            seeds.push_back(
                noise_ktx2({.width = ktx::is_compressed(*format) ? 13u : 3u, .height = 5, .levels = 2}, *format));
        }
    }
    const Bytes cubes = noise_ktx2({.width = 2, .height = 2, .layers = 2, .faces = 6}, ktx::Format::rgba8_srgb);
    for (const std::string_view metadata : {std::string_view("KTXswizzle\0bg1r\0", 16), {"KTXorientation\0ru", 17}}) {
        Bytes& turned = seeds.emplace_back(cubes);
        std::ranges::copy(as_bytes(metadata), &turned[as_text(turned).find("KTXwriter")]);
    }
    return seeds;
}

Seeds png_seeds() {
    Seeds seeds;
    for (const int color : {0, 2, 3, 4, 6}) {
        for (int depth = color == 0 || color == 3 ? 1 : 8; depth <= (color == 3 ? 8 : 16); depth *= 2) {
            seeds.push_back(testing::random_png({.color = color, .depth = depth}, 3, 18));
            seeds.push_back(testing::random_png(
                {.color = color, .depth = depth, .interlaced = true, .transparency = color < 4}, 9, 5));
        }
    }
    return seeds;
}

Seeds jpeg_seeds() {
    const ktx::Image tall = testing::photo_image(18, 90);
    return {testing::jpeg_file(tall), testing::jpeg_file(tall, {.progressive = true, .subsampled = true}),
            testing::jpeg_file(testing::photo_image(8, 8), {.progressive = true})};
}

Seeds tga_and_radiance_seeds() {
    using testing::Tga;
    return {Tga{.data = {255, 0, 0, 255, 0, 0, 0, 0, 255, 255, 0, 0}}.file(),
            Tga{.type = 10, .bits = 32, .descriptor = 48, .data = {0, 0, 0, 255, 0, 0x82, 255, 0, 0, 0}}.file(),
            Tga{.bits = 16, .descriptor = 1, .data = {0, 0x7C, 31, 0, 31, 0, 31, 0}}.file(),
            Tga{.type = 9, .bits = 8, .map_size = 2, .data = {1, 2, 3, 4, 5, 6, 0x82, 0, 0, 1}}.file(),
            Tga{.type = 11, .bits = 8, .data = {0x83, 9}}.file(),
            testing::radiance_file()};
}

format::ModelDescription model_with_everything(const SharedBytes& hero) {
    format::ModelDescription model = must(format::Model::open(hero)).description();
    model.nodes[0].instances.resize(2);
    model.nodes[1].light = 0;
    model.nodes[2].camera = 0;
    model.extras = model.nodes[2].extras = "{}";
    model.lights = {{.name = "lamp"}};
    model.cameras = {{.name = "eye"}};
    model.scenes = {{.name = "all", .roots = {0, 1}}};
    model.default_scene = 0;
    model.variants = {"red"};
    model.meshes[0].variant_materials = {{testing::id_of("crate#material/paint")}};
    model.meshes[0].morph_target_names = {"lift"};
    model.environment = {.color = glm::vec3(1), .image = testing::id_of("hero#texture/wood")};
    return model;
}

/// Every property of the hero, with keys that the cook can drop.
Bytes clip_for(const format::ModelDescription& hero, Interpolation interpolation) {
    KeyframeClip clip;
    for (std::uint32_t property = 0; property < 4; ++property) {
        KeyframeChannel channel{
            .node = 0, .property = static_cast<AnimatedProperty>(property), .interpolation = interpolation};
        const std::size_t width = std::array{3, 4, 3, 1}[property];
        for (int key = 0; key < (interpolation == Interpolation::cubic ? 4 : 60); ++key) {
            channel.times_s.push_back(static_cast<float>(key) / 30);
            const float angle = static_cast<float>(std::min(key, 6)) / 5;
            const std::array<float, 4> value = {std::sin(angle), 0, 0, std::cos(angle)};
            for (int part = interpolation == Interpolation::cubic ? 3 : 1; part > 0; --part) {
                channel.values.append_range(std::span(value).first(width));
            }
        }
        clip.channels.push_back(channel);
    }
    Diagnostics diagnostics;
    return must(animation::cook_clip(clip, hero.nodes, {}, {}, diagnostics));
}

Seeds record_seeds() {
    const runtime::SnapshotPtr game = must(game_assets().source->snapshot());
    const auto bytes_of = [&](std::string_view name) {
        return must(game->read(must(game->manifest().find(name)), format::one_by_one));
    };
    const format::ModelDescription model = model_with_everything(bytes_of("hero"));
    const Primitive lines{
        .topology = Topology::lines, .indices = {0, 1}, .positions = {{0, 0, 0}, {1e9, 1e-3, 0}}, .colors = {{}, {}}};
    return {copy_of(bytes_of("hero#mesh/cube")),    copy_of(testing::mesh_bytes(geometry::uv_sphere(1, 6, 8))),
            copy_of(testing::mesh_bytes(lines, 2)), copy_of(bytes_of("hero#material/paint")),
            must(format::write_model(model)),       clip_for(model, Interpolation::step),
            clip_for(model, Interpolation::linear), clip_for(model, Interpolation::cubic)};
}

/// The game after an edit, a removal, a copy and a move.
runtime::SnapshotPtr later_game() {
    const testing::CookedAssets assets = game_assets();
    assets.put(AssetKind::mesh, "crate#mesh/cube", testing::mesh_bytes(geometry::uv_sphere(1, 6, 8)));
    assets.source->remove("stack.gprefab");
    assets.put(AssetKind::texture, "copy.png", testing::texture_bytes(1));
    assets.source->put(AssetKind::raw, "é.txt", testing::text_bytes("moved"), {}, testing::id_of("old.txt"));
    return must(assets.source->snapshot());
}

Seeds manifest_seeds() {
    return {copy_of(later_game()->manifest().bytes()), must(format::write_manifest({}))};
}

Seeds pack_seeds() {
    const runtime::SnapshotPtr earlier = must(game_assets().source->snapshot());
    const runtime::SnapshotPtr later = later_game();
    const format::Difference change = format::difference(earlier->manifest(), later->manifest());
    const testing::TempFolder folder;
    const auto pack = [&](int level, const std::optional<format::Patch>& patch) {
        const auto read = [&](const format::ManifestEntry& entry) { return later->read(entry, format::one_by_one); };
        must(format::write_pack(folder / "seed.gpak", {.entries = change.entries, .read = read, .patch = patch},
                                {.level = level}));
        return copy_of(must(read_file(folder / "seed.gpak")));
    };
    return {pack(0, std::nullopt), pack(9, std::nullopt), pack(9, change.patch)};
}

constexpr auto scene_texts = std::to_array<std::string_view>({
    R"({"version":1,"assets":{"material":{"gold":{"inline":{"base_color":[1,0.77,0.34,1],"alpha_mode":"mask",
"base_color_map":{"texture":{"$texture":"hero#texture/wood"},"wrap_t":"clamp","uv_set":1}}}},
"mesh":{"ball":{"sphere":{"radius_m":2,"rings":2,"segments":3}},"floor":{"plane":{"cells":1,"side_m":4}}},
"model":{"gone":{"id":"5a3384393157acf1"}}},
"entities":{"a":{"MeshRenderer":{"materials":[{"$material":"gold"},null],"mesh":{"$mesh":"ball"}}}}})",
    R"({"version":1,"entities":{"eye":{"Camera":{"far_m":"inf","projection":"orthographic"},
"Environment":{"intensity":0.5,"image":{"$texture":"sky.hdr"}}},
"hat":{"name":"H\u00e9\n","parent":"eye","Hinge":{"limits":[-1,1e+300,18446744073709551615],"to":{"$entity":"eye"}},
"LightSource":{"kind":"spot","range_m":8},"Transform":{"rotation":[0,1,0,0],"translation":[0,0.1,0]},
"Skeleton":{"joints":[{"$entity":"eye"}],"inverse_bind_matrices":[[1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1]]},
"Copies":{"transforms":[{"scale":[1,2,3]}]},"Extras":{"json":"{}"}}}})",
    R"({"version":1,"entities":{"hero":{"instance":{"$model":"hero"},"variant":"red",
"Animator":{"clip":{"$clip":"hero#clip/lean"},"time_s":0.5,"speed":-2,"loop":true},
"overrides":{"body":{"MeshRenderer":{"visible":false},"MorphWeights":{"weights":[1]},"Skeleton":null},"hip/head":null}},
"hat":{"parent":"hero/hip"},"s":{"instance":{"$scene":"stack.gprefab"},"overrides":{"b/hip":{"name":"x"},"a/body":null}}}})",
    R"({"version":1,"entities":{"a":{"instance":{"$scene":"self.gscene"},"overrides":{"b":{}}},"b":{"parent":"a/b"}}})",
});

Seeds scene_seeds() {
    Seeds seeds;
    for (const std::string_view text : scene_texts) seeds.push_back(copy_of(as_bytes(text)));
    return seeds;
}

Seeds cooked_scene_seeds() {
    Seeds seeds;
    for (const std::string_view text : scene_texts) seeds.push_back(copy_of(must(scene::parse(text)).bytes()));
    return seeds;
}

}  // namespace

std::vector<Bytes> seeds_of(std::string_view target) {
    const std::map<std::string_view, Seeds (*)()> makers = {{"gltf", gltf_seeds},
                                                            {"luscn", luscn_seeds},
                                                            {"mtl", mtl_seeds},
                                                            {"fbx", fbx_seeds},
                                                            {"ktx2", ktx2_seeds},
                                                            {"png", png_seeds},
                                                            {"jpeg", jpeg_seeds},
                                                            {"tga_hdr", tga_and_radiance_seeds},
                                                            {"record", record_seeds},
                                                            {"manifest", manifest_seeds},
                                                            {"pack", pack_seeds},
                                                            {"scene", scene_seeds},
                                                            {"cooked_scene", cooked_scene_seeds},
                                                            {"project", project_file_seeds},
                                                            {"cook_record", cook_record_seeds}};
    return makers.at(target)();
}

}  // namespace galley::fuzz
