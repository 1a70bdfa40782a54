// Reading and writing KTX2, from the Khronos KTX File Format Specification, version 2.0.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "galley/core/bytes.hpp"
#include "galley/core/error.hpp"
#include "galley/ktx/basis.hpp"
#include "galley/ktx/format.hpp"

namespace galley::ktx {

/// The side of mip `level`, of which 0 is the largest.
[[nodiscard]] constexpr std::uint32_t level_side(std::uint32_t top_side, std::uint32_t level) {
    return std::max(top_side >> level, 1u);
}

/// The levels of a chain that ends at 1x1.
[[nodiscard]] constexpr std::uint32_t full_level_count(std::uint32_t width, std::uint32_t height) {
    return static_cast<std::uint32_t>(std::bit_width(std::max(width, height)));
}

/// The shape of a 2D texture, a cube map, or an array of either.
struct Layout {
    Format format = Format::rgba8_srgb;
    std::uint32_t width = 1;
    std::uint32_t height = 1;
    std::uint32_t levels = 1;
    /// Zero if the texture is no array.
    std::uint32_t layers = 0;
    /// 6 for a cube map, in the order +X, -X, +Y, -Y, +Z, -Z.
    std::uint32_t faces = 1;
    /// Means something only if the format `is_basis`.
    BasisChannels channels = BasisChannels::rgba;

    /// The images in each level: every face of the first layer, then of the next.
    [[nodiscard]] std::uint32_t images() const { return std::max(layers, 1u) * faces; }
    [[nodiscard]] std::uint32_t level_width(std::uint32_t level) const { return level_side(width, level); }
    [[nodiscard]] std::uint32_t level_height(std::uint32_t level) const { return level_side(height, level); }

    /// The size of one image of a level.
    [[nodiscard]] std::uint64_t image_bytes(std::uint32_t level) const {
        return ktx::image_bytes(format, level_width(level), level_height(level));
    }

    /// The size of every image of every level.
    [[nodiscard]] std::uint64_t total_bytes() const;

    friend bool operator==(const Layout&, const Layout&) = default;
};

/// Whether the bytes begin as a KTX2 file does.
[[nodiscard]] bool is_ktx2(std::span<const std::byte> bytes);

/// Checks a file's header and every offset and size in it, and touches no level. The format is the stored one,
/// which may be Basis.
[[nodiscard]] Result<Layout> read_layout(std::span<const std::byte> file);

/// A checked KTX2 file. Cheap to copy; copies share the bytes and keep them alive.
class Texture {
public:
    /// Levels are used where they lie in `file`, unless they are supercompressed with zstd or zlib: those are
    /// inflated now, if they come to no more than `max_inflated_bytes`. Within the same limit, Basis textures are
    /// decoded to RGBA8, with their channels as BasisChannels names them. 3D textures are refused.
    [[nodiscard]] static Result<Texture> read(const SharedBytes& file, std::uint64_t max_inflated_bytes = 1ULL << 32);

    /// The same, except that Basis textures are transcoded to their transcode_target, on the calling thread. One
    /// channel comes out in red, and two in red and green.
    [[nodiscard]] static Result<Texture> read_for(const GpuFormats& gpu, const SharedBytes& file,
                                                  std::uint64_t max_inflated_bytes = 1ULL << 32);

    [[nodiscard]] const Layout& layout() const { return layout_; }

    /// Every image of a level, tightly packed, as a GPU copy takes them.
    [[nodiscard]] const SharedBytes& level(std::uint32_t level) const { return levels_[level]; }

    /// `index` is `layer * faces + face`.
    [[nodiscard]] std::span<const std::byte> image(std::uint32_t level, std::uint32_t index = 0) const;

    /// The text that the file holds under a key such as "KTXorientation"; empty if there is none.
    [[nodiscard]] std::string_view value(std::string_view key) const;

    /// Whether the file says that its colours have been multiplied by alpha. Galley writes none such.
    [[nodiscard]] bool is_premultiplied() const { return is_premultiplied_; }

private:
    Texture() = default;

    /// With no `gpu`, the channels stay where the file has them.
    [[nodiscard]] static Result<Texture> read_levels(const SharedBytes& file, const GpuFormats* gpu,
                                                     std::uint64_t max_bytes);

    Layout layout_;
    std::vector<SharedBytes> levels_;
    SharedBytes key_values_;
    bool is_premultiplied_ = false;
};

/// Makes a KTX2 file in one buffer, which the caller fills in place, from any number of threads.
class Writer {
public:
    /// The sides must be positive, and `levels` at most full_level_count of them. The format must be RGBA of 8, 16 or
    /// 32 bits a channel, or one of E5B9G9R9, BC4, BC5, BC6H, BC7, ASTC 4x4 and UASTC.
    explicit Writer(const Layout& layout);

    /// Uninitialised: the caller writes every byte of every image.
    [[nodiscard]] std::span<std::byte> image(std::uint32_t level, std::uint32_t index = 0) const;

    [[nodiscard]] SharedBytes finish() &&;

private:
    Layout layout_;
    std::vector<std::size_t> level_offsets_;
    std::size_t size_ = 0;
    std::shared_ptr<std::byte> file_;
};

/// A KTX2 file of levels that are compressed already, largest first: with BasisLZ and its `global_data` if the format
/// is ETC1S, and otherwise with zstd.
[[nodiscard]] SharedBytes write_supercompressed(const Layout& layout, std::span<const Bytes> levels,
                                                std::span<const std::byte> global_data = {});

}  // namespace galley::ktx
