#include "galley/format/values.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <utility>

namespace galley::format {
namespace {

using Storage = Values::Storage;

/// Up to here a double holds every whole number.
constexpr std::int64_t largest_exact = std::int64_t{1} << 53;

/// 0.1f becomes 0.1, which is what a person wrote and wants to read.
double widened(float value) {
    if (!std::isfinite(value) || (std::abs(value) < 0x1p24f && value == std::trunc(value))) return value;
    std::array<char, 32> digits{};
    const char* const end = std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific).ptr;
    double wide = 0;
    std::from_chars(digits.data(), end, wide);
    // Rounding twice, by way of a double, very rarely gives the next float.
    return static_cast<float>(wide) == value ? wide : value;
}

void copy_number(const Value& value, ValueWriter& out) {
    if (const auto whole = value.integer()) {
        out.number(*whole);
    } else if (const auto large = value.unsigned_integer()) {
        out.number(*large);
    } else {
        out.number(value.number());
    }
}

}  // namespace

double Value::number() const {
    if (element_) return widened(*element_);
    if (cell_->storage() == Storage::real) return std::bit_cast<double>(cell_->bits());
    if (cell_->storage() == Storage::large) return static_cast<double>(cell_->bits());
    return static_cast<double>(static_cast<std::int64_t>(cell_->bits()));
}

std::optional<std::int64_t> Value::integer() const {
    const auto bits = static_cast<std::int64_t>(cell_->bits());
    if (cell_->storage() == Storage::large_negative) return bits;
    if (cell_->storage() == Storage::large) return bits < 0 ? std::nullopt : std::optional(bits);
    const double value = number();
    if (value != std::trunc(value) || value < -0x1p63 || value >= 0x1p63) return std::nullopt;
    return static_cast<std::int64_t>(value);
}

std::optional<std::uint64_t> Value::unsigned_integer() const {
    if (cell_->storage() == Storage::large) return cell_->bits();
    const double value = number();
    if (value != std::trunc(value) || value < 0 || value >= 0x1p64) return std::nullopt;
    return static_cast<std::uint64_t>(value);
}

std::optional<Value> Value::find(std::string_view member_key) const {
    if (cell_->storage() != Storage::object) return std::nullopt;
    for (const Value& member : *this) {
        if (member.key() == member_key) return member;
    }
    return std::nullopt;
}

ValueWriter& ValueWriter::key(std::string_view name) {
    const std::uint64_t hash = std::hash<std::string_view>()(name);
    next_key_ = key_indices_.find(hash, [&](std::uint32_t index) { return view()[keys_[index]] == name; });
    if (next_key_ >= keys_.size()) {
        next_key_ = static_cast<std::uint32_t>(keys_.size());
        keys_.push_back(store(name));
        key_indices_.insert(hash, next_key_);
    }
    return *this;
}

void ValueWriter::number(double value) {
    if (std::isnan(value)) {
        text("nan");
    } else if (std::isinf(value)) {
        text(value > 0 ? "inf" : "-inf");
    } else if (value > 0x1p53 && value < 0x1p64) {
        number(static_cast<std::uint64_t>(value));
    } else if (value < -0x1p53 && value >= -0x1p63) {
        number(static_cast<std::int64_t>(value));
    } else {
        // Adding zero turns -0 into 0.
        add(Storage::real, std::bit_cast<std::uint64_t>(value + 0.0));
    }
}

void ValueWriter::number(float value) {
    number(widened(value));
}

void ValueWriter::number(std::int64_t value) {
    if (value >= -largest_exact && value <= largest_exact) {
        add(Storage::real, std::bit_cast<std::uint64_t>(static_cast<double>(value)));
    } else {
        add(value < 0 ? Storage::large_negative : Storage::large, static_cast<std::uint64_t>(value));
    }
}

void ValueWriter::number(std::uint64_t value) {
    if (std::in_range<std::int64_t>(value)) {
        number(static_cast<std::int64_t>(value));
    } else {
        add(Storage::large, value);
    }
}

