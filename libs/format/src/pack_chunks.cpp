// Compression of one chunk. Every step is exact, because an asset is known by the hash of its bytes.
#include <meshoptimizer.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>

#include "galley/format/mesh.hpp"
#include "pack_file.hpp"

namespace galley::format::pack_file {
namespace {

/// Small enough to stay in a core's cache and to spread one texture over several cores. At half this, zstd looks for
/// shorter matches, which save nothing here and are slower both ways.
constexpr std::size_t usual_chunk_size = 512 << 10;
/// Setting zstd's decoder up for less takes longer than reading what it would save.
constexpr std::size_t shortest_compressed = 256;
/// A shorter stream saves less than its own chunk costs.
constexpr std::size_t shortest_filtered = 256;
/// Of meshoptimizer's vertex codec.
constexpr int codec_level = 2;
constexpr int codec_version = 1;

const unsigned char* as_uchar(const std::byte* bytes) {
    return reinterpret_cast<const unsigned char*>(bytes);
}

unsigned char* as_uchar(std::byte* bytes) {
    return reinterpret_cast<unsigned char*>(bytes);
}

std::size_t element_size(Filter filter, std::size_t stride) {
    if (filter == Filter::none) return 1;
    return filter == Filter::triangles ? 3 * stride : stride;
}

bool suits(Filter filter, std::size_t stride) {
    if (filter == Filter::triangles) return stride == 2 || stride == 4;
    return filter == Filter::vertices && stride > 0 && stride <= 256 && stride % 4 == 0;
}

struct Run {
    std::span<const std::byte> bytes;
    Filter filter = Filter::none;
    std::size_t stride = 0;
};

void cut(const Run& run, std::vector<Chunk>& chunks) {
    const std::size_t longest = usual_chunk_size - usual_chunk_size % element_size(run.filter, run.stride);
    for (std::size_t start = 0; start < run.bytes.size(); start += longest) {
        chunks.push_back({.size = static_cast<std::uint32_t>(std::min(longest, run.bytes.size() - start)),
                          .stride = static_cast<std::uint16_t>(run.stride),
                          .filter = run.filter});
    }
}

/// In the order of the file.
std::vector<Run> filtered_runs(const Mesh& mesh) {
    std::vector<Run> runs;
    const auto add = [&](const Stream& stream, Filter filter) {
        if (stream.bytes.size() < shortest_filtered || !suits(filter, stream.stride())) return;
        if (stream.bytes.size() % element_size(filter, stream.stride()) != 0) return;
        runs.push_back({.bytes = stream.bytes, .filter = filter, .stride = stream.stride()});
    };
    for (const MeshPrimitive& primitive : mesh.primitives()) {
        if (primitive.topology == Topology::triangles) add(primitive.indices, Filter::triangles);
        const MorphStreams& morphs = primitive.morphs;
        for (const Stream* stream :
             {&primitive.positions, &primitive.normals, &primitive.tangents, &primitive.colors, &primitive.influences,
              &morphs.starts, &morphs.targets, &morphs.positions, &morphs.normals, &morphs.tangents}) {
            add(*stream, Filter::vertices);
        }
        for (const Stream& uvs : primitive.uv_sets) add(uvs, Filter::vertices);
    }
    std::ranges::sort(runs, {}, [](const Run& run) { return run.bytes.data(); });
    return runs;
}

Bytes filter_vertices(std::span<const std::byte> bytes, std::size_t stride) {
    const std::size_t count = bytes.size() / stride;
    Bytes filtered(meshopt_encodeVertexBufferBound(count, stride));
    filtered.resize(meshopt_encodeVertexBufferLevel(as_uchar(filtered.data()), filtered.size(), bytes.data(), count,
                                                    stride, codec_level, codec_version));
    return filtered;
}

/// The index codec may start a triangle at any of its corners. A byte for each triangle comes first, and says which
/// of the decoded corners was the first. Empty if the codec could not do it.
Bytes filter_triangles(std::span<const std::byte> bytes, std::size_t stride) {
    std::vector<std::uint32_t> indices(bytes.size() / stride);
    for (std::size_t index = 0; index < indices.size(); ++index) {
        std::memcpy(&indices[index], &bytes[index * stride], stride);
    }
    const std::size_t triangles = indices.size() / 3;
    Bytes filtered(triangles +
                   meshopt_encodeIndexBufferBound(indices.size(), std::size_t{std::ranges::max(indices)} + 1));
    unsigned char* const coded = as_uchar(&filtered[triangles]);
    const std::size_t coded_size =
        meshopt_encodeIndexBuffer(coded, filtered.size() - triangles, indices.data(), indices.size());
    std::vector<std::uint32_t> decoded(indices.size());
    if (meshopt_decodeIndexBuffer(decoded.data(), decoded.size(), 4, coded, coded_size) != 0) return {};

    for (std::size_t triangle = 0; triangle < triangles; ++triangle) {
        const auto corners = std::span(decoded).subspan(3 * triangle, 3);
        int turns = 0;
        for (; !std::ranges::equal(corners, std::span(indices).subspan(3 * triangle, 3)); ++turns) {
            if (turns == 2) return {};
            std::ranges::rotate(corners, corners.begin() + 1);
        }
        filtered[triangle] = static_cast<std::byte>(turns);
    }
    filtered.resize(triangles + coded_size);
    return filtered;
}

template <class Index>
void turn_back(std::span<const std::byte> turns, std::byte* triangle) {
    for (const std::byte turn : turns) {
        // Straight from the decoded corners: reading a wider copy of them back would stall on its stores.
        const auto corner = [&](std::size_t at) {
            Index index = 0;
            std::memcpy(&index, triangle + at * sizeof index, sizeof index);
            return index;
        };
        constexpr std::array<std::uint8_t, 5> order = {0, 1, 2, 0, 1};
        const std::size_t first = std::min(std::to_integer<std::size_t>(turn), std::size_t{2});
        for (const Index index : {corner(order[first]), corner(order[first + 1]), corner(order[first + 2])}) {
            std::memcpy(triangle, &index, sizeof index);
            triangle += sizeof index;
        }
    }
}

bool unfilter(const Chunk& chunk, std::span<const std::byte> filtered, std::span<std::byte> out) {
    const std::size_t count = out.size() / chunk.stride;
    if (chunk.filter == Filter::vertices) {
        return meshopt_decodeVertexBuffer(out.data(), count, chunk.stride, as_uchar(filtered.data()),
                                          filtered.size()) == 0;
    }
    if (filtered.size() < count / 3 || reinterpret_cast<std::uintptr_t>(out.data()) % chunk.stride != 0) return false;
    const auto coded = filtered.subspan(count / 3);
    if (meshopt_decodeIndexBuffer(out.data(), count, chunk.stride, as_uchar(coded.data()), coded.size()) != 0) {
        return false;
    }
    (chunk.stride == 2 ? turn_back<std::uint16_t> : turn_back<std::uint32_t>)(filtered.first(count / 3), out.data());
    return true;
}

/// One frame, or the bytes as they are.
Bytes compress(std::span<const std::byte> bytes, int level) {
    if (bytes.size() < shortest_compressed) return {std::from_range, bytes};
    // A context's tables are several times the size of a chunk. What it did before has no bearing on its output.
    thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (!context) throw std::bad_alloc();
    // With too little room zstd fails, and what would hardly shrink is not worth the time to decode.
    const std::size_t room = bytes.size() - bytes.size() / 64 - 1;
    thread_local Bytes frame;
    frame.resize(std::max(frame.size(), room));
    const std::size_t size = ZSTD_compressCCtx(context.get(), frame.data(), room, bytes.data(), bytes.size(), level);
    if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    return {std::from_range, ZSTD_isError(size) != 0 ? bytes : std::span(frame).first(size)};
}

bool decompress(std::span<const std::byte> stored, std::span<std::byte> out) {
    if (stored.size() == out.size()) {
        std::ranges::copy(stored, out.begin());
        return true;
    }
    // Making a context takes as long as decoding a small chunk.
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (!context) throw std::bad_alloc();
    return ZSTD_decompressDCtx(context.get(), out.data(), out.size(), stored.data(), stored.size()) == out.size();
}

}  // namespace

std::vector<Chunk> plan_chunks(AssetKind kind, const SharedBytes& bytes) {
    std::vector<Chunk> chunks;
    const std::byte* done = bytes.begin();
    if (kind == AssetKind::mesh) {
        for (const Run& run : Mesh::open(bytes).transform(filtered_runs).value_or(std::vector<Run>())) {
            cut({.bytes = {done, run.bytes.data()}}, chunks);
            cut(run, chunks);
            done = run.bytes.data() + run.bytes.size();
        }
    }
    cut({.bytes = {done, bytes.end()}}, chunks);
    return chunks;
}

Bytes encode_chunk(std::span<const std::byte> bytes, int level, Chunk& chunk) {
    Bytes filtered;
    if (chunk.filter == Filter::vertices) filtered = filter_vertices(bytes, chunk.stride);
    if (chunk.filter == Filter::triangles) filtered = filter_triangles(bytes, chunk.stride);
    if (filtered.empty()) chunk = {.size = chunk.size};
    const std::span<const std::byte> input = filtered.empty() ? bytes : filtered;

    Bytes stored = compress(input, level);
    chunk.filtered_size = static_cast<std::uint32_t>(input.size());
    chunk.stored_size = static_cast<std::uint32_t>(stored.size());
    return stored;
}

bool is_plausible(const Chunk& chunk) {
    if (chunk.size > Chunk::max_size || chunk.stored_size == 0 || chunk.stored_size > chunk.filtered_size) return false;
    if (chunk.filter == Filter::none) return chunk.filtered_size == chunk.size;
    return chunk.filtered_size <= Chunk::max_filtered_size && suits(chunk.filter, chunk.stride) &&
           chunk.size % element_size(chunk.filter, chunk.stride) == 0;
}

bool decode_chunk(const Chunk& chunk, std::span<const std::byte> stored, std::span<std::byte> out) {
    if (chunk.filter == Filter::none) return decompress(stored, out);
    if (chunk.stored_size == chunk.filtered_size) return unfilter(chunk, stored, out);
    thread_local Bytes filtered;
    filtered.resize(std::max<std::size_t>(filtered.size(), chunk.filtered_size));
    const auto used = std::span(filtered).first(chunk.filtered_size);
    return decompress(stored, used) && unfilter(chunk, used, out);
}

}  // namespace galley::format::pack_file
