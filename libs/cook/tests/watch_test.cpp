#include "galley/cook/watch.hpp"

#include <fcntl.h>

#include <algorithm>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <thread>

#include "cooker.hpp"
#include "galley/testing/property.hpp"
#include "galley/testing/random.hpp"
#include "pending_changes.hpp"
#include "workspace.hpp"

namespace galley::cook {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Paths = std::vector<std::string>;

struct Pending : ::testing::Test {
    PendingChanges::Ready at(PendingChanges::Time now) {
        return pending.take(now, [&](const std::string& path) { return changes[path]; });
    }

    void note(const std::string& path, Change change, PendingChanges::Time now) {
        changes[path] = change;
        pending.note(path, now);
    }

    PendingChanges pending;
    std::map<std::string, Change> changes;
};

TEST_F(Pending, AFileThatNeverRestsHoldsUpNoOther) {
    note("a.png", Change::edited, 0ms);
    note("log.txt", Change::edited, 4ms);
    EXPECT_EQ(at(4ms).next, PendingChanges::quiet);
    EXPECT_EQ(at(5ms).paths, Paths{"a.png"});
    EXPECT_EQ(at(9ms).paths, Paths{"log.txt"});
    EXPECT_EQ(at(9ms).next, std::nullopt);
}

TEST_F(Pending, AFileWaitsForItsWriterButNotForEver) {
    note("a.png", Change::being_written, 0ms);
    note("b.png", Change::being_written, 0ms);
    EXPECT_EQ(at(1000ms).paths, Paths{});
    changes["a.png"] = Change::edited;
    EXPECT_EQ(at(1010ms).paths, Paths{"a.png"});
    EXPECT_EQ(at(PendingChanges::patience).paths, Paths{"b.png"});
}

TEST_F(Pending, AllWaitWithWhatHasGoneUntilItIsBack) {
    note("a.png", Change::gone, 0ms);
    note("a.old.png", Change::arrived, 100ms);
    note("b.png", Change::edited, 150ms);
    EXPECT_EQ(at(200ms).paths, Paths{});
    EXPECT_EQ(at(200ms).next, 100ms + PendingChanges::patience);
    note("a.png", Change::edited, 300ms);
    EXPECT_EQ(at(305ms).paths, (Paths{"a.old.png", "a.png", "b.png"}));
}

TEST_F(Pending, NeitherABusyFileNorEndlessRemovalsProlongThatWait) {
    note("a.png", Change::gone, 0ms);
    for (const auto now : {0ms, 1000ms, 1499ms}) note("new.log", Change::arrived, now);
    EXPECT_EQ(at(PendingChanges::patience).paths, Paths{"a.png"});

    for (auto now = 2000ms; now < 2000ms + PendingChanges::longest_wait; now += 1s) {
        note(formatted("{}.png", now.count()), Change::gone, now);
    }
    EXPECT_EQ(at(11'999ms).next, 2000ms + PendingChanges::longest_wait);
}

TEST_F(Pending, ATemporaryNameWaits) {
    for (const char* const path : {"tmp/a.png", "a.TMP.png", "~a.png", "temple.png"}) note(path, Change::arrived, 0ms);
    EXPECT_EQ(at(100ms).paths, (Paths{"temple.png", "tmp/a.png"}));
}

TEST_F(Pending, AFloodEndsWhenItIsQuietOrHasLastedLong) {
    for (std::size_t i = 0; i <= PendingChanges::flood; ++i) note(std::to_string(i), Change::edited, 0ms);
    EXPECT_FALSE(at(PendingChanges::flood_quiet - 1ms).everything);
    EXPECT_TRUE(at(PendingChanges::flood_quiet).everything);
    EXPECT_FALSE(at(PendingChanges::flood_quiet).next);

    pending.note_flood(0ms);
    note("log.txt", Change::edited, PendingChanges::longest_wait);
    EXPECT_TRUE(at(PendingChanges::longest_wait).everything);
}

/// Changes a small project at random, and says what a watch on each folder would.
class Artist {
public:
    Artist(fs::path root, std::uint64_t seed) : root_(std::move(root)), random_(seed) {}

    /// A linked folder has each event under all of its names.
    Paths act() {
        Paths events;
        for (const fs::path changed : change()) {
            for (const fs::path folder : {"", "a", "b", "a/c", "b/c", "a/c/c", "b/c/c"}) {
                std::error_code ignored;
                if (!fs::equivalent(root_ / folder, root_ / changed.parent_path(), ignored)) continue;
                events.push_back(folder / changed.filename());
            }
            events.push_back(changed);
        }
        return events;
    }

private:
    Paths change() {
        const std::string path = any_path();
        const std::string other = any_folder() + any({"x", "y", "X"}) + extension_of(path);
        const std::string folder = any({"a", "b", "a/c"});
        std::error_code ignored;
        switch (random_.below(16)) {
            case 0:
            case 1:
                fs::remove(root_ / path, ignored);
                return {path};
            case 2:
                fs::rename(root_ / path, root_ / other, ignored);
                return {path, other};
            case 3:
                fs::create_symlink(root_ / other, root_ / path, ignored);
                return {path};
            case 4:
                return change_folder(folder, any({"a", "b", "a/c"}));
            default:
                return {save(path)};
        }
    }

    std::string any(std::initializer_list<const char*> choices) {
        return choices.begin()[random_.below(choices.size())];
    }
    std::string any_folder() { return any({"", "", "a/", "b/", "a/c/"}); }
    std::string any_path() {
        return any_folder() + any({"x", "y", "x", "y", "X", ".h"}) +
               any({".png", ".png", ".glb", ".glb", ".gprefab", ".psd"});
    }

    /// Gives the first folder that had to be made, or else the file.
    std::string save(const std::string& path) {
        std::error_code ignored;
        fs::path first_new = path;
        while (!fs::exists(root_ / first_new.parent_path(), ignored)) first_new = first_new.parent_path();
        fs::create_directories((root_ / path).parent_path(), ignored);
        std::ignore = write_file(root_ / path, content_for(path), {.durability = Durability::cached});
        return first_new;
    }

    Paths change_folder(const std::string& folder, const std::string& other) {
        std::error_code ignored;
        const fs::path marker = root_ / folder / format::manifest_file_name;
        switch (random_.below(4)) {
            case 0:
                fs::remove_all(root_ / folder, ignored);
                return {folder};
            case 1:
                fs::rename(root_ / folder, root_ / other, ignored);
                return {folder, other};
            case 2:
                fs::remove_all(root_ / folder, ignored);
                fs::create_directory_symlink(root_ / other, root_ / folder, ignored);
                return {folder};
            default:
                if (!fs::remove(marker, ignored)) std::ignore = write_file(marker, {});
                return {folder + '/' + marker.filename().native()};
        }
    }

    Bytes content_for(const std::string& path) {
        if (random_.below(8) == 0) return Bytes(3);
        if (path.ends_with(".png")) return png(random_.below(6));
        if (path.ends_with(".glb")) {
            if (random_.below(6) == 0) return glb({.embedded_image = Bytes(9)});
            return glb({.meshes = {any({"Door", "Wall"})},
                        .image_uri = any({"", "x.png", "X.png", ".h.png", "a/y.png", "../x.png"})});
        }
        const std::string text = formatted(
            R"({{"version": 1, "entities": {{"e": {{"instance": {{"$scene": "{}"}}}}}},
                 "assets": {{"material": {{"m": {{"inline": {{"{}_map": {{"texture": {{"$texture": "{}"}}}}}}}}}}}}}})",
            any({"x.gprefab", "y.gprefab", "a/x.gprefab", "none.gprefab"}), any({"normal", "emissive"}),
            any({"x.png", "a/y.png"}));
        return {as_bytes(text).begin(), as_bytes(text).end()};
    }

