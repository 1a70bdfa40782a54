// Each part of the stream is first made as a list of symbols, which are counted, and then written with the codes that
// the counts give.
#include <cassert>
#include <functional>

#include "basis/basis_lz.hpp"

namespace galley::ktx {
namespace {

/// Symbols for several Huffman codes, and plain numbers between them.
class SymbolStream {
public:
    /// One code for each of `symbol_counts`.
    explicit SymbolStream(std::initializer_list<std::size_t> symbol_counts) {
        for (const std::size_t count : symbol_counts) counts_.emplace_back(count);
    }

    void put(std::size_t code, std::size_t symbol) {
        ++counts_[code][symbol];
        items_.push_back({.value = static_cast<std::uint32_t>(symbol), .code = static_cast<std::uint8_t>(code)});
    }

    void put_chunked(std::size_t number, unsigned chunk_bits) {
        items_.push_back(
            {.value = static_cast<std::uint32_t>(number), .chunk_bits = static_cast<std::uint8_t>(chunk_bits)});
    }

    [[nodiscard]] std::size_t size() const { return items_.size(); }

    /// Call it once, after the last `put` and before the first `write`.
    void write_tables(BitWriter& bits) {
        for (const std::vector<std::uint32_t>& counts : counts_) codes_.emplace_back(counts).write_table(bits);
    }

    void write(BitWriter& bits, std::size_t first, std::size_t end) const {
        for (const Item& item : std::span(items_).subspan(first, end - first)) {
            if (item.chunk_bits == 0) {
                codes_[item.code].encode(bits, item.value);
            } else {
                bits.write_chunked(item.value, item.chunk_bits);
            }
        }
    }

private:
    struct Item {
        std::uint32_t value = 0;
        std::uint8_t code = 0;
        std::uint8_t chunk_bits = 0;
    };

    std::vector<std::vector<std::uint32_t>> counts_;
    std::vector<HuffmanEncoder> codes_;
    std::vector<Item> items_;
};

Bytes write_endpoints(std::span<const Etc1sEndpoint> endpoints) {
    constexpr std::size_t table_code = 3;
    const bool grey = std::ranges::all_of(endpoints, [](const Etc1sEndpoint& endpoint) {
        return endpoint.color[0] == endpoint.color[1] && endpoint.color[0] == endpoint.color[2];
    });
    SymbolStream symbols{32, 32, 32, 8};
    Etc1sEndpoint last = endpoint_before_first;
    for (const Etc1sEndpoint& endpoint : endpoints) {
        symbols.put(table_code, (endpoint.table - last.table) & 7);
        for (std::size_t c = 0; c < (grey ? 1u : 3u); ++c) {
            symbols.put(color_code_after(last.color[c]), (endpoint.color[c] - last.color[c]) & 31);
        }
        last = endpoint;
    }
    BitWriter bits;
    symbols.write_tables(bits);
    bits.write(grey ? 1 : 0, 1);
    symbols.write(bits, 0, symbols.size());
    return std::move(bits).finish();
}

Bytes write_selectors(std::span<const Etc1sSelector> selectors) {
    SymbolStream symbols{256};
    for (std::size_t i = 1; i < selectors.size(); ++i) {
        for (unsigned row = 0; row < 4; ++row) symbols.put(0, (selectors[i] ^ selectors[i - 1]) >> 8 * row & 0xFF);
    }
    BitWriter bits;
    // Two reserved bits, and one that would mark a codebook as not compressed.
    bits.write(0, 3);
    symbols.write_tables(bits);
    bits.write(selectors.front(), 32);
    symbols.write(bits, 0, symbols.size());
    return std::move(bits).finish();
}

/// How many of the first items have the key `key`.
template <class T, class Key, class KeyOf>
std::size_t run_length(std::span<const T> items, Key key, KeyOf key_of) {
    const auto differs = [&](const T& item) { return std::invoke(key_of, item) != key; };
    return static_cast<std::size_t>(std::ranges::find_if(items, differs) - items.begin());
}

/// Turns one slice into symbols.
class SliceWriter {
public:
    enum Code : std::uint8_t { prediction_code, endpoint_delta_code, selector_code, selector_run_code };

    SliceWriter(const Etc1sCodebooks& codebooks, std::span<const Etc1sBlock> blocks, std::size_t columns,
                SymbolStream& symbols)
        : codebooks_(codebooks), blocks_(blocks), columns_(columns), symbols_(symbols) {}

    void write() {
        const std::size_t rows = blocks_.size() / columns_;
        const std::size_t groups_across = (columns_ + 1) / 2;
        std::vector<std::uint8_t> groups(groups_across * ((rows + 1) / 2));
        for (std::size_t y = 0; y < rows; ++y) {
            for (std::size_t x = 0; x < columns_; ++x) {
                groups[y / 2 * groups_across + x / 2] |=
                    static_cast<std::uint8_t>(std::to_underlying(prediction(x, y)) << (y % 2 * 4 + x % 2 * 2));
            }
        }
        for (std::size_t y = 0, at = 0; y < rows; ++y) {
            for (std::size_t x = 0; x < columns_; ++x, ++at) {
                if (x % 2 == 0 && y % 2 == 0) put_predictions(std::span(groups).subspan(y / 2 * groups_across + x / 2));
                if (prediction(x, y) == Etc1sPrediction::delta) put_endpoint(at);
                put_selector(blocks_.subspan(at));
            }
        }
    }

private:
    [[nodiscard]] Etc1sPrediction prediction(std::size_t x, std::size_t y) const {
        return predict_endpoint(blocks_, columns_, x, y);
    }

