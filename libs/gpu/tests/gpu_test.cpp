#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <cstring>
#include <numeric>

#include "galley/gpu/codes.hpp"
#include "galley/gpu/frame_graph.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/folders.hpp"

namespace galley::gpu {
namespace {

using testing::failed_with;
using testing::must;

const std::initializer_list<EmbeddedShader> embedded{
#include "embedded_shaders.inc"
};

class Gpu : public ::testing::Test {
protected:
    static void SetUpTestSuite() { shared_device = must(Device::create()); }
    // By the time of static destructors, the validation layer may have destroyed its own records.
    static void TearDownTestSuite() { shared_device.reset(); }
    static Device& device() { return *shared_device; }
    static inline std::unique_ptr<Device> shared_device;

    void TearDown() override { must(device().finish()); }

    BufferId zero(VkDeviceSize size = 4) {
        const BufferId number = graph.create_buffer("zero", size);
        graph.add_pass("zero", {{number, Access::copy_write}}, [=](PassContext& pass) { pass.zero(number); });
        return number;
    }

    BufferId add(std::string_view name, BufferId from, std::uint32_t amount, VkDeviceSize size = 4) {
        const BufferId to = graph.create_buffer("sum", size);
        graph.add_pass(name, {reads(from), writes(to)}, [=](PassContext& pass) {
            pass.dispatch({.shader = "add.comp", .variant = amount}, {1, 1, 1},
                          std::array{pass.address(from), pass.address(to)});
        });
        return to;
    }

    std::uint32_t run(BufferId number) {
        const BufferId out = graph.import("result", result);
        graph.add_pass("read", {{number, Access::copy_read}, {out, Access::copy_write}},
                       [=](PassContext& pass) { pass.copy(number, out); });
        must(graph.execute());
        must(device().finish());
        std::uint32_t value = 0;
        std::memcpy(&value, result.mapped().data(), sizeof(value));
        return value;
    }

    std::uint32_t run_chain(VkDeviceSize size) {
        graph.reset();
        BufferId number = zero(size);
        for (int step = 0; step < 7; ++step) number = add("add", number, 1, size);
        return run(number);
    }