    fs::path root_;
    testing::Random random_;
};

Diagnostics lasting(Diagnostics diagnostics) {
    std::erase_if(diagnostics,
                  [](const Diagnostic& one) { return one.code == codes::moved || one.code == codes::ambiguous_move; });
    return diagnostics;
}

/// The `Cooker` of one output folder beside plain cooks into another, which see the same changes.
TEST_F(Workspace, ACookOfTheChangesAlwaysEqualsAPlainOne) {
    Artist artist(art.path(), testing::property_seed());
    art.write("galley.ids", "");
    art.write("galley.toml", "[[rule]]\nmatch = \"b/*.png\"\nmips = false\n");
    CookOptions watched = options();
    watched.locked = true;
    CookOptions plain = watched;
    plain.output_folder = scratch / "plain";

    const std::unique_ptr<Cooker> cooker = must(Cooker::open(watched, built_versions()));
    must(cooker->cook());
    for (std::uint64_t step = 0; step < testing::property_steps(400); ++step) {
        cooker->release();
        cooker->tidy();
        Paths paths = artist.act();
        if (step % 3 == 0) paths.append_range(artist.act());
        const bool any = !must(must(cooker->look_again(paths))).empty();
        ASSERT_TRUE(cooker->resume());
        const CookReport report = any ? must(cooker->cook()) : CookReport{};
        if (step % 5 == 0) must(cooker->save());
        // A save that gives way, at one checkpoint or another.
        std::uint64_t left = step % 4;
        if (step % 5 == 1) std::ignore = cooker->save([&] { return left-- == 0 ? fail("", "") : Result<>(); });

        const CookReport expected = must(cook(plain));
        ASSERT_EQ(testing::contents_of(out), testing::contents_of(plain.output_folder)) << "at step " << step;
        if (!any) continue;
        ASSERT_TRUE(lasting(report.diagnostics) == lasting(expected.diagnostics))
            << "at step " << step << reports(report.diagnostics, "").message()
            << reports(expected.diagnostics, "").message();
        ASSERT_EQ(report.failed, expected.failed);
    }
    must(cooker->save());
    cooker->release();
    EXPECT_EQ(must(cook(watched)).encoded, 0);
    EXPECT_TRUE(equals_clean_cook());
}

