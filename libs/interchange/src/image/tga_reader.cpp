// Truevision TGA 2.0: true colour, grey and colour-mapped, plain or run-length encoded, from any corner.
#include <algorithm>
#include <cstring>

#include "image/file_rows.hpp"

namespace galley::interchange {
namespace {

using Texel = std::array<std::uint8_t, 4>;

constexpr std::size_t header_bytes = 18;
constexpr std::size_t max_packet_texels = 128;

enum class Kind : std::uint8_t { mapped = 1, color, grey };

struct Header {
    Header() = default;
    explicit Header(FileData start) {
        const auto byte = [&](std::size_t at) -> std::uint32_t { return start[at]; };
        const auto word = [&](std::size_t at) { return byte(at) | byte(at + 1) << 8; };
        map_offset = header_bytes + byte(0);
        map_type = byte(1);
        kind = static_cast<Kind>(byte(2) & ~8u);
        has_runs = (byte(2) & 8) != 0;
        map_first = word(3);
        map_size = map_type == 0 ? 0 : word(5);
        map_bits = byte(7);
        width = word(12);
        height = word(14);
        bits = byte(16);
        descriptor = byte(17);
    }

    [[nodiscard]] std::size_t texel_bytes() const { return (bits + 7) / 8; }
    [[nodiscard]] std::size_t map_entry_bytes() const { return (map_bits + 7) / 8; }
    [[nodiscard]] std::size_t data_offset() const { return map_offset + map_size * map_entry_bytes(); }
    [[nodiscard]] bool declares_alpha() const { return (descriptor & 15) != 0; }
    [[nodiscard]] bool right_to_left() const { return (descriptor & 16) != 0; }
    [[nodiscard]] bool top_down() const { return (descriptor & 32) != 0; }

    std::size_t map_offset = 0;
    std::uint32_t map_type = 0;
    Kind kind = Kind::color;
    bool has_runs = false;
    std::uint32_t map_first = 0;
    std::uint32_t map_size = 0;
    std::uint32_t map_bits = 0;
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t bits = 0;
    std::uint32_t descriptor = 0;
};

bool is_color_depth(std::uint32_t bits) {
    return bits == 15 || bits == 16 || bits == 24 || bits == 32;
}

Texel unpack_color(const std::uint8_t* stored, std::uint32_t bits) {
    if (bits >= 24) return {stored[2], stored[1], stored[0], bits == 32 ? stored[3] : std::uint8_t{255}};
    const int word = stored[0] | stored[1] << 8;
    const auto channel = [&](int shift) { return static_cast<std::uint8_t>(((word >> shift & 31) * 255 + 15) / 31); };
    return {channel(10), channel(5), channel(0), static_cast<std::uint8_t>(word >> 15 != 0 ? 255 : 0)};
}

/// A place in the image data. A plain image is taken as one long packet.
struct Cursor {
    std::size_t offset = 0;
    std::size_t left_in_packet = 0;
    bool repeats = false;
};

class TgaRows final : public FileRows {
public:
    using FileRows::FileRows;

    Result<> open(Diagnostics& /*diagnostics*/) override {
        GALLEY_TRY_ASSIGN(const FileData start, file_.from(0, header_bytes));
        header_ = Header(start);
        info_.width = header_.width;
        info_.height = header_.height;
        const std::uint32_t color_bits = header_.kind == Kind::mapped ? header_.map_bits : header_.bits;
        info_.has_alpha =
            color_bits == 32 || (color_bits == 16 && (header_.kind == Kind::grey || header_.declares_alpha()));
        return {};
    }

    [[nodiscard]] std::uint64_t least_file_bytes() const override {
        const std::uint64_t plain = std::uint64_t{header_.width} * header_.height * header_.texel_bytes();
        return header_.data_offset() + (header_.has_runs ? plain / max_packet_texels : plain);
    }

private:
    /// Finds where each row starts, since most files store the bottom one first and packets may span rows.
    Result<> start() override {
        GALLEY_TRY_ASSIGN(const FileData before_texels, file_.from(0, header_.data_offset()));
        map_.assign_range(before_texels.first(header_.data_offset()).subspan(header_.map_offset));
        Cursor cursor{.offset = header_.data_offset(),
                      .left_in_packet = header_.has_runs ? 0 : std::size_t{header_.width} * header_.height};
        row_starts_.clear();
        for (std::uint32_t y = 0; y < header_.height; ++y) {
            row_starts_.push_back(cursor);
            GALLEY_TRY(walk_row(cursor, [](const std::uint8_t*, std::size_t, std::size_t) {}));
        }
        if (!header_.top_down()) std::ranges::reverse(row_starts_);
        return decide_alpha();
    }

