#include "galley/runtime/source.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "galley/core/codes.hpp"
#include "galley/core/file.hpp"
#include "galley/format/cooked_folder.hpp"

namespace galley::runtime {
namespace {

namespace fs = std::filesystem;

/// Differs when a file has been replaced or written to. All zero if there is no file.
using Stamp = std::array<std::int64_t, 6>;

Stamp stamp_of(const fs::path& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) return {};
    return {static_cast<std::int64_t>(status.st_ino),
            status.st_size,
            status.st_mtim.tv_sec,
            status.st_mtim.tv_nsec,
            status.st_ctim.tv_sec,
            status.st_ctim.tv_nsec};
}

class FolderSource final : public Source {
public:
    explicit FolderSource(fs::path folder)
        : folder_(std::move(folder)), manifest_path_(folder_ / format::manifest_file_name) {}

    Result<format::Manifest> manifest() override {
        // Taken first: a manifest that arrives during the read then counts as a change.
        if (const Stamp stamp = stamp_of(manifest_path_); std::exchange(manifest_stamp_, stamp) != stamp) {
            const std::scoped_lock lock(mutex_);
            broken_.clear();
        }
        return format::open_manifest(folder_);
    }

    bool changed() override {
        bool any = stamp_of(manifest_path_) != manifest_stamp_;
        const std::scoped_lock lock(mutex_);
        for (auto& [path, seen] : broken_) {
            const Stamp stamp = stamp_of(path);
            any |= std::exchange(seen, stamp) != stamp;
        }
        return any;
    }

    Result<SharedBytes> read(const format::ManifestEntry& entry) override {
        // Below this a copy is faster than a mapping, and a process may have only some 65,000 mappings.
        constexpr std::uint64_t smallest_mapped = 256 << 10;
        const fs::path path = path_of(entry);
        if (entry.size < smallest_mapped) return read_file(path);
        GALLEY_TRY_ASSIGN(SharedBytes mapped, map_file(path));
        // One call maps it all, with full read-ahead. If it fails, the pages come in as they are touched.
        ::madvise(const_cast<std::byte*>(mapped.data()), std::min<std::uint64_t>(mapped.size(), entry.size),
                  MADV_POPULATE_READ);
        return mapped;
    }

    /// The stamp starts as that of no file, not as the file's own: it may have been repaired since it was read.
    void watch_for_repair(const format::ManifestEntry& entry) override {
        const std::scoped_lock lock(mutex_);
        broken_.try_emplace(path_of(entry));
    }

private:
    [[nodiscard]] fs::path path_of(const format::ManifestEntry& entry) const {
        return folder_ / format::cooked_file(entry.kind, entry.hash);
    }

    const fs::path folder_;
    const fs::path manifest_path_;
    Stamp manifest_stamp_{};
    std::mutex mutex_;
    std::map<fs::path, Stamp> broken_;
};

}  // namespace

std::shared_ptr<Source> folder_source(const fs::path& folder) {
    // Absolute, because a game may change its working folder later.
    std::error_code error;
    const fs::path absolute = fs::absolute(folder, error);
    return std::make_shared<FolderSource>(error ? folder : absolute);
}

AssetId MemorySource::put(AssetKind kind, std::string_view name, SharedBytes bytes, std::vector<AssetId> dependencies,
                          AssetId id) {
    std::string normal_name = normalized(name);
    if (!id) id = AssetId::from_name(normal_name);
    const Hash hash = hash_bytes(bytes);
    const std::scoped_lock lock(mutex_);
    contents_.try_emplace(hash, std::move(bytes));
    assets_.insert_or_assign(std::move(normal_name),
                             Stored{.id = id, .kind = kind, .hash = hash, .dependencies = std::move(dependencies)});
    changed_ = true;
    return id;
}

void MemorySource::remove(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    changed_ |= assets_.erase(normalized(name)) > 0;
}

Result<format::Manifest> MemorySource::manifest() {
    const std::scoped_lock lock(mutex_);
    changed_ = false;
    std::vector<format::ManifestEntry> entries;
    entries.reserve(assets_.size());
    for (const auto& [name, asset] : assets_) {
        entries.push_back({.id = asset.id,
                           .kind = asset.kind,
                           .name = name,
                           .hash = asset.hash,
                           .size = contents_[asset.hash].size(),
                           .dependencies = asset.dependencies});
    }
    GALLEY_TRY_ASSIGN(Bytes bytes, format::write_manifest(entries));
    return format::Manifest::open(SharedBytes(std::move(bytes)));
}

bool MemorySource::changed() {
    const std::scoped_lock lock(mutex_);
    return changed_;
}

Result<SharedBytes> MemorySource::read(const format::ManifestEntry& entry) {
    const std::scoped_lock lock(mutex_);
    const auto found = contents_.find(entry.hash);
    if (found == contents_.end())
        return fail(codes::file_not_found, "no bytes have the hash {}", to_string(entry.hash));
    return found->second;
}

void GatedSource::close(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    closed_.emplace(name);
}

void GatedSource::open(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    closed_.erase(std::string(name));
    moved_.notify_all();
}

void GatedSource::wait_for_read(std::string_view name) {
    std::unique_lock lock(mutex_);
    moved_.wait(lock, [&] { return std::ranges::contains(reads_, name); });
}

std::vector<std::string> GatedSource::reads() {
    const std::scoped_lock lock(mutex_);
    return reads_;
}

Result<SharedBytes> GatedSource::read(const format::ManifestEntry& entry) {
    std::unique_lock lock(mutex_);
    reads_.emplace_back(entry.name);
    moved_.notify_all();
    moved_.wait(lock, [&] { return !closed_.contains(entry.name); });
    lock.unlock();
    return inner_->read(entry);
}

}  // namespace galley::runtime
