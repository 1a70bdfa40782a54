// The cook's commands, as a script sees them.
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "galley/core/asset_id.hpp"
#include "galley/core/hash.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/gltf_builder.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/must.hpp"
#include "galley/testing/process.hpp"
#include "galley/testing/property.hpp"
#include "galley/testing/random.hpp"

namespace galley {
namespace {

namespace fs = std::filesystem;
using testing::Finished;
using testing::Json;
using testing::must;
using testing::run_galley;

Bytes png(std::uint64_t seed) {
    return testing::png_file(seed % 3 == 0 ? testing::noise_image(12, 12, seed) : testing::photo_image(12, 12, seed));
}

/// The seed decides its meshes, its embedded image, its clip and the slot that `image_uri` goes in.
testing::GltfBuilder model(std::uint64_t seed, const std::string& image_uri) {
    testing::Random random(seed);
    testing::GltfBuilder gltf;
    const std::uint32_t material = gltf.add_material("Paint", gltf.add_texture(gltf.add_image(png(random.below(4)))));
    const std::array slots = {"normalTexture", "occlusionTexture", "emissiveTexture"};
    gltf.json["materials"][material][slots[random.below(3)]] = {{"index", gltf.add_texture(gltf.add_image(image_uri))}};
    for (std::uint32_t count = 1 + random.below(3); count > 0; --count) {
        Primitive quad = testing::unit_quad();
        quad.positions[0].z = static_cast<float>(random.below(4));
        gltf.add_node({{"mesh", gltf.add_mesh(formatted("Part{}", random.below(4)), quad, material)}});
    }
    const auto height = static_cast<float>(random.below(3));
    gltf.add_clip({.name = "Rise", .channels = {{.times_s = {0, 1}, .values = {0, 0, 0, 0, height, 0}}}});
    return gltf;
}

class Commands : public ::testing::Test {
protected:
    void SetUp() override {
        folder.write("art/props/door.glb", model(1, "../wood.png").glb());
        folder.write("art/wood.png", png(1));
    }

    [[nodiscard]] Finished cook(std::vector<std::string> more = {}) const {
        more.insert(more.begin(), {"cook", art, "-o", out});
        return run_galley(more);
    }

    testing::TempFolder folder;
    fs::path art = folder / "art";
    fs::path out = folder / "out";
};

TEST_F(Commands, CookCountsAssetsAndListNamesTheirFiles) {
    const Json first = Json::parse(cook({"--json", "-j", "2", "--target=desktop"}).out);
    const Json assets = Json::parse(run_galley({"list", out, "--json"}).out);
    EXPECT_EQ(first["cooked"], assets.size());
    EXPECT_EQ(assets[0]["name"], "props/door.glb");
    for (const Json& asset : assets) {
        const SharedBytes bytes = must(read_file(out / asset["file"].get<std::string>()));
        EXPECT_EQ(asset["bytes"], bytes.size());
        EXPECT_EQ(asset["hash"], to_string(hash_bytes(bytes)));
        EXPECT_EQ(asset["id"], to_string(AssetId::from_name(asset["name"].get<std::string>())));
    }

    const Finished second = cook();
    EXPECT_TRUE(second.out.starts_with(formatted("0 cooked, {} up to date, 0 failed;", assets.size()))) << second.out;
    EXPECT_EQ(second.err, "");
}

TEST_F(Commands, AFailingSourceOrAStrictWarningExitsWithOne) {
    folder.write("art/props/door.glb", model(1, "..\\wood.png").glb());
    EXPECT_EQ(cook().status, 0);
    EXPECT_EQ(cook({"--strict"}).status, 1) << "the warning stands although nothing is cooked";

    folder.write("art/broken.png", "");
    const Finished failed = cook({"--json"});
    EXPECT_EQ(failed.status, 1);
    EXPECT_TRUE(failed.err.contains("error: broken.png: "));
    const Json report = Json::parse(failed.out);
    EXPECT_EQ(report["failed"], 1);
    EXPECT_EQ(report["diagnostics"][0]["source"], "broken.png");
}

TEST_F(Commands, AssetsAreFoundByNameIdOrPath) {
    const Json from_source = Json::parse(run_galley({"inspect", art, "props/door.glb", "--json"}).out);
    EXPECT_GT(from_source["total"]["triangles"], 0);
    ASSERT_EQ(cook().status, 0);
    const std::string id = from_source["id"];
    for (const std::string& asset : {std::string("props/door.glb"), id, (art / "props/door.glb").string()}) {
        EXPECT_EQ(Json::parse(run_galley({"inspect", asset, "-o", out, "--json"}).out), from_source);
    }
    EXPECT_TRUE(run_galley({"inspect", art / "wood.png"}).out.contains("12x12 bc7_srgb"));
    EXPECT_TRUE(run_galley({"explain", out, "wood.png"}).out.contains("it was new"));
    EXPECT_TRUE(run_galley({"refs", out, "wood.png"}).out.contains("props/door.glb#texture/wood.png"));
    EXPECT_EQ(run_galley({"explain", out, "absent.png"}).status, 1);
}

TEST_F(Commands, CheckHoldsBudgets) {
    folder.write("art/galley.toml", "[[budget]]\nmatch = '**'\nmax_texture_size = 12");
    EXPECT_EQ(run_galley({"check", art, "-o", out}).status, 0);
    folder.write("art/wood.png", testing::png_file(testing::photo_image(16, 16)));
    const Finished over = run_galley({"check", out, "--json"});
    EXPECT_EQ(over.status, 1);
    EXPECT_EQ(Json::parse(over.out)["over"], 2);
}

/// Does to a project and its cooked folder the things that people and machines do.
class Vandal {
public:
    Vandal(const testing::TempFolder& folder, std::uint64_t seed) : folder_(folder), random_(seed) {}

