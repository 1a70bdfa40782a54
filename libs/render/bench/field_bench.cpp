// The field: objects 2 m apart on a ground plane, with 16 materials, a sun with four 2048 cascades, point lights,
// ambient occlusion, bloom, FXAA and tone mapping, at 1920x1080 from a moving camera. Each frame is waited for.
// A software device gets a hundredth of the objects in a small picture, which shows only that the benchmark works.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <numbers>
#include <numeric>
#include <random>

#include <glm/ext/quaternion_trigonometric.hpp>

#include "galley/animation/cook_clip.hpp"
#include "galley/animation/pose.hpp"
#include "galley/core/file.hpp"
#include "galley/geometry/cook_mesh.hpp"
#include "galley/geometry/shapes.hpp"
#include "galley/gpu/image.hpp"
#include "galley/interchange/image_file.hpp"
#include "galley/render/renderer.hpp"
#include "galley/testing/must.hpp"

namespace galley::render {
namespace {

using testing::must;
using Clock = std::chrono::steady_clock;

enum class Kind : std::uint8_t { cube, sphere, character };

struct Case {
    std::string_view name;
    Kind kind = Kind::cube;
    std::uint32_t objects = 10'000;
    /// One in this many moves every frame; zero for none.
    std::uint32_t moving_one_in = 0;
    /// Others move in each frame, in no order.
    bool movers_change = false;
    /// They are moved 256 to a call.
    bool moves_together = false;
    std::uint32_t lights = 256;
    /// By default, to the far corners of a field of 10,000.
    float shadow_distance_m = 170;
    double frame_target_ms = 0;
    double cpu_target_ms = 0;
};

format::Mesh cooked(const Primitive& primitive) {
    Diagnostics diagnostics;
    return must(format::Mesh::open(SharedBytes(must(geometry::cook_mesh(primitive, {}, diagnostics)))));
}

glm::vec3 grid_place(std::uint32_t index, std::uint32_t count, float spacing_m, float height_m) {
    const auto side = static_cast<std::uint32_t>(std::ceil(std::sqrt(count)));
    const glm::vec2 place = spacing_m * (glm::vec2(index % side, index / side) - static_cast<float>(side - 1) / 2);
    return {place.x, height_m, place.y};
}

glm::mat4 moved_to(const glm::vec3& place) {
    glm::mat4 transform(1.0f);
    transform[3] = {place, 1};
    return transform;
}

glm::vec3 hue(float turns) {
    const float angle = 2 * std::numbers::pi_v<float> * turns;
    return 0.45f + 0.4f * glm::vec3(std::cos(angle), std::cos(angle + 2.1f), std::cos(angle + 4.2f));
}

/// A figure of five limbs, with 60 joints and about 10,000 triangles, and a clip that waves every joint.
struct Character {
    static constexpr std::uint32_t limb_joints = 12;
    static constexpr float limb_m = 0.9f;

    Character() {
        for (const float lean_rad : {0.0f, 1.2f, -1.2f, 2.7f, -2.7f}) add_limb(lean_rad);
        const std::vector<glm::mat4> rest = world_matrices(nodes);
        KeyframeClip keys;
        for (std::uint32_t joint = 0; joint < nodes.size(); ++joint) {
            skin.joints.push_back(joint);
            skin.inverse_bind_matrices.push_back(glm::inverse(rest[joint]));
            keys.channels.push_back(wave(joint));
        }
        Diagnostics diagnostics;
        clip = must(format::Clip::open(SharedBytes(must(animation::cook_clip(keys, nodes, {}, {}, diagnostics)))));
    }

