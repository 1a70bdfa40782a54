#include "textures.hpp"

#include <turbojpeg.h>

#include <cmath>
#include <memory>
#include <numbers>
#include <vector>

#include "galley/core/file.hpp"
#include "galley/core/math.hpp"
#include "galley/testing/must.hpp"
#include "galley/testing/random.hpp"

namespace galley::example {
namespace {

constexpr float tau = 2 * std::numbers::pi_v<float>;

/// A surface at one point.
struct Texel {
    /// In sRGB.
    glm::vec3 color{1.0f};
    /// As a share of the texture's side.
    float height = 0;
    float roughness = 1;
    float occlusion = 1;
};

/// From 0 to 1, the same for a cell of a grid in every tile.
float cell_value(glm::ivec2 cell, glm::ivec2 cells, int seed) {
    cell = (cell % cells + cells) % cells;
    return testing::Random((seed * 4099 + cell.y) * 4099 + cell.x).real();
}

/// Value noise from 0 to 1. Each octave has twice the cells and half the weight.
float noise(glm::vec2 uv, glm::ivec2 cells, int seed, int octaves = 1) {
    float sum = 0;
    float weight = 1;
    for (int octave = 0; octave < octaves; ++octave, cells *= 2, weight /= 2) {
        const glm::vec2 at = uv * glm::vec2(cells);
        const glm::vec2 blend = glm::smoothstep(0.0f, 1.0f, glm::fract(at));
        const auto corner = [&](int x, int y) {
            return cell_value(glm::ivec2(glm::floor(at)) + glm::ivec2(x, y), cells, seed);
        };
        sum += weight * glm::mix(glm::mix(corner(0, 0), corner(1, 0), blend.x),
                                 glm::mix(corner(0, 1), corner(1, 1), blend.x), blend.y);
    }
    return sum / (2 - 2 * weight);
}

/// Growth rings that wander along U, over fine fibres.
Texel oak_at(glm::vec2 uv) {
    const float rings = glm::fract(14 * uv.y + 5 * noise(uv, {2, 5}, 1, 3));
    const float late_wood = glm::smoothstep(0.45f, 0.9f, rings) * glm::smoothstep(1.0f, 0.9f, rings);
    const float fibres = noise(uv, {6, 110}, 2, 2);
    const float stain = noise(uv, {3, 7}, 3, 3);
    const float dark = 0.38f * late_wood + 0.35f * fibres + 0.45f * stain - 0.15f;
    return {.color = glm::mix(glm::vec3(0.8f, 0.62f, 0.41f), glm::vec3(0.4f, 0.25f, 0.14f), dark),
            .height = -0.0009f * late_wood - 0.0012f * fibres,
            .roughness = 0.42f + 0.4f * dark,
            .occlusion = 1 - 0.25f * late_wood};
}

Texel brick_at(glm::vec2 uv) {
    constexpr glm::ivec2 bricks(4, 10);
    glm::vec2 at = uv * glm::vec2(bricks);
    at.x += 0.5f * std::floor(at.y);
    const glm::vec2 from_edge = (0.5f - glm::abs(glm::fract(at) - 0.5f)) / glm::vec2(bricks);
    const float grit = noise(uv, {24, 24}, 4, 3);
    const float face = glm::smoothstep(0.003f, 0.012f, std::min(from_edge.x, from_edge.y) + 0.008f * (grit - 0.5f));
    const float firing = cell_value(glm::floor(at), bricks, 5);
    const glm::vec3 clay =
        glm::mix(glm::vec3(0.72f, 0.36f, 0.23f), glm::vec3(0.45f, 0.22f, 0.17f), firing) * (0.8f + 0.4f * grit);
    const float grime = 0.65f + 0.5f * noise(uv, {3, 3}, 6, 3);
    return {.color = grime * glm::mix(glm::vec3(0.55f, 0.5f, 0.44f), clay, glm::smoothstep(0.1f, 0.5f, face)),
            .height = 0.007f * face + 0.004f * grit,
            .roughness = 0.95f - 0.15f * face,
            .occlusion = 0.45f + 0.55f * face};
}

/// Hammered: a shallow dent about a point in each cell. The material gives it its hue.
Texel metal_at(glm::vec2 uv) {
    constexpr glm::ivec2 dents(12, 12);
    const glm::vec2 at = uv * glm::vec2(dents);
    float nearest = 2;
    for (int neighbour = 0; neighbour < 9; ++neighbour) {
        const glm::ivec2 cell = glm::ivec2(glm::floor(at)) + glm::ivec2(neighbour % 3 - 1, neighbour / 3 - 1);
        nearest = std::min(nearest, glm::distance(at, glm::vec2(cell) + glm::vec2(cell_value(cell, dents, 7),
                                                                                  cell_value(cell, dents, 8))));
    }
    const float tarnish = glm::smoothstep(0.35f, 0.85f, noise(uv, {3, 3}, 9, 4));
    return {.color = glm::vec3(1 - 0.2f * tarnish),
            .height = 0.005f * nearest * nearest,
            .roughness = 0.6f + 0.4f * tarnish};
}

/// A plain weave, undyed.
Texel cloth_at(glm::vec2 uv) {
    const float weave = 0.5f + 0.5f * std::sin(tau * 16 * uv.x) * std::sin(tau * 16 * uv.y);
    const float slubs = (noise(uv, {32, 3}, 10) + noise(uv, {3, 32}, 11)) / 2;
    return {.color = glm::vec3(0.82f + 0.08f * weave + 0.1f * slubs),
            .height = 0.006f * weave + 0.005f * slubs,
            .occlusion = 0.8f + 0.2f * weave};
}

void write_jpeg(const std::filesystem::path& path, const std::vector<glm::vec3>& colors, int side) {
    std::vector<unsigned char> rgb;
    for (const glm::vec3& color : colors) {
        for (int i = 0; i < 3; ++i) {
            rgb.push_back(static_cast<unsigned char>(std::lround(255 * glm::clamp(color[i], 0.0f, 1.0f))));
        }
    }
    const std::unique_ptr<void, void (*)(tjhandle)> encoder(tj3Init(TJINIT_COMPRESS), tj3Destroy);
    tj3Set(encoder.get(), TJPARAM_QUALITY, 88);
    tj3Set(encoder.get(), TJPARAM_SUBSAMP, TJSAMP_444);
    tj3Set(encoder.get(), TJPARAM_OPTIMIZE, 1);
    tj3Set(encoder.get(), TJPARAM_NOREALLOC, 1);
    std::size_t size = tj3JPEGBufSize(side, side, TJSAMP_444);
    std::vector<unsigned char> jpeg(size);
    unsigned char* start = jpeg.data();
    if (tj3Compress8(encoder.get(), rgb.data(), side, 0, side, TJPF_RGB, &start, &size) != 0) {
        throw std::runtime_error(tj3GetErrorStr(encoder.get()));
    }
    testing::must(write_file(path, std::as_bytes(std::span(start, size))));
}

void write_maps(const std::filesystem::path& stem, int side, Texel (*surface)(glm::vec2)) {
    std::vector<Texel> texels;
    texels.reserve(static_cast<std::size_t>(side) * side);
    for (int i = 0; i < side * side; ++i) {
        texels.push_back(surface((glm::vec2(i % side, i / side) + 0.5f) / static_cast<float>(side)));
    }
    const auto height = [&](int x, int y) {
        return texels[(y + side) % side * side + (x + side) % side].height * static_cast<float>(side);
    };

    std::vector<glm::vec3> colors;
    std::vector<glm::vec3> normals;
    std::vector<glm::vec3> packed;
    for (int i = 0; i < side * side; ++i) {
        const int x = i % side;
        const int y = i / side;
        colors.push_back(texels[i].color);
        // A normal map's +Y is up the image, where rows count down.
        normals.push_back(0.5f + 0.5f * glm::normalize(glm::vec3(height(x - 1, y) - height(x + 1, y),
                                                                 height(x, y + 1) - height(x, y - 1), 2)));
        packed.emplace_back(texels[i].occlusion, texels[i].roughness, 1);
    }
    write_jpeg(stem.native() + "_color.jpg", colors, side);
    write_jpeg(stem.native() + "_normal.jpg", normals, side);
    write_jpeg(stem.native() + "_orm.jpg", packed, side);
}

}  // namespace

void write_textures(const std::filesystem::path& folder) {
    write_maps(folder / "oak", 512, oak_at);
    write_maps(folder / "brick", 512, brick_at);
    write_maps(folder / "metal", 256, metal_at);
    write_maps(folder / "cloth", 128, cloth_at);
}

}  // namespace galley::example
