// One frame after another: what is kept, replayed and still in flight.
#include <cstdlib>
#include <new>

#include "galley/gpu/codes.hpp"
#include "galley/gpu/image.hpp"
#include "galley/render/codes.hpp"
#include "stage.hpp"

// The ends of this program's own code, from the linker: the driver and the validation layer allocate as they please.
extern "C" const char __executable_start;  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char etext;

namespace {

thread_local std::size_t own_allocations = 0;

void count_if_own(const void* caller) {
    if (caller >= &__executable_start && caller < &etext) ++own_allocations;
}

}  // namespace

void* operator new(std::size_t size) {
    count_if_own(__builtin_return_address(0));
    void* const memory = std::malloc(size);
    if (!memory) throw std::bad_alloc();
    return memory;
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
    return std::malloc(size);
}

void* operator new(std::size_t size, std::align_val_t alignment) {
    count_if_own(__builtin_return_address(0));
    void* const memory = ::operator new(size, alignment, std::nothrow);
    if (!memory) throw std::bad_alloc();
    return memory;
}

void* operator new(std::size_t size, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
    void* memory = nullptr;
    return ::posix_memalign(&memory, std::max(std::to_underlying(alignment), sizeof(void*)), size) == 0 ? memory
                                                                                                        : nullptr;
}

void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
    std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
    std::free(memory);
}

