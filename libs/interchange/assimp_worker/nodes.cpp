#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <glm/gtc/quaternion.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <nlohmann/json.hpp>

#include "converter.hpp"
#include "finish_model.hpp"

namespace galley::interchange::classic {
namespace {

template <class T>
T setting(const aiScene& scene, const std::string& key, T fallback) {
    T value{};
    return scene.mMetaData && scene.mMetaData->Get(key, value) ? value : fallback;
}

/// OBJ states neither axes nor units.
Space read_space(const aiScene& scene, ImportContext& context) {
    const std::string place = "GlobalSettings";
    Space space{.axes = glm::mat3(0.0f), .metres_per_unit = setting(scene, "UnitScaleFactor", 1.0f) / 100};
    const std::array<std::string, 3> names = {"CoordAxis", "UpAxis", "FrontAxis"};
    for (int ours = 0; ours < 3; ++ours) {
        const int theirs = setting(scene, names[ours], ours);
        if (theirs < 0 || theirs > 2 || space.axes[theirs] != glm::vec3(0.0f)) {
            context.malformed(place, "its axes are not X, Y and Z in some order");
            return {};
        }
        space.axes[theirs][ours] = setting(scene, names[ours] + "Sign", 1) < 0 ? -1.0f : 1.0f;
    }
    if (!std::isnormal(space.metres_per_unit) || space.metres_per_unit < 0) {
        context.malformed(place, "its unit has no length");
    }
    if (space.metres_per_unit != 1) {
        context.note(codes::model_converted, place, "units of {} m became metres", space.metres_per_unit);
    }
    if (space.axes != glm::mat3(1.0f)) {
        context.note(codes::model_converted, place, "its axes became right-handed with +Y up");
    }
    return space;
}

nlohmann::json to_json(const aiMetadataEntry& entry) {
    if (entry.mType == AI_BOOL) return *static_cast<const bool*>(entry.mData);
    if (entry.mType == AI_INT32) return *static_cast<const std::int32_t*>(entry.mData);
    if (entry.mType == AI_FLOAT) return *static_cast<const float*>(entry.mData);
    if (entry.mType == AI_AISTRING) return utf8_name(view(*static_cast<const aiString*>(entry.mData)));
    if (entry.mType != AI_AIVECTOR3D) return {};
    const auto& vector = *static_cast<const aiVector3D*>(entry.mData);
    return {vector.x, vector.y, vector.z};
}

/// An artist's own properties. Assimp lists them among those that FBX and the modelling tools give every node.
std::string extras_of(const aiNode& node) {
    constexpr auto standard = std::to_array<std::string_view>({
        "DefaultAttributeIndex",
        "Geometric",
        "InheritType",
        "IsNull",
        "MaxHandle",
        "PreferedAngle",
        "QuaternionInterpolate",
        "RotationActive",
        "RotationLimit",
        "RotationMax",
        "RotationMin",
        "RotationOrder",
        "RotationStiffness",
        "ScalingMax",
        "ScalingMin",
        "TranslationActive",
        "TranslationMax",
        "TranslationMin",
        "currentUVSet",
        "filmboxTypeID",
        "lockInfluenceWeights",
        "liw",
        "mr displacement",
        "AspectH",
        "AspectW",
        "BackgroundMode",
        "ForegroundTransparent",
        "ResolutionMode",
        "ViewFrustum",
    });
    nlohmann::json extras;
    for (unsigned i = 0; node.mMetaData && i < node.mMetaData->mNumProperties; ++i) {
        const std::string_view key = view(node.mMetaData->mKeys[i]);
        if (std::ranges::any_of(standard, [&](std::string_view start) { return key.starts_with(start); })) continue;
        nlohmann::json value = to_json(node.mMetaData->mValues[i]);
        if (!value.is_null() && !(value.is_string() && value.get_ref<const std::string&>().empty())) {
            extras[utf8_name(key)] = std::move(value);
        }
    }
    return extras.is_null() ? std::string() : extras.dump();
}

void add_node(const aiNode& source, std::uint32_t parent, Converter& converter) {
    Node node{.name = utf8_name(view(source.mName)), .parent = parent, .extras = extras_of(source)};
    const std::string place = named("node", node.name);
    const glm::mat4 matrix = converter.space.matrix(source.mTransformation);
    converter.require_finite(std::span(glm::value_ptr(matrix), 16), place);
    node.transform = decompose(matrix, place, converter.context);
    converter.nodes_by_name.emplace(view(source.mName), converter.model.nodes.size());
    converter.model.nodes.push_back(std::move(node));
    converter.sources.push_back(&source);
}

/// In FBX a light shines along -Y and a camera looks along +X, so each gets a child node that faces that way.
Node* add_facing_node(const aiString& name, const aiVector3D& forward, const aiVector3D& up, Place place,
                      Converter& converter) {
    const std::uint32_t parent = converter.node_named(view(name), place);
    if (parent == no_index) return nullptr;
    const glm::quat rotation = glm::quatLookAtRH(converter.space.direction(forward), converter.space.direction(up));
    return &converter.model.nodes.emplace_back(
        Node{.name = utf8_name(view(name)) + "_aim", .parent = parent, .transform = {.rotation = rotation}});
}

void add_light(const aiLight& source, Converter& converter) {
    const std::string name = utf8_name(view(source.mName));
    const std::string place = named("light", name);
    const glm::vec3 color(source.mColorDiffuse.r, source.mColorDiffuse.g, source.mColorDiffuse.b);
    converter.require_finite(std::array{color.r, color.g, color.b, source.mAngleInnerCone, source.mAngleOuterCone},
                             place);
    Light light{.intensity = std::max({color.r, color.g, color.b, 0.0f})};
    if (light.intensity > 0) light.color = glm::max(color / light.intensity, 0.0f);
    if (source.mType == aiLightSource_DIRECTIONAL) light.kind = LightKind::directional;
    if (source.mType == aiLightSource_SPOT) {
        light.kind = LightKind::spot;
        light.outer_cone_rad = std::clamp(source.mAngleOuterCone / 2, 0.0f, std::numbers::pi_v<float> / 2);
        light.inner_cone_rad = std::clamp(source.mAngleInnerCone / 2, 0.0f, light.outer_cone_rad);
    }
    converter.context.warn(codes::model_approximated, place,
                           "FBX lights have no unit: an intensity of 100 became 1 candela or lux");
    if (Node* const node = add_facing_node(source.mName, source.mDirection, source.mUp, place, converter)) {
        node->light = static_cast<std::uint32_t>(converter.model.lights.size());
        converter.model.lights.push_back({.name = name, .light = light});
    }
}

void add_camera(const aiCamera& source, Converter& converter) {
    const std::string name = utf8_name(view(source.mName));
    const std::string place = named("camera", name);
    // Assimp's FBX reader gives half the angle. In doubles, the float result is the same from any maths library.
    const double half_height = std::tan(double{source.mHorizontalFOV}) / source.mAspect;
    const Camera camera{.vertical_fov_rad = static_cast<float>(2 * std::atan(half_height)),
                        .aspect = source.mAspect,
                        .near_m = source.mClipPlaneNear * converter.space.metres_per_unit,
                        .far_m = source.mClipPlaneFar * converter.space.metres_per_unit};
    const bool usable = half_height > 0 && std::isnormal(half_height) && camera.aspect > 0 && camera.near_m > 0 &&
                        camera.far_m > camera.near_m;
    if (!usable) {
        converter.context.warn(codes::model_dropped, place, "dropped: its lens is impossible");
    } else if (Node* const node = add_facing_node(source.mName, source.mLookAt, source.mUp, place, converter)) {
        node->camera = static_cast<std::uint32_t>(converter.model.cameras.size());
        converter.model.cameras.push_back({.name = name, .camera = camera});
    }
}

}  // namespace

glm::mat4 Space::matrix(const aiMatrix4x4& from) const {
    const glm::mat4 theirs = glm::transpose(glm::make_mat4(&from.a1));
    glm::mat4 ours(axes * glm::mat3(theirs) * glm::transpose(axes));
    ours[3] = glm::vec4(position({from.a4, from.b4, from.c4}), 1);
    return ours;
}

std::uint32_t Converter::node_named(std::string_view name, Place place) const {
    const auto [first, end] = nodes_by_name.equal_range(name);
    if (first == end) {
        context.warn(codes::model_dropped, place, "dropped what refers to \"{}\", which is not a node",
                     utf8_name(name));
        return no_index;
    }
    if (std::next(first) != end) {
        context.fail(codes::model_unsupported, place,
                     "several nodes are named \"{}\", and it could mean any; rename them", utf8_name(name));
    }
    return first->second;
}

void Converter::require_finite(std::span<const float> values, Place place) const {
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
        context.malformed(place, "it holds a NaN or an infinity");
    }
}

