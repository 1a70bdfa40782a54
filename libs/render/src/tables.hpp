// The two containers that a world is made of: objects behind handles, and arrays mirrored on the GPU.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "constants.h"
#include "galley/gpu/buffer.hpp"
#include "galley/render/codes.hpp"
#include "galley/render/world.hpp"
#include "large_vector.hpp"

namespace galley::render {

template <class Container>
[[nodiscard]] std::uint32_t count_of(const Container& container) {
    return static_cast<std::uint32_t>(container.size());
}

template <class Tag>
[[nodiscard]] std::uint32_t index_of(Handle<Tag> handle) {
    return static_cast<std::uint32_t>(handle.bits);
}

[[nodiscard]] inline std::unexpected<Error> stale(std::string_view kind) {
    return fail(codes::stale_handle, "the {} has been removed, or its handle is null", kind);
}

/// A handle is a generation above an index. Indices are reused, so they stay dense.
template <class Key, class Value>
class SlotMap {
public:
    Key add(Value value) {
        if (free_.empty()) {
            free_.push_back(limit());
            values_.emplace_back();
            generations_.emplace_back();
        }
        const std::uint32_t index = free_.back();
        free_.pop_back();
        values_[index] = std::move(value);
        ++generations_[index];
        return key_at(index);
    }

    void remove(Key key) {
        if (contains(key)) remove_at(index_of(key));
    }

    void remove_at(std::uint32_t index) {
        values_[index] = {};
        ++generations_[index];
        free_.push_back(index);
    }

    [[nodiscard]] bool contains(Key key) const {
        return holds(index_of(key)) && generations_[index_of(key)] == key.bits >> 32;
    }
    /// Null if the handle is null or stale.
    [[nodiscard]] auto* find(this auto& self, Key key) { return self.contains(key) ? &self[index_of(key)] : nullptr; }

    [[nodiscard]] Key key_at(std::uint32_t index) const { return {std::uint64_t{generations_[index]} << 32 | index}; }
    [[nodiscard]] bool holds(std::uint32_t index) const { return index < limit() && generations_[index] % 2 == 1; }
    [[nodiscard]] auto& operator[](this auto& self, std::uint32_t index) { return self.values_[index]; }
    [[nodiscard]] std::uint32_t size() const { return limit() - count_of(free_); }
    /// Every index is below this.
    [[nodiscard]] std::uint32_t limit() const { return count_of(generations_); }

private:
    /// Odd while in use. Apart from the values, so that checking a handle touches little memory.
    std::vector<std::uint32_t> generations_;
    std::vector<Value> values_;
    std::vector<std::uint32_t> free_;
};

template <class Row>
class Table {
public:
    [[nodiscard]] const Row& operator[](std::uint32_t index) const { return rows_[index]; }

    void prefetch(std::uint32_t index) const { __builtin_prefetch(&rows_[index]); }

    /// The table grows to hold the row.
    [[nodiscard]] Row& edit(std::uint32_t index) {
        if (index >= rows_.size()) {
            rows_.resize(index + 1);
            is_changed_.resize(index + 1);
        }
        if (!is_changed_[index]) changed_.push_back(index);
        is_changed_[index] = true;
        return rows_[index];
    }

    /// Uploads the whole table if asked to, or if much of it has changed. Otherwise returns the work for scatter.comp.
    [[nodiscard]] Result<glsl::ScatterConstants> upload(gpu::Device& device, bool whole) {
        constexpr std::size_t most_scattered_bytes = 32 << 20;
        glsl::ScatterConstants scatter{};
        GALLEY_TRY(buffer_.reserve(device, rows_.size() * sizeof(Row)));
        if (whole || 4 * changed_.size() >= rows_.size() || changed_.size() * sizeof(Row) > most_scattered_bytes) {
            GALLEY_TRY(buffer_.upload(std::as_bytes(std::span(rows_))));
        } else if (!changed_.empty()) {
            GALLEY_TRY_ASSIGN(scatter, stage_changes(device));
        }
        for (const std::uint32_t index : changed_) is_changed_[index] = false;
        changed_.clear();
        return scatter;
    }

    [[nodiscard]] const gpu::Buffer& buffer() const { return buffer_; }
    [[nodiscard]] std::uint32_t size() const { return count_of(rows_); }

private:
    Result<glsl::ScatterConstants> stage_changes(gpu::Device& device) const {
        constexpr std::size_t record_bytes = sizeof(std::uint32_t) + sizeof(Row);
        GALLEY_TRY_ASSIGN(const gpu::Staged staged, device.stage(changed_.size() * record_bytes));
        constexpr std::size_t ahead = 16;
        std::byte* record = staged.bytes.data();
        for (std::size_t place = 0; place < changed_.size(); ++place) {
            if (place + ahead < changed_.size()) prefetch(changed_[place + ahead]);
            const std::uint32_t index = changed_[place];
            std::memcpy(record, &index, sizeof(index));
            std::memcpy(record + sizeof(index), &rows_[index], sizeof(Row));
            record += record_bytes;
        }
        return glsl::ScatterConstants{.records = staged.address,
                                      .table = buffer_.address(),
                                      .record_count = count_of(changed_),
                                      .record_words = sizeof(Row) / sizeof(std::uint32_t),
                                      .row_words = sizeof(Row) / sizeof(std::uint32_t)};
    }

    LargeVector<Row> rows_;
    std::vector<bool> is_changed_;
    std::vector<std::uint32_t> changed_;
    gpu::Buffer buffer_;
};

}  // namespace galley::render
