// Which lights get shadows, and their views: four cascades for each sun, then tiles of an atlas for spots and points.
#pragma once

#include "passes/frame.hpp"

namespace galley::render {

/// In texels.
inline constexpr std::uint32_t smallest_shadow_view = 16;

class ShadowPlan {
public:
    /// Chooses the lights that get shadows, appends their views to the camera's, and tells the lights where those are.
    /// Call before the world is uploaded.
    void make(const Frame& frame, const View& camera, std::vector<glsl::View>& views);

    [[nodiscard]] glm::vec4 cascade_ends_m() const { return cascade_ends_m_; }
    [[nodiscard]] glm::vec4 cascade_fades_m() const { return cascade_fades_m_; }
    [[nodiscard]] std::uint32_t sun_view_count() const { return sun_views_; }
    [[nodiscard]] std::uint32_t local_view_count() const { return local_views_; }
    /// Each sun has a block of two cascades by two.
    [[nodiscard]] glm::uvec2 sun_atlas_size() const;
    [[nodiscard]] glm::uvec2 local_atlas_size(const ShadowSettings& settings) const;
    /// The receiver cells of all the views.
    [[nodiscard]] std::uint32_t cell_count() const { return cell_count_; }
    /// The lights in view that got none.
    [[nodiscard]] std::uint32_t left_out() const { return left_out_; }

private:
    struct Candidate {
        bool is_local;
        float importance;
        std::uint32_t light;
    };

    void rank_lights(const Frame& frame, const View& camera);
    void add_cascades(const Frame& frame, const glm::vec3& direction, std::vector<glsl::View>& views);

    std::vector<Candidate> candidates_;
    glm::vec4 cascade_ends_m_{};
    glm::vec4 cascade_fades_m_{};
    std::uint32_t cell_count_ = 0;
    std::uint32_t cascade_size_ = 0;
    std::uint32_t sun_count_ = 0;
    std::uint32_t sun_views_ = 0;
    std::uint32_t local_views_ = 0;
    std::uint32_t left_out_ = 0;
};

}  // namespace galley::render
