#include <bit>
#include <numbers>

#include "galley/testing/fbx_file.hpp"
#include "model_fixture.hpp"

namespace galley::interchange {
namespace {

struct Key {
    double time_s = 0;
    float value = 0;
    /// FbxAnimCurveDef's.
    std::uint32_t flags = linear;
    /// Going out, and coming in to the next key.
    glm::vec2 slopes{0.0f};
    glm::ivec2 weights{3333};

    static constexpr std::uint32_t held = 0x2, held_at_next = 0x102, linear = 0x4, user = 0x408;
    static constexpr std::uint32_t weighted = 0x3000408, cardinal = 0x2108, no_overshoot = 0x6108;
};

/// As glTF plays a channel.
std::vector<float> value_at(const KeyframeChannel& channel, float time_s) {
    const std::vector<float>& times_s = channel.times_s;
    const std::size_t parts = channel.interpolation == Interpolation::cubic ? 3 : 1;
    const std::size_t width = channel.values.size() / times_s.size() / parts;
    const auto to =
        static_cast<std::size_t>(std::upper_bound(times_s.begin() + 1, times_s.end() - 1, time_s) - times_s.begin());
    const float span_s = times_s.at(to) - times_s[to - 1];
    const float t = (time_s - times_s[to - 1]) / span_s;
    std::vector<float> value(width);
    for (std::size_t i = 0; i < width; ++i) {
        const auto part = [&](std::size_t element) { return channel.values[element * width + i]; };
        value[i] = parts == 1 ? std::lerp(part(to - 1), part(to), t)
                              : std::lerp(part(3 * to - 2), part(3 * to + 1), t * t * (3 - 2 * t)) +
                                    span_s * t * (1 - t) * ((1 - t) * part(3 * to - 1) - t * part(3 * to));
    }
    return value;
}

/// Writes ASCII FBX. It starts with one triangle, whose corners are 100 units along X, Y and Z.
class Fbx : public ModelTest {
protected:
    static constexpr int triangle = 1;
    static constexpr int prop = 2;
    static constexpr std::int64_t ticks_per_second = 46'186'158'000;

    Fbx() {
        add("Geometry", "Triangle", "Mesh",
            "Vertices: *9 { a: 100,0,0,0,100,0,0,0,100 }\nPolygonVertexIndex: *3 { a: 0,1,-3 }");
        link(triangle, add_node("Prop", 0, "P: \"Loot\", \"KString\", \"\", \"U\", \"gold\"\n", "Mesh"));
    }

    static std::string vector(std::string_view name, const glm::vec3& value) {
        return formatted("P: \"{}\", \"Vector3D\", \"Vector\", \"\",{},{},{}\n", name, value.x, value.y, value.z);
    }

    int add(std::string_view kind, std::string_view name, std::string_view subtype, std::string_view body = {}) {
        objects += formatted("{0}: {1}, \"{0}::{2}\", \"{3}\" {{\n{4}\n}}\n", kind, ++last_id, name, subtype, body);
        return last_id;
    }

    void link(int child, int parent, std::string_view property = {}) {
        connections += property.empty() ? formatted("C: \"OO\",{},{}\n", child, parent)
                                        : formatted("C: \"OP\",{},{}, \"{}\"\n", child, parent, property);
    }

    int add_node(std::string_view name, int parent, std::string_view properties,
                 std::string_view subtype = "LimbNode") {
        const int node = add("Model", name, subtype, formatted("Version: 232\nProperties70: {{\n{}}}", properties));
        link(node, parent);
        return node;
    }

    int add_clip(std::string_view name, int start_s = 0, int stop_s = 2) {
        const int stack = add("AnimationStack", name, "",
                              formatted("Properties70: {{\nP: \"LocalStart\", \"KTime\", \"Time\", \"\",{}\nP: "
                                        "\"LocalStop\", \"KTime\", \"Time\", \"\",{}\n}}",
                                        ticks_per_second * start_s, ticks_per_second * stop_s));
        const int layer = add("AnimationLayer", "", "");
        link(layer, stack);
        return layer;
    }

