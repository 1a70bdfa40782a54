#include "galley/format/cooked_folder.hpp"

#include <sys/file.h>

#include <array>
#include <cerrno>

#include "galley/core/codes.hpp"
#include "galley/format/codes.hpp"
#include "open_file.hpp"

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
    {.name = "scene", .extension = "gscn"},
    {.name = "raw", .extension = "bin"},
}};

/// A cook may have replaced the file, and found it unlocked, between our opening and locking it. Then try the new one.
Result<format::OpenFile> lock_current(const fs::path& path) {
    while (true) {
        GALLEY_TRY_ASSIGN(format::OpenFile file, format::OpenFile::open(path));
        const bool locked = ::flock(file.descriptor.get(), LOCK_SH) == 0;
        if (locked ? file.is_current() : errno != EINTR) return file;
    }
}

/// Bytes that keep the lock.
Result<SharedBytes> read_locked(format::OpenFile file) {
    constexpr std::uint64_t largest = std::uint64_t{1} << 31;
    if (file.size > largest) return fail(codes::format_damaged, "{} is too large to be a manifest", file.path);
    GALLEY_TRY_ASSIGN(const SharedBytes bytes, file.load(0, file.size, *std::make_shared<format::PagePool>()));
    return SharedBytes(std::make_shared<std::pair<SharedBytes, FileDescriptor>>(bytes, std::move(file.descriptor)),
                       bytes);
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
    Result<OpenFile> locked = lock_current(path);
    if (!locked && locked.error().code == codes::file_not_found) {
        return fail(codes::file_not_found, "{} is not a cooked folder: it has no {}; make one with `galley cook`",
                    folder.string(), manifest_file_name);
    }
    GALLEY_TRY_ASSIGN(SharedBytes bytes, std::move(locked).and_then(read_locked));
    return within(path.string(), Manifest::open(std::move(bytes)));
}

format::CookedFiles::CookedFiles(const fs::path& folder, FileAccess access)
    : folder_(folder / ""), access_(access), pool_(std::make_shared<PagePool>()) {}

std::string format::CookedFiles::path_of(const ManifestEntry& entry) const {
    return folder_ + cooked_file(entry.kind, entry.hash);
}

Result<SharedBytes> format::CookedFiles::read(const ManifestEntry& entry, const ForEach& for_each) const {
    GALLEY_TRY_ASSIGN(const OpenFile file, OpenFile::open(path_of(entry)));
    return file.load(0, file.size > entry.size ? entry.size + 1 : file.size, *pool_, access_, for_each);
}

}  // namespace galley
