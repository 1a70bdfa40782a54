// Generated RGBA8 images, each hard for a block encoder in its own way.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "galley/testing/random.hpp"

namespace galley::testing {

using Rgba = std::array<int, 4>;

/// Rows of `texel_at(x, y)`, with each channel clamped to a byte.
template <class TexelAt>
std::vector<std::uint8_t> paint_texels(std::uint32_t width, std::uint32_t height, const TexelAt& texel_at) {
    std::vector<std::uint8_t> bytes;
    bytes.reserve(std::size_t{4} * width * height);
    for (std::uint32_t y = 0; y < height; ++y) {
        for (std::uint32_t x = 0; x < width; ++x) {
            for (const int value : texel_at(static_cast<int>(x), static_cast<int>(y))) {
                bytes.push_back(static_cast<std::uint8_t>(std::clamp(value, 0, 255)));
            }
        }
    }
    return bytes;
}

/// A byte that depends only on the arguments.
inline int hashed_byte(int x, int y, int layer) {
    const auto wide = [](int value) { return static_cast<std::uint64_t>(value); };
    return static_cast<int>(Random(wide(x) + (wide(y) << 20) + (wide(layer) << 40)).below(256));
}

/// Bytes at the corners of squares of side `cell`, blended between them.
inline int smooth_noise(int x, int y, int layer, int cell) {
    const auto along_row = [&](int row) {
        return hashed_byte(x / cell, row, layer) * (cell - x % cell) +
               hashed_byte(x / cell + 1, row, layer) * (x % cell);
    };
    return (along_row(y / cell) * (cell - y % cell) + along_row(y / cell + 1) * (y % cell)) / (cell * cell);
}

/// Like a photograph: detail in brightness, slow changes in hue, a little grain.
inline Rgba cloud_texel(int x, int y) {
    const int light = (4 * smooth_noise(x, y, 0, 37) + 2 * smooth_noise(x, y, 1, 11) + smooth_noise(x, y, 2, 3)) / 7;
    const auto channel = [&](int c) {
        return light + (smooth_noise(x, y, 3 + c, 53) - 128) / 2 + hashed_byte(x, y, 6 + c) / 100;
    };
    return {channel(0), channel(1), channel(2), 255};
}

inline Rgba gray_texel(int x, int y) {
    const int light = cloud_texel(x, y)[1];
    return {light, light, light, 255};
}

/// Patches of one colour with hard edges, several of which may meet in a block.
inline Rgba flat_art_texel(int x, int y) {
    const int patch = smooth_noise(x, y, 9, 41) / 64 * 4 + smooth_noise(x, y, 10, 29) / 64;
    return {hashed_byte(patch, 0, 11), hashed_byte(patch, 1, 11), hashed_byte(patch, 2, 11), 255};
}

/// Leaves: alpha is 0 or 255 except along narrow edges, and unrelated to the colour.
inline Rgba cut_out_texel(int x, int y) {
    Rgba texel = cloud_texel(x, y);
    texel[3] = (smooth_noise(x, y, 12, 13) - 128) * 12;
    return texel;
}

inline Rgba noise_texel(int x, int y) {
    return {hashed_byte(x, y, 13), hashed_byte(x, y, 14), hashed_byte(x, y, 15), 255};
}

inline Rgba alpha_noise_texel(int x, int y) {
    Rgba texel = noise_texel(x, y);
    texel[3] = hashed_byte(x, y, 16);
    return texel;
}

struct TexelPattern {
    std::string_view name;
    Rgba (*texel_at)(int x, int y);
};

inline constexpr std::array texel_patterns{
    TexelPattern{.name = "clouds", .texel_at = cloud_texel},
    TexelPattern{.name = "gray", .texel_at = gray_texel},
    TexelPattern{.name = "flat_art", .texel_at = flat_art_texel},
    TexelPattern{.name = "cut_out", .texel_at = cut_out_texel},
    TexelPattern{.name = "noise", .texel_at = noise_texel},
    TexelPattern{.name = "alpha_noise", .texel_at = alpha_noise_texel},
};

}  // namespace galley::testing
