// The framing that all cooked records share: a size-prefixed FlatBuffer with a file identifier, then, if there is bulk
// data, zeros up to a multiple of 16 bytes and that data. Nothing follows.
//
// A root table begins with the two fields of RecordHeader in common.fbs: `version: uint32; bulk_size: uint64;`.
#pragma once

#include <flatbuffers/flatbuffer_builder.h>
#include <flatbuffers/verifier.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "common_generated.h"
#include "galley/core/bytes.hpp"
#include "galley/core/error.hpp"
#include "galley/core/math.hpp"
#include "galley/format/codes.hpp"

namespace galley::format {

static_assert(std::endian::native == std::endian::little, "cooked data is little-endian, and used where it lies");

/// Of a record's first byte in memory, and of its bulk data.
inline constexpr std::size_t record_alignment = 16;

struct RecordType {
    /// For messages: "mesh".
    std::string_view name;
    /// The schema's `file_identifier`.
    const char* identifier = nullptr;
    /// What this release writes, and the newest that it reads.
    std::uint32_t version = 1;
};

/// Points into the bytes that were opened.
template <class Root>
struct Record {
    const Root* root = nullptr;
    std::span<const std::byte> bulk;
};

/// The error for a record whose contents cannot be right: `return damaged(type, formatted("index {} ...", index));`
[[nodiscard]] std::unexpected<Error> damaged(const RecordType& type, std::string_view reason);

namespace detail {
using VerifyRoot = bool(flatbuffers::Verifier& verifier, const void* root);
[[nodiscard]] Result<Record<void>> open_record(std::span<const std::byte> bytes, const RecordType& type,
                                               VerifyRoot& verify_root);
[[nodiscard]] Bytes frame_record(const flatbuffers::FlatBufferBuilder& finished, std::span<const std::byte> bulk);
}  // namespace detail

/// Checks the identifier, the version, the length and every offset of the FlatBuffer. What its values mean (indices,
/// enums, ranges of the bulk data) is left to the caller.
template <class Root>
[[nodiscard]] Result<Record<Root>> open_record(std::span<const std::byte> bytes, const RecordType& type) {
    const auto verify_root = [](flatbuffers::Verifier& verifier, const void* root) {
        return static_cast<const Root*>(root)->Verify(verifier);
    };
    GALLEY_TRY_ASSIGN(const Record<void> record, detail::open_record(bytes, type, *verify_root));
    return Record<Root>{.root = static_cast<const Root*>(record.root), .bulk = record.bulk};
}

/// The bytes of a whole record. `root` must have been given `type.version` and `bulk.size()`.
template <class Root>
[[nodiscard]] Bytes finish_record(flatbuffers::FlatBufferBuilder& builder, flatbuffers::Offset<Root> root,
                                  const RecordType& type, std::span<const std::byte> bulk = {}) {
    builder.FinishSizePrefixed(root, type.identifier);
    return detail::frame_record(builder, bulk);
}

/// For a writer, before it builds tables of about `size` bytes: a FlatBuffer holds less than 2 GiB.
[[nodiscard]] Result<> check_table_size(std::size_t size, const RecordType& type);

/// Whether stored enums, which count from zero, have values that the schema names.
template <class... Enum>
[[nodiscard]] bool are_known(Enum... values) {
    return ((values <= Enum::MAX) && ...);
}

/// Whether vectors of 8-byte elements are aligned for them. FlatBuffers' verifier checks only for 4.
template <class... Vector>
[[nodiscard]] bool is_aligned(const Vector&... vectors) {
    return ((vectors.size() == 0 || reinterpret_cast<std::uintptr_t>(vectors.Data()) % 8 == 0) && ...);
}

/// A vector of scalars or structs, as elements of a type with the same layout.
template <class T, class Stored>
[[nodiscard]] std::span<const T> array_of(const flatbuffers::Vector<Stored>& vector) {
    static_assert(sizeof(T) == sizeof(std::remove_pointer_t<Stored>));
    return {reinterpret_cast<const T*>(vector.Data()), vector.size()};
}

/// The reverse of array_of.
template <class Stored, class T>
[[nodiscard]] auto add_array(flatbuffers::FlatBufferBuilder& builder, std::span<T> values) {
    static_assert(sizeof(T) == sizeof(Stored));
    const auto* const data = reinterpret_cast<const Stored*>(values.data());
    if constexpr (std::is_scalar_v<Stored>) {
        return builder.CreateVector(data, values.size());
    } else {
        return builder.CreateVectorOfStructs(data, values.size());
    }
}

/// An absent string is empty. Either way a zero byte follows it.
[[nodiscard]] inline std::string_view text_of(const flatbuffers::String* text) {
    return text ? text->string_view() : "";
}

/// Leaves an empty string out.
[[nodiscard]] flatbuffers::Offset<flatbuffers::String> add_text(flatbuffers::FlatBufferBuilder& builder,
                                                                std::string_view text);

[[nodiscard]] inline fb::Vec2 stored(const glm::vec2& v) {
    return {v.x, v.y};
}
[[nodiscard]] inline fb::Vec3 stored(const glm::vec3& v) {
    return {v.x, v.y, v.z};
}
[[nodiscard]] inline fb::Vec4 stored(const glm::vec4& v) {
    return {v.x, v.y, v.z, v.w};
}
[[nodiscard]] inline fb::Aabb stored(const Aabb& box) {
    return {stored(box.min), stored(box.max)};
}

[[nodiscard]] inline glm::vec2 loaded(const fb::Vec2& v) {
    return {v.x(), v.y()};
}
[[nodiscard]] inline glm::vec3 loaded(const fb::Vec3& v) {
    return {v.x(), v.y(), v.z()};
}
[[nodiscard]] inline glm::vec4 loaded(const fb::Vec4& v) {
    return {v.x(), v.y(), v.z(), v.w()};
}
[[nodiscard]] inline Aabb loaded(const fb::Aabb& box) {
    return {.min = loaded(box.min()), .max = loaded(box.max())};
}

}  // namespace galley::format
