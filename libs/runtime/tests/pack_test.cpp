// Packs, patches and layers; and the files of earlier releases.
#include <cstring>

#include "fixture.hpp"
#include "galley/core/codes.hpp"
#include "galley/format/codes.hpp"
#include "galley/runtime/packing.hpp"
#include "galley/runtime/verify.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/random.hpp"

namespace galley::runtime {
namespace {

namespace fs = std::filesystem;
using testing::failed_with;
using testing::id_of;
using testing::must;
using testing::text_bytes;
using testing::texture_bytes;

SharedBytes noise(std::size_t size, std::uint32_t values = 256) {
    testing::Random random(size);
    Bytes bytes(size);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random.below(values));
    return SharedBytes(std::move(bytes));
}

Lines names_in(Source& source) {
    Lines names;
    const SnapshotPtr snapshot = must(source.snapshot());
    for (const auto& entry : snapshot->manifest().entries()) names.emplace_back(entry.name);
    std::ranges::sort(names);
    return names;
}

Hash checksum_of(Source& source) {
    return must(source.snapshot())->manifest().checksum();
}

/// The pack with one more section at its end, laid out from docs/formats.md alone.
std::string with_section(const std::string& pack, std::string_view tag, std::uint32_t flags, std::string_view body) {
    const auto put = [](std::string& text, std::size_t at, const auto& value) {
        std::memcpy(&text[at], &value, sizeof value);
    };
    const auto get = [&](std::size_t at) {
        std::uint64_t value = 0;
        std::memcpy(&value, &pack[at], sizeof value);
        return value;
    };
    // Two rows of 40 bytes keep the data aligned to 16. The second is an empty section.
    constexpr std::size_t table_end = 16 + 3 * 40;
    std::string grown = pack.substr(0, table_end) + std::string(80, '\0') + pack.substr(table_end) + std::string(body);
    put(grown, 12, std::uint32_t{5});
    for (std::size_t row = 0; row < 3; ++row) put(grown, 16 + row * 40 + 8, get(16 + row * 40 + 8) + 80);
    const std::size_t places = get(16 + 40 + 8);
    const std::size_t places_size = get(16 + 40 + 16);
    for (std::size_t at = places; at < places + places_size; at += 24) put(grown, at + 80, get(at) + 80);
    put(grown, 16 + 40 + 24, hash_bytes(as_bytes(std::string_view(grown).substr(places + 80, places_size))));
    grown.replace(table_end, 4, tag);
    put(grown, table_end + 4, flags);
    put(grown, table_end + 8, std::array<std::uint64_t, 2>{pack.size() + 80, body.size()});
    put(grown, table_end + 24, hash_bytes(as_bytes(body)));
    put(grown, table_end + 48, std::uint64_t{grown.size()});
    put(grown, table_end + 64, hash_bytes({}));
    put(grown, table_end + 80, hash_bytes(as_bytes(std::string_view(grown).substr(0, table_end + 80))));
    return grown;
}

class Packs : public ServerFixture {
protected:
    fs::path packed(const std::string& name, const PackingOptions& options = {}, const Lines& chosen = {}) {
        must(pack(*assets.source, chosen, folder / name, options));
        return folder / name;
    }

    fs::path patched(const std::string& name, Source& older) {
        must(patch(older, *assets.source, folder / name));
        return folder / name;
    }

