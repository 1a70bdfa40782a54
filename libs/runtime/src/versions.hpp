// A version is one content of an asset, on its way from a manifest's entry to the uploader and back out.
//
// Slots and other versions hold it by shared_ptr, and that is all there is to cancelling and to freeing in order: a
// version that nobody holds is not read, and a texture outlives each material that was uploaded with it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "galley/format/hash_index.hpp"
#include "galley/format/manifest.hpp"
#include "galley/runtime/server.hpp"

namespace galley::runtime::detail {

/// First in, first out, within each priority.
template <class T>
class PriorityQueue {
public:
    void push(T item, Priority priority) { queues_[std::to_underlying(priority)].push_back(std::move(item)); }

    [[nodiscard]] std::optional<T> pop() {
        for (auto queue = queues_.rbegin(); queue != queues_.rend(); ++queue) {
            if (queue->empty()) continue;
            T item = std::move(queue->front());
            queue->pop_front();
            return item;
        }
        return std::nullopt;
    }

    [[nodiscard]] bool empty() const { return std::ranges::all_of(queues_, &std::deque<T>::empty); }

private:
    std::array<std::deque<T>, std::to_underlying(Priority::high) + 1> queues_;
};

struct Version;
using VersionPtr = std::shared_ptr<Version>;

struct Version {
    enum class Stage : std::uint8_t { queued, reading, failed, decoded, uploaded };

    Stage stage = Stage::queued;
    Priority priority = Priority::low;
    /// Its name and dependencies point into `snapshot`. Both go once it is read.
    format::ManifestEntry entry{};
    SnapshotPtr snapshot{};
    /// The slots to tell when it has been read. Some may no longer want it.
    std::vector<Slot*> waiters{};

    /// Once it has failed.
    Error error{};
    /// Once it is decoded.
    std::unique_ptr<AnyAsset> asset{};
    std::vector<format::AssetReference> references{};
    /// One for each reference, once it is bound.
    std::vector<VersionPtr> parts{};

    /// For sharing it. It has expired once nobody holds the version.
    std::weak_ptr<Version> self{};
    /// Links the versions that wait to be freed.
    Version* next_unheld = nullptr;

    [[nodiscard]] bool is_read() const { return stage >= Stage::failed; }
    void end_read(Result<AnyAsset> decoded);
    /// Needs no lock: nothing else touches the asset of a version that is not yet in use, or changes that of one that
    /// is.
    [[nodiscard]] Result<> bind_and_upload(Uploader* uploader, std::string_view name);
};

/// Makes every version, and takes it back when its last holder lets go. Not thread-safe: the registry's lock must be
/// held for each call, and wherever a VersionPtr is destroyed.
class VersionStore {
public:
    /// The version that has these bytes already, if it is a texture or a mesh and `may_share`; else a new one, queued.
    [[nodiscard]] VersionPtr request(const SnapshotPtr& snapshot, const format::ManifestEntry& entry, Priority priority,
                                     bool may_share);

    /// Versions that need no reading, and share with no other. A copy is decoded, and has no parts yet.
    [[nodiscard]] VersionPtr make(AnyAsset asset, std::uint64_t size);
    [[nodiscard]] VersionPtr make_failed(Error error);
    [[nodiscard]] VersionPtr copy(const Version& original);

    void raise(const VersionPtr& version, Priority priority);

    /// The most urgent queued version that is still held, now at Stage::reading; or null.
    [[nodiscard]] VersionPtr begin_read();

    /// How many versions were queued since the last call. Each needs a job.
    [[nodiscard]] std::size_t take_new_reads() { return std::exchange(new_reads_, 0); }

    /// A version that nobody holds, for the caller to free; or null. Destroying it lets go of its parts.
    [[nodiscard]] std::unique_ptr<Version> take_unheld();
    [[nodiscard]] bool has_unheld() const { return unheld_ != nullptr; }

    /// Of all versions that have not been taken back.
    [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

private:
    [[nodiscard]] VersionPtr track(Version version);

    /// The newest version of each texture and mesh, by its hash, until it is taken back.
    format::HashIndex<Version*> shared_;
    /// A version whose priority was raised is here more than once.
    PriorityQueue<std::weak_ptr<Version>> to_read_;
    std::size_t new_reads_ = 0;
    Version* unheld_ = nullptr;
    std::uint64_t bytes_ = 0;
};

}  // namespace galley::runtime::detail
