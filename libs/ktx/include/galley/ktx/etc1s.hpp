// ETC1S as BasisLZ stores it: two codebooks for a whole texture, and for each block an entry of either. This is what an
// encoder needs; reading is done by Texture.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "galley/core/bytes.hpp"
#include "galley/ktx/etc_tables.hpp"
#include "galley/ktx/texture.hpp"

namespace galley::ktx {

/// The four colours that a block's texels choose from.
struct Etc1sEndpoint {
    /// Five bits a channel.
    std::array<std::uint8_t, 3> color{};
    /// A row of etc1_modifiers.
    std::uint8_t table = 0;

    /// A channel of the colour that a selector value from 0 to 3 chooses.
    [[nodiscard]] constexpr int value(std::size_t channel, std::size_t selector) const {
        return std::clamp(etc1_expand(color[channel]) + etc1_modifiers[table][selector], 0, 255);
    }

    friend auto operator<=>(const Etc1sEndpoint&, const Etc1sEndpoint&) = default;
};

/// Two bits for each texel, row by row from the lowest bits.
using Etc1sSelector = std::uint32_t;

struct Etc1sCodebooks {
    std::vector<Etc1sEndpoint> endpoints{};
    std::vector<Etc1sSelector> selectors{};
};

/// Positions in the codebooks.
struct Etc1sBlock {
    std::uint16_t endpoint = 0;
    std::uint16_t selector = 0;

    friend bool operator==(const Etc1sBlock&, const Etc1sBlock&) = default;
};

/// How a block's endpoint is sent: as that of a neighbour, or as its distance in the codebook from the last block's.
enum class Etc1sPrediction : std::uint8_t { left, above, above_left, delta };

/// The one that write_etc1s uses for the block at (`x`, `y`) of a slice.
[[nodiscard]] inline Etc1sPrediction predict_endpoint(std::span<const Etc1sBlock> blocks, std::size_t columns,
                                                      std::size_t x, std::size_t y) {
    const std::size_t at = y * columns + x;
    const auto same = [&](std::size_t back) { return blocks[at - back].endpoint == blocks[at].endpoint; };
    if (x != 0 && same(1)) return Etc1sPrediction::left;
    if (y != 0 && same(columns)) return Etc1sPrediction::above;
    if (x != 0 && y != 0 && same(columns + 1)) return Etc1sPrediction::above_left;
    return Etc1sPrediction::delta;
}

/// Selectors that were used lately, and so have short codes. A new one enters the back half, and each use halves its
/// distance from the front.
class SelectorHistory {
public:
    /// The size in files that Galley writes.
    static constexpr std::size_t usual_size = 64;

    explicit SelectorHistory(std::size_t size = usual_size) : selectors_(size), next_(size / 2) {}

    [[nodiscard]] std::span<const std::uint16_t> selectors() const { return selectors_; }

    /// Returns the position that the selector takes. The history must have a size.
    std::size_t add(std::uint16_t selector) {
        const std::size_t position = next_;
        selectors_[position] = selector;
        next_ = position + 1 == selectors_.size() ? selectors_.size() / 2 : position + 1;
        return position;
    }

    std::uint16_t use(std::size_t position) {
        std::swap(selectors_[position], selectors_[position / 2]);
        return selectors_[position / 2];
    }

private:
    std::vector<std::uint16_t> selectors_;
    std::size_t next_;
};

/// The most entries of either codebook: a Huffman table has at most 16383 symbols, some of which the history takes.
inline constexpr std::size_t max_etc1s_codebook = 16383 - SelectorHistory::usual_size - 1;

/// How many slices each image has: a second holds alpha or green, as grey.
[[nodiscard]] constexpr std::uint32_t etc1s_slice_count(BasisChannels channels) {
    return channels == BasisChannels::rgb || channels == BasisChannels::rrr ? 1 : 2;
}

/// A KTX2 file with BasisLZ. The layout's format must be ETC1S. `blocks` has, for each level from the largest, for each
/// image, for each slice, its blocks row by row. Each codebook has from 1 to max_etc1s_codebook entries; the file is
/// smallest if neighbouring entries are alike.
[[nodiscard]] SharedBytes write_etc1s(const Layout& layout, const Etc1sCodebooks& codebooks,
                                      std::span<const Etc1sBlock> blocks);

}  // namespace galley::ktx
