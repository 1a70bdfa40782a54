// An incremental cook does just the work that a change needs, and gives the bytes of a clean one.
#include <sys/resource.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <csignal>
#include <thread>

#include "cooker.hpp"
#include "galley/cook/codes.hpp"
#include "galley/core/codes.hpp"
#include "galley/testing/gltf_builder.hpp"
#include "scheduler.hpp"
#include "stamp.hpp"
#include "workspace.hpp"

namespace galley::cook {
namespace {

namespace fs = std::filesystem;

/// A model with a buffer file, an image file and an embedded image; and an image that nothing uses.
class Incremental : public Workspace {
protected:
    void SetUp() override {
        write_door(1, 1);
        art.write("wood.png", png(2));
        art.write("sky.png", png(3));
        ASSERT_EQ(cook_now().encoded, 4);
    }

    void write_door(float size, std::uint64_t paint) const {
        testing::GltfBuilder gltf;
        gltf.add_material("Painted", gltf.add_texture(gltf.add_image(png(paint), "Paint")));
        const std::uint32_t wood = gltf.add_material("Wood", gltf.add_texture(gltf.add_image("wood.png")));
        Primitive quad = testing::unit_quad();
        quad.uv_sets[0][0].x = size / 8;
        gltf.add_node({{"mesh", gltf.add_mesh("Door", quad, wood)}});
        art.write("door.gltf", gltf.gltf("door.bin"));
        art.write("door.bin", gltf.buffer);
    }

