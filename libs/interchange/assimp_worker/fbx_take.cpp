#include "fbx_take.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace galley::interchange::classic {
namespace {

using Layer = FbxTrack::Layer;

glm::dvec3 value_of(const Layer& layer, double time_s, glm::dvec3 otherwise) {
    for (int i = 0; i < 3; ++i) {
        const std::optional<FbxCurve>& curve = layer.curves[i];
        otherwise[i] = curve ? curve->at(time_s) : layer.values[i].value_or(otherwise[i]);
    }
    return otherwise;
}

double weight_of(const Layer& layer, double time_s) {
    return std::clamp((layer.weight_curve ? layer.weight_curve->at(time_s) : layer.weight) / 100, 0.0, 1.0);
}

/// A mirrored axis stays so.
glm::dvec3 raised(const glm::dvec3& scale, double power) {
    if (power == 0 || power == 1) return power == 0 ? glm::dvec3(1.0) : scale;
    return glm::sign(scale) * glm::pow(glm::abs(scale), glm::dvec3(power));
}

/// A curve node's channels are d|X, d|Y and d|Z, or one that is named after its property.
std::size_t component_of(std::string_view channel) {
    if (channel == "d|Y") return 1;
    return channel == "d|Z" ? 2 : 0;
}

/// Into a layer that has no curves yet. Returns whether there were any.
Result<bool> read_curves(const FbxObject& curve_node, const FbxFile& file, Layer& layer) {
    for (const FbxRecord& entry : (*curve_node.record)["Properties70"].children) {
        if (entry.text().starts_with("d|")) {
            layer.values[component_of(entry.text())] = entry.number(FbxRecord::first_property_value);
        }
    }
    bool any = false;
    for (const auto& [object, channel] : curve_node.inputs) {
        std::optional<FbxCurve>& slot = layer.curves[component_of(channel)];
        if (object->record->name != "AnimationCurve" || slot) continue;
        GALLEY_TRY_ASSIGN(FbxCurve curve, FbxCurve::read(*object->record, file));
        if (curve.empty()) continue;
        slot = std::move(curve);
        any = true;
    }
    return any;
}

/// How a layer is blended, with no values yet.
Result<Layer> read_blending(const FbxObject& layer, const FbxFile& file) {
    Layer blending{.weight = layer.number("Weight", 100),
                   .adds = layer.number("BlendMode") == 0,
                   .composes_rotations = layer.number("RotationAccumulationMode") == 0,
                   .multiplies_scales = layer.number("ScaleAccumulationMode") == 0};
    const auto weights = std::ranges::find(layer.inputs, "Weight", &FbxObject::Link::property);
    if (weights == layer.inputs.end()) return blending;
    Layer of_weight;
    GALLEY_TRY(read_curves(*weights->object, file, of_weight));
    blending.weight_curve = std::move(of_weight.curves[0]);
    return blending;
}

/// The first layer holds whole values, whatever it says. One that is alone needs a curve to move anything.
Result<> add_layer(const FbxObject& layer, std::span<const FbxObject* const> all, const FbxFile& file, FbxTake& take) {
    const bool is_first = &layer == all.front();
    GALLEY_TRY_ASSIGN(const Layer blending, is_first ? Layer() : read_blending(layer, file));
    for (const FbxObject* const curve_node : layer.inputs_of("AnimationCurveNode")) {
        Layer given = blending;
        GALLEY_TRY_ASSIGN(const bool has_curves, read_curves(*curve_node, file, given));
        if (all.size() == 1 && !has_curves) continue;
        for (const auto& [object, property] : curve_node->outputs) {
            if (property.empty() || object->record->name == "AnimationLayer") continue;
            const auto [track, is_new] = take.tracks.try_emplace({.object = object, .property = property});
            if (is_new) take.targets.push_back(track->first);
            track->second.add(given);
        }
    }
    return {};
}

/// For a take that does not say how long it is.
void span_all_keys(FbxTake& take) {
    std::vector<double> ends_s;
    for (const auto& [target, track] : take.tracks) {
        for (const FbxCurve* const curve : track.curves()) {
            ends_s.insert(ends_s.end(), {curve->start_s(), curve->end_s()});
        }
    }
    take.start_s = ends_s.empty() ? 0 : std::ranges::min(ends_s);
    take.stop_s = ends_s.empty() ? 0 : std::ranges::max(ends_s);
}

}  // namespace

