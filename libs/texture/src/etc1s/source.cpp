#include "etc1s/source.hpp"

#include "block/tile.hpp"

namespace galley::texture::etc1s {
namespace {

using ktx::BasisChannels;

/// A band starts with no history of selectors and no row above, which costs bits; shorter ones keep more threads busy.
constexpr std::size_t blocks_per_band = 4096;
constexpr std::size_t least_band_rows = 8;

std::size_t blocks_in_image(const ktx::Layout& layout, std::uint32_t level) {
    return blocks_across(layout.level_width(level)) * blocks_across(layout.level_height(level));
}

Plane plane_of(const Tile& tile, std::size_t channel) {
    Plane plane;
    for (std::size_t i = 0; i < 16; ++i) plane[i] = static_cast<std::uint8_t>(tile.texels[i] >> 8 * channel);
    return plane;
}

void add_slice(const ktx::Layout& layout, std::uint32_t level, const Plane* planes, bool grey,
               std::vector<Band>& bands) {
    const std::size_t columns = blocks_across(layout.level_width(level));
    const std::size_t rows = blocks_across(layout.level_height(level));
    const std::size_t band_rows = std::max(blocks_per_band / columns, least_band_rows);
    for (std::size_t row = 0; row < rows; row += band_rows) {
        Band band{.first = bands.empty() ? 0 : bands.back().first + bands.back().size(),
                  .columns = static_cast<std::uint32_t>(columns),
                  .rows = static_cast<std::uint32_t>(std::min(band_rows, rows - row)),
                  .grey = grey,
                  .planes = planes + row * columns * (grey ? 1 : 3),
                  .level = level,
                  .width = layout.level_width(level)};
        band.height = std::min(4 * band.rows, static_cast<std::uint32_t>(layout.level_height(level) - 4 * row));
        bands.push_back(band);
    }
}

}  // namespace

Source::Source(const ktx::Layout& layout) : layout_(layout) {
    // NOLINTBEGIN(modernize-avoid-c-arrays)
    const std::size_t blocks = block_count(layout);
    if (layout.channels != BasisChannels::rrr) colors_ = std::make_unique_for_overwrite<Plane[]>(3 * blocks);
    if (layout.channels != BasisChannels::rgb) greys_ = std::make_unique_for_overwrite<Plane[]>(blocks);
    // NOLINTEND(modernize-avoid-c-arrays)
}

std::size_t Source::block_count(const ktx::Layout& layout) {
    std::size_t count = 0;
    for (std::uint32_t level = 0; level < layout.levels; ++level) count += blocks_in_image(layout, level);
    return count * layout.images();
}

std::size_t Source::blocks_before(std::uint32_t level, std::uint32_t image) const {
    ktx::Layout larger_levels = layout_;
    larger_levels.levels = level;
    return block_count(larger_levels) + image * blocks_in_image(layout_, level);
}

void Source::set_rows(std::uint32_t level, std::uint32_t image, std::uint32_t first_row, const PixelView& rows) {
    std::vector<Tile> tiles(blocks_across(rows.width));
    std::size_t block = blocks_before(level, image) + first_row / 4 * tiles.size();
    std::uint32_t common_bits = ~0u;
    for (std::size_t top = 0; top < rows.height; top += 4) {
        copy_tiles(rows, 0, top, tiles);
        for (const Tile& tile : tiles) {
            for (std::size_t c = 0; colors_ && c < 3; ++c) colors_[3 * block + c] = plane_of(tile, c);
            if (greys_) greys_[block] = plane_of(tile, colors_ ? 3 : 0);
            for (const std::uint32_t texel : tile.texels) common_bits &= texel;
            ++block;
        }
    }
    if (common_bits >> 24 != 255) translucent_ = true;
}

ktx::Layout Source::layout() const {
    ktx::Layout layout = layout_;
    if (layout.channels == BasisChannels::rgba && !translucent_) layout.channels = BasisChannels::rgb;
    return layout;
}

std::vector<Band> Source::bands() const {
    const bool has_grey = layout().channels != BasisChannels::rgb;
    std::vector<Band> bands;
    for (std::uint32_t level = 0; level < layout_.levels; ++level) {
        for (std::uint32_t image = 0; image < layout_.images(); ++image) {
            const std::size_t before = blocks_before(level, image);
            if (colors_) add_slice(layout_, level, &colors_[3 * before], false, bands);
            if (has_grey) add_slice(layout_, level, &greys_[before], true, bands);
        }
    }
    return bands;
}

}  // namespace galley::texture::etc1s
