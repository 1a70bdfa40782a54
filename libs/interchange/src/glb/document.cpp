#include "glb/document.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

namespace galley::interchange::glb {
namespace {

constexpr std::string_view meshopt = "EXT_meshopt_compression";

std::uint64_t padded(std::uint64_t size) {
    return (size + 3) / 4 * 4;
}

std::string words(std::initializer_list<std::uint64_t> values) {
    std::string bytes;
    for (const std::uint64_t value : values) {
        bytes.append_range(std::bit_cast<std::array<char, 4>>(static_cast<std::uint32_t>(value)));
    }
    return bytes;
}

/// The double with the fewest digits that rounds to `value`.
double shortest(float value) {
    // JSON has no infinity.
    value = std::clamp(value, std::numeric_limits<float>::lowest(), std::numeric_limits<float>::max());
    std::array<char, 32> digits{};
    double wide = 0;
    std::from_chars(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr, wide);
    return static_cast<float>(wide) == value ? wide : value;
}

std::string corner_text(const glm::vec3& corner, std::size_t width) {
    if (width == 1) return formatted("[{}]", shortest(corner.x));
    return formatted("[{},{},{}]", shortest(corner.x), shortest(corner.y), shortest(corner.z));
}

std::string_view type_of(std::size_t width) {
    constexpr std::array<std::string_view, 4> small = {"SCALAR", "VEC2", "VEC3", "VEC4"};
    return width == 16 ? "MAT4" : small[width - 1];
}

std::string range_text(std::uint32_t buffer, std::uint64_t offset, std::uint64_t size) {
    return formatted(R"("buffer":{},"byteOffset":{},"byteLength":{})", buffer, offset, size);
}

}  // namespace

Json object_named(const std::string& name, const std::string& extras) {
    Json object = Json::object();
    if (!name.empty()) object["name"] = name;
    if (extras.empty()) return object;
    if (Json parsed = Json::parse(extras, nullptr, false); !parsed.is_discarded()) object["extras"] = std::move(parsed);
    return object;
}

Json number(float value) {
    return shortest(value);
}

Json numbers(std::span<const float> values) {
    Json list = Json::array();
    for (const float value : values) list.push_back(number(value));
    return list;
}

std::string to_text(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::uint32_t Document::add(std::string_view list, const Json& object) {
    return add_text(list, to_text(object));
}

std::uint32_t Document::add_text(std::string_view list, std::string_view object) {
    auto& [text, count] = lists_[list];
    text.append(object).push_back(',');
    return count++;
}

void Document::declare(std::string_view name, bool required) {
    extensions_[name] |= required;
}

Json& Document::extension(Json& object, std::string_view name, bool required) {
    declare(name, required);
    return object["extensions"].emplace(name, Json::object()).first.value();
}

void Document::end_run() {
    if (run_.empty()) return;
    const std::uint64_t offset = binary_size_ - run_.size();
    add_job([offset, bytes = std::exchange(run_, {})](const Sink& sink) { return sink(offset, bytes); });
}

std::uint64_t Document::reserve(std::uint64_t size) {
    end_run();
    return std::exchange(binary_size_, binary_size_ + padded(size));
}

std::uint64_t Document::hold(const SharedBytes& bytes) {
    constexpr std::size_t longest_run = 1 << 18;
    if (bytes.size() > longest_run / 4) {
        const std::uint64_t offset = reserve(bytes.size());
        add_job([offset, bytes](const Sink& sink) { return sink(offset, bytes); });
        return offset;
    }
    if (run_.size() + bytes.size() > longest_run) end_run();
    run_.append_range(bytes);
    run_.resize(padded(run_.size()));
    return std::exchange(binary_size_, binary_size_ + padded(bytes.size()));
}

std::uint32_t Document::add_file(std::string name, DeferredFile file) {
    const std::uint64_t offset = reserve(file.size);
    const std::uint32_t view = add_text("bufferViews", '{' + range_text(0, offset, file.size) + '}');
    add_job([offset, name = std::move(name), file = std::move(file)](const Sink& sink) -> Result<> {
        GALLEY_TRY_ASSIGN(const SharedBytes bytes, within(name, file.read()));
        if (bytes.size() == file.size) return sink(offset, bytes);
        return fail(codes::model_malformed, "{} has {} bytes, and was to have {}", name, bytes.size(), file.size);
    });
    return view;
}

std::uint32_t Document::add_view(std::uint64_t offset, const Accessor& accessor) {
    const std::uint64_t size = accessor.count * accessor.stride;
    std::string view = "{";
    if (accessor.mode.empty()) {
        view += range_text(0, offset, size);
    } else {
        declare(meshopt, true);
        view += range_text(1, std::exchange(decoded_size_, decoded_size_ + padded(size)), size);
        view += formatted(R"(,"extensions":{{"{}":{{{},"count":{},"byteStride":{},"mode":"{}")", meshopt,
                          range_text(0, offset, accessor.bytes.size()), accessor.count, accessor.stride, accessor.mode);
        if (!accessor.filter.empty()) view += formatted(R"(,"filter":"{}")", accessor.filter);
        view += "}}";
    }
    constexpr int array_buffer = 34962;
    constexpr int element_array_buffer = 34963;
    if (accessor.content == Content::indices) {
        view += formatted(R"(,"target":{})", element_array_buffer);
    } else if (accessor.content != Content::other && accessor.content != Content::rotations) {
        view += formatted(R"(,"byteStride":{},"target":{})", accessor.stride, array_buffer);
    }
    return add_text("bufferViews", view += '}');
}

std::uint32_t Document::add_at(std::uint64_t offset, const Accessor& accessor) {
    if (accessor.filter == "OCTAHEDRAL") declare("KHR_mesh_quantization", true);
    std::string text = formatted(R"({{"componentType":{},"count":{},"type":"{}")",
                                 std::to_underlying(accessor.component), accessor.count, type_of(accessor.width));
    if (accessor.stride != 0) text += formatted(R"(,"bufferView":{})", add_view(offset, accessor));
    if (accessor.normalized) text += R"(,"normalized":true)";
    if (const std::optional<Aabb>& range = accessor.range) {
        text += formatted(R"(,"min":{},"max":{})", corner_text(range->min, accessor.width),
                          corner_text(range->max, accessor.width));
    }
    return add_text("accessors", text += '}');
}

std::uint32_t Document::add(const Accessor& accessor) {
    return add_at(hold(accessor.bytes), accessor);
}

std::uint32_t Document::add_floats(const SharedBytes& floats, const FloatFormat& format) {
    return add(encode_floats(floats, format, profile_));
}

void Document::add_buffers_and_extensions() {
    if (binary_size_ > 0) add("buffers", {{"byteLength", binary_size_}});
    if (decoded_size_ > 0) {
        add("buffers", {{"byteLength", decoded_size_}, {"extensions", {{meshopt, {{"fallback", true}}}}}});
    }
    for (const auto& [name, required] : extensions_) {
        json["extensionsUsed"].push_back(name);
        if (required) json["extensionsRequired"].push_back(name);
    }
}

Result<std::uint64_t> Document::seal() {
    end_run();
    add_buffers_and_extensions();
    head_ = {std::string(), to_text(json)};
    head_.back().pop_back();
    for (auto& [name, list] : lists_) {
        list.text.back() = ']';
        head_.push_back(formatted(R"(,"{}":[)", name));
        head_.push_back(std::move(list.text));
    }
    head_.emplace_back("}");
    std::uint64_t json_size = 0;
    for (const std::string& text : head_) json_size += text.size();
    head_.emplace_back(padded(json_size) - json_size, ' ');
    json_size = padded(json_size);

    const std::uint64_t size = 20 + json_size + (binary_size_ > 0 ? 8 + binary_size_ : 0);
    if (size > no_index) {
        return fail(codes::model_too_large, "it takes {}, and a GLB file holds 4 GiB; export a smaller part of it",
                    byte_count(size));
    }
    constexpr std::uint64_t magic = 0x46546c67;
    constexpr std::uint64_t json_chunk = 0x4e4f534a;
    constexpr std::uint64_t binary_chunk = 0x004e4942;
    head_.front() = words({magic, 2, size, json_size, json_chunk});
    if (binary_size_ > 0) head_.push_back(words({binary_size_, binary_chunk}));
    return size;
}

Result<> Document::write(const Sink& sink) const {
    std::uint64_t start = 0;
    for (const std::string& text : head_) GALLEY_TRY(sink(std::exchange(start, start + text.size()), as_bytes(text)));
    const Sink in_chunk = [&](std::uint64_t offset, std::span<const std::byte> bytes) {
        return sink(start + offset, bytes);
    };
    std::vector<Result<>> results(jobs_.size());
    tbb::parallel_for(std::size_t{0}, jobs_.size(), [&](std::size_t job) { results[job] = jobs_[job](in_chunk); });
    for (const Result<>& result : results) GALLEY_TRY(result);
    return {};
}

}  // namespace galley::interchange::glb