void convert_nodes(Converter& converter) {
    if (converter.format == Format::fbx) converter.space = read_space(converter.scene, converter.context);
    // Assimp's root is not in the file, though it holds the points of an OBJ file that has no faces.
    aiNode& root = *converter.scene.mRootNode;
    root.mName.Clear();
    std::vector<std::pair<const aiNode*, std::uint32_t>> pending = {{&root, no_index}};
    while (!pending.empty()) {
        auto [source, parent] = pending.back();
        pending.pop_back();
        if (source != &root || root.mNumMeshes > 0) {
            add_node(*source, parent, converter);
            parent = static_cast<std::uint32_t>(converter.model.nodes.size() - 1);
        }
        for (unsigned child = source->mNumChildren; child > 0; --child) {
            pending.emplace_back(source->mChildren[child - 1], parent);
        }
    }
    converter.context.check_count(std::string("the list of nodes"), converter.model.nodes.size());
}

void convert_lights_and_cameras(Converter& converter) {
    const aiScene& scene = converter.scene;
    for (const aiLight* light : std::span(scene.mLights, scene.mNumLights)) add_light(*light, converter);
    for (const aiCamera* camera : std::span(scene.mCameras, scene.mNumCameras)) add_camera(*camera, converter);
}

}  // namespace galley::interchange::classic
