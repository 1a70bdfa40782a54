// Draws an animated model with OpenGL, using Galley's asset server and none of its renderer. Cook again while it runs,
// and the model changes.
//
//     example_opengl COOKED_FOLDER_OR_PACK MODEL_NAME [CLIP_NAME]
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <optional>
#include <vector>

#include "galley/animation/pose.hpp"
#include "galley/runtime/server.hpp"
#include "painter.hpp"

using namespace galley;
using namespace std::chrono_literals;

namespace {

struct Arguments {
    std::string_view cooked;
    std::string_view model;
    /// Empty plays the first.
    std::string_view clip;
};

/// What is made once for each version of the model.
struct Actor {
    animation::Rig rig;
    std::vector<std::uint32_t> shown_nodes;
    std::optional<std::uint32_t> clip;
    animation::Pose pose;
    std::vector<glm::mat4> world;
    std::vector<glm::mat4> joints{};
};

Result<Actor> make_actor(const format::Model& model, std::string_view clip_name) {
    std::optional<std::uint32_t> clip = model.find_clip(clip_name);
    if (!clip && !clip_name.empty()) return fail("example.clip", "the model has no clip '{}'", clip_name);
    if (!clip && model.clip_count() > 0) clip = 0;
    GALLEY_TRY_ASSIGN(const animation::Rig rig, animation::Rig::create(model));
    return Actor{.rig = rig,
                 .shown_nodes = model.nodes_in(model.default_scene()),
                 .clip = clip,
                 .pose = rig.rest_pose(),
                 .world = std::vector<glm::mat4>(rig.node_count())};
}

Result<> draw_node(const Painter& painter, const runtime::Model& model, Actor& actor, std::uint32_t index) {
    const format::NodeView node = model.data.node(index);
    if (node.mesh == no_index) return {};
    Placement placement{.matrices = {&actor.world[index], 1},
                        .skinned = node.skin != no_index,
                        .morph_weights = actor.rig.morph_weights_of(index, actor.pose.morph_weights)};
    if (placement.skinned) {
        const format::SkinView skin = model.data.skin(node.skin);
        actor.joints.resize(skin.joints.size());
        GALLEY_TRY(animation::skinning_matrices(skin.joints, skin.inverse_bind_matrices, actor.world, actor.joints));
        placement.matrices = actor.joints;
    }
    if (node.instances.empty()) painter.draw(model.meshes[node.mesh], placement);
    for (const Transform& instance : node.instances) {
        const glm::mat4 matrix = actor.world[index] * instance.matrix();
        painter.draw(model.meshes[node.mesh], {.matrices = {&matrix, 1}, .morph_weights = placement.morph_weights});
    }
    return {};
}

/// Circles the subject slowly.
glm::mat4 camera_for(const Aabb& bounds, float aspect, float time_s) {
    const float radius_m = bounds.empty() ? 1 : glm::length(bounds.half_extent());
    const glm::vec3 target = bounds.empty() ? glm::vec3(0) : bounds.center();
    const glm::vec3 eye = target + 3 * radius_m * glm::vec3(std::sin(time_s / 5), 0.3f, std::cos(time_s / 5));
    return glm::perspective(0.7f, aspect, radius_m / 10, radius_m * 10) * glm::lookAt(eye, target, {0, 1, 0});
}

Result<> draw_frame(GLFWwindow* window, const Painter& painter, const runtime::Model& model, Actor& actor) {
    const auto time_s = static_cast<float>(glfwGetTime());
    if (actor.clip) {
        GALLEY_TRY(
            animation::sample(actor.rig, model.clips[*actor.clip]->data, time_s, animation::Wrap::loop, actor.pose));
    }
    GALLEY_TRY(animation::world_pose(actor.rig, actor.pose.locals, actor.world));

    int width = 0;
    int height = 0;
    glfwGetFramebufferSize(window, &width, &height);
    const float aspect = static_cast<float>(std::max(width, 1)) / static_cast<float>(std::max(height, 1));
    painter.begin_frame(camera_for(model.data.bounds(), aspect, time_s), width, height);
    for (const std::uint32_t node : actor.shown_nodes) GALLEY_TRY(draw_node(painter, model, actor, node));
    glfwSwapBuffers(window);
    return {};
}

void print_error(const Error& error) {
    std::fputs(formatted("{}: {}\n", error.code, error.message).c_str(), stderr);
}

Result<> play(GLFWwindow* window, const Arguments& arguments) {
    // In this order, the handle ends before the server, and the server before its uploader.
    Painter painter;
    GALLEY_TRY_ASSIGN(auto server, runtime::Server::open({.source = runtime::source_at(arguments.cooked),
                                                          .uploader = &painter,
                                                          .watch_interval = 50ms}));
    const auto model = server.load<runtime::Model>(arguments.model);
    GALLEY_TRY(server.wait(model));

    std::optional<Actor> actor;
    const runtime::Subscription subscription = server.subscribe([&](const runtime::Event& event) {
        if (event.error) print_error(*event.error);
        if (event.asset == model.weak()) actor.reset();
    });
    while (glfwWindowShouldClose(window) == GLFW_FALSE && glfwGetKey(window, GLFW_KEY_ESCAPE) != GLFW_PRESS) {
        glfwPollEvents();
        server.update();
        if (!actor) {
            GALLEY_TRY_ASSIGN(actor, make_actor(model->data, arguments.clip));
        }
        GALLEY_TRY(draw_frame(window, painter, *model.get(), *actor));
    }
    return {};
}

Result<> play_in_window(const Arguments& arguments) {
    GLFWwindow* window = nullptr;
    if (glfwInit() == GLFW_TRUE) {
        glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
        glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 5);
        glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
        glfwWindowHint(GLFW_SRGB_CAPABLE, GLFW_TRUE);
        window = glfwCreateWindow(960, 720, "Galley with OpenGL", nullptr, nullptr);
    }
    if (!window) {
        const char* reason = nullptr;
        glfwGetError(&reason);
        return fail("example.window", "cannot open a window with OpenGL 4.5: {}", reason ? reason : "no reason given");
    }
    glfwMakeContextCurrent(window);
    glfwSwapInterval(1);
    return play(window, arguments);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory throws
int main(int argc, char** argv) {
    if (argc != 3 && argc != 4) {
        std::fputs("usage: example_opengl COOKED_FOLDER_OR_PACK MODEL_NAME [CLIP_NAME]\n", stderr);
        return 2;
    }
    const Result<> played = play_in_window({.cooked = argv[1], .model = argv[2], .clip = argc == 4 ? argv[3] : ""});
    glfwTerminate();
    if (!played) print_error(played.error());
    return played ? 0 : 1;
}
