// libjpeg-turbo's decoder, reading from a FileWindow, with its errors as values.
#pragma once

#include <csetjmp>
#include <cstdio>

#include <jpeglib.h>

#include <optional>

#include "image/file_window.hpp"

namespace galley::interchange {

/// Real files have about ten. Each scan visits the whole image, so thousands of empty ones would take hours.
inline constexpr int max_jpeg_scans = 200;

[[nodiscard]] std::unexpected<Error> too_many_jpeg_scans();

/// The library makes up grey rows for missing data and only warns, so its warnings about data are errors here.
class JpegDecoder {
public:
    /// It reads `tables`, which must outlive it, and then the file from `offset` on.
    explicit JpegDecoder(FileWindow file, FileData tables = {}, std::uint64_t offset = 0);
    JpegDecoder(const JpegDecoder&) = delete;
    JpegDecoder& operator=(const JpegDecoder&) = delete;
    ~JpegDecoder();

    [[nodiscard]] static JpegDecoder& owner(j_common_ptr state) {
        return *static_cast<JpegDecoder*>(state->client_data);
    }

    /// Up to the first scan's data. Call it first.
    [[nodiscard]] Result<> read_header();

    /// Calls `call(&state)`, which may use the library, and nothing that needs a destructor.
    template <class Call>
    [[nodiscard]] Result<> run(Call call) {
        // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): the error handler must not return, nor C frames unwind
        if (setjmp(escape_) != 0) return failure();
        call(&state);
        return {};
    }

    jpeg_decompress_struct state{};
    /// For the functions that a caller gives the library.
    void* context = nullptr;
    bool has_scans = false;

private:
    [[noreturn]] static void escape(j_common_ptr state);
    static void on_message(j_common_ptr state, int level);
    static boolean fill_input(j_decompress_ptr state);
    static void skip_input(j_decompress_ptr state, long count);

    /// False if the file cannot be read.
    bool take_input();
    Result<> failure();

    FileWindow file_;
    std::uint64_t offset_;
    std::optional<Error> read_error_;
    bool ran_out_ = false;
    jpeg_source_mgr source_{};
    jpeg_error_mgr errors_{};
    jpeg_progress_mgr progress_{};
    std::jmp_buf escape_{};
};

}  // namespace galley::interchange
