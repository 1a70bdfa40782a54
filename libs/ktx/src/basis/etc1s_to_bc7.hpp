// The Etc1sTranscoder for BC7.
#pragma once

#include <cstdint>
#include <vector>

#include "basis/etc1s_transcoder.hpp"

namespace galley::ktx {

/// Codebooks as SIMD lanes take them.
struct PackedCodebooks {
    struct Selector {
        Etc1sSelector values = 0;
        /// A byte for each value: how many texels have it.
        std::uint32_t counts = 0;
    };

    /// Five bits for each channel, and from bit 16 a byte for each of the table's two modifiers.
    std::vector<std::uint32_t> endpoints;
    std::vector<Selector> selectors;
};

/// Every instruction set gives the same bytes.
class Etc1sToBc7 {
public:
    explicit Etc1sToBc7(const Etc1sCodebooks& codebooks);

    void operator()(const Etc1sImage& image) const;

private:
    PackedCodebooks codebooks_;
};

}  // namespace galley::ktx
