// Makes one curve as small as a tolerance allows.
#pragma once

#include <cstdint>
#include <optional>

#include "galley/core/bytes.hpp"
#include "galley/format/clip.hpp"
#include "offline/curve.hpp"

namespace galley::animation {

struct Fit {
    /// It must outlive the fit.
    const Curve* source = nullptr;
    /// Of the keys that interpolation cannot restore: just one if it need not move at all.
    std::vector<float> times_s{};
    /// What is left of the tolerance for quantising them.
    double rounding = 0;
    /// What each key will take.
    std::uint32_t key_bits = 0;

    /// With only those keys. It is made when it is needed, so that a long clip is not held once more.
    [[nodiscard]] Curve curve() const;
};

/// Shares `tolerance`, a Curve::distance, between removing keys and rounding the rest in the way that takes the fewest
/// bits. Nothing if the curve never leaves `rest` by more than that.
[[nodiscard]] std::optional<Fit> fit_curve(const Curve& curve, const glm::vec4& rest, double tolerance);

/// The track that has a key for each of the curve's, with no mask yet. Its `points` are a view of `bytes`.
[[nodiscard]] format::ClipTrack quantize(const Curve& curve, double rounding, Bytes& bytes);

}  // namespace galley::animation