TEST_F(Workspace, AModelIsMendedWhenItsBrokenLinkGivesWayToAFile) {
    art.write("door.glb", glb({.image_uri = ".maps/wood.png"}));
    fs::create_directory(art / ".maps");
    fs::create_symlink("nowhere", art / ".maps/wood.png");
    const std::unique_ptr<Cooker> cooker = must(Cooker::open(options(), built_versions()));
    ASSERT_EQ(must(cooker->cook()).failed, 1);

    fs::remove(art / ".maps/wood.png");
    art.write(".maps/Wood.png", png(1));
    EXPECT_EQ(must(cooker->look_again(Paths{".maps/Wood.png", ".maps/wood.png"})), Paths{"door.glb"});
    EXPECT_EQ(must(cooker->cook()).failed, 0);
}

TEST_F(Workspace, AMoveToANameThatAFailingModelOnceReadKeepsItsId) {
    art.write("galley.ids", "");
    art.write("door.glb", glb({.image_uri = "wood.png"}));
    art.write("wood.png", png(1));
    art.write("oak.png", png(2));
    const std::unique_ptr<Cooker> cooker = must(Cooker::open(options(), built_versions()));
    const auto failures_after = [&](const Paths& changed) {
        must(cooker->look_again(changed));
        return must(cooker->cook()).failed;
    };
    must(cooker->cook());
    fs::remove(art / "wood.png");
    ASSERT_EQ(failures_after({"wood.png"}), 1);

    fs::rename(art / "oak.png", art / "wood.png");
    EXPECT_EQ(failures_after({"oak.png", "wood.png"}), 0);
    EXPECT_EQ(asset("wood.png").id, AssetId::from_name("oak.png"));
}

/// A real watch on another thread.
class Watching : public Workspace {
protected:
    using Seen = Result<CookReport>;

    void start(CookOptions cooking, WatchOptions watching = {}) {
        thread_ = std::jthread([=, this](const std::stop_token& stop) mutable {
            cooking.stop = stop;
            const auto changed = [this](std::span<const std::string> names) {
                const std::scoped_lock lock(mutex_);
                changed_.append_range(names);
            };
            const auto cooked = [this](const Seen& report) {
                const std::scoped_lock lock(mutex_);
                reports_.push_back(report);
                arrived_.notify_all();
                held_.wait(true);
            };
            must(watch(cooking, {.on_change = changed, .on_cook = cooked}, watching));
        });
        std::ignore = next();
    }
    void start() { start(options()); }
    void stop() { thread_ = {}; }

    Seen next() {
        std::unique_lock lock(mutex_);
        if (!arrived_.wait_for(lock, 30s, [&] { return taken_ < reports_.size(); })) {
            throw std::runtime_error("no cook");
        }
        return reports_[taken_++];
    }

    Seen next_error() {
        while (true) {
            if (Seen report = next(); !report) return report;
        }
    }

    /// Waits for the cook after which `done` holds.
    CookReport until(const std::function<bool(const CookReport&)>& done) {
        while (true) {
            if (const Seen report = next(); report && done(*report)) return *report;
        }
    }
    void until_clean() {
        std::ignore = until([&](const CookReport& /*any*/) { return equals_clean_cook(); });
    }

    Paths changed() {
        const std::scoped_lock lock(mutex_);
        return std::exchange(changed_, {});
    }

    std::atomic<bool> held_ = false;

private:
    std::mutex mutex_;
    std::condition_variable arrived_;
    std::vector<Seen> reports_;
    std::size_t taken_ = 0;
    Paths changed_;
    std::jthread thread_;
};

