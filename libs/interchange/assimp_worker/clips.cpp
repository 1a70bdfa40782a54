#include <algorithm>
#include <cmath>

#include <glm/gtc/quaternion.hpp>
#include <glm/gtc/type_ptr.hpp>

#include "converter.hpp"

namespace galley::interchange::classic {
namespace {

/// One morph target's keys, as times and weights.
using Curve = std::vector<std::pair<double, double>>;

float sample(const Curve& curve, double time) {
    if (curve.empty()) return 0;
    const auto after = std::ranges::upper_bound(curve, time, {}, &Curve::value_type::first);
    if (after == curve.begin() || after == curve.end())
        return static_cast<float>((after == curve.end() ? curve.back() : curve.front()).second);
    const auto [before_time, before_weight] = *std::prev(after);
    return static_cast<float>(
        std::lerp(before_weight, after->second, (time - before_time) / (after->first - before_time)));
}

class ClipBuilder {
public:
    ClipBuilder(const aiAnimation& source, Converter& converter)
        : source_(source),
          converter_(converter),
          clip_{.name = utf8_name(view(source.mName))},
          place_(named("clip", clip_.name)) {}

    KeyframeClip build() {
        for (const aiNodeAnim* keys : std::span(source_.mChannels, source_.mNumChannels)) add_transform(*keys);
        for (const aiMeshMorphAnim* keys : std::span(source_.mMorphMeshChannels, source_.mNumMorphMeshChannels))
            add_weights(*keys);
        if (std::ranges::any_of(clip_.channels,
                                [&](const KeyframeChannel& channel) { return skips_frames(channel); })) {
            converter_.context.warn(
                codes::model_approximated, place_,
                "its keys are joined by straight lines; to keep their curves, bake the animation on export");
        }
        if (clip_.channels.empty())
            converter_.context.warn(codes::model_dropped, place_, "dropped: the clip moves nothing");
        return std::move(clip_);
    }

private:
    [[nodiscard]] float seconds(double ticks) const { return static_cast<float>(ticks / source_.mTicksPerSecond); }

    /// Whether a value changes across a gap of several frames, where the file may hold a curve that Assimp ignores.
    [[nodiscard]] bool skips_frames(const KeyframeChannel& channel) const {
        const std::size_t width = channel.values.size() / channel.times_s.size();
        for (std::size_t key = 1; key < channel.times_s.size(); ++key) {
            if (channel.times_s[key] - channel.times_s[key - 1] < std::max(seconds(1.5), 0.05f)) continue;
            for (std::size_t at = key * width; at < (key + 1) * width; ++at) {
                if (std::abs(channel.values[at] - channel.values[at - width]) > 0.01f) return true;
            }
        }
        return false;
    }

    void add(KeyframeChannel channel) {
        if (channel.times_s.empty()) return;
        // Keys on the first frame can fall a rounding error before it.
        if (channel.times_s.front() > -1e-4f) channel.times_s.front() = std::max(channel.times_s.front(), 0.0f);
        converter_.require_finite(channel.times_s, place_);
        converter_.require_finite(channel.values, place_);
        clip_.channels.push_back(std::move(channel));
    }

    template <class Key, class Convert>
    void add_keys(KeyframeChannel channel, std::span<Key> keys, Convert convert) {
        if (!converter_.context.reserve(place_, keys.size(), 5 * sizeof(float))) return;
        for (const Key& key : keys) {
            const auto value = (converter_.space.*convert)(key.mValue);
            channel.times_s.push_back(seconds(key.mTime));
            channel.values.append_range(std::span(glm::value_ptr(value), value.length()));
        }
        add(std::move(channel));
    }

    void add_transform(const aiNodeAnim& keys) {
        using enum AnimatedProperty;
        const std::uint32_t node = converter_.node_named(view(keys.mNodeName), place_);
        if (node == no_index) return;
        add_keys({.node = node, .property = translation}, std::span(keys.mPositionKeys, keys.mNumPositionKeys),
                 &Space::position);
        add_keys({.node = node, .property = rotation}, std::span(keys.mRotationKeys, keys.mNumRotationKeys),
                 &Space::rotation);
        add_keys({.node = node, .property = scale}, std::span(keys.mScalingKeys, keys.mNumScalingKeys), &Space::scale);
    }

    /// Each of Assimp's keys holds only the targets that have a key at that time; a channel's hold them all.
    void add_weights(const aiMeshMorphAnim& source) {
        const std::string_view name = view(source.mName);
        const std::uint32_t node = converter_.node_named(name.substr(0, name.rfind('*')), place_);
        if (node == no_index) return;
        const std::span keys(source.mKeys, source.mNumKeys);
        std::vector<Curve> curves(converter_.model.nodes[node].morph_weights.size());
        if (curves.empty() || !converter_.context.reserve(place_, keys.size(), curves.size() * sizeof(float))) return;
        for (const aiMeshMorphKey& key : keys) {
            for (unsigned i = 0; i < key.mNumValuesAndWeights; ++i) {
                Curve& curve = curves.at(key.mValues[i]);
                if (!curve.empty() && curve.back().first == key.mTime) {
                    converter_.context.warn(
                        codes::model_approximated, place_,
                        "several layers or deformers move one blend shape; only the first was kept");
                } else {
                    curve.emplace_back(key.mTime, key.mWeights[i]);
                }
            }
        }
        KeyframeChannel channel{.node = node, .property = AnimatedProperty::morph_weights};
        for (const aiMeshMorphKey& key : keys) {
            channel.times_s.push_back(seconds(key.mTime));
            for (const Curve& curve : curves) channel.values.push_back(sample(curve, key.mTime));
        }
        add(std::move(channel));
    }

    const aiAnimation& source_;
    Converter& converter_;
    KeyframeClip clip_;
    std::string place_;
};

}  // namespace

void convert_clips(Converter& converter) {
    for (const aiAnimation* source : std::span(converter.scene.mAnimations, converter.scene.mNumAnimations)) {
        KeyframeClip clip = ClipBuilder(*source, converter).build();
        if (!clip.channels.empty()) converter.model.clips.push_back(std::move(clip));
    }
}

}  // namespace galley::interchange::classic