    ShaderLibrary shaders{device(), embedded};
    FrameGraph graph{device(), shaders};
    Buffer result = must(Buffer::create(device(), 4, Memory::readback));
};

TEST_F(Gpu, OrdersPassesByDependencyAndDropsThoseThatFeedNothing) {
    const BufferId start = zero();
    const BufferId first = add("second", add("first", start, 1), 2);
    add("unused", first, 1);
    const BufferId other = graph.import("other", result);
    graph.add_pass("independent", {{other, Access::copy_write}}, [=](PassContext& pass) { pass.zero(other); });
    graph.add_pass("last", {{first, Access::copy_read}, {other, Access::copy_write}},
                   [=](PassContext& pass) { pass.copy(first, other); });
    must(graph.execute());
    must(device().finish());

    EXPECT_EQ(result.mapped()[0], std::byte{3});
    std::string order;
    for (const PassTime& pass : graph.pass_times(device().open_ticket() - 1)) order.append(pass.name).append(" ");
    EXPECT_EQ(order, "zero independent first second last ");
    EXPECT_EQ(graph.statistics().culled_passes, 1u);
    EXPECT_TRUE(graph.graphviz().contains("[label=\"unused\", shape=box, style=dashed]"));
}

TEST_F(Gpu, TransientsShareMemoryAndAResizeDropsTheOld) {
    constexpr VkDeviceSize large = 1 << 20;
    EXPECT_EQ(run_chain(large), 7u);
    EXPECT_EQ(graph.statistics().unshared_bytes, 8 * large);
    EXPECT_EQ(graph.statistics().transient_bytes, 2 * large);
    for (int frame = 0; frame < 6; ++frame) EXPECT_EQ(run_chain(large / 4), 7u);
    EXPECT_EQ(graph.statistics().transient_bytes, large / 2);
}

TEST_F(Gpu, ABadGraphOrShaderIsNamed) {
    const BufferId never = graph.create_buffer("never", 4);
    graph.add_pass("reader", {reads(never), writes(graph.import("result", result))}, [](PassContext&) {});
    EXPECT_TRUE(failed_with(graph.execute(), codes::bad_graph, "\"reader\" reads \"never\""));
    EXPECT_TRUE(failed_with(shaders.pipeline({.shader = "absent.comp"}), codes::shader, "absent.comp"));
}

TEST_F(Gpu, ReloadsShadersAndKeepsTheLastGoodOne) {
    const testing::TempFolder folder;
    auto time = std::filesystem::file_time_type::clock::now();
    const auto save = [&](const char* name, std::string_view text) {
        folder.write(name, text);
        std::filesystem::last_write_time(folder / name, time += std::chrono::seconds(1));
    };
    const auto value = [&] {
        graph.reset();
        return run(add("add", zero(), 1));
    };
    EXPECT_EQ(value(), 1u);

    save("parts/value.glsl", "const uint value = 40;\n");
    save("add.comp", R"(#version 460
        #extension GL_EXT_buffer_reference : require
        #include "parts/value.glsl"
        #include "parts/../parts/value.glsl"
        layout(buffer_reference) buffer Number { uint number; };
        layout(push_constant) uniform Constants { Number from; Number to; };
        void main() { to.number = value; })");
    EXPECT_EQ(must(shaders.reload(folder.path())), 1u);
    EXPECT_EQ(value(), 40u);
    EXPECT_EQ(must(shaders.reload(folder.path())), 0u);

    save("parts/value.glsl", "\n\nconst uint value = typo;\n");
    EXPECT_TRUE(failed_with(shaders.reload(folder.path()), codes::shader, "parts/value.glsl:3"));
    EXPECT_EQ(value(), 40u);

    save("parts/value.glsl", "const uint value = 41;\n");
    EXPECT_EQ(must(shaders.reload(folder.path())), 1u);
    EXPECT_EQ(value(), 41u);
}

TEST_F(Gpu, AnArenaKeepsItsContentsAsItGrowsAndReusesRanges) {
    Arena arena(device());
    const Arena::Range first = must(arena.allocate(4));
    const std::array number{std::uint32_t{77}};
    must(arena.buffer().upload(std::as_bytes(std::span(number)), first.offset));
    const Arena::Range large = must(arena.allocate(1 << 20));
    EXPECT_EQ(run(graph.import("arena", arena.buffer())), 77u);
    arena.free(large);
    EXPECT_EQ(must(arena.allocate(1 << 20)).offset, large.offset);
    EXPECT_TRUE(failed_with(arena.allocate(std::size_t{5} << 30), codes::out_of_memory));
}

TEST_F(Gpu, ImagesRoundTripAndImpossibleOnesAreRefused) {
    ImageDesc desc{
        .size = {3, 1},
        .levels = 2,
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    Image image = must(Image::create(device(), desc));
    const std::array levels{as_bytes("redsgreeblue")};
    must(image.upload(levels));
    EXPECT_EQ(as_text(must(image.download(4))), "redsgreeblue");

    desc.size.x = 1 << 20;
    EXPECT_TRUE(failed_with(Image::create(device(), desc), codes::unsupported, "1048576x1"));
}

TEST_F(Gpu, WhatIsLoadedInPiecesArrivesWhole) {
    constexpr glm::uvec2 size{4097, 4400};
    std::vector<std::uint32_t> words(std::size_t{size.x} * size.y);
    std::ranges::iota(words, 1);
    const std::span<const std::byte> bytes = std::as_bytes(std::span(words));
    const auto holds_them = [&](std::span<const std::byte> copy) {
        return copy.size() == bytes.size() && std::memcmp(copy.data(), bytes.data(), bytes.size()) == 0;
    };
    const Ticket first = device().open_ticket();

    Image image = must(Image::create(device(), {.size = size,
                                                .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                                         VK_IMAGE_USAGE_TRANSFER_DST_BIT}));
    must(image.upload(std::array{bytes}));
    EXPECT_GT(device().open_ticket(), first) << "it is never staged all at once";
    EXPECT_TRUE(holds_them(must(image.download(4))));
    EXPECT_TRUE(failed_with(image.upload(std::array{bytes.subspan(1)}), codes::unsupported, "level 0"));

    Buffer buffer = must(Buffer::create(device(), 8 + bytes.size(), Memory::readback));
    must(buffer.load({bytes.first(5), {}, bytes.subspan(5)}, 8));
    must(device().finish());
    EXPECT_TRUE(holds_them(buffer.mapped().subspan(8)));
}

TEST_F(Gpu, AMissingBarrierFailsUnderValidation) {
    if (!validation_requested()) GTEST_SKIP() << "GALLEY_VULKAN_VALIDATION is not 1";
    for (int fill = 0; fill < 2; ++fill) device().vk().vkCmdFillBuffer(device().commands(), result.handle(), 0, 4, 0);
    EXPECT_TRUE(failed_with(device().finish(), codes::validation, "WRITE_AFTER_WRITE"));
}

TEST(Errors, SayWhatIsWrongWithTheDevice) {
    EXPECT_TRUE(failed_with(check(VK_ERROR_DEVICE_LOST, "draw"), codes::device_lost, "cannot draw"));
    EXPECT_TRUE(failed_with(check(VK_ERROR_OUT_OF_DEVICE_MEMORY, "draw"), codes::out_of_memory));
    Features features;
    features.enable_required();
    features.v12.drawIndirectCount = features.v13.dynamicRendering = VK_FALSE;
    EXPECT_EQ(features.missing(), "drawIndirectCount, dynamicRendering");
}

}  // namespace
}  // namespace galley::gpu
