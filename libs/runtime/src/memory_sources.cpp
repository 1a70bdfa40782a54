// The sources that need no file: MemorySource and GatedSource.
#include <algorithm>
#include <unordered_map>

#include "galley/runtime/source.hpp"

namespace galley::runtime {
namespace {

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
