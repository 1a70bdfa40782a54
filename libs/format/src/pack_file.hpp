// The layout of a pack, which its reader and writer share. docs/formats.md says the same in words.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "galley/format/pack.hpp"
#include "record.hpp"

namespace galley::format::pack_file {

/// Not a FlatBuffer, but it words its errors as the records do.
inline constexpr RecordType type{.name = "pack", .identifier = "GPAK", .version = 1};

/// As in PNG, the bytes after the name show a transfer that changed line ends.
inline constexpr std::array<char, 8> magic = {'G', 'P', 'A', 'K', '\r', '\n', '\x1a', '\n'};

/// Followed by `section_count` Sections, the hash of all that, and then the sections' bytes with no gaps.
struct Header {
    std::array<char, 8> magic{};
    std::uint32_t version = 0;
    std::uint32_t section_count = 0;
};

inline constexpr std::uint32_t max_sections = 256;

using Tag = std::array<char, 4>;
inline constexpr Tag data_tag = {'D', 'A', 'T', 'A'};
inline constexpr Tag places_tag = {'P', 'L', 'A', 'C'};
inline constexpr Tag manifest_tag = {'M', 'A', 'N', 'I'};
inline constexpr Tag patch_tag = {'P', 'T', 'C', 'H'};

struct Section {
    /// A reader that does not know the tag must refuse the pack, not skip the section.
    static constexpr std::uint32_t required = 1;

    Tag tag{};
    std::uint32_t flags = 0;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    Hash hash{};
};

/// Where an asset's bytes are. There is one for each of the manifest's entries, in its order.
struct Place {
    /// In the file, and within the data section.
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    /// With none the bytes are raw. Otherwise they are this many Chunks, and then what each of those stores.
    std::uint64_t chunk_count = 0;
};

/// Raw assets from this size can be mapped, and start at a multiple of `page_size`. The others are aligned to 16.
inline constexpr std::uint64_t smallest_mapped = 256 << 10;
inline constexpr std::uint64_t page_size = 4096;

enum class Filter : std::uint8_t { none, vertices, triangles };

/// A part of an asset that decodes by itself: through zstd, and then through its filter.
struct Chunk {
    static constexpr std::uint32_t max_size = 1 << 20;
    static constexpr std::uint32_t max_filtered_size = 4 * max_size;

    std::uint32_t size = 0;
    std::uint32_t filtered_size = 0;
    /// If this equals `filtered_size`, zstd is skipped.
    std::uint32_t stored_size = 0;
    /// The bytes of one vertex or index.
    std::uint16_t stride = 0;
    Filter filter = Filter::none;
    std::uint8_t reserved = 0;
};

static_assert(sizeof(Header) == 16 && sizeof(Section) == 40 && sizeof(Place) == 24 && sizeof(Chunk) == 16);

template <class T>
[[nodiscard]] std::span<const std::byte> bytes_of(const T& value) {
    return std::as_bytes(std::span(&value, 1));
}

/// Cuts an asset into chunks, of which only `size`, `stride` and `filter` are set.
[[nodiscard]] std::vector<Chunk> plan_chunks(AssetKind kind, const SharedBytes& bytes);

/// Returns what to store, and sets the rest of `chunk`.
[[nodiscard]] Bytes encode_chunk(std::span<const std::byte> bytes, int level, Chunk& chunk);

/// Whether the sizes are within their limits and suit the filter, so that decode_chunk may be called.
[[nodiscard]] bool is_plausible(const Chunk& chunk);

/// False if the stored bytes are damaged. `out` has the chunk's size.
[[nodiscard]] bool decode_chunk(const Chunk& chunk, std::span<const std::byte> stored, std::span<std::byte> out);

[[nodiscard]] Bytes write_patch(const Patch& patch);
[[nodiscard]] Result<Patch> read_patch(std::span<const std::byte> bytes);

}  // namespace galley::format::pack_file