void ValueWriter::floats(std::span<const float> values) {
    const auto is_finite = [](float value) { return std::isfinite(value); };
    if (values.empty() || values.size() > Values::max_packed_floats || !std::ranges::all_of(values, is_finite)) {
        begin_list();
        for (const float value : values) number(value);
        end();
        return;
    }
    add(Storage::floats, floats_.size() | std::uint64_t{values.size()} << 32U);
    for (const float value : values) floats_.push_back(value + 0.0f);
}

void ValueWriter::end() {
    const std::uint32_t index = open_.back();
    open_.pop_back();
    cells_[index].high = static_cast<std::uint32_t>(cells_.size()) - index - 1;
    if (cells_[index].storage() == Storage::list) pack(index);
}

void ValueWriter::end_unless_empty() {
    const bool empty = cells_[open_.back()].low == 0;
    end();
    if (!empty) return;
    cells_.pop_back();
    if (!open_.empty()) --cells_[open_.back()].low;
}

// NOLINTNEXTLINE(misc-no-recursion): max_value_depth bounds it
void ValueWriter::copy(const Value& value, const std::function<std::uint32_t(std::uint32_t)>& asset_index) {
    const ValueKind kind = value.kind();
    if (kind == ValueKind::null) {
        null();
    } else if (kind == ValueKind::boolean) {
        boolean(value.boolean());
    } else if (kind == ValueKind::number) {
        copy_number(value, *this);
    } else if (kind == ValueKind::text || kind == ValueKind::entity) {
        add_text(kind == ValueKind::text ? Storage::text : Storage::entity, value.text());
    } else if (kind == ValueKind::asset) {
        asset(asset_index(value.asset()));
    } else if (!value.floats().empty()) {
        floats(value.floats());
    } else {
        begin(kind == ValueKind::list ? Storage::list : Storage::object);
        for (const Value& member : value) key(kind == ValueKind::object ? member.key() : "").copy(member, asset_index);
        end();
    }
}

Values::Text ValueWriter::store(std::string_view value) {
    const Values::Text range{.start = static_cast<std::uint32_t>(text_.size()),
                             .size = static_cast<std::uint32_t>(value.size())};
    text_ += value;
    return range;
}

std::shared_ptr<const Values> ValueWriter::finish() && {
    const auto owner = std::make_shared<std::pair<ValueWriter, Values>>(std::move(*this), Values());
    owner->second = owner->first.view();
    return {owner, &owner->second};
}

void ValueWriter::add(Storage storage, std::uint64_t bits) {
    if (!open_.empty()) ++cells_[open_.back()].low;
    cells_.push_back({.head = std::exchange(next_key_, 0) << 4U | std::to_underlying(storage),
                      .low = static_cast<std::uint32_t>(bits),
                      .high = static_cast<std::uint32_t>(bits >> 32U)});
}

void ValueWriter::add_text(Storage storage, std::string_view value) {
    const Values::Text range = store(value);
    add(storage, range.start | std::uint64_t{range.size} << 32U);
}

std::uint32_t ValueWriter::begin(Storage storage) {
    add(storage, 0);
    return open_.emplace_back(static_cast<std::uint32_t>(cells_.size() - 1));
}

/// Vectors and quaternions are most of a scene, and as floats they take a third of the room and load by one copy.
void ValueWriter::pack(std::uint32_t list) {
    const auto members = std::span(cells_).subspan(list + 1);
    if (members.empty() || members.size() > Values::max_packed_floats) return;
    const std::size_t start = floats_.size();
    for (const Values::Cell& member : members) {
        const auto value = std::bit_cast<double>(member.bits());
        if (member.storage() != Storage::real || widened(static_cast<float>(value)) != value) {
            floats_.resize(start);
            return;
        }
        floats_.push_back(static_cast<float>(value));
    }
    cells_[list] = {.head = cells_[list].key() << 4U | std::to_underlying(Storage::floats),
                    .low = static_cast<std::uint32_t>(start),
                    .high = static_cast<std::uint32_t>(members.size())};
    cells_.resize(list + 1);
}

}  // namespace galley::format
