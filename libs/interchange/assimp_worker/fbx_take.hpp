// A take of an FBX file: the value of each property over time, through all its layers, as the FBX SDK's reference
// describes FbxAnimStack, FbxAnimLayer and FbxAnimCurveNode.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include <glm/gtc/quaternion.hpp>

#include "fbx_curve.hpp"

namespace galley::interchange::classic {

/// One property of one object, in one take.
class FbxTrack {
public:
    /// What a layer gives the property.
    struct Layer {
        /// For each component; its value where it has no curve.
        std::array<std::optional<FbxCurve>, 3> curves{};
        std::array<std::optional<double>, 3> values{};
        /// Percentages.
        double weight = 100;
        std::optional<FbxCurve> weight_curve{};
        /// Otherwise it overrides the layers before it.
        bool adds = false;
        /// Whether rotations are put together as wholes, not angle by angle, and scales multiplied, not added.
        bool composes_rotations = true;
        bool multiplies_scales = true;
    };

    void add(Layer layer) { layers_.push_back(std::move(layer)); }

    /// Of all layers, with those of their weights.
    [[nodiscard]] std::vector<const FbxCurve*> curves() const;
    [[nodiscard]] bool has_moving_curve() const;

    /// `rest` is the value with no take playing. A property of one number has it in x.
    [[nodiscard]] glm::dvec3 vector_at(double time_s, glm::dvec3 rest, bool is_scale = false) const;
    [[nodiscard]] glm::dquat rotation_at(double time_s, glm::dvec3 rest_degrees, int order) const;

private:
    std::vector<Layer> layers_;
};

/// `order` is a node's RotationOrder.
[[nodiscard]] glm::dquat euler_rotation(const glm::dvec3& degrees, int order);

struct FbxTake {
    /// The error's message is a clause.
    [[nodiscard]] static Result<FbxTake> read(const FbxObject& stack, const FbxFile& file);

    /// Null if nothing moves it.
    [[nodiscard]] const FbxTrack* find(const FbxObject& object, std::string_view property) const;

    struct Target {
        const FbxObject* object = nullptr;
        std::string_view property{};

        friend auto operator<=>(const Target&, const Target&) = default;
    };

    double start_s = 0;
    double stop_s = 0;
    std::map<Target, FbxTrack> tracks{};
    /// Of the tracks, in the file's order.
    std::vector<Target> targets{};
};

}  // namespace galley::interchange::classic
