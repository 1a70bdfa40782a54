#include "record.hpp"

#include "galley/testing/check.hpp"

namespace galley::format {
namespace {

using testing::failed_with;
using testing::must;

constexpr RecordType sample{.name = "sample", .identifier = "GSMP", .version = 2};

Bytes write_sample(std::uint32_t version, std::string_view bulk) {
    flatbuffers::FlatBufferBuilder builder;
    return finish_record(builder, fb::CreateRecordHeader(builder, version, bulk.size()), sample, as_bytes(bulk));
}

auto open_sample(std::span<const std::byte> bytes) {
    return open_record<fb::RecordHeader>(bytes, sample);
}

TEST(Record, BulkDataIsAlignedAndUsedInPlace) {
    const Bytes bytes = write_sample(2, "bulk data");
    const auto record = must(open_sample(bytes));
    EXPECT_EQ(as_text(record.bulk), "bulk data");
    EXPECT_EQ((record.bulk.data() - bytes.data()) % 16, 0);
}

TEST(Record, ReadsOlderVersionsAndNamesANewerOne) {
    EXPECT_TRUE(open_sample(write_sample(1, "")));
    EXPECT_TRUE(failed_with(open_sample(write_sample(3, "")), codes::format_too_new, "version 3"));
}

TEST(Record, RefusesEveryTruncationAndTrailingBytes) {
    for (const std::string_view bulk : {"", "bulk data"}) {
        Bytes bytes = write_sample(2, bulk);
        for (std::size_t size = 0; size < bytes.size(); ++size) {
            EXPECT_TRUE(failed_with(open_sample(std::span(bytes).first(size)), codes::format_damaged, "cut short"));
        }
        bytes.resize(bytes.size() + 3);
        EXPECT_TRUE(failed_with(open_sample(bytes), codes::format_damaged, "3 bytes follow"));
    }
}

TEST(Record, RefusesAnotherTypeAndAMisalignedBuffer) {
    Bytes bytes = write_sample(2, "");
    const RecordType other{.name = "mesh", .identifier = "GMSH"};
    EXPECT_TRUE(failed_with(open_record<fb::RecordHeader>(bytes, other), codes::format_wrong_type, "mesh"));
    bytes.insert(bytes.begin(), 4, std::byte{});
    EXPECT_TRUE(failed_with(open_sample(std::span(bytes).subspan(4)), codes::format_misaligned));
}

}  // namespace
}  // namespace galley::format
