// Typed arrays in a glTF document's buffers, and their conversion to floats and indices.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "gltf/buffers.hpp"

namespace galley::interchange::gltf {

/// With glTF's numbers.
enum class Component : std::uint16_t { i8 = 5120, u8, i16, u16, i32, u32, f32 };

[[nodiscard]] std::size_t size_of(Component component);

/// Every element lies inside its bytes.
struct Accessor {
    /// Where errors about its contents point.
    Json object;
    std::uint32_t count = 0;
    Component component = Component::f32;
    /// Components in an element.
    std::uint32_t width = 1;
    bool normalized = false;
    /// If empty, every element is zero but the sparse ones.
    SharedBytes bytes{};
    std::size_t stride = 0;
    /// Strictly increasing, and below `count`.
    std::vector<std::uint32_t> sparse_indices{};
    /// Packed.
    SharedBytes sparse_values{};

    [[nodiscard]] bool all_zero() const { return bytes.empty() && sparse_indices.empty(); }
};

/// What to do with a NaN or an infinity.
enum class NonFinite : std::uint8_t { refuse, replace_with_zero };

struct ReadOptions {
    /// The elements to read, increasing. Empty means all.
    std::span<const std::uint32_t> picked{};
    NonFinite non_finite = NonFinite::refuse;
};

class Accessors {
public:
    Accessors(const Json& root, Buffers& buffers, ImportContext& context);

    /// The accessor whose index is `reference`, which is required. Null after a failure.
    [[nodiscard]] const Accessor* find(const Json& reference);

    /// The elements as `T`: a float, a float vector or matrix, std::uint32_t or glm::u16vec4. It fails unless they
    /// have T's number of components; a scalar `T` takes the components of any element one by one. Null reads as empty.
    template <class T>
    [[nodiscard]] std::vector<T> read(const Accessor* accessor, const ReadOptions& options = {});

private:
    [[nodiscard]] Accessor load(const Json& object);
    [[nodiscard]] SharedBytes elements(const Json& object, const View& view, std::uint64_t count, std::size_t size);
    void load_sparse(const Json& sparse, Accessor& accessor);

    Buffers& buffers_;
    ImportContext& context_;
    std::vector<Json> objects_;
    std::vector<std::optional<Accessor>> accessors_;
};

}  // namespace galley::interchange::gltf
