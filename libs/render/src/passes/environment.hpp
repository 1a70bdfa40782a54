// Image-based light: the world's environment, filtered when it changes, and the table of each lobe's albedo.
#pragma once

#include "passes/frame.hpp"

namespace galley::render {

struct EnvironmentMaps {
    ImageId brdf_table{};
    ImageId irradiance{};
    ImageId reflections{};
};

class EnvironmentPass {
public:
    [[nodiscard]] Result<EnvironmentMaps> add(const Frame& frame);

private:
    gpu::Image brdf_table_;
};

}  // namespace galley::render
