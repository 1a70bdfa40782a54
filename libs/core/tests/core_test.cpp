#include <sys/stat.h>

#include <glm/gtc/quaternion.hpp>

#include "galley/core/asset_id.hpp"
#include "galley/core/asset_name.hpp"
#include "galley/core/codes.hpp"
#include "galley/core/file.hpp"
#include "galley/core/hash.hpp"
#include "galley/core/node.hpp"
#include "galley/core/shared_library.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/random.hpp"

namespace galley {
namespace {

using testing::failed_with;
using testing::must;

TEST(AssetName, SplitsAtEveryMarkThatHasTextOnBothSides) {
    const auto splits = [](std::string_view name) {
        std::string listed;
        for (const auto [source, part] : NameSplits(name)) listed += formatted("[{}|{}]", source, part);
        return listed;
    };
    EXPECT_EQ(splits("a.png"), "[a.png|]");
    EXPECT_EQ(splits("#1/a#2.glb#mesh/b#"), "[#1/a#2.glb#mesh/b#|][#1/a#2.glb|mesh/b#][#1/a|2.glb#mesh/b#]");
    EXPECT_EQ(splits("#"), "[#|]");
    EXPECT_EQ(splits(""), "");
}

TEST(Text, NamesThatFileSystemsConfuseFoldAlike) {
    EXPECT_EQ(normalized("Cafe\u0301"), "Caf\u00e9");
    EXPECT_EQ(folded("CAFE\u0301/Door.PNG"), folded("caf\u00e9/door.png"));
    EXPECT_NE(folded("cafe"), folded("caf\u00e9"));
    EXPECT_FALSE(is_utf8("caf\xe9"));
}

TEST(Text, ExtensionBelongsToTheLastName) {
    EXPECT_EQ(extension_of("a.b/Door.GLB"), ".glb");
    EXPECT_EQ(extension_of("a.b/door"), "");
}

TEST(Text, ByteCountsUseBinaryUnits) {
    EXPECT_EQ(byte_count(1023), "1023 B");
    EXPECT_EQ(byte_count(3 << 19), "1.5 MiB");
    EXPECT_EQ(parse_byte_count("1.5 MiB"), 3 << 19);
    EXPECT_EQ(parse_byte_count("2kb"), 2000);
    for (const char* wrong : {"", "MB", "-1", "1,5 MB", "nan", "3 cows"}) {
        EXPECT_EQ(parse_byte_count(wrong), std::nullopt);
    }
}

TEST(Hash, IsXxh3AndRoundTripsAsText) {
    const Hash empty = hash_bytes({});
    EXPECT_EQ(to_string(empty), "99aa06d3014798d86001c324468d497f");
    EXPECT_EQ(Hash::parse(to_string(empty)), empty);
    EXPECT_EQ(Hash::parse("99aa06d3014798d86001c324468d497g"), std::nullopt);
}

TEST(Hash, OfManyBytesIsWhatXxhsumPrints) {
    Bytes bytes(100'000);
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i % 251);
    EXPECT_EQ(to_string(hash_bytes(bytes)), "54182c58bbb1337c42c23aeead96750d");
    const std::span whole(bytes);
    EXPECT_EQ(Hasher().append(whole.first(777)).append(whole.subspan(777)).finish(), hash_bytes(bytes));
}

TEST(Hash, PiecesGiveTheWholeButFieldsKeepTheirBounds) {
    EXPECT_EQ(Hasher().append(as_bytes("ab")).append(as_bytes("c")).finish(), hash_bytes(as_bytes("abc")));
    EXPECT_NE(Hasher().add("ab").add("c").finish(), Hasher().add("a").add("bc").finish());
}

TEST(AssetId, NamesKeepTheIdsThatUsersHaveStored) {
    EXPECT_EQ(to_string(AssetId::from_name("Fox/glTF/Fox.gltf")), "48ac5723af2a0fe1");
    EXPECT_EQ(to_string(AssetId::from_name("Fox/glTF/Fox.gltf#clip/Run")), "8d47aa3c7722c1f9");
}

TEST(AssetId, PartsFollowFromTheWhole) {
    EXPECT_EQ(AssetId::from_name("a#1.glb#mesh/b#2"), AssetId::from_name("a#1.glb").part("mesh/b#2"));
    EXPECT_NE(AssetId::from_name("a.glb#mesh/b"), AssetId::from_name("b.glb#mesh/b"));
    EXPECT_EQ(AssetId::parse(to_string(AssetId{42})), AssetId{42});
}

TEST(File, WriteReplacesWhileAMappingKeepsTheOldBytes) {
    const testing::TempFolder folder;
    must(write_file(folder / "a", as_bytes("old")));
    const SharedBytes mapped = must(map_file(folder / "a"));
    must(write_file(folder / "a", as_bytes("newer")));
    EXPECT_EQ(as_text(mapped), "old");
    EXPECT_EQ(as_text(must(read_file(folder / "a"))), "newer");
}

TEST(File, WriteKeepsPermissionsAndReplacesOnlyFiles) {
    namespace fs = std::filesystem;
    const testing::TempFolder folder;
    folder.write("private", "old");
    fs::permissions(folder / "private", fs::perms::owner_read | fs::perms::owner_write);
    must(write_file(folder / "private", as_bytes("new")));
    EXPECT_EQ(fs::status(folder / "private").permissions(), fs::perms::owner_read | fs::perms::owner_write);

    ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
    EXPECT_TRUE(failed_with(write_file(folder / "pipe", as_bytes("x")), codes::file_unwritable, "regular"));
    EXPECT_TRUE(fs::is_fifo(folder / "pipe"));
}

TEST(File, ErrorsNameTheFileAndLeaveNothingBehind) {
    const testing::TempFolder folder;
    EXPECT_TRUE(failed_with(read_file(folder / "gone"), codes::file_not_found, "gone"));
    must(create_folders(folder / "taken/inside"));
    EXPECT_TRUE(failed_with(write_file(folder / "taken", as_bytes("x")), codes::file_unwritable, "taken"));
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(File, APipeIsRefusedWithoutWaiting) {
    const testing::TempFolder folder;
    ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
    EXPECT_TRUE(failed_with(read_file(folder / "pipe"), codes::file_unreadable, "not a regular file"));
}

TEST(SharedLibrary, FindsFunctionsAndNamesWhatIsMissing) {
    const SharedLibrary maths = must(SharedLibrary::open("libm.so.6"));
    EXPECT_EQ(must(maths.find<double(double)>("floor"))(2.5), 2.0);
    EXPECT_TRUE(failed_with(maths.find<void()>("nonesuch"), codes::library_missing, "nonesuch"));
    EXPECT_TRUE(failed_with(SharedLibrary::open("libnonesuch.so"), codes::library_missing, "libnonesuch.so"));
}

TEST(Transform, MatrixRoundTripsWithMirrorsAndFlattenedAxes) {
    testing::Random random(1);
    const auto vector = [&] { return glm::vec3{random.real(-4, 4), random.real(-4, 4), random.real(-4, 4)}; };
    for (std::uint32_t i = 0; i < 400; ++i) {
        Transform transform{.translation = vector(), .rotation = glm::quat(vector()), .scale = vector()};
        for (int axis = 0; axis < 3; ++axis) {
            if (random.below(4) == 0) transform.scale[axis] = 0;
        }
        const glm::mat4 expected = transform.matrix();
        const glm::mat4 actual = Transform::from_matrix(expected).matrix();
        for (int column = 0; column < 4; ++column) ASSERT_LT(glm::distance(actual[column], expected[column]), 1e-4f);
    }
}

TEST(Aabb, FollowsANodeChain) {
    const std::vector<Node> nodes = {{.transform = {.scale = {-2, 1, 1}}},
                                     {.parent = 0, .transform = {.translation = {1, 0, 0}}}};
    const Aabb unit{.min = {0, 0, 0}, .max = {1, 1, 1}};
    EXPECT_EQ(unit.transformed(world_matrices(nodes)[1]), (Aabb{.min = {-4, 0, 0}, .max = {-2, 1, 1}}));
    EXPECT_TRUE(Aabb{}.transformed(glm::mat4(1)).empty());
}

}  // namespace
}  // namespace galley
