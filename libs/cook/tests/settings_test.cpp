#include "galley/cook/settings.hpp"

#include "galley/cook/budgets.hpp"
#include "galley/cook/codes.hpp"
#include "galley/interchange/image_codes.hpp"
#include "workspace.hpp"

namespace galley::cook {
namespace {

bool matches(std::string pattern, std::string_view name) {
    return Glob(std::move(pattern)).matches(folded(name));
}

TEST(Glob, MatchesNamesAndFolders) {
    EXPECT_TRUE(matches("*.png", "a/b/Door.PNG"));
    EXPECT_TRUE(matches("ui", "game/ui/icon.png"));
    EXPECT_TRUE(matches("ui/", "game/ui/icon.png"));
    EXPECT_TRUE(matches("ui/**", "ui/a/icon.png"));
    EXPECT_TRUE(matches("ui\\*.png", "ui/icon.png"));
    EXPECT_TRUE(matches("./a/**/c?.glb", "a/c\u00e9.glb"));
    EXPECT_TRUE(matches("a/**/b/*.glb", "a/b/x/b/y.glb"));
    EXPECT_TRUE(matches("**", "a"));
    EXPECT_FALSE(matches("ui/**", "game/ui/icon.png"));
    EXPECT_FALSE(matches("/icon.png", "ui/icon.png"));
    EXPECT_FALSE(matches("ui/*.png", "ui/a/icon.png"));
    EXPECT_FALSE(matches("ui", "guide/icon.png"));
    EXPECT_FALSE(matches("*a*a*a*a*a*a*a*a*a*a*a*a*b", std::string(200, 'a')));
}

TEST(Settings, LaterRulesOverrideKeyByKey) {
    const Settings settings =
        must(Settings::parse("\xef\xbb\xbf[[rule]]\r\nquality = 'Best'\r\nmatch = '**'\r\nmax_size = 1_024\r\n"
                             "[[rule]]\r\nmatch = ['ui/', '*.glb']\r\nmax_size = 2.56e2\r\n"));
    EXPECT_EQ(settings.resolve("a.png").max_size, 1024);
    EXPECT_EQ(settings.resolve("ui/a.png").max_size, 256);
    EXPECT_EQ(settings.resolve("a.gltf", "ui/a.png").max_size, 256);
    EXPECT_EQ(settings.resolve("ui/a.png").quality, texture::Quality::best);

    std::map<std::string, std::string> origins;
    for (const SettingOrigin& setting : settings.explain("ui/a.png")) origins[setting.key] = setting.origin;
    EXPECT_EQ(origins["quality"], "galley.toml:2");
    EXPECT_EQ(origins["max_size"], "galley.toml:7");
    EXPECT_EQ(origins["mips"], "default");
}

TEST(Settings, MistakesNameTheLineAndTheFix) {
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"[[rule]]\nmatch = '*'\nqualty = 'best'", R"(galley.toml:3: unknown key "qualty"; did you mean "quality"?)"},
        {"[[rule]]\nmatch = '*'\nmax-size = 4", R"(did you mean "max_size"?)"},
        {"[[rule]]\nglob = '*'", "the keys here are match, target, ignore"},
        {"[[rules]]\nmatch = '*'", R"(did you mean "rule"?)"},
        {"[[=]]", "galley.toml:1: "},
        {"[[rule]]\nmatch = \u00e9t\u00e9", "galley.toml:2: "},
        {"[rule]\nmatch = '*'", "written [[rule]]"},
        {"quality = 'best'", "in a rule"},
        {"[[rule]]\nquality = 'best'", R"("match" is missing)"},
        {"[[rule]]\nmatch = '*'\nquality = 'high'", "fast|default|best"},
        {"[[rule]]\nmatch = '*'\nmax_size = '512'", "galley.toml:3: \"max_size\" must be a whole number"},
        {"[[rule]]\nmatch = '*'\nlods = -1", "must be a whole number"},
        {"[[rule]]\nmatch = '*'\nposition_error_m = nan", "must be a number"},
        {"[[budget]]\nmatch = '*'\nmax_bytes = '1,5 MB'", "a size such as"},
        {"[[rule]]\nmatch = '*'\ntarget = 'ios'", R"("desktop", "mobile" or "web")"},
        {"[[rule]]\nmatch = '*'\netc1s_quality = 0", "from 1 to 255"},
        {"[[rule]]\nmatch = ['*.png', '!keep.png']", "a later rule for exceptions"},
        {"[limits]\nimage_sides = 4", R"(did you mean "image_side"?)"},
        {"\n\n[[rule", "galley.toml:3"},
    };
    for (const auto& [text, message] : cases) {
        EXPECT_TRUE(failed_with(Settings::parse(text), codes::bad_settings, message)) << text;
    }
}

using Rules = Workspace;

