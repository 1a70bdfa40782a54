#include "export/uncook.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>

#include "galley/animation/decode_clip.hpp"
#include "galley/cook/export_codes.hpp"

namespace galley::cook {

using interchange::SourceMesh;
using interchange::SourceModel;
using interchange::SourcePrimitive;

namespace {

/// Of the full level of detail.
Primitive decode_window(format::MeshPrimitive cooked, const interchange::PrimitiveWindow& window) {
    const auto skip = [&](format::Stream& stream) {
        stream.bytes = stream.bytes.subspan(std::size_t{window.first_vertex} * stream.stride());
    };
    for (format::Stream* const stream : {&cooked.positions, &cooked.normals, &cooked.tangents, &cooked.colors,
                                         &cooked.influences, &cooked.morphs.starts}) {
        skip(*stream);
    }
    std::ranges::for_each(cooked.uv_sets, skip);
    cooked.levels.front() = {.first_index = cooked.levels.front().first_index + window.first_index,
                             .index_count = window.index_count,
                             .vertex_count = window.vertex_count};
    return format::decode(cooked);
}

interchange::DeferredPrimitive deferred(const format::MeshPrimitive& cooked, std::size_t morph_targets) {
    return {.vertex_count = cooked.levels.front().vertex_count,
            .index_count = cooked.levels.front().index_count,
            .bounds = cooked.bounds,
            .read = [&cooked, morph_targets](const interchange::PrimitiveWindow& window) {
                Primitive primitive = decode_window(cooked, window);
                primitive.morph_targets.resize(morph_targets);
                return primitive;
            }};
}

Result<> add_clips(const runtime::Model& loaded, std::span<const format::ModelClip> labels, Uncooker& out) {
    if (labels.empty()) return {};
    GALLEY_TRY_ASSIGN(const animation::Rig rig, animation::Rig::create(loaded.data));
    std::vector<Result<KeyframeClip>> clips(labels.size());
    tbb::parallel_for(std::size_t{0}, clips.size(),
                      [&](std::size_t i) { clips[i] = animation::decode_clip(rig, loaded.clips[i]->data); });
    for (std::size_t i = 0; i < clips.size(); ++i) {
        GALLEY_TRY_ASSIGN(KeyframeClip clip, within(labels[i].name, std::move(clips[i])));
        out.add_clip({.name = labels[i].name, .channels = std::move(clip.channels), .extras = labels[i].extras});
    }
    return {};
}

}  // namespace

std::uint32_t Uncooker::add_mesh(const runtime::ModelMesh& mesh, SourceMesh labels) {
    const std::span<const format::MeshPrimitive> primitives = mesh.mesh->data.primitives();
    const bool has_variants = mesh.all_materials.size() > primitives.size();
    labels.morph_target_names.resize(
        std::max<std::size_t>(labels.morph_target_names.size(), mesh.mesh->data.morph_target_count()));
    std::vector<interchange::DeferredPrimitive> bulk;
    for (std::size_t index = 0; index < primitives.size(); ++index) {
        const format::MeshPrimitive& cooked = primitives[index];
        if (cooked.levels.front().index_count == 0) continue;
        bulk.push_back(deferred(cooked, labels.morph_target_names.size()));
        SourcePrimitive& primitive = labels.primitives.emplace_back();
        primitive.geometry = {.topology = cooked.topology, .influences = cooked.influences.components};
        primitive.geometry.uv_sets.resize(cooked.uv_sets.size());
        primitive.material = add_material(mesh.materials()[index]);
        for (std::uint32_t variant = 0; has_variants && variant < model_.variants.size(); ++variant) {
            primitive.variant_materials.push_back(add_material(mesh.materials(variant)[index]));
        }
    }
    if (labels.primitives.empty()) {
        warn(diagnostics_, codes::export_dropped, "mesh \"{}\" has nothing to draw, and was left out", labels.name);
        return no_index;
    }
    model_.meshes.push_back(std::move(labels));
    bulk_.meshes.push_back(std::move(bulk));
    return static_cast<std::uint32_t>(model_.meshes.size() - 1);
}

void Uncooker::fit_to_mesh(Node& node) const {
    const SourceMesh none;
    const SourceMesh& mesh = node.mesh == no_index ? none : model_.meshes[node.mesh];
    node.morph_weights.resize(mesh.morph_target_names.size());
    if (std::ranges::none_of(mesh.primitives,
                             [](const SourcePrimitive& part) { return part.geometry.influences > 0; })) {
        node.skin = no_index;
    }
}

void Uncooker::add_clip(KeyframeClip clip) {
    const std::size_t dropped = std::erase_if(clip.channels, [&](const KeyframeChannel& channel) {
        if (channel.node == no_index) return true;
        const std::size_t points = channel.times_s.size() * (channel.interpolation == Interpolation::cubic ? 3 : 1);
        return channel.property == AnimatedProperty::morph_weights &&
               channel.values.size() != points * model_.nodes[channel.node].morph_weights.size();
    });
    if (dropped > 0) {
        warn(diagnostics_, codes::export_dropped,
             "{} channels of clip \"{}\" move what is not in the file, and were left out", dropped, clip.name);
    }
    if (!clip.channels.empty()) model_.clips.push_back(std::move(clip));
}

void Uncooker::set_environment(const BasicEnvironment<AssetId>& environment) {
    model_.environment.color = environment.color;
    // The GLB writer has no use for the image, and reports the loss by the colour.
    if (format_ == ExportFormat::luscn) environment_image_ = environment.image;
}

Result<> Uncooker::finish() {
    GALLEY_TRY(convert_materials());
    GALLEY_TRY(std::move(images_).finish(model_.images, bulk_.images));
    if (model_.default_scene >= model_.scenes.size()) {
        model_.default_scene = static_cast<std::uint32_t>(model_.scenes.size());
        interchange::SourceScene& everything = model_.scenes.emplace_back();
        for (std::uint32_t node = 0; node < model_.nodes.size(); ++node) {
            if (model_.nodes[node].parent == no_index) everything.roots.push_back(node);
        }
    }
    return save_(model_, bulk_);
}

std::uint32_t Uncooker::add_material(const runtime::Material* material) {
    if (!material) return no_index;
    const auto [entry, is_new] = material_indices_.try_emplace(material, static_cast<std::uint32_t>(materials_.size()));
    if (is_new) materials_.push_back(material);
    return entry->second;
}

Result<> Uncooker::convert_materials() {
    std::set<AssetId> textures;
    if (environment_image_) textures.insert(*environment_image_);
    for (const runtime::Material* const material : materials_) {
        for (const auto& map : material->data.maps) {
            if (map) textures.insert(map->texture);
        }
    }
    GALLEY_TRY(images_.survey(textures));
    model_.materials.reserve(materials_.size());
    for (const runtime::Material* const material : materials_) {
        const format::Material& cooked = material->data;
        interchange::SourceMaterial source{
            .name = cooked.name, .parameters = cooked.parameters, .extras = cooked.extras};
        for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
            const auto& map = cooked.maps[slot];
            if (!map) continue;
            GALLEY_TRY_ASSIGN(source.maps[slot], images_.add_map(*map, static_cast<MapSlot>(slot), cooked.parameters));
        }
        model_.materials.push_back(std::move(source));
    }
    if (environment_image_) model_.environment.image = images_.add_environment(*environment_image_);
    return {};
}

