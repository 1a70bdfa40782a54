#include "workspace.hpp"

#include <algorithm>

#include "galley/core/file.hpp"
#include "galley/testing/gltf_builder.hpp"

namespace galley::cook {

Bytes png(std::uint64_t seed, std::uint32_t side) {
    Bytes file = testing::png_file(testing::photo_image(side, side, seed));
    // Readers stop at the last chunk.
    file.resize(std::size_t{side} * side * 4 + 256);
    return file;
}

Bytes glb(const ModelOptions& options) {
    testing::GltfBuilder gltf;
    std::uint32_t texture = no_index;
    if (!options.image_uri.empty()) texture = gltf.add_texture(gltf.add_image(options.image_uri));
    if (!options.embedded_image.empty()) texture = gltf.add_texture(gltf.add_image(options.embedded_image, "Paint"));
    const std::uint32_t material = gltf.add_material("Wood", texture);
    for (const std::string& name : options.meshes) {
        Primitive quad = testing::unit_quad();
        for (glm::vec3& position : quad.positions) {
            position *= static_cast<float>(1 + AssetId::from_name(name).value % 50);
        }
        gltf.add_node({{"mesh", gltf.add_mesh(name, quad, material)}});
    }
    return gltf.glb();
}

namespace {

// Not format::open_manifest, whose lock would keep the cook from pruning.
format::Manifest unlocked_manifest(const std::filesystem::path& folder) {
    return must(format::Manifest::open(must(read_file(folder / format::manifest_file_name))));
}

}  // namespace

format::ManifestEntry Workspace::asset(std::string_view name) {
    return must(manifest_.emplace(unlocked_manifest(out)).find(name));
}

bool Workspace::has(std::string_view name) const {
    return unlocked_manifest(out).find(name).has_value();
}

std::filesystem::path Workspace::file_of(std::string_view name) {
    const format::ManifestEntry entry = asset(name);
    return out / format::cooked_file(entry.kind, entry.hash);
}

Facts Workspace::facts_of(std::string_view name) {
    return must(read_facts(out, asset(name)));
}

std::string Workspace::cause_of(std::string_view name) const {
    const Catalog catalog = must(Catalog::open(out));
    return must(catalog.explain(must(catalog.find(name)))).front().reason;
}

::testing::AssertionResult Workspace::equals_clean_cook() const {
    const testing::TempFolder clean;
    must(cook({.source_folder = art.path(), .output_folder = clean.path(), .locked = true}));
    const auto expected = testing::contents_of(clean.path());
    const auto actual = testing::contents_of(out);
    return ::testing::AssertionResult(actual == expected) << ::testing::PrintToString(actual) << "\nagainst the clean\n"
                                                          << ::testing::PrintToString(expected);
}

::testing::AssertionResult reports(const Diagnostics& diagnostics, std::string_view code,
                                   const std::vector<std::string_view>& parts) {
    std::string all;
    bool found = false;
    for (const Diagnostic& diagnostic : diagnostics) {
        const std::string line = formatted("{}: {} [{}]\n", diagnostic.source, diagnostic.message, diagnostic.code);
        const auto is_said = [&](std::string_view part) { return line.contains(part); };
        found = found || (diagnostic.code == code && std::ranges::all_of(parts, is_said));
        all += line;
    }
    return ::testing::AssertionResult(found) << "the diagnostics are:\n" << all;
}

}  // namespace galley::cook
