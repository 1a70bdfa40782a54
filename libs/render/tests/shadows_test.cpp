#include "galley/testing/random.hpp"
#include "stage.hpp"

namespace galley::render {
namespace {

class Shadows : public Stage {
protected:
    /// Checks that no frame with occlusion culling differs from one with no culling at all, and gives the last's count.
    ShadowCasters cull_unseen() {
        settings.frustum_culling = settings.occlusion_culling = false;
        const ktx::Image all = draw();
        EXPECT_EQ(renderer.statistics().shadow_casters.hidden + renderer.statistics().shadow_casters.unneeded, 0u);
        settings.frustum_culling = true;
        EXPECT_EQ(count_differing(draw(), all), 0);
        const std::uint32_t in_frustums = renderer.statistics().shadow_casters.drawn;

        settings.occlusion_culling = true;
        // One frame finds the occluders, the next finds what they hide, and the third leaves that out.
        for (int frame = 0; frame < 3; ++frame) EXPECT_EQ(count_differing(draw(), all), 0) << frame;
        const ShadowCasters casters = renderer.statistics().shadow_casters;
        EXPECT_EQ(casters.drawn + casters.hidden + casters.unneeded, in_frustums);
        return casters;
    }

    /// From the left, at 45 degrees to a wall.
    void light_from_the_left(LightKind kind) {
        shine({.light = {.kind = kind, .intensity = kind == LightKind::directional ? 3.0f : 500.0f, .range_m = 40},
               .position = {-9, 0, 9},
               .direction = {1, 0, -1},
               .casts_shadow = true});
    }

