#include <glm/ext/quaternion_trigonometric.hpp>

#include "galley/render/codes.hpp"
#include "stage.hpp"

namespace galley::render {
namespace {

using testing::failed_with;

using Drawing = CrowdStage;

TEST_F(Drawing, AlbedoGivesBackEachTexelWithItsOwnSamplerTransformAndUvSet) {
    Primitive mesh = testing::unit_quad();
    mesh.uv_sets.insert(mesh.uv_sets.begin(), std::vector(4, glm::vec2(0)));
    MapSampling sampling = nearest;
    sampling.sampler.wrap_t = Wrap::clamp;
    sampling.transform.scale = {2, 2};
    sampling.uv_set = 1;
    Material material;
    material.map(MapSlot::base_color) = {
        .texture = texture(2, {1, 2, 3, 255, 50, 100, 150, 255, 200, 13, 254, 255, 77, 78, 79, 0}),
        .sampling = sampling};
    put(must(world.add(cooked(mesh))), material, at({0, 0, 0}, glm::vec3(4)));
    settings.debug = DebugView::albedo;
    settings.exposure_stops = 3;
    draw();
    EXPECT_TRUE(near(seen(-1.5f, 1.5f), {1, 2, 3, 255}, 0));
    EXPECT_TRUE(near(seen(1.5f, 1.5f), {50, 100, 150, 255}, 0));
    EXPECT_TRUE(near(seen(0.5f, 0.5f), {200, 13, 254, 255}, 0));
    EXPECT_TRUE(near(seen(-0.5f, -0.5f), {77, 78, 79, 255}, 0));
}

TEST_F(Drawing, AnImageFromMemoryGetsMipsInLinearLight) {
    Material material = flat(glm::vec4(1));
    material.map(MapSlot::base_color) = {
        .texture = texture(2, {0, 0, 0, 255, 255, 255, 255, 255, 255, 255, 255, 255, 0, 0, 0, 255}),
        .sampling = {.transform = {.scale = {333, 333}}}};
    put(quad, material);
    EXPECT_TRUE(near(draw_middle(), {188, 188, 188, 255}));
}

TEST_F(Drawing, TexturesOfFormatsThatVulkanDoesNotPromiseShowTheirColour) {
    const auto shown = [&](ktx::Format format, std::span<const std::byte> texel) {
        Material material = flat(glm::vec4(1));
        material.map(MapSlot::base_color) = {.texture = must(world.add(TextureData(format, {1, 1}, texel)))};
        const InstanceHandle instance = put(quad, material);
        const Color color = draw_middle();
        world.remove(instance);
        return color;
    };
    EXPECT_TRUE(near(shown(ktx::Format::rgb8_srgb, as_bytes("abc")), {'a', 'b', 'c', 255}));
    constexpr std::array floats{0.0f, 1.0f, 0.0f};
    EXPECT_TRUE(near(shown(ktx::Format::rgb32_sfloat, std::as_bytes(std::span(floats))), green));
    // A block of one colour.
    constexpr std::array<std::uint16_t, 8> astc{0xfdfc, 0xffff, 0xffff, 0xffff, 0, 0, 0xffff, 0xffff};
    EXPECT_TRUE(near(shown(ktx::Format::astc_5x5_srgb, std::as_bytes(std::span(astc))), blue));
}

TEST_F(Drawing, ObjectsChangeBetweenFramesAndStaleOnesArePlaceholders) {
    const TextureHandle image = texture(1, {255, 0, 0, 255});
    Material material = flat(glm::vec4(1));
    material.map(MapSlot::base_color) = {.texture = image};
    const MaterialHandle paint = must(world.add(material));
    const InstanceHandle instance = must(world.add(Instance{.mesh = quad, .material = paint}));
    EXPECT_TRUE(near(draw_middle(), red));

    must(world.replace(image, ktx::Image{.width = 1, .height = 1, .rgba = {0, 255, 0, 255}}));
    must(world.replace(quad, cooked(geometry::cube(3))));
    draw();
    EXPECT_TRUE(near(seen(1.2f, 0), green));

    world.remove(image);
    texture(1, {0, 0, 255, 255});
    EXPECT_EQ(draw_middle().g, 0);
    EXPECT_EQ(seen(0, 0).r, seen(0, 0).b);
    EXPECT_EQ(renderer.statistics().left_out.placeholders, 1u);

    material = flat({0, 0, 1, 0.5f});
    material.parameters.alpha_mode = AlphaMode::blend;
    must(world.replace(paint, material));
    EXPECT_TRUE(near(draw_middle(), {0, 0, 188, 255}));
    EXPECT_EQ(renderer.statistics().left_out.placeholders, 0u);

    world.remove(paint);
    draw();
    EXPECT_TRUE(near(seen(1.2f, 0), magenta));
    world.remove(quad);
    must(world.add(cooked(geometry::cube(3))));
    EXPECT_TRUE(near(draw_middle(), magenta));
    EXPECT_TRUE(near(seen(1.2f, 0), black));

    world.remove(instance);
    EXPECT_TRUE(near(draw_middle(), black));
    EXPECT_TRUE(failed_with(world.set_transform(instance, glm::mat4(1)), codes::stale_handle, "instance"));
    EXPECT_TRUE(failed_with(world.replace(paint, material), codes::stale_handle, "material"));
    EXPECT_TRUE(failed_with(world.add(ktx::Image{.width = 2, .height = 2, .rgba = {1}}), codes::bad_texture, "2x2"));
}

TEST_F(Drawing, OnlyWhatMovesIsUploadedAndAMirrorKeepsItsFront) {
    for (int index = 0; index < 20; ++index) put(quad, flat({0, 0, 1, 1}), at({-1, -1, 0}));
    const InstanceHandle mover = put(quad, flat({1, 0, 0, 1}));
    put(quad, flat({0, 1, 0, 1}), at({-1, 1, 0}, {-1, 1, -1}));
    draw();
    must(world.set_transform(mover, at({5, 5, 0})));
    must(world.set_transform(mover, at({1, 1, 0}, {-1, 1, 1})));
    EXPECT_TRUE(near(draw_middle(), black));
    EXPECT_EQ(pass("changes").name, "changes");
    EXPECT_TRUE(near(seen(1, 1), red));
    EXPECT_TRUE(near(seen(-1, -1), blue));
    EXPECT_TRUE(near(seen(-1, 1), black)) << "its back is turned";
    draw();
    EXPECT_EQ(pass("changes").name, "");
}

TEST_F(Drawing, BlendsFromBackToFrontWithStraightAlpha) {
    const auto pane = [&](glm::vec4 color, float z) {
        Material material = flat(color);
        material.parameters.alpha_mode = AlphaMode::blend;
        put(quad, material, at({0, 0, z}, glm::vec3(2)));
    };
    pane({0, 1, 0, 0.5f}, 2);
    pane({1, 0, 0, 0.5f}, 3);
    pane({0, 0, 1, 0.5f}, 1);
    put(quad, flat(glm::vec4(1)), at({1, 0, 2.5f}));
    EXPECT_TRUE(near(draw_middle(), {encoded(0.5f), encoded(0.25f), encoded(0.125f), 255}));
    EXPECT_TRUE(near(seen(0.75f, 0), {255, 188, 188, 255}));

    settings.transparent = true;
    settings.samples = 4;
    EXPECT_TRUE(near(draw_middle(), {encoded(4 / 7.0f), encoded(2 / 7.0f), encoded(1 / 7.0f), 223}));
    EXPECT_TRUE(near(seen(-1.5f, 0), Color(0)));
}

TEST_F(Drawing, VertexColorsTintAndCutAndPointsAndLinesShow) {
    Primitive tinted = testing::unit_quad();
    for (const glm::vec3& position : tinted.positions) tinted.colors.emplace_back(0, 1, 0, position.x + 0.5f);
    Material material = flat(glm::vec4(1));
    material.parameters.alpha_mode = AlphaMode::mask;
    put(must(world.add(cooked(tinted))), material);

    // In the middles of pixels.
    const float y = 1 + 1 / 32.0f;
    const Primitive line{.topology = Topology::lines,
                         .indices = {0, 1},
                         .positions = {{-1, y, 0}, {1, y, 0}},
                         .colors = {{1, 0, 0, 1}, {0, 0, 1, 1}}};
    const Primitive points{.topology = Topology::points,
                           .indices = {0, 1},
                           .positions = {{y, -y, 0}, {-y, -y, 0}},
                           .colors = {{1, 0, 0, 1}, {0, 0, 1, 1}}};
    put(must(world.add(cooked(line))), {});
    put(must(world.add(cooked(points))), {});
    draw();
    EXPECT_TRUE(near(seen(0.1f, 0), green));
    EXPECT_TRUE(near(seen(-0.1f, 0), black));
    EXPECT_TRUE(near(seen(0.5f, y), {encoded(0.234f), 0, encoded(0.766f), 255}));
    EXPECT_TRUE(near(seen(y, -y), red));
    EXPECT_TRUE(near(seen(-y, -y), blue));
}

TEST_F(Drawing, EightJointsAndSeventyMorphsCarryAMeshIntoViewWithItsShadow) {
    Primitive mesh = testing::unit_quad();
    mesh.influences = 8;
    for (std::uint16_t index = 0; index < 32; ++index) mesh.joints.push_back(index % 8);
    mesh.weights.assign(32, 0.125f);
    mesh.morph_targets.assign(70, {.positions = std::vector(4, glm::vec3(0, 0.25f, 0))});
    std::vector<glm::mat4> joints;
    joints.reserve(8);
    for (int joint = 0; joint < 8; ++joint) joints.push_back(at({4 * joint, 0, 0}));
    const std::vector<float> weights(70, 0.8f);

    const PoseHandle pose = world.add(Pose{});
    must(world.add(Instance{.mesh = must(world.add(cooked(mesh))),
                            .material = must(world.add(flat({1, 0, 0, 1}))),
                            .transform = at({-15, -14, 2}),
                            .pose = pose}));
    put(quad, matte(), at({0, 0, 0}, glm::vec3(8)));
    add_sun({1, 0, -1}, 2);
    draw();
    EXPECT_TRUE(near(seen(-1, 0), white));

    must(world.replace(pose, {.skinning_matrices = joints, .morph_weights = weights}));
    draw();
    EXPECT_EQ(count_pixels(picture, [&](auto x, auto y) { return pixel(picture, x, y) == red; }), 16 * 16);
    EXPECT_TRUE(near(seen(-1, 0), red));
    EXPECT_TRUE(near(seen(1, 0), black));
    draw();
    EXPECT_EQ(pass("skinning").name, "") << "the pose has not changed";
    world.remove(pose);
    draw();
    EXPECT_TRUE(near(seen(-1, 0), white));
}

TEST_F(Drawing, CullingChangesNoPixel) {
    add_crowd();
    settings.compute_rasterizer = false;
    for (int step = 0; step < 4; ++step) {
        view.forward = glm::angleAxis(0.3f * static_cast<float>(step), glm::vec3(0, 1, 0)) * glm::vec3(0, 0, -1);
        must(world.set_transform(wall, at(view.eye + 4.0f * view.forward, glm::vec3(3))));
        settings.samples = step == 3 ? 4 : 1;
        settings.frustum_culling = settings.occlusion_culling = false;
        const ktx::Image all = draw();
        EXPECT_EQ(renderer.statistics().instances_drawn, 301u);
        settings.frustum_culling = true;
        EXPECT_EQ(count_differing(draw(), all), 0);
        const std::uint32_t in_view = renderer.statistics().instances_drawn;
        EXPECT_LT(in_view, 250u);

        settings.occlusion_culling = true;
        // One frame finds the wall, the next finds what it hides, and the third leaves that out.
        for (int frame = 0; frame < 3; ++frame) EXPECT_EQ(count_differing(draw(), all), 0);
        EXPECT_LT(renderer.statistics().instances_drawn, in_view - 10);
    }
}

TEST_F(Drawing, ComputeRasterisesAsTheHardwareDoes) {
    add_crowd();
    settings.occlusion_culling = false;
    const ktx::Image by_compute = draw();
    EXPECT_GT(pass("small objects").instances, 80u);
    settings.compute_rasterizer = false;
    // The two may round a vertex or a depth differently.
    EXPECT_LE(count_differing(draw(), by_compute), 4);
    EXPECT_EQ(pass("small objects").instances, 0u);
}

TEST_F(Drawing, DetailFollowsTheErrorInPixels) {
    put(must(world.add(cooked(geometry::uv_sphere(0.5f, 32, 64)))), flat(glm::vec4(1)), at({0, 0, 0}, glm::vec3(3)));
    settings.occlusion_culling = settings.compute_rasterizer = false;
    settings.lod_error_px = 0;
    const ktx::Image full = draw();
    const std::uint64_t all = pass("visibility").indices;
    EXPECT_EQ(all, 3u * 2 * 31 * 64);

    settings.lod_error_px = 1;
    EXPECT_LT(count_differing(draw(), full), 150) << "the outline is that long";
    const std::uint64_t close = pass("visibility").indices;
    EXPECT_LT(close, all);
    view.camera.half_height_m *= 10;
    draw();
    EXPECT_LT(pass("visibility").indices, close);
}

TEST_F(Drawing, MsaaAndFxaaSmoothEdgesAndLeaveTheRest) {
    put(quad, flat(glm::vec4(1)),
        Transform{.rotation = glm::angleAxis(0.2f, glm::vec3(0, 0, 1)), .scale = glm::vec3(2)}.matrix());
    settings.transparent = true;
    const auto partly_covered = [&] {
        EXPECT_TRUE(near(draw_middle(), white, 0));
        const auto tinged = [&](auto x, auto y) { return pixel(picture, x, y).a > 0 && pixel(picture, x, y).r < 255; };
        EXPECT_EQ(count_pixels(picture, tinged), 0);
        return count_pixels(picture, [&](auto x, auto y) { return pixel(picture, x, y).a % 255 != 0; });
    };
    EXPECT_EQ(partly_covered(), 0);
    settings.fxaa = true;
    EXPECT_GT(partly_covered(), 80);
    settings.fxaa = false;
    settings.samples = 4;
    EXPECT_GT(partly_covered(), 80);
}

TEST_F(Drawing, MsaaSmoothsTheEdgeOfAMask) {
    Primitive fading = testing::unit_quad();
    for (const glm::vec3& position : fading.positions) {
        fading.colors.emplace_back(1, 1, 1, 0.5f + 0.8f * position.x + 0.13f * position.y);
    }
    put(must(world.add(cooked(fading))), {.parameters = {.alpha_mode = AlphaMode::mask, .unlit = true}},
        at({0, 0, 0}, glm::vec3(4)));
    settings.samples = 4;
    draw();
    EXPECT_GT(count_pixels(picture, [&](auto x, auto y) { return pixel(picture, x, y).r % 255 != 0; }), 30);
    EXPECT_TRUE(near(seen(0.2f, 0), white));
    EXPECT_TRUE(near(seen(-0.2f, 0), black));
}

TEST_F(Drawing, EveryDebugViewShowsSomethingOfItsOwn) {
    add_crowd();
    shine({.light = {.range_m = 3}, .position = {0, 1, 3}});
    settings.occlusion_radius_m = 1;
    std::vector<ktx::Image> pictures;
    constexpr int view_count = std::to_underlying(DebugView::lod) + 1;
    for (int debug = 0; debug <= view_count; ++debug) {
        settings.wireframe = debug == view_count;
        settings.debug = settings.wireframe ? DebugView::none : static_cast<DebugView>(debug);
        draw();
        for (const ktx::Image& other : pictures) EXPECT_GT(count_differing(picture, other, 8), 500) << debug;
        pictures.push_back(picture);
    }
}

TEST_F(Drawing, TheShadersFolderReloadsToWhatIsEmbedded) {
    EXPECT_EQ(must(renderer.reload_shaders(GALLEY_SHADERS)), 0u);
}

TEST_F(Drawing, ABadFrameIsRefusedWithItsReason) {
    const auto refused = [&](const View& camera, const Settings& how, std::string_view why) {
        return failed_with(renderer.draw_picture(world, camera, how, size), codes::bad_frame, why);
    };
    EXPECT_TRUE(refused({}, {.samples = 2}, "1 or 4"));
    EXPECT_TRUE(refused({.camera = {.near_m = 0}}, {}, "near plane"));
    EXPECT_TRUE(refused({.forward = glm::vec3(0)}, {}, "direction"));
    EXPECT_TRUE(refused({}, {.shadows = {.cascade_size = 0}}, "cascades"));
}

TEST(Frustums, TestBoxesAndSpheresAndFrameABox) {
    View view{.camera = {.vertical_fov_rad = std::numbers::pi_v<float> / 2, .far_m = 50}, .eye = {100, 0, 0}};
    const Frustum frustum(view, 2);
    EXPECT_TRUE(frustum.intersects({119, 0, -10}, 0));
    EXPECT_FALSE(frustum.intersects({100, 12, -10}, 1.4f));
    EXPECT_TRUE(frustum.intersects({100, 12, -10}, 1.5f));
    EXPECT_FALSE(frustum.intersects({.min = {99, -1, 1}, .max = {101, 1, 2}}));
    EXPECT_FALSE(frustum.intersects({.min = {99, -1, -52}, .max = {101, 1, -51}}));
    EXPECT_FALSE(frustum.intersects(Aabb{}));

    const Aabb box{.min = {-1, -5, -1}, .max = {1, 5, 1}};
    for (const Projection projection : {Projection::perspective, Projection::orthographic}) {
        view.camera.projection = projection;
        view.frame(box, box.center(), 1);
        EXPECT_TRUE(Frustum(view, 1).intersects(box.max, 0));
        EXPECT_FALSE(Frustum(view, 1).intersects({1, 6, 1}, 0));
    }
}

}  // namespace
}  // namespace galley::render
