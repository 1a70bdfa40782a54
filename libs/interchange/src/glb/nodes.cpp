#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "galley/core/hash.hpp"
#include "galley/core/lens_fault.hpp"
#include "glb/writer.hpp"

namespace galley::interchange::glb {
namespace {

glm::vec4 xyzw(const glm::quat& rotation) {
    return {rotation.x, rotation.y, rotation.z, rotation.w};
}

/// A unit quaternion that has been rounded may have a part just past 1, which glTF forbids.
void write_transform(const Transform& transform, Json& object) {
    const glm::vec4 rotation = glm::clamp(xyzw(transform.rotation), -1.0f, 1.0f);
    if (transform.translation != Transform().translation) {
        object["translation"] = numbers({&transform.translation.x, 3});
    }
    if (transform.rotation != Transform().rotation) object["rotation"] = numbers({&rotation.x, 4});
    if (transform.scale != Transform().scale) object["scale"] = numbers({&transform.scale.x, 3});
}

Json to_json(const SourceLight& source) {
    const Light& light = source.light;
    const float brightest = std::max({light.color.r, light.color.g, light.color.b, 1.0f});
    const glm::vec3 color = light.color / brightest;
    Json object = object_named(source.name);
    object.update({{"type", std::array{"directional", "point", "spot"}[std::to_underlying(light.kind)]},
                   {"color", numbers({&color.x, 3})},
                   {"intensity", number(light.intensity * brightest)}});
    if (light.kind != LightKind::directional && std::isfinite(light.range_m)) object["range"] = number(light.range_m);
    if (light.kind == LightKind::spot) {
        const float outer_rad = std::clamp(light.outer_cone_rad, 1e-4f, 1.570796f);
        object["spot"] = {{"innerConeAngle", number(std::min(light.inner_cone_rad, outer_rad * 0.9999f))},
                          {"outerConeAngle", number(outer_rad)}};
    }
    return object;
}

/// A scene's camera may hold any numbers. One that glTF does not allow becomes the default.
Camera within_gltf(const SourceCamera& source, Ledger& ledger) {
    Camera camera = source.camera;
    const auto mend = [&](const LensFault& fault) {
        camera.*fault.field = Camera().*fault.field;
        ledger.warn(codes::model_repaired, named("camera", source.name), "{}, so it became {}", fault.message,
                    camera.*fault.field);
    };
    if (camera.projection == Projection::orthographic && camera.near_m < 0) {
        mend({.field = &Camera::near_m,
              .message = formatted("near_m is {}, but glTF takes none under 0", camera.near_m)});
    }
    while (const std::optional<LensFault> fault = first_fault(camera)) mend(*fault);
    return camera;
}

Json to_json(const SourceCamera& source, Ledger& ledger) {
    const Camera camera = within_gltf(source, ledger);
    const bool perspective = camera.projection == Projection::perspective;
    Json lens = {{"znear", number(camera.near_m)}};
    if (!perspective || std::isfinite(camera.far_m)) lens["zfar"] = number(camera.far_m);
    if (perspective) {
        lens["yfov"] = number(camera.vertical_fov_rad);
        if (camera.aspect > 0) lens["aspectRatio"] = number(camera.aspect);
    } else {
        lens["xmag"] = number(camera.half_height_m * (camera.aspect > 0 ? camera.aspect : 1));
        lens["ymag"] = number(camera.half_height_m);
    }
    const char* const type = perspective ? "perspective" : "orthographic";
    Json object = object_named(source.name);
    object.update({{"type", type}, {type, std::move(lens)}});
    return object;
}

Json to_json(Skin skin, Document& document) {
    for (glm::mat4& matrix : skin.inverse_bind_matrices) {
        for (int column = 0; column < 4; ++column) matrix[column].w = column == 3 ? 1 : 0;
    }
    Json object = object_named(skin.name);
    object["joints"] = skin.joints;
    object["inverseBindMatrices"] = document.add_floats(owned(std::move(skin.inverse_bind_matrices)), {.width = 16});
    return object;
}

Json instance_attributes(std::span<const Transform> instances, Document& document) {
    std::vector<glm::vec3> translations;
    std::vector<glm::vec4> rotations;
    std::vector<glm::vec3> scales;
    for (const Transform& instance : instances) {
        translations.push_back(instance.translation);
        rotations.push_back(xyzw(instance.rotation));
        scales.push_back(instance.scale);
    }
    return {{"TRANSLATION", document.add_floats(owned(std::move(translations)), {.width = 3})},
            {"ROTATION", document.add_floats(owned(std::move(rotations)), {.width = 4})},
            {"SCALE", document.add_floats(owned(std::move(scales)), {.width = 3})}};
}

/// An engine that ignores the extension would draw one copy, so a plain file has a node for each where it can.
bool has_node_for_each_instance(const Node& node, const Document& document) {
    return node.mesh != no_index && !node.instances.empty() && !document.web() && node.skin == no_index &&
           node.morph_weights.empty();
}

/// Without its children.
Json to_json(const Node& node, Document& document, Ledger& ledger) {
    Json object = object_named(node.name, node.extras);
    write_transform(node.transform, object);
    if (node.camera != no_index) object["camera"] = node.camera;
    if (node.light != no_index) document.extension(object, "KHR_lights_punctual")["light"] = node.light;
    if (node.mesh == no_index || has_node_for_each_instance(node, document)) return object;

    object["mesh"] = node.mesh;
    if (node.skin != no_index) object["skin"] = node.skin;
    if (std::ranges::any_of(node.morph_weights, [](float weight) { return weight != 0; })) {
        object["weights"] = numbers(node.morph_weights);
    }
    if (!node.instances.empty()) {
        if (!document.web()) {
            ledger.warn(
                codes::model_approximated, named("node", node.name),
                "it is skinned or morphed, so an engine without EXT_mesh_gpu_instancing draws one instance of it");
        }
        document.extension(object, "EXT_mesh_gpu_instancing", document.web())["attributes"] =
            instance_attributes(node.instances, document);
    }
    return object;
}

/// glTF wants all of a skin's joints under one root. Returns, for each root node, the root that it now has.
std::vector<std::uint32_t> join_skeletons(const SourceModel& model, Document& document) {
    // Sets of roots, as trees; every other node already leads to its root.
    std::vector<std::uint32_t> leaders(model.nodes.size());
    for (std::uint32_t node = 0; node < leaders.size(); ++node) {
        const std::uint32_t parent = model.nodes[node].parent;
        leaders[node] = parent == no_index ? node : leaders[parent];
    }
    const auto leader_of = [&](std::uint32_t node) {
        while (leaders[node] != node) node = leaders[node] = leaders[leaders[node]];
        return node;
    };
    for (const Skin& skin : model.skins) {
        for (const std::uint32_t joint : skin.joints) {
            const std::uint32_t first = leader_of(skin.joints.front());
            leaders[leader_of(joint)] = first;
        }
    }
    std::map<std::uint32_t, std::vector<std::uint32_t>> sets;
    for (std::uint32_t node = 0; node < leaders.size(); ++node) {
        if (model.nodes[node].parent == no_index) sets[leader_of(node)].push_back(node);
    }
    std::vector<std::uint32_t> roots(model.nodes.size());
    for (const auto& [leader, members] : sets) {
        const std::uint32_t root =
            members.size() == 1 ? leader : document.add("nodes", {{"name", "Skeleton"}, {"children", members}});
        for (const std::uint32_t member : members) roots[member] = root;
    }
    return roots;
}

void write_scenes(const SourceModel& model, Document& document) {
    const std::vector<std::uint32_t> roots = join_skeletons(model, document);
    for (const SourceScene& scene : model.scenes) {
        Json object = object_named(scene.name, scene.extras);
        std::set<std::uint32_t> listed;
        for (const std::uint32_t node : scene.roots) {
            if (listed.insert(roots[node]).second) object["nodes"].push_back(roots[node]);
        }
        document.add("scenes", object);
    }
    document.json["scene"] = model.default_scene;
}

Json to_json(const KeyframeClip& clip, Document& document) {
    constexpr std::array<std::size_t, 4> widths = {3, 4, 3, 1};
    Json object = object_named(clip.name, clip.extras);
    std::map<Hash, std::uint32_t> inputs;
    for (const KeyframeChannel& channel : clip.channels) {
        const SharedBytes times_s = borrowed<float>(channel.times_s);
        const auto [input, is_new] = inputs.try_emplace(hash_bytes(times_s));
        if (is_new) input->second = document.add_floats(times_s, {.with_range = true});
        std::span<const float> values = channel.values;
        Interpolation interpolation = channel.interpolation;
        // A spline needs two keys.
        if (interpolation == Interpolation::cubic && channel.times_s.size() == 1) {
            values = values.subspan(values.size() / 3, values.size() / 3);
            interpolation = Interpolation::step;
        }
        const auto property = std::to_underlying(channel.property);
        const bool unit_rotations =
            channel.property == AnimatedProperty::rotation && interpolation != Interpolation::cubic;
        const FloatFormat format{.width = widths[property],
                                 .content = unit_rotations ? Content::rotations : Content::other};
        Json sampler = {{"input", input->second}, {"output", document.add_floats(borrowed(values), format)}};
        if (interpolation != Interpolation::linear) {
            sampler["interpolation"] = interpolation == Interpolation::step ? "STEP" : "CUBICSPLINE";
        }
        const Json target = {{"node", channel.node},
                             {"path", std::array{"translation", "rotation", "scale", "weights"}[property]}};
        object["channels"].push_back({{"sampler", object["samplers"].size()}, {"target", target}});
        object["samplers"].push_back(std::move(sampler));
    }
    return object;
}

/// The model's own nodes, and then those of their instances.
void write_tree(std::span<const Node> nodes, Document& document, Ledger& ledger) {
    std::vector<std::vector<std::size_t>> children(nodes.size());
    std::size_t next_instance = nodes.size();
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        const Node& node = nodes[index];
        if (node.parent != no_index) children[node.parent].push_back(index);
        if (!has_node_for_each_instance(node, document)) continue;
        for (std::size_t i = 0; i < node.instances.size(); ++i) children[index].push_back(next_instance++);
    }
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        Json object = to_json(nodes[index], document, ledger);
        if (!children[index].empty()) object["children"] = children[index];
        document.add("nodes", object);
    }
    for (const Node& node : nodes) {
        if (!has_node_for_each_instance(node, document)) continue;
        for (const Transform& instance : node.instances) {
            Json object = {{"mesh", node.mesh}};
            write_transform(instance, object);
            document.add("nodes", object);
        }
    }
}

}  // namespace

void write_nodes(Writer& writer) {
    const SourceModel& model = writer.model;
    Document& document = writer.document;
    write_tree(model.nodes, document, writer.ledger);
    write_scenes(model, document);
    for (const Skin& skin : model.skins) document.add("skins", to_json(skin, document));
    for (const SourceCamera& camera : model.cameras) document.add("cameras", to_json(camera, writer.ledger));
    for (const SourceLight& light : model.lights) {
        document.extension(document.json, "KHR_lights_punctual")["lights"].push_back(to_json(light));
    }
    for (const KeyframeClip& clip : model.clips) document.add("animations", to_json(clip, document));
}

}  // namespace galley::interchange::glb