    void animate(int layer, int target, std::string_view property, std::string_view component,
                 const std::vector<Key>& keys, std::string_view more = {}) {
        const int curves = add("AnimationCurveNode", "", "");
        link(curves, layer);
        link(curves, target, property);
        std::string body(more);
        const auto list = [&](std::string_view name, std::size_t each, auto text_of) {
            body += formatted("\n{}: *{} {{ a: ", name, each * keys.size());
            for (const Key& key : keys) body += formatted("{}{}", &key == keys.data() ? "" : ",", text_of(key));
            body += " }";
        };
        list("KeyTime", 1, [](const Key& key) { return std::llround(key.time_s * ticks_per_second); });
        list("KeyValueFloat", 1, [](const Key& key) { return key.value; });
        list("KeyAttrFlags", 1, [](const Key& key) { return key.flags; });
        list("KeyAttrRefCount", 1, [](const Key& /*key*/) { return 1; });
        list("KeyAttrDataFloat", 4, [](const Key& key) {
            return formatted("{},{},{},0", std::bit_cast<int>(key.slopes.x), std::bit_cast<int>(key.slopes.y),
                             key.weights.x | key.weights.y << 16);
        });
        link(add("AnimationCurve", "", "", body), curves, component);
    }

    /// From 0 at the start to `value` after `seconds`.
    void animate(int layer, int target, std::string_view property, std::string_view component, float value,
                 double seconds = 1) {
        animate(layer, target, property, component, {{}, {.time_s = seconds, .value = value}});
    }

    /// Where along X a curve in centimetres has the prop at each of these times.
    void expect_curve(const std::vector<Key>& keys, const std::vector<glm::vec2>& points, std::string_view more = {}) {
        animate(add_clip("Slide", 0, 4), prop, "Lcl Translation", "d|X", keys, more);
        const KeyframeChannel channel = must(load_fbx()).clips.back().channels.at(0);
        for (const glm::vec2& point : points) {
            EXPECT_NEAR(100 * value_at(channel, point.x)[0], point.y, 0.01) << point.x;
        }
        EXPECT_FALSE(reported(codes::model_approximated, ""));
    }

    void set(std::string_view name, int value) {
        settings += formatted("P: \"{}\", \"int\", \"Integer\", \"\",{}\n", name, value);
    }

    [[nodiscard]] std::string text() const {
        return formatted(
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}\n"
            "GlobalSettings: {{\nProperties70: {{\n{}}}\n}}\nObjects: {{\n{}}}\nConnections: {{\n{}}}\n",
            settings, objects, connections);
    }

    Result<SourceModel> load_fbx() {
        folder.write("model.fbx", text());
        return load("model.fbx");
    }

