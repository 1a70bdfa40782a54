// Where cooked bytes come from: folders, packs, layers of those, memory, or an engine's own storage.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "galley/core/bytes.hpp"
#include "galley/core/error.hpp"
#include "galley/format/manifest.hpp"
#include "galley/format/pack.hpp"

namespace galley::runtime {

/// What a source held at one moment. It stays readable when the source moves on. Any number of threads use it at once,
/// and give it only entries of its own manifest.
class Snapshot {
public:
    explicit Snapshot(format::Manifest manifest) : manifest_(std::move(manifest)) {}
    Snapshot(const Snapshot&) = delete;
    Snapshot& operator=(const Snapshot&) = delete;
    virtual ~Snapshot() = default;

    [[nodiscard]] const format::Manifest& manifest() const { return manifest_; }

    /// The bytes of an entry, aligned to 16. The caller checks size and hash. `for_each` lends the caller's workers.
    [[nodiscard]] virtual Result<SharedBytes> read(const format::ManifestEntry& entry,
                                                   const format::ForEach& for_each) const = 0;

    /// Where an entry's bytes are, for messages.
    [[nodiscard]] virtual std::string place_of(const format::ManifestEntry& /*entry*/) const { return "its data"; }

    /// The entry's bytes were missing or damaged. If Source::changed is true once they may have been repaired, the
    /// asset recovers by itself.
    virtual void watch_for_repair(const format::ManifestEntry& /*entry*/) const {}

    /// For verify: checks whatever bytes belong to no asset.
    [[nodiscard]] virtual Result<> check() const { return {}; }

    /// Null unless this is a patch, whose manifest has only what differs from its base.
    [[nodiscard]] virtual const format::Patch* patch() const { return nullptr; }

private:
    format::Manifest manifest_;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

/// Used by one thread at a time.
class Source {
public:
    Source() = default;
    Source(const Source&) = delete;
    Source& operator=(const Source&) = delete;
    virtual ~Source() = default;

    /// The newest.
    [[nodiscard]] virtual Result<SnapshotPtr> snapshot() = 0;

    /// Whether anything may have changed since `snapshot` was last called. It should be cheap.
    [[nodiscard]] virtual bool changed() { return false; }
};

using format::FileAccess;

/// The folder that `galley cook` wrote. Nothing is read until the source is asked.
[[nodiscard]] std::shared_ptr<Source> folder_source(const std::filesystem::path& folder,
                                                    FileAccess access = FileAccess::copy);

/// The file that `galley pack` or `galley patch` wrote. It has changed when it is written to or replaced.
[[nodiscard]] std::shared_ptr<Source> pack_source(const std::filesystem::path& file,
                                                  const format::PackLimits& limits = {},
                                                  FileAccess access = FileAccess::copy);

/// A pack if the path is a file or ends in .gpak, and otherwise a folder.
[[nodiscard]] std::shared_ptr<Source> source_at(const std::filesystem::path& path,
                                                const format::PackLimits& limits = {},
                                                FileAccess access = FileAccess::copy);

/// Sources on top of one another: a game, its patches, its add-ons, a folder of work in progress. An asset in a higher
/// layer hides the one with its id in a lower. Any thread may mount and unmount; a server sees that at its next poll.
class Layers final : public Source {
public:
    /// Puts a source on top; a patch changes the layer that it was made from, where that lies. Fails, changing
    /// nothing, if the source is unreadable, is a patch whose base is not mounted, or has the name of a lower asset
    /// under another id.
    [[nodiscard]] Result<> mount(std::shared_ptr<Source> source);

    /// Fails, changing nothing, if a patch needs it. A source that is not mounted is no error.
    [[nodiscard]] Result<> unmount(const std::shared_ptr<Source>& source);

    [[nodiscard]] Result<SnapshotPtr> snapshot() override;
    [[nodiscard]] bool changed() override;

private:
    struct Layer {
        std::shared_ptr<Source> source;
        SnapshotPtr last_good;
        bool changed = false;
    };

    [[nodiscard]] Result<> take(std::vector<Layer> layers);

    std::mutex mutex_;
    std::vector<Layer> layers_;
    /// Null when it must be made again.
    SnapshotPtr stacked_;
    bool changed_ = false;
};

/// Assets in memory, for tests and for data that is built into a program. Any thread may change it.
class MemorySource final : public Source {
public:
    /// Adds or replaces an asset, and returns its id. That is the hash of its name unless one is given.
    AssetId put(AssetKind kind, std::string_view name, SharedBytes bytes, std::vector<AssetId> dependencies = {},
                AssetId id = {});
    void remove(std::string_view name);

    [[nodiscard]] Result<SnapshotPtr> snapshot() override;
    [[nodiscard]] bool changed() override;

private:
    struct Stored {
        AssetId id;
        AssetKind kind;
        Hash hash;
        SharedBytes bytes;
        std::vector<AssetId> dependencies;
    };

    std::mutex mutex_;
    std::map<std::string, Stored, std::less<>> assets_;
    bool changed_ = false;
};

/// Holds up the reading of chosen assets, so that a test can see a load half done with no sleeping. Any thread may
/// work the gates. It must outlive its snapshots.
class GatedSource final : public Source {
public:
    explicit GatedSource(std::shared_ptr<Source> inner) : inner_(std::move(inner)) {}

    /// Reads of this asset block until `open`.
    void close(std::string_view name);
    void open(std::string_view name);
    /// Returns once a read of this asset has begun.
    void wait_for_read(std::string_view name);
    /// The name of each asset whose read has begun, in order.
    [[nodiscard]] std::vector<std::string> reads();

    [[nodiscard]] Result<SnapshotPtr> snapshot() override;
    [[nodiscard]] bool changed() override { return inner_->changed(); }

private:
    class Gated;
    void pass(std::string_view name);

    std::shared_ptr<Source> inner_;
    std::mutex mutex_;
    std::condition_variable moved_;
    std::set<std::string, std::less<>> closed_;
    std::vector<std::string> reads_;
};

}  // namespace galley::runtime
