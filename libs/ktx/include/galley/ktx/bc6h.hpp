// Unsigned BC6H: the tables of the Khronos Data Format Specification's BPTC chapter, and a decoder.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace galley::ktx {

/// Where one bit of a block's endpoints belongs.
struct Bc6hBit {
    /// 0 and 1 for the first subset, 2 and 3 for the second.
    std::uint8_t endpoint = 0;
    std::uint8_t channel = 0;
    std::uint8_t bit = 0;
};

/// A block is the mode's number, the endpoints, five bits of partition if there are two subsets, and the indices.
struct Bc6hMode {
    std::uint32_t number = 0;
    int endpoint_bits = 0;
    /// The stored width of every endpoint but the first, by channel. If narrower than the first, they are signed
    /// differences from it.
    std::array<int, 3> delta_bits{};
    std::array<Bc6hBit, 75> layout{};
    std::size_t layout_size = 0;

    [[nodiscard]] constexpr int number_bits() const { return number < 2 ? 2 : 5; }
    [[nodiscard]] constexpr int subsets() const { return number % 4 == 3 ? 1 : 2; }
    [[nodiscard]] constexpr int index_bits() const { return subsets() == 1 ? 4 : 3; }
    [[nodiscard]] constexpr bool has_deltas() const { return delta_bits[0] < endpoint_bits; }
    /// From the lowest bit of the block up.
    [[nodiscard]] constexpr std::span<const Bc6hBit> bits() const { return std::span(layout).first(layout_size); }
};

/// In `fields`, "G2:4" is bit 4 of endpoint 2's green, and "R0:fa" is bits 15 down to 10 of endpoint 0's red.
consteval Bc6hMode bc6h_mode(std::uint32_t number, int endpoint_bits, std::array<int, 3> delta_bits,
                             std::string_view fields) {
    Bc6hMode mode{.number = number, .endpoint_bits = endpoint_bits, .delta_bits = delta_bits};
    const auto hex = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; };
    for (std::size_t at = 0; at < fields.size();) {
        const std::string_view field = fields.substr(at, fields.find(' ', at) - at);
        const int first = hex(field[3]);
        const int last = hex(field.back());
        const int step = last < first ? -1 : 1;
        for (int bit = first; bit != last + step; bit += step) {
            mode.layout[mode.layout_size++] = {
                .endpoint = static_cast<std::uint8_t>(hex(field[1])),
                .channel = static_cast<std::uint8_t>(std::string_view("RGB").find(field[0])),
                .bit = static_cast<std::uint8_t>(bit)};
        }
        at += field.size() + 1;
    }
    return mode;
}

/// The ten modes with two subsets, then the four with one.
inline constexpr std::array<Bc6hMode, 14> bc6h_modes{
    bc6h_mode(
        0, 10, {5, 5, 5},
        "G2:4 B2:4 B3:4 R0:09 G0:09 B0:09 R1:04 G3:4 G2:03 G1:04 B3:0 G3:03 B1:04 B3:1 B2:03 R2:04 B3:2 R3:04 B3:3"),
    bc6h_mode(1, 7, {6, 6, 6},
              "G2:5 G3:4 G3:5 R0:06 B3:0 B3:1 B2:4 G0:06 B2:5 B3:2 G2:4 B0:06 B3:3 B3:5 B3:4 R1:05 G2:03 G1:05 G3:03 "
              "B1:05 B2:03 R2:05 R3:05"),
    bc6h_mode(2, 11, {5, 4, 4},
              "R0:09 G0:09 B0:09 R1:04 R0:a G2:03 G1:03 G0:a B3:0 G3:03 B1:03 B0:a B3:1 B2:03 R2:04 B3:2 R3:04 B3:3"),
    bc6h_mode(6, 11, {4, 5, 4},
              "R0:09 G0:09 B0:09 R1:03 R0:a G3:4 G2:03 G1:04 G0:a G3:03 B1:03 B0:a B3:1 B2:03 R2:03 B3:0 B3:2 R3:03 "
              "G2:4 B3:3"),
    bc6h_mode(10, 11, {4, 4, 5},
              "R0:09 G0:09 B0:09 R1:03 R0:a B2:4 G2:03 G1:03 G0:a B3:0 G3:03 B1:04 B0:a B2:03 R2:03 B3:1 B3:2 R3:03 "
              "B3:4 B3:3"),
    bc6h_mode(
        14, 9, {5, 5, 5},
        "R0:08 B2:4 G0:08 G2:4 B0:08 B3:4 R1:04 G3:4 G2:03 G1:04 B3:0 G3:03 B1:04 B3:1 B2:03 R2:04 B3:2 R3:04 B3:3"),
    bc6h_mode(
        18, 8, {6, 5, 5},
        "R0:07 G3:4 B2:4 G0:07 B3:2 G2:4 B0:07 B3:3 B3:4 R1:05 G2:03 G1:04 B3:0 G3:03 B1:04 B3:1 B2:03 R2:05 R3:05"),
    bc6h_mode(22, 8, {5, 6, 5},
              "R0:07 B3:0 B2:4 G0:07 G2:5 G2:4 B0:07 G3:5 B3:4 R1:04 G3:4 G2:03 G1:05 G3:03 B1:04 B3:1 B2:03 R2:04 "
              "B3:2 R3:04 B3:3"),
    bc6h_mode(26, 8, {5, 5, 6},
              "R0:07 B3:1 B2:4 G0:07 B2:5 G2:4 B0:07 B3:5 B3:4 R1:04 G3:4 G2:03 G1:04 B3:0 G3:03 B1:05 B2:03 R2:04 "
              "B3:2 R3:04 B3:3"),
    bc6h_mode(30, 6, {6, 6, 6},
              "R0:05 G3:4 B3:0 B3:1 B2:4 G0:05 G2:5 B2:5 B3:2 G2:4 B0:05 G3:5 B3:3 B3:5 B3:4 R1:05 G2:03 G1:05 G3:03 "
              "B1:05 B2:03 R2:05 R3:05"),
    bc6h_mode(3, 10, {10, 10, 10}, "R0:09 G0:09 B0:09 R1:09 G1:09 B1:09"),
    bc6h_mode(7, 11, {9, 9, 9}, "R0:09 G0:09 B0:09 R1:08 R0:a G1:08 G0:a B1:08 B0:a"),
    bc6h_mode(11, 12, {8, 8, 8}, "R0:09 G0:09 B0:09 R1:07 R0:ba G1:07 G0:ba B1:07 B0:ba"),
    bc6h_mode(15, 16, {4, 4, 4}, "R0:09 G0:09 B0:09 R1:03 R0:fa G1:03 G0:fa B1:03 B0:fa"),
};

/// Writes `width * height` RGBA texels with an alpha of 1, bit for bit as a GPU decodes them. Reserved modes are black.
void decode_bc6h(std::span<const std::byte> blocks, std::uint32_t width, std::uint32_t height, std::span<float> rgba);

}  // namespace galley::ktx
