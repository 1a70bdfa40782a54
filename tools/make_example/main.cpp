// Makes the example project: a ship's galley, and some of its props and its cook by themselves.
//
//     make_example examples/project
#include <cstdio>

#include "galley/core/file.hpp"
#include "galley/testing/must.hpp"
#include "props.hpp"
#include "textures.hpp"

namespace galley::example {
namespace {

// The room is open on two sides, for the camera and the sun. Its walls meet at (right, back).
constexpr float back = -1.7f;
constexpr float right = 2.3f;
constexpr float left = -3.7f;
constexpr float front = 2.3f;
constexpr float ceiling = 2.75f;

Prop floorboards() {
    constexpr float width = 0.25f;
    Prop prop("Floor");
    testing::Random random(4);
    for (int row = 0; row < static_cast<int>((right - left) / width); ++row) {
        const float x = left + width * (static_cast<float>(row) + 0.5f);
        const float joint = random.real(back + 0.6f, front - 0.6f);
        for (const float end : {back, front}) {
            prop.add(deck, box({width - 0.006f, 0.06f, std::abs(end - joint) - 0.006f}),
                     {.at = {x, random.real(-0.033f, -0.03f), (end + joint) / 2}});
        }
    }
    prop.add(dark_oak, box({right - left, 0.1f, front - back}),
             {.at = {(left + right) / 2, -0.09f, (back + front) / 2}});
    return prop;
}

/// Two metres of the hull, with a rib at its right end.
Prop wall() {
    Prop prop("Wall");
    for (int row = 0; row < 12; ++row) {
        prop.add(row < 4 ? dark_oak : painted, box({2, 0.246f, 0.06f}, 0.01f),
                 {.at = {0, 0.125f + 0.25f * static_cast<float>(row), -0.03f}});
    }
    prop.add(dark_oak, box({2, 3, 0.04f}), {.at = {0, 1.5f, -0.07f}});
    prop.add(oak, box({2, 0.06f, 0.06f}), {.at = {0, 1, 0.02f}});
    prop.add(dark_oak, box({0.18f, 3, 0.16f}, 0.015f), {.at = {1, 1.5f, 0.06f}});
    return prop;
}

Prop beam() {
    Prop prop("Beam");
    prop.add(dark_oak, box({0.18f, 0.2f, front - back}, 0.015f), {.at = {0, ceiling, (back + front) / 2}});
    prop.add(dark_oak, box({0.12f, 0.8f, 0.12f}, 0.012f),
             {.at = {0, ceiling - 0.3f, back + 0.34f}, .turn_deg = {45, 0, 0}});
    return prop;
}

/// It covers only the back of the room, which leaves that to the lanterns.
Prop upper_deck() {
    Prop prop("Upper deck");
    for (int row = 0; row < 7; ++row) {
        prop.add(dark_oak, box({right - left, 0.06f, 0.25f}),
                 {.at = {(left + right) / 2, ceiling + 0.13f, back + 0.25f * (static_cast<float>(row) + 0.5f)}});
    }
    return prop;
}

Prop shelf() {
    Prop prop("Shelf");
    prop.add(oak, box({1.3f, 0.045f, 0.26f}), {.at = {0, -0.022f, 0.13f}});
    for (const float x : {-0.45f, 0.45f}) {
        prop.add(dark_oak, box({0.04f, 0.28f, 0.04f}), {.at = {x, -0.13f, 0.1f}, .turn_deg = {45, 0, 0}});
    }
    return prop;
}

void add_room(Model& model) {
    model.place(floorboards());
    model.place(upper_deck());
    for (const float x : {left + 1, left + 3, left + 5}) {
        model.place(wall(), {.at = {x, 0, back}});
        model.place(beam(), {.at = {x + 1, 0, 0}});
    }
    for (const float z : {back + 1, back + 3}) model.place(wall(), {.at = {right, 0, z}, .turn_deg = {0, -90, 0}});
    model.place(porthole(), {.at = {1.65f, 1.75f, back}});
    model.place(porthole(), {.at = {right, 1.75f, -0.55f}, .turn_deg = {0, -90, 0}});
    model.place(porthole(), {.at = {-2.3f, 1.7f, back}});
}

void add_kitchen(Model& model) {
    const glm::vec3 stove(-0.78f, 0, back + 0.44f);
    add_stove(model, {.at = stove});
    model.place(pot(), {.at = stove + glm::vec3(-0.38f, 0.945f, 0.1f), .scale = glm::vec3(0.72f)});
    model.place(pot(),
                {.at = stove + glm::vec3(0.2f, 0.945f, 0.15f), .turn_deg = {0, 30, 0}, .scale = glm::vec3(0.48f)});

    Prop rail("Rail");
    rail.add(iron, rod({-0.68f, 0, 0}, {0.68f, 0, 0}, 0.012f, 0.012f));
    const std::uint32_t hooks = model.place(rail, {.at = stove + glm::vec3(0, 2.1f, -0.23f)});
    for (const glm::vec2& pan : {glm::vec2(-0.46f, 1.2f), {-0.09f, 1}, {0.22f, 0.85f}, {0.49f, 0.7f}}) {
        model.place(hanging_pan(), {.at = {pan.x, 0.01f, 0}, .scale = glm::vec3(pan.y)}, hooks);
    }

    const Pose cook{.at = {0.55f, 0, -0.55f}, .turn_deg = {0, -22, 0}};
    add_cook(model, cook);
    const glm::vec3 fire = cook.transform().matrix() * glm::vec4(-0.1f, 0, 0.74f, 1);
    add_brazier(model, {.at = fire});
    model.place(
        stew(), {},
        model.place(pot(), {.at = fire + glm::vec3(0, 0.29f, 0), .turn_deg = cook.turn_deg, .scale = glm::vec3(1.1f)}));
}

void add_provisions(Model& model) {
    const std::uint32_t board = model.place(table(), {.at = {-2.02f, 0, 0.25f}, .turn_deg = {0, 28, 0}});
    model.place(cheese(), {.at = {0.38f, 0.76f, 0.03f}, .turn_deg = {0, -70, 0}}, board);
    model.place(loaf(), {.at = {0, 0.76f, 0.17f}, .turn_deg = {0, -20, 0}}, board);
    model.place(bottle(), {.at = {-0.05f, 0.76f, -0.15f}}, board);
    model.place(jar(), {.at = {-0.4f, 0.76f, -0.08f}}, board);
    model.place(orange(), {.at = {-0.33f, 0.76f, 0.2f}}, board);

    model.place(shelf(), {.at = {0.85f, 2.05f, back}, .scale = {0.65f, 1, 1}});
    model.place(jar(), {.at = {0.62f, 2.05f, back + 0.13f}});
    model.place(bottle(), {.at = {0.88f, 2.05f, back + 0.13f}});
    model.place(bottle(), {.at = {1.05f, 2.05f, back + 0.13f}, .scale = glm::vec3(0.85f)});

    model.place(barrel(), {.at = {1.85f, 0, -1.25f}});
    model.place(barrel(), {.at = {-2.1f, 0, -1.2f}, .turn_deg = {0, 50, 0}});
    const std::uint32_t keg =
        model.place(barrel(), {.at = {1.62f, 0, 0.55f}, .turn_deg = {0, 130, 0}, .scale = glm::vec3(0.85f)});
    for (const glm::vec3& at : {glm::vec3(0.11f, 0, 0),
                                {-0.06f, 0, 0.11f},
                                {-0.06f, 0, -0.1f},
                                {0.08f, 0, 0.15f},
                                {0.09f, 0, -0.14f},
                                {-0.17f, 0, 0},
                                {0, 0.08f, 0.01f}}) {
        model.place(orange(), {.at = at + glm::vec3(0, 0.866f, 0), .scale = glm::vec3(1.2f)}, keg);
    }
    model.place(crate(), {.at = {1.9f, 0, -0.3f}, .turn_deg = {0, 8, 0}});
    model.place(crate(), {.at = {1.92f, 0.6f, -0.32f}, .turn_deg = {0, -20, 0}, .scale = glm::vec3(0.75f)});
    model.place(sack(), {.at = {1.25f, 0, -1.1f}});
    model.place(sack(), {.at = {1.15f, 0, 0.25f}, .turn_deg = {0, 40, -8}, .scale = glm::vec3(0.85f)});
}

template <class Fill>
void save(const std::filesystem::path& project, const std::filesystem::path& name, Fill fill) {
    Model model(name);
    fill(model);
    model.save(project);
}

void make_project(const std::filesystem::path& project) {
    testing::must(create_folders(project / "textures"));
    write_textures(project / "textures");
    save(project, "props/Barrel.glb", [](Model& model) { model.place(barrel()); });
    save(project, "props/Crate.glb", [](Model& model) { model.place(crate()); });
    save(project, "props/Lantern.glb", [](Model& model) { add_lantern(model, {}, 0); });
    save(project, "characters/Cook.glb", [](Model& model) { add_cook(model, {}); });
    save(project, "Galley.gltf", [](Model& model) {
        add_room(model);
        add_kitchen(model);
        add_provisions(model);
        add_lantern(model, {.at = {left + 2, 2.3f, -0.45f}}, 0.35f);
        add_lantern(model, {.at = {1.42f, 2.42f, -0.1f}}, 0.42f);
    });
}

}  // namespace
}  // namespace galley::example

int main(int count, char** words) try {
    if (count != 2) {
        std::fputs("usage: make_example FOLDER\n", stderr);
        return 2;
    }
    galley::example::make_project(words[1]);
    return 0;
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
