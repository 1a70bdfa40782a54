// Cooked folders and packs as sources.
#include <sys/stat.h>

#include <array>
#include <utility>

#include "galley/format/cooked_folder.hpp"
#include "galley/runtime/source.hpp"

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
    FolderSnapshot(format::Manifest manifest, format::CookedFiles files, std::shared_ptr<BrokenFiles> broken)
        : Snapshot(std::move(manifest)), files_(std::move(files)), broken_(std::move(broken)) {}

    [[nodiscard]] Result<SharedBytes> read(const format::ManifestEntry& entry,
                                           const format::ForEach& for_each) const override {
        return files_.read(entry, for_each);
    }

    [[nodiscard]] std::string place_of(const format::ManifestEntry& entry) const override {
        return files_.path_of(entry);
    }

    /// The stamp starts as that of no file, not as the file's own: it may have been repaired since it was read.
    void watch_for_repair(const format::ManifestEntry& entry) const override {
        const std::scoped_lock lock(broken_->mutex);
        broken_->stamps.try_emplace(place_of(entry));
    }

private:
    format::CookedFiles files_;
    std::shared_ptr<BrokenFiles> broken_;
};

class FolderSource final : public Source {
public:
    FolderSource(fs::path folder, FileAccess access)
        : folder_(std::move(folder)), manifest_path_(folder_ / format::manifest_file_name), files_(folder_, access) {}

    Result<SnapshotPtr> snapshot() override {
        // Taken first: a manifest that arrives during the read then counts as a change.
        if (const Stamp stamp = stamp_of(manifest_path_); std::exchange(manifest_stamp_, stamp) != stamp) {
            const std::scoped_lock lock(broken_->mutex);
            broken_->stamps.clear();
        }
        GALLEY_TRY_ASSIGN(format::Manifest manifest, format::open_manifest(folder_));
        return std::make_shared<FolderSnapshot>(std::move(manifest), files_, broken_);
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
    format::CookedFiles files_;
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
    PackSource(fs::path file, const format::PackLimits& limits, FileAccess access)
        : file_(std::move(file)), limits_(limits), access_(access) {}

    Result<SnapshotPtr> snapshot() override {
        stamp_ = stamp_of(file_);
        GALLEY_TRY_ASSIGN(format::Pack pack, format::Pack::open(file_, limits_, access_));
        return std::make_shared<PackSnapshot>(std::move(pack), file_);
    }

    bool changed() override { return stamp_of(file_) != stamp_; }

private:
    fs::path file_;
    format::PackLimits limits_;
    FileAccess access_;
    Stamp stamp_{};
};

}  // namespace

std::shared_ptr<Source> folder_source(const fs::path& folder, FileAccess access) {
    return std::make_shared<FolderSource>(anchored(folder), access);
}

std::shared_ptr<Source> pack_source(const fs::path& file, const format::PackLimits& limits, FileAccess access) {
    return std::make_shared<PackSource>(anchored(file), limits, access);
}

std::shared_ptr<Source> source_at(const fs::path& path, const format::PackLimits& limits, FileAccess access) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    const bool is_pack = fs::exists(status) ? !fs::is_directory(status) : extension_of(path.native()) == ".gpak";
    return is_pack ? pack_source(path, limits, access) : folder_source(path, access);
}

}  // namespace galley::runtime
