#include "galley/ktx/astc_decoder.hpp"

#include <optional>
#include <utility>

#include "astc_sequence.hpp"

namespace galley::ktx {
namespace {

using Color = std::array<int, 4>;
/// Row by row, with room for the largest block.
using Texels = std::array<BlockTexel, 144>;

constexpr BlockTexel error_color{255, 0, 255, 255};

/// Every range that a block can use, smallest first.
constexpr std::array<AstcRange, 21> ranges = [] {
    constexpr std::array sizes{2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 80, 96, 128, 160, 192, 256};
    std::array<AstcRange, sizes.size()> all;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        const int bits = std::countr_zero(static_cast<unsigned>(sizes[i]));
        all[i] = {.radix = sizes[i] >> bits, .bits = bits};
    }
    return all;
}();

BlockReader reader_at(const BlockBits& bits, int position) {
    BlockReader reader(bits);
    for (; position > 0; position -= 32) reader.take_wide(std::min(position, 32));
    return reader;
}

/// Weights lie on a grid that may be coarser than the texels.
struct WeightGrid {
    int width = 0;
    int height = 0;
    int planes = 1;
    AstcRange range;

    [[nodiscard]] int count() const { return width * height * planes; }
    [[nodiscard]] int bits() const { return range.sequence_bits(count()); }
};

/// The width and height that a block mode gives its grid, or zeros if the mode is reserved.
std::array<int, 2> grid_size(int mode) {
    const int a = (mode >> 5) & 3;
    const int b = (mode >> 7) & 3;
    if ((mode & 3) != 0) {
        const std::array<int, 2> small = b < 2 ? std::array{a + 2, b + 6} : std::array{b, a + 2};
        return std::array<std::array<int, 2>, 4>{
            {{b + 4, a + 2}, {b + 8, a + 2}, {a + 2, b + 8}, small}}[(mode >> 2) & 3];
    }
    if ((mode & 15) == 0) return {};
    const std::array<std::array<int, 2>, 4> large{{{6, 10}, {10, 6}, {0, 0}, {0, 0}}};
    return std::array<std::array<int, 2>, 4>{{{12, a + 2}, {a + 2, 12}, {a + 6, (mode >> 9) + 6}, large[a]}}[b];
}

std::optional<WeightGrid> read_grid(int mode, const AstcOptions& options) {
    const auto [width, height] = grid_size(mode);
    if (width == 0 || std::cmp_greater(width, options.block_width) || std::cmp_greater(height, options.block_height)) {
        return std::nullopt;
    }
    const int step = 2 * ((mode & 3) != 0 ? mode & 3 : (mode >> 2) & 3) + ((mode >> 4) & 1) - 2;
    // One layout spends the two top bits on the height instead.
    const int flags = (mode & 0x183) == 0x100 ? 0 : mode >> 9;
    const WeightGrid grid{
        .width = width, .height = height, .planes = 1 + (flags >> 1), .range = ranges[step + 6 * (flags & 1)]};
    if (grid.count() > 64 || grid.bits() < 24 || grid.bits() > 96) return std::nullopt;
    return grid;
}

/// What a block says about its subsets, at its start and just below its weights.
struct Header {
    int subsets = 1;
    int seed = 0;
    std::array<int, 4> endpoint_modes{};
    /// The channel that the second plane of weights serves, or none.
    int plane_channel = -1;
    int endpoints_start = 17;
    int endpoints_end = 0;
};

Header read_header(const BlockBits& bits, const WeightGrid& grid) {
    BlockReader reader = reader_at(bits, 11);
    Header header{.subsets = reader.take(2) + 1, .endpoints_end = 128 - grid.bits()};
    const auto take_from_end = [&](int count) { return reader_at(bits, header.endpoints_end -= count).take(count); };
    int lowest_class = -1;
    if (header.subsets > 1) {
        header.seed = reader.take(10);
        header.endpoints_start = 29;
        lowest_class = reader.take(2) - 1;
    }
    int modes = reader.take(4);
    header.endpoint_modes.fill(modes);
    if (lowest_class >= 0) {
        modes |= take_from_end(3 * header.subsets - 4) << 4;
        for (int s = 0; s < header.subsets; ++s) {
            header.endpoint_modes[s] =
                4 * (lowest_class + ((modes >> s) & 1)) + ((modes >> (header.subsets + 2 * s)) & 3);
        }
    }
    if (grid.planes == 2) header.plane_channel = take_from_end(2);
    return header;
}

using Endpoints = std::array<Color, 2>;

/// Stores greys more finely: red and green are kept as twice their distance from blue.
Endpoints contract_if_falling(const Endpoints& ends) {
    if (ends[0][0] + ends[0][1] + ends[0][2] <= ends[1][0] + ends[1][1] + ends[1][2]) return ends;
    const auto contract = [](const Color& c) { return Color{(c[0] + c[2]) >> 1, (c[1] + c[2]) >> 1, c[2], c[3]}; };
    return {contract(ends[1]), contract(ends[0])};
}

/// The modes that store a pair of values for each of their channels, as two ends or as a base and an offset.
Endpoints paired_endpoints(int mode, std::span<const int> values) {
    Endpoints ends{{{0, 0, 0, 255}, {0, 0, 0, 255}}};
    for (std::size_t c = 0; c < values.size() / 2; ++c) {
        int first = values[2 * c];
        int second = values[2 * c + 1];
        if (mode % 2 != 0) {
            first = (first >> 1) | (second & 128);
            second = first + ((second >> 1) & 31) - ((second >> 1) & 32);
        }
        ends[0][c] = first;
        ends[1][c] = second;
    }
    for (Color& end : ends) {
        if (mode < 8) end = {end[0], end[0], end[0], mode == 0 ? 255 : end[1]};
    }
    if (mode >= 8) ends = contract_if_falling(ends);
    for (Color& end : ends) {
        for (int& value : end) value = std::clamp(value, 0, 255);
    }
    return ends;
}

/// Nothing for the HDR modes.
std::optional<Endpoints> to_endpoints(int mode, std::span<const int> v) {
    if (mode == 1) {
        const int base = (v[0] >> 2) | (v[1] & 0xC0);
        return paired_endpoints(0, std::array{base, base + (v[1] & 0x3F)});
    }
    if (mode == 6 || mode == 10) {
        return Endpoints{{{v[0] * v[3] >> 8, v[1] * v[3] >> 8, v[2] * v[3] >> 8, mode == 6 ? 255 : v[4]},
                          {v[0], v[1], v[2], mode == 6 ? 255 : v[5]}}};
    }
    if (mode % 4 >= 2) return std::nullopt;
    return paired_endpoints(mode, v);
}

using SubsetEndpoints = std::array<std::optional<Endpoints>, 4>;

/// Endpoints use the largest range that fits the bits left over.
std::optional<SubsetEndpoints> read_endpoints(const BlockBits& bits, const Header& header) {
    const auto values_of = [&](int s) { return 2 * (header.endpoint_modes[s] / 4 + 1); };
    int count = 0;
    for (int s = 0; s < header.subsets; ++s) count += values_of(s);
    std::size_t range = ranges.size() - 1;
    while (range > 0 && ranges[range].sequence_bits(count) > header.endpoints_end - header.endpoints_start) --range;
    if (count > 18 || ranges[range].size() < 6) return std::nullopt;

    std::array<int, 18> storage{};
    std::span values = std::span(storage).first(count);
    BlockReader reader = reader_at(bits, header.endpoints_start);
    read_sequence(reader, ranges[range], values);
    for (int& value : values) value = astc_endpoint(ranges[range], value);
    SubsetEndpoints endpoints;
    for (int s = 0; s < header.subsets; ++s) {
        endpoints[s] = to_endpoints(header.endpoint_modes[s], values.first(values_of(s)));
        values = values.subspan(values_of(s));
    }
    return endpoints;
}

class Weights {
public:
    Weights(const BlockBits& bits, const WeightGrid& grid, const AstcOptions& options)
        : grid_(grid),
          step_x_(step(options.block_width) * (grid.width - 1)),
          step_y_(step(options.block_height) * (grid.height - 1)) {
        const std::span stored = std::span(values_).first(grid.count());
        BlockReader reader(reverse_bits(bits));
        read_sequence(reader, grid.range, stored);
        for (int& value : stored) value = astc_weight(grid.range, value);
    }

