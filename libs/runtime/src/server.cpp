#include "galley/runtime/server.hpp"

#include <cstdio>
#include <stop_token>
#include <thread>

#include "loading.hpp"
#include "registry.hpp"

namespace galley::runtime {
namespace {

/// Polling, not inotify: it works on network folders and containers' mounts, and after the folder is deleted and made
/// again. On a thread of its own it costs `update` nothing, and a large manifest is opened off the game's thread.
void watch(const std::stop_token& stop, detail::Registry& registry, std::chrono::milliseconds interval) {
    std::mutex mutex;
    std::condition_variable_any alarm;
    std::unique_lock lock(mutex);
    while (!alarm.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
        // Subscribers hear of a failure.
        [[maybe_unused]] const Result<bool> polled = registry.poll();
    }
}

void print_leak(const Leak& leak) {
    const std::string name = leak.name.empty() ? to_string(leak.id) : leak.name;
    std::fputs(formatted("galley: leaked {} {}: {} left\n", to_string(leak.kind), name,
                         leak.handles == 1 ? "1 handle" : formatted("{} handles", leak.handles))
                   .c_str(),
               stderr);
}

template <class Read>
auto read_slot(const detail::SlotHead* head, Read read) -> decltype(read(*head->slot)) {
    if (!head) return {};
    const std::scoped_lock lock(head->slot->registry->mutex());
    return read(*head->slot);
}

}  // namespace

AssetId AnyHandle::id() const {
    return read_slot(head_, [](const detail::Slot& slot) { return slot.id; });
}

std::string AnyHandle::name() const {
    return read_slot(head_, [](const detail::Slot& slot) { return slot.name; });
}

std::size_t AnyHandle::count() const {
    return read_slot(head_, [](const detail::Slot& slot) {
        std::size_t count = slot.head->handles.load(std::memory_order_relaxed);
        for (auto user = slot.dependants.begin(); user != slot.dependants.end();
             user = slot.dependants.upper_bound(*user)) {
            ++count;
        }
        return count;
    });
}

std::optional<Error> AnyHandle::error() const {
    return read_slot(head_, [](const detail::Slot& slot) -> std::optional<Error> {
        if (slot.head->state.load(std::memory_order_relaxed) == State::loading) return std::nullopt;
        return slot.error ? slot.error : slot.rebind_error;
    });
}

// The count reaches zero only under the registry's lock, so a load cannot find the slot half released.
void AnyHandle::release() noexcept {
    std::uint32_t handles = head_->handles.load(std::memory_order_relaxed);
    while (handles > 1) {
        if (head_->handles.compare_exchange_weak(handles, handles - 1, std::memory_order_acq_rel)) return;
    }
    head_->slot->registry->release_handle(*head_->slot);
}

struct Server::Threads {
    std::unique_ptr<Executor> pool;
    std::jthread watcher;
};

Result<Server> Server::open(ServerOptions options) {
    if (!options.source) options.source = std::make_shared<MemorySource>();
    GALLEY_TRY_ASSIGN(SnapshotPtr snapshot, whole_snapshot(*options.source));
    auto threads = std::make_unique<Threads>();
    if (!options.executor) {
        threads->pool = thread_pool();
        options.executor = threads->pool.get();
    }
    const std::chrono::milliseconds interval = options.watch_interval;
    std::function<void(const Leak&)> on_leak = options.on_leak ? std::move(options.on_leak) : print_leak;
    auto registry = std::make_shared<detail::Registry>(std::move(options), std::move(snapshot));
    if (interval.count() > 0) threads->watcher = std::jthread(watch, std::ref(*registry), interval);
    return Server(std::move(registry), std::move(threads), std::move(on_leak));
}

Server::Server(std::shared_ptr<detail::Registry> registry, std::unique_ptr<Threads> threads,
               std::function<void(const Leak&)> on_leak)
    : registry_(std::move(registry)), threads_(std::move(threads)), on_leak_(std::move(on_leak)) {}

Server::Server(Server&& other) noexcept = default;

Server& Server::operator=(Server&& other) noexcept {
    Server taken(std::move(other));
    std::swap(registry_, taken.registry_);
    std::swap(threads_, taken.threads_);
    std::swap(on_leak_, taken.on_leak_);
    return *this;
}

Server::~Server() {
    if (!registry_) return;
    for (const Leak& leak : shutdown()) on_leak_(leak);
}

AnyHandle Server::load(AssetKind kind, std::string_view name, Priority priority) {
    return registry_->load(kind, name, priority);
}

AnyHandle Server::load(AssetKind kind, AssetId id, Priority priority) {
    return registry_->load(kind, id, priority);
}

Result<AnyHandle> Server::add(AnyAsset asset, std::string_view name) {
    return registry_->add(std::move(asset), name);
}

Result<> Server::replace(const AnyHandle& handle, AnyAsset asset) {
    return registry_->replace(handle, std::move(asset));
}

void Server::update(std::chrono::nanoseconds budget) {
    if (registry_->needs_update()) registry_->update(budget);
}

Result<> Server::wait(const AnyHandle& handle, std::chrono::nanoseconds limit) {
    return registry_->wait(handle, limit);
}

bool Server::wait_all(std::chrono::nanoseconds limit) {
    return registry_->wait_all(limit);
}

Result<bool> Server::poll() {
    return registry_->poll();
}

void Server::reload(const AnyHandle& handle) {
    // Subscribers hear of a failure, and the asset is read again all the same.
    [[maybe_unused]] const Result<bool> polled = registry_->poll();
    registry_->reload(handle);
}

Subscription Server::subscribe(Subscriber subscriber) {
    return registry_->subscribe(std::move(subscriber));
}

const void* Server::resolve(AnyWeakHandle weak, AssetKind kind) const {
    const detail::SlotHead* const head = registry_->slots().find(weak);
    if (!head || !weak || weak.kind() != kind) return nullptr;
    // The key is read second: if it still matches, the slot cannot have had a later tenant when the asset was read.
    const void* const asset = head->asset.load(std::memory_order_acquire);
    return head->key.load(std::memory_order_acquire) == weak.bits ? asset : nullptr;
}

AnyHandle Server::lock(AnyWeakHandle weak) {
    return registry_->lock(weak);
}

bool Server::retain(AnyWeakHandle weak) {
    return registry_->retain(weak);
}

bool Server::release(AnyWeakHandle weak) {
    return registry_->release(weak);
}

Progress Server::progress() const {
    return registry_->progress();
}

MemoryUse Server::memory_use() const {
    return registry_->memory_use();
}

format::Manifest Server::manifest() const {
    return registry_->manifest();
}

const AssetPaths& Server::paths() const {
    return registry_->paths();
}

std::vector<Leak> Server::shutdown() {
    std::vector<Leak> leaks = registry_->shutdown();
    threads_.reset();
    return leaks;
}

}  // namespace galley::runtime
