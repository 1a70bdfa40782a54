// What crosses between C and C++: errors, opaque pointers, and values that have one layout in both.
#pragma once

#include <bit>
#include <exception>
#include <string_view>

#include "galley.h"
#include "galley/runtime/assets.hpp"
#include "galley/runtime/codes.hpp"

namespace galley::c_api {

/// The code for an argument that the header rules out.
inline constexpr std::string_view usage_code = "usage";

/// For the caller to free. It needs no exception, and has a constant answer when there is no memory.
[[nodiscard]] galley_error* new_error(std::string_view code, std::string_view message) noexcept;

/// Runs work that returns a Result<>, for a function that returns an error.
template <class Work>
[[nodiscard]] galley_error* reporting(Work work) noexcept {
    try {
        const Result<> result = work();
        return result ? nullptr : new_error(result.error().code, result.error().message);
    } catch (const std::exception& exception) {
        return new_error(codes::asset_exception, exception.what());
    } catch (...) {
        return new_error(codes::asset_exception, "an exception was thrown");
    }
}

/// Runs work for a function whose zero means failure.
template <class Work>
[[nodiscard]] auto or_zero(Work work) noexcept -> decltype(work()) {
    try {
        return work();
    } catch (...) {
        return {};
    }
}

/// Converts pointers both ways between a type of galley.h and the C++ type that it stands for.
#define GALLEY_SAME_OBJECT(C, Cpp)                   \
    inline const C* to_c(const Cpp* object) {        \
        return reinterpret_cast<const C*>(object);   \
    }                                                \
    inline const Cpp* from_c(const C* object) {      \
        return reinterpret_cast<const Cpp*>(object); \
    }

GALLEY_SAME_OBJECT(galley_model, runtime::Model)
GALLEY_SAME_OBJECT(galley_material, runtime::Material)
GALLEY_SAME_OBJECT(galley_mesh, format::Mesh)
GALLEY_SAME_OBJECT(galley_texture, ktx::Texture)
GALLEY_SAME_OBJECT(galley_clip, format::Clip)
GALLEY_SAME_OBJECT(galley_transform, Transform)
GALLEY_SAME_OBJECT(galley_matrix, glm::mat4)
#undef GALLEY_SAME_OBJECT

static_assert(sizeof(galley_transform) == sizeof(Transform) && alignof(galley_transform) == alignof(Transform));
static_assert(sizeof(galley_matrix) == sizeof(glm::mat4) && alignof(galley_matrix) == alignof(glm::mat4));

[[nodiscard]] inline galley_bytes to_c(std::span<const std::byte> bytes) {
    return {.data = bytes.data(), .size = bytes.size()};
}

[[nodiscard]] inline std::span<const std::byte> from_c(galley_bytes bytes) {
    return {static_cast<const std::byte*>(bytes.data), bytes.size};
}

[[nodiscard]] inline std::string_view text_or_empty(const char* text) {
    return text ? text : "";
}

[[nodiscard]] inline std::uint32_t count32(std::size_t count) {
    return static_cast<std::uint32_t>(count);
}

/// As snprintf: writes what fits, and returns the whole length.
inline std::size_t copy_out(std::string_view text, char* out, std::size_t capacity) {
    if (capacity > 0) out[text.copy(out, capacity - 1)] = '\0';
    return text.size();
}

[[nodiscard]] inline Result<AssetKind> kind_from_c(galley_kind kind) {
    if (kind >= asset_kind_count) return fail(usage_code, "{} is no kind of asset", kind);
    return static_cast<AssetKind>(kind);
}

/// Points into `material`.
[[nodiscard]] galley_material_info to_c(const BasicMaterial<runtime::Resource>& material);
[[nodiscard]] Result<format::Material> from_c(const galley_material_info& info);

}  // namespace galley::c_api
