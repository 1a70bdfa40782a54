// The rows of a mip chain that are in memory at one time.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "galley/core/bytes.hpp"
#include "mips/recipe.hpp"

namespace galley::texture {

/// Whole rows of blocks of one level: the unit of work. It also has the first row of the strip below if the level's
/// height is odd, so it can always be halved on its own.
struct Strip {
    std::uint32_t index = 0;
    /// Above the source's level: its rows as linear floats, which the strips of the level before fill in.
    std::vector<float> planes;
    std::atomic<std::uint32_t> rows_missing = 0;
    /// At the source's level, if the reader's texels are not of the type that is encoded.
    Bytes source;
    /// What the encoder is given.
    Bytes texels;
};

/// How one level is cut into strips, and their buffers, which are used again. Any thread may call it.
class LevelStrips {
public:
    LevelStrips(const Recipe& recipe, std::uint32_t level);

    [[nodiscard]] std::uint32_t width() const { return width_; }
    [[nodiscard]] std::uint32_t height() const { return height_; }
    [[nodiscard]] std::uint32_t rows_per_strip() const { return rows_per_strip_; }
    [[nodiscard]] std::uint32_t strip_count() const { return (height_ + rows_per_strip_ - 1) / rows_per_strip_; }
    [[nodiscard]] std::uint32_t first_row(std::uint32_t index) const { return index * rows_per_strip_; }
    [[nodiscard]] std::uint32_t own_rows(std::uint32_t index) const {
        return std::min(rows_per_strip_, height_ - first_row(index));
    }
    /// With the one that it shares.
    [[nodiscard]] std::uint32_t held_rows(std::uint32_t index) const {
        return std::min(rows_per_strip_ + height_ % 2, height_ - first_row(index));
    }
    [[nodiscard]] std::uint32_t first_strip_holding(std::uint32_t row) const {
        return row == 0 ? 0 : (row - height_ % 2) / rows_per_strip_;
    }
    [[nodiscard]] std::size_t strip_bytes() const {
        return plane_values_ * sizeof(float) + source_bytes_ + texel_bytes_;
    }

    /// `row` counts from the top of the level.
    [[nodiscard]] PlaneRow planes_of(Strip& strip, std::uint32_t row) const {
        return {.values = &strip.planes[(row - first_row(strip.index)) * planes_ * plane_stride_],
                .stride = plane_stride_};
    }

    /// The strip with this index. The first call gives it buffers, and the others find it until it is released.
    [[nodiscard]] Strip& acquire(std::uint32_t index);
    void release(const Strip& strip);

private:
    std::uint32_t width_;
    std::uint32_t height_;
    std::uint32_t rows_per_strip_;
    std::size_t planes_;
    std::size_t plane_stride_;
    std::size_t plane_values_ = 0;
    std::size_t source_bytes_ = 0;
    std::size_t texel_bytes_ = 0;

    std::mutex mutex_;
    std::unordered_map<std::uint32_t, std::unique_ptr<Strip>> in_use_;
    std::vector<std::unique_ptr<Strip>> spare_;
};

}  // namespace galley::texture
