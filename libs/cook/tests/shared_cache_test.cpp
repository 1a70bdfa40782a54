// A cook with a shared cache gives what a cook without one does, whatever the cache holds or does.
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <thread>

#include "cached_records.hpp"
#include "galley/cache/cache.hpp"
#include "galley/cache/codes.hpp"
#include "galley/cook/codes.hpp"
#include "galley/cook/settings.hpp"
#include "galley/testing/gltf_builder.hpp"
#include "galley/testing/random.hpp"
#include "galley/testing/web_server.hpp"
#include "scheduler.hpp"
#include "workspace.hpp"

namespace galley::cook {
namespace {

namespace fs = std::filesystem;
using cache::Access;
using testing::contents_of;
using testing::TempFolder;

/// Every kind of source, with a buffer file, a misspelled image and other causes for diagnostics.
class Sharing : public Workspace {
protected:
    void SetUp() override {
        write_door(1);
        art.write("wood.png", png(2));
        art.write("sky_normal.png", png(3));
        art.write("gate.glb", glb({.meshes = {"Bar", "Bar", "Post"}, .embedded_image = png(4)}));
        art.write("glow.frag", "void main() {}");
        art.write("yard.gscene", R"({"version": 1, "entities": {}})");
    }

    void write_door(float size) const {
        testing::GltfBuilder gltf;
        Primitive quad = testing::unit_quad();
        quad.uv_sets[0][0].x = size / 8;
        const std::uint32_t wood = gltf.add_material("Wood", gltf.add_texture(gltf.add_image("WOOD.png")));
        gltf.add_node({{"mesh", gltf.add_mesh("Door", quad, wood)}});
        gltf.add_clip({.name = "Rise", .channels = {{.times_s = {0, 1}, .values = {0, 0, 0, 0, 1, 0}}}});
        art.write("door.gltf", gltf.gltf("door.bin"));
        art.write("door.bin", gltf.buffer);
    }

    CookReport cook_into(const fs::path& folder) const {  // NOLINT(modernize-use-nodiscard): often just set-up
        CookOptions options = shared;
        options.output_folder = folder;
        return must(cook(options));
    }

    /// Cooks into a new folder, and expects the bytes and the diagnostics of a cook with no cache, but for the one
    /// warning with the code `trouble`.
    CookReport check_out(std::string_view trouble = {}) const {  // NOLINT(modernize-use-nodiscard)
        const TempFolder fresh;
        const TempFolder clean;
        CookReport report = cook_into(fresh.path());
        const CookReport expected = must(cook({.source_folder = art.path(),
                                               .output_folder = clean.path(),
                                               .target = shared.target,
                                               .cache = {.off = true}}));
        EXPECT_EQ(contents_of(fresh.path()), contents_of(clean.path()));
        Diagnostics others = report.diagnostics;
        EXPECT_EQ(std::erase_if(others, [&](const Diagnostic& one) { return one.code == trouble; }),
                  trouble.empty() ? 0 : 1);
        EXPECT_TRUE(others == expected.diagnostics) << reports(others, "").message();
        EXPECT_EQ(report.cooked + report.restored, expected.cooked);
        return report;
    }

    void expect_no_work() const {
        const CookReport report = check_out();
        EXPECT_EQ(report.cooked + report.encoded + report.imported + report.uploaded, 0);
    }

    [[nodiscard]] std::vector<fs::path> entries() const {
        std::vector<fs::path> files;
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(store.path())) {
            if (entry.is_regular_file()) files.push_back(entry);
        }
        return files;
    }

    /// Passes each outline through `change`, and stores it again with a good checksum.
    void rewrite_outlines(const std::function<void(SourceRecord&)>& change) const {
        cache::Cache writer(
            {.location = must(cache::Location::parse(store.path().native())), .access = Access::read_write});
        for (const fs::path& file : entries()) {
            const Hash key = must(Hash::parse(file.filename().native()));
            writer.get(key, [&, key](cache::Found* found) {
                std::optional<SourceRecord> outline = read_outline(found->record());
                if (!outline) return;
                change(*outline);
                writer.put({.key = key,
                            .make = [record = write_outline(*outline)] { return cache::Entry{.record = record}; }});
            });
        }
        writer.wait();
    }