    void act() {
        const std::array actions = {&Vandal::paint,   &Vandal::paint,  &Vandal::export_model, &Vandal::export_model,
                                    &Vandal::rename,  &Vandal::move,   &Vandal::copy,         &Vandal::remove,
                                    &Vandal::tear,    &Vandal::damage, &Vandal::configure,    &Vandal::compose,
                                    &Vandal::compose, &Vandal::kill};
        (this->*actions[random_.below(actions.size())])();
    }

private:
    std::string image_name() { return formatted("{}{}.png", random_.below(4), random_.below(8) == 0 ? "_normal" : ""); }

    /// An empty path if there is none.
    fs::path any_file(const std::string& under) {
        std::vector<fs::path> files;
        for (const auto& entry : fs::recursive_directory_iterator(folder_ / under)) {
            if (entry.is_regular_file() && entry.path().stem() != "galley") files.push_back(entry.path());
        }
        std::ranges::sort(files);
        return files.empty() ? fs::path() : files[random_.below(files.size())];
    }

    fs::path other_name(const fs::path& file) {
        return folder_ / formatted("art/{}{}", random_.below(5), file.extension().string());
    }

    /// Keeps the modification time half the time, as some tools do.
    void overwrite(const fs::path& path, std::span<const std::byte> bytes) {
        std::error_code absent;
        const fs::file_time_type modified = fs::last_write_time(folder_ / path, absent);
        folder_.write(path, bytes);
        if (random_.below(2) == 0 && !absent) fs::last_write_time(folder_ / path, modified);
    }

    void paint() {
        Bytes image = png(random_.below(12));
        image.resize(1024);
        overwrite("art/" + image_name(), image);
    }

    void export_model() {
        const testing::GltfBuilder gltf = model(random_.below(40), image_name());
        const std::uint32_t number = random_.below(3);
        if (random_.below(2) == 0) {
            overwrite(formatted("art/{}.glb", number), gltf.glb());
            return;
        }
        overwrite(formatted("art/{}.gltf", number), as_bytes(gltf.gltf(formatted("{}.bin", number))));
        overwrite(formatted("art/{}.bin", number), gltf.buffer);
    }

    /// Its references are by name or by id, to sources that may be missing, moved, or scenes that hold it.
    void compose() {
        const std::string prefab = formatted("{}.gprefab", random_.below(3));
        const std::string prop = formatted("{}.glb", random_.below(3));
        const std::string part = formatted("{}#mesh/Part{}", prop, random_.below(4));
        Json scene = {{"version", 1}};
        scene["entities"]["a"]["instance"] = random_.below(2) == 0 ? Json{{"$scene", prefab}} : Json{{"$model", prop}};
        scene["entities"]["b"]["Sign"] = {{"mesh", {{"$mesh", part}}}, {"face", {{"$texture", image_name()}}}};
        if (random_.below(2) == 0) scene["assets"]["mesh"][part]["id"] = to_string(AssetId::from_name(part));
        overwrite(formatted("art/{}.gprefab", random_.below(3)), as_bytes(scene.dump()));
    }

