#include "props.hpp"

#include <glm/gtc/quaternion.hpp>

namespace galley::example {
namespace {

constexpr Material embers{.name = "Embers", .color = {1, 0.12f, 0.01f}, .glow = 4};
constexpr Material flame{.name = "Flame", .color = {1, 0.42f, 0.07f}, .glow = 14};
constexpr Material soot{.name = "Soot", .color = {0.015f, 0.012f, 0.01f}};
constexpr glm::vec3 firelight(1, 0.42f, 0.13f);

/// A point at a distance from the Y axis.
glm::vec3 around(float angle_deg, float radius, float height) {
    return Pose{.turn_deg = {0, angle_deg, 0}}.transform().rotation * glm::vec3(radius, height, 0);
}

/// A block whose courses of brick lie level and meet those of every other.
void add_brickwork(Prop& prop, const glm::vec3& from, const glm::vec3& to) {
    Primitive block = posed(box(to - from, 0.012f), {.translation = (from + to) / 2.0f});
    for (std::size_t i = 0; i < block.positions.size(); ++i) {
        block.uv_sets[0][i] = {block.positions[i].x + block.positions[i].z, -block.positions[i].y};
    }
    prop.add(brick, block, {}, Tiling::aligned);
}

void add_coals(Prop& prop, const glm::vec3& centre, float radius) {
    testing::Random random(5);
    for (int coal = 0; coal < 22; ++coal) {
        const glm::vec3 at = centre + around(137.5f * static_cast<float>(coal),
                                             radius * std::sqrt(static_cast<float>(coal) / 22), random.real(0, 0.03f));
        prop.add(coal % 3 == 0 ? soot : embers, ball(random.real(0.04f, 0.06f), 5),
                 {.at = at, .turn_deg = {random.real(0, 90), 0, random.real(0, 90)}});
    }
}

Primitive tongue_of_flame() {
    return lathe({{0, 0}, {0.2f, 0.12f}, {0.24f, 0.3f}, {0.1f, 0.65f}, {0, 1}}, 6);
}

}  // namespace

Prop barrel() {
    const auto radius = [](float height) { return 0.34f - 0.36f * (height - 0.45f) * (height - 0.45f); };
    std::vector<glm::vec2> stave;
    for (const float height : {0.0f, 0.15f, 0.3f, 0.45f, 0.6f, 0.75f, 0.9f, 0.9f}) {
        stave.emplace_back(radius(height), height);
    }
    stave.append_range(std::vector<glm::vec2>{{0.24f, 0.9f}, {0.24f, 0.9f}, {0.25f, 0.84f}});

    Prop prop("Barrel");
    for (int i = 0; i < 18; ++i) prop.add(oak, lathe(stave, 1, 19.2f), {.turn_deg = {0, 20 * i, 0}});
    prop.add(soot, lathe(stave, 9), {.scale = glm::vec3(0.96f)});
    prop.add(dark_oak, lathe({{0.27f, 0.866f}, {0, 0.866f}}, 18));
    for (const float low : {0.04f, 0.25f, 0.6f, 0.81f}) {
        const float high = low + 0.05f;
        prop.add(iron, lathe({{radius(low) - 0.004f, low},
                              {radius(low) + 0.007f, low + 0.003f},
                              {radius(high) + 0.007f, high - 0.003f},
                              {radius(high) - 0.004f, high}},
                             18));
    }
    return prop;
}

Prop crate() {
    Prop prop("Crate");
    prop.add(soot, box(glm::vec3(0.5f)), {.at = {0, 0.3f, 0}});
    for (int plank = 0; plank < 4; ++plank) {
        const float offset = 0.135f * (static_cast<float>(plank) - 1.5f);
        prop.add(oak, box({0.55f, 0.128f, 0.54f}), {.at = {0, 0.295f + offset, 0}});
        prop.add(oak, box({0.55f, 0.02f, 0.128f}), {.at = {0, 0.57f, offset}});
    }
    for (const float side : {0.0f, 90.0f, 180.0f, 270.0f}) {
        prop.add(dark_oak, box({0.075f, 0.6f, 0.075f}), {.at = around(side + 45, 0.375f, 0.3f)});
        prop.add(dark_oak, box({0.02f, 0.66f, 0.07f}), {.at = around(side, 0.28f, 0.3f), .turn_deg = {45, side, 0}});
        for (const float height : {0.035f, 0.56f}) {
            prop.add(dark_oak, box({0.06f, 0.07f, 0.47f}),
                     {.at = around(side, 0.268f, height), .turn_deg = {0, side, 0}});
        }
    }
    return prop;
}

Prop sack() {
    Primitive cloth = lathe({{0, 0},
                             {0.2f, 0.01f},
                             {0.27f, 0.1f},
                             {0.27f, 0.25f},
                             {0.22f, 0.4f},
                             {0.12f, 0.5f},
                             {0.05f, 0.55f},
                             {0.07f, 0.6f},
                             {0.12f, 0.66f},
                             {0, 0.6f}},
                            20);
    // Folds gather towards the neck.
    for (std::size_t i = 0; i < cloth.positions.size(); ++i) {
        glm::vec3& at = cloth.positions[i];
        const float angle = 5 * std::atan2(at.z, at.x);
        const float depth = 0.6f * at.y * at.y;
        cloth.normals[i] =
            glm::normalize(cloth.normals[i] - 8 * depth * std::cos(angle) * glm::vec3(-at.z, 0, at.x) * 2.0f);
        at += glm::vec3(at.x, 0, at.z) * depth * std::sin(angle);
    }
    Prop prop("Sack");
    prop.add(burlap, cloth);
    prop.add(dark_oak, ring(0.06f, 0.025f, 10), {.at = {0, 0.55f, 0}});
    return prop;
}

Prop table() {
    Prop prop("Table");
    for (const float z : {-0.24f, 0.0f, 0.24f}) prop.add(oak, box({1.4f, 0.06f, 0.235f}, 0.01f), {.at = {0, 0.73f, z}});
    for (const float x : {-0.52f, 0.52f}) {
        for (const float lean : {-36.0f, 36.0f}) {
            prop.add(dark_oak, box({0.06f, 0.86f, 0.08f}),
                     {.at = {x + lean / 1200, 0.34f, 0}, .turn_deg = {lean, 0, 0}});
        }
    }
    prop.add(dark_oak, box({1.25f, 0.06f, 0.06f}), {.at = {0, 0.34f, 0}});
    return prop;
}

Prop pot() {
    Prop prop("Pot");
    prop.add(copper, lathe({{0, 0},
                            {0.14f, 0.01f},
                            {0.24f, 0.06f},
                            {0.3f, 0.15f},
                            {0.315f, 0.25f},
                            {0.295f, 0.35f},
                            {0.28f, 0.39f},
                            {0.31f, 0.425f},
                            {0.305f, 0.44f},
                            {0.27f, 0.41f},
                            {0.28f, 0.25f},
                            {0.2f, 0.08f},
                            {0, 0.04f}},
                           28));
    for (const float side : {0.0f, 180.0f}) {
        prop.add(brass, ring(0.06f, 0.018f, 12), {.at = around(side, 0.325f, 0.3f), .turn_deg = {0, side, 102}});
    }
    return prop;
}

Prop stew() {
    constexpr Material broth{.name = "Broth", .color = {0.45f, 0.13f, 0.02f}, .roughness = 0.2f};
    constexpr Material greens{.name = "Greens", .color = {0.16f, 0.36f, 0.04f}, .roughness = 0.5f};
    Prop prop("Stew");
    prop.add(broth, lathe({{0.28f, 0.37f}, {0, 0.37f}}, 14));
    for (int i = 1; i <= 10; ++i) {
        prop.add(i % 2 == 0 ? broth : greens, ball(0.025f, 6),
                 {.at = around(137.5f * static_cast<float>(i), 0.07f * std::sqrt(static_cast<float>(i)), 0.365f)});
    }
    return prop;
}

Prop hanging_pan() {
    Prop prop("Pan");
    prop.add(copper,
             lathe({{0.145f, 0}, {0.15f, 0.005f}, {0.135f, 0.05f}, {0.115f, 0.062f}, {0.09f, 0.066f}, {0, 0.07f}}, 20),
             {.at = {0, -0.44f, 0}, .turn_deg = {90, 0, 0}});
    prop.add(iron, box({0.03f, 0.27f, 0.012f}, 0.004f), {.at = {0, -0.175f, 0.01f}});
    prop.add(iron, ring(0.028f, 0.01f, 8), {.at = {0, -0.02f, 0.01f}, .turn_deg = {0, 30, 90}});
    return prop;
}

Prop porthole() {
    constexpr Material sky{.name = "Sky", .color = {0.45f, 0.72f, 1}, .glow = 3};
    constexpr Material sea{.name = "Sea", .color = {0.02f, 0.3f, 0.62f}, .glow = 1.3f};
    constexpr Pose upright{.turn_deg = {90, 0, 0}};
    Prop prop("Porthole");
    prop.add(brass,
             lathe({{0.3f, 0},
                    {0.295f, 0.025f},
                    {0.24f, 0.025f},
                    {0.24f, 0.025f},
                    {0.235f, 0.06f},
                    {0.205f, 0.06f},
                    {0.195f, 0}},
                   28),
             upright);
    for (int bolt = 0; bolt < 8; ++bolt) {
        const glm::vec3 at = around(45 * static_cast<float>(bolt), 0.267f, 0.025f);
        prop.add(brass, posed(ball(0.016f, 5), {.translation = at}), upright);
    }
    const Primitive half = lathe({{0.2f, 0.01f}, {0, 0.01f}}, 10, 180);
    prop.add(sky, half, upright);
    prop.add(sea, posed(half, Pose{.turn_deg = {0, 180, 0}}.transform()), upright);
    return prop;
}

Prop bottle() {
    constexpr Material glass{.name = "Green glass", .color = {0.01f, 0.09f, 0.025f}, .roughness = 0.12f};
    Prop prop("Bottle");
    prop.add(glass, lathe({{0.045f, 0},
                           {0.052f, 0.02f},
                           {0.052f, 0.15f},
                           {0.04f, 0.185f},
                           {0.018f, 0.22f},
                           {0.016f, 0.28f},
                           {0.021f, 0.29f},
                           {0, 0.29f}},
                          12));
    prop.add(burlap, rod({0, 0.28f, 0}, {0, 0.305f, 0}, 0.012f, 0.013f, 6));
    return prop;
}

Prop jar() {
    constexpr Material glaze{.name = "Glaze", .color = {0.8f, 0.68f, 0.48f}, .roughness = 0.25f};
    Prop prop("Jar");
    prop.add(glaze,
             lathe({{0.055f, 0}, {0.085f, 0.06f}, {0.09f, 0.13f}, {0.07f, 0.18f}, {0.05f, 0.2f}, {0.06f, 0.22f}}, 14));
    prop.add(dark_oak, ball(0.06f, 10), {.at = {0, 0.22f, 0}, .scale = {1, 0.35f, 1}});
    return prop;
}

Prop orange() {
    constexpr Material peel{.name = "Peel", .color = {0.95f, 0.26f, 0.01f}, .roughness = 0.4f};
    Prop prop("Orange");
    prop.add(peel, ball(0.055f), {.at = {0, 0.055f, 0}});
    return prop;
}

Prop cheese() {
    constexpr Material rind{.name = "Cheese", .color = {0.95f, 0.58f, 0.08f}, .roughness = 0.5f};
    Prop prop("Cheese");
    prop.add(rind, lathe({{0.14f, 0}, {0.16f, 0.025f}, {0.16f, 0.085f}, {0.14f, 0.11f}, {0.12f, 0.11f}, {0, 0.11f}}, 18,
                         300));
    for (const float cut : {0.0f, 300.0f}) {
        prop.add(rind, box({0.158f, 0.11f, 0.03f}, 0.014f),
                 {.at = around(cut + (cut == 0 ? 5.0f : -5.0f), 0.079f, 0.055f), .turn_deg = {0, cut, 0}});
    }
    return prop;
}

Prop loaf() {
    constexpr Material crust{.name = "Crust", .color = {0.5f, 0.2f, 0.05f}, .roughness = 0.7f};
    constexpr Material crumb{.name = "Crumb", .color = {0.85f, 0.62f, 0.33f}};
    Prop prop("Loaf");
    prop.add(crust, rod({-0.1f, 0.045f, 0}, {0.1f, 0.045f, 0}, 0.065f, 0.065f, 12));
    for (const float x : {-0.07f, 0.0f, 0.07f}) {
        prop.add(crumb, ball(0.058f, 8), {.at = {x, 0.057f, 0}, .turn_deg = {0, 25, 0}, .scale = {0.35f, 1, 1}});
    }
    return prop;
}

void add_lantern(Model& model, const Pose& pose, float chain_m) {
    Prop prop("Lantern");
    prop.add(brass, ring(0.035f, 0.012f, 10), {.at = {0, -0.03f, 0}, .turn_deg = {90, 0, 0}});
    prop.add(brass, lathe({{0, -0.15f},
                           {0.1f, -0.15f},
                           {0.1f, -0.15f},
                           {0.095f, -0.135f},
                           {0.04f, -0.09f},
                           {0.035f, -0.065f},
                           {0, -0.06f}}));
    prop.add(brass,
             lathe({{0, -0.4f}, {0.075f, -0.4f}, {0.075f, -0.4f}, {0.075f, -0.375f}, {0.05f, -0.36f}, {0, -0.36f}}));
    for (const float side : {45.0f, 135.0f, 225.0f, 315.0f}) {
        prop.add(brass, rod(around(side, 0.07f, -0.38f), around(side, 0.09f, -0.15f), 0.004f, 0.004f, 4));
    }
    prop.add(flame, ball(0.05f), {.at = {0, -0.29f, 0}, .scale = {1, 1.4f, 1}});
    const std::uint32_t node = model.place(prop, pose);
    model.add_lamp("Lantern light", {0, -0.205f, 0}, {1, 0.56f, 0.22f}, 11, node);

    Prop link("Chain link");
    link.add(iron, ring(0.016f, 0.008f, 8), {.turn_deg = {90, 0, 0}, .scale = {1, 1, 1.7f}});
    for (int i = 0; static_cast<float>(i) * 0.042f < chain_m; ++i) {
        model.place(link, {.at = {0, 0.015f + 0.042f * static_cast<float>(i), 0}, .turn_deg = {0, 90 * (1 - i % 2), 0}},
                    node);
    }
}

void add_stove(Model& model, const Pose& pose) {
    Prop prop("Stove");
    add_brickwork(prop, {-0.75f, 0, -0.4f}, {-0.33f, 0.9f, 0.4f});
    add_brickwork(prop, {0.33f, 0, -0.4f}, {0.75f, 0.9f, 0.4f});
    add_brickwork(prop, {-0.36f, 0, -0.4f}, {0.36f, 0.18f, 0.399f});
    add_brickwork(prop, {-0.36f, 0.66f, -0.4f}, {0.36f, 0.9f, 0.399f});
    add_brickwork(prop, {-0.75f, 0, -0.42f}, {0.75f, 2.9f, -0.25f});
    prop.add(iron, box({1.6f, 0.05f, 0.76f}, 0.012f), {.at = {0, 0.92f, 0.08f}});
    prop.add(iron, box({0.8f, 0.06f, 0.05f}), {.at = {0, 0.66f, 0.4f}});
    add_coals(prop, {0, 0.2f, 0.1f}, 0.25f);
    testing::Random random(2);
    for (const float x : {-0.2f, -0.11f, 0.0f, 0.09f, 0.19f}) {
        prop.add(flame, tongue_of_flame(),
                 {.at = {x, 0.2f, random.real(-0.1f, 0.1f)},
                  .turn_deg = {0, 0, random.real(-12, 12)},
                  .scale = glm::vec3(0.36f - std::abs(x) * 0.8f)});
    }
    model.add_lamp("Fire", {0, 0.42f, 0.3f}, firelight, 4, model.place(prop, pose));
}

void add_brazier(Model& model, const Pose& pose) {
    Prop prop("Brazier");
    prop.add(iron, lathe({{0, 0.03f}, {0.24f, 0.04f}, {0.32f, 0.12f}, {0.3f, 0.12f}, {0, 0.08f}}));
    prop.add(iron, ring(0.25f, 0.03f), {.at = {0, 0.36f, 0}});
    for (const float side : {45.0f, 135.0f, 225.0f, 315.0f}) {
        prop.add(iron, rod(around(side, 0.36f, 0), around(side, 0.25f, 0.36f), 0.018f, 0.015f, 6));
    }
    add_coals(prop, {0, 0.1f, 0}, 0.24f);
    model.add_lamp("Coals", {0, 0.22f, 0.05f}, firelight, 1, model.place(prop, pose));
}

}  // namespace galley::example
