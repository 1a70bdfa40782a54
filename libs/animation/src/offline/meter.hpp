// How far a cooked clip is from its source, where it matters: at the geometry, through the hierarchy.
#pragma once

#include <span>
#include <vector>

#include "galley/animation/clip_rig.hpp"
#include "galley/animation/rig.hpp"
#include "galley/format/clip.hpp"
#include "offline/curve.hpp"

namespace galley::animation {

struct Measurement {
    /// The largest error of any transform, plus that of any morph.
    double error_m = 0;
    /// For each curve, the largest error among what it moves, as a share of what that is allowed.
    std::vector<double> shares{};
};

class ErrorMeter {
public:
    /// Keeps references to the rig and the curves. `reach` has an entry for each node.
    ErrorMeter(const Rig& rig, std::span<const Node> nodes, std::span<const NodeReach> reach,
               std::span<const Curve> curves, double bound_m);

    /// A tolerance for a curve that should, with the others', come near the bound.
    [[nodiscard]] double first_tolerance(const Curve& curve) const;

    /// For each curve, how many times more tolerance it can have if its error stops at these nodes.
    [[nodiscard]] std::vector<double> relief_from(const std::vector<bool>& correctors) const;

    /// The animated nodes and their ancestors, parents first.
    [[nodiscard]] std::span<const std::uint32_t> nodes() const { return measured_; }

    /// What one measurement costs, in nodes posed.
    [[nodiscard]] std::size_t work() const { return probes_s_.size() * (measured_.size() + 1); }

    /// False if the curves have so many different times between them that only some are measured.
    [[nodiscard]] bool sees_every_key() const { return sees_every_key_; }

    /// Poses both at every key and between keys. Far from the origin, an error is allowed to be what a float's is.
    [[nodiscard]] Measurement measure(const format::Clip& clip, const format::ForEach& for_each) const;

private:
    /// What is known of a node over the whole clip.
    struct Limb {
        /// From above: its distance from its parent, its own scale, and its parent's scale in the model's space.
        double offset = 0;
        double scale = 1;
        double parent_scale = 1;
        /// In its own space: the radius around its geometry and its descendants that no curve moves; and around all.
        double radius = 0;
        double extent = 0;
        /// How far a unit of error in each of its morph weights can move a vertex.
        double morph_m = 0;
        /// The moving curves on it; on the path from the root to it; and on the longest path below it.
        int curves = 0;
        int curves_above = 0;
        int curves_below = 0;
        /// The ends of the branches that start at it.
        int tips = 0;
        /// Its position in `measured_`.
        std::size_t slot = 0;
        bool is_animated = false;
        bool leads_to_animated = false;
    };

    /// The worst of some probes.
    struct Worst {
        double transform_m = 0;
        double morph_m = 0;
        /// As in Measurement.
        std::vector<double> shares{};
    };

    [[nodiscard]] Worst measure_at(const format::Clip& clip, std::span<const float> probes_s) const;

    void choose_probes();
    void survey_curves();
    void survey_tree(std::span<const Node> nodes, std::span<const NodeReach> reach);

    /// Where a measured node's parent is in `measured_`; for a root, one past the end.
    [[nodiscard]] std::size_t parent_slot(std::size_t slot) const;

    const Rig& rig_;
    std::span<const Curve> curves_;
    std::vector<Limb> limbs_;
    std::vector<std::uint32_t> measured_;
    std::vector<float> probes_s_;
    bool sees_every_key_ = true;
    double transform_bound_m_;
    double morph_bound_m_;
};

}  // namespace galley::animation
