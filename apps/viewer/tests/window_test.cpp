// The real program in a real window, with real input.
#include <csignal>

#include "desktop.hpp"
#include "galley/interchange/image_file.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/gltf_builder.hpp"

namespace galley::viewer {
namespace {

namespace fs = std::filesystem;
using testing::Desktop;
using testing::eventually;
using testing::must;
using testing::Rgba;

constexpr Rgba black{0, 0, 0, 255};
constexpr Rgba red{255, 0, 0, 255};
constexpr Rgba green{0, 255, 0, 255};
constexpr Rgba blue{0, 0, 255, 255};
constexpr Rgba panel{34, 36, 42, 255};
constexpr Rgba banner{122, 36, 36, 255};

// Places in a window of 800x450. None depends on the width of a letter, so any font will do.
constexpr glm::uvec2 middle{368, 220};
constexpr glm::uvec2 picture_corner{221, 54};
constexpr glm::uvec2 first_entity{14, 95};
constexpr glm::uvec2 empty_panel{100, 400};
constexpr const char* click_translation_x = "mousemove 645 159 click 1";

class Window : public ::testing::Test {
protected:
    void SetUp() override {
        if (const std::string missing = Desktop::missing_tools(); !missing.empty()) GTEST_SKIP() << missing;
        write_sign("art/Sign.gltf", "paint.png");
        paint("art/paint.png", red);
    }

    void write_sign(const std::string& name, const std::string& image) const {
        testing::GltfBuilder gltf;
        const auto material = gltf.add_material("Paint", gltf.add_texture(gltf.add_image(image)));
        gltf.add_node({{"mesh", gltf.add_mesh("Sign", testing::unit_quad(), material)}});
        folder.write(name, gltf.gltf());
    }

    void paint(const std::string& name, Rgba color) const {
        folder.write(name, testing::png_file(testing::solid_image(8, 8, color)));
    }

    void view(std::vector<std::string> arguments) {
        arguments.append_range(std::array{"--size=800x450", "--debug=albedo"});
        desktop = std::make_unique<Desktop>();
        desktop->view(folder.path(), arguments);
    }

    [[nodiscard]] ::testing::AssertionResult shows(glm::uvec2 place, Rgba color) const {
        const auto is_near = [&] {
            return std::ranges::equal(desktop->pixel(place), color, [](int a, int b) { return std::abs(a - b) <= 2; });
        };
        if (eventually(is_near)) return ::testing::AssertionSuccess();
        return ::testing::AssertionFailure()
               << ::testing::PrintToString(desktop->pixel(place)) << desktop->standard_error();
    }
    [[nodiscard]] bool hides(glm::uvec2 place, Rgba color) const {
        return eventually([&] { return desktop->pixel(place) != color; });
    }
    [[nodiscard]] bool is_titled(const std::string& title) const {
        return eventually([&] { return desktop->title() == title + " - Galley"; });
    }
    [[nodiscard]] bool has_said(std::string_view part) const {
        return eventually([&] { return desktop->standard_error().contains(part); });
    }

    [[nodiscard]] ktx::Image screenshot(const std::string& name) const {
        desktop->input("key F12");
        EXPECT_TRUE(eventually([&] { return fs::exists(folder / name) && !fs::is_empty(folder / name); }));
        Diagnostics none;
        return must(interchange::decode_image(must(read_file(folder / name)), {}, none));
    }

    testing::TempFolder folder;
    std::unique_ptr<Desktop> desktop;
};

TEST_F(Window, OrbitsSelectsEditsSavesAndLosesNoEdit) {
    folder.write("art/Yard.gscene",
                 R"({"version": 1, "entities": {"sign": {"name": "100%s%n ## sign", "Wobble": {"hz": 2},
        "MeshRenderer": {"mesh": {"$mesh": "Sign.gltf#mesh/Sign"}, "materials": [{"$material": "Sign.gltf#material/Paint"}]}}}})");
    view({"art"});
    ASSERT_TRUE(shows(middle, red));
    desktop->input("mousemove 240 300 mousedown 1 mousemove 710 300 mouseup 1");
    ASSERT_TRUE(shows(middle, black)) << "a quad has no back";
    desktop->input("mousemove 500 350 mousedown 1 mousemove 30 350 mouseup 1");
    ASSERT_TRUE(shows(middle, red));

    desktop->input("mousemove 368 220 click 1");
    ASSERT_TRUE(hides(first_entity, panel));
    desktop->input(click_translation_x);
    desktop->input("key 9 Return");
    ASSERT_TRUE(shows(middle, black));
    ASSERT_TRUE(is_titled("Yard.gscene*"));
    desktop->input("key ctrl+s");
    ASSERT_TRUE(is_titled("Yard.gscene"));
    const std::string saved = folder.read("art/Yard.gscene");
    EXPECT_TRUE(saved.contains(R"("translation": [9, 0, 0])") && saved.contains(R"("hz": 2)")) << saved;

    desktop->input("key ctrl+z");
    ASSERT_TRUE(shows(middle, red));
    desktop->close();
    ASSERT_TRUE(hides(empty_panel, panel)) << "it asks first";
    desktop->input("key Escape");
    ASSERT_TRUE(shows(empty_panel, panel));
    desktop->signal(SIGTERM);
    EXPECT_EQ(desktop->exit_status(), 0) << desktop->standard_error();
    EXPECT_EQ(folder.read("art/Yard.gscene"), saved);
    EXPECT_FALSE(folder.read("art/Yard-2.gscene").contains("translation"));
    EXPECT_TRUE(fs::is_empty(desktop->temporary()));
}

