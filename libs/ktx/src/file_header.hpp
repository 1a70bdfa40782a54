// The start of a KTX2 file as it is stored. Its numbers are little-endian, like those of every host that Galley has.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace galley::ktx {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::array<std::uint8_t, 12> ktx2_identifier{0xAB, 'K',  'T',  'X',  ' ',  '2',
                                                              '0',  0xBB, '\r', '\n', 0x1A, '\n'};

// NOLINTNEXTLINE(performance-enum-size): as wide as the file's field
enum class Supercompression : std::uint32_t { none, basis_lz, zstd, zlib };

struct FileHeader {
    std::array<std::uint8_t, 12> identifier = ktx2_identifier;
    std::uint32_t vk_format = 0;
    std::uint32_t type_size = 1;
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t depth = 0;
    std::uint32_t layers = 0;
    std::uint32_t faces = 1;
    std::uint32_t levels = 1;
    Supercompression supercompression = Supercompression::none;
    std::uint32_t descriptor_offset = 0;
    std::uint32_t descriptor_bytes = 0;
    std::uint32_t key_values_offset = 0;
    std::uint32_t key_values_bytes = 0;
    std::uint64_t global_data_offset = 0;
    std::uint64_t global_data_bytes = 0;
};
static_assert(sizeof(FileHeader) == 80);

/// One of these for each level follows the header, largest level first.
struct LevelEntry {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
    std::uint64_t inflated_bytes = 0;
};

}  // namespace galley::ktx