    void rename() {
        if (const fs::path file = any_file("art"); !file.empty()) fs::rename(file, other_name(file));
    }

    void move() {
        if (const fs::path file = any_file("art"); !file.empty()) run_galley({"mv", file, other_name(file)});
    }

    void copy() {
        if (const fs::path file = any_file("art"); !file.empty()) overwrite(other_name(file), must(read_file(file)));
    }

    void remove() { fs::remove(any_file("art")); }

    void tear() {
        if (const fs::path file = any_file("art"); !file.empty()) fs::resize_file(file, fs::file_size(file) / 2);
    }

    void damage() {
        const fs::path file = any_file("out");
        if (file.empty()) return;
        std::string bytes = folder_.read(file);
        if (bytes.empty() || random_.below(3) == 0) {
            fs::remove(file);
            return;
        }
        bytes[random_.below(bytes.size())] ^= 1;
        overwrite(file, as_bytes(bytes));
    }

    void configure() {
        const std::array patterns = {"**", "*.png", "1.*", "*.glb", "2.*"};
        const std::array keys = {"mips = false",         "quality = 'fast'", "max_size = 4",
                                 "usage = 'data'",       "lods = 0",         "raw = true",
                                 "position_error_m = 0", "ignore = true",    "clip_error_m = 0.5"};
        std::string text = random_.below(10) == 0 ? "[limits]\nimage_side = 8\n" : "";
        for (std::uint32_t rules = random_.below(3); rules > 0; --rules) {
            const char* const pattern = patterns[random_.below(patterns.size())];
            text += formatted("[[rule]]\nmatch = '{}'\n{}\n", pattern, keys[random_.below(keys.size())]);
        }
        overwrite("art/galley.toml", as_bytes(text));
    }

    /// Whatever loaded before a cook is killed must load after it.
    void kill() {
        paint();
        export_model();
        const auto loads = [&] { return run_galley({"verify", folder_ / "out"}).status == 0; };
        const bool loaded = loads();
        testing::Process cook({testing::galley_program(), "cook", folder_ / "art", "-o", folder_ / "out"});
        std::this_thread::sleep_for(std::chrono::microseconds(2000 + random_.below(6000)));
        cook.signal(random_.below(2) == 0 ? SIGKILL : SIGINT);
        cook.wait();
        EXPECT_TRUE(!loaded || loads());
    }

    const testing::TempFolder& folder_;
    testing::Random random_;
};

TEST_F(Commands, AnIncrementalCookAlwaysEqualsACleanOne) {
    const std::uint64_t steps = testing::property_steps(150);
    Vandal vandal(folder, testing::property_seed());
    ASSERT_EQ(run_galley({"init", art}).status, 0);
    ASSERT_EQ(cook().status, 0);
    for (std::uint64_t step = 0; step < steps; ++step) {
        vandal.act();
        if (step % 3 == 0) vandal.act();
        const std::string target = std::array{"desktop", "desktop", "mobile", "web"}[step / 7 % 4];
        const Finished incremental = cook({"--json", "--target", target});
        const testing::TempFolder fresh;
        const Finished clean = run_galley({"cook", art, "-o", fresh.path(), "--locked", "--json", "--target", target});
        ASSERT_EQ(incremental.status, clean.status) << "step " << step << '\n' << incremental.err << clean.err;
        ASSERT_EQ(Json::parse(incremental.out).at("failed"), Json::parse(clean.out).at("failed")) << "step " << step;
        std::map<std::string, std::string> different;
        std::ranges::set_symmetric_difference(testing::contents_of(out), testing::contents_of(fresh.path()),
                                              std::inserter(different, different.end()));
        ASSERT_TRUE(different.empty()) << "step " << step << ": " << ::testing::PrintToString(different);
    }
}

}  // namespace
}  // namespace galley