TEST_F(Watching, EachWayOfSavingIsPickedUpAndNoTemporaryFileIsCooked) {
    art.write("wood.png", png(1));
    art.write("door.glb", glb({.image_uri = "wood.png"}));
    art.write("stone.png", png(9));
    start();
    const auto saved = [&] {
        const CookReport report = must(next());
        EXPECT_EQ(report.failed, 0);
        EXPECT_EQ(report.encoded, 1);
        EXPECT_EQ(changed(), (Paths{"door.glb", "wood.png"}));
        EXPECT_TRUE(equals_clean_cook());
    };
    art.write("wood.png", png(2));
    saved();

    for (const char* const temporary : {"wood.tmp.png", ".wood.png.swp", "wood.png~"}) {
        art.write(temporary, png(AssetId::from_name(temporary).value));
        std::this_thread::sleep_for(30ms);
        fs::rename(art / temporary, art / "wood.png");
        saved();
    }

    fs::remove(art / "wood.png");
    std::this_thread::sleep_for(30ms);
    art.write("wood.png", png(3));
    saved();

    const Bytes whole = png(4);
    FileDescriptor file(::open((art / "wood.png").c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
    must(write_all(file, std::span(whole).first(50), {}));
    std::this_thread::sleep_for(30ms);
    must(write_all(file, std::span(whole).subspan(50), {}));
    file = {};
    saved();
}

TEST_F(Watching, FoldersComeMoveAndGoAndIdsFollow) {
    art.write("galley.ids", "");
    out = art / "cooked";
    start();
    art.write("a/b/c/wood.png", png(1));
    until_clean();
    const AssetId id = asset("a/b/c/wood.png").id;

    fs::rename(art / "a", art / "d");
    until_clean();
    EXPECT_EQ(asset("d/b/c/wood.png").id, id);

    art.write("d/b/c/stone.png", png(2));
    std::ignore = until([](const CookReport& report) { return report.cooked + report.up_to_date == 2; });
    fs::remove_all(art / "d");
    std::ignore = until([](const CookReport& report) { return report.bytes == 0; });
}

TEST_F(Watching, ABackupGivesItsIdBackWhenTheNewVersionComes) {
    art.write("galley.ids", "");
    art.write("wood.png", png(1));
    start();
    fs::rename(art / "wood.png", art / "wood_old.png");
    EXPECT_TRUE(reports(must(next()).diagnostics, codes::moved));
    art.write("wood.png", png(2));
    std::ignore = until([](const CookReport& report) { return reports(report.diagnostics, codes::ambiguous_move); });
    EXPECT_EQ(asset("wood.png").id, AssetId::from_name("wood.png"));
    EXPECT_EQ(asset("wood_old.png").id, AssetId::from_name("wood_old.png"));
}

TEST_F(Workspace, ASourceFailsOnlyOnceThroughATwinThatChangedAsItWasRead) {
    art.write("a.glsl", "same");
    art.write("b.glsl", "same");
    const std::unique_ptr<Cooker> cooker = must(Cooker::open(options(), built_versions()));
    art.write("a.glsl", "changed");
    art.write("b.glsl", "changed");
    EXPECT_EQ(must(cooker->cook()).failed, 2);
    art.write("b.glsl", "same");
    cooker->tidy();
    EXPECT_EQ(must(must(cooker->look_again(Paths{"a.glsl"}))), (Paths{"a.glsl", "b.glsl"}));
}

TEST_F(Workspace, WaitingForAnotherCookCanBeStopped) {
    const std::unique_ptr<Cooker> other = must(Cooker::open(options(), built_versions()));
    std::stop_source stop;
    CookOptions waiting = options();
    waiting.stop = stop.get_token();
    waiting.on_wait = [&] { stop.request_stop(); };
    EXPECT_TRUE(failed_with(cook(waiting), "cancelled"));
    must(watch(waiting, {}));
}

TEST_F(Workspace, ACatalogWaitsForTheRecordsOfItsManifest) {
    art.write("wood.png", png(1));
    cook_now();
    art.write("wood.png", png(2));
    const std::unique_ptr<Cooker> cooker = must(Cooker::open(options(), built_versions()));
    must(cooker->cook());
    const std::jthread later([&] {
        std::this_thread::sleep_for(50ms);
        must(cooker->save());
    });
    EXPECT_EQ(cause_of("wood.png"), "wood.png changed");
}

TEST_F(Watching, ItCarriesOnAfterErrors) {
    art.write("galley.toml", "nonsense");
    art.write("deep/door.glb", glb({.image_uri = "maps/wood.png"}));
    start();
    art.write("galley.toml", "");
    EXPECT_EQ(must(next()).failed, 1);
    art.write("deep/maps/wood.png", png(1));
    std::ignore = until([](const CookReport& report) { return report.failed == 0; });

    art.write("galley.toml", "[[rule]]\nmatch = \"**\"\nmips = 7\n");
    EXPECT_TRUE(failed_with(next_error(), codes::bad_settings));
    art.write("deep/maps/wood.png", png(2));
    art.write("galley.toml", "[[rule]]\nmatch = \"**\"\nmips = false\n");
    until_clean();

    fs::rename(art.path(), scratch / "away");
    EXPECT_TRUE(failed_with(next_error(), "file.not-found"));
    fs::copy(scratch / "away", art.path(), fs::copy_options::recursive);
    art.write("new.png", png(3));
    until_clean();
}

TEST_F(Watching, ItSeesFilesInOtherRootsAndBehindLinks) {
    scratch.write("library/stone.png", png(1));
    art.write("galley.toml", formatted("source_roots = ['{}']\n", (scratch / "library").string()));
    art.write("door.glb", glb({.image_uri = (scratch / "library/new/wood.png").lexically_relative(art.path())}));
    fs::create_symlink(scratch / "library/stone.png", art / "linked.png");
    start();
    scratch.write("library/new/wood.png", png(2));
    std::ignore = until([](const CookReport& report) { return report.failed == 0; });
    for (const char* const file : {"library/new/wood.png", "library/stone.png"}) {
        scratch.write(file, png(AssetId::from_name(file).value));
        until_clean();
    }
}

TEST_F(Watching, OneFileIsWatchedWithWhatItReaches) {
    art.write("deep/a.gprefab", R"({"version": 1, "entities": {}})");
    art.write("maps/wood.png", png(1));
    art.write("other.png", png(2));
    CookOptions cooking = options();
    cooking.only = {"deep/a.gprefab"};
    start(cooking);
    art.write("deep/a.gprefab", R"({"version": 1, "entities": {"e": {"Use": {"it": {"$texture": "maps/wood.png"}}}}})");
    std::ignore = until([&](const CookReport& /*any*/) { return has("maps/wood.png"); });
    const Hash first = asset("maps/wood.png").hash;
    art.write("maps/wood.png", png(3));
    std::ignore = until([&](const CookReport& /*any*/) { return asset("maps/wood.png").hash != first; });
    EXPECT_FALSE(has("other.png"));
}

TEST_F(Watching, OtherCooksMayComeBetween) {
    art.write("wood.png", png(1));
    start();
    CookOptions mobile = options();
    mobile.target = Target::mobile;
    must(cook(mobile));
    art.write("stone.png", png(2));
    until_clean();

    for (const fs::path& lost : {out / format::manifest_file_name, out / "data", file_of("wood.png")}) {
        fs::remove_all(lost);
        art.write("stone.png", png(AssetId::from_name(lost.filename().string()).value));
        until_clean();
    }
    stop();
    EXPECT_EQ(cook_now().cooked, 0);
}

TEST_F(Watching, ChangesWhoseEventsAreLostAreFound) {
    art.write("deep/wood.png", png(1));
    art.write("a.txt", "");
    art.write("b.txt", "");
    start();
    // The watcher is kept in its callback while the system's queue overflows. It merges equal events that follow each
    // other, so two files take turns.
    held_ = true;
    art.write("first.png", png(2));
    while (!has("first.png")) std::this_thread::yield();
    int queue = 0;
    std::ifstream("/proc/sys/fs/inotify/max_queued_events") >> queue;
    ASSERT_GT(queue, 0);
    for (int i = 0; i <= queue; ++i) fs::last_write_time(art / (i % 2 == 0 ? "a.txt" : "b.txt"), {});
    art.write("deep/wood.png", png(3));
    held_ = false;
    held_.notify_all();
    until_clean();
}

TEST_F(Watching, PollingFindsWhatGivesNoEvent) {
    scratch.write("elsewhere.png", png(1));
    fs::create_hard_link(scratch / "elsewhere.png", art / "wood.png");
    start(options(), {.poll_interval = 20ms});
    scratch.write("elsewhere.png", png(2));
    until_clean();
}

TEST_F(Workspace, AWatchRefusesAFolderThatItCannotUse) {
    scratch.write("out/letter.txt", "Dear");
    EXPECT_TRUE(failed_with(watch(options(), {}), codes::foreign_output));
    EXPECT_TRUE(failed_with(watch({.source_folder = art / "none", .output_folder = out}, {}), "file.not-found"));
}

}  // namespace
}  // namespace galley::cook