SourceMesh labels_of(const format::Model& model, std::size_t mesh) {
    const format::ModelMeshView stored = model.mesh(mesh);
    SourceMesh labels{.name = std::string(stored.name), .extras = std::string(stored.extras)};
    for (std::size_t target = 0; target < stored.morph_target_name_count; ++target) {
        labels.morph_target_names.emplace_back(model.morph_target_name(mesh, target));
    }
    return labels;
}

Result<> uncook_model(runtime::Server& server, std::string_view name, Uncooker& out) {
    const runtime::Handle<runtime::Model> loaded = server.load<runtime::Model>(name);
    GALLEY_TRY(server.wait(loaded));
    format::ModelDescription cooked = loaded->data.description();
    SourceModel& model = out.model();
    model = {.nodes = std::move(cooked.nodes),
             .skins = std::move(cooked.skins),
             .default_scene = cooked.default_scene,
             .variants = std::move(cooked.variants),
             .extras = std::move(cooked.extras)};
    for (const auto& [label, light] : cooked.lights) model.lights.push_back({.name = label, .light = light});
    for (const auto& [label, camera] : cooked.cameras) model.cameras.push_back({.name = label, .camera = camera});
    for (const auto& [label, roots, extras] : cooked.scenes) {
        model.scenes.push_back({.name = label, .roots = roots, .extras = extras});
    }

    std::vector<std::uint32_t> meshes(loaded->meshes.size());
    for (std::size_t index = 0; index < meshes.size(); ++index) {
        meshes[index] = out.add_mesh(loaded->meshes[index], labels_of(loaded->data, index));
    }
    for (Node& node : model.nodes) {
        if (node.mesh != no_index) node.mesh = meshes[node.mesh];
        out.fit_to_mesh(node);
    }
    GALLEY_TRY(add_clips(*loaded.get(), cooked.clips, out));
    out.set_environment(cooked.environment);
    return out.finish();
}

}  // namespace galley::cook
