#include "gltf/accessors.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>

#include <glm/ext/vector_uint4_sized.hpp>

#include "finish_model.hpp"

namespace galley::interchange::gltf {
namespace {

static_assert(std::endian::native == std::endian::little, "glTF's numbers are copied as they are");

template <class Out, class In>
Out convert_component(const std::byte* bytes, bool normalized) {
    In value{};
    std::memcpy(&value, bytes, sizeof value);
    if constexpr (std::is_floating_point_v<Out> && std::is_integral_v<In>) {
        constexpr auto largest = static_cast<float>(std::numeric_limits<In>::max());
        if (normalized) return std::max(static_cast<float>(value) / largest, -1.0f);
    }
    return static_cast<Out>(value);
}

template <class Out, class In>
void convert_run(const Accessor& format, const std::byte* in, std::size_t stride, std::size_t count, Out* out) {
    const bool normalized = format.normalized;
    const bool packed = stride == format.width * sizeof(In);
    const std::size_t rows = packed ? 1 : count;
    const std::size_t width = packed ? count * format.width : format.width;
    for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t i = 0; i < width; ++i) {
            out[row * width + i] = convert_component<Out, In>(in + row * stride + i * sizeof(In), normalized);
        }
    }
}

/// Converts `count` elements that are `stride` bytes apart.
template <class Out>
auto converter(Component component) {
    constexpr std::array converters = {convert_run<Out, std::int8_t>,  convert_run<Out, std::uint8_t>,
                                       convert_run<Out, std::int16_t>, convert_run<Out, std::uint16_t>,
                                       convert_run<Out, std::int32_t>, convert_run<Out, std::uint32_t>,
                                       convert_run<Out, float>};
    return converters[std::to_underlying(component) - std::to_underlying(Component::i8)];
}

/// Converts the elements from `first` into `out`, which holds zeros.
template <class Out>
void convert_range(const Accessor& accessor, std::size_t first, std::size_t count, Out* out) {
    const auto convert = converter<Out>(accessor.component);
    if (!accessor.bytes.empty()) {
        convert(accessor, accessor.bytes.data() + first * accessor.stride, accessor.stride, count, out);
    }
    const std::vector<std::uint32_t>& sparse = accessor.sparse_indices;
    const std::size_t size = accessor.width * size_of(accessor.component);
    for (auto index = std::ranges::lower_bound(sparse, first); index != sparse.end() && *index < first + count;
         ++index) {
        convert(accessor, accessor.sparse_values.data() + (index - sparse.begin()) * size, size, 1,
                out + (*index - first) * accessor.width);
    }
}

template <class Out>
void convert_picked(const Accessor& accessor, std::span<const std::uint32_t> picked, Out* out) {
    for (std::size_t first = 0, end = 1; first < picked.size(); first = end++) {
        while (end < picked.size() && picked[end] == picked[end - 1] + 1) ++end;
        convert_range(accessor, picked[first], end - first, out + first * accessor.width);
    }
}

template <class T>
struct ScalarOf {
    using Type = T;
};

template <class T>
    requires std::is_class_v<T>
struct ScalarOf<T> {
    using Type = T::value_type;
};

template <class Scalar>
bool fits(Component component) {
    if (std::is_floating_point_v<Scalar>) return true;
    return (component == Component::u8 || component == Component::u16 || component == Component::u32) &&
           size_of(component) <= sizeof(Scalar);
}

Component read_component(const Json& json, ImportContext& context) {
    const std::uint64_t number = json.required().whole();
    if (number >= 5120 && number <= 5126) return static_cast<Component>(number);
    context.malformed(json, "{} is not a component type", number);
    return Component::u8;
}

}  // namespace

std::size_t size_of(Component component) {
    return std::min<std::size_t>(4, std::size_t{1} << ((std::to_underlying(component) - 5120) / 2));
}

Accessors::Accessors(const Json& root, Buffers& buffers, ImportContext& context)
    : buffers_(buffers), context_(context), objects_(root["accessors"].items()), accessors_(objects_.size()) {}

SharedBytes Accessors::elements(const Json& object, const View& view, std::uint64_t count, std::size_t size) {
    const std::uint64_t offset = object["byteOffset"].whole();
    if (view.stride < size) context_.malformed(object, "its elements of {} bytes are {} apart", size, view.stride);
    if (context_.failed()) return {};
    const std::uint64_t length = (count - 1) * view.stride + size;
    if (offset + length <= view.bytes.size()) return view.bytes.slice(offset, length);
    context_.malformed(object, "its {} elements end at byte {}, but its buffer view has {}", count, offset + length,
                       view.bytes.size());
    return {};
}