void operator delete(void* memory) noexcept {
    std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept {
    std::free(memory);
}

namespace galley::render {
namespace {

using testing::failed_with;
using Frames = CrowdStage;

TEST_F(Frames, ASteadyFrameNeitherAllocatesNorWaits) {
    const std::vector<InstanceHandle> crowd = add_crowd();
    put(quad, {.parameters = {.alpha_mode = AlphaMode::blend}});
    Primitive bending = testing::unit_quad();
    bending.morph_targets = {{.positions = bending.positions}};
    const PoseHandle pose = world.add(Pose{});
    must(world.add(Instance{.mesh = must(world.add(cooked(bending))), .pose = pose}));
    PlacedLight lamp{.light = {.kind = LightKind::spot, .range_m = 3}, .casts_shadow = true};
    const LightHandle light = shine(lamp);
    settings = {.shadows = settings.shadows};
    gpu::Device& device = *shared().device;
    gpu::Image target = must(gpu::Image::create(device, {.size = size, .usage = VK_IMAGE_USAGE_STORAGE_BIT}));

    for (int frame = 0; frame < 12; ++frame) {
        const std::size_t allocations = own_allocations;
        const std::uint64_t waits = device.wait_count();
        const std::array phase{0.1f * static_cast<float>(frame)};
        view.eye.x = lamp.position.x = phase[0];
        must(world.set_transform(crowd[1], at({phase[0], 0, 0})));
        must(world.replace(pose, {.morph_weights = phase}));
        must(world.replace(light, lamp));
        must(renderer.draw(world, view, settings, target));
        const gpu::Ticket ticket = must(device.submit());
        const std::uint64_t reported = renderer.statistics().frame;
        const std::size_t made = own_allocations - allocations;
        EXPECT_EQ(device.wait_count(), waits);
        EXPECT_TRUE(frame == 0 ? made > 0 : frame < 8 || (made == 0 && reported > 0)) << made << " in frame " << frame;
        must(device.wait(ticket));
    }
}

TEST_F(Frames, ReplayedFramesShowWhatHasChangedSince) {
    for (int index = 0; index < 8; ++index) put(quad, flat({0, 0, 1, 1}), at({-9, 0, 0}));
    const InstanceHandle mover = put(quad, flat({1, 0, 0, 1}));
    Primitive rising = testing::unit_quad();
    rising.morph_targets = {{.positions = std::vector(4, glm::vec3(0, 1, 0))}};
    const PoseHandle pose = world.add(Pose{});
    must(world.add(Instance{.mesh = must(world.add(cooked(rising))),
                            .material = must(world.add(flat({0, 1, 0, 1}))),
                            .transform = at({0, 0, 1}, glm::vec3(0.5f)),
                            .pose = pose}));
    add_sun({0, 0, -1});
    gpu::Device& device = *shared().device;
    gpu::Image target = must(gpu::Image::create(
        device, {.size = size, .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT}));
    // Long enough for what earlier tests left to be dropped.
    for (int frame = 0; frame < 16; ++frame) {
        const float x = frame < 15 ? 0.01f * static_cast<float>(frame) : 1.0f;
        view.eye.x = x;
        must(world.set_transform(mover, at({2 * x, 0, 0})));
        must(world.replace(pose, {.morph_weights = std::array{2 * x}}));
        must(renderer.draw(world, view, settings, target));
        must(device.finish());
    }
    EXPECT_EQ(renderer.statistics().recorded_passes, 0u);
    const Bytes replayed = must(target.download(4));
    EXPECT_TRUE(std::ranges::equal(replayed, std::as_bytes(std::span(draw().rgba))));
    EXPECT_GT(renderer.statistics().recorded_passes, 0u);
    EXPECT_TRUE(near(seen(1, 0), red));
    EXPECT_TRUE(near(seen(-1, 1), green));
}

TEST_F(Frames, InstancesStartAndStopMovingAmongOtherChanges) {
    const std::array paints{must(world.add(flat({1, 0, 0, 1}))), must(world.add(flat({0, 1, 0, 1})))};
    struct Tile {
        InstanceHandle handle;
        std::size_t paint;
        float y;
    };
    const auto place = [](std::size_t column, float y) {
        return at({0.25f * static_cast<float>(column) - 1.875f, y, 0}, glm::vec3(0.2f));
    };
    std::array<Tile, 16> tiles{};
    testing::Random random(3);
    for (int frame = 0; frame < 20; ++frame) {
        // Few changes are scattered into the table, and many upload all of it.
        const std::uint32_t odds = frame % 5 == 0 ? 4 : 24;
        for (std::size_t column = 0; column < tiles.size(); ++column) {
            Tile& tile = tiles[column];
            const auto change = tile.handle ? random.below(odds) : 0;
            if (change == 0) world.remove(tile.handle);
            if (change <= 1) tile = {.handle = tile.handle, .paint = random.below(2), .y = random.real(-1.8f, 1.8f)};
            const Instance whole{.mesh = quad, .material = paints[tile.paint], .transform = place(column, tile.y)};
            if (change == 0) tile.handle = must(world.add(whole));
            if (change == 1) must(world.replace(tile.handle, whole));
            if (random.below(2) == 0) continue;
            tile.y = random.real(-1.8f, 1.8f);
            must(world.set_transform(tile.handle, place(column, tile.y)));
        }
        draw();
        for (std::size_t column = 0; column < tiles.size(); ++column) {
            const Tile& tile = tiles[column];
            ASSERT_TRUE(near(seen(place(column, 0)[3].x, tile.y), tile.paint == 0 ? red : green)) << frame;
        }
    }
}

TEST_F(Frames, ManyMovesLandInOrderAndAStaleOneStopsNoOther) {
    // One row, used over and over.
    std::vector<InstanceHandle> removed(300);
    for (InstanceHandle& handle : removed) world.remove(handle = must(world.add(Instance{.mesh = quad})));
    const InstanceHandle left = put(quad, flat({1, 0, 0, 1}));
    for (const InstanceHandle handle : removed) ASSERT_FALSE(world.set_transform(handle, glm::mat4(1)));
    const InstanceHandle right = put(quad, flat({0, 1, 0, 1}));
    std::vector<Placing> placings(100, {.instance = left, .transform = at({0, 1.5f, 0})});
    placings.push_back({.instance = right, .transform = at({0, -1.5f, 0})});
    placings.push_back({.instance = {1u << 30}});
    placings.push_back({.instance = right, .transform = at({1.5f, 0, 0}, {-1, 1, 1})});
    placings.push_back({.instance = left, .transform = at({-1.5f, 0, 0})});
    EXPECT_TRUE(failed_with(world.set_transforms(placings), codes::stale_handle));
    draw();
    EXPECT_TRUE(near(seen(-1.5f, 0), red));
    EXPECT_TRUE(near(seen(1.5f, 0), green));
    for (const float y : {-1.5f, 0.0f, 1.5f}) EXPECT_TRUE(near(seen(0, y), black));
}

TEST_F(Frames, EachFrameOfOneSubmissionKeepsItsOwnPose) {
    Primitive sliding = testing::unit_quad();
    sliding.morph_targets = {{.positions = std::vector(4, glm::vec3(1, 0, 0))}};
    const PoseHandle pose = world.add(Pose{.morph_weights = std::array{-1.5f}});
    const Instance first{
        .mesh = must(world.add(cooked(sliding))), .material = must(world.add(flat({1, 0, 0, 1}))), .pose = pose};
    must(world.add(first));
    std::vector<gpu::Image> targets;
    for (int frame = 0; frame < 7; ++frame) {
        targets.push_back(must(gpu::Image::create(
            *shared().device, {.size = size, .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT})));
        must(renderer.draw(world, view, settings, targets.back()));
        must(world.replace(pose, {.morph_weights = std::array{0.5f * static_cast<float>(frame) - 1}}));
    }
    for (std::size_t frame = 0; frame < targets.size(); ++frame) {
        const Bytes texels = must(targets[frame].download(4));
        const std::span row = std::span(texels).subspan(std::size_t{4} * 64 * 32, std::size_t{4} * 64);
        for (std::size_t x = 0; x < 64; ++x) {
            ASSERT_EQ(row[4 * x] == std::byte{255}, x >= 8 * frame && x < 8 * frame + 16) << frame << ", " << x;
        }
    }
}

TEST_F(Frames, FramesInFlightSurviveChangesAndReachACallersImage) {
    gpu::Device& device = *shared().device;
    const gpu::ImageDesc desc{.format = VK_FORMAT_B8G8R8A8_UNORM,
                              .size = {1, 1},
                              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    const gpu::Image owner = must(gpu::Image::create(device, desc));
    gpu::Image target = must(gpu::Image::wrap(device, desc, owner.handle()));
    for (std::uint8_t frame = 1; frame <= 8; ++frame) {
        const TextureHandle image = texture(1, {frame, 0, 0, 255});
        Material material = flat(glm::vec4(1));
        material.map(MapSlot::base_color) = {.texture = image};
        const InstanceHandle instance = put(quad, material);
        must(renderer.draw(world, view, settings, target));
        must(device.submit());
        world.remove(image);
        world.remove(instance);
    }
    EXPECT_EQ(must(target.download(4)), (Bytes{std::byte{0}, std::byte{0}, std::byte{8}, std::byte{255}}));
}

TEST_F(Frames, AFrameThatFailsLosesNoChange) {
    for (int index = 0; index < 8; ++index) put(quad, flat({0, 0, 1, 1}), at({-1, -1, 0}));
    shine({.casts_shadow = true});
    draw();
    put(quad, flat({1, 0, 0, 1}));
    const Settings impossible{.shadows = {.tile_count = 8192, .tile_size = 8192}};
    EXPECT_TRUE(
        failed_with(renderer.draw_picture(world, view, impossible, size), gpu::codes::unsupported, "shadow atlas"));
    EXPECT_TRUE(near(draw_middle(), red));
}

}  // namespace
}  // namespace galley::render
