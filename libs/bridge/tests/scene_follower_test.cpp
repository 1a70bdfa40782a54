#include "galley/bridge/scene_follower.hpp"

#include "galley/bridge/uploader.hpp"
#include "galley/gpu/device.hpp"
#include "galley/render/renderer.hpp"
#include "galley/scene/file.hpp"
#include "galley/scene/scene.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/cooked_assets.hpp"
#include "galley/testing/images.hpp"

namespace galley::bridge {
namespace {

using testing::must;

TEST(SceneFollower, EachChangeShowsAndGivesThePictureOfAFreshStart) {
    const testing::CookedAssets assets;
    assets.put_character("hero");
    assets.put_prop("crate", 60);
    const std::unique_ptr<gpu::Device> device = must(gpu::Device::create());
    render::Renderer renderer(*device);
    render::World world = must(render::World::create(*device));
    WorldUploader uploader(world);
    runtime::Server server = must(runtime::Server::open({.source = assets.source, .uploader = &uploader}));
    scene::Library library(server);
    scene::Scene level(library);
    entt::registry& registry = level.registry();
    Diagnostics said;
    EXPECT_FALSE(level.load(must(scene::parse(R"({"version": 1, "entities": {
        "hero": {"instance": {"$model": "hero"}, "Animator": {"clip": {"$clip": "hero#clip/lean"}}},
        "box": {"instance": {"$model": "crate"}, "Transform": {"translation": [-2, 0, 0]}},
        "late": {"instance": {"$model": "late"}, "Transform": {"translation": [0, -2, 0]}},
        "lamp": {"LightSource": {"intensity": 30, "casts_shadow": false}, "Transform": {"translation": [0, 0, 3]}}}})")),
                            said));

    auto follower = std::make_unique<SceneFollower>(world, level);
    const auto draw = [&] {
        must(server.poll());
        server.wait_all();
        level.update(0, said);
        must(follower->update());
        return must(renderer.draw_picture(world, {.eye = {0, 0, 6}}, {.occlusion_culling = false}, {48, 48}));
    };
    ktx::Image last = draw();
    EXPECT_EQ(renderer.statistics().left_out.placeholders, 1);
    const auto shows = [&] {
        const ktx::Image before = std::exchange(last, draw());
        return testing::psnr_db(before, last) < 50;
    };

    assets.put_prop("late");
    EXPECT_TRUE(shows());
    EXPECT_EQ(renderer.statistics().left_out.placeholders, 0);
    assets.put_prop("crate", 250);
    EXPECT_TRUE(shows());
    registry.patch<scene::Animator>(level.find("hero"), [](auto& animator) { animator.time_s = 0.5f; });
    EXPECT_TRUE(shows());
    registry.replace<scene::MorphWeights>(level.find("hero/body"), std::vector{1.0f});
    EXPECT_TRUE(shows());
    registry.patch<Transform>(level.find("box"), [](Transform& transform) { transform.translation.y = 2; });
    EXPECT_TRUE(shows());
    registry.patch<scene::MeshRenderer>(level.find("late/body"), [](auto& mesh) { mesh.visible = false; });
    EXPECT_TRUE(shows());
    level.destroy(level.find("lamp"));
    EXPECT_TRUE(shows());
    registry.emplace<scene::Environment>(level.find("box"), scene::Environment{.intensity = 0.3f});
    EXPECT_TRUE(shows());
    EXPECT_EQ(renderer.statistics().instances_submitted, 2);
    EXPECT_EQ(renderer.statistics().lights, 0);

    follower.reset();
    follower = std::make_unique<SceneFollower>(world, level);
    EXPECT_FALSE(shows());
}

}  // namespace
}  // namespace galley::bridge