void Accessors::load_sparse(const Json& sparse, Accessor& accessor) {
    const std::uint64_t count = sparse["count"].required().whole();
    if (count > accessor.count) context_.malformed(sparse, "it replaces {} of {} elements", count, accessor.count);
    if (count == 0) return;
    const auto packed = [&](const Json& object, std::size_t size) {
        return elements(object, {.bytes = buffers_.view(object["bufferView"]).bytes, .stride = size}, count, size);
    };
    Accessor indices{.object = sparse["indices"].required(), .count = static_cast<std::uint32_t>(count)};
    indices.component = read_component(indices.object["componentType"], context_);
    indices.stride = size_of(indices.component);
    indices.bytes = packed(indices.object, indices.stride);
    accessor.sparse_values = packed(sparse["values"].required(), accessor.width * size_of(accessor.component));
    accessor.sparse_indices = read<std::uint32_t>(&indices);
    if (context_.failed()) return;
    if (std::ranges::adjacent_find(accessor.sparse_indices, std::greater_equal()) != accessor.sparse_indices.end() ||
        accessor.sparse_indices.back() >= accessor.count) {
        context_.malformed(indices.object, "they must increase, and be below {}", accessor.count);
    }
}

Accessor Accessors::load(const Json& object) {
    const std::uint64_t count = object["count"].required().whole();
    if (count >= no_index) context_.malformed(object["count"], "{} is more than 32-bit indices can reach", count);
    // Nothing in a model is a MAT2 or a MAT3, whose columns would be padded.
    constexpr std::array<std::uint32_t, 5> widths = {1, 2, 3, 4, 16};
    Accessor accessor{
        .object = object,
        .count = static_cast<std::uint32_t>(count),
        .component = read_component(object["componentType"], context_),
        .width = widths[object["type"].required().choice({"SCALAR", "VEC2", "VEC3", "VEC4", "MAT4"}, std::size_t{0})],
        .normalized = object["normalized"].boolean()};
    if (const Json reference = object["bufferView"]; reference && count > 0) {
        View view = buffers_.view(reference);
        const std::size_t size = accessor.width * size_of(accessor.component);
        if (view.stride == 0) view.stride = size;
        accessor.stride = view.stride;
        accessor.bytes = elements(object, view, count, size);
    }
    if (const Json sparse = object["sparse"]) load_sparse(sparse, accessor);
    return accessor;
}

const Accessor* Accessors::find(const Json& reference) {
    const std::uint32_t index = reference.required().index(accessors_.size());
    if (context_.failed()) return nullptr;
    std::optional<Accessor>& accessor = accessors_[index];
    if (!accessor) accessor = load(objects_[index]);
    return context_.failed() ? nullptr : &*accessor;
}

template <class T>
std::vector<T> Accessors::read(const Accessor* accessor, const ReadOptions& options) {
    if (!accessor) return {};
    using Scalar = ScalarOf<T>::Type;
    constexpr std::size_t width = sizeof(T) / sizeof(Scalar);  // NOLINT(bugprone-sizeof-expression): 1 for a scalar
    if (width > 1 && accessor->width != width) {
        context_.malformed(accessor->object, "its elements have {} components, where its use needs {}", accessor->width,
                           width);
    }
    if (!fits<Scalar>(accessor->component)) {
        context_.malformed(accessor->object, "its use needs unsigned integers of at most {} bits", 8 * sizeof(Scalar));
    }
    const std::size_t count = options.picked.empty() ? accessor->count : options.picked.size();
    if (!context_.reserve(accessor->object, count, accessor->width * sizeof(Scalar))) return {};

    // A piece at a time, so that zeroing, converting and checking it all happen in the cache.
    constexpr std::size_t piece = 2048;
    const std::size_t per_element = accessor->width / width;
    std::vector<T> result;
    result.reserve(count * per_element);
    bool non_finite = false;
    for (std::size_t first = 0; first < count; first += piece) {
        const std::size_t size = std::min(piece, count - first);
        result.resize((first + size) * per_element);
        auto* const out = reinterpret_cast<Scalar*>(&result[first * per_element]);
        if (options.picked.empty()) {
            convert_range(*accessor, first, size, out);
        } else {
            convert_picked(*accessor, options.picked.subspan(first, size), out);
        }
        if constexpr (std::is_floating_point_v<Scalar>) non_finite |= replace_non_finite({out, size * accessor->width});
    }
    if (non_finite && options.non_finite == NonFinite::refuse) {
        context_.malformed(accessor->object, "it holds a NaN or an infinity");
    } else if (non_finite) {
        context_.warn(codes::model_repaired, accessor->object, "NaNs and infinities became 0");
    }
    return result;
}

template std::vector<float> Accessors::read(const Accessor*, const ReadOptions&);
template std::vector<glm::vec2> Accessors::read(const Accessor*, const ReadOptions&);
template std::vector<glm::vec3> Accessors::read(const Accessor*, const ReadOptions&);
template std::vector<glm::vec4> Accessors::read(const Accessor*, const ReadOptions&);
template std::vector<glm::mat4> Accessors::read(const Accessor*, const ReadOptions&);
template std::vector<std::uint32_t> Accessors::read(const Accessor*, const ReadOptions&);
template std::vector<glm::u16vec4> Accessors::read(const Accessor*, const ReadOptions&);

}  // namespace galley::interchange::gltf