    void add_limb(float lean_rad) {
        const Transform root{.translation = {0, 0.3f, 0}, .rotation = glm::angleAxis(lean_rad, glm::vec3(0, 0, 1))};
        const auto first_joint = static_cast<std::uint32_t>(nodes.size());
        nodes.push_back({.transform = root});
        for (std::uint32_t joint = 1; joint < limb_joints; ++joint) {
            nodes.push_back(
                {.parent = first_joint + joint - 1, .transform = {.translation = {0, limb_m / limb_joints, 0}}});
        }
        const Primitive ball = geometry::uv_sphere(0.5f, 32, 32);
        const glm::vec3 stretch(0.28f, limb_m, 0.28f);
        for (const std::uint32_t index : ball.indices) {
            mesh.indices.push_back(index + static_cast<std::uint32_t>(mesh.positions.size()));
        }
        for (const glm::vec3& position : ball.positions) {
            mesh.positions.emplace_back(root.matrix() * glm::vec4((position + glm::vec3(0, 0.5f, 0)) * stretch, 1));
            mesh.normals.push_back(root.rotation * glm::normalize(position / stretch));
            const float along = std::clamp(position.y + 0.5f, 0.0f, 0.999f) * (limb_joints - 1);
            const auto joint = static_cast<std::uint16_t>(first_joint + static_cast<std::uint32_t>(along));
            mesh.joints.insert(mesh.joints.end(), {joint, static_cast<std::uint16_t>(joint + 1), 0, 0});
            mesh.weights.insert(mesh.weights.end(), {1 - glm::fract(along), glm::fract(along), 0, 0});
        }
    }

    [[nodiscard]] KeyframeChannel wave(std::uint32_t joint) const {
        KeyframeChannel channel{.node = joint, .property = AnimatedProperty::rotation};
        for (int key = 0; key <= 30; ++key) {
            const float time_s = static_cast<float>(key) / 30;
            const float angle =
                0.2f * std::sin(2 * std::numbers::pi_v<float> * time_s + 0.4f * static_cast<float>(joint));
            const glm::quat turn = nodes[joint].transform.rotation * glm::angleAxis(angle, glm::vec3(0.6f, 0, 0.8f));
            channel.times_s.push_back(time_s);
            channel.values.insert(channel.values.end(), {turn.x, turn.y, turn.z, turn.w});
        }
        return channel;
    }

    std::vector<Node> nodes;
    Skin skin;
    Primitive mesh{.influences = 4};
    format::Clip clip;
};

class Field {
public:
    Field(gpu::Device& device, const Case& scene) : world(must(World::create(device))), scene_(scene) {
        add_objects();
        if (scene.movers_change) std::ranges::shuffle(movers_, std::minstd_rand(scene.objects));
        const float side_m = 2 * std::sqrt(static_cast<float>(scene.objects)) + 8;
        must(world.add(Instance{.mesh = must(world.add(cooked(geometry::plane(side_m)))),
                                .material = must(world.add(
                                    Material{.parameters = {.base_color = {0.3f, 0.3f, 0.3f, 1}, .metallic = 0}}))}));
        std::ignore = world.add(PlacedLight{.light = {.kind = LightKind::directional, .intensity = 3},
                                            .direction = -Sky().toward_sun,
                                            .casts_shadow = true});
        for (std::uint32_t index = 0; index < scene.lights; ++index) {
            std::ignore = world.add(
                PlacedLight{.light = {.color = hue(0.37f * static_cast<float>(index)), .intensity = 6, .range_m = 6},
                            .position = grid_place(index, scene.lights, 6, 1.5f)});
        }
    }

    /// What a game would do in a frame.
    void advance(float time_s) {
        const glm::vec3 lift(0, 0.5f + 0.5f * std::sin(3 * time_s), 0);
        const std::size_t count = scene_.movers_change ? movers_.size() / scene_.moving_one_in : movers_.size();
        first_mover_ = first_mover_ + 2 * count <= movers_.size() ? first_mover_ + count : 0;
        for (const Mover& mover : std::span(movers_).subspan(first_mover_, count)) {
            if (!scene_.moves_together) {
                must(world.set_transform(mover.instance, moved_to(mover.place + lift)));
                continue;
            }
            placings_.emplace_back(mover.instance, moved_to(mover.place + lift));
            if (placings_.size() == 256) send_placings();
        }
        send_placings();
        for (float own_time_s = time_s; const PoseHandle handle : poses_) {
            must(animation::sample(rig_, character_.clip, own_time_s += 0.137f, animation::Wrap::loop, pose_));
            must(animation::world_pose(rig_, pose_.locals, joints_));
            must(animation::skinning_matrices(character_.skin.joints, character_.skin.inverse_bind_matrices, joints_,
                                              skinning_));
            must(world.replace(handle, Pose{.skinning_matrices = skinning_}));
        }
    }

