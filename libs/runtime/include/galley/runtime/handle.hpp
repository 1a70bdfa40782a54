// A handle says which asset, within one server. A Handle keeps its asset loaded; a WeakHandle is a plain number that
// does not. Both stay valid through reloads. Any thread may copy, destroy and ask questions of either.
#pragma once

#include <atomic>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "galley/core/asset_id.hpp"
#include "galley/core/error.hpp"
#include "galley/format/asset_kind.hpp"

namespace galley::runtime {

enum class State : std::uint8_t {
    /// The handle is null or stale, or its server has shut down.
    none,
    loading,
    /// An asset that has been ready stays so, even while it reloads and if that fails.
    ready,
    failed,
};

/// A generation, a kind and a slot. Zero is null. Once nothing holds the asset the number is stale, and stays so.
struct AnyWeakHandle {
    static constexpr int slot_bits = 24;
    std::uint64_t bits = 0;

    [[nodiscard]] AssetKind kind() const { return static_cast<AssetKind>((bits >> slot_bits) & 0xff); }
    explicit operator bool() const { return bits != 0; }
    friend auto operator<=>(const AnyWeakHandle&, const AnyWeakHandle&) = default;
};

template <class T>
struct WeakHandle : AnyWeakHandle {};

namespace detail {

class Registry;
struct Slot;

/// The part of a slot that is read with no lock. These lie side by side, so resolving touches little memory.
struct SlotHead {
    std::atomic<const void*> asset;
    /// What a weak handle must equal: zero while nothing holds the asset.
    std::atomic<std::uint64_t> key;
    std::atomic<std::uint32_t> handles;
    std::atomic<State> state;
    Slot* slot = nullptr;
};

}  // namespace detail

/// A counted reference to an asset of any kind. It may outlive its server, and then resolves to nothing.
class AnyHandle {
public:
    /// Null: all its bits are zero.
    AnyHandle() = default;
    AnyHandle(const AnyHandle& other) noexcept : head_(other.head_) {
        if (head_) head_->handles.fetch_add(1, std::memory_order_relaxed);
    }
    AnyHandle(AnyHandle&& other) noexcept : head_(std::exchange(other.head_, nullptr)) {}
    AnyHandle& operator=(AnyHandle other) noexcept {
        std::swap(head_, other.head_);
        return *this;
    }
    ~AnyHandle() {
        if (head_) release();
    }

    [[nodiscard]] State state() const { return head_ ? head_->state.load(std::memory_order_acquire) : State::none; }
    [[nodiscard]] AnyWeakHandle weak() const { return {head_ ? head_->key.load(std::memory_order_relaxed) : 0}; }

    /// Zero for a name that no asset has yet.
    [[nodiscard]] AssetId id() const;
    /// Empty for an id that no asset has yet, and for an unnamed asset made in code.
    [[nodiscard]] std::string name() const;
    /// The handles to the asset, and the loaded assets that use it.
    [[nodiscard]] std::size_t count() const;
    /// Why the asset failed; or, if it is ready, why it is not the newest version.
    [[nodiscard]] std::optional<Error> error() const;

    explicit operator bool() const { return head_ != nullptr; }
    friend bool operator==(const AnyHandle&, const AnyHandle&) = default;

protected:
    [[nodiscard]] const void* asset() const { return head_ ? head_->asset.load(std::memory_order_acquire) : nullptr; }

private:
    friend class detail::Registry;
    /// Takes over a count.
    explicit AnyHandle(detail::SlotHead& head) : head_(&head) {}
    void release() noexcept;

    detail::SlotHead* head_ = nullptr;
};

/// T is one of the types in assets.hpp.
template <class T>
class Handle : public AnyHandle {
public:
    Handle() = default;
    /// Null if `any` is of another kind.
    explicit Handle(AnyHandle any) : AnyHandle(any.weak().kind() == T::kind ? std::move(any) : AnyHandle()) {}

    /// Null unless the asset is ready. Any thread may use what it points to, until the next `update` or `wait` begins.
    [[nodiscard]] const T* get() const { return static_cast<const T*>(asset()); }
    const T* operator->() const { return get(); }

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the same value, with its type
    [[nodiscard]] WeakHandle<T> weak() const { return {AnyHandle::weak()}; }
};

}  // namespace galley::runtime
