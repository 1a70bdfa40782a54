// BasisLZ, from the "BasisLZ Global Data" and "BasisLZ/ETC1S Bitstream" appendices of the KTX File Format
// Specification.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "basis/huffman.hpp"
#include "galley/core/error.hpp"
#include "galley/ktx/etc1s.hpp"

namespace galley::ktx {

/// The global data begins with this. An ImageEntry for each image of each level follows, then the four sections.
struct GlobalHeader {
    std::uint16_t endpoint_count = 0;
    std::uint16_t selector_count = 0;
    std::uint32_t endpoints_bytes = 0;
    std::uint32_t selectors_bytes = 0;
    std::uint32_t tables_bytes = 0;
    std::uint32_t extended_bytes = 0;
};

struct ImageEntry {
    /// A place in the image's level.
    struct Slice {
        std::uint32_t offset = 0;
        std::uint32_t bytes = 0;
    };

    std::uint32_t flags = 0;
    std::array<Slice, 2> slices{};
};

/// One symbol has the predictions of 2x2 blocks, and this one repeats the symbol before it.
inline constexpr std::uint32_t prediction_run_symbol = 256;
inline constexpr unsigned prediction_run_chunk_bits = 4;
/// A run of the history's first selector has its length as a symbol, or this symbol and then its length in chunks.
inline constexpr std::uint32_t long_selector_run_symbol = 63;
inline constexpr unsigned selector_run_chunk_bits = 7;
/// Runs of both kinds are sent as their length less this.
inline constexpr std::uint32_t shortest_run = 3;

/// What the first endpoint is sent as a difference from.
inline constexpr Etc1sEndpoint endpoint_before_first{.color = {16, 16, 16}, .table = 0};

/// Which of three codes a channel's difference from its last value has.
constexpr std::size_t color_code_after(std::uint8_t last_value) {
    return (last_value > 9 ? 1u : 0u) + (last_value > 21 ? 1u : 0u);
}

/// A file's global data, decoded.
struct GlobalData {
    [[nodiscard]] static Result<GlobalData> read(std::span<const std::byte> bytes, const Layout& layout);

    Etc1sCodebooks codebooks;
    /// For each level, for each image.
    std::vector<ImageEntry> images;
    HuffmanDecoder prediction_code;
    HuffmanDecoder endpoint_delta_code;
    HuffmanDecoder selector_code;
    HuffmanDecoder selector_run_code;
    std::size_t history_size = 0;
};

/// Replaces `blocks` with a slice's, which all lie inside the codebooks. False if the slice is damaged.
[[nodiscard]] bool read_slice(const GlobalData& global, std::span<const std::byte> bytes, std::size_t columns,
                              std::size_t rows, std::vector<Etc1sBlock>& blocks);

}  // namespace galley::ktx