    MeshHandle cube = must(world.add(cooked(geometry::cube())));
};

class EachLight : public Shadows, public ::testing::WithParamInterface<LightKind> {};

INSTANTIATE_TEST_SUITE_P(Shadows, EachLight,
                         ::testing::Values(LightKind::directional, LightKind::spot, LightKind::point));

TEST_F(Shadows, ShadowEdgesStayStillAsTheCameraMoves) {
    add_wall();
    put(sphere(), matte(), at({-3, 0.5f, 3}, glm::vec3(2)));
    add_sun({1, -0.2f, -1});
    settings.shadows.cascade_size = 64;
    const ktx::Image first = draw();
    EXPECT_TRUE(near(seen(0, 0), black)) << "the caster is outside the view";
    EXPECT_GT(count_pixels(first, [&](auto x, auto y) { return pixel(first, x, y).r % 200 > 20; }), 100);

    // By whole pixels, which are no whole number of texels.
    for (std::uint32_t shift = 1; shift <= 3; ++shift) {
        view.eye.x = static_cast<float>(shift) * 4 / 64;
        draw();
        const auto moved = [&](auto x, auto y) {
            return x > 24 && x < 60 && !near(pixel(picture, x, y), pixel(first, x + shift, y), 2);
        };
        EXPECT_EQ(count_pixels(picture, moved), 0);
    }
}

TEST_F(Shadows, ASurfaceDoesNotShadowItselfInAnyCascade) {
    view = {.eye = {3000, 2, 3000}, .forward = {0, -0.7f, -1}};
    put(must(world.add(cooked(geometry::plane(200)))), matte(), at({3000, 0, 3000}));
    add_sun({0.96f, -0.28f, 0});
    draw();
    EXPECT_EQ(count_pixels(picture, [&](auto x, auto y) { return y > 0 && !near(pixel(picture, x, y), grey(0.28f)); }),
              0);
}

TEST_F(Shadows, MaskedMirroredAndFarCastersCastShadows) {
    add_wall();
    add_sun({1, 0, -1});
    Material half_cut{.parameters = {.alpha_mode = AlphaMode::mask}};
    half_cut.map(MapSlot::base_color) = {.texture = texture(2, {0, 0, 0, 0, 0, 0, 0, 255}), .sampling = nearest};
    put(quad, half_cut, at({-5, 1, 5}, {2, 0.8f, 1}));
    put(quad, matte(), at({-5, 0, 5}, {-1, 0.8f, 1}));
    put(quad, matte(), at({-501, -1, 500}));
    must(world.add(Instance{.mesh = quad, .transform = at({-4, -1, 5}), .casts_shadow = false}));
    draw();
    const Color lit = grey(std::sqrt(0.5f));
    EXPECT_TRUE(near(seen(-0.5f, 1), lit));
    EXPECT_TRUE(near(seen(0.5f, 1), black));
    EXPECT_TRUE(near(seen(0, 0), black));
    EXPECT_TRUE(near(seen(-1, -1), black));
    EXPECT_TRUE(near(seen(1, -1), lit));

    settings.shadows.enabled = false;
    EXPECT_TRUE(near(draw_middle(), lit));
}

TEST_F(Shadows, TheMostImportantLocalLightsGetShadowTiles) {
    add_wall();
    put(must(world.add(cooked(geometry::cube()))), matte(), at({-1.5f, 0, 1}));
    const auto lamp = [&](LightKind kind, glm::vec3 color) {
        shine({.light = {.kind = kind, .color = color, .intensity = 40},
               .position = {-3, 0, 2},
               .direction = {3, 0, -2},
               .casts_shadow = true});
    };
    lamp(LightKind::point, {0, 0, 0.5f});
    lamp(LightKind::point, {1, 0, 0});
    lamp(LightKind::spot, {0, 0.9f, 0});
    settings.shadows.tile_count = 8;
    const Color shaded = draw_middle();
    EXPECT_EQ(shaded.r + shaded.g, 0);
    EXPECT_GT(shaded.b, 100);
    EXPECT_GT(std::min(seen(-1, 1.8f).r, seen(-1, 1.8f).g), 50);
    EXPECT_EQ(renderer.statistics().shadow_views, 7u);
    EXPECT_EQ(renderer.statistics().left_out.shadows, 1u);

    settings.shadows.tile_count = 13;
    EXPECT_TRUE(near(draw_middle(), black));
    EXPECT_EQ(renderer.statistics().left_out.shadows, 0u);
}

TEST_F(Shadows, EverySunCastsItsOwn) {
    add_wall();
    put(quad, matte(), at({0, 0, 1}));
    const auto sun = [&](glm::vec3 color, glm::vec3 direction) {
        shine({.light = {.kind = LightKind::directional, .color = color, .intensity = 5},
               .direction = direction,
               .casts_shadow = true});
    };
    sun({1, 0, 0}, {1, 0, -1});
    sun({0, 0.99f, 0}, {-1, 0, -1});
    sun({0, 0, 0.98f}, {0, 1, -1});
    const auto check = [&](std::uint32_t suns) {
        cull_unseen();
        EXPECT_TRUE(near(seen(1, 0), {0, 255, 255, 255}));
        EXPECT_TRUE(near(seen(-1, 0), {255, 0, 255, 255}));
        EXPECT_TRUE(near(seen(0, 1), {255, 255, 0, 255}));
        EXPECT_TRUE(near(seen(0, -1), white));
        EXPECT_EQ(renderer.statistics().shadow_views, 4 * suns);
    };
    check(3);
    // Their cascades shrink, and the faintest is left out.
    for (int index = 0; index < 62; ++index) sun(glm::vec3(1e-7f), {0, -1, -1});
    settings.shadows.cascade_size = 512;
    settings.shadows.distance_m = 12;
    size = {32, 32};
    check(64);
    EXPECT_EQ(renderer.statistics().left_out.shadows, 1u);
}

TEST_F(Shadows, CascadesFadeIntoEachOther) {
    // The edge of a long shadow runs away from the camera, and each cascade blurs it more than the one before.
    view = {.camera = {.projection = Projection::orthographic, .half_height_m = 10, .aspect = 0.1f, .far_m = 40},
            .eye = {0, 0, 10.5f},
            .forward = {0, 1, -1},
            .up = {0, 0, 1}};
    size = {32, 1024};
    put(quad, matte(), at({0, 10, 0}, glm::vec3(80)));
    put(quad, matte(), at({-45, 10, 5}, glm::vec3(80)));
    add_sun({1, 0, -1});
    settings.shadows = {.distance_m = 24, .cascade_size = 64};
    settings.debug = DebugView::cascades;
    draw();
    EXPECT_FALSE(near(pixel(picture, 0, 100), pixel(picture, 0, 1000), 50)) << "the picture spans several cascades";
    settings.debug = DebugView::none;
    draw();
    const auto jumps = [&](auto x, auto y) {
        return y > 0 && !near(pixel(picture, x, y), pixel(picture, x, y - 1), 4);
    };
    EXPECT_EQ(count_pixels(picture, jumps), 0);
    const auto varies = [&](auto x, auto y) {
        return y == 900 && !near(pixel(picture, x, y), pixel(picture, x, 300), 16);
    };
    EXPECT_GT(count_pixels(picture, varies), 0) << "the cascades differ by more than that";
}

TEST_P(EachLight, CastersBehindAnotherAreCulledUntilItGoes) {
    add_wall();
    light_from_the_left(GetParam());
    const InstanceHandle roof = put(quad, matte(), at({-6, 0, 6}, glm::vec3(6)));
    for (const float y : {-0.6f, 0.0f, 0.6f}) put(cube, matte(), at({-3, y, 3}, glm::vec3(0.4f)));
    settings.shadows.tile_size = 256;
    EXPECT_GE(cull_unseen().hidden, 3u);

    world.remove(roof);
    EXPECT_TRUE(near(draw_middle(), black)) << "their shadows are back in the same frame";
    EXPECT_GT(seen(1.8f, 1.8f).r, 100);
}

TEST_P(EachLight, CastersThatShadowNothingSeenAreCulledUntilGlassComes) {
    light_from_the_left(GetParam());
    put(quad, matte(), at({0, 1.7f, 0}, glm::vec3(0.5f)));
    put(cube, matte(), at({-3, -1, 3}, glm::vec3(0.4f)));
    // Behind the only receiver, and out of the picture.
    put(cube, matte(), at({2.5f, 1.9f, -2.5f}, glm::vec3(0.2f)));
    settings.shadows.tile_size = 256;
    EXPECT_GE(cull_unseen().unneeded, 2u);

    Material pane = matte();
    pane.parameters.alpha_mode = AlphaMode::blend;
    pane.parameters.base_color.a = 0.4f;
    put(quad, pane, at({0, -1.5f, 0}, {3, 3, 1}));
    draw();
    const float shadow_y = GetParam() == LightKind::directional ? -1.0f : -1.5f;
    EXPECT_TRUE(near(seen(0, shadow_y), black));
    EXPECT_GT(seen(1.4f, -0.5f).r, 60);
    cull_unseen();
}

TEST_F(Shadows, CullingChangesNoPixelOfATown) {
    size = {96, 72};
    put(must(world.add(cooked(geometry::plane(80)))), matte());
    const MeshHandle ball = sphere();
    testing::Random random(4);
    for (int index = 0; index < 200; ++index) {
        const float size_m = index < 12 ? random.real(4, 7) : random.real(0.2f, 0.8f);
        Material material = matte();
        if (index % 40 == 39) material.parameters.alpha_mode = AlphaMode::blend;
        put(index % 8 == 7 ? ball : cube, material,
            at({random.real(-14, 14), size_m / 2, random.real(-14, 14)}, glm::vec3(size_m)));
    }
    add_sun({1, -0.5f, 0.3f}, 0.5f);
    // More than 32 views, which then share bits of the history.
    for (int index = 0; index < 7; ++index) {
        shine({.light = {.kind = index == 0 ? LightKind::spot : LightKind::point, .intensity = 20, .range_m = 14},
               .position = {random.real(-6, 6), random.real(0.5f, 4), random.real(-6, 6)},
               .direction = {0.3f, -1, 0},
               .casts_shadow = true});
    }
    settings.shadows.distance_m = 40;
    settings.shadows.tile_size = 100;
    settings.compute_rasterizer = false;
    for (int step = 0; step < 3; ++step) {
        const float turn = 2.0f * static_cast<float>(step);
        view = {.eye = {15 * std::cos(turn), 1 + turn, 15 * std::sin(turn)}};
        view.forward = -view.eye;
        settings.samples = step == 1 ? 4 : 1;
        const ShadowCasters casters = cull_unseen();
        EXPECT_GT(renderer.statistics().shadow_views, 36u);
        EXPECT_GT(casters.hidden, 10u);
        EXPECT_GT(casters.unneeded, 100u);
    }
}

}  // namespace
}  // namespace galley::render
