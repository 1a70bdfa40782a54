#include "fbx_records.hpp"

#include <zlib-ng.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <string>

namespace galley::interchange::classic {
namespace {

using Value = FbxRecord::Value;

constexpr std::size_t most_values = 8;
constexpr std::size_t deepest = 32;
constexpr std::string_view separators = " \t\r\n,";

/// Past the end, these give nothing and zeros.
std::string_view take(std::string_view& bytes, std::uint64_t count) {
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(taken.size());
    return taken;
}

template <class T>
T take_number(std::string_view& bytes) {
    std::array<char, sizeof(T)> stored{};
    take(bytes, stored.size()).copy(stored.data(), stored.size());
    return std::bit_cast<T>(stored);
}

template <class T>
T parsed(std::string_view word, T fallback = {}) {
    std::from_chars(word.data(), word.data() + word.size(), fallback);
    return fallback;
}

/// Of a number, or of an element of an array, whose letter is the same in lower case. Zero for anything else.
std::size_t size_of(char type) {
    if (std::string_view("DLdl").contains(type)) return 8;
    if (std::string_view("FIfi").contains(type)) return 4;
    if (type == 'Y') return 2;
    return std::string_view("BCbc").contains(type) ? 1 : 0;
}

double take_as_double(char type, std::string_view& bytes) {
    if (type == 'D' || type == 'd') return take_number<double>(bytes);
    if (type == 'F' || type == 'f') return take_number<float>(bytes);
    if (type == 'L' || type == 'l') return static_cast<double>(take_number<std::int64_t>(bytes));
    if (type == 'I' || type == 'i') return take_number<std::int32_t>(bytes);
    return type == 'Y' ? take_number<std::int16_t>(bytes) : take_number<std::uint8_t>(bytes);
}

/// An array is its count, whether it is compressed, the size of its data, and that data.
std::string elements_of(const Value& array) {
    if (array.type < 'a') return {};
    std::string_view rest = array.bytes;
    const std::size_t size = take_number<std::uint32_t>(rest) * size_of(array.type);
    const bool compressed = take_number<std::uint32_t>(rest) != 0;
    take_number<std::uint32_t>(rest);
    if (!compressed) return std::string(rest.substr(0, size));
    constexpr std::size_t deflate_best_ratio = 1032;
    if (size > deflate_best_ratio * rest.size()) return {};
    std::string elements(size, '\0');
    std::size_t filled = size;
    const int status = zng_uncompress(reinterpret_cast<std::uint8_t*>(elements.data()), &filled,
                                      reinterpret_cast<const std::uint8_t*>(rest.data()), rest.size());
    return status == Z_OK && filled == size ? std::move(elements) : std::string();
}

void for_each_word(std::string_view list, auto visit) {
    for (std::size_t at = 0; (at = list.find_first_not_of(separators, at)) < list.size();) {
        const std::size_t start = at;
        at = std::min(list.find_first_of(separators, at), list.size());
        visit(list.substr(start, at - start));
    }
}

std::vector<Value> binary_values(std::string_view bytes) {
    std::vector<Value> values;
    while (!bytes.empty() && values.size() < most_values) {
        const char type = take_number<char>(bytes);
        std::uint64_t size = size_of(type);
        if (type == 'S' || type == 'R') {
            size = take_number<std::uint32_t>(bytes);
        } else if (size == 0) {
            break;
        } else if (type >= 'a') {
            std::string_view header = bytes;
            take(header, 8);
            size = std::uint64_t{12} + take_number<std::uint32_t>(header);
        }
        values.push_back({.type = type, .bytes = take(bytes, size)});
    }
    return values;
}

/// A record is where it ends, the count and the size of its values, its name, those values, and then the records
/// inside it. One of zeros ends a list.
void parse_binary(std::string_view file, FbxRecord& root) {
    constexpr std::size_t signature_size = 23;
    std::string_view rest = file;
    take(rest, signature_size);
    const bool wide = take_number<std::uint32_t>(rest) >= 7500;
    const auto take_size = [&] { return wide ? take_number<std::uint64_t>(rest) : take_number<std::uint32_t>(rest); };
    std::vector<std::pair<FbxRecord*, std::uint64_t>> open = {{&root, file.size()}};
    while (!rest.empty()) {
        while (open.back().second <= file.size() - rest.size()) open.pop_back();
        const std::uint64_t end = take_size();
        take_size();
        const std::uint64_t value_bytes = take_size();
        const std::string_view name = take(rest, take_number<std::uint8_t>(rest));
        if ((end == 0 && open.size() == 1) || open.size() > deepest) return;
        if (end == 0) continue;
        std::vector<FbxRecord>& siblings = open.back().first->children;
        siblings.push_back({.name = name, .values = binary_values(take(rest, value_bytes))});
        open.emplace_back(&siblings.back(), end);
    }
}

/// Takes all before the first of `ends`.
std::string_view take_until(std::string_view& text, std::string_view ends) {
    return take(text, ends.size() == 1 ? text.find(ends.front()) : text.find_first_of(ends));
}

/// A quoted text, an array written as `*2 { a: 1,2 }`, or a bare word.
Value take_ascii_value(std::string_view& text) {
    const char first = text.front();
    if (first != '"' && first != '*') return {.bytes = take_until(text, " \t\r\n,:{}")};
    if (first == '*') take_until(text, ":");
    take(text, 1);
    const std::string_view bytes = take_until(text, first == '*' ? "}" : "\"");
    take(text, 1);
    return {.type = first == '*' ? Value::list : Value::word, .bytes = bytes};
}

void parse_ascii(std::string_view text, FbxRecord& root) {
    std::vector<FbxRecord*> open = {&root};
    while (take(text, text.find_first_not_of(separators)), !text.empty() && !open.empty() && open.size() <= deepest) {
        std::vector<FbxRecord>& records = open.back()->children;
        if (text.front() == ';') {
            take_until(text, "\n");
        } else if (text.front() == '}') {
            take(text, 1);
            open.pop_back();
        } else if (text.front() == '{') {
            take(text, 1);
            open.push_back(records.empty() ? &records.emplace_back() : &records.back());
        } else if (const Value value = take_ascii_value(text); text.starts_with(':')) {
            take(text, 1);
            records.push_back({.name = value.bytes});
        } else if (!records.empty() && records.back().values.size() < most_values) {
            records.back().values.push_back(value);
        }
    }
}

const FbxRecord& or_missing(const std::vector<FbxRecord>& records, auto found) {
    static const FbxRecord missing;
    return found == records.end() ? missing : *found;
}

}  // namespace

const FbxRecord& FbxRecord::operator[](std::string_view child) const {
    return or_missing(children, std::ranges::find(children, child, &FbxRecord::name));
}

const FbxRecord& FbxRecord::property(std::string_view property_name) const {
    const std::vector<FbxRecord>& entries = (*this)["Properties70"].children;
    return or_missing(entries,
                      std::ranges::find(entries, property_name, [](const FbxRecord& entry) { return entry.text(); }));
}

std::string_view FbxRecord::text(std::size_t index) const {
    return index < values.size() ? values[index].bytes : std::string_view();
}

std::int64_t FbxRecord::integer(std::size_t index) const {
    if (index >= values.size()) return 0;
    auto [type, bytes] = values[index];
    if (type == Value::word) return parsed<std::int64_t>(bytes);
    if (type == 'I') return take_number<std::int32_t>(bytes);
    return type == 'L' ? take_number<std::int64_t>(bytes) : 0;
}

double FbxRecord::number(std::size_t index, double fallback) const {
    if (index >= values.size()) return fallback;
    auto [type, bytes] = values[index];
    double value = fallback;
    if (type == Value::word) {
        value = parsed(bytes, fallback);
    } else if (type < 'a' && size_of(type) != 0) {
        value = take_as_double(type, bytes);
    }
    return std::isfinite(value) ? value : fallback;
}

std::vector<double> FbxRecord::numbers() const {
    std::vector<double> all;
    if (values.empty()) return all;
    const Value& array = values.front();
    if (array.type == Value::list) {
        for_each_word(array.bytes, [&](std::string_view word) { all.push_back(parsed<double>(word)); });
    }
    const std::string elements = elements_of(array);
    for (std::string_view rest = elements; !rest.empty();) all.push_back(take_as_double(array.type, rest));
    return all;
}

std::vector<std::uint32_t> FbxRecord::bits(std::int64_t version) const {
    std::vector<std::uint32_t> all;
    if (values.empty()) return all;
    const Value& array = values.front();
    if (array.type == Value::list) {
        for_each_word(array.bytes, [&](std::string_view word) {
            const bool is_float = version < 7200 || word.contains('.');
            all.push_back(is_float ? std::bit_cast<std::uint32_t>(parsed<float>(word))
                                   : static_cast<std::uint32_t>(parsed<std::int64_t>(word)));
        });
    }
    const std::string elements = size_of(array.type) == sizeof(std::uint32_t) ? elements_of(array) : std::string();
    for (std::string_view rest = elements; !rest.empty();) all.push_back(take_number<std::uint32_t>(rest));
    return all;
}

FbxRecord parse_fbx(std::string_view file) {
    FbxRecord root;
    (file.starts_with("Kaydara FBX Binary") ? parse_binary : parse_ascii)(file, root);
    return root;
}

}  // namespace galley::interchange::classic
