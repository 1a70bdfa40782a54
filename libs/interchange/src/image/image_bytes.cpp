// A file is not mapped, since an artist's program may cut it short at any moment. Each piece is checked against the
// hash that it had at first, so a reader never sees parts of two versions.
#include "galley/interchange/image_stream.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "galley/core/codes.hpp"
#include "galley/core/file.hpp"

namespace galley::interchange {
namespace {

constexpr std::size_t piece_bytes = 256 << 10;

}  // namespace

struct ImageBytes::OpenFile {
    [[nodiscard]] std::unexpected<Error> changed() const {
        return fail(codes::file_unreadable, "{} changed while it was being read; try again", path.string());
    }

    [[nodiscard]] Result<> fill(std::uint64_t offset, std::span<std::byte> out) const {
        for (std::size_t filled = 0; filled < out.size();) {
            const ssize_t count =
                ::pread(descriptor.get(), &out[filled], out.size() - filled, static_cast<off_t>(offset + filled));
            if (count == 0) return changed();
            if (count < 0 && errno != EINTR) return read_failure(path, errno);
            if (count > 0) filled += static_cast<std::size_t>(count);
        }
        return {};
    }

    [[nodiscard]] Result<> hash_pieces() {
        Hasher whole;
        Bytes piece;
        for (std::uint64_t offset = 0; offset < size; offset += piece_bytes) {
            piece.resize(std::min<std::uint64_t>(piece_bytes, size - offset));
            GALLEY_TRY(fill(offset, piece));
            whole.append(piece);
            piece_hashes.push_back(hash_bytes(piece));
        }
        hash = whole.finish();
        return {};
    }

    std::filesystem::path path;
    FileDescriptor descriptor;
    std::uint64_t size = 0;
    Hash hash;
    std::vector<Hash> piece_hashes;
};

Result<ImageBytes> ImageBytes::open(const std::filesystem::path& path) {
    std::error_code error;
    const std::uint64_t size = std::filesystem::file_size(path, error);
    // read_file says what is wrong with a path.
    if (error || size <= most_held_bytes) {
        GALLEY_TRY_ASSIGN(SharedBytes bytes, read_file(path));
        return ImageBytes(std::move(bytes));
    }
    const auto file = std::make_shared<OpenFile>();
    file->path = path;
    file->size = size;
    file->descriptor = FileDescriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file->descriptor) return read_failure(path, errno);
    GALLEY_TRY(file->hash_pieces());
    ImageBytes bytes{SharedBytes()};
    bytes.file_ = file;
    return bytes;
}

std::uint64_t ImageBytes::size() const {
    return file_ ? file_->size : held_.size();
}

Hash ImageBytes::hash() const {
    return file_ ? file_->hash : hash_bytes(held_);
}

Result<SharedBytes> ImageBytes::read(std::uint64_t offset, std::size_t count) const {
    if (offset >= size()) return SharedBytes();
    if (!file_) return held_.slice(offset, held_.size() - offset);
    const std::uint64_t first = offset / piece_bytes * piece_bytes;
    const std::uint64_t last = offset + std::clamp<std::uint64_t>(count, 1, size() - offset) - 1;
    Bytes pieces(std::min((last / piece_bytes + 1) * piece_bytes, size()) - first);
    for (std::size_t at = 0; at < pieces.size(); at += piece_bytes) {
        const std::span piece = std::span(pieces).subspan(at, std::min(piece_bytes, pieces.size() - at));
        GALLEY_TRY(file_->fill(first + at, piece));
        if (hash_bytes(piece) != file_->piece_hashes[(first + at) / piece_bytes]) return file_->changed();
    }
    const std::size_t wanted = pieces.size() - (offset - first);
    return SharedBytes(std::move(pieces)).slice(offset - first, wanted);
}

}  // namespace galley::interchange
