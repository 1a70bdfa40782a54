#include "mips/strips.hpp"

#include <algorithm>

namespace galley::texture {
namespace {

// Large enough to fill the encoders' batches, and small enough to stay in the second-level cache between stages. The
// strips of the mips hold floats, so they have fewer texels.
constexpr std::uint32_t source_strip_texels = 1 << 16;
constexpr std::uint32_t mip_strip_texels = 1 << 14;
// Handing a strip to a sleeping thread costs the decoder a system call, which a very wide image must not pay often.
constexpr std::uint32_t least_source_rows = 16;

std::uint32_t rows_for(std::uint32_t level, std::uint32_t width) {
    if (level == 0) return std::max(source_strip_texels / width / 4 * 4, least_source_rows);
    return std::max(mip_strip_texels / width / 4, 1u) * 4;
}

}  // namespace

LevelStrips::LevelStrips(const Recipe& recipe, std::uint32_t level)
    : width_(ktx::level_side(recipe.source.width, level)),
      height_(ktx::level_side(recipe.source.height, level)),
      rows_per_strip_(rows_for(level, width_)),
      planes_(recipe.texels.planes),
      plane_stride_(width_ / 16 * 16 + 16 + slack_texels) {
    const std::size_t texels = std::size_t{width_} * held_rows(0) + slack_texels;
    texel_bytes_ = texels * texel_bytes(recipe.texels.storage);
    if (level != 0) {
        plane_values_ = held_rows(0) * planes_ * plane_stride_;
    } else if (texel_bytes(recipe.source_storage) != texel_bytes(recipe.texels.storage)) {
        source_bytes_ = texels * texel_bytes(recipe.source_storage);
    }
}

Strip& LevelStrips::acquire(std::uint32_t index) {
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<Strip>& strip = in_use_[index];
    if (strip) return *strip;
    if (spare_.empty()) {
        strip = std::make_unique<Strip>();
        strip->planes.resize(plane_values_);
        strip->source.resize(source_bytes_);
        strip->texels.resize(texel_bytes_);
    } else {
        strip = std::move(spare_.back());
        spare_.pop_back();
    }
    strip->index = index;
    strip->rows_missing = held_rows(index);
    return *strip;
}

void LevelStrips::release(const Strip& strip) {
    const std::scoped_lock lock(mutex_);
    spare_.push_back(std::move(in_use_.extract(strip.index).mapped()));
}

}  // namespace galley::texture
