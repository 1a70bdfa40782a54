// As image_file.hpp, for images that may be too large to hold in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>

#include "galley/core/bytes.hpp"
#include "galley/core/error.hpp"
#include "galley/core/hash.hpp"
#include "galley/interchange/image_file.hpp"

namespace galley::interchange {

/// Bytes that never change: those in memory, or those that a file had when it was opened. Cheap to copy, and any number
/// of threads may read it at once.
class ImageBytes {
public:
    /// `open` reads a file of up to this size whole.
    static constexpr std::uint64_t most_held_bytes = 16 << 20;

    explicit ImageBytes(SharedBytes bytes) : held_(std::move(bytes)) {}

    /// A larger file is hashed now, and stays open to be read piece by piece.
    [[nodiscard]] static Result<ImageBytes> open(const std::filesystem::path& path);

    [[nodiscard]] std::uint64_t size() const;
    /// How many of them are in memory: all or none.
    [[nodiscard]] std::uint64_t held_bytes() const { return held_.size(); }
    /// As hash_bytes of them all.
    [[nodiscard]] Hash hash() const;

    /// The bytes from `offset` on: at least `count`, unless they end sooner. Fails with `file_unreadable` if another
    /// program has changed them.
    [[nodiscard]] Result<SharedBytes> read(std::uint64_t offset, std::size_t count) const;

private:
    struct OpenFile;

    SharedBytes held_;
    std::shared_ptr<const OpenFile> file_;
};

/// Only WebP files, and KTX2 files that must be inflated or transcoded, are read whole.
[[nodiscard]] Result<std::unique_ptr<ktx::RowReader>> open_image(const ImageBytes& file, const ImageLimits& limits,
                                                                 Diagnostics& diagnostics);

/// An 8-bit RGBA PNG file of all the rows of an unread reader, whose channels must be bytes.
[[nodiscard]] Result<Bytes> write_png(ktx::RowReader& rows);

}  // namespace galley::interchange
