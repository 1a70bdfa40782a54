// From ETC1S blocks to a GPU's format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "galley/ktx/etc1s.hpp"

namespace galley::ktx {

/// The slices of an image, and where it goes.
struct Etc1sImage {
    std::span<const Etc1sBlock> first{};
    /// Empty if the texture has one slice.
    std::span<const Etc1sBlock> second{};
    /// As many blocks, or rows of `width` texels.
    std::span<std::byte> out{};
    std::size_t width = 0;
};

using Etc1sTranscoder = std::move_only_function<void(const Etc1sImage&)>;

/// `target` is RGBA8, BC7, ASTC 4x4 or ETC2, whose alpha takes the second slice; or BC4; or BC5 or EAC RG11, whose
/// green takes it. The codebooks must outlive the result, which keeps what it works out for each of their entries: use
/// one for a whole texture.
[[nodiscard]] Etc1sTranscoder etc1s_transcoder(const Etc1sCodebooks& codebooks, std::uint32_t slices, Format target);

}  // namespace galley::ktx
