// The ship's cook. He is modelled in the middle of stirring, so that his rest pose is worth looking at.
#include <array>
#include <numbers>

#include <glm/gtc/quaternion.hpp>

#include "props.hpp"

namespace galley::example {
namespace {

constexpr Material skin{.name = "Skin", .color = {0.82f, 0.42f, 0.27f}, .roughness = 0.55f};
constexpr Material flushed{.name = "Flushed skin", .color = {0.85f, 0.27f, 0.18f}, .roughness = 0.45f};
constexpr Material whiskers{.name = "Whiskers", .color = {0.3f, 0.07f, 0.015f}, .roughness = 0.6f};
constexpr Material leather{.name = "Leather", .color = {0.012f, 0.01f, 0.01f}, .roughness = 0.3f};
constexpr Material navy{.name = "Navy wool", .color = {0.015f, 0.04f, 0.16f}, .maps = "cloth", .tile_m = 0.12f};
constexpr Material red{.name = "Red wool", .color = {0.7f, 0.03f, 0.025f}, .maps = "cloth", .tile_m = 0.12f};

enum Joint : std::uint8_t { hips, chest, head, right_arm, right_forearm, left_arm, left_forearm };

struct Bone {
    std::string_view name;
    Joint parent;
    /// In the rest pose, in which no joint is turned.
    glm::vec3 at;
    /// How far it turns in the clip, a quarter of a beat apart.
    glm::vec3 sway_deg{0.0f};
    glm::vec3 lagging_sway_deg{0.0f};
};

constexpr std::array<Bone, 7> bones = {{
    {.name = "Hips", .parent = hips, .at = {0, 0.6f, 0}},
    {.name = "Chest", .parent = hips, .at = {0, 0.85f, 0}, .sway_deg = {0, 4, 1.5f}, .lagging_sway_deg = {2, 0, 0}},
    {.name = "Head", .parent = chest, .at = {0, 1.25f, 0}, .sway_deg = {0, -3, 6}, .lagging_sway_deg = {3, 0, 0}},
    {.name = "Arm.R",
     .parent = chest,
     .at = {-0.23f, 1.13f, 0},
     .sway_deg = {0, 6, 0},
     .lagging_sway_deg = {0, -10, 0}},
    {.name = "Forearm.R", .parent = right_arm, .at = {-0.42f, 1.03f, 0.18f}, .lagging_sway_deg = {0, 20, 0}},
    {.name = "Arm.L", .parent = chest, .at = {0.23f, 1.13f, 0}, .sway_deg = {0, 0, 5}},
    {.name = "Forearm.L", .parent = left_arm, .at = {0.47f, 1.04f, 0.06f}, .sway_deg = {0, 0, 16}},
}};

/// The shape follows `near`, and `far` the further it lies along `towards` from that joint.
Primitive bound(Primitive shape, Joint near, Joint far, const glm::vec3& towards) {
    shape.influences = 4;
    for (const glm::vec3& position : shape.positions) {
        const float share =
            near == far ? 0
                        : glm::smoothstep(-1.0f, 1.0f,
                                          glm::dot(position - bones[far].at, towards) / glm::dot(towards, towards));
        shape.joints.append_range(std::array<std::uint16_t, 4>{share < 1 ? near : hips, share > 0 ? far : hips, 0, 0});
        shape.weights.append_range(std::array<float, 4>{1 - share, share, 0, 0});
    }
    return shape;
}

Primitive rigid(Joint joint, Primitive shape, const Pose& pose = {}) {
    return bound(posed(std::move(shape), pose.transform()), joint, joint, {});
}

void add_body(Prop& cook) {
    const auto bending = [](Primitive shape) { return bound(std::move(shape), hips, chest, {0, 0.2f, 0}); };
    const auto outline = [](float height, float out = 0) {
        const float along = (height - 0.85f) / 0.42f;
        return glm::vec2((0.33f - 0.04f * along) * std::sqrt(std::max(1 - along * along, 0.0f)) + out, height);
    };
    for (int stripe = 0; stripe < 10; ++stripe) {
        const float low = 0.76f + 0.05f * static_cast<float>(stripe);
        cook.add(stripe % 2 == 0 ? linen : navy, bending(lathe({outline(low), outline(low + 0.05f)}, 20)));
    }
    cook.add(navy, bending(lathe({outline(0.43f), outline(0.48f), outline(0.56f), outline(0.66f), outline(0.76f)})));
    cook.add(linen,
             bending(posed(lathe({{0.34f, 0.3f}, {0.345f, 0.55f}, outline(0.7f, 0.02f), outline(0.8f, 0.01f)}, 12, 170),
                           Pose{.turn_deg = {0, 185, 0}}.transform())));
    cook.add(red, bending(posed(ring(0.33f, 0.05f, 20), {.translation = {0, 0.8f, 0}})));
    cook.add(red, rigid(chest, ring(0.125f, 0.075f, 12), {.at = {0, 1.23f, 0.01f}, .turn_deg = {10, 0, 0}}));
    for (const float side : {-1.0f, 1.0f}) {
        cook.add(red, rigid(chest, rod({0, 1.2f, 0.17f}, {0.055f * side, 1.125f, 0.245f}, 0.018f, 0.03f)));
        cook.add(navy, rigid(hips, rod({0.14f * side, 0.14f, 0}, {0.13f * side, 0.55f, 0}, 0.075f, 0.12f)));
        cook.add(leather, rigid(hips, rod({0.14f * side, 0.06f, 0}, {0.18f * side, 0.06f, 0.13f}, 0.08f, 0.075f)));
    }
}

void add_head(Prop& cook) {
    const glm::vec3 centre(0, 1.41f, 0.02f);
    const auto add = [&](const Material& material, Primitive shape, Pose pose = {}) {
        pose.at += centre;
        cook.add(material, rigid(head, std::move(shape), pose));
    };
    add(skin, ball(0.19f, 18), {.scale = {1.05f, 0.97f, 1}});
    add(flushed, ball(0.045f, 10), {.at = {0, 0, 0.2f}});
    for (const float side : {-1.0f, 1.0f}) {
        add(leather, ball(0.019f, 8), {.at = {0.068f * side, 0.05f, 0.167f}, .scale = {1, 1.35f, 1}});
        add(whiskers, rod({0.042f * side, 0.104f, 0.154f}, {0.105f * side, 0.1f, 0.132f}, 0.013f, 0.009f, 6));
        add(whiskers, rod({0.035f * side, -0.05f, 0.185f}, {0.11f * side, -0.06f, 0.17f}, 0.034f, 0.023f));
        add(whiskers, rod({0.11f * side, -0.06f, 0.17f}, {0.175f * side, -0.015f, 0.155f}, 0.023f, 0.007f));
        add(whiskers, ball(0.07f, 8), {.at = {0.155f * side, 0.06f, -0.03f}, .scale = {0.7f, 1, 1.3f}});
        add(skin, ball(0.04f, 8), {.at = {0.2f * side, -0.01f, 0.01f}, .scale = {0.7f, 1, 0.7f}});
    }
    add(brass, ring(0.025f, 0.008f, 10), {.at = {-0.21f, -0.06f, 0.02f}, .turn_deg = {90, 20, 0}});

    const Transform tilt = Pose{.turn_deg = {-10, 0, 8}}.transform();
    add(linen, posed(lathe({{0.15f, 0.11f}, {0.162f, 0.115f}, {0.16f, 0.14f}, {0.155f, 0.27f}}), tilt));
    for (int puff = 0; puff < 6; ++puff) {
        const glm::vec3 at = Pose{.turn_deg = {0, 72 * puff, 0}}.transform().rotation *
                             (puff < 5 ? glm::vec3(0.115f, 0.31f, 0) : glm::vec3(0, 0.35f, 0));
        add(linen, ball(0.11f, 10), {.at = tilt.rotation * at});
    }
}

void add_arm(Prop& cook, Joint arm, Joint forearm, const glm::vec3& hand) {
    const glm::vec3 shoulder = bones[arm].at;
    const glm::vec3 elbow = bones[forearm].at;
    const glm::vec3 towards = 0.25f * (hand - shoulder);
    cook.add(linen, rigid(arm, rod(shoulder, glm::mix(shoulder, elbow, 0.45f), 0.09f, 0.088f, 12)));
    cook.add(skin, bound(rod(shoulder, elbow, 0.07f, 0.064f), arm, forearm, towards));
    cook.add(skin, bound(rod(elbow, hand, 0.064f, 0.045f), arm, forearm, towards));
    cook.add(skin, rigid(forearm, ball(0.065f, 10), {.at = hand}));
}

Prop cook_mesh() {
    Prop cook("Cook");
    add_body(cook);
    add_head(cook);
    const glm::vec3 right_hand(-0.26f, 1.09f, 0.43f);
    add_arm(cook, right_arm, right_forearm, right_hand);
    const glm::vec3 bowl(-0.08f, 0.62f, 0.64f);
    cook.add(oak, rigid(right_forearm, rod(glm::mix(bowl, right_hand, 1.35f), bowl, 0.016f, 0.018f)));
    cook.add(oak, rigid(right_forearm, ball(0.06f, 8), {.at = bowl}));

    // The other hand waves.
    const glm::vec3 left_hand(0.56f, 1.32f, 0.14f);
    add_arm(cook, left_arm, left_forearm, left_hand);
    for (const glm::vec3& tip :
         {glm::vec3(-0.09f, 0.03f, 0), {-0.035f, 0.11f, 0.01f}, {0.02f, 0.12f, 0.01f}, {0.07f, 0.09f, 0}}) {
        cook.add(skin, rigid(left_forearm, rod(left_hand + 0.3f * tip, left_hand + tip, 0.026f, 0.021f, 6)));
    }
    return cook;
}

KeyframeChannel swaying(std::uint32_t node, const Bone& bone) {
    constexpr int keys = 48;
    constexpr float beat_s = 1.6f;
    KeyframeChannel channel{.node = node, .property = AnimatedProperty::rotation};
    for (int key = 0; key <= keys; ++key) {
        const float share = static_cast<float>(key) / keys;
        const float phase = 2 * std::numbers::pi_v<float> * share;
        const glm::quat turn =
            Pose{.turn_deg = bone.sway_deg * std::sin(phase) + bone.lagging_sway_deg * std::cos(phase)}
                .transform()
                .rotation;
        channel.times_s.push_back(beat_s * share);
        channel.values.append_range(std::array{turn.x, turn.y, turn.z, turn.w});
    }
    return channel;
}

}  // namespace

void add_cook(Model& model, const Pose& pose) {
    const std::uint32_t root = model.add_node("Cook's rig", pose);
    Skin rig{.name = "Cook"};
    KeyframeClip clip{.name = "Stir"};
    for (const Bone& bone : bones) {
        const bool first = rig.joints.empty();
        const glm::vec3 offset = first ? bone.at : bone.at - bones[bone.parent].at;
        rig.joints.push_back(model.add_node(bone.name, {.at = offset}, first ? root : rig.joints[bone.parent]));
        rig.inverse_bind_matrices.push_back(Transform{.translation = -bone.at}.matrix());
        if (!first) clip.channels.push_back(swaying(rig.joints.back(), bone));
    }
    const std::uint32_t node = model.place(cook_mesh());
    model.gltf.json["nodes"][node]["skin"] = model.gltf.add_skin(rig);
    model.gltf.add_clip(clip);
}

}  // namespace galley::example
