#include "record.hpp"

namespace galley::format {
namespace {

constexpr std::size_t prefix_size = sizeof(flatbuffers::uoffset_t);
/// The size prefix, the offset of the root table and the identifier.
constexpr std::size_t preamble_size = 2 * prefix_size + flatbuffers::kFileIdentifierLength;

std::size_t aligned(std::size_t size) {
    return (size + record_alignment - 1) / record_alignment * record_alignment;
}

flatbuffers::Verifier::Options limits_for(std::size_t size) {
    flatbuffers::Verifier::Options options;
    // Tables that all point to one another's children could take far longer to verify than the file is long.
    options.max_tables = static_cast<flatbuffers::uoffset_t>(size / prefix_size);
    return options;
}

Result<std::span<const std::byte>> find_bulk(std::span<const std::byte> bytes, std::size_t table_size,
                                             std::uint64_t bulk_size, const RecordType& type) {
    const std::size_t start = bulk_size == 0 ? table_size : aligned(table_size);
    if (start > bytes.size() || bulk_size > bytes.size() - start) return damaged(type, "it is cut short");
    if (const std::size_t extra = bytes.size() - start - bulk_size; extra != 0) {
        return damaged(type, formatted("{} bytes follow its end", extra));
    }
    return bytes.subspan(start);
}

}  // namespace

std::unexpected<Error> damaged(const RecordType& type, std::string_view reason) {
    return fail(codes::format_damaged, "the cooked {} is damaged: {}; cook it again", type.name, reason);
}

Result<Record<void>> detail::open_record(std::span<const std::byte> bytes, const RecordType& type,
                                         VerifyRoot& verify_root) {
    if (bytes.size() < preamble_size) return damaged(type, "it is cut short");
    if (reinterpret_cast<std::uintptr_t>(bytes.data()) % record_alignment != 0) {
        return fail(codes::format_misaligned, "a cooked {} must start at a multiple of {} bytes in memory", type.name,
                    record_alignment);
    }
    const auto* const start = reinterpret_cast<const std::uint8_t*>(bytes.data());
    if (!flatbuffers::BufferHasIdentifier(start, type.identifier, true)) {
        return fail(codes::format_wrong_type, "this is not a cooked {}: it lacks the identifier {}", type.name,
                    type.identifier);
    }
    const std::size_t table_size = prefix_size + flatbuffers::ReadScalar<flatbuffers::uoffset_t>(start);
    if (table_size > bytes.size()) return damaged(type, "it is cut short");
    if (table_size >= FLATBUFFERS_MAX_BUFFER_SIZE) return damaged(type, "its tables claim more than 2 GiB");

    // The header alone comes first: the rest of a newer record need not look like anything that we know.
    flatbuffers::Verifier verifier(start, table_size, limits_for(table_size));
    if (!verifier.VerifySizePrefixedBuffer<fb::RecordHeader>(nullptr)) return damaged(type, "its header is unreadable");
    const auto* const header = flatbuffers::GetSizePrefixedRoot<fb::RecordHeader>(start);
    if (header->version() == 0) return damaged(type, "it has no version");
    if (header->version() > type.version) {
        return fail(codes::format_too_new,
                    "the cooked {} has format version {}, and this release reads up to {}; update Galley, or cook it "
                    "again with this release",
                    type.name, header->version(), type.version);
    }
    GALLEY_TRY_ASSIGN(const auto bulk, find_bulk(bytes, table_size, header->bulk_size(), type));
    if (!verify_root(verifier, header)) return damaged(type, "a table is incomplete or points outside the file");
    return Record<void>{.root = header, .bulk = bulk};
}

Bytes detail::frame_record(const flatbuffers::FlatBufferBuilder& finished, std::span<const std::byte> bulk) {
    const auto tables = std::as_bytes(std::span(finished.GetBufferPointer(), finished.GetSize()));
    const std::size_t bulk_start = bulk.empty() ? tables.size() : aligned(tables.size());
    Bytes bytes;
    bytes.reserve(bulk_start + bulk.size());
    bytes.append_range(tables);
    bytes.resize(bulk_start);
    bytes.append_range(bulk);
    return bytes;
}

Result<> check_table_size(std::size_t size, const RecordType& type) {
    if (size < FLATBUFFERS_MAX_BUFFER_SIZE) return {};
    return fail(codes::format_invalid, "the {} would take {}, and its format holds 2 GiB; split it", type.name,
                byte_count(size));
}

flatbuffers::Offset<flatbuffers::String> add_text(flatbuffers::FlatBufferBuilder& builder, std::string_view text) {
    return text.empty() ? flatbuffers::Offset<flatbuffers::String>() : builder.CreateString(text);
}

}  // namespace galley::format
