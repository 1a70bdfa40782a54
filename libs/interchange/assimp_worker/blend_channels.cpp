#include "blend_channels.hpp"

#include <algorithm>
#include <cmath>

namespace galley::interchange::classic {
namespace {

/// A shape that moves no vertex may have no lists at all, and Assimp then makes no morph target of it.
bool is_morph_target(const FbxObject* shape) {
    return (*shape->record)["Indexes"] && (*shape->record)["Vertices"];
}

}  // namespace

BlendChannel::BlendChannel(const FbxObject& channel) : object_(&channel) {
    const std::vector<const FbxObject*> sources = channel.inputs_of("Shape");
    const std::size_t shapes = sources.size();
    target_count_ = std::ranges::count_if(sources, is_morph_target);
    const auto place = [&](auto percent_of) {
        stops_ = {{.percent = 0, .target = target_count_}};
        for (std::size_t shape = 0, next = 0; shape < shapes; ++shape) {
            stops_.push_back(
                {.percent = percent_of(shape), .target = is_morph_target(sources[shape]) ? next++ : target_count_});
        }
        std::ranges::stable_sort(stops_, {}, &Stop::percent);
        return std::ranges::adjacent_find(stops_, {}, &Stop::percent) == stops_.end();
    };
    // Blender writes something else here: a weight for each vertex.
    const std::vector<double> given = (*channel.record)["FullWeights"].numbers();
    const bool usable =
        given.size() == shapes && std::ranges::all_of(given, [](double percent) { return std::isfinite(percent); });
    if (usable && place([&](std::size_t shape) { return given[shape]; })) return;
    place([&](std::size_t shape) { return 100 * static_cast<double>(shape + 1) / static_cast<double>(shapes); });
}

double BlendChannel::rest_percent() const {
    const FbxRecord& record = *object_->record;
    return record.property("DeformPercent").number(FbxRecord::first_property_value, record["DeformPercent"].number());
}

void BlendChannel::add_weights(double percent, std::vector<double>& weights) const {
    if (stops_.size() < 2) return;
    const auto to = std::ranges::upper_bound(stops_.begin() + 1, stops_.end() - 1, percent, {}, &Stop::percent);
    const Stop& from = to[-1];
    const double along = (percent - from.percent) / (to->percent - from.percent);
    const std::size_t first = weights.size();
    weights.resize(first + target_count_ + 1);
    weights[first + from.target] = 1 - along;
    weights[first + to->target] = along;
    weights.pop_back();
}

std::vector<BlendChannel> blend_channels_of(const FbxObject& model) {
    std::vector<BlendChannel> channels;
    const std::vector<const FbxObject*> geometries = model.inputs_of("Geometry");
    if (geometries.empty()) return channels;
    for (const FbxObject* const deformer : geometries.front()->inputs_of("BlendShape")) {
        for (const FbxObject* const channel : deformer->inputs_of("BlendShapeChannel")) channels.emplace_back(*channel);
    }
    return channels;
}

}  // namespace galley::interchange::classic
