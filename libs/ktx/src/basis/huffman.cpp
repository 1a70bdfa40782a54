#include "basis/huffman.hpp"

#include <algorithm>
#include <array>

namespace galley::ktx {
namespace {

constexpr unsigned longest_length = 16;

// A table's code lengths are themselves Huffman coded. Symbols up to 16 are lengths, and four more are runs.

constexpr std::array<std::uint8_t, 21> length_symbol_order{17, 18, 19, 20, 0,  8, 7,  9, 6,  10, 5,
                                                           11, 4,  12, 3,  13, 2, 14, 1, 15, 16};

struct RunKind {
    /// Whether it is a run of zeros, rather than of the length before it.
    bool zeros;
    unsigned count_bits;
    std::size_t shortest;
};

constexpr std::size_t first_run_symbol = longest_length + 1;
constexpr std::array<RunKind, 4> run_kinds{{{.zeros = true, .count_bits = 3, .shortest = 3},
                                            {.zeros = true, .count_bits = 7, .shortest = 11},
                                            {.zeros = false, .count_bits = 2, .shortest = 3},
                                            {.zeros = false, .count_bits = 7, .shortest = 7}}};

std::uint16_t reversed(std::uint32_t code, unsigned length) {
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0F0F) << 4 | (code >> 4 & 0x0F0F);
    return static_cast<std::uint16_t>(((code & 0xFF) << 8 | code >> 8) >> (16 - length));
}

/// Each symbol's code with its first bit lowest. Empty if there are more codes of these lengths than can be told apart.
std::vector<std::uint16_t> canonical_codes(std::span<const std::uint8_t> lengths) {
    std::array<std::uint32_t, longest_length + 1> counts{};
    for (const std::uint8_t length : lengths) ++counts[length];
    std::array<std::uint32_t, longest_length + 1> next{};
    for (unsigned length = 1; length < longest_length; ++length) next[length + 1] = (next[length] + counts[length]) * 2;
    if (next.back() + counts.back() > 1u << longest_length) return {};
    std::vector<std::uint16_t> codes(lengths.size());
    for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
        if (const unsigned length = lengths[symbol]; length != 0) codes[symbol] = reversed(next[length]++, length);
    }
    return codes;
}

/// The depth of each leaf in a Huffman tree. `weights` has two or more, in rising order.
std::vector<std::uint32_t> leaf_depths(std::vector<std::uint64_t> weights) {
    const std::size_t leaves = weights.size();
    std::vector<std::uint32_t> parents(2 * leaves - 1);
    // Branches are made in rising order too, so the lightest node heads one of two queues.
    std::size_t leaf = 0;
    std::size_t branch = leaves;
    const auto take_lightest = [&] {
        const bool is_leaf = leaf < leaves && (branch == weights.size() || weights[leaf] <= weights[branch]);
        const std::size_t node = is_leaf ? leaf++ : branch++;
        parents[node] = static_cast<std::uint32_t>(weights.size());
        return weights[node];
    };
    while (weights.size() < parents.size()) {
        const std::uint64_t first = take_lightest();
        const std::uint64_t second = take_lightest();
        weights.push_back(first + second);
    }
    std::vector<std::uint32_t> depths(parents.size());
    for (std::size_t node = parents.size() - 1; node-- > 0;) depths[node] = depths[parents[node]] + 1;
    depths.resize(leaves);
    return depths;
}

/// Up to the last symbol that is used. A table may not be empty, so if none is, symbol 0 gets a code.
std::vector<std::uint8_t> code_lengths(std::span<const std::uint32_t> counts, unsigned longest_code) {
    std::vector<std::uint32_t> used;
    for (std::uint32_t symbol = 0; symbol < counts.size(); ++symbol) {
        if (counts[symbol] != 0) used.push_back(symbol);
    }
    std::vector<std::uint8_t> lengths(used.empty() ? 1 : used.back() + 1);
    if (used.size() < 2) {
        lengths.back() = 1;
        return lengths;
    }
    std::ranges::stable_sort(used, {}, [&](std::uint32_t symbol) { return counts[symbol]; });
    // Counting the rarest symbols as more common than they are makes the tree shallower.
    for (std::uint64_t least = 1;; least *= 2) {
        std::vector<std::uint64_t> weights;
        weights.reserve(2 * used.size());
        for (const std::uint32_t symbol : used) weights.push_back(std::max<std::uint64_t>(counts[symbol], least));
        const std::vector<std::uint32_t> depths = leaf_depths(std::move(weights));
        if (std::ranges::max(depths) > longest_code) continue;
        for (std::size_t i = 0; i < used.size(); ++i) lengths[used[i]] = static_cast<std::uint8_t>(depths[i]);
        return lengths;
    }
}

