#include "galley/runtime/source.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <unordered_map>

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

/// Absolute, because a game may change its working folder later.
fs::path anchored(const fs::path& path) {
    std::error_code error;
    const fs::path absolute = fs::absolute(path, error);
    return error ? path : absolute;
}

/// The files of a folder that were missing or damaged, each as it was last seen.
struct BrokenFiles {
    std::mutex mutex;
    std::map<fs::path, Stamp> stamps;
};

class FolderSnapshot final : public Snapshot {
public:
    FolderSnapshot(format::Manifest manifest, fs::path folder, std::shared_ptr<BrokenFiles> broken)
        : Snapshot(std::move(manifest)), folder_(std::move(folder)), broken_(std::move(broken)) {}

    [[nodiscard]] Result<SharedBytes> read(const format::ManifestEntry& entry,
                                           const format::ForEach& /*for_each*/) const override {
        // Below this a copy is faster than a mapping, and a process may have only some 65,000 mappings.
        constexpr std::uint64_t smallest_mapped = 256 << 10;
        if (entry.size < smallest_mapped) return read_file(place_of(entry));
        GALLEY_TRY_ASSIGN(SharedBytes mapped, map_file(place_of(entry)));
        // One call maps it all, with full read-ahead. If it fails, the pages come in as they are touched.
        ::madvise(const_cast<std::byte*>(mapped.data()), std::min<std::uint64_t>(mapped.size(), entry.size),
                  MADV_POPULATE_READ);
        return mapped;
    }

    [[nodiscard]] std::string place_of(const format::ManifestEntry& entry) const override {
        return folder_ / format::cooked_file(entry.kind, entry.hash);
    }

    /// The stamp starts as that of no file, not as the file's own: it may have been repaired since it was read.
    void watch_for_repair(const format::ManifestEntry& entry) const override {
        const std::scoped_lock lock(broken_->mutex);
        broken_->stamps.try_emplace(place_of(entry));
    }

private:
    fs::path folder_;
    std::shared_ptr<BrokenFiles> broken_;
};

class FolderSource final : public Source {
public:
    explicit FolderSource(fs::path folder)
        : folder_(std::move(folder)), manifest_path_(folder_ / format::manifest_file_name) {}

    Result<SnapshotPtr> snapshot() override {
        // Taken first: a manifest that arrives during the read then counts as a change.
        if (const Stamp stamp = stamp_of(manifest_path_); std::exchange(manifest_stamp_, stamp) != stamp) {
            const std::scoped_lock lock(broken_->mutex);
            broken_->stamps.clear();
        }
        GALLEY_TRY_ASSIGN(format::Manifest manifest, format::open_manifest(folder_));
        return std::make_shared<FolderSnapshot>(std::move(manifest), folder_, broken_);
    }

    bool changed() override {
        bool any = stamp_of(manifest_path_) != manifest_stamp_;
        const std::scoped_lock lock(broken_->mutex);
        for (auto& [path, seen] : broken_->stamps) {
            const Stamp stamp = stamp_of(path);
            any |= std::exchange(seen, stamp) != stamp;
        }
        return any;
    }

private:
    fs::path folder_;
    fs::path manifest_path_;
    Stamp manifest_stamp_{};
    std::shared_ptr<BrokenFiles> broken_ = std::make_shared<BrokenFiles>();
};

class PackSnapshot final : public Snapshot {
public:
    PackSnapshot(format::Pack pack, fs::path file)
        : Snapshot(pack.manifest()), pack_(std::move(pack)), file_(std::move(file)) {}

    [[nodiscard]] Result<SharedBytes> read(const format::ManifestEntry& entry,
                                           const format::ForEach& for_each) const override {
        return pack_.read(entry.id, for_each);
    }

    [[nodiscard]] std::string place_of(const format::ManifestEntry& /*entry*/) const override { return file_; }
    [[nodiscard]] Result<> check() const override { return pack_.check(); }

    [[nodiscard]] const format::Patch* patch() const override {
        const std::optional<format::Patch>& patch = pack_.patch();
        return patch ? &*patch : nullptr;
    }

private:
    format::Pack pack_;
    fs::path file_;
};

class PackSource final : public Source {
public:
    PackSource(fs::path file, const format::PackLimits& limits) : file_(std::move(file)), limits_(limits) {}