    /// Blends the four grid points around a texel.
    [[nodiscard]] int at(int x, int y, int plane) const {
        const int grid_x = (step_x_ * x + 32) >> 6;
        const int grid_y = (step_y_ * y + 32) >> 6;
        const auto point = [&](int right, int down) {
            return values_[(grid_x / 16 + right + (grid_y / 16 + down) * grid_.width) * grid_.planes + plane];
        };
        const int right = grid_x % 16;
        const int down = grid_y % 16;
        const int both = (right * down + 8) >> 4;
        return (point(0, 0) * (16 - right - down + both) + point(1, 0) * (right - both) + point(0, 1) * (down - both) +
                point(1, 1) * both + 8) >>
               4;
    }

private:
    static int step(std::uint32_t texels) { return static_cast<int>((1024 + texels / 2) / (texels - 1)); }

    WeightGrid grid_;
    int step_x_;
    int step_y_;
    /// With room for the points past the grid's end, which are blended in with a share of zero.
    std::array<int, 96> values_{};
};

std::uint8_t interpolate(int first, int second, int weight, bool srgb) {
    const auto widen = [&](int value) { return (value << 8) | (srgb ? 0x80 : value); };
    return static_cast<std::uint8_t>((widen(first) * (64 - weight) + widen(second) * weight + 32) >> 14);
}

/// A block of one colour, which also says how far around it that colour goes.
BlockTexel void_extent_color(const BlockBits& bits) {
    BlockReader reader = reader_at(bits, 9);
    const bool ldr = reader.take(3) == 6;
    const std::array extent{reader.take(13), reader.take(13), reader.take(13), reader.take(13)};
    const bool unbounded = std::ranges::min(extent) == 0x1FFF;
    if (!ldr || (!unbounded && (extent[0] >= extent[1] || extent[2] >= extent[3]))) return error_color;
    BlockTexel color;
    for (std::uint8_t& channel : color) channel = static_cast<std::uint8_t>(reader.take(16) >> 8);
    return color;
}

Texels decode_block(const BlockBits& bits, const AstcOptions& options) {
    const int mode = BlockReader(bits).take(11);
    Texels texels;
    texels.fill((mode & 0x1FF) == 0x1FC ? void_extent_color(bits) : error_color);
    const std::optional<WeightGrid> grid = read_grid(mode, options);
    if (!grid) return texels;
    const Header header = read_header(bits, *grid);
    const auto endpoints = read_endpoints(bits, header);
    if (!endpoints || (grid->planes == 2 && header.subsets == 4)) return texels;

    const Weights weights(bits, *grid, options);
    const AstcPartition partition(header.seed, header.subsets, options.block_width * options.block_height);
    for (int y = 0; std::cmp_less(y, options.block_height); ++y) {
        for (int x = 0; std::cmp_less(x, options.block_width); ++x) {
            const std::optional<Endpoints>& ends = (*endpoints)[partition.subset_at(x, y)];
            if (!ends) continue;
            const int weight = weights.at(x, y, 0);
            for (int c = 0; c < 4; ++c) {
                texels[y * options.block_width + x][c] =
                    interpolate((*ends)[0][c], (*ends)[1][c], c == header.plane_channel ? weights.at(x, y, 1) : weight,
                                options.srgb);
            }
        }
    }
    return texels;
}

}  // namespace

void decode_astc(std::span<const std::byte> blocks, const AstcOptions& options, const PixelRows& pixels) {
    const auto decode = [&](std::span<const std::byte, 16> block) { return decode_block(load_block(block), options); };
    decode_blocks<16>(blocks, pixels, decode, options.block_width, options.block_height);
}

}  // namespace galley::ktx
