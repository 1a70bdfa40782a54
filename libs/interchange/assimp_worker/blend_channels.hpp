// FBX's blend shapes. One percentage drives a channel, which may pass through in-between shapes on the way to its full
// one. Each shape is a morph target.
#pragma once

#include <vector>

#include "fbx_objects.hpp"

namespace galley::interchange::classic {

class BlendChannel {
public:
    explicit BlendChannel(const FbxObject& channel);

    [[nodiscard]] const FbxObject& object() const { return *object_; }
    /// With no clip playing.
    [[nodiscard]] double rest_percent() const;

    /// Appends the weight of each target. Between two shapes' percentages it is a mix of those two, and past the ends
    /// it carries on as it was going.
    void add_weights(double percent, std::vector<double>& weights) const;

private:
    struct Stop {
        double percent = 0;
        /// Among the channel's morph targets. The mesh as it is has a place after the last.
        std::size_t target = 0;
    };

    const FbxObject* object_;
    std::size_t target_count_ = 0;
    /// By percentage.
    std::vector<Stop> stops_;
};

/// Of the mesh that a Model shows, in the order in which Assimp makes morph targets of their shapes.
[[nodiscard]] std::vector<BlendChannel> blend_channels_of(const FbxObject& model);

}  // namespace galley::interchange::classic