    testing::TempFolder folder;
    std::shared_ptr<Layers> layers = std::make_shared<Layers>();
};

TEST_F(Packs, GiveBackEveryByteAtAnyLevel) {
    assets.put_character("hero");
    assets.put(AssetKind::mesh, "ball", testing::mesh_bytes(geometry::uv_sphere(1, 40, 80), 2));
    assets.put(AssetKind::raw, "empty", {});
    assets.put(AssetKind::raw, "one", noise(1));
    assets.put(AssetKind::raw, "noise", noise(600'000));
    assets.put(AssetKind::raw, "digits 100% #é", noise(700'001, 10));
    for (const int level : {0, 1, 9}) {
        const auto source = pack_source(packed("all.gpak", {.level = level}));
        EXPECT_EQ(checksum_of(*source), checksum_of(*assets.source));
        const VerifyReport report = must(verify(*source, 3));
        EXPECT_TRUE(report.sound());
        EXPECT_EQ(report.assets, 14);
        reopen({.source = source, .executor = pool.get()});
        EXPECT_EQ(texel_of(*ready<Model>("hero").get()), 200);
        EXPECT_EQ(hash_bytes(ready<Raw>("digits 100% #é")->data), hash_bytes(noise(700'001, 10)));
    }
}

TEST_F(Packs, MeshCodecsBeatZstdAloneAndKeepWideIndices) {
    // More vertices than 16 bits can number, and more triangles than one chunk holds.
    Diagnostics diagnostics;
    const SharedBytes mesh(must(geometry::cook_mesh(geometry::plane(1, 260), {.levels = 1}, diagnostics)));
    assets.put(AssetKind::mesh, "as mesh", mesh);
    assets.put(AssetKind::raw, "as bytes", mesh);
    const fs::path coded = packed("mesh.gpak", {.level = 3}, {"as mesh"});
    EXPECT_LT(2 * fs::file_size(coded), fs::file_size(packed("bytes.gpak", {.level = 3}, {"as bytes"})));
    const format::Pack in_memory = must(format::Pack::open(must(read_file(coded))));
    EXPECT_EQ(hash_bytes(must(in_memory.read(id_of("as mesh")))), hash_bytes(mesh));
}

TEST_F(Packs, HoldExactlyWhatIsReachedAndEqualBytesOnce) {
    assets.put_prop("wall");
    assets.source->put(AssetKind::raw, "level", noise(50'000), {id_of("door"), id_of("next")});
    assets.source->put(AssetKind::raw, "next", noise(50'000), {id_of("level")});
    const fs::path file = packed("level.gpak", {}, {to_string(id_of("level"))});
    EXPECT_EQ(names_in(*pack_source(file)),
              (Lines{"door", "door#material/paint", "door#mesh/cube", "door#texture/wood", "level", "next"}));
    EXPECT_LT(fs::file_size(file), 60'000);

    EXPECT_TRUE(failed_with(pack(*assets.source, Lines{"absent"}, file), codes::asset_not_found, "absent"));
    assets.source->remove("door#mesh/cube");
    EXPECT_TRUE(failed_with(pack(*assets.source, {}, file), codes::asset_not_found, "door needs"));
}

TEST_F(Packs, AreTheSameFromAnySourceAndThreadCount) {
    assets.put(AssetKind::raw, "digits", noise(900'000, 10));
    assets.publish(folder / "cooked");
    packed("one.gpak", {.threads = 1});
    must(pack(*folder_source(folder / "cooked"), {}, folder / "four.gpak", {.threads = 4}));
    must(pack(*source_at(packed("raw.gpak", {.level = 0})), {}, folder / "again.gpak"));
    EXPECT_TRUE(folder.read("one.gpak") == folder.read("four.gpak"));
    EXPECT_TRUE(folder.read("one.gpak") == folder.read("again.gpak"));
}

TEST_F(Packs, AFailedWriteLeavesWhatWasThere) {
    folder.write("notes.gpak", "my notes");
    EXPECT_TRUE(failed_with(pack(*assets.source, {}, folder / "notes.gpak"), codes::file_unwritable, "not a pack"));
    const fs::path good = packed("good.gpak");
    assets.publish(folder / "cooked");
    folder.write("cooked" / fs::path(assets.file_of("door#texture/wood")), texture_bytes(2));
    EXPECT_TRUE(failed_with(pack(*source_at(folder / "cooked"), {}, good), codes::format_damaged, "door#texture/wood"));
    EXPECT_TRUE(must(verify(*pack_source(good))).sound());
    EXPECT_EQ(must(list_folder(folder.path())).size(), 3);
}

TEST_F(Packs, NoticeEveryChangedByteAndEveryCut) {
    assets.put(AssetKind::mesh, "door#mesh/cube", testing::mesh_bytes(geometry::uv_sphere(1, 6, 8)));
    const SharedBytes whole = must(read_file(packed("door.gpak")));
    for (std::size_t index = 0; index < whole.size(); ++index) {
        EXPECT_FALSE(format::Pack::open(whole.slice(0, index))) << index;
        for (const std::byte flip : {std::byte{1}, std::byte{0x80}}) {
            Bytes changed(std::from_range, whole);
            changed[index] ^= flip;
            const Result<format::Pack> opened = format::Pack::open(SharedBytes(std::move(changed)));
            if (!opened) continue;
            EXPECT_FALSE(opened->check()) << index;
            for (const auto& entry : opened->manifest().entries()) {
                const Result<SharedBytes> bytes = opened->read(entry.id);
                EXPECT_TRUE(!bytes || bytes->size() == entry.size) << index;
            }
        }
    }
    folder.write("longer.gpak", folder.read("door.gpak") + "ab");
    EXPECT_TRUE(failed_with(format::Pack::open(folder / "longer.gpak"), codes::format_damaged,
                            "longer.gpak: the pack is damaged: 2 bytes"));
}

TEST_F(Packs, RefuseWhatIsNewerAndSkipWhatIsOptional) {
    packed("door.gpak");
    std::string newer = folder.read("door.gpak");
    newer[8] = 2;
    folder.write("newer.gpak", newer);
    EXPECT_TRUE(failed_with(format::Pack::open(folder / "newer.gpak"), codes::format_too_new, "version 2"));
    folder.write("required.gpak", with_section(folder.read("door.gpak"), "SIGN", 1, "by us"));
    EXPECT_TRUE(failed_with(format::Pack::open(folder / "required.gpak"), codes::format_too_new, "SIGN"));
    folder.write("optional.gpak", with_section(folder.read("door.gpak"), "NOTE", 0, "hello"));
    EXPECT_TRUE(must(verify(*pack_source(folder / "optional.gpak"))).sound());
    folder.write("text.gpak", "hello");
    EXPECT_TRUE(failed_with(format::Pack::open(folder / "text.gpak"), codes::format_wrong_type, "text.gpak"));
}

TEST_F(Packs, KeepToTheCallersLimits) {
    assets.put(AssetKind::raw, "zeros", noise(3 << 20, 1));
    const fs::path file = packed("bomb.gpak");
    EXPECT_TRUE(failed_with(format::Pack::open(file, {.index_bytes = 100}), codes::format_too_large, "index_bytes"));
    reopen({.source = pack_source(file, {.asset_bytes = 1 << 20})});
    EXPECT_TRUE(failed_with(server.wait(server.load<Raw>("zeros")), codes::format_too_large, "3.0 MiB"));
    EXPECT_EQ(ready<Model>("door").state(), State::ready);
}

TEST_F(Packs, ReloadWhenReplacedOrCopiedOver) {
    assets.put(AssetKind::raw, "large", noise(300'000));
    reopen({.source = pack_source(packed("game.gpak"))});
    const Handle<Raw> large = ready<Raw>("large");
    const Handle<Model> door = server.load<Model>("door");
    assets.put_prop("door", 2);
    packed("game.gpak");
    must(server.wait(door));
    EXPECT_EQ(texel_of(*door.get()), 1);
    settle();
    EXPECT_EQ(texel_of(*door.get()), 2);

    assets.put_prop("door", 3);
    packed("next.gpak");
    folder.write("game.gpak", folder.read("next.gpak").substr(0, 500));
    EXPECT_TRUE(failed_with(server.poll(), codes::format_damaged, "cut short"));
    EXPECT_EQ(hash_bytes(large->data), hash_bytes(noise(300'000)));
    folder.write("game.gpak", folder.read("next.gpak"));
    settle();
    EXPECT_EQ(texel_of(*door.get()), 3);
}

TEST_F(Packs, ALoadWhoseBytesMovedUnderItTakesTheNewPack) {
    reopen({.source = pack_source(packed("game.gpak"))});
    const Handle<Model> door = server.load<Model>("door");
    assets.put(AssetKind::raw, "a first asset", noise(5000));
    packed("next.gpak");
    folder.write("game.gpak", folder.read("next.gpak"));
    settle();
    EXPECT_EQ(door.state(), State::ready);
}

TEST_F(Packs, APatchHoldsOnlyTheDifferenceAndGivesTheNewPack) {
    assets.put(AssetKind::raw, "gone", text_bytes("gone"));
    assets.put(AssetKind::raw, "music", noise(100'000));
    const auto base = pack_source(packed("base.gpak"));
    assets.put(AssetKind::texture, "door#texture/wood", texture_bytes(2));
    const auto first = pack_source(patched("first.gpak", *base));
    EXPECT_EQ(names_in(*first), Lines{"door#texture/wood"});
    must(layers->mount(base));
    must(layers->mount(first));

    assets.source->remove("gone");
    assets.source->remove("music");
    assets.put(AssetKind::raw, "theme", noise(100'000));
    const auto second = pack_source(patched("second.gpak", *layers));
    EXPECT_LT(fs::file_size(folder / "second.gpak"), 1000);
    EXPECT_TRUE(must(verify(*second)).sound());
    must(layers->mount(second));
    EXPECT_TRUE(must(verify(*layers)).sound());
    must(pack(*layers, {}, folder / "joined.gpak"));
    packed("new.gpak");
    EXPECT_TRUE(folder.read("joined.gpak") == folder.read("new.gpak"));

    EXPECT_TRUE(failed_with(layers->unmount(first), codes::format_wrong_base, "second.gpak"));
    EXPECT_TRUE(failed_with(layers->mount(first), codes::format_wrong_base, "first.gpak"));
    EXPECT_TRUE(failed_with(Server::open({.source = first}), codes::format_wrong_base, "first.gpak is a patch"));
    EXPECT_EQ(checksum_of(*layers), checksum_of(*assets.source));
}

TEST_F(Packs, LayersHideOneAnotherAndReload) {
    const auto base = pack_source(packed("base.gpak"));
    must(layers->mount(base));
    reopen({.source = layers});
    const Handle<Model> door = ready<Model>("door");
    const auto texel = [&] {
        settle();
        return texel_of(*door.get());
    };

    const testing::CookedAssets mod;
    const auto work = folder_source(folder / "mod");
    EXPECT_TRUE(failed_with(layers->mount(work), codes::file_not_found));
    for (const std::uint8_t value : {std::uint8_t{5}, std::uint8_t{6}}) {
        mod.put(AssetKind::texture, "door#texture/wood", texture_bytes(value));
        mod.publish(folder / "mod");
        if (value == 5) must(layers->mount(work));
        EXPECT_EQ(texel(), value);
    }
    // A patch changes its base, under the mod.
    assets.put_prop("door", 2, 2);
    must(layers->mount(pack_source(patched("patch.gpak", *base))));
    EXPECT_EQ(texel(), 6);
    EXPECT_EQ(door->meshes[0].materials().size(), 2);
    must(layers->unmount(work));
    EXPECT_EQ(texel(), 2);
    EXPECT_FALSE(must(server.poll()));

    mod.source->put(AssetKind::raw, "door", {}, {}, AssetId{9});
    EXPECT_TRUE(
        failed_with(layers->mount(mod.source), codes::format_invalid, "galley.ids: two assets are named 'door'"));
}

/// fixtures/v1 was written by the first release, and is never written again.
TEST_F(Packs, FilesOfVersionOneStillOpen) {
    const fs::path v1 = fs::path(GALLEY_FIXTURES) / "v1";
    for (const char* name : {"cooked", "game.gpak"}) {
        reopen({.source = source_at(v1 / name)});
        const Handle<Model> hero = ready<Model>("hero");
        EXPECT_EQ(hero->data.node(2).name, "head");
        EXPECT_EQ(hero->data.skin(0).joints[1], 2);
        EXPECT_EQ(hero->clips[0]->data.duration_s(), 1);
        EXPECT_EQ(hero->meshes[0].materials()[0]->data.parameters.roughness, 0.25f);
        EXPECT_EQ(texel_of(*hero.get()), 200);
        const Primitive cube = format::decode(hero->meshes[0].mesh->data.primitives()[0]);
        EXPECT_EQ(cube.indices.size(), 36);
        EXPECT_EQ(glm::abs(cube.positions[7]), glm::vec3(0.5f));
        EXPECT_EQ(cube.morph_targets[0].positions[7], glm::vec3(0, 1, 0));
        EXPECT_TRUE(must(verify(*source_at(v1 / name))).sound());
    }
    must(layers->mount(source_at(v1 / "game.gpak")));
    must(layers->mount(source_at(v1 / "update.gpak")));
    reopen({.source = layers});
    EXPECT_EQ(texel_of(*ready<Model>("hero").get()), 201);
    EXPECT_EQ(ready<Mesh>("renamed ball")->data.primitives()[0].levels[0].index_count, 240);
    EXPECT_FALSE(server.manifest().find("ball"));
}

}  // namespace
}  // namespace galley::runtime
