// Where cooked bytes come from.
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

namespace galley::runtime {

/// `manifest` and `changed` are called by one thread at a time; the others by any number at once, beside those two.
class Source {
public:
    Source() = default;
    Source(const Source&) = delete;
    Source& operator=(const Source&) = delete;
    virtual ~Source() = default;

    /// The newest manifest.
    [[nodiscard]] virtual Result<format::Manifest> manifest() = 0;

    /// Whether anything may have changed since `manifest` was last called. It should be cheap.
    [[nodiscard]] virtual bool changed() { return false; }

    /// The bytes of an entry, aligned to 16. The entry's manifest is still alive, but may no longer be the newest. The
    /// caller checks size and hash.
    [[nodiscard]] virtual Result<SharedBytes> read(const format::ManifestEntry& entry) = 0;

    /// The entry's bytes were missing or damaged. If `changed` is true once they may have been repaired, the asset
    /// recovers by itself.
    virtual void watch_for_repair(const format::ManifestEntry& /*entry*/) {}
};

/// The folder that `galley cook` wrote. Nothing is read until the source is asked.
[[nodiscard]] std::shared_ptr<Source> folder_source(const std::filesystem::path& folder);

/// Assets in memory, for tests and for data that is built into a program. Any thread may change it.
class MemorySource final : public Source {
public:
    /// Adds or replaces an asset, and returns its id. That is the hash of its name unless one is given.
    AssetId put(AssetKind kind, std::string_view name, SharedBytes bytes, std::vector<AssetId> dependencies = {},
                AssetId id = {});
    void remove(std::string_view name);

    [[nodiscard]] Result<format::Manifest> manifest() override;
    [[nodiscard]] bool changed() override;
    [[nodiscard]] Result<SharedBytes> read(const format::ManifestEntry& entry) override;

private:
    struct Stored {
        AssetId id;
        AssetKind kind;
        Hash hash;
        std::vector<AssetId> dependencies;
    };

    std::mutex mutex_;
    std::map<std::string, Stored, std::less<>> assets_;
    /// Every version is kept: an older manifest may still be read from.
    std::map<Hash, SharedBytes> contents_;
    bool changed_ = false;
};

/// Holds up the reading of chosen assets, so that a test can see a load half done with no sleeping.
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

    [[nodiscard]] Result<format::Manifest> manifest() override { return inner_->manifest(); }
    [[nodiscard]] bool changed() override { return inner_->changed(); }
    [[nodiscard]] Result<SharedBytes> read(const format::ManifestEntry& entry) override;
    void watch_for_repair(const format::ManifestEntry& entry) override { inner_->watch_for_repair(entry); }

private:
    std::shared_ptr<Source> inner_;
    std::mutex mutex_;
    std::condition_variable moved_;
    std::set<std::string, std::less<>> closed_;
    std::vector<std::string> reads_;
};

}  // namespace galley::runtime