    World world;

private:
    struct Mover {
        InstanceHandle instance;
        glm::vec3 place;
    };

    void send_placings() {
        must(world.set_transforms(placings_));
        placings_.clear();
    }

    void add_objects() {
        const std::array shapes{geometry::cube(), geometry::uv_sphere(), character_.mesh};
        const MeshHandle mesh = must(world.add(cooked(shapes[std::to_underlying(scene_.kind)])));
        std::array<MaterialHandle, 16> materials;
        for (float index = 0; MaterialHandle& material : materials) {
            material = must(world.add(Material{.parameters = {.base_color = {hue(index / 16), 1},
                                                              .metallic = std::fmod(index, 4.0f) == 0 ? 1.0f : 0.0f,
                                                              .roughness = 0.2f + 0.15f * std::fmod(index, 5.0f)}}));
            ++index;
        }
        for (std::uint32_t index = 0; index < scene_.objects; ++index) {
            const glm::vec3 place = grid_place(index, scene_.objects, 2, 0.5f);
            const PoseHandle pose =
                scene_.kind == Kind::character ? poses_.emplace_back(world.add(Pose{})) : PoseHandle{};
            const InstanceHandle instance = must(world.add(Instance{
                .mesh = mesh, .material = materials[index * 7 % 16], .transform = moved_to(place), .pose = pose}));
            if (scene_.movers_change || (scene_.moving_one_in != 0 && index % scene_.moving_one_in == 0)) {
                movers_.push_back({.instance = instance, .place = place});
            }
        }
    }