/// Calls `emit(symbol, extra, extra_bits)` for each length or run.
template <class Emit>
void as_length_symbols(std::span<const std::uint8_t> lengths, Emit emit) {
    for (std::size_t at = 0; at < lengths.size();) {
        const std::uint8_t length = lengths[at];
        const std::size_t short_kind = length == 0 ? 0 : 2;
        const RunKind& long_run = run_kinds[short_kind + 1];
        const std::size_t most = std::min(lengths.size() - at, long_run.shortest + (1u << long_run.count_bits) - 1);
        std::size_t count = 1;
        while (count < most && lengths[at + count] == length) ++count;
        if (count < run_kinds[short_kind].shortest || (length != 0 && (at == 0 || lengths[at - 1] != length))) {
            emit(length, 0, 0);
            ++at;
            continue;
        }
        const std::size_t kind = short_kind + (count < long_run.shortest ? 0 : 1);
        emit(first_run_symbol + kind, static_cast<std::uint32_t>(count - run_kinds[kind].shortest),
             run_kinds[kind].count_bits);
        at += count;
    }
}

}  // namespace

std::optional<HuffmanDecoder> HuffmanDecoder::from_lengths(std::span<const std::uint8_t> lengths) {
    const std::vector<std::uint16_t> codes = canonical_codes(lengths);
    if (codes.empty()) return std::nullopt;
    std::array<std::vector<std::uint32_t>, longest_length + 1> symbols_by_length;
    for (std::uint32_t symbol = 0; symbol < lengths.size(); ++symbol) {
        symbols_by_length[lengths[symbol]].push_back(symbol);
    }
    // The table for codes of one more bit is the last one twice, with those codes added.
    HuffmanDecoder decoder;
    const unsigned longest = std::ranges::max(lengths);
    decoder.entries_.resize(std::size_t{1} << longest);
    decoder.mask_ = decoder.entries_.size() - 1;
    for (unsigned length = 1; length <= longest; ++length) {
        const std::size_t half = std::size_t{1} << (length - 1);
        std::copy_n(decoder.entries_.data(), half, &decoder.entries_[half]);
        for (const std::uint32_t symbol : symbols_by_length[length]) {
            decoder.entries_[codes[symbol]] = symbol << 8 | length;
        }
    }
    return decoder;
}

std::optional<HuffmanDecoder> HuffmanDecoder::read(BitReader& bits, std::uint32_t most_symbols) {
    const std::size_t symbols = bits.read(14);
    const std::size_t length_symbols = bits.read(5);
    if (symbols == 0 || symbols > most_symbols || length_symbols > length_symbol_order.size()) return std::nullopt;
    std::array<std::uint8_t, length_symbol_order.size()> length_lengths{};
    for (std::size_t i = 0; i < length_symbols; ++i) {
        length_lengths[length_symbol_order[i]] = static_cast<std::uint8_t>(bits.read(3));
    }
    const std::optional<HuffmanDecoder> length_code = from_lengths(length_lengths);
    if (!length_code) return std::nullopt;

    std::vector<std::uint8_t> lengths;
    while (lengths.size() < symbols) {
        const std::uint32_t symbol = length_code->decode(bits);
        if (symbol == invalid) return std::nullopt;
        if (symbol < first_run_symbol) {
            lengths.push_back(static_cast<std::uint8_t>(symbol));
            continue;
        }
        const RunKind& run = run_kinds[symbol - first_run_symbol];
        const std::uint8_t length = run.zeros || lengths.empty() ? 0 : lengths.back();
        if (!run.zeros && length == 0) return std::nullopt;
        lengths.insert(lengths.end(), run.shortest + bits.read(run.count_bits), length);
    }
    if (lengths.size() != symbols || bits.overran()) return std::nullopt;
    return from_lengths(lengths);
}

HuffmanEncoder::HuffmanEncoder(std::span<const std::uint32_t> counts, unsigned longest_code)
    : lengths_(code_lengths(counts, longest_code)), codes_(canonical_codes(lengths_)) {}

void HuffmanEncoder::write_table(BitWriter& bits) const {
    std::array<std::uint32_t, length_symbol_order.size()> counts{};
    as_length_symbols(lengths_, [&](std::size_t symbol, std::uint32_t, unsigned) { ++counts[symbol]; });
    const HuffmanEncoder length_code(counts, 7);
    std::size_t sent = length_symbol_order.size();
    while (counts[length_symbol_order[sent - 1]] == 0) --sent;

    bits.write(static_cast<std::uint32_t>(lengths_.size()), 14);
    bits.write(static_cast<std::uint32_t>(sent), 5);
    for (const std::uint8_t symbol : std::span(length_symbol_order).first(sent)) {
        bits.write(counts[symbol] == 0 ? 0 : length_code.lengths_[symbol], 3);
    }
    as_length_symbols(lengths_, [&](std::size_t symbol, std::uint32_t extra, unsigned extra_bits) {
        length_code.encode(bits, symbol);
        bits.write(extra, extra_bits);
    });
}

}  // namespace galley::ktx