glm::dquat euler_rotation(const glm::dvec3& degrees, int order) {
    // The axis that is turned about first comes first.
    constexpr std::array<std::string_view, 6> orders = {"xyz", "xzy", "yzx", "yxz", "zxy", "zyx"};
    auto rotation = glm::identity<glm::dquat>();
    for (const char letter : orders[order > 0 && order < 6 ? order : 0]) {
        glm::dvec3 axis(0.0);
        axis[letter - 'x'] = 1;
        rotation = glm::angleAxis(glm::radians(degrees[letter - 'x']), axis) * rotation;
    }
    return rotation;
}

std::vector<const FbxCurve*> FbxTrack::curves() const {
    std::vector<const FbxCurve*> all;
    for (const Layer& layer : layers_) {
        for (const std::optional<FbxCurve>& curve : layer.curves) {
            if (curve) all.push_back(&*curve);
        }
        if (const std::optional<FbxCurve>& weights = layer.weight_curve) all.push_back(&*weights);
    }
    return all;
}

bool FbxTrack::has_moving_curve() const {
    const auto moves = [](const std::optional<FbxCurve>& curve) { return curve && curve->moves(); };
    return std::ranges::any_of(layers_, [&](const Layer& layer) { return std::ranges::any_of(layer.curves, moves); });
}

glm::dvec3 FbxTrack::vector_at(double time_s, glm::dvec3 rest, bool is_scale) const {
    glm::dvec3 value = rest;
    for (const Layer& layer : layers_) {
        const double weight = weight_of(layer, time_s);
        const bool multiplies = is_scale && layer.multiplies_scales;
        const glm::dvec3 given = value_of(layer, time_s, layer.adds ? glm::dvec3(multiplies ? 1 : 0) : value);
        const double kept = layer.adds ? 1 : 1 - weight;
        value = multiplies ? raised(value, kept) * raised(given, weight) : kept * value + weight * given;
    }
    return value;
}

glm::dquat FbxTrack::rotation_at(double time_s, glm::dvec3 rest_degrees, int order) const {
    // Layers go by angles for as long as they can. Those that compose come on top of that.
    glm::dvec3 degrees = rest_degrees;
    std::optional<glm::dquat> composed;
    for (const Layer& layer : layers_) {
        const double weight = weight_of(layer, time_s);
        const glm::dvec3 given = value_of(layer, time_s, layer.adds ? glm::dvec3(0.0) : degrees);
        if (!layer.adds && weight == 1) composed.reset();
        if (!composed && (!layer.composes_rotations || (!layer.adds && weight == 1))) {
            degrees = layer.adds ? degrees + weight * given : glm::mix(degrees, given, weight);
            continue;
        }
        const glm::dquat below = composed.value_or(euler_rotation(degrees, order));
        const glm::dquat turn = euler_rotation(given, order);
        composed = glm::slerp(below, layer.adds ? below * turn : turn, weight);
    }
    return composed ? *composed : euler_rotation(degrees, order);
}

Result<FbxTake> FbxTake::read(const FbxObject& stack, const FbxFile& file) {
    FbxTake take{.start_s = stack.number("LocalStart") / file.ticks_per_s(),
                 .stop_s = stack.number("LocalStop") / file.ticks_per_s()};
    const std::vector<const FbxObject*> layers = stack.inputs_of("AnimationLayer");
    const auto is_solo = [](const FbxObject* layer) { return layer->number("Solo") != 0; };
    const bool has_solo = std::ranges::any_of(layers, is_solo);
    for (const FbxObject* const layer : layers) {
        const bool is_first = layer == layers.front();
        if (layer->number("Mute") != 0 || (has_solo && !is_first && !is_solo(layer))) continue;
        GALLEY_TRY(add_layer(*layer, layers, file, take));
    }
    if (take.stop_s < take.start_s || (take.start_s == 0 && take.stop_s == 0)) span_all_keys(take);
    return take;
}

const FbxTrack* FbxTake::find(const FbxObject& object, std::string_view property) const {
    const auto found = tracks.find({.object = &object, .property = property});
    return found == tracks.end() ? nullptr : &found->second;
}

}  // namespace galley::interchange::classic