    std::string settings;
    std::string objects;
    std::string connections;
    int last_id = 0;
};

/// The model with its nodes where the last keys of its first clip put them.
SourceModel at_end_of_clip(SourceModel model) {
    for (const KeyframeChannel& channel : model.clips.at(0).channels) {
        Transform& transform = model.nodes[channel.node].transform;
        const std::vector<float> value = value_at(channel, channel.times_s.back());
        const auto end = value.end();
        if (channel.property == AnimatedProperty::translation) transform.translation = {end[-3], end[-2], end[-1]};
        if (channel.property == AnimatedProperty::scale) transform.scale = {end[-3], end[-2], end[-1]};
        if (channel.property == AnimatedProperty::rotation) {
            transform.rotation = glm::quat::wxyz(end[-1], end[-4], end[-3], end[-2]);
        }
    }
    return model;
}

TEST_F(Fbx, UnitsAndAxesAreConvertedInTheDataItself) {
    link(triangle,
         add_node("Tall", 0, vector("Lcl Translation", {0, 0, 200}) + vector("Lcl Scaling", {1, 1, 3}), "Mesh"));
    const SourceModel centimetres = must(load_fbx());
    EXPECT_TRUE(near(world_bounds(centimetres), {.min = {0, 0, 0}, .max = {1, 1, 5}}));
    EXPECT_EQ(centimetres.meshes.size(), 1);
    EXPECT_EQ(centimetres.nodes.at(0).extras, R"({"Loot":"gold"})");

    set("UpAxis", 2);
    set("FrontAxis", 1);
    settings += "P: \"UnitScaleFactor\", \"double\", \"Number\", \"\",2.54\n";
    const SourceModel left_handed = must(load_fbx());
    EXPECT_TRUE(near(face_direction(left_handed.meshes.at(0).primitives.at(0).geometry),
                     glm::vec3(std::numbers::inv_sqrt3_v<float>)));

    set("FrontAxisSign", -1);
    const SourceModel inches_z_up = must(load_fbx());
    EXPECT_TRUE(near(world_bounds(inches_z_up), {.min = {0, 0, -2.54}, .max = {2.54, 5 * 2.54, 0}}));
    EXPECT_TRUE(near(inches_z_up.nodes.at(1).transform.scale, {1, 3, 1}));
    EXPECT_TRUE(reported(codes::model_converted, "+Y up"));
}

TEST_F(Fbx, ASkinFollowsAJointWithAPreRotationThroughItsClip) {
    const int joint = add_node("Hip", 0, vector("Lcl Translation", {100, 0, 0}) + vector("PreRotation", {0, 0, 90}));
    const int skin = add("Deformer", "", "Skin");
    const int cluster =
        add("Deformer", "", "Cluster",
            "Indexes: *2 { a: 0,1 }\nWeights: *2 { a: 1,1 }\nTransform: *16 { a: 0,-1,0,0,1,0,0,0,0,0,1,0,0,100,0,1 }\n"
            "TransformLink: *16 { a: 0,1,0,0,-1,0,0,0,0,0,1,0,100,0,0,1 }");
    link(skin, triangle);
    link(cluster, skin);
    link(joint, cluster);
    animate(add_clip("Turn"), joint, "Lcl Rotation", "d|Z", 90, 2);

    const SourceModel model = must(load_fbx());
    ASSERT_EQ(model.nodes.size(), 2) << "Assimp's pivot nodes are merged";
    EXPECT_EQ(model.skins.at(0).joints, (std::vector<std::uint32_t>{1, 0})) << "the third corner stays with its mesh";
    EXPECT_TRUE(near(world_bounds(model), {.min = {0, 0, 0}, .max = {1, 1, 1}}));
    EXPECT_EQ(model.clips.at(0).name, "Turn");
    EXPECT_FLOAT_EQ(model.clips[0].channels.at(0).times_s.back(), 2);
    EXPECT_TRUE(near(world_bounds(at_end_of_clip(model)), {.min = {0, -1, 0}, .max = {1, 0, 1}}));
}

TEST_F(Fbx, ANodeTurnsAboutItsPivot) {
    const int door = add_node("Door", 0, vector("RotationPivot", {-300, 0, 0}), "Mesh");
    link(triangle, door);
    animate(add_clip("Open"), door, "Lcl Rotation", "d|Z", 90);
    EXPECT_TRUE(near(world_bounds(at_end_of_clip(must(load_fbx()))), {.min = {-4, 0, 0}, .max = {1, 4, 1}}));
}

TEST_F(Fbx, ATakeHoldsOnlyItsOwnPartOfTheTimeline) {
    animate(add_clip("Late", 1, 2), prop, "Lcl Rotation", "d|Z", 90, 2);
    const SourceModel model = must(load_fbx());
    const KeyframeChannel& turn = model.clips.at(0).channels.at(0);
    EXPECT_EQ(turn.times_s, (std::vector<float>{0, 1}));
    EXPECT_NEAR(turn.values.at(2), std::sin(std::numbers::pi / 8), 1e-5);
}

TEST_F(Fbx, BlendShapesWithKeysAtDifferentTimesShareOneChannel) {
    const int deformer = add("Deformer", "", "BlendShape");
    link(deformer, triangle);
    const int layer = add_clip("Talk");
    for (const int seconds : {1, 2}) {
        const int channel = add("Deformer", formatted("shape{}", seconds), "BlendShapeChannel");
        link(channel, deformer);
        link(
            add("Geometry", formatted("shape{}", seconds), "Shape", "Indexes: *1 { a: 1 }\nVertices: *3 { a: 0,50,0 }"),
            channel);
        animate(layer, channel, "DeformPercent", "d|DeformPercent", 100, seconds);
    }
    const SourceModel model = must(load_fbx());
    EXPECT_EQ(model.meshes.at(0).morph_target_names, (std::vector<std::string>{"shape1", "shape2"}));
    EXPECT_EQ(model.meshes[0].primitives.at(0).geometry.morph_targets[1].positions,
              (std::vector<glm::vec3>{{0, 0, 0}, {0, 0.5, 0}, {0, 0, 0}}));
    EXPECT_EQ(model.clips.at(0).channels.at(0).values, (std::vector<float>{0, 0, 1, 0.5, 1, 1}));
}

TEST_F(Fbx, BlendShapesRestAtTheirOwnWeightsInEitherForm) {
    for (const int version : {0, 7400, 7500}) {
        folder.write("face.fbx", testing::smiling_fbx(version));
        const SourceModel model = must(load("face.fbx"));
        for (const auto& [name, weight] : {std::pair("Head", 0.25f), std::pair("Teeth", 0.75f)}) {
            EXPECT_EQ(std::ranges::find(model.nodes, name, &Node::name)->morph_weights, std::vector{weight}) << version;
        }
        EXPECT_NEAR(value_at(model.clips.at(0).channels.at(0), 0.25f).at(0), 0.15625, 1e-5) << version;
    }
}

TEST_F(Fbx, AChannelPassesThroughItsInBetweenShapesWhileOthersRest) {
    const auto add_channel = [&](std::string_view body, std::initializer_list<std::string_view> shapes) {
        const int deformer = add("Deformer", "", "BlendShape");
        link(deformer, triangle);
        const int channel = add("Deformer", "Face", "BlendShapeChannel", body);
        link(channel, deformer);
        for (const std::string_view name : shapes) {
            link(add("Geometry", name, "Shape", "Indexes: *1 { a: 1 }\nVertices: *3 { a: 0,50,0 }"), channel);
        }
        return channel;
    };
    add_channel("Properties70: {\nP: \"DeformPercent\", \"Number\", \"\", \"A\",40\n}", {"Fat"});
    const int lid = add_channel("DeformPercent: 65\nFullWeights: *2 { a: 100,30 }", {"Shut", "Drowsy"});
    animate(add_clip("Blink"), lid, "DeformPercent", "d|DeformPercent", {{.value = -30}, {.time_s = 2, .value = 170}});
    const SourceModel model = must(load_fbx());
    EXPECT_EQ(model.meshes.at(0).morph_target_names.at(2), "Face.Drowsy");
    EXPECT_EQ(model.nodes.at(0).morph_weights, (std::vector{0.4f, 0.5f, 0.5f}));
    for (const auto& [time_s, shut, drowsy] : std::vector<std::array<float, 3>>{
             {0, 0, -1}, {0.3f, 0, 0}, {0.45f, 0, 0.5}, {0.6f, 0, 1}, {0.95f, 0.5, 0.5}, {1.3f, 1, 0}, {2, 2, -1}}) {
        const std::vector<float> weights = value_at(model.clips.at(0).channels.at(0), time_s);
        EXPECT_TRUE(near({weights.at(0), weights.at(1), weights.at(2)}, {0.4f, shut, drowsy}, 1e-4f)) << time_s;
    }
    EXPECT_FALSE(reported(codes::model_approximated, ""));
}

TEST_F(Fbx, AShapeWithNoListsCountsAsTheMeshAsItIs) {
    const int deformer = add("Deformer", "", "BlendShape");
    link(deformer, triangle);
    for (const int percent : {20, 75}) {
        const int channel = add("Deformer", "Face", "BlendShapeChannel", formatted("DeformPercent: {}", percent));
        link(channel, deformer);
        link(add("Geometry", "Empty", "Shape", "Version: 100"), channel);
        if (percent == 20) continue;
        link(add("Geometry", "Smile", "Shape", "Indexes: *1 { a: 1 }\nVertices: *3 { a: 0,50,0 }"), channel);
    }
    EXPECT_EQ(must(load_fbx()).nodes.at(0).morph_weights, std::vector{0.5f});
}

TEST_F(Fbx, TwoKeysAtOneTimeAreAJump) {
    expect_curve({{}, {.time_s = 1, .value = 40}, {.time_s = 1, .value = 80}, {.time_s = 2, .value = 100}},
                 {{0.5, 20}, {0.999, 39.96}, {1.001, 80.02}, {1.5, 90}});
}

TEST_F(Fbx, AFileThatAssimpOnceWroteKeepsItsClips) {
    const int pivot = add_node("Door_$AssimpFbx$_Translation", 0, "", "Null");
    const int door = add_node("Door", pivot, "", "Mesh");
    link(triangle, door);
    const int layer = add_clip("Open");
    animate(layer, pivot, "Lcl Translation", "d|X", -300);
    animate(layer, door, "Lcl Rotation", "d|Z", 90);
    EXPECT_TRUE(near(world_bounds(at_end_of_clip(must(load_fbx()))), {.min = {-4, 0, 0}, .max = {1, 1, 1}}));
}

TEST_F(Fbx, CurvesHaveTheShapesThatTheirKeysGive) {
    const auto keys_of = [](std::uint32_t flags) {
        return std::vector<Key>{
            {.flags = flags}, {.time_s = 1, .value = 80, .flags = flags}, {.time_s = 2, .value = 88, .flags = flags}};
    };
    expect_curve(keys_of(Key::held), {{0.999, 0}, {1, 80}, {1.5, 80}, {4, 88}});
    expect_curve(keys_of(Key::held_at_next), {{0, 0}, {0.001, 80}, {1, 80}, {1.001, 88}});
    expect_curve(keys_of(Key::user), {{0.25, 12.5}, {0.5, 40}, {1.5, 84}});
    // The middle of a span is above its chord by an eighth of the fall in slope: here from 80 to 44 to 8.
    expect_curve(keys_of(Key::cardinal), {{0.5, 44.5}, {1.5, 88.5}});
    // And here from 0 to 24 to 0.
    expect_curve(keys_of(Key::no_overshoot), {{0.5, 37}, {1.5, 87}});
    expect_curve({{.flags = Key::user, .slopes = {40, -40}}, {.time_s = 2, .flags = Key::user}}, {{1, 20}});
    // Halfway along a Bezier curve whose handles are at (4, 40) and (4, 80).
    expect_curve({{.flags = Key::weighted, .slopes = {10, 0}, .weights = {9999, 0}},
                  {.time_s = 4, .value = 80, .flags = Key::user}},
                 {{3.5, 55}});
}

TEST_F(Fbx, CurvesCarryOnPastTheirKeysAsTheFileSays) {
    const std::vector<Key> keys = {{.time_s = 1}, {.time_s = 2, .value = 8}};
    const auto both_ways = [](char type, int rounds = -1) {
        return formatted(
            "Pre-Extrapolation: {{\nType: {0}\nRepetition: {1}\n}}\nPost-Extrapolation: {{\nType: {0}\nRepetition: "
            "{1}\n}}",
            type, rounds);
    };
    expect_curve(keys, {{0.25, 2}, {2.25, 2}, {2.999, 7.992}, {3.001, 0.008}}, both_ways('R'));
    expect_curve(keys, {{0.25, 6}, {2.25, 6}, {3.25, 2}}, both_ways('M'));
    expect_curve(keys, {{0.25, -6}, {2.25, 10}, {3.5, 16}}, both_ways('A', 1));
    expect_curve(keys, {{0.25, -6}, {3.5, 20}}, both_ways('K'));
}

TEST_F(Fbx, AnEasedTurnOfManyRoundsFollowsItsAngleThroughAPreRotation) {
    const int wheel = add_node("Wheel", 0, vector("PreRotation", {0, 0, 90}));
    animate(add_clip("Spin"), wheel, "Lcl Rotation", "d|Z",
            {{.flags = Key::user}, {.time_s = 2, .value = 1440, .flags = Key::user}});
    animate(add_clip("Roll"), wheel, "Lcl Translation", "d|X",
            {{.flags = Key::user}, {.time_s = 2, .value = 100, .flags = Key::user}});
    const SourceModel model = must(load_fbx());
    EXPECT_EQ(model.nodes.size(), 2);
    EXPECT_NEAR(value_at(model.clips.at(1).channels.at(0), 0.5f).at(0), 0.15625, 1e-5);
    for (int step = 0; step <= 97; ++step) {
        const double t = step / 97.0;
        const double half_rad = glm::radians(90 + 1440 * t * t * (3 - 2 * t)) / 2;
        const std::vector<float> turn = value_at(model.clips[0].channels.at(0), static_cast<float>(2 * t));
        EXPECT_NEAR(std::remainder(std::atan2(turn.at(2), turn.at(3)) - half_rad, std::numbers::pi), 0, 3e-5) << t;
    }
}

TEST_F(Fbx, ASampledTakeKeepsItsFramesAndGoesTheShortWayBetweenThem) {
    const int layer = add_clip("Captured", 0, 0);
    animate(layer, prop, "Lcl Rotation", "d|Z",
            {{.value = 170, .flags = Key::cardinal}, {.time_s = 0.04, .value = -170, .flags = Key::cardinal}});
    animate(layer, prop, "Lcl Scaling", "d|X", std::vector<Key>());
    const KeyframeClip clip = must(load_fbx()).clips.at(0);
    ASSERT_EQ(clip.channels.size(), 1);
    EXPECT_EQ(clip.channels[0].times_s, (std::vector{0.0f, 0.04f}));
    EXPECT_NEAR(value_at(clip.channels[0], 0.02f).at(3), 0, 1e-6);
}

TEST_F(Fbx, LayersAddOrOverrideByTheirWeightsAndWhatIsLostIsReported) {
    const int base = add_clip("Mix");
    const auto add_layer = [&](std::string_view property, int value) {
        const int layer = add(
            "AnimationLayer", "", "",
            formatted(
                "Properties70: {{\nP: \"Weight\", \"Number\", \"\", \"A\",50\nP: \"{}\", \"enum\", \"\", \"\",{}\n}}",
                property, value));
        link(layer, base - 1);
        return layer;
    };
    animate(base, prop, "Lcl Translation", "d|X", 100);
    animate(add_layer("BlendMode", 0), prop, "Lcl Translation", "d|X", 40);
    animate(add_layer("BlendMode", 1), prop, "Lcl Translation", "d|X", 20);
    animate(add_layer("Mute", 1), prop, "Lcl Translation", "d|X", 999);
    animate(base, prop, "Visibility", "d|Visibility", 1);
    EXPECT_FLOAT_EQ(value_at(must(load_fbx()).clips.at(0).channels.at(0), 2).at(0), 0.7f);
    EXPECT_TRUE(reported(codes::model_dropped, "Visibility of \"Prop\""));
}

TEST_F(Fbx, NodesOfOneNameMoveApartAndAMirroredOneStaysMirrored) {
    const int second = add_node("Prop", 0, vector("Lcl Scaling", {1, -2, 1}), "Mesh");
    link(triangle, second);
    animate(add_clip("Turn"), second, "Lcl Rotation", "d|Z", 90);
    const SourceModel model = must(load_fbx());
    EXPECT_TRUE(near(world_bounds(model), {.min = {0, -2, 0}, .max = {1, 1, 1}}));
    EXPECT_TRUE(near(world_bounds(at_end_of_clip(model)), {.min = {0, 0, 0}, .max = {2, 1, 1}}));
}

TEST_F(Fbx, AJointThatIgnoresItsParentsScaleKeepsItsSize) {
    const int arm = add_node("Arm", 0, vector("Lcl Scaling", glm::vec3(2)));
    const std::string ignores = "P: \"InheritType\", \"enum\", \"\", \"\",2\n";
    link(triangle, add_node("Hand", arm, ignores + vector("Lcl Translation", {100, 0, 0}), "Mesh"));
    const int layer = add_clip("Grow");
    for (const char* const axis : {"d|X", "d|Y", "d|Z"}) {
        animate(layer, arm, "Lcl Scaling", axis, {{.value = 2}, {.time_s = 2, .value = 4}});
    }
    const SourceModel model = must(load_fbx());
    EXPECT_TRUE(near(world_bounds(model).max, {3, 1, 1}));
    EXPECT_TRUE(near(world_bounds(at_end_of_clip(model)).max, {5, 1, 1}));
}

TEST_F(Fbx, EmbeddedImagesLightsAndCamerasComeThrough) {
    objects.insert(objects.find("PolygonVertexIndex"),
                   "LayerElementMaterial: 0 {\nMappingInformationType: \"AllSame\"\nReferenceInformationType: "
                   "\"IndexToDirect\"\nMaterials: *1 { a: 0 }\n}\n"
                   "Layer: 0 {\nLayerElement: {\nType: \"LayerElementMaterial\"\nTypedIndex: 0\n}\n}\n");
    const int material = add("Material", "Caf\xe9", "", "ShadingModel: \"lambert\"\nProperties70: {\n}");
    const int texture = add("Texture", "", "", R"(RelativeFilename: "art\oak.png")");
    link(material, prop);
    link(texture, material, "DiffuseColor");
    link(add("Video", "", "Clip", "RelativeFilename: \"art\\oak.png\"\nContent: , \"aW1hZ2Uh\""), texture);
    link(add("NodeAttribute", "", "Light", "Properties70: {\nP: \"LightType\", \"enum\", \"\", \"\",1\n}"),
         add_node("Sun", 0, "", "Light"));
    link(add("NodeAttribute", "", "Camera", "Properties70: {\nP: \"FieldOfView\", \"FieldOfView\", \"\", \"A\",90\n}"),
         add_node("Eye", 0, "", "Camera"));

    const SourceModel model = must(load_fbx());
    EXPECT_EQ(model.materials.at(0).name, "Café");
    EXPECT_EQ(as_text(model.images.at(0).bytes), "image!");
    EXPECT_EQ(model.images[0].name, "oak");
    EXPECT_EQ(model.lights.at(0).light.kind, LightKind::directional);
    EXPECT_NEAR(model.cameras.at(0).camera.vertical_fov_rad, std::numbers::pi / 2, 1e-5);
    const auto facing = [&](std::uint32_t Node::* attachment) {
        return -glm::vec3(
            world_matrices(model).at(std::ranges::find(model.nodes, 0U, attachment) - model.nodes.begin())[2]);
    };
    EXPECT_TRUE(near(facing(&Node::light), {0, -1, 0}));
    EXPECT_TRUE(near(facing(&Node::camera), {1, 0, 0}));
}

TEST_F(Fbx, BrokenFilesAreRefusedEvenIfTheyCrashAssimp) {
    folder.write("cut.fbx", text().substr(0, text().size() / 2));
    EXPECT_TRUE(failed_with(load("cut.fbx"), codes::model_malformed));

    set("UpAxis", 7);
    EXPECT_TRUE(failed_with(load_fbx(), codes::model_malformed, "axes"));
    settings.clear();

    limits.model_bytes = 10;
    EXPECT_TRUE(failed_with(load_fbx(), codes::model_too_large, "model_bytes"));
    limits = {};

    link(prop, add_node("Child", prop, ""));
    EXPECT_TRUE(failed_with(load_fbx(), codes::model_malformed)) << "a cycle of nodes";
}

}  // namespace
}  // namespace galley::interchange