TEST_F(Rules, DecideUsageSizeAndWhatIsCooked) {
    for (const char* name : {"rock.png", "rock_normal.png", "odd_normal.png", "scratch/old.png"}) {
        art.write(name, png(1, 16));
    }
    art.write("level.json", "{}");
    art.write("sky.frag", "void main() {}");
    art.write("rock.psd", "layers");
    art.write("galley.toml", R"(
        [[rule]]
        match = "odd_*"
        usage = "data"
        max_size = 4
        [[rule]]
        match = ["scratch/", "absent/"]
        ignore = true
        [[rule]]
        match = ["*.json", "*.txt"]
        raw = true)");
    const CookReport report = cook_now();

    EXPECT_EQ(std::get<ktx::Layout>(facts_of("rock.png")).format, ktx::Format::bc7_srgb);
    EXPECT_EQ(std::get<ktx::Layout>(facts_of("rock_normal.png")).format, ktx::Format::bc5_unorm);
    EXPECT_EQ(std::get<ktx::Layout>(facts_of("odd_normal.png")),
              (ktx::Layout{.format = ktx::Format::bc7_unorm, .width = 4, .height = 4, .levels = 3}));
    EXPECT_FALSE(has("scratch/old.png"));
    EXPECT_EQ(asset("level.json").hash, hash_bytes(as_bytes("{}")));
    EXPECT_EQ(asset("sky.frag").kind, AssetKind::shader);
    EXPECT_TRUE(reports(report.diagnostics, codes::unused_pattern, {"*.txt", "line 9"}));
    EXPECT_FALSE(reports(report.diagnostics, codes::unused_pattern, {"absent"}));
    EXPECT_TRUE(reports(report.diagnostics, codes::not_a_source, {"rock.psd"}));

    const Catalog catalog = must(Catalog::open(out));
    const auto origin = [&](std::string_view name) {
        return must(must(catalog.inspect(must(catalog.find(name)))).assets.front().usage).origin;
    };
    EXPECT_EQ(origin("odd_normal.png"), "galley.toml:4");
    EXPECT_TRUE(origin("rock_normal.png").starts_with("guessed"));
}

TEST_F(Rules, TargetsDecideTextureFormatsAndShareTheRest) {
    art.write("a.glb", glb({.embedded_image = png(1)}));
    art.write("rock_normal.png", png(2));
    art.write("ui.png", png(3));
    art.write("sky.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x83");
    art.write("galley.toml", R"([[rule]]
        match = "ui.png"
        format = "rgba8"
        [[rule]]
        match = "*.glb"
        target = ["mobile", "web"]
        max_size = 4)");
    EXPECT_EQ(cook_now().encoded, 5);
    using enum ktx::Format;
    for (const auto& [target, color, normal, encoded] :
         {std::tuple{Target::mobile, astc_4x4_srgb, astc_4x4_unorm, 3}, {Target::web, etc1s_srgb, uastc_unorm, 2}}) {
        CookOptions chosen = options();
        chosen.target = target;
        EXPECT_EQ(must(cook(chosen)).encoded, encoded);
        const auto paint = std::get<ktx::Layout>(facts_of("a.glb#texture/Paint"));
        EXPECT_EQ(paint.format, color);
        EXPECT_EQ(paint.width, 4);
        EXPECT_EQ(std::get<ktx::Layout>(facts_of("rock_normal.png")).format, normal);
        EXPECT_EQ(std::get<ktx::Layout>(facts_of("sky.hdr")).format, e5b9g9r9_ufloat);
    }
    EXPECT_EQ(cook_now().encoded, 3);
    EXPECT_TRUE(equals_clean_cook());
}

TEST_F(Rules, LoweringALimitFailsWhatPassedAndRaisingOneCooksNothing) {
    art.write("big.png", png(1, 16));
    art.write("small.png", png(2));
    cook_now();
    art.write("galley.toml", "[limits]\nimage_side = 8");
    EXPECT_TRUE(reports(cook_now().diagnostics, galley::codes::image_too_large, {"big.png", "image_side"}));
    EXPECT_TRUE(equals_clean_cook());
    art.write("galley.toml", "[limits]\nimage_side = 100000");
    EXPECT_EQ(cook_now().encoded, 1);
}

TEST_F(Rules, BudgetsCountAllThatASourceUses) {
    art.write("props/a.glb", glb({.meshes = {"A", "B"}, .image_uri = "../wood.png"}));
    art.write("props/b.glb", glb());
    art.write("wood.png", png(1, 64));
    art.write("galley.toml", R"([[budget]]
        match = "props/"
        max_triangles = 3
        max_texture_size = 32
        max_bytes = "4 KiB"
        max_total_bytes = 5000)");
    cook_now();
    const BudgetReport report = must(check_budgets(must(Catalog::open(out))));
    EXPECT_EQ(report.checked, 2);
    EXPECT_EQ(report.overruns.size(), 4);
    EXPECT_TRUE(reports(report.overruns, codes::over_budget,
                        {"props/a.glb: 4 is over the max_triangles of 3 at galley.toml:1"}));
    EXPECT_TRUE(reports(report.overruns, codes::over_budget, {"props/a.glb: 64", "max_texture_size"}));
    EXPECT_TRUE(reports(report.overruns, codes::over_budget, {"props/a.glb", "max_bytes"}));
    EXPECT_TRUE(reports(report.overruns, codes::over_budget, {"galley.toml", "max_total_bytes"}));
}

}  // namespace
}  // namespace galley::cook