    CookReport cook_one_shard(std::uint32_t number, std::uint32_t count) const {  // NOLINT(modernize-use-nodiscard)
        return must(cook_shard(shared, {.number = number, .count = count}));
    }

    TempFolder store;
    CookOptions shared{.source_folder = art.path(),
                       .cache = {.location = must(cache::Location::parse(store.path().native())),
                                 .environment = cache::Environment{.trust_file = scratch / "trusted"}}};
};

TEST_F(Sharing, AFreshCheckoutCooksAndImportsNothing) {
    const CookReport first = check_out();
    EXPECT_EQ(first.failed + first.restored, 0);
    EXPECT_TRUE(reports(first.diagnostics, codes::duplicate_part_name));
    EXPECT_EQ(first.uploaded, entries().size());

    const TempFolder elsewhere;
    fs::copy(art.path(), elsewhere.path());
    shared.source_folder = elsewhere.path();
    expect_no_work();
    const CookReport restored = cook_into(out);
    EXPECT_EQ(cook_now().up_to_date, restored.restored);
}

TEST_F(Sharing, AnOutlineIsNeverStale) {
    check_out();
    write_door(2);
    EXPECT_EQ(check_out().encoded, 1);
    // Both branches are in the cache now, though their .gltf files are the same.
    for (const float size : {1.0f, 2.0f}) {
        write_door(size);
        expect_no_work();
    }
    fs::rename(art / "wood.png", art / "WOOD.png");
    EXPECT_EQ(check_out().imported, 1);
    art.write("WOOD.png", png(5));
    EXPECT_EQ(check_out().imported, 0);
    art.write("galley.ids", "00000000000000ab gate.glb\n");
    EXPECT_EQ(check_out().imported, 1);
    art.write("galley.toml", "[[rule]]\nmatch = 'gate.glb'\nlods = 0");
    EXPECT_EQ(check_out().encoded, 2);
    art.write("galley.toml", "[limits]\nimage_side = 4");
    EXPECT_EQ(check_out().failed, 4);
}

TEST_F(Sharing, TargetsShareWhatComesOutTheSame) {
    cook_into(out);
    shared.target = Target::mobile;
    EXPECT_EQ(check_out().encoded, 3);
    const CookReport switched = cook_into(out);
    EXPECT_EQ(switched.cooked + switched.imported, 0);
}

TEST_F(Sharing, AnyOneEntryMayBeMissingOrDamaged) {
    check_out();
    std::size_t noticed = 0;
    for (const fs::path& file : entries()) {
        const std::string whole = store.read(file);
        fs::remove(file);
        check_out();

        std::string damaged = whole;
        damaged.back() ^= 1;
        store.write(file, damaged);
        const TempFolder fresh;
        if (reports(cook_into(fresh.path()).diagnostics, cache::codes::damaged, {"1 damaged"})) {
            ++noticed;
            EXPECT_EQ(store.read(file), whole);
        }
        store.write(file, whole);
    }
    // The door's exact outline is read only when the guess is another's.
    EXPECT_EQ(noticed, entries().size() - 1);
    for (const fs::path& file : entries()) store.write(file, "rubbish");
    EXPECT_EQ(check_out(cache::codes::damaged).restored, 0);
    expect_no_work();
}

TEST_F(Sharing, AnOutlineCannotLeadOutOfTheSourceFolder) {
    check_out();
    scratch.write("secret.png", png(9));
    const std::string outside = (scratch / "secret.png").lexically_relative(art.path());
    rewrite_outlines([&](SourceRecord& outline) {
        for (Part& part : outline.parts) {
            if (part.kind == AssetKind::texture) part.image_file = outside;
        }
    });
    EXPECT_EQ(check_out().imported, 2);
    rewrite_outlines(
        [&](SourceRecord& outline) { outline.inputs.push_back({.path = outside, .hash = hash_bytes(png(9))}); });
    EXPECT_EQ(check_out().imported, 2);
    rewrite_outlines([](SourceRecord& outline) { outline.parts.back().use.channel = 9; });
    EXPECT_EQ(check_out(cache::codes::damaged).imported, 2);
}

TEST_F(Sharing, NoRecordCrashesItsReader) {
    cook_into(out);
    const State state = load_state(out / ".galley");
    const Bytes outline = write_outline(state.sources.front());
    ASSERT_TRUE(read_outline(outline));
    testing::Random random(1);
    for (std::size_t i = 0; i < outline.size(); ++i) {
        EXPECT_FALSE(read_outline(std::span(outline).first(i)));
        Bytes changed = outline;
        changed[i] = static_cast<std::byte>(random.below(256));
        if (const auto read = read_outline(changed)) {
            EXPECT_EQ(read->parts.front().kind, AssetKind::model);
        }
    }
    for (Product product : state.products) {
        const AssetKind kind = product.output.kind;
        EXPECT_TRUE(read_product(write_product(product), kind, product.key));
        EXPECT_FALSE(read_product(write_product(product), kind, Hash{}));
        product.output.hash.low ^= 1;
        if (kind == AssetKind::shader) {
            EXPECT_FALSE(read_product(write_product(product), kind, product.key));
        }
    }
}

TEST_F(Sharing, AnUpToDateCookFillsTheCacheOnceAndAgainOnRequest) {
    cook_now();
    testing::WebServer server;
    shared.cache.location = must(cache::Location::parse(server.url()));
    const std::size_t all = cook_into(out).uploaded;
    expect_no_work();
    server.take_requests();
    EXPECT_EQ(cook_into(out).uploaded, 0);
    EXPECT_TRUE(server.take_requests().empty());

    shared.cache.location = must(cache::Location::parse(store.path().native()));
    EXPECT_EQ(cook_into(out).uploaded, all);
    fs::remove(entries().front());
    shared.cache.fill = true;
    EXPECT_EQ(cook_into(out).uploaded, 1);
}

TEST_F(Sharing, ACacheInTroubleCostsOneWarning) {
    testing::WebServer server;
    shared.cache.location = must(cache::Location::parse(server.url()));
    server.meddle([](const testing::WebRequest& request, testing::WebReply& reply) {
        if (request.method == "PUT") reply.status = 507;
    });
    check_out(cache::codes::full);
    cook_into(out);
    server.meddle({});
    cook_into(out);
    expect_no_work();

    server.meddle(
        [](const auto& /*request*/, testing::WebReply& reply) { reply.manner = testing::WebReply::Manner::silent; });
    shared.cache.timeout = std::chrono::milliseconds(100);
    check_out(cache::codes::slow);
    EXPECT_TRUE(reports(cook_one_shard(1, 2).diagnostics, cache::codes::slow));

    shared.cache.location = must(cache::Location::parse((art / "glow.frag/cache").native()));
    check_out(cache::codes::unavailable);
}

TEST_F(Sharing, TheProjectsCacheGetsNoUploadsUntilItIsTrusted) {
    const cache::Location location = must(std::exchange(shared.cache.location, std::nullopt));
    art.write("galley.toml", formatted("cache = '{}'", store.path().lexically_relative(art.path()).string()));
    check_out(cache::codes::untrusted);
    EXPECT_TRUE(failed_with(cook_shard(shared, {}), codes::bad_shard, "trust"));
    must(cache::grant_access(scratch / "trusted", art.path(), location, Access::read_only));
    check_out();
    must(cache::grant_access(scratch / "trusted", art.path(), location, Access::read_write));
    shared.cache.read_only = true;
    check_out();
    EXPECT_TRUE(entries().empty());

    shared.cache.read_only = false;
    check_out();
    fs::remove(scratch / "trusted");
    expect_no_work();

    // What an untrusted cache gave is not passed on.
    cook_into(out);
    shared.cache.location = must(cache::Location::parse((scratch / "team").native()));
    EXPECT_EQ(cook_into(out).uploaded, 0);
}

TEST(CacheSetting, RefusesCredentialsAndSaysWhereTheKeyGoes) {
    const Result<Settings> secret = Settings::parse("cache = 'https://me:hunter2@cache.example'");
    ASSERT_TRUE(failed_with(secret, codes::bad_settings, "GALLEY_CACHE_PASSWORD"));
    EXPECT_FALSE(secret.error().message.contains("hunter2"));
    EXPECT_TRUE(failed_with(Settings::parse("[cache]\nurl = 'x'"), codes::bad_settings, "cache = "));
    EXPECT_TRUE(failed_with(Settings::parse("[[rule]]\nmatch = '*'\ncache = 'x'"), codes::bad_settings, "top"));
}

TEST_F(Sharing, ShardsMakeEachThingOnceInAnyOrder) {
    for (int i = 0; i < 6; ++i) art.write(formatted("twin{}.glb", i), glb({.image_uri = "wood.png"}));
    const CookReport whole = cook_now();
    std::map<std::uint32_t, std::size_t> shares;
    for (const auto& order : {std::array{1U, 2U, 3U}, std::array{3U, 1U, 2U}}) {
        fs::remove_all(store / "v1");
        std::size_t encoded = 0;
        std::size_t assets = 0;
        for (const std::uint32_t number : order) {
            const CookReport report = cook_one_shard(number, 3);
            EXPECT_EQ(shares.try_emplace(number, report.cooked).first->second, report.cooked);
            encoded += report.encoded;
            assets += report.cooked;
        }
        EXPECT_EQ(encoded, whole.encoded);
        EXPECT_EQ(assets + 1, whole.cooked) << "the scene is no one shard's";
        expect_no_work();
    }
    const CookReport again = cook_one_shard(2, 3);
    EXPECT_EQ(again.cooked + again.imported, 0);
    EXPECT_EQ(again.restored, shares[2]);
}

TEST_F(Sharing, ShardsDivideAHeavyModelAndALostOneIsMadeUp) {
    testing::GltfBuilder gltf;
    for (int i = 0; i < 16; ++i) {
        gltf.add_material(std::to_string(i), gltf.add_texture(gltf.add_image(png(100 + i, 128))));
    }
    art.write("city.glb", gltf.glb());
    shared.target = Target::mobile;
    for (const std::uint32_t number : {1U, 2U, 4U}) {
        const std::uint64_t textures = cook_one_shard(number, 4).bytes / (128 * 128 * 4 / 3);
        EXPECT_GE(textures, 2);
        EXPECT_LE(textures, 6);
    }
    const CookReport last = check_out();
    EXPECT_TRUE(last.cooked > 0 && last.restored > last.cooked);
}

TEST_F(Sharing, AShardReportsItsOwnFailures) {
    art.write("broken.png", "not an image");
    EXPECT_EQ(cook_one_shard(1, 2).failed + cook_one_shard(2, 2).failed, 1);
    EXPECT_EQ(cook_one_shard(500, 500).cooked, 0);
    EXPECT_EQ(check_out().cooked, 0);
    EXPECT_TRUE(failed_with(cook_shard(shared, {.number = 3, .count = 2}), codes::bad_shard));
}

TEST(SchedulerDelivery, WakesIdleWorkersAndKeepsTheBudget) {
    const tbb::global_control enough(tbb::global_control::max_allowed_parallelism, 4);
    tbb::task_arena(4).execute([] {
        Scheduler scheduler(100, {});
        std::atomic<bool> started = false;
        std::atomic<bool> second_ran = false;
        std::shared_ptr<Scheduler::Reservation> held;
        scheduler.expect();
        scheduler.expect();
        const std::jthread network([&] {
            started.wait(false);
            scheduler.deliver({{.work =
                                    [&](const auto& /*memory*/) {
                                        second_ran = true;
                                        second_ran.notify_one();
                                    }}},
                              Scheduler::Turn::first);
            second_ran.wait(false);
            scheduler.deliver({{.work = [&](const auto& /*memory*/) { held.reset(); }}}, Scheduler::Turn::first);
        });
        const auto hold = [&](const std::shared_ptr<Scheduler::Reservation>& memory) {
            held = memory;
            started = true;
            started.notify_one();
            second_ran.wait(false);
        };
        scheduler.submit({{.memory_bytes = 80, .work = hold},
                          {.memory_bytes = 70, .work = [&](const auto& /*memory*/) { EXPECT_EQ(held, nullptr); }}});
        scheduler.run();
    });
}

}  // namespace
}  // namespace galley::cook
