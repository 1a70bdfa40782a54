#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <new>
#include <numbers>

#include "characters.hpp"
#include "galley/animation/clip_rig.hpp"
#include "galley/animation/codes.hpp"
#include "galley/animation/decode_clip.hpp"
#include "galley/format/codes.hpp"
#include "galley/format/model.hpp"
#include "galley/testing/check.hpp"

namespace {
thread_local std::size_t allocations = 0;
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
    ++allocations;
    return std::malloc(size);
}
void* operator new(std::size_t size) {
    if (void* const memory = operator new(size, std::nothrow)) return memory;
    throw std::bad_alloc();
}
void operator delete(void* memory) noexcept {
    std::free(memory);
}
void operator delete(void* memory, std::size_t /*size*/) noexcept {
    std::free(memory);
}

namespace galley::animation {
namespace {

using namespace fixtures;
using enum AnimatedProperty;
using testing::failed_with;
using testing::must;
using testing::Random;

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

// Appendix C of the glTF specification, with none of the cooker's code.
std::vector<double> evaluate(const KeyframeChannel& channel, double time_s) {
    const bool cubic = channel.interpolation == Interpolation::cubic;
    const std::size_t count = channel.times_s.size();
    const std::size_t width = channel.values.size() / count / (cubic ? 3 : 1);
    const std::size_t after = std::ranges::upper_bound(channel.times_s, time_s) - channel.times_s.begin();
    const std::size_t a = std::max<std::size_t>(after, 1) - 1;
    const std::size_t b = channel.interpolation == Interpolation::step ? a : std::min(after, count - 1);
    const double length = double{channel.times_s[b]} - channel.times_s[a];
    const double t = a == b ? 0 : (time_s - channel.times_s[a]) / length;
    const auto at = [&](std::size_t key, std::size_t part, std::size_t i) -> double {
        return channel.values[(cubic ? 3 * key + part : key) * width + i];
    };
    if (channel.property == rotation && !cubic) {
        const auto key = [&](std::size_t k) {
            return glm::normalize(glm::dquat::wxyz(at(k, 1, 3), at(k, 1, 0), at(k, 1, 1), at(k, 1, 2)));
        };
        const glm::dquat q = glm::slerp(key(a), key(b), t);
        return {q.x, q.y, q.z, q.w};
    }
    std::vector<double> value(width);
    for (std::size_t i = 0; i < width; ++i) {
        value[i] = cubic ? (2 * t * t * t - 3 * t * t + 1) * at(a, 1, i) + (3 * t * t - 2 * t * t * t) * at(b, 1, i) +
                               length * ((t * t * t - 2 * t * t + t) * at(a, 2, i) + (t * t * t - t * t) * at(b, 0, i))
                         : std::lerp(at(a, 1, i), at(b, 1, i), t);
    }
    return value;
}

std::vector<Node> posed(std::vector<Node> nodes, const KeyframeClip& clip, float time_s) {
    for (const KeyframeChannel& channel : clip.channels) {
        const std::vector<double> v = evaluate(channel, time_s);
        Node& node = nodes[channel.node];
        if (channel.property == translation) node.transform.translation = {v[0], v[1], v[2]};
        if (channel.property == scale) node.transform.scale = {v[0], v[1], v[2]};
        if (channel.property == rotation) {
            node.transform.rotation = glm::normalize(glm::dquat::wxyz(v[3], v[0], v[1], v[2]));
        }
        if (channel.property == morph_weights) node.morph_weights.assign(v.begin(), v.end());
    }
    return nodes;
}

// In double: the fox is so large that a product of float matrices is itself off by a good part of the bound.
std::vector<glm::dmat4> exact_world(std::span<const Node> nodes) {
    std::vector<glm::dmat4> world;
    for (const Node& node : nodes) {
        glm::dmat4 local = glm::mat4_cast(glm::dquat(node.transform.rotation));
        for (int axis = 0; axis < 3; ++axis) local[axis] *= node.transform.scale[axis];
        local[3] = {node.transform.translation, 1};
        world.push_back(node.parent == no_index ? local : world[node.parent] * local);
    }
    return world;
}

// The furthest apart that source and clip put points at `radius` from the nodes, at random times in and around it.
float largest_error(const Cooked& cooked, const KeyframeClip& clip, const std::vector<Node>& nodes, float radius) {
    Random random(7);
    float largest = 0;
    std::vector<glm::mat4> got(nodes.size());
    for (int trial = 0; trial < 150; ++trial) {
        const float time_s = random.real(0, 1.05f * cooked.clip.duration_s());
        const std::vector<glm::mat4> wanted = world_matrices(posed(nodes, clip, time_s));
        must(world_pose(cooked.rig, cooked.at(time_s).locals, got));
        for (std::size_t node = 0; node < nodes.size(); ++node) {
            const glm::vec4 point(radius * glm::normalize(random_vector(random, 1)), 1);
            const float error = glm::distance(wanted[node] * point, got[node] * point);
            largest = error <= largest ? largest : error;
        }
    }
    return largest;
}

KeyframeChannel random_channel(Random& random, std::uint32_t node, AnimatedProperty property,
                               Interpolation interpolation, bool on_frames) {
    KeyframeChannel channel{.node = node, .property = property, .interpolation = interpolation};
    const std::uint32_t keys = 1 + random.below(on_frames ? 40 : 6);
    std::uint32_t frame = 0;
    glm::quat q = random_rotation(random);
    for (std::uint32_t key = 0; key < keys; ++key) {
        frame += 1 + random.below(6);
        channel.times_s.push_back((static_cast<float>(frame) + (on_frames ? 0 : random.real(0, 0.9f))) / 30);
        const bool cubic = interpolation == Interpolation::cubic;
        q = cubic ? glm::normalize(q + 0.3f * random_rotation(random)) : random_rotation(random);
        const glm::vec4 v(random_vector(random, 0.2f) + (property == scale ? 1.0f : 0.0f), 0);
        const glm::vec4 value = property == rotation ? glm::vec4(q.x, q.y, q.z, q.w) : v;
        const auto append = [&](const glm::vec4& part) {
            channel.values.append_range(std::span(&part.x, property == rotation ? 4 : 3));
        };
        if (cubic) append({random_vector(random, 1), 0.5f});
        append(value);
        if (cubic) append({random_vector(random, 1), -0.5f});
    }
    return channel;
}

KeyframeClip slide(Interpolation interpolation = Interpolation::linear) {
    return {
        .channels = {{.interpolation = interpolation, .times_s = {1, 2, 4}, .values = {0, 0, 0, 1, 0, 0, 5, 0, 0}}}};
}

Bytes copy_of(const format::Clip& clip) {
    return {clip.bytes().begin(), clip.bytes().end()};
}

TEST(CookClip, KeepsACharactersExtremitiesInsideTheBound) {
    const std::vector<Node> nodes = skeleton(30);
    const KeyframeClip clip = sway(nodes, 130, {translation, rotation, scale});
    const std::vector<NodeReach> reach(nodes.size(), {.radius = 0.3f});
    double last_ratio = 0;
    for (const float bound_m : {1e-4f, 1e-2f}) {
        const Cooked cooked = cook(clip, nodes, reach, {.error_m = bound_m});
        EXPECT_LE(cooked.clip.info().error_m, bound_m);
        const float error_m = largest_error(cooked, clip, nodes, 0.3f);
        EXPECT_LE(error_m, bound_m);
        EXPECT_GT(error_m, cooked.clip.info().error_m / 3);
        EXPECT_GT(cooked.ratio(), last_ratio + 2);
        EXPECT_TRUE(cooked.diagnostics.empty());
        last_ratio = cooked.ratio();
    }
}

TEST(CookClip, GivesTheSameBytesInWhateverOrderItsWorkIsDone) {
    const std::vector<Node> nodes = skeleton(8);
    const KeyframeClip clip = sway(nodes, 600, {translation, rotation});
    const auto backwards = [](std::size_t count, const std::function<void(std::size_t)>& work) {
        while (count > 0) work(--count);
    };
    Diagnostics diagnostics;
    EXPECT_EQ(testing::must(cook_clip(clip, testing::must(ClipRig::create(nodes, {})), {}, diagnostics, backwards)),
              testing::must(cook_clip(clip, nodes, {}, {}, diagnostics)));
}

TEST(CookClip, KeepsEveryInterpolationOnSharedOrSeparateTimes) {
    for (std::uint64_t seed = 0; seed < 24; ++seed) {
        Random random(seed);
        const std::vector<Node> nodes = skeleton(4);
        KeyframeClip clip;
        for (std::uint32_t node = 0; node < nodes.size(); ++node) {
            for (const AnimatedProperty property : {translation, rotation, scale}) {
                const auto interpolation = static_cast<Interpolation>(random.below(3));
                clip.channels.push_back(random_channel(random, node, property, interpolation, seed % 2 == 0));
            }
        }
        const Cooked cooked = cook(clip, nodes, std::vector(4, NodeReach{.radius = 1}));
        EXPECT_LE(largest_error(cooked, clip, nodes, 1), 1e-4f) << "seed " << seed;
        EXPECT_TRUE(cooked.diagnostics.empty());
    }
}

TEST(DecodeClip, PlaysAsTheCookedClipDoes) {
    const std::vector<Node> nodes = skeleton(4);
    for (std::uint64_t seed = 0; seed < 7; ++seed) {
        Random random(seed);
        // The first is long and smooth, so that its tracks have masks of several blocks.
        KeyframeClip clip = sway(nodes, 200, {translation, rotation, scale});
        for (KeyframeChannel& channel : seed == 0 ? std::span<KeyframeChannel>() : clip.channels) {
            const auto interpolation = static_cast<Interpolation>(random.below(3));
            channel = random_channel(random, channel.node, channel.property, interpolation, seed % 2 == 0);
        }
        const Cooked cooked = cook(clip, nodes, {}, {.error_m = 1e-3f});
        EXPECT_LE(largest_error(cooked, must(decode_clip(cooked.rig, cooked.clip)), nodes, 1), 1e-5f) << seed;
    }
}

TEST(DecodeClip, JoinsMorphWeightsThatMoveHoldAndRest) {
    std::vector<Node> nodes(2);
    nodes[0].morph_weights = {1};
    nodes[1].morph_weights = {0, 0, 0.5f, 0};
    for (const auto interpolation : {Interpolation::step, Interpolation::linear, Interpolation::cubic}) {
        KeyframeChannel channel{.node = 1, .property = morph_weights, .interpolation = interpolation};
        const std::size_t slopes = interpolation == Interpolation::cubic ? 4 : 0;
        for (int key = 0; key < 30; ++key) {
            const float time_s = channel.times_s.emplace_back(static_cast<float>(key) / 10);
            channel.values.insert(channel.values.end(), slopes, 0);
            channel.values.insert(channel.values.end(), {std::sin(time_s), 0.75f, 0.5f, key == 7 ? 1.0f : 0.0f});
            channel.values.insert(channel.values.end(), slopes, 0);
        }
        const Cooked cooked = cook({.channels = {channel}}, nodes);
        const KeyframeClip decoded = must(decode_clip(cooked.rig, cooked.clip));
        for (int step = 0; step < 100; ++step) {
            const float time_s = 0.031f * static_cast<float>(step);
            const std::vector<float> weights = posed(nodes, decoded, time_s)[1].morph_weights;
            ASSERT_EQ(weights.size(), 4);
            for (int i = 0; i < 4; ++i) EXPECT_NEAR(weights[i], cooked.at(time_s).morph_weights[1 + i], 1e-5f);
        }
    }
}

TEST(DecodeClip, KeepsTheLengthOfAClipThatMovesNothingAndRefusesAnotherRig) {
    const std::vector<Node> nodes(1);
    const Cooked cooked = cook({.channels = {{.times_s = {0, 0.5f}, .values = {0, 0, 0, 0, 0, 0}}}}, nodes);
    EXPECT_EQ(must(decode_clip(cooked.rig, cooked.clip)).channels.at(0).times_s.back(), 0.5f);
    EXPECT_TRUE(failed_with(decode_clip(must(Rig::create(skeleton(2))), cooked.clip), codes::animation_wrong_rig));
}

TEST(CookClip, MeasuresInTheModelsSpaceWhateverTheUnitsBelow) {
    std::vector<Node> nodes = skeleton(10);
    nodes[0].transform.scale = glm::vec3(30.0f);
    const KeyframeClip clip = sway(nodes, 40);
    const Cooked cooked = cook(clip, nodes, std::vector(10, NodeReach{.radius = 0.1f}), {.error_m = 1e-3f});
    EXPECT_LE(largest_error(cooked, clip, nodes, 0.1f), 1e-3f);
}

TEST(CookClip, KeepsHundredsOfNodesThatShareNoTimes) {
    Random random(8);
    const std::vector<Node> nodes(400);
    KeyframeClip clip;
    for (std::uint32_t node = 0; node < nodes.size(); ++node) {
        clip.channels.push_back(random_channel(random, node, translation, Interpolation::linear, false));
    }
    EXPECT_LE(largest_error(cook(clip, nodes), clip, nodes, 0.1f), 1e-4f);
}

TEST(CookClip, AHugeCharacterIsAsExactAsFloatsAllowAndGetsNoWarning) {
    std::vector<Node> nodes = skeleton(30);
    nodes[0].transform.scale = glm::vec3(1000.0f);
    const Cooked cooked = cook(sway(nodes, 30), nodes, std::vector(30, NodeReach{.radius = 0.1f}));
    EXPECT_LT(cooked.clip.info().error_m, 2e-3f);
    EXPECT_EQ(cooked.diagnostics.at(0).severity, Severity::note);
}

TEST(CookClip, KeepsMorphWeightsOfEachNode) {
    std::vector<Node> nodes(3);
    nodes[0].morph_weights = {0.5f, 0.25f};
    nodes[2].morph_weights.resize(70);
    Random random(3);
    for (const auto interpolation : {Interpolation::step, Interpolation::linear, Interpolation::cubic}) {
        KeyframeChannel channel{
            .node = 2, .property = morph_weights, .interpolation = interpolation, .times_s = {0, 1, 3}};
        channel.values.resize(nodes[2].morph_weights.size() * (interpolation == Interpolation::cubic ? 9 : 3));
        for (float& value : channel.values) value = random.real();
        const Cooked cooked = cook({.channels = {channel}}, nodes, std::vector(3, NodeReach{.morph_m = 2}));
        for (const float time_s : {0.0f, 0.4f, 1.0f, 2.2f, 3.0f}) {
            const Pose pose = cooked.at(time_s);
            EXPECT_TRUE(std::ranges::equal(cooked.rig.morph_weights_of(0, pose.morph_weights), nodes[0].morph_weights));
            const auto weights = cooked.rig.morph_weights_of(2, pose.morph_weights);
            const std::vector<double> wanted = evaluate(channel, time_s);
            ASSERT_EQ(weights.size(), 70);
            for (std::size_t i = 0; i < 70; ++i) ASSERT_NEAR(weights[i], wanted[i], 1e-4 / 2);
        }
    }
}

TEST(CookClip, RemovesWhatInterpolationOrTheRestPoseRestores) {
    std::vector<Node> nodes(2);
    KeyframeClip clip{
        .channels = {{.property = translation}, {.property = rotation}, {.property = scale}, {.node = 1}}};
    for (int frame = 0; frame < 1000; ++frame) {
        const float t = static_cast<float>(frame) / 1000;
        for (KeyframeChannel& channel : clip.channels) channel.times_s.push_back(t);
        clip.channels[0].values.append_range(std::array{3 * t, 0.0f, 0.0f});
        clip.channels[1].values.append_range(std::array{0.0f, std::sin(t), 0.0f, std::cos(t)});
        clip.channels[2].values.append_range(std::array{1.0f, 1 + 1e-7f * static_cast<float>(frame % 2), 1.0f});
        clip.channels[3].values.append_range(std::array{1.0f, 2.0f, 3.0f});
    }
    const Cooked cooked = cook(clip, nodes);
    EXPECT_EQ(cooked.clip.track_count(), 3);
    ASSERT_EQ(cooked.clip.timelines().size(), 1);
    EXPECT_EQ(cooked.clip.timelines()[0].times_s.size(), 2);
    EXPECT_EQ(cooked.clip.info().source_bytes, sizeof(float) * 1000 * 14);
    EXPECT_EQ(cooked.at(0.5f).locals[1].translation, glm::vec3(1, 2, 3));
    EXPECT_LE(largest_error(cooked, clip, nodes, 0.1f), 1e-4f);
}

TEST(CookClip, AWheelKeyedAtHalfTurnsKeepsTurningOneWay) {
    const std::vector<Node> nodes(1);
    const KeyframeClip clip{.channels = {{.property = rotation,
                                          .times_s = {0, 1, 2, 3},
                                          .values = {0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, -1, 0, 0, -1, 0}}}};
    const Cooked cooked = cook(clip, nodes);
    for (const float time_s : {0.3f, 0.5f, 1.5f, 1.9f, 2.5f}) {
        const glm::quat wanted = glm::angleAxis(time_s * std::numbers::pi_v<float>, glm::vec3(0, 0, 1));
        EXPECT_GT(std::abs(glm::dot(cooked.at(time_s).locals[0].rotation, wanted)), 0.99999f) << time_s;
    }
}

TEST(CookClip, ANodeHiddenByScaleIsExactlyHidden) {
    const KeyframeClip clip{.channels = {{.property = scale,
                                          .interpolation = Interpolation::step,
                                          .times_s = {0, 1, 2},
                                          .values = {1, 1, 1, 0, 0, 0, 1, 1, 1}}}};
    EXPECT_EQ(cook(clip, std::vector<Node>(1)).at(1.5f).locals[0].scale, glm::vec3(0.0f));
}

TEST(CookClip, SaysWhenFloatsAreCoarserThanTheBound) {
    const KeyframeClip clip{
        .channels = {{.times_s = {0, 1, 3}, .values = {0.1f, 0, 0, 77777.7f, 0, 0, 99999.9f, 0, 0}}}};
    const Cooked cooked = cook(clip, std::vector<Node>(1));
    ASSERT_EQ(cooked.diagnostics.size(), 1);
    EXPECT_EQ(cooked.diagnostics[0].code, codes::clip_above_bound);
    EXPECT_GT(cooked.clip.info().error_m, 1e-4f);
    EXPECT_LT(cooked.clip.info().error_m, 0.05f);
}

TEST(CookClip, RepairsOrRefusesBrokenChannels) {
    const std::vector<Node> nodes(1);
    const auto with = [&](auto change, const ClipSettings& settings = {}) {
        KeyframeClip clip = slide();
        change(clip.channels);
        Diagnostics diagnostics;
        return cook_clip(clip, nodes, {}, settings, diagnostics);
    };
    EXPECT_TRUE(failed_with(with([](auto& c) { c[0].node = 1; }), codes::clip_invalid, "channel 0: it moves node 1"));
    EXPECT_TRUE(failed_with(with([](auto& c) { c[0].times_s[1] = 1; }), codes::clip_invalid, "increase"));
    EXPECT_TRUE(failed_with(with([](auto& c) { c[0].times_s.clear(); }), codes::clip_invalid, "one key"));
    EXPECT_TRUE(failed_with(with([](auto& c) { c[0].values.pop_back(); }), codes::clip_invalid, "8 values"));
    EXPECT_TRUE(failed_with(with([](auto& c) { c[0].values[4] = not_a_number; }), codes::clip_invalid, "not finite"));
    EXPECT_TRUE(failed_with(with([](auto& c) { c.push_back(c[0]); }), codes::clip_invalid, "an earlier one"));
    EXPECT_TRUE(failed_with(with([](auto&) {}, {.error_m = 0}), codes::clip_settings));
    EXPECT_TRUE(with([](auto& c) { c.clear(); }));

    const Cooked zero = cook({.channels = {{.property = rotation, .times_s = {0}, .values = {0, 0, 0, 0}}}}, nodes);
    EXPECT_EQ(zero.diagnostics.at(0).code, codes::clip_rotation_repaired);
    EXPECT_EQ(zero.at(5, Wrap::loop).locals[0], Transform());
}

TEST(CookClip, TheBytesAreTheSameOnEveryMachine) {
    Random random(5);
    const std::vector<Node> nodes = skeleton(3);
    KeyframeClip clip;
    for (std::uint32_t node = 0; node < 3; ++node) {
        for (const AnimatedProperty property : {translation, rotation}) {
            clip.channels.push_back(random_channel(random, node, property, static_cast<Interpolation>(node), true));
        }
    }
    EXPECT_EQ(to_string(hash_bytes(cook(clip, nodes).clip.bytes())), "a111a0daf43e49a0dc48a433669ab7ba");
}

TEST(CookClip, KeepsEveryVertexOfTheCorpusCharactersInsideTheBound) {
    GALLEY_SKIP_WITHOUT_CORPUS();
    Random random(6);
    for (const std::string_view file : character_files) {
        const auto [model, reach] = Character(file);
        const Skin& skin = model.skins.at(0);
        const Primitive& mesh = model.meshes[0].primitives[0].geometry;
        for (const KeyframeClip& clip : model.clips) {
            const Cooked cooked = cook(clip, model.nodes, reach);
            EXPECT_TRUE(cooked.diagnostics.empty());
            for (int trial = 0; trial < 20; ++trial) {
                const float time_s = random.real(0, cooked.clip.duration_s());
                std::vector<Node> nodes = model.nodes;
                const Pose pose = cooked.at(time_s);
                for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i].transform = pose.locals[i];
                const auto got = exact_world(nodes);
                const auto wanted = exact_world(posed(model.nodes, clip, time_s));
                for (int probe = 0; probe < 50; ++probe) {
                    const std::size_t vertex = random.below(mesh.positions.size());
                    glm::dvec4 error(0.0);
                    for (std::size_t i = vertex * mesh.influences; i < (vertex + 1) * mesh.influences; ++i) {
                        const std::uint32_t node = skin.joints[mesh.joints[i]];
                        const glm::dvec4 bound =
                            skin.inverse_bind_matrices[mesh.joints[i]] * glm::vec4(mesh.positions[vertex], 1);
                        error += double{mesh.weights[i]} * (got[node] * bound - wanted[node] * bound);
                    }
                    ASSERT_LE(glm::length(error), 1e-4) << file << ", " << clip.name << " at " << time_s;
                }
            }
        }
    }
}

TEST(CookClip, TheCorpusCharactersThatAreInMetresTakeAnEighthOfTheirFloats) {
    GALLEY_SKIP_WITHOUT_CORPUS();
    for (const std::string_view file : std::span(character_files).subspan(1)) {
        const auto [model, reach] = Character(file);
        std::uint64_t source_bytes = 0;
        std::uint64_t cooked_bytes = 0;
        for (const KeyframeClip& clip : model.clips) {
            const Cooked cooked = cook(clip, model.nodes, reach);
            source_bytes += cooked.clip.info().source_bytes;
            cooked_bytes += cooked.clip.bytes().size();
        }
        EXPECT_GE(source_bytes, 8 * cooked_bytes) << file;
    }
}

TEST(Reach, CoversRigidInstancedSkinnedAndMorphedGeometry) {
    const Primitive primitive{
        .positions = {{3, 0, 0}, {0, 1, 0}},
        .influences = 4,
        .joints = {0, 1, 9, 9, 1, 0, 0, 0},
        .weights = {1, 0, 0, 0, 1, 0, 0, 0},
        .morph_targets = {{.positions = {{0, 0, 0}, {0, 0.25f, 0}}}, {.positions = {{0, 0, 0}, {0.25f, 0, 0}}}}};
    const std::vector<Node> nodes = {{.transform = {.scale = glm::vec3(2.0f)}, .mesh = 0},
                                     {.mesh = 0, .instances = {{.translation = {0, 0, 10}}}},
                                     {.mesh = 0, .skin = 0},
                                     {},
                                     {.mesh = 7}};
    const std::vector<Skin> skins = {
        {.joints = {3, 4}, .inverse_bind_matrices = {Transform{.translation = {-2, 0, 0}}.matrix(), glm::mat4(1.0f)}}};
    const std::vector<std::vector<const Primitive*>> meshes = {{&primitive}};
    const std::vector<NodeReach> wanted = {{.radius = 3, .morph_m = 1},
                                           {.radius = 13, .morph_m = 0.5f},
                                           {.morph_m = 0.5f},
                                           {.radius = 1},
                                           {.radius = 1.5f}};
    EXPECT_EQ(measure_reach(nodes, skins, meshes), wanted);
}

TEST(Sample, ClampsOrLoopsAnyTime) {
    const Cooked cooked = cook(slide(), std::vector<Node>(1));
    const auto x = [&](float time_s, Wrap wrap) { return cooked.at(time_s, wrap).locals[0].translation.x; };
    EXPECT_EQ(cooked.clip.duration_s(), 4);
    EXPECT_NEAR(x(3, Wrap::clamp), 3, 1e-4);
    EXPECT_NEAR(x(9, Wrap::clamp), 5, 1e-4);
    EXPECT_NEAR(x(-1, Wrap::clamp), 0, 1e-4);
    EXPECT_NEAR(x(4003, Wrap::loop), 3, 1e-4);
    EXPECT_NEAR(x(-1, Wrap::loop), 3, 1e-4);
    EXPECT_NEAR(x(4, Wrap::loop), 0, 1e-4);
    EXPECT_NEAR(x(std::numeric_limits<float>::infinity(), Wrap::loop), 0, 1e-4);
    EXPECT_NEAR(x(not_a_number, Wrap::clamp), 0, 1e-4);
}

TEST(Sample, AStepChangesExactlyAtItsKey) {
    const Cooked cooked = cook(slide(Interpolation::step), std::vector<Node>(1));
    const auto x = [&](float time_s) { return cooked.at(time_s).locals[0].translation.x; };
    EXPECT_NEAR(x(std::nextafter(2.0f, 0.0f)), 0, 1e-4);
    EXPECT_NEAR(x(2), 1, 1e-4);
    EXPECT_NEAR(x(std::nextafter(4.0f, 0.0f)), 1, 1e-4);
    EXPECT_NEAR(x(4), 5, 1e-4);
}

TEST(Sample, RefusesAnotherModelOrAPoseOfTheWrongSize) {
    std::vector<Node> nodes = skeleton(8);
    const Cooked cooked = cook(sway(nodes, 5), nodes);
    Pose pose = cooked.rig.rest_pose();
    nodes[7].parent = 0;
    EXPECT_TRUE(
        failed_with(sample(must(Rig::create(nodes)), cooked.clip, 0.1f, Wrap::loop, pose), codes::animation_wrong_rig));
    EXPECT_EQ(pose.locals, cooked.rig.rest_pose().locals);
    pose.locals.pop_back();
    EXPECT_TRUE(
        failed_with(sample(cooked.rig, cooked.clip, 0, Wrap::loop, pose), codes::animation_wrong_size, "7 local"));
    nodes[3].parent = 3;
    EXPECT_TRUE(failed_with(Rig::create(nodes), codes::animation_bad_hierarchy, "node 3"));
}

TEST(Sample, PlaysOnTheRigOfTheCookedModel) {
    std::vector<Node> nodes = skeleton(8);
    const Cooked cooked = cook(sway(nodes, 5), nodes);
    const auto model = must(format::Model::open(SharedBytes(must(format::write_model({.nodes = nodes})))));
    Pose pose = cooked.rig.rest_pose();
    must(sample(must(Rig::create(model)), cooked.clip, 0.1f, Wrap::clamp, pose));
    EXPECT_EQ(pose.locals, cooked.at(0.1f).locals);
}

TEST(ClipFile, EveryTruncationIsRefusedAndWhateverOpensAfterDamageIsSafeToSample) {
    Random random(4);
    const std::vector<Node> nodes = skeleton(3);
    KeyframeClip clip = sway(nodes, 70);
    clip.channels.push_back(random_channel(random, 1, scale, Interpolation::cubic, true));
    const Cooked cooked = cook(clip, nodes, {}, {.error_m = 0.01f});
    ASSERT_FALSE(cooked.clip.keys_before_blocks().empty());
    const Bytes intact = copy_of(cooked.clip);
    const auto open = [](Bytes bytes) { return format::Clip::open(SharedBytes(std::move(bytes))); };

    for (std::size_t size = 0; size < intact.size(); ++size) {
        ASSERT_TRUE(failed_with(open({intact.data(), intact.data() + size}), codes::format_damaged)) << size;
    }
    Bytes longer = intact;
    longer.emplace_back();
    EXPECT_TRUE(failed_with(open(longer), codes::format_damaged, "follow"));

    Pose pose = cooked.rig.rest_pose();
    std::size_t refused = 0;
    for (std::size_t bit = 0; bit < 8 * intact.size(); ++bit) {
        Bytes bytes = intact;
        bytes[bit / 8] ^= std::byte{1} << (bit % 8);
        const Result<format::Clip> damaged = open(std::move(bytes));
        for (const float time_s : {0.0f, 1.0f, 99.0f}) {
            refused += damaged && sample(cooked.rig, *damaged, time_s, Wrap::clamp, pose) ? 0 : 1;
        }
    }
    EXPECT_GT(refused, 3 * intact.size());
}

TEST(Blend, WeighsLayersByNodeAndTakesTheShortWayRound) {
    std::vector<Node> nodes(3);
    nodes[0].morph_weights = {0};
    nodes[2] = {.transform = {.translation = {7, 7, 7}}, .morph_weights = {0.5f}};
    const Rig rig = must(Rig::create(nodes));
    Pose a{.locals = std::vector<Transform>(3), .morph_weights = {0, 0}};
    const glm::quat quarter = glm::angleAxis(std::numbers::pi_v<float> / 2, glm::vec3(0, 1, 0));
    const Pose b{
        .locals = std::vector(3, Transform{.translation = {4, 0, 0}, .rotation = -quarter, .scale = glm::vec3(3.0f)}),
        .morph_weights = {1, 1}};
    const std::array first = {1.0f, 3.0f, 0.0f};
    const std::array second = {1.0f, 1.0f, 0.0f};
    const std::array<BlendLayer, 3> layers = {{{.pose = a, .weight = 2, .node_weights = first},
                                               {.pose = b, .weight = 2, .node_weights = second},
                                               {.pose = b, .weight = -1}}};
    must(blend(rig, layers, a));

    EXPECT_EQ(a.locals[0].translation, glm::vec3(2, 0, 0));
    EXPECT_EQ(a.locals[0].scale, glm::vec3(2.0f));
    EXPECT_NEAR(glm::angle(a.locals[0].rotation), std::numbers::pi / 4, 1e-5);
    EXPECT_EQ(a.locals[1].translation, glm::vec3(1, 0, 0));
    EXPECT_EQ(a.locals[2], nodes[2].transform);
    EXPECT_EQ(a.morph_weights, (std::vector{0.5f, 0.5f}));
    EXPECT_TRUE(failed_with(blend(rig, std::array{BlendLayer{}}, a), codes::animation_wrong_size));
}

TEST(Jobs, AllocateNothing) {
    const std::vector<Node> nodes = skeleton(100);
    const Cooked cooked = cook(sway(nodes, 10, {translation, rotation}), nodes);
    Pose pose = cooked.rig.rest_pose();
    const std::array<BlendLayer, 2> layers = {{{.pose = pose}, {.pose = cooked.rig.rest_pose()}}};
    std::vector<glm::mat4> world(nodes.size());
    std::array<glm::mat4, 1> matrices{};

    const std::size_t before = allocations;
    ASSERT_GT(before, 0);
    const bool done = sample(cooked.rig, cooked.clip, 7.1f, Wrap::loop, pose) && blend(cooked.rig, layers, pose) &&
                      world_pose(cooked.rig, pose.locals, world) &&
                      skinning_matrices(std::array{99u}, std::array{glm::mat4(1.0f)}, world, matrices);
    EXPECT_EQ(allocations, before);
    EXPECT_TRUE(done);
}

TEST(WorldPose, AgreesWithPlainMatrixProductsForAnyCount) {
    for (const std::uint32_t count : {0, 1, 4, 7, 61}) {
        Random random(count);
        std::vector<Node> nodes = skeleton(count);
        for (Node& node : nodes) node.transform.scale = random_vector(random, 1.2f);
        const Rig rig = must(Rig::create(nodes));
        const glm::mat4 root = Transform{.translation = {1, 2, 3}, .rotation = random_rotation(random)}.matrix();
        std::vector<glm::mat4> world(count);
        must(world_pose(rig, rig.rest_pose().locals, world, root));

        Skin skin;
        for (std::uint32_t joint = 0; joint < count; ++joint) {
            skin.joints.push_back(count - 1 - joint);
            skin.inverse_bind_matrices.push_back(nodes[joint].transform.matrix());
        }
        std::vector<glm::mat4> matrices(count);
        must(skinning_matrices(skin.joints, skin.inverse_bind_matrices, world, matrices));
        const std::vector<glm::mat4> plain = world_matrices(nodes);
        for (std::uint32_t joint = 0; joint < count; ++joint) {
            const glm::mat4 wanted = root * plain[skin.joints[joint]] * skin.inverse_bind_matrices[joint];
            for (int i = 0; i < 4; ++i) EXPECT_LT(glm::distance(matrices[joint][i], wanted[i]), 1e-5f);
        }
        if (count == 0) continue;
        world.pop_back();
        EXPECT_TRUE(failed_with(world_pose(rig, rig.rest_pose().locals, world), codes::animation_wrong_size));
        EXPECT_TRUE(failed_with(skinning_matrices(skin.joints, skin.inverse_bind_matrices, world, matrices),
                                codes::animation_wrong_size));
    }
}

}  // namespace
}  // namespace galley::animation