    /// Writers that declare no alpha leave either zeros or real alpha in the spare bits.
    Result<> decide_alpha() {
        is_opaque_ = !info_.has_alpha;
        if (is_opaque_ || header_.declares_alpha()) return {};
        std::vector<std::uint8_t> row(info_.row_bytes());
        for (std::uint32_t y = 0; y < header_.height; ++y) {
            GALLEY_TRY(read_row(y, row));
            for (std::size_t at = 3; at < row.size(); at += 4) {
                if (row[at] != 0) return {};
            }
        }
        is_opaque_ = true;
        return {};
    }

    /// Calls `take(stored, step_bytes, count)` for each piece of a row.
    template <class Take>
    Result<> walk_row(Cursor& cursor, Take take) {
        const std::size_t texel_bytes = header_.texel_bytes();
        // At worst, each texel is a packet.
        GALLEY_TRY_ASSIGN(const FileData data, file_.from(cursor.offset, header_.width * (1 + texel_bytes)));
        std::size_t at = 0;
        for (std::size_t x = 0; x < header_.width;) {
            if (cursor.left_in_packet == 0) {
                if (at >= data.size()) return truncated_image("TGA");
                const std::uint8_t packet = data[at++];
                cursor.repeats = packet >= max_packet_texels;
                cursor.left_in_packet = packet % max_packet_texels + 1;
            }
            const std::size_t count = std::min(cursor.left_in_packet, header_.width - x);
            const std::size_t stored_bytes = (cursor.repeats ? 1 : count) * texel_bytes;
            if (at + stored_bytes > data.size()) return truncated_image("TGA");
            take(&data[at], cursor.repeats ? 0 : texel_bytes, count);
            x += count;
            cursor.left_in_packet -= count;
            if (!cursor.repeats || cursor.left_in_packet == 0) at += stored_bytes;
        }
        cursor.offset += at;
        return {};
    }

    Result<> read_row(std::uint32_t y, std::span<std::uint8_t> row) override {
        Cursor cursor = row_starts_[y];
        std::size_t x = 0;
        bool in_map = true;
        GALLEY_TRY(walk_row(cursor, [&](const std::uint8_t* stored, std::size_t step_bytes, std::size_t count) {
            for (const std::size_t end = x + count; x < end; ++x, stored += step_bytes) {
                Texel texel = unpack(stored, in_map);
                if (is_opaque_) texel[3] = 255;
                std::memcpy(&row[4 * (header_.right_to_left() ? header_.width - 1 - x : x)], texel.data(), 4);
            }
        }));
        if (!in_map) return damaged_image("TGA", "a texel lies outside its colour map");
        return {};
    }

    Texel unpack(const std::uint8_t* stored, bool& in_map) const {
        if (header_.kind == Kind::color) return unpack_color(stored, header_.bits);
        const std::uint8_t second = header_.bits == 16 ? stored[1] : 0;
        if (header_.kind == Kind::grey) return {stored[0], stored[0], stored[0], second};
        const std::uint32_t entry = (stored[0] | second << 8) - header_.map_first;
        in_map = in_map && entry < header_.map_size;
        if (!in_map) return {};
        return unpack_color(&map_[entry * header_.map_entry_bytes()], header_.map_bits);
    }

    Header header_;
    std::vector<std::uint8_t> map_;
    std::vector<Cursor> row_starts_;
    bool is_opaque_ = false;
};

}  // namespace

bool looks_like_tga(FileData start) {
    if (start.size() < header_bytes) return false;
    const Header header(start);
    if (header.map_type > 1 || header.width == 0 || header.height == 0 || header.descriptor >= 64) return false;
    if (header.kind == Kind::color) return is_color_depth(header.bits);
    if (header.bits != 8 && header.bits != 16) return false;
    return header.kind == Kind::grey ||
           (header.kind == Kind::mapped && header.map_size != 0 && is_color_depth(header.map_bits));
}

std::unique_ptr<FileRows> tga_rows(FileWindow file) {
    return std::make_unique<TgaRows>(std::move(file));
}

}  // namespace galley::interchange
