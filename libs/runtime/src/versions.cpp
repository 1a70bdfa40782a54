#include "versions.hpp"

#include "loading.hpp"

namespace galley::runtime::detail {

void Version::end_read(Result<AnyAsset> decoded) {
    entry = {.kind = entry.kind, .hash = entry.hash, .size = entry.size};
    snapshot.reset();
    stage = decoded ? Stage::decoded : Stage::failed;
    if (decoded) {
        asset = std::make_unique<AnyAsset>(*std::move(decoded));
        references = references_of(*asset);
    } else {
        error = std::move(decoded).error();
    }
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the asset
Result<> Version::bind_and_upload(Uploader* uploader, std::string_view name) {
    std::vector<const AnyAsset*> part_assets;
    part_assets.reserve(parts.size());
    for (const VersionPtr& part : parts) part_assets.push_back(part->asset.get());
    GALLEY_TRY(bind_parts(*asset, references, part_assets));
    return uploader ? upload(*uploader, *asset, name) : Result<>();
}

VersionPtr VersionStore::request(const SnapshotPtr& snapshot, const format::ManifestEntry& entry, Priority priority,
                                 bool may_share) {
    // Of the other kinds that are uploaded, a material depends on its textures and a shader on its name.
    const bool shares = entry.kind == AssetKind::texture || entry.kind == AssetKind::mesh;
    const auto is_same = [&](const Version* other) {
        return other->entry.hash == entry.hash && other->entry.kind == entry.kind;
    };
    Version* const earlier = shares ? shared_.find(entry.hash.low, is_same) : nullptr;
    if (may_share && earlier != nullptr && earlier->stage != Version::Stage::failed) {
        if (VersionPtr held = earlier->self.lock()) {
            raise(held, priority);
            return held;
        }
    }
    VersionPtr version = track({.priority = priority, .entry = entry, .snapshot = snapshot});
    if (shares) {
        version->self = version;
        shared_.erase(entry.hash.low, earlier);
        shared_.insert(entry.hash.low, version.get());
    }
    to_read_.push(version, priority);
    ++new_reads_;
    return version;
}

VersionPtr VersionStore::make(AnyAsset asset, std::uint64_t size) {
    VersionPtr version = track({.entry = {.kind = kind_of(asset), .size = size}});
    version->end_read(std::move(asset));
    return version;
}

VersionPtr VersionStore::make_failed(Error error) {
    return track({.stage = Version::Stage::failed, .error = std::move(error)});
}

VersionPtr VersionStore::copy(const Version& original) {
    return track({.stage = Version::Stage::decoded,
                  .entry = original.entry,
                  .asset = std::make_unique<AnyAsset>(*original.asset),
                  .references = original.references});
}

void VersionStore::raise(const VersionPtr& version, Priority priority) {
    if (version->stage != Version::Stage::queued || priority <= version->priority) return;
    version->priority = priority;
    to_read_.push(version, priority);
}

VersionPtr VersionStore::begin_read() {
    while (const auto next = to_read_.pop()) {
        if (VersionPtr version = next->lock(); version && version->stage == Version::Stage::queued) {
            version->stage = Version::Stage::reading;
            return version;
        }
    }
    return nullptr;
}

std::unique_ptr<Version> VersionStore::take_unheld() {
    if (!unheld_) return nullptr;
    std::unique_ptr<Version> version(std::exchange(unheld_, unheld_->next_unheld));
    bytes_ -= version->entry.size;
    shared_.erase(version->entry.hash.low, version.get());
    return version;
}

VersionPtr VersionStore::track(Version version) {
    bytes_ += version.entry.size;
    return {new Version(std::move(version)),
            [this](Version* unheld) { unheld->next_unheld = std::exchange(unheld_, unheld); }};
}

}  // namespace galley::runtime::detail
