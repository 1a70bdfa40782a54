// BasisLZ's bit streams and canonical Huffman codes, from the "Compressed Huffman Tables" section of the KTX File
// Format Specification and section 3.2.2 of RFC 1951. Bits fill each byte from its lowest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "galley/core/bytes.hpp"

namespace galley::ktx {

/// Gives zeros beyond the end, so that a caller need only ask `overran` once in a while.
class BitReader {
public:
    explicit BitReader(std::span<const std::byte> bytes) : bytes_(bytes) {}

    /// At least the next 32 bits.
    [[nodiscard]] std::uint64_t peek() const {
        const std::size_t first = position_ / 8;
        std::uint64_t word = 0;
        if (first + sizeof word <= bytes_.size()) {
            std::memcpy(&word, &bytes_[first], sizeof word);
        } else {
            for (std::size_t i = bytes_.size(); i > first; --i) {
                word = word << 8 | std::to_integer<unsigned>(bytes_[i - 1]);
            }
        }
        return word >> position_ % 8;
    }

    void skip(unsigned count) { position_ += count; }

    std::uint32_t read(unsigned count) {
        const auto value = static_cast<std::uint32_t>(peek() & ((1ULL << count) - 1));
        skip(count);
        return value;
    }

    /// A number in chunks of `chunk_bits`, each followed by a bit that says whether another comes.
    std::uint64_t read_chunked(unsigned chunk_bits) {
        std::uint64_t value = 0;
        for (unsigned shift = 0; shift < 32; shift += chunk_bits) {
            value |= std::uint64_t{read(chunk_bits)} << shift;
            if (read(1) == 0) break;
        }
        return value;
    }

    [[nodiscard]] bool overran() const { return position_ > bytes_.size() * 8; }

private:
    std::span<const std::byte> bytes_;
    std::size_t position_ = 0;
};

class BitWriter {
public:
    /// `value` must fit in `count` bits, of which there are at most 32.
    void write(std::uint32_t value, unsigned count) {
        pending_ |= std::uint64_t{value} << pending_count_;
        for (pending_count_ += count; pending_count_ >= 8; pending_count_ -= 8, pending_ >>= 8) {
            bytes_.push_back(static_cast<std::byte>(pending_));
        }
    }

    /// As BitReader::read_chunked takes it.
    void write_chunked(std::uint32_t value, unsigned chunk_bits) {
        const std::uint32_t more = 1u << chunk_bits;
        for (; value >= more; value >>= chunk_bits) write(value % more | more, chunk_bits + 1);
        write(value, chunk_bits + 1);
    }

    /// Pads the last byte with zeros.
    [[nodiscard]] Bytes finish() && {
        write(0, 7);
        return std::move(bytes_);
    }

private:
    Bytes bytes_;
    std::uint64_t pending_ = 0;
    unsigned pending_count_ = 0;
};

class HuffmanDecoder {
public:
    /// What bits that are no code decode to. It is above every symbol and every position in a codebook.
    static constexpr std::uint32_t invalid = 1u << 20;

    /// Nothing if the table is damaged or has more than `most_symbols`.
    [[nodiscard]] static std::optional<HuffmanDecoder> read(BitReader& bits, std::uint32_t most_symbols);

    std::uint32_t decode(BitReader& bits) const {
        const std::uint32_t entry = entries_[bits.peek() & mask_];
        bits.skip(entry & 0xFF);
        return entry >> 8;
    }

private:
    [[nodiscard]] static std::optional<HuffmanDecoder> from_lengths(std::span<const std::uint8_t> lengths);

    /// For every string of as many bits as the longest code: the symbol that it begins with, and that code's length.
    std::vector<std::uint32_t> entries_{invalid << 8};
    std::uint64_t mask_ = 0;
};

class HuffmanEncoder {
public:
    /// `counts` says how often each symbol will be written. There may be at most 16383 symbols.
    explicit HuffmanEncoder(std::span<const std::uint32_t> counts, unsigned longest_code = 16);

    void write_table(BitWriter& bits) const;
    void encode(BitWriter& bits, std::size_t symbol) const { bits.write(codes_[symbol], lengths_[symbol]); }

private:
    std::vector<std::uint8_t> lengths_;
    std::vector<std::uint16_t> codes_;
};

}  // namespace galley::ktx