    /// Cooks, and gives the number of things encoded.
    [[nodiscard]] std::size_t encodes() const {
        const CookReport report = cook_now();
        EXPECT_EQ(report.failed, 0);
        EXPECT_TRUE(equals_clean_cook());
        return report.encoded;
    }
};

TEST_F(Incremental, ASecondCookDoesNothing) {
    const fs::file_time_type published = fs::last_write_time(out / format::manifest_file_name);
    const CookReport report = cook_now();
    EXPECT_EQ(report.cooked, 0);
    EXPECT_EQ(report.up_to_date, 8);
    EXPECT_EQ(fs::last_write_time(out / format::manifest_file_name), published);
}

TEST_F(Incremental, EachChangeCooksJustWhatDependsOnIt) {
    art.write("wood.png", png(4));
    EXPECT_EQ(encodes(), 1);
    EXPECT_EQ(cause_of("door.gltf#texture/wood.png"), "wood.png changed");
    EXPECT_EQ(cause_of("door.gltf#mesh/Door"), "it was new");

    write_door(2, 1);
    EXPECT_EQ(encodes(), 1);
    EXPECT_EQ(cause_of("door.gltf#mesh/Door"), "door.bin changed");

    write_door(2, 5);
    EXPECT_EQ(encodes(), 1);
    EXPECT_EQ(cause_of("door.gltf#texture/Paint"), "door.bin changed");

    art.write("galley.toml", "[[rule]]\nmatch = 'sky.png'\nmips = false");
    EXPECT_EQ(encodes(), 1);
    EXPECT_EQ(cause_of("sky.png"), "its settings changed");

    art.write("galley.toml", "[[rule]]\nmatch = 'sky.png'\nmips = false\n[[rule]]\nmatch = '**'\nlods = 0");
    EXPECT_EQ(encodes(), 1);
    EXPECT_EQ(cause_of("door.gltf#mesh/Door"), "its settings changed");
}

TEST_F(Incremental, ACopyOfTheProjectEncodesNothing) {
    fs::copy(art.path(), scratch / "elsewhere", fs::copy_options::recursive);
    EXPECT_EQ(must(cook({.source_folder = scratch / "elsewhere", .output_folder = out})).cooked, 0);
}

TEST_F(Incremental, MetadataHidesNoChange) {
    // Old enough to be remembered.
    while (!must(must(Folder::open(art.path())).stamp("sky.png")).settled(now_ns())) std::this_thread::yield();
    cook_now();

    const fs::file_time_type modified = fs::last_write_time(art / "sky.png");
    art.write("sky.png", png(4));
    fs::last_write_time(art / "sky.png", modified);
    EXPECT_EQ(encodes(), 1) << "the same size, inode and modification time";

    fs::rename(art / "sky.png", art / "swap");
    fs::rename(art / "wood.png", art / "sky.png");
    fs::rename(art / "swap", art / "wood.png");
    const fs::path was_wood = file_of("wood.png");
    EXPECT_LE(encodes(), 1);
    EXPECT_EQ(file_of("sky.png"), was_wood);

    art.write("sky.png", png(3));
    fs::last_write_time(art / "sky.png", modified - std::chrono::hours(24));
    EXPECT_EQ(encodes(), 1) << "an older file restored";
}

TEST(Stamp, IsNotTrustedInTheTickOfItsWrite) {
    constexpr std::int64_t second = 1'000'000'000;
    const Stamp fine{.modified_ns = 100 * second + 1, .changed_ns = 100 * second + 1};
    EXPECT_FALSE(fine.settled(fine.changed_ns + second / 100));
    EXPECT_TRUE(fine.settled(fine.changed_ns + second / 10));
    const Stamp fat{.modified_ns = 100 * second, .changed_ns = 4 * second};
    EXPECT_FALSE(fat.settled(102 * second));
    EXPECT_TRUE(fat.settled(103 * second));
}

TEST_F(Incremental, AFileThatAppearsWhereOneWasLookedForCounts) {
    art.write("crate.glb", glb({.image_uri = "CRATE.png"}));
    art.write("crate.png", png(4));
    EXPECT_EQ(encodes(), 2);
    const fs::path respelled = file_of("crate.glb#texture/crate.png");
    fs::remove(art / "crate.png");
    EXPECT_EQ(cook_now().failed, 1);
    art.write("CRATE.png", png(5));
    EXPECT_EQ(encodes(), 1);
    EXPECT_NE(file_of("crate.glb#texture/CRATE.png"), respelled);
}

TEST_F(Incremental, ANewVersionOfAStepCooksThatStep) {
    Versions versions = built_versions();
    ++versions.texture;
    EXPECT_EQ(must(cook_with(options(), versions)).encoded, 3);
    EXPECT_EQ(cause_of("sky.png"), "Galley was updated");
    ++versions.mesh;
    EXPECT_EQ(must(cook_with(options(), versions)).encoded, 1);
}

TEST_F(Incremental, DamageIsRepaired) {
    const fs::path texture = file_of("sky.png");
    const fs::file_time_type modified = fs::last_write_time(texture);
    scratch.write(texture, std::string(fs::file_size(texture), 'x'));
    fs::last_write_time(texture, modified);
    fs::remove(file_of("door.gltf#mesh/Door"));
    fs::resize_file(file_of("door.gltf#material/Wood"), 3);
    scratch.write(out / format::manifest_file_name, "junk");
    EXPECT_EQ(encodes(), 2);
    EXPECT_EQ(cause_of("sky.png"), "its cooked file was missing or damaged");

    fs::resize_file(out / ".galley/state", 100);
    EXPECT_EQ(encodes(), 4);
    fs::remove_all(out / ".galley");
    EXPECT_EQ(encodes(), 4);
}

TEST_F(Incremental, AMendedSourceGetsItsOtherPartsBack) {
    art.write("wood.png", "half a file");
    EXPECT_EQ(cook_now().failed, 2);
    EXPECT_TRUE(equals_clean_cook());
    art.write("wood.png", png(4));
    const CookReport report = cook_now();
    EXPECT_EQ(report.encoded, 1);
    EXPECT_EQ(report.restored, 5);
    EXPECT_TRUE(equals_clean_cook());
}

TEST_F(Incremental, OnlyGalleysOwnFilesAreEverRemoved) {
    const fs::path beside = file_of("sky.png").replace_filename("notes.txt");
    scratch.write(beside, "mine");
    scratch.write(out / "picture.png", "mine");
    for (const char* name : {"door.gltf", "wood.png", "sky.png"}) fs::remove(art / name);
    cook_now();
    EXPECT_EQ(testing::contents_of(out).size(), 5) << "the manifest, those two files and the two folders above one";
    EXPECT_EQ(scratch.read(beside), "mine");

    scratch.write("theirs/manifest.gman", "mine");
    out = scratch / "theirs";
    EXPECT_TRUE(failed_with(cook(options()), codes::foreign_output, "manifest.gman"));
    EXPECT_EQ(std::distance(fs::directory_iterator(out), {}), 1);
}

TEST_F(Incremental, ARunningGameKeepsItsFilesUntilItLetsGo) {
    const fs::path old_file = file_of("sky.png");
    {
        const format::Manifest running = must(format::open_manifest(out));
        for (const std::uint64_t seed : {4, 5}) {
            art.write("sky.png", png(seed));
            cook_now();
            EXPECT_TRUE(fs::exists(old_file));
        }
    }
    EXPECT_EQ(encodes(), 0);
    EXPECT_FALSE(fs::exists(old_file));
}

TEST_F(Incremental, AStoppedCookPublishesNothingAndKeepsItsWork) {
    for (int i = 0; i < 6; ++i) art.write(formatted("{}.png", i), png(10 + i));
    std::stop_source stop;
    CookOptions stopping = options();
    stopping.threads = 1;
    stopping.stop = stop.get_token();
    stopping.on_progress = [&](const Progress& progress) {
        if (progress.steps_done == 4) stop.request_stop();
    };
    EXPECT_TRUE(failed_with(cook(stopping), galley::codes::cancelled));
    EXPECT_FALSE(has("0.png") || has("5.png"));
    // As if it had been killed in the middle of a write.
    scratch.write(out / ".galley/journal", scratch.read(out / ".galley/journal") + "torn");
    scratch.write(file_of("sky.png").replace_filename(".galley-0.tmp"), "half");
    for (int i = 0; i < 8; ++i) fs::create_directory(out / formatted("data/0{}", i));
    EXPECT_EQ(encodes(), 2);
}

TEST_F(Incremental, AFullDiskLeavesTheLastManifest) {
    const auto before = testing::contents_of(out).at(std::string(format::manifest_file_name));
    art.write("sky.png", png(4, 128));
    rlimit limit{};
    ::getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit small{.rlim_cur = 8000, .rlim_max = limit.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    ::setrlimit(RLIMIT_FSIZE, &small);
    const Result<CookReport> full = cook(options());
    ::setrlimit(RLIMIT_FSIZE, &limit);

    EXPECT_TRUE(failed_with(full, galley::codes::file_unwritable, ".ktx2"));
    EXPECT_EQ(testing::contents_of(out).at(std::string(format::manifest_file_name)), before);
    EXPECT_TRUE(fs::exists(file_of("sky.png")));
    EXPECT_EQ(encodes(), 1);
}

TEST_F(Incremental, TwoCooksAtOnceDoTheWorkOnce) {
    out = scratch / "new";
    std::array<Result<CookReport>, 2> reports;
    {
        const std::jthread other([&] { reports[0] = cook(options()); });
        reports[1] = cook(options());
    }
    EXPECT_EQ(must(reports[0]).encoded + must(reports[1]).encoded, 4);
    EXPECT_TRUE(equals_clean_cook());
}

TEST_F(Incremental, ThreadsAndMemoryDoNotChangeTheBytes) {
    for (int i = 0; i < 8; ++i) {
        art.write(formatted("{}.glb", i), glb({.meshes = {"A", std::to_string(i)}, .embedded_image = png(i, 70)}));
        fs::copy(art / "door.gltf", art / formatted("door{}.gltf", i));
    }
    for (const auto& [threads, memory_bytes] : {std::pair{1U, 0U}, {16U, 0U}, {16U, 1U}, {16U, 20'000U}}) {
        out = scratch / formatted("{}-{}", threads, memory_bytes);
        must(cook(
            {.source_folder = art.path(), .output_folder = out, .threads = threads, .memory_bytes = memory_bytes}));
        EXPECT_TRUE(equals_clean_cook());
    }
}

TEST(Scheduler, KeepsRunningJobsInsideTheBudget) {
    std::mutex mutex;
    std::uint64_t in_use = 0;
    std::uint64_t most_shared = 0;
    std::vector<Scheduler::Job> jobs;
    std::size_t ran = 0;
    for (std::uint64_t bytes = 1; bytes <= 150; ++bytes) {
        const auto work = [&, bytes](const auto& /*reservation*/) {
            std::unique_lock lock(mutex);
            if (std::exchange(in_use, in_use + bytes) > 0) most_shared = std::max(most_shared, in_use);
            lock.unlock();
            std::this_thread::yield();
            lock.lock();
            in_use -= bytes;
            ++ran;
        };
        jobs.push_back({.memory_bytes = bytes, .work = work});
    }
    const tbb::global_control enough(tbb::global_control::max_allowed_parallelism, 8);
    tbb::task_arena(8).execute([&] {
        Scheduler scheduler(100, {});
        scheduler.submit(jobs);
        scheduler.run();
    });
    EXPECT_EQ(ran, 150) << "a job larger than the budget runs too, alone";
    EXPECT_LE(most_shared, 100);
}

}  // namespace
}  // namespace galley::cook
