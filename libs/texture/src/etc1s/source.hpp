// A texture's texels as the ETC1S encoder keeps them, and the bands in which it works on them.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "galley/ktx/texture.hpp"
#include "galley/texture/block_encoder.hpp"

namespace galley::texture::etc1s {

/// One channel of a block, row by row.
using Plane = std::array<std::uint8_t, 16>;

/// Whole rows of one slice's blocks, which one thread codes from first to last.
struct Band {
    /// Where its blocks begin among those of the whole texture, in the order that ktx::write_etc1s takes.
    std::size_t first = 0;
    std::uint32_t columns = 0;
    std::uint32_t rows = 0;
    /// Alpha, or red alone: one plane a block rather than three, and endpoints that are grey.
    bool grey = false;
    const Plane* planes = nullptr;
    std::uint32_t level = 0;
    /// Of the texels that it covers.
    std::uint32_t width = 0;
    std::uint32_t height = 0;

    [[nodiscard]] std::size_t size() const { return std::size_t{columns} * rows; }
    /// The width and height of the part of a block that lies inside its image.
    [[nodiscard]] std::array<std::size_t, 2> extent_of(std::size_t block) const {
        return {std::min<std::size_t>(4, width - block % columns * 4),
                std::min<std::size_t>(4, height - block / columns * 4)};
    }
    [[nodiscard]] const Plane& plane(std::size_t block, std::size_t channel) const {
        return planes[grey ? block : 3 * block + channel];
    }
};

class Source {
public:
    explicit Source(const ktx::Layout& layout);

    /// As Etc1sEncoder::set_rows.
    void set_rows(std::uint32_t level, std::uint32_t image, std::uint32_t first_row, const PixelView& rows);

    /// Without alpha, if all of it is opaque.
    [[nodiscard]] ktx::Layout layout() const;

    /// In the order of their blocks. They depend on the layout alone, never on the number of threads.
    [[nodiscard]] std::vector<Band> bands() const;

    /// In all the images of all levels, for one slice of each.
    [[nodiscard]] static std::size_t block_count(const ktx::Layout& layout);

private:
    /// How many blocks come before an image's, for one slice of each.
    [[nodiscard]] std::size_t blocks_before(std::uint32_t level, std::uint32_t image) const;

    ktx::Layout layout_;
    // NOLINTBEGIN(modernize-avoid-c-arrays): a vector would write them all once more
    std::unique_ptr<Plane[]> colors_;
    std::unique_ptr<Plane[]> greys_;
    // NOLINTEND(modernize-avoid-c-arrays)
    std::atomic<bool> translucent_ = false;
};

}  // namespace galley::texture::etc1s
