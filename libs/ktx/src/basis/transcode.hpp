// From the levels of a Basis file to those of an ordinary texture.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "basis/basis_lz.hpp"
#include "basis/etc1s_transcoder.hpp"
#include "galley/core/error.hpp"
#include "galley/ktx/texture.hpp"

namespace galley::ktx {

/// It points into itself, so it stays where it is made.
class Transcoder {
public:
    /// `target` is one that transcode_target gives for the layout. With `for_sampling`, RGBA8 has the second channel of
    /// BasisChannels::rrrg in green, as the other targets do.
    Transcoder(const Layout& stored, Format target, bool for_sampling)
        : stored_(stored), target_(target), for_sampling_(for_sampling) {}
    Transcoder(const Transcoder&) = delete;
    Transcoder& operator=(const Transcoder&) = delete;
    ~Transcoder() = default;

    /// For ETC1S, before any level.
    [[nodiscard]] Result<> read_global_data(std::span<const std::byte> bytes);

    /// Fills `out` with every image of a level. UASTC must have been inflated; its blocks may lie in `out` itself.
    [[nodiscard]] Result<> transcode(std::uint32_t level, std::span<const std::byte> stored, std::span<std::byte> out);

private:
    bool etc1s_image(std::uint32_t level, std::uint32_t image, std::span<const std::byte> stored,
                     std::span<std::byte> out);
    [[nodiscard]] bool uastc_image(std::uint32_t level, std::span<const std::byte> blocks,
                                   std::span<std::byte> out) const;

    Layout stored_;
    Format target_;
    bool for_sampling_;
    GlobalData global_;
    Etc1sTranscoder etc1s_;
    std::array<std::vector<Etc1sBlock>, 2> slices_;
};

}  // namespace galley::ktx
