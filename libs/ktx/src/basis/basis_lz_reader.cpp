#include <cstring>

#include "basis/basis_lz.hpp"
#include "galley/ktx/codes.hpp"

namespace galley::ktx {
namespace {

constexpr std::uint32_t any_symbol_count = 1u << 14;
constexpr std::uint32_t predicted_frame_flag = 2;

std::unexpected<Error> damaged(std::string_view part) {
    return fail(codes::ktx_malformed, "the KTX2 file's BasisLZ {} is damaged", part);
}

bool read_code(BitReader& bits, std::uint32_t most_symbols, HuffmanDecoder& code) {
    std::optional<HuffmanDecoder> read = HuffmanDecoder::read(bits, most_symbols);
    if (!read) return false;
    code = *std::move(read);
    return true;
}

bool read_endpoints(BitReader bits, std::span<Etc1sEndpoint> endpoints) {
    std::array<HuffmanDecoder, 3> color_codes;
    HuffmanDecoder table_code;
    for (HuffmanDecoder& code : color_codes) {
        if (!read_code(bits, 32, code)) return false;
    }
    if (!read_code(bits, 8, table_code)) return false;
    const bool grey = bits.read(1) != 0;

    std::uint32_t symbols = 0;
    const auto advance = [&](std::uint8_t& value, const HuffmanDecoder& code, unsigned limit) {
        const std::uint32_t difference = code.decode(bits);
        symbols |= difference;
        value = static_cast<std::uint8_t>((value + difference) % limit);
    };
    Etc1sEndpoint last = endpoint_before_first;
    for (Etc1sEndpoint& endpoint : endpoints) {
        advance(last.table, table_code, 8);
        for (std::uint8_t& value : std::span(last.color).first(grey ? 1 : 3)) {
            advance(value, color_codes[color_code_after(value)], 32);
        }
        if (grey) last.color.fill(last.color[0]);
        endpoint = last;
    }
    return symbols < HuffmanDecoder::invalid && !bits.overran();
}

bool read_selectors(BitReader bits, std::span<Etc1sSelector> selectors) {
    if (bits.read(2) != 0) return false;
    if (const bool raw = bits.read(1) != 0; raw) {
        for (Etc1sSelector& selector : selectors) selector = bits.read(32);
        return !bits.overran();
    }
    HuffmanDecoder row_code;
    if (!read_code(bits, 256, row_code)) return false;
    Etc1sSelector last = selectors.front() = bits.read(32);
    for (Etc1sSelector& selector : selectors.subspan(1)) {
        for (unsigned row = 0; row < 4; ++row) {
            const std::uint32_t difference = row_code.decode(bits);
            if (difference == HuffmanDecoder::invalid) return false;
            last ^= difference << 8 * row;
        }
        selector = last;
    }
    return !bits.overran();
}

bool read_slice_codes(BitReader bits, GlobalData& global) {
    if (!read_code(bits, prediction_run_symbol + 1, global.prediction_code) ||
        !read_code(bits, any_symbol_count, global.endpoint_delta_code) ||
        !read_code(bits, any_symbol_count, global.selector_code) ||
        !read_code(bits, long_selector_run_symbol + 1, global.selector_run_code)) {
        return false;
    }
    global.history_size = bits.read(13);
    return !bits.overran();
}

/// Decodes one slice from top to bottom.
class SliceReader {
public:
    SliceReader(const GlobalData& global, std::span<const std::byte> bytes, std::size_t columns);

    /// The next row of blocks, which all lie inside the codebooks. Empty if the slice is damaged or has ended.
    [[nodiscard]] std::span<const Etc1sBlock> read_row();

private:
    std::uint32_t read_predictions(BitReader& bits);
    std::uint32_t read_selector(BitReader& bits);

