// What a KTX2 file says about its texels, besides their format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "galley/ktx/image.hpp"
#include "galley/ktx/texture.hpp"

namespace galley::ktx {

struct Metadata {
    /// Unstated too if the file names another curve.
    Transfer transfer = Transfer::unstated;
    /// It names primaries other than those of sRGB, or a curve that is neither sRGB nor linear.
    bool has_other_color_space = false;
    bool is_premultiplied = false;
    /// From KTXorientation.
    bool right_to_left = false;
    bool bottom_up = false;
    /// KTXswizzle, in the file's bytes and unchecked. Empty if there is none.
    std::string_view swizzle{};

    /// Whether a reader that ignores all this, but for the transfer, sees the right image.
    [[nodiscard]] bool is_plain() const {
        return !has_other_color_space && !is_premultiplied && !right_to_left && !bottom_up &&
               (swizzle.empty() || swizzle == "rgba");
    }
};

/// For a file that read_layout has accepted. It touches no level.
[[nodiscard]] Metadata read_metadata(std::span<const std::byte> file);

// For a file that is not in memory: `file` is all of it, or at least its first KiB and all its metadata.

inline constexpr std::size_t max_header_bytes = 4 << 20;

/// As the other read_layout.
[[nodiscard]] Result<Layout> read_layout(std::span<const std::byte> file, std::uint64_t file_bytes);

/// Where each level starts in a file that has passed read_layout. Empty if they must be inflated or transcoded.
[[nodiscard]] std::vector<std::uint64_t> plain_level_offsets(std::span<const std::byte> file);

}  // namespace galley::ktx
