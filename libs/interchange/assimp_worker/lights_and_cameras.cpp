#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "converter.hpp"

namespace galley::interchange::classic {
namespace {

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

void convert_lights_and_cameras(Converter& converter) {
    const aiScene& scene = converter.scene;
    for (const aiLight* light : std::span(scene.mLights, scene.mNumLights)) add_light(*light, converter);
    for (const aiCamera* camera : std::span(scene.mCameras, scene.mNumCameras)) add_camera(*camera, converter);
}

}  // namespace galley::interchange::classic
