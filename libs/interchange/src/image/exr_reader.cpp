// OpenEXR through OpenEXRCore, which is loaded when the first such file is opened. The image is the data window of the
// first part, read one chunk of scan lines or one row of tiles at a time.
#include <openexr.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "galley/core/shared_library.hpp"
#include "image/file_rows.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define GALLEY_EXR_FUNCTIONS(X)         \
    X(decoding_choose_default_routines) \
    X(decoding_destroy)                 \
    X(decoding_initialize)              \
    X(decoding_run)                     \
    X(decoding_update)                  \
    X(finish)                           \
    X(get_channels)                     \
    X(get_count)                        \
    X(get_data_window)                  \
    X(get_default_error_message)        \
    X(get_scanlines_per_chunk)          \
    X(get_storage)                      \
    X(get_tile_sizes)                   \
    X(read_scanline_chunk_info)         \
    X(read_tile_chunk_info)             \
    X(start_read)
#define GALLEY_EXR_DECLARE(name) decltype(&exr_##name) name = nullptr;
#define GALLEY_EXR_FIND(name)                                                           \
    {                                                                                   \
        GALLEY_TRY_ASSIGN(core.name, library.find<decltype(exr_##name)>("exr_" #name)); \
    }
// NOLINTEND(bugprone-macro-parentheses)

namespace galley::interchange {
namespace {

struct Core {
    GALLEY_EXR_FUNCTIONS(GALLEY_EXR_DECLARE)
};

Result<Core> load_core() {
    GALLEY_TRY_ASSIGN(const SharedLibrary library, SharedLibrary::open(GALLEY_OPENEXR_CORE));
    Core core;
    GALLEY_EXR_FUNCTIONS(GALLEY_EXR_FIND)
    return core;
}

/// The channels that become red, green, blue and alpha, as positions in the file's list; -1 for none.
using Sources = std::array<int, 4>;

/// Takes the unnamed layer if it has colour, else the first layer that has; failing that, a grey channel.
Sources choose_channels(const std::vector<std::string_view>& names) {
    const auto find = [&](const std::string& name) {
        const auto found = std::ranges::find(names, name);
        return found == names.end() ? -1 : static_cast<int>(found - names.begin());
    };
    std::string layer;
    const auto layered = std::ranges::find_if(names, [](std::string_view name) { return name.ends_with(".R"); });
    if (find("R") < 0 && find("Y") < 0 && layered != names.end()) layer = layered->substr(0, layered->size() - 1);
    const Sources sources{find(layer + "R"), find(layer + "G"), find(layer + "B"), find(layer + "A")};
    const bool has_color = std::max({sources[0], sources[1], sources[2]}) >= 0;
    if (has_color && names.size() > 1) return sources;
    const int grey = std::max(find("Y"), 0);
    return {grey, grey, grey, sources[3] == grey ? -1 : sources[3]};
}

class ExrRows final : public FileRows {
public:
    using FileRows::FileRows;
    ~ExrRows() override {
        if (decoder_.channels) core_.decoding_destroy(context_, &decoder_);
        if (context_) core_.finish(&context_);
    }

    Result<> open(Diagnostics& diagnostics) override {
        GALLEY_TRY_ASSIGN(core_, load_core());
        exr_context_initializer_t options{};
        options.size = sizeof options;
        options.error_handler_fn = [](exr_const_context_t, exr_result_t, const char*) {};
        options.user_data = this;
        options.read_fn = read_bytes;
        options.size_fn = [](exr_const_context_t, void* self) {
            return static_cast<std::int64_t>(static_cast<ExrRows*>(self)->file_.size());
        };
        GALLEY_TRY(check(core_.start_read(&context_, "image", &options)));
        GALLEY_TRY(read_shape());
        GALLEY_TRY(read_channels(diagnostics));
        int parts = 0;
        GALLEY_TRY(check(core_.get_count(context_, &parts)));
        if (parts > 1) warn(diagnostics, codes::image_part_dropped, "only the first of {} EXR parts was read", parts);
        return {};
    }

    /// The table of chunks has eight bytes for each.
    [[nodiscard]] std::uint64_t least_file_bytes() const override {
        return std::uint64_t{8} * (info_.width / chunk_width_) * (info_.height / chunk_height_);
    }

private:
    static std::int64_t read_bytes(exr_const_context_t /*context*/, void* user, void* buffer, std::uint64_t size,
                                   std::uint64_t offset, exr_stream_error_func_ptr_t /*report*/) {
        ExrRows& self = *static_cast<ExrRows*>(user);
        const Result<FileData> rest = self.file_.from(offset, size);
        if (!rest) {
            self.read_error_ = rest.error();
            return -1;
        }
        const FileData taken = rest->first(std::min<std::uint64_t>(size, rest->size()));
        std::ranges::copy(taken, static_cast<std::uint8_t*>(buffer));
        return static_cast<std::int64_t>(taken.size());
    }

    /// The library does not tell a file that was cut short from one whose offsets are wrong.
    [[nodiscard]] Result<> check(exr_result_t status) const {
        if (status == EXR_ERR_SUCCESS) return {};
        if (read_error_) return std::unexpected(*read_error_);
        return fail(codes::image_malformed, "the EXR file is truncated or damaged: {}; save or fetch it again",
                    core_.get_default_error_message(status));
    }

    Result<> read_shape() {
        exr_storage_t storage{};
        exr_attr_box2i_t window{};
        GALLEY_TRY(check(core_.get_storage(context_, 0, &storage)));
        GALLEY_TRY(check(core_.get_data_window(context_, 0, &window)));
        if (storage != EXR_STORAGE_SCANLINE && storage != EXR_STORAGE_TILED) {
            return fail(codes::image_unsupported, "the EXR file is a deep image; flatten it");
        }
        is_tiled_ = storage == EXR_STORAGE_TILED;
        top_ = window.min.y;
        info_.width = static_cast<std::uint32_t>(std::int64_t{window.max.x} - window.min.x + 1);
        info_.height = static_cast<std::uint32_t>(std::int64_t{window.max.y} - window.min.y + 1);
        info_.is_float = true;
        info_.transfer = ktx::Transfer::linear;

        auto width = static_cast<std::int32_t>(info_.width);
        std::int32_t height = 0;
        GALLEY_TRY(check(is_tiled_ ? core_.get_tile_sizes(context_, 0, 0, 0, &width, &height)
                                   : core_.get_scanlines_per_chunk(context_, 0, &height)));
        if (width <= 0 || height <= 0) return check(EXR_ERR_FILE_BAD_HEADER);
        chunk_width_ = width;
        chunk_height_ = height;
        // The band, and the library's buffers for a chunk as stored and as unpacked.
        info_.decoder_bytes = 3 * info_.row_bytes() * std::min(chunk_height_, info_.height);
        return {};
    }

    Result<> read_channels(Diagnostics& diagnostics) {
        const exr_attr_chlist_t* list = nullptr;
        GALLEY_TRY(check(core_.get_channels(context_, 0, &list)));
        std::vector<std::string_view> names;
        for (const exr_attr_chlist_entry_t& channel : std::span(list->entries, list->num_channels)) {
            if (channel.x_sampling != 1 || channel.y_sampling != 1) {
                return fail(codes::image_unsupported, "the EXR file has subsampled channels; save it as RGB");
            }
            names.emplace_back(channel.name.str);
        }
        if (names.empty()) return check(EXR_ERR_FILE_BAD_HEADER);
        sources_ = choose_channels(names);
        info_.has_alpha = sources_[3] >= 0;
        for (int channel = 0; channel < list->num_channels; ++channel) {
            if (std::ranges::contains(sources_, channel)) continue;
            warn(diagnostics, codes::image_part_dropped,
                 "only one image was read: the EXR file has other channels, such as {}", names[channel]);
            break;
        }
        return {};
    }

    Result<> start() override {
        band_.resize(std::size_t{info_.width} * std::min(chunk_height_, info_.height) * 4);
        return {};
    }

    Result<> read_row(std::uint32_t y, std::span<std::uint8_t> row) override {
        if (y % chunk_height_ == 0) {
            for (std::uint32_t x = 0; x < info_.width; x += chunk_width_) GALLEY_TRY(read_chunk(x, y));
        }
        const float* stored = &band_[std::size_t{y % chunk_height_} * info_.width * 4];
        const bool is_grey = sources_[0] == sources_[1] && sources_[1] == sources_[2];
        for (std::size_t at = 0; at < row.size(); at += 4 * sizeof(float), stored += 4) {
            std::array texel{stored[0], stored[is_grey ? 0 : 1], stored[is_grey ? 0 : 2],
                             info_.has_alpha ? stored[3] : 1.0f};
            // EXR colours are multiplied by their alpha.
            if (texel[3] > 0 && texel[3] < 1) {
                for (std::size_t c = 0; c < 3; ++c) texel[c] /= texel[3];
            }
            std::memcpy(&row[at], texel.data(), sizeof texel);
        }
        return {};
    }

    Result<> read_chunk(std::uint32_t x, std::uint32_t y) {
        exr_chunk_info_t chunk{};
        GALLEY_TRY(check(is_tiled_ ? core_.read_tile_chunk_info(context_, 0, static_cast<int>(x / chunk_width_),
                                                                static_cast<int>(y / chunk_height_), 0, 0, &chunk)
                                   : core_.read_scanline_chunk_info(context_, 0, top_ + static_cast<int>(y), &chunk)));
        // The library takes an uncompressed chunk that is cut short for one of zeros.
        if (chunk.data_offset + chunk.packed_size > file_.size()) return truncated_image("EXR");
        GALLEY_TRY(check(decoder_.channels ? core_.decoding_update(context_, 0, &chunk, &decoder_)
                                           : core_.decoding_initialize(context_, 0, &chunk, &decoder_)));
        for (int index = 0; index < decoder_.channel_count; ++index) {
            exr_coding_channel_info_t& channel = decoder_.channels[index];
            const auto place = static_cast<std::size_t>(std::ranges::find(sources_, index) - sources_.begin());
            channel.decode_to_ptr =
                place < sources_.size() ? reinterpret_cast<std::uint8_t*>(&band_[std::size_t{x} * 4 + place]) : nullptr;
            channel.user_data_type = EXR_PIXEL_FLOAT;
            channel.user_bytes_per_element = sizeof(float);
            channel.user_pixel_stride = 4 * sizeof(float);
            channel.user_line_stride = static_cast<std::int32_t>(info_.row_bytes());
        }
        GALLEY_TRY(check(core_.decoding_choose_default_routines(context_, 0, &decoder_)));
        return check(core_.decoding_run(context_, 0, &decoder_));
    }

    Core core_;
    std::optional<Error> read_error_;
    exr_context_t context_ = nullptr;
    exr_decode_pipeline_t decoder_{};
    bool is_tiled_ = false;
    int top_ = 0;
    std::uint32_t chunk_width_ = 1;
    std::uint32_t chunk_height_ = 1;
    Sources sources_{};
    std::vector<float> band_;
};

}  // namespace

std::unique_ptr<FileRows> exr_rows(FileWindow file) {
    return std::make_unique<ExrRows>(std::move(file));
}

}  // namespace galley::interchange
