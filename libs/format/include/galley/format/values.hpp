// JSON's values in flat arrays, with references to assets and entities as two more kinds. A scene's components are
// stored so, which lets a tool carry, check and follow those that it has never heard of.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "galley/format/hash_index.hpp"

namespace galley::format {

enum class ValueKind : std::uint8_t { null, boolean, number, text, entity, asset, list, object };

/// Of lists and objects inside one another.
inline constexpr std::size_t max_value_depth = 64;

/// The arrays that values point into. scene.fbs describes them.
struct Values {
    enum class Storage : std::uint8_t {
        null,
        boolean,
        real,
        large,
        large_negative,
        text,
        entity,
        asset,
        floats,
        list,
        object
    };
    static constexpr std::size_t max_packed_floats = 16;

    struct Cell {
        std::uint32_t head = 0;
        std::uint32_t low = 0;
        std::uint32_t high = 0;

        [[nodiscard]] Storage storage() const { return static_cast<Storage>(head & 15U); }
        [[nodiscard]] std::uint32_t key() const { return head >> 4U; }
        [[nodiscard]] std::uint64_t bits() const { return low | std::uint64_t{high} << 32U; }
        /// This cell and those of all that it holds.
        [[nodiscard]] std::size_t extent() const { return storage() >= Storage::list ? high + std::size_t{1} : 1; }
    };
    struct Text {
        std::uint32_t start = 0;
        std::uint32_t size = 0;
    };

    std::span<const Cell> cells{};
    std::span<const Text> keys{};
    std::span<const float> floats{};
    std::string_view text{};

    [[nodiscard]] std::string_view operator[](Text range) const { return {text.data() + range.start, range.size}; }
};

/// A view, valid while its Values are. Each accessor is for the kind that it names.
class Value {
public:
    class Iterator;

    Value(const Values& values, std::size_t index) : values_(&values), cell_(&values.cells[index]) {}

    [[nodiscard]] ValueKind kind() const;
    /// Its key in the object that holds it. Within one Values, equal keys have equal indices.
    [[nodiscard]] std::string_view key() const { return (*values_)[values_->keys[key_index()]]; }
    [[nodiscard]] std::uint32_t key_index() const { return cell_->key(); }
    /// Tells it from the other members of objects in its Values.
    [[nodiscard]] std::uint32_t index() const { return static_cast<std::uint32_t>(cell_ - values_->cells.data()); }

    [[nodiscard]] bool boolean() const { return cell_->low != 0; }
    [[nodiscard]] double number() const;
    /// Empty unless the number is whole and in range.
    [[nodiscard]] std::optional<std::int64_t> integer() const;
    [[nodiscard]] std::optional<std::uint64_t> unsigned_integer() const;
    /// A string, or an entity's address.
    [[nodiscard]] std::string_view text() const { return (*values_)[{.start = cell_->low, .size = cell_->high}]; }
    /// An index into the scene's assets.
    [[nodiscard]] std::uint32_t asset() const { return cell_->low; }

    /// The members of a list or object. Other kinds have none.
    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] Iterator begin() const;
    [[nodiscard]] static std::default_sentinel_t end() { return {}; }
    [[nodiscard]] std::optional<Value> find(std::string_view member_key) const;
    /// A short list of numbers that floats hold exactly, in place. Empty for any other value.
    [[nodiscard]] std::span<const float> floats() const {
        return is_packed() ? values_->floats.subspan(cell_->low, cell_->high) : std::span<const float>();
    }

private:
    using Storage = Values::Storage;

    [[nodiscard]] bool is_packed() const { return cell_->storage() == Storage::floats && element_ == nullptr; }

    const Values* values_;
    const Values::Cell* cell_;
    /// Set if this is one number of a packed list.
    const float* element_ = nullptr;
};

class Value::Iterator {
public:
    Iterator(const Value& first, std::size_t count) : value_(first), left_(count) {}

    const Value& operator*() const { return value_; }
    Iterator& operator++() {
        --left_;
        if (value_.element_) {
            ++value_.element_;
        } else {
            value_.cell_ += value_.cell_->extent();
        }
        return *this;
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return left_ == 0; }

private:
    Value value_;
    std::size_t left_;
};

inline ValueKind Value::kind() const {
    using enum ValueKind;
    static constexpr std::array kinds = {null,   boolean, number, number, number, text,
                                         entity, asset,   list,   list,   object};
    return element_ ? number : kinds[cell_->head & 15U];
}

inline std::size_t Value::size() const {
    return cell_->storage() >= Storage::list ? cell_->low : floats().size();
}

inline Value::Iterator Value::begin() const {
    Value first = *this;
    if (is_packed()) {
        first.element_ = floats().data();
    } else {
        ++first.cell_;
    }
    return {first, size()};
}

/// Writes values one after another. Numbers that are equal get equal cells, however they were given.
class ValueWriter {
public:
    ValueWriter() { key(""); }

    /// Of the next value.
    ValueWriter& key(std::string_view name);

    void null() { add(Values::Storage::null, 0); }
    void boolean(bool value) { add(Values::Storage::boolean, value ? 1 : 0); }
    /// JSON has no others than finite numbers, so those become the strings "inf", "-inf" and "nan".
    void number(double value);
    /// As the shortest decimal that gives this float.
    void number(float value);
    void number(std::int64_t value);
    void number(std::uint64_t value);
    void text(std::string_view value) { add_text(Values::Storage::text, value); }
    void entity(std::string_view address) { add_text(Values::Storage::entity, address); }
    void asset(std::uint32_t index) { add(Values::Storage::asset, index); }
    void floats(std::span<const float> values);

    /// These return the value's index. Its members follow, until `end`.
    std::uint32_t begin_list() { return begin(Values::Storage::list); }
    std::uint32_t begin_object() { return begin(Values::Storage::object); }
    void end();
    /// Ends the list or object, and takes it back if it has no members.
    void end_unless_empty();
    [[nodiscard]] std::size_t depth() const { return open_.size(); }

    /// A value from elsewhere, under the key given here, with its assets renumbered.
    void copy(const Value& value, const std::function<std::uint32_t(std::uint32_t)>& asset_index);

    /// Text that no value holds.
    [[nodiscard]] Values::Text store(std::string_view value);

    /// Valid until the next write.
    [[nodiscard]] Values view() const { return {.cells = cells_, .keys = keys_, .floats = floats_, .text = text_}; }
    [[nodiscard]] std::shared_ptr<const Values> finish() &&;

private:
    void add(Values::Storage storage, std::uint64_t bits);
    void add_text(Values::Storage storage, std::string_view value);
    std::uint32_t begin(Values::Storage storage);
    void pack(std::uint32_t list);

    std::vector<Values::Cell> cells_;
    std::vector<Values::Text> keys_;
    std::vector<float> floats_;
    std::string text_;
    HashIndex<std::uint32_t, ~std::uint32_t{0}> key_indices_;
    std::uint32_t next_key_ = 0;
    std::vector<std::uint32_t> open_;
};

}  // namespace galley::format
