#include "galley/format/cooked_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "galley/core/codes.hpp"
#include "galley/core/file.hpp"
#include "galley/format/codes.hpp"

namespace galley {
namespace {

namespace fs = std::filesystem;

struct KindNames {
    std::string_view name;
    std::string_view extension;
};

constexpr std::array<KindNames, asset_kind_count> kind_names = {{
    {.name = "model", .extension = "gmodel"},
    {.name = "mesh", .extension = "gmesh"},
    {.name = "material", .extension = "gmat"},
    {.name = "texture", .extension = "ktx2"},
    {.name = "clip", .extension = "gclip"},
    {.name = "shader", .extension = "gshader"},
    {.name = "scene", .extension = "gscene"},
    {.name = "raw", .extension = "bin"},
}};

/// A manifest's bytes, and the descriptor whose lock keeps its files.
struct LockedCopy {
    FileDescriptor file;
    std::size_t size = 0;
    std::unique_ptr<std::byte, void (*)(void*)> bytes{nullptr, std::free};
};

/// A cook may have replaced the file, and found it unlocked, between our opening and locking it. Then try the new one.
Result<LockedCopy> lock_current(const fs::path& path) {
    while (true) {
        FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
        struct stat opened{};
        if (!file || ::fstat(file.get(), &opened) != 0) return read_failure(path, errno);
        if (!S_ISREG(opened.st_mode)) {
            return fail(codes::file_unreadable, "cannot read {}: it is not a regular file", path.string());
        }
        const bool locked = ::flock(file.get(), LOCK_SH) == 0;
        if (!locked && errno == EINTR) continue;
        struct stat current{};
        if (locked && ::stat(path.c_str(), &current) != 0) return read_failure(path, errno);
        if (!locked || (current.st_dev == opened.st_dev && current.st_ino == opened.st_ino)) {
            return LockedCopy{.file = std::move(file), .size = static_cast<std::size_t>(opened.st_size)};
        }
    }
}

/// Faulting in small pages would take longer than all else that opening a large manifest does.
std::byte* allocate(std::size_t size) {
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    if (size < huge_page) return static_cast<std::byte*>(std::malloc(size + 1));
    const std::size_t rounded = (size + huge_page - 1) / huge_page * huge_page;
    void* const bytes = std::aligned_alloc(huge_page, rounded);
    if (bytes) ::madvise(bytes, rounded, MADV_HUGEPAGE);
    return static_cast<std::byte*>(bytes);
}

/// A copy, not a mapping: this is the one cooked file that `cp -r` onto a running game's folder changes in place.
Result<> fill(LockedCopy& copy, const fs::path& path) {
    constexpr std::size_t largest = std::size_t{1} << 31;
    if (copy.size > largest) return fail(codes::format_damaged, "{} is too large to be a manifest", path.string());
    copy.bytes.reset(allocate(copy.size));
    if (!copy.bytes) return read_failure(path, ENOMEM);
    for (std::size_t filled = 0; filled < copy.size;) {
        const ssize_t count = ::read(copy.file.get(), copy.bytes.get() + filled, copy.size - filled);
        if (count < 0 && errno != EINTR) return read_failure(path, errno);
        if (count == 0) copy.size = filled;
        if (count > 0) filled += static_cast<std::size_t>(count);
    }
    return {};
}

}  // namespace

std::string_view to_string(AssetKind kind) {
    return kind_names[std::to_underlying(kind)].name;
}

std::optional<AssetKind> parse_asset_kind(std::string_view name) {
    for (std::size_t kind = 0; kind < asset_kind_count; ++kind) {
        if (kind_names[kind].name == name) return static_cast<AssetKind>(kind);
    }
    return std::nullopt;
}

std::string format::cooked_file(AssetKind kind, const Hash& hash) {
    const std::string digits = to_string(hash);
    std::string file;
    file.reserve(48);
    file.append("data/").append(digits, 0, 2).append("/").append(digits).append(".");
    file.append(kind_names[std::to_underlying(kind)].extension);
    return file;
}

Result<format::Manifest> format::open_manifest(const fs::path& folder) {
    const fs::path path = folder / manifest_file_name;
    Result<LockedCopy> locked = lock_current(path);
    if (!locked && locked.error().code == codes::file_not_found) {
        return fail(codes::file_not_found, "{} is not a cooked folder: it has no {}; make one with `galley cook`",
                    folder.string(), manifest_file_name);
    }
    GALLEY_TRY_ASSIGN(LockedCopy copy, std::move(locked));
    GALLEY_TRY(fill(copy, path));
    const std::span<const std::byte> bytes(copy.bytes.get(), copy.size);
    return within(path.string(), Manifest::open(SharedBytes(std::make_shared<LockedCopy>(std::move(copy)), bytes)));
}

}  // namespace galley