    Case scene_;
    Character character_;
    animation::Rig rig_ = must(animation::Rig::create(character_.nodes));
    animation::Pose pose_ = rig_.rest_pose();
    std::vector<glm::mat4> joints_ = world_matrices(character_.nodes);
    std::vector<glm::mat4> skinning_ = joints_;
    std::vector<Mover> movers_;
    std::vector<Placing> placings_;
    std::size_t first_mover_ = 0;
    std::vector<PoseHandle> poses_;
};

View view_at(float time_s) {
    const glm::vec3 eye = glm::angleAxis(0.1f * time_s, glm::vec3(0, 1, 0)) * glm::vec3(0, 6, 30);
    return {.eye = eye, .forward = -eye};
}

double percentile(std::vector<double> values, std::size_t percent) {
    std::ranges::sort(values);
    return values[values.size() * percent / 100];
}

double median(const std::vector<double>& values) {
    return percentile(values, 50);
}

double ms_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// The bytes of the picture that occlusion culling changes, for the camera and the shadows together.
double changed_by_culling(Renderer& renderer, World& world, Settings settings, glm::uvec2 size) {
    // Which phase finds an instance decides which rasteriser draws it, and the two may round differently.
    settings.compute_rasterizer = false;
    const ktx::Image culled = must(renderer.draw_picture(world, view_at(0), settings, size));
    settings.occlusion_culling = false;
    const ktx::Image whole = must(renderer.draw_picture(world, view_at(0), settings, size));
    return std::inner_product(culled.rgba.begin(), culled.rgba.end(), whole.rgba.begin(), 0.0, std::plus(),
                              std::not_equal_to());
}

void field(benchmark::State& state, Case scene) {
    const std::unique_ptr<gpu::Device> device = must(gpu::Device::create());
    const bool software = device->info().software;
    if (software) scene.objects /= 100;
    Field field(*device, scene);
    Renderer renderer(*device);
    const glm::uvec2 size = software ? glm::uvec2(320, 180) : glm::uvec2(1920, 1080);
    gpu::Image target = must(gpu::Image::create(*device, {.size = size, .usage = VK_IMAGE_USAGE_STORAGE_BIT}));
    const Settings settings{.shadows = {.distance_m = scene.shadow_distance_m}};

    std::map<std::string, std::vector<double>> samples;
    const int warm_up = software ? 1 : 60;
    for (int frame = -warm_up; frame < 2 * warm_up; ++frame) {
        const float time_s = static_cast<float>(frame) / 60;
        const Clock::time_point start = Clock::now();
        field.advance(time_s);
        const double changes_ms = ms_since(start);
        must(renderer.draw(field.world, view_at(time_s), settings, target));
        const double recorded_ms = ms_since(start);
        const gpu::Ticket ticket = must(device->submit());
        const double cpu_ms = ms_since(start);
        must(device->wait(ticket));
        if (frame < 0) continue;
        samples["frame_ms"].push_back(ms_since(start));
        samples["cpu_ms"].push_back(cpu_ms);
        samples["cpu_ms[changes]"].push_back(changes_ms);
        samples["cpu_ms[record]"].push_back(recorded_ms - changes_ms);
        samples["cpu_ms[submit]"].push_back(cpu_ms - recorded_ms);
        const Statistics& statistics = renderer.statistics();
        samples["casters[drawn]"].push_back(statistics.shadow_casters.drawn);
        samples["casters[hidden]"].push_back(statistics.shadow_casters.hidden);
        samples["casters[unneeded]"].push_back(statistics.shadow_casters.unneeded);
        for (const PassStatistics& pass : statistics.passes) {
            samples[formatted("gpu_ms[{}]", pass.name)].push_back(pass.gpu_ms);
            if (pass.indices > 0) {
                samples[formatted("triangles[{}]", pass.name)].push_back(static_cast<double>(pass.indices) / 3);
            }
        }
    }
    for ([[maybe_unused]] auto iteration : state) state.SetIterationTime(median(samples["frame_ms"]) / 1000);
    for (const auto& [name, values] : samples) state.counters[name] = median(values);
    state.counters["cpu_ms[95th percentile]"] = percentile(samples["cpu_ms"], 95);
    state.counters["frame_target_ms"] = scene.frame_target_ms;
    state.counters["cpu_target_ms"] = scene.cpu_target_ms;
    state.counters["instances_drawn"] = renderer.statistics().instances_drawn;

    const std::filesystem::path file = std::filesystem::temp_directory_path() / formatted("galley-{}.png", scene.name);
    must(write_file(
        file, must(interchange::write_png(must(renderer.draw_picture(field.world, view_at(0), settings, size))))));
    state.counters["changed_by_culling"] = changed_by_culling(renderer, field.world, settings, size);
    state.SetLabel(
        formatted("{}{}; picture in {}", device->info().name, software ? ", scaled down" : "", file.string()));
}

constexpr std::array cases{
    Case{.name = "cubes", .frame_target_ms = 6, .cpu_target_ms = 0.3},
    Case{.name = "spheres", .kind = Kind::sphere, .frame_target_ms = 8, .cpu_target_ms = 0.3},
    Case{.name = "million",
         .kind = Kind::sphere,
         .objects = 1'000'000,
         .moving_one_in = 100,
         .lights = 4096,
         .shadow_distance_m = 100,
         .frame_target_ms = 16,
         .cpu_target_ms = 1},
    Case{.name = "characters",
         .kind = Kind::character,
         .objects = 1000,
         .shadow_distance_m = 100,
         .frame_target_ms = 16,
         .cpu_target_ms = 4},
    Case{.name = "scattered",
         .kind = Kind::sphere,
         .objects = 1'000'000,
         .moving_one_in = 100,
         .movers_change = true,
         .lights = 4096,
         .shadow_distance_m = 100,
         .frame_target_ms = 16,
         .cpu_target_ms = 1},
    Case{.name = "together",
         .kind = Kind::sphere,
         .objects = 1'000'000,
         .moving_one_in = 100,
         .movers_change = true,
         .moves_together = true,
         .lights = 4096,
         .shadow_distance_m = 100,
         .frame_target_ms = 16,
         .cpu_target_ms = 1},
};

void once(benchmark::Benchmark* run) {
    run->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(field, cubes, cases[0])->Name("render/field/cubes")->Apply(once);
BENCHMARK_CAPTURE(field, spheres, cases[1])->Name("render/field/spheres")->Apply(once);
BENCHMARK_CAPTURE(field, million, cases[2])->Name("render/field/million")->Apply(once);
BENCHMARK_CAPTURE(field, characters, cases[3])->Name("render/field/characters")->Apply(once);
BENCHMARK_CAPTURE(field, scattered, cases[4])->Name("render/field/scattered")->Apply(once);
BENCHMARK_CAPTURE(field, together, cases[5])->Name("render/field/together")->Apply(once);

}  // namespace
}  // namespace galley::render
