// The reader in `format`, tested here on what the cooker really writes.
#include <gtest/gtest.h>

#include <cstring>

#include "fixtures.hpp"
#include "galley/format/codes.hpp"
#include "galley/testing/check.hpp"

namespace galley::geometry {
namespace {

using namespace fixtures;
using format::Mesh;
using format::MeshPrimitive;
using format::Stream;
using testing::failed_with;

// Made with no call to the maths library, so that it is the same everywhere.
Primitive with_every_stream(std::uint32_t cells) {
    Primitive primitive = plane(2, cells);
    primitive.tangents.clear();
    for (glm::vec3& p : primitive.positions) {
        p.y = 0.3f * p.x * p.x * p.z;
        primitive.colors.emplace_back(glm::abs(p), 1);
    }
    primitive.uv_sets.push_back(primitive.uv_sets[0]);
    add_skin(primitive, 4, 3);
    add_morphs(primitive, 2, 0.1f);
    return primitive;
}

Bytes copy_of(const Mesh& mesh) {
    return {mesh.bytes().begin(), mesh.bytes().end()};
}

Result<Mesh> open(Bytes bytes) {
    return Mesh::open(SharedBytes(std::move(bytes)));
}

TEST(MeshFile, StreamsLieAlignedInTheDataAndWriteBackTheSame) {
    const Mesh mesh = cook(with_every_stream(5), {}, 0).mesh;
    const MeshPrimitive& p = mesh.primitives()[0];
    for (const Stream& stream : {p.indices, p.positions, p.normals, p.tangents, p.uv_sets[1], p.colors, p.influences,
                                 p.morphs.starts, p.morphs.targets, p.morphs.positions, p.morphs.normals}) {
        ASSERT_FALSE(stream.empty());
        EXPECT_EQ(stream.bytes.data(), mesh.data().data() + stream.offset);
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(stream.bytes.data()) % format::stream_alignment, 0);
    }
    EXPECT_EQ(format::write_mesh(mesh.primitives()), copy_of(mesh));
}

TEST(MeshFile, TheBytesAreTheSameOnEveryMachine) {
    EXPECT_EQ(to_string(hash_bytes(cook(with_every_stream(24), {.levels = 1}, 0).mesh.bytes())),
              "ba4effa5d9e6a3e0338eaa5579576d8c");
}

TEST(MeshFile, EveryTruncationAndAnyTrailingByteIsRefused) {
    Bytes bytes = copy_of(cook(with_every_stream(3), {}, 0).mesh);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
        ASSERT_TRUE(failed_with(open({bytes.data(), bytes.data() + size}), codes::format_damaged)) << size;
    }
    bytes.emplace_back();
    EXPECT_TRUE(failed_with(open(bytes), codes::format_damaged, "follow"));
}

TEST(MeshFile, WhateverOpensAfterDamageIsSafeToDraw) {
    const Bytes intact = copy_of(cook(with_every_stream(2), {}, 0).mesh);
    std::size_t refused = 0;
    for (std::size_t trial = 0; trial < 3 * intact.size(); ++trial) {
        Bytes bytes = intact;
        bytes[trial / 3] ^= std::array{std::byte{1}, std::byte{0x10}, std::byte{0xff}}[trial % 3];
        const Result<Mesh> mesh = open(std::move(bytes));
        refused += mesh ? 0 : 1;
        for (const MeshPrimitive& primitive : mesh ? mesh->primitives() : std::span<const MeshPrimitive>()) {
            const Primitive decoded = format::decode(primitive);
            for (const std::uint32_t index : decoded.indices) ASSERT_LT(index, decoded.positions.size());
            for (const std::uint32_t joint : decoded.joints) ASSERT_LT(joint, primitive.joint_count());
        }
    }
    EXPECT_GT(refused, intact.size() / 2);
}

TEST(MeshFile, NamesWhatIsOutOfRange) {
    const Mesh mesh = cook(with_every_stream(24), {}, 0).mesh;
    const MeshPrimitive& p = mesh.primitives()[0];
    const auto with = [&](const Stream& stream, std::size_t position, auto value) {
        Bytes bytes = copy_of(mesh);
        std::memcpy(&bytes[stream.bytes.data() - mesh.bytes().data() + position * sizeof(value)], &value,
                    sizeof(value));
        return open(std::move(bytes));
    };
    const format::MeshLevel& coarse = p.levels.back();
    for (const std::size_t position : {0u, 255u, 256u, coarse.index_count - 1}) {
        const auto past = static_cast<std::uint16_t>(coarse.vertex_count);
        EXPECT_TRUE(
            failed_with(with(p.indices, coarse.first_index + position, past), codes::format_damaged, "an index"));
    }
    EXPECT_TRUE(failed_with(with(p.influences, 700, 3u), codes::format_damaged, "joint past"));
    EXPECT_TRUE(failed_with(with(p.morphs.targets, 9, 2u), codes::format_damaged, "morph target past"));
    EXPECT_TRUE(failed_with(with(p.morphs.starts, 300, 1u << 31), codes::format_damaged, "out of order"));
}

}  // namespace
}  // namespace galley::geometry
