// Stores the cook's private records as bytes. Unlike the cooked formats these are a cache: only the build that wrote
// them trusts them, so they need no schema, and anything unreadable is simply made again.
//
// A record lists its members in a function `fields()`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "galley/core/asset_id.hpp"
#include "galley/core/bytes.hpp"
#include "galley/core/diagnostics.hpp"
#include "galley/core/hash.hpp"

namespace galley::cook {

template <class T>
concept StoredAsBits =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Hash> || std::is_same_v<T, AssetId>;

template <class T>
auto fields_of(T& record) {
    if constexpr (std::is_same_v<std::remove_const_t<T>, Diagnostic>) {
        return std::tie(record.severity, record.code, record.message);
    } else {
        return record.fields();
    }
}

class ArchiveWriter {
public:
    /// Takes the bytes so far, and says whether to go on.
    using Drain = std::function<bool(std::span<const std::byte> piece)>;

    /// With a drain, it holds only the bytes since the last piece.
    explicit ArchiveWriter(Drain drain = {}) : drain_(std::move(drain)) {}

    template <class T>
    void write(const T& value) {
        if constexpr (StoredAsBits<T>) {
            append(&value, sizeof value);
        } else {
            std::apply([this](const auto&... field) { (this->write(field), ...); }, fields_of(value));
        }
    }

    void write(const std::string& text) {
        write(static_cast<std::uint32_t>(text.size()));
        append(text.data(), text.size());
    }

    template <class T>
    void write(const std::vector<T>& values) {
        write(static_cast<std::uint32_t>(values.size()));
        for (const T& value : values) {
            if (stopped_) return;
            write(value);
            if (drain_ && bytes_.size() >= piece_bytes) flush();
        }
    }

    /// Hands the drain what is left.
    void flush() {
        stopped_ = stopped_ || !drain_(bytes());
        bytes_.clear();
    }

    [[nodiscard]] std::span<const std::byte> bytes() const { return as_bytes(bytes_); }

private:
    void append(const void* data, std::size_t size) { bytes_.append(static_cast<const char*>(data), size); }

    static constexpr std::size_t piece_bytes = std::size_t{256} << 10U;

    Drain drain_;
    bool stopped_ = false;
    std::string bytes_;
};

/// Reading past the end gives zeros and empty values, and makes `ok()` false.
class ArchiveReader {
public:
    explicit ArchiveReader(std::span<const std::byte> bytes) : rest_(bytes) {}

    template <class T>
    void read(T& value) {
        if constexpr (StoredAsBits<T>) {
            const std::span<const std::byte> bits = take(sizeof value);
            if (ok_) std::memcpy(&value, bits.data(), sizeof value);
        } else {
            std::apply([this](auto&... field) { (this->read(field), ...); }, fields_of(value));
        }
    }

    void read(bool& value) {
        std::uint8_t byte = 0;
        read(byte);
        value = byte != 0;
    }

    void read(std::string& text) { text = as_text(take(count())); }

    template <class T>
    void read(std::vector<T>& values) {
        // A count that lies must not take far more memory than there are bytes to fill it.
        const std::size_t size = count();
        values.clear();
        values.reserve(std::min(size, 4 * rest_.size() / sizeof(T) + 1));
        while (ok_ && values.size() < size) read(values.emplace_back());
    }

    [[nodiscard]] std::span<const std::byte> take(std::size_t size) {
        ok_ = ok_ && size <= rest_.size();
        if (!ok_) return {};
        return std::exchange(rest_, rest_.subspan(size)).first(size);
    }

    [[nodiscard]] bool ok() const { return ok_; }
    [[nodiscard]] std::size_t remaining() const { return rest_.size(); }

private:
    std::size_t count() {
        std::uint32_t value = 0;
        read(value);
        ok_ = ok_ && value <= rest_.size();
        return ok_ ? value : 0;
    }

    std::span<const std::byte> rest_;
    bool ok_ = true;
};

}  // namespace galley::cook