    const GlobalData& global_;
    BitReader bits_;
    std::vector<Etc1sBlock> row_;
    std::size_t rows_read_ = 0;
    /// For each two columns, the symbol that the last even row brought.
    std::vector<std::uint32_t> predictions_;
    std::uint32_t last_predictions_ = 0;
    std::uint64_t prediction_repeats_ = 0;
    SelectorHistory history_;
    std::uint64_t selector_repeats_ = 0;
};

SliceReader::SliceReader(const GlobalData& global, std::span<const std::byte> bytes, std::size_t columns)
    : global_(global), bits_(bytes), row_(columns), predictions_((columns + 1) / 2), history_(global.history_size) {}

inline std::uint32_t SliceReader::read_predictions(BitReader& bits) {
    if (prediction_repeats_ != 0) {
        --prediction_repeats_;
    } else if (const std::uint32_t symbol = global_.prediction_code.decode(bits); symbol == prediction_run_symbol) {
        prediction_repeats_ = bits.read_chunked(prediction_run_chunk_bits) + shortest_run - 1;
    } else {
        last_predictions_ = symbol;
    }
    return last_predictions_;
}

inline std::uint32_t SliceReader::read_selector(BitReader& bits) {
    if (selector_repeats_ != 0) {
        --selector_repeats_;
        return history_.selectors().front();
    }
    const std::size_t count = global_.codebooks.selectors.size();
    const std::size_t history_size = history_.selectors().size();
    const std::uint32_t symbol = global_.selector_code.decode(bits);
    if (symbol < count) {
        if (history_size != 0) history_.add(static_cast<std::uint16_t>(symbol));
        return symbol;
    }
    if (symbol - count < history_size) return history_.use(symbol - count);
    if (symbol - count > history_size || history_size == 0) return HuffmanDecoder::invalid;
    const std::uint32_t run = global_.selector_run_code.decode(bits);
    if (run == HuffmanDecoder::invalid) return run;
    selector_repeats_ = shortest_run - 1;
    selector_repeats_ += run == long_selector_run_symbol ? bits.read_chunked(selector_run_chunk_bits) : run;
    return history_.selectors().front();
}

std::span<const Etc1sBlock> SliceReader::read_row() {
    // A copy stays in registers.
    BitReader bits = bits_;
    const auto endpoint_count = static_cast<std::uint32_t>(global_.codebooks.endpoints.size());
    const bool odd_row = rows_read_ % 2 != 0;
    // A neighbour that the image does not have is an endpoint that the codebook does not have.
    const std::uint32_t no_row_above = rows_read_ == 0 ? HuffmanDecoder::invalid : 0;
    std::uint32_t last = row_.back().endpoint;
    std::uint32_t left = HuffmanDecoder::invalid;
    std::uint32_t above_left = HuffmanDecoder::invalid;
    std::uint32_t predictions = 0;
    for (std::size_t x = 0; x < row_.size(); ++x, predictions >>= 2) {
        if (x % 2 == 0) {
            predictions = odd_row ? predictions_[x / 2] >> 4 : predictions_[x / 2] = read_predictions(bits);
            if (predictions == HuffmanDecoder::invalid) return {};
        }
        const std::uint32_t above = row_[x].endpoint | no_row_above;
        std::uint32_t endpoint = std::array{left, above, above_left, last}[predictions & 3];
        if (static_cast<Etc1sPrediction>(predictions & 3) == Etc1sPrediction::delta) {
            endpoint += global_.endpoint_delta_code.decode(bits);
            endpoint -= endpoint >= endpoint_count ? endpoint_count : 0;
        }
        const std::uint32_t selector = read_selector(bits);
        if (endpoint >= endpoint_count || selector == HuffmanDecoder::invalid) return {};
        row_[x] = {.endpoint = static_cast<std::uint16_t>(endpoint), .selector = static_cast<std::uint16_t>(selector)};
        last = left = endpoint;
        above_left = above;
    }
    bits_ = bits;
    ++rows_read_;
    if (bits.overran()) return {};
    return row_;
}

}  // namespace

Result<GlobalData> GlobalData::read(std::span<const std::byte> bytes, const Layout& layout) {
    GlobalHeader header;
    if (bytes.size() < sizeof header) return damaged("header");
    std::memcpy(&header, bytes.data(), sizeof header);
    const std::size_t image_count = std::size_t{layout.levels} * layout.images();
    std::size_t at = sizeof header + image_count * sizeof(ImageEntry);
    if (header.endpoint_count == 0 || header.selector_count == 0 ||
        at + header.endpoints_bytes + header.selectors_bytes + header.tables_bytes + header.extended_bytes !=
            bytes.size()) {
        return damaged("header");
    }

    GlobalData global;
    global.images.resize(image_count);
    std::memcpy(global.images.data(), &bytes[sizeof header], image_count * sizeof(ImageEntry));
    for (const ImageEntry& image : global.images) {
        if ((image.flags & predicted_frame_flag) != 0) {
            return fail(codes::ktx_unsupported, "the KTX2 file is a Basis video; save its frames as an array");
        }
    }
    const auto section = [&](std::size_t size) { return BitReader(bytes.subspan(std::exchange(at, at + size), size)); };
    global.codebooks.endpoints.resize(header.endpoint_count);
    global.codebooks.selectors.resize(header.selector_count);
    if (!read_endpoints(section(header.endpoints_bytes), global.codebooks.endpoints)) {
        return damaged("endpoint codebook");
    }
    if (!read_selectors(section(header.selectors_bytes), global.codebooks.selectors)) {
        return damaged("selector codebook");
    }
    if (!read_slice_codes(section(header.tables_bytes), global)) return damaged("table of codes");
    return global;
}

bool read_slice(const GlobalData& global, std::span<const std::byte> bytes, std::size_t columns, std::size_t rows,
                std::vector<Etc1sBlock>& blocks) {
    blocks.clear();
    blocks.reserve(columns * rows);
    SliceReader reader(global, bytes, columns);
    for (std::size_t y = 0; y < rows; ++y) {
        const std::span row = reader.read_row();
        if (row.empty()) return false;
        blocks.append_range(row);
    }
    return true;
}

}  // namespace galley::ktx
