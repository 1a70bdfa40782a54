// Radiance pictures, as Greg Ward describes them in "Real Pixels" (Graphics Gems II) and "Radiance File Formats".
// EXPOSURE lines are ignored, as renderers and paint programs ignore them.
#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "image/file_rows.hpp"

namespace galley::interchange {
namespace {

constexpr std::string_view format_name = "Radiance HDR";
constexpr std::size_t longest_line = 64 << 10;

/// Removes `prefix` and the number after it from the front of `text`.
bool take_number(std::string_view& text, std::string_view prefix, std::uint32_t& number) {
    if (!text.starts_with(prefix)) return false;
    const auto [end, error] = std::from_chars(text.data() + prefix.size(), text.data() + text.size(), number);
    text.remove_prefix(end - text.data());
    return error == std::errc();
}

class RadianceRows final : public FileRows {
public:
    using FileRows::FileRows;

    Result<> open(Diagnostics& /*diagnostics*/) override {
        std::string_view line;
        do {
            GALLEY_TRY_ASSIGN(line, next_line());
            if (line.starts_with("FORMAT=") && !line.contains("rgbe")) {
                return fail(codes::image_unsupported, "the Radiance file does not hold RGB; save it as RGBE or EXR");
            }
        } while (!line.empty());
        GALLEY_TRY_ASSIGN(line, next_line());
        if (!take_number(line, "-Y ", info_.height) || !take_number(line, " +X ", info_.width)) {
            return fail(codes::image_unsupported,
                        "the Radiance file's size is not given as \"-Y height +X width\"; save it again, or as EXR");
        }
        data_offset_ = offset_;
        info_.is_float = true;
        info_.transfer = ktx::Transfer::linear;
        return {};
    }

    /// At best, two bytes hold a run of 127 values of one channel.
    [[nodiscard]] std::uint64_t least_file_bytes() const override {
        return std::uint64_t{info_.width} * info_.height * 4 * 2 / 127;
    }

private:
    Result<std::string_view> next_line() {
        GALLEY_TRY_ASSIGN(const FileData data, file_.from(offset_, longest_line));
        const std::string_view rest = as_text(std::as_bytes(data)).substr(0, longest_line);
        const std::size_t end = rest.find('\n');
        if (end == std::string_view::npos) return truncated_image(format_name);
        offset_ += end + 1;
        return rest.substr(0, end > 0 && rest[end - 1] == '\r' ? end - 1 : end);
    }

    /// The bytes last until the next call.
    Result<FileData> take(std::size_t count) {
        GALLEY_TRY_ASSIGN(const FileData data, file_.from(offset_, count));
        if (data.size() < count) return truncated_image(format_name);
        offset_ += count;
        return data.first(count);
    }

    Result<> start() override {
        offset_ = data_offset_;
        planes_.resize(std::size_t{info_.width} * 4);
        return {};
    }

    Result<> read_row(std::uint32_t /*y*/, std::span<std::uint8_t> row) override {
        GALLEY_TRY(read_planes());
        const std::size_t width = info_.width;
        for (std::size_t x = 0; x < width; ++x) {
            // 2 to the power of (exponent - 136); zero where a float would be subnormal.
            const std::uint32_t exponent = planes_[3 * width + x];
            const float scale = exponent < 10 ? 0.0f : std::bit_cast<float>((exponent - 9) << 23);
            const auto channel = [&](std::size_t c) { return static_cast<float>(planes_[c * width + x]) * scale; };
            const std::array texel{channel(0), channel(1), channel(2), 1.0f};
            std::memcpy(&row[x * sizeof texel], texel.data(), sizeof texel);
        }
        return {};
    }

    /// Reads a row as all its reds, then its greens, blues and exponents.
    Result<> read_planes() {
        const std::size_t width = info_.width;
        GALLEY_TRY_ASSIGN(const auto mark, take(4));
        if (width < 8 || width >= 0x8000 || mark[0] != 2 || mark[1] != 2 || mark[2] >= 0x80) {
            offset_ -= mark.size();
            return read_flat();
        }
        if (std::size_t{mark[2]} * 256 + mark[3] != width) {
            return damaged_image(format_name, "a row has the wrong width");
        }
        for (std::size_t c = 0; c < 4; ++c) GALLEY_TRY(read_runs(std::span(planes_).subspan(c * width, width)));
        return {};
    }

    Result<> read_flat() {
        GALLEY_TRY_ASSIGN(const auto texels, take(planes_.size()));
        for (std::size_t i = 0; i < texels.size(); ++i) planes_[i % 4 * info_.width + i / 4] = texels[i];
        return {};
    }

    Result<> read_runs(std::span<std::uint8_t> plane) {
        while (!plane.empty()) {
            GALLEY_TRY_ASSIGN(const auto code, take(1));
            const bool repeats = code[0] > 128;
            const std::size_t count = repeats ? code[0] - 128 : code[0];
            if (count == 0 || count > plane.size()) return damaged_image(format_name, "a run does not fit its row");
            GALLEY_TRY_ASSIGN(const auto values, take(repeats ? 1 : count));
            if (repeats) {
                std::ranges::fill(plane.first(count), values[0]);
            } else {
                std::ranges::copy(values, plane.begin());
            }
            plane = plane.subspan(count);
        }
        return {};
    }

    std::size_t data_offset_ = 0;
    std::size_t offset_ = 0;
    std::vector<std::uint8_t> planes_;
};

}  // namespace

std::unique_ptr<FileRows> radiance_rows(FileWindow file) {
    return std::make_unique<RadianceRows>(std::move(file));
}

}  // namespace galley::interchange