    void put_predictions(std::span<const std::uint8_t> groups) {
        if (prediction_repeats_ != 0) {
            --prediction_repeats_;
        } else if (const std::size_t run = run_length(groups, last_predictions_, std::identity{});
                   run >= shortest_run) {
            symbols_.put(prediction_code, prediction_run_symbol);
            symbols_.put_chunked(run - shortest_run, prediction_run_chunk_bits);
            prediction_repeats_ = run - 1;
        } else {
            symbols_.put(prediction_code, last_predictions_ = groups.front());
        }
    }

    void put_endpoint(std::size_t at) {
        const std::size_t count = codebooks_.endpoints.size();
        const std::size_t last = at == 0 ? 0 : blocks_[at - 1].endpoint;
        symbols_.put(endpoint_delta_code, (blocks_[at].endpoint + count - last) % count);
    }

    void put_selector(std::span<const Etc1sBlock> blocks) {
        if (selector_repeats_ != 0) {
            --selector_repeats_;
            return;
        }
        const std::size_t count = codebooks_.selectors.size();
        const std::span recent = history_.selectors();
        const std::uint16_t selector = blocks.front().selector;
        const auto position = static_cast<std::size_t>(std::ranges::find(recent, selector) - recent.begin());
        if (position == recent.size()) {
            symbols_.put(selector_code, selector);
            history_.add(selector);
        } else if (const std::size_t run = run_length(blocks, recent.front(), &Etc1sBlock::selector);
                   run >= shortest_run) {
            const std::size_t sent = run - shortest_run;
            symbols_.put(selector_code, count + recent.size());
            symbols_.put(selector_run_code, std::min<std::size_t>(sent, long_selector_run_symbol));
            if (sent >= long_selector_run_symbol) symbols_.put_chunked(sent, selector_run_chunk_bits);
            selector_repeats_ = run - 1;
        } else {
            symbols_.put(selector_code, count + position);
            history_.use(position);
        }
    }

    const Etc1sCodebooks& codebooks_;
    std::span<const Etc1sBlock> blocks_;
    std::size_t columns_;
    SymbolStream& symbols_;
    std::uint8_t last_predictions_ = 0;
    std::size_t prediction_repeats_ = 0;
    SelectorHistory history_;
    std::size_t selector_repeats_ = 0;
};

void append(Bytes& bytes, std::span<const std::byte> more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
}

Bytes global_data(const Etc1sCodebooks& codebooks, std::span<const ImageEntry> images, const Bytes& tables) {
    const Bytes endpoints = write_endpoints(codebooks.endpoints);
    const Bytes selectors = write_selectors(codebooks.selectors);
    const GlobalHeader header{.endpoint_count = static_cast<std::uint16_t>(codebooks.endpoints.size()),
                              .selector_count = static_cast<std::uint16_t>(codebooks.selectors.size()),
                              .endpoints_bytes = static_cast<std::uint32_t>(endpoints.size()),
                              .selectors_bytes = static_cast<std::uint32_t>(selectors.size()),
                              .tables_bytes = static_cast<std::uint32_t>(tables.size())};
    Bytes bytes;
    for (const auto part : std::initializer_list<std::span<const std::byte>>{
             std::as_bytes(std::span(&header, 1)), std::as_bytes(images), endpoints, selectors, tables}) {
        append(bytes, part);
    }
    return bytes;
}

}  // namespace

SharedBytes write_etc1s(const Layout& layout, const Etc1sCodebooks& codebooks, std::span<const Etc1sBlock> blocks) {
    assert(std::max(codebooks.endpoints.size(), codebooks.selectors.size()) <= max_etc1s_codebook);
    const std::uint32_t slice_count = etc1s_slice_count(layout.channels);
    SymbolStream symbols{prediction_run_symbol + 1, codebooks.endpoints.size(),
                         codebooks.selectors.size() + SelectorHistory::usual_size + 1, long_selector_run_symbol + 1};
    std::vector<std::size_t> slice_starts{0};
    for (std::uint32_t level = 0; level < layout.levels; ++level) {
        const std::size_t columns = (layout.level_width(level) + 3) / 4;
        const std::size_t count = columns * ((layout.level_height(level) + 3) / 4);
        for (std::uint32_t slice = 0; slice < layout.images() * slice_count; ++slice) {
            SliceWriter(codebooks, blocks.first(count), columns, symbols).write();
            blocks = blocks.subspan(count);
            slice_starts.push_back(symbols.size());
        }
    }
    BitWriter tables;
    symbols.write_tables(tables);
    tables.write(SelectorHistory::usual_size, 13);

    std::vector<Bytes> levels(layout.levels);
    std::vector<ImageEntry> images(std::size_t{layout.levels} * layout.images());
    for (std::size_t slice = 0; slice + 1 < slice_starts.size(); ++slice) {
        BitWriter bits;
        symbols.write(bits, slice_starts[slice], slice_starts[slice + 1]);
        const Bytes bytes = std::move(bits).finish();
        Bytes& level = levels[slice / slice_count / layout.images()];
        images[slice / slice_count].slices[slice % slice_count] = {.offset = static_cast<std::uint32_t>(level.size()),
                                                                   .bytes = static_cast<std::uint32_t>(bytes.size())};
        append(level, bytes);
    }
    return write_supercompressed(layout, levels, global_data(codebooks, images, std::move(tables).finish()));
}

}  // namespace galley::ktx