    Result<SnapshotPtr> snapshot() override {
        stamp_ = stamp_of(file_);
        GALLEY_TRY_ASSIGN(format::Pack pack, format::Pack::open(file_, limits_));
        return std::make_shared<PackSnapshot>(std::move(pack), file_);
    }

    bool changed() override { return stamp_of(file_) != stamp_; }

private:
    fs::path file_;
    format::PackLimits limits_;
    Stamp stamp_{};
};

class MemorySnapshot final : public Snapshot {
public:
    MemorySnapshot(format::Manifest manifest, std::unordered_map<AssetId, SharedBytes> contents)
        : Snapshot(std::move(manifest)), contents_(std::move(contents)) {}

    [[nodiscard]] Result<SharedBytes> read(const format::ManifestEntry& entry,
                                           const format::ForEach& /*for_each*/) const override {
        return contents_.at(entry.id);
    }

private:
    std::unordered_map<AssetId, SharedBytes> contents_;
};

}  // namespace

std::shared_ptr<Source> folder_source(const fs::path& folder) {
    return std::make_shared<FolderSource>(anchored(folder));
}

std::shared_ptr<Source> pack_source(const fs::path& file, const format::PackLimits& limits) {
    return std::make_shared<PackSource>(anchored(file), limits);
}

std::shared_ptr<Source> source_at(const fs::path& path, const format::PackLimits& limits) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    const bool is_pack = fs::exists(status) ? !fs::is_directory(status) : extension_of(path.native()) == ".gpak";
    return is_pack ? pack_source(path, limits) : folder_source(path);
}

AssetId MemorySource::put(AssetKind kind, std::string_view name, SharedBytes bytes, std::vector<AssetId> dependencies,
                          AssetId id) {
    std::string normal_name = normalized(name);
    if (!id) id = AssetId::from_name(normal_name);
    Stored asset{.id = id,
                 .kind = kind,
                 .hash = hash_bytes(bytes),
                 .bytes = std::move(bytes),
                 .dependencies = std::move(dependencies)};
    const std::scoped_lock lock(mutex_);
    assets_.insert_or_assign(std::move(normal_name), std::move(asset));
    changed_ = true;
    return id;
}

void MemorySource::remove(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    changed_ |= assets_.erase(normalized(name)) > 0;
}

Result<SnapshotPtr> MemorySource::snapshot() {
    const std::scoped_lock lock(mutex_);
    changed_ = false;
    std::vector<format::ManifestEntry> entries;
    std::unordered_map<AssetId, SharedBytes> contents;
    for (const auto& [name, asset] : assets_) {
        entries.push_back({.id = asset.id,
                           .kind = asset.kind,
                           .name = name,
                           .hash = asset.hash,
                           .size = asset.bytes.size(),
                           .dependencies = asset.dependencies});
        contents.emplace(asset.id, asset.bytes);
    }
    GALLEY_TRY_ASSIGN(format::Manifest manifest, format::Manifest::create(entries));
    return std::make_shared<MemorySnapshot>(std::move(manifest), std::move(contents));
}

bool MemorySource::changed() {
    const std::scoped_lock lock(mutex_);
    return changed_;
}

class GatedSource::Gated final : public Snapshot {
public:
    Gated(GatedSource& gates, SnapshotPtr inner)
        : Snapshot(inner->manifest()), gates_(&gates), inner_(std::move(inner)) {}

    [[nodiscard]] Result<SharedBytes> read(const format::ManifestEntry& entry,
                                           const format::ForEach& for_each) const override {
        gates_->pass(entry.name);
        return inner_->read(entry, for_each);
    }

    [[nodiscard]] std::string place_of(const format::ManifestEntry& entry) const override {
        return inner_->place_of(entry);
    }
    void watch_for_repair(const format::ManifestEntry& entry) const override { inner_->watch_for_repair(entry); }
    [[nodiscard]] Result<> check() const override { return inner_->check(); }
    [[nodiscard]] const format::Patch* patch() const override { return inner_->patch(); }

private:
    GatedSource* gates_;
    SnapshotPtr inner_;
};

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

Result<SnapshotPtr> GatedSource::snapshot() {
    GALLEY_TRY_ASSIGN(SnapshotPtr inner, inner_->snapshot());
    return std::make_shared<Gated>(*this, std::move(inner));
}

void GatedSource::pass(std::string_view name) {
    std::unique_lock lock(mutex_);
    reads_.emplace_back(name);
    moved_.notify_all();
    moved_.wait(lock, [&] { return !closed_.contains(name); });
}

}  // namespace galley::runtime