TEST_F(Window, LosesNoKeyTypedAheadAndNoEditWhenTheDisplayGoes) {
    write_sign("art/extra.gltf", "dye.png");
    paint("art/dye.png", blue);
    view({"art", "Sign.gltf"});
    ASSERT_TRUE(shows(middle, red));
    // While it is stopped, all the keys come to one frame. Without the first letter, they would find Sign.gltf first.
    const auto type_ahead = [&](const std::string& keys) {
        desktop->signal(SIGSTOP);
        desktop->input(keys);
        desktop->signal(SIGCONT);
    };
    type_ahead("key ctrl+f a period Return");
    ASSERT_TRUE(is_titled("extra.gltf") && shows(middle, blue));
    type_ahead("key ctrl+shift+s a r t slash b Return");
    ASSERT_TRUE(is_titled("b.gscene"));

    // An instance has one more line above its transform.
    type_ahead("mousemove 645 176 click 1 key 7 Tab period 0 0 0 2 5 Return");
    ASSERT_TRUE(is_titled("b.gscene*"));
    // Keys are taken in order, so once the panels have gone the number is whole.
    desktop->input("key h");
    ASSERT_TRUE(hides(empty_panel, panel));
    EXPECT_EQ(desktop->exit_status_without_display(), 1);
    EXPECT_TRUE(has_said("extra.gscene") && folder.read("art/extra.gscene").contains("[7, 0.00025, 0]"));
    EXPECT_TRUE(fs::is_empty(desktop->temporary()));
}

TEST_F(Window, SavesAModelOutsideAProjectAsASceneThatCooks) {
    write_sign("art/props/Post.gltf", "../paint.png");
    view({"art/props/Post.gltf"});
    ASSERT_TRUE(shows(middle, red));
    desktop->input("key ctrl+s Return");
    ASSERT_TRUE(is_titled("Post.gscene") && has_said("in no project"));
    const testing::Finished cooked = testing::run_galley({"cook", folder / "art", "-o", folder / "out", "--strict"});
    EXPECT_EQ(cooked.status, 0) << cooked.err;
}

TEST_F(Window, FollowsSavesSurvivesABrokenSourceAndTakesADrop) {
    view({"art/Sign.gltf"});
    ASSERT_TRUE(shows(middle, red));
    paint("art/paint.png", green);
    ASSERT_TRUE(shows(middle, green));

    folder.write("art/Sign.gltf", "{ half written");
    ASSERT_TRUE(shows(picture_corner, banner));
    EXPECT_TRUE(has_said("Sign.gltf") && shows(middle, green));
    write_sign("art/Sign.gltf", "paint.png");
    ASSERT_TRUE(shows(picture_corner, black));

    folder.write("Sign-screenshot.png", "precious");
    const ktx::Image small = screenshot("Sign-screenshot-2.png");
    EXPECT_GT(testing::texel_of(small, small.width / 2, small.height / 2)[1], 250);
    EXPECT_EQ(folder.read("Sign-screenshot.png"), "precious");
    desktop->resize({1000, 600});
    ASSERT_TRUE(shows({900, 550}, panel));
    EXPECT_EQ(screenshot("Sign-screenshot-3.png").height, small.height + 150);

    write_sign("other/Flag.gltf", "dye.png");
    paint("other/dye.png", blue);
    desktop->drop(folder / "other/Flag.gltf");
    ASSERT_TRUE(is_titled("Flag.gltf") && shows({462, 295}, blue));
    for (const char* tab : {"3", "4", "5"}) desktop->input(formatted("key {}", tab));
    ASSERT_TRUE(shows({462, 500}, panel));
    desktop->drop(folder / "art/paint.png");
    ASSERT_TRUE(shows({350, 340}, green) && shows({570, 340}, green)) << "the source beside the cooked texture";
    desktop->input("key ctrl+q");
    EXPECT_EQ(desktop->exit_status(), 0) << desktop->standard_error();
    EXPECT_EQ(std::distance(fs::directory_iterator(folder / "art"), {}), 2);
}

TEST_F(Window, ShowsABrokenShaderUntilItIsMended) {
    fs::copy(GALLEY_SHADERS, folder / "shaders");
    const std::string good = folder.read("shaders/tone_map.comp");
    view({"art/Sign.gltf", "--shaders", "shaders"});
    ASSERT_TRUE(shows(middle, red));
    folder.write("shaders/tone_map.comp", good + "nonsense;\n");
    ASSERT_TRUE(shows(picture_corner, banner));
    EXPECT_TRUE(has_said("tone_map.comp") && shows(middle, red));
    folder.write("shaders/tone_map.comp", good);
    ASSERT_TRUE(shows(picture_corner, black));
    desktop->close();
    EXPECT_EQ(desktop->exit_status(), 0) << desktop->standard_error();
}

TEST_F(Window, GrowsWithTheDesktopsScale) {
    desktop = std::make_unique<Desktop>(192);
    desktop->view(folder.path(), {"art/paint.png", "--size=400x200"});
    EXPECT_EQ(desktop->size(), glm::uvec2(800, 400));
    // The menu bar is 23 pixels high at a scale of 1.
    EXPECT_TRUE(shows({2, 50}, panel));
    EXPECT_NE(desktop->pixel({2, 42}), panel);
}

TEST(NoWindow, ItPointsToRender) {
    const testing::Finished finished =
        testing::run({"env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", testing::galley_program(), "view", "."});
    EXPECT_EQ(finished.status, 1);
    EXPECT_TRUE(finished.err.starts_with("error: there is no display") && finished.err.contains("galley render"))
        << finished.err;
}

}  // namespace
}  // namespace galley::viewer
