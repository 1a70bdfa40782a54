// Files that are rewritten in place under a running server, as `cp` does.
#include <atomic>
#include <thread>

#include "fixture.hpp"
#include "galley/runtime/packing.hpp"
#include "galley/runtime/verify.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/mapped.hpp"
#include "galley/testing/process.hpp"

namespace galley::runtime {
namespace {

namespace fs = std::filesystem;
using testing::must;
using testing::texture_bytes;

/// Large enough to be mapped, and for the second to be read in several pieces.
constexpr std::uint32_t wall_side = 512;
constexpr std::uint32_t sky_side = 1100;

bool is_all(const Handle<Texture>& texture, std::uint8_t value) {
    const std::span<const std::byte> texels = texture->data.image(0);
    return hash_bytes(texels) == hash_bytes(Bytes(texels.size(), std::byte{value}));
}

/// The game runs from "game", which is a folder or an uncompressed pack. The builds "1" and "2" differ in the wall.
class Overwriting : public ServerFixture, public ::testing::WithParamInterface<bool> {
protected:
    Overwriting() {
        assets.put(AssetKind::texture, "sky", texture_bytes(9, sky_side));
        for (const std::uint8_t build : {std::uint8_t{1}, std::uint8_t{2}}) {
            assets.put(AssetKind::texture, "wall", texture_bytes(build, wall_side));
            if (is_pack()) {
                must(pack(*assets.source, {}, folder / std::to_string(build), {.level = 0}));
            } else {
                assets.publish(folder / std::to_string(build));
            }
        }
        copy_over(1);
    }

    static bool is_pack() { return GetParam(); }

    void copy_over(int build) const {
        EXPECT_EQ(testing::run({"cp", "-rT", folder / std::to_string(build), folder / "game"}).status, 0);
    }

    [[nodiscard]] fs::path file_of_sky() const {
        return is_pack() ? folder / "game" : folder / "game" / assets.file_of("sky");
    }

    testing::TempFolder folder;
};

TEST_P(Overwriting, LeavesWhatIsLoadedAsItWas) {
    reopen({.source = source_at(folder / "game")});
    const Handle<Texture> sky = ready<Texture>("sky");
    const Handle<Texture> wall = ready<Texture>("wall");
    const std::uintmax_t size = fs::file_size(file_of_sky());
    fs::resize_file(file_of_sky(), 0);
    EXPECT_TRUE(is_all(sky, 9));
    fs::resize_file(file_of_sky(), size);
    EXPECT_TRUE(is_all(sky, 9));

    copy_over(2);
    EXPECT_TRUE(is_all(wall, 1));
    settle();
    EXPECT_TRUE(is_all(wall, 2) && is_all(sky, 9));
}

TEST_P(Overwriting, FailsALoadUntilTheCopyIsWhole) {
    reopen({.source = source_at(folder / "game")});
    fs::resize_file(file_of_sky(), 1 << 20);
    const Handle<Texture> sky = server.load<Texture>("sky");
    EXPECT_FALSE(server.wait(sky));
    copy_over(2);
    settle();
    ASSERT_EQ(sky.state(), State::ready);
    EXPECT_TRUE(is_all(sky, 9));
}

TEST_P(Overwriting, DuringLoadsNeverGivesOtherBytes) {
    reopen({.source = source_at(folder / "game"), .executor = pool.get()});
    const Handle<Texture> sky = ready<Texture>("sky");
    const Handle<Texture> wall = ready<Texture>("wall");
    std::atomic<bool> copied = false;
    const std::jthread copier([&] {
        for (int build = 1; build <= 10; ++build) copy_over(2 - build % 2);
        copied = true;
    });
    while (!copied) {
        server.reload(sky);
        server.wait_all();
        std::ignore = verify(*source_at(folder / "game"), 1);
        EXPECT_TRUE(is_all(sky, 9) && (is_all(wall, 1) || is_all(wall, 2)));
    }
    server.reload(wall);
    settle();
    EXPECT_TRUE(is_all(wall, 2));
}

TEST_P(Overwriting, IsTheCallersRiskOnlyIfItAsksForMapping) {
    for (const FileAccess access : {FileAccess::copy, FileAccess::map}) {
        reopen({.source = source_at(folder / "game", {}, access)});
        const Handle<Texture> sky = ready<Texture>("sky");
        EXPECT_TRUE(is_all(sky, 9));
        EXPECT_EQ(testing::is_mapped(file_of_sky()), access == FileAccess::map);
    }
}

INSTANTIATE_TEST_SUITE_P(Files, Overwriting, ::testing::Bool(),
                         [](const auto& is_pack) { return is_pack.param ? "Pack" : "Folder"; });

}  // namespace
}  // namespace galley::runtime
