// Four cascades for the sun, and an atlas of tiles for spot and point lights.
#pragma once

#include "passes/frame.hpp"

namespace galley::render {

struct ShadowMaps {
    ImageId sun{};
    ImageId local{};
};

class ShadowPass {
public:
    /// Chooses the lights that get shadows, appends their views to the camera's, and tells the lights where those are.
    /// Call before the world is uploaded.
    void plan(const Frame& frame, const View& camera, std::vector<glsl::View>& views);
    [[nodiscard]] ShadowMaps add(const Frame& frame) const;

    [[nodiscard]] glm::vec4 cascade_ends_m() const { return cascade_ends_m_; }
    [[nodiscard]] std::uint32_t local_view_count() const { return local_views_; }
    /// The lights in view that got none.
    [[nodiscard]] std::uint32_t left_out() const { return left_out_; }

private:
    struct Candidate {
        float importance;
        std::uint32_t light;
    };

    void rank_lights(const Frame& frame, const View& camera);

    std::vector<Candidate> candidates_;
    glm::vec4 cascade_ends_m_{};
    std::uint32_t sun_views_ = 0;
    std::uint32_t local_views_ = 0;
    std::uint32_t left_out_ = 0;
};

}  // namespace galley::render
