#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <unordered_map>

#include "galley/core/codes.hpp"
#include "galley/core/staged_file.hpp"
#include "open_file.hpp"
#include "pack_file.hpp"

namespace galley::format {
namespace {

namespace fs = std::filesystem;
using namespace pack_file;

/// The cooked bytes that are read and compressed at a time.
constexpr std::uint64_t batch_bytes = 64 << 20;

/// Writes sections one after another, and at the end the header, for which it has left room.
class SectionWriter {
public:
    SectionWriter(const FileDescriptor& file, fs::path path, std::size_t section_count)
        : file_(&file),
          path_(std::move(path)),
          pending_(sizeof(Header) + section_count * sizeof(Section) + sizeof(Hash)),
          start_(pending_.size()),
          position_(start_) {}

    [[nodiscard]] std::uint64_t position() const { return position_; }

    Result<> append(std::span<const std::byte> bytes) {
        // Small assets are gathered, to save a system call for each.
        constexpr std::size_t gathered = 1 << 20;
        hasher_.append(bytes);
        position_ += bytes.size();
        if (pending_.size() + bytes.size() > gathered) GALLEY_TRY(flush());
        if (bytes.size() > gathered) return write_all(*file_, bytes, path_);
        pending_.append_range(bytes);
        return {};
    }

    Result<> align(std::uint64_t alignment) { return append(Bytes((alignment - position_ % alignment) % alignment)); }

    /// Ends the section with these bytes.
    Result<> end_section(const Tag& tag, std::span<const std::byte> bytes = {}) {
        GALLEY_TRY(append(bytes));
        sections_.push_back({.tag = tag,
                             .flags = Section::required,
                             .offset = start_,
                             .size = position_ - start_,
                             .hash = std::exchange(hasher_, {}).finish()});
        start_ = position_;
        return {};
    }

    Result<> finish() {
        GALLEY_TRY(flush());
        const Header header{
            .magic = magic, .version = type.version, .section_count = static_cast<std::uint32_t>(sections_.size())};
        pending_.append_range(bytes_of(header));
        pending_.append_range(std::as_bytes(std::span(sections_)));
        pending_.append_range(bytes_of(hash_bytes(pending_)));
        if (::lseek(file_->get(), 0, SEEK_SET) != 0) return write_failure(path_, errno);
        return flush();
    }

private:
    Result<> flush() {
        GALLEY_TRY(write_all(*file_, pending_, path_));
        pending_.clear();
        return {};
    }

    const FileDescriptor* file_;
    fs::path path_;
    Bytes pending_;
    std::uint64_t start_;
    std::uint64_t position_;
    Hasher hasher_;
    std::vector<Section> sections_;
};

/// The bytes of one or more assets.
struct Blob {
    ManifestEntry entry;
    Result<SharedBytes> bytes{};
    std::vector<Chunk> chunks{};
    std::vector<Bytes> stored{};
};

Result<SharedBytes> read_checked(const PackContents& contents, const ManifestEntry& entry) {
    GALLEY_TRY_ASSIGN(SharedBytes bytes, contents.read(entry));
    if (bytes.size() != entry.size || hash_bytes(bytes) != entry.hash) {
        return fail(codes::format_damaged, "its bytes have changed since it was cooked; cook again to repair it");
    }
    return bytes;
}

Result<> prepare(std::span<Blob> blobs, const PackContents& contents, const PackOptions& options) {
    options.for_each(blobs.size(), [&](std::size_t index) {
        Blob& blob = blobs[index];
        blob.bytes = within(blob.entry.name, read_checked(contents, blob.entry));
        if (blob.bytes && options.level > 0) blob.chunks = plan_chunks(blob.entry.kind, *blob.bytes);
        blob.stored.resize(blob.chunks.size());
    });

    struct Task {
        std::span<const std::byte> bytes;
        Chunk* chunk;
        Bytes* stored;
    };
    std::vector<Task> tasks;
    for (Blob& blob : blobs) {
        GALLEY_TRY(blob.bytes);
        std::span<const std::byte> rest = *blob.bytes;
        for (std::size_t index = 0; index < blob.chunks.size(); ++index) {
            Chunk& chunk = blob.chunks[index];
            tasks.push_back({.bytes = rest.first(chunk.size), .chunk = &chunk, .stored = &blob.stored[index]});
            rest = rest.subspan(chunk.size);
        }
    }
    options.for_each(tasks.size(), [&](std::size_t index) {
        *tasks[index].stored = encode_chunk(tasks[index].bytes, options.level, *tasks[index].chunk);
    });
    return {};
}

Result<Place> append_blob(SectionWriter& writer, const Blob& blob) {
    std::uint64_t size = std::span(blob.chunks).size_bytes();
    for (const Bytes& stored : blob.stored) size += stored.size();
    // A large asset stays in chunks even if they saved nothing, so that nothing in a compressed pack is ever mapped.
    const bool is_large = blob.entry.size >= smallest_mapped;
    if (blob.chunks.empty() || (size >= blob.entry.size && !is_large)) {
        GALLEY_TRY(writer.align(is_large ? page_size : record_alignment));
        const Place place{.offset = writer.position(), .size = blob.entry.size};
        GALLEY_TRY(writer.append(*blob.bytes));
        return place;
    }
    GALLEY_TRY(writer.align(record_alignment));
    const Place place{.offset = writer.position(), .size = size, .chunk_count = blob.chunks.size()};
    GALLEY_TRY(writer.append(std::as_bytes(std::span(blob.chunks))));
    for (const Bytes& stored : blob.stored) GALLEY_TRY(writer.append(stored));
    return place;
}

class PackWriter {
public:
    PackWriter(const PackContents& contents, const PackOptions& options, Manifest manifest)
        : contents_(&contents), options_(&options), manifest_(std::move(manifest)) {}

    Result<> write(SectionWriter& writer) {
        GALLEY_TRY(write_data(writer));
        GALLEY_TRY(writer.end_section(data_tag));
        for (const ManifestEntry& entry : manifest_.entries()) {
            GALLEY_TRY(writer.append(bytes_of(is_reused(entry) ? Place{} : places_[entry.hash])));
        }
        GALLEY_TRY(writer.end_section(places_tag));
        GALLEY_TRY(writer.end_section(manifest_tag, manifest_.bytes()));
        if (contents_->patch) GALLEY_TRY(writer.end_section(patch_tag, write_patch(*contents_->patch)));
        summary_.assets = manifest_.size();
        summary_.file_bytes = writer.position();
        return writer.finish();
    }

    [[nodiscard]] const PackSummary& summary() const { return summary_; }

private:
    [[nodiscard]] bool is_reused(const ManifestEntry& entry) const {
        return contents_->patch && contents_->patch->reused_from(entry.id);
    }

    /// In the order of names, so that the parts of a model lie together on the disk.
    Result<> write_data(SectionWriter& writer) {
        std::vector<ManifestEntry> entries = manifest_.entries();
        std::ranges::sort(entries, {}, &ManifestEntry::name);
        std::vector<Blob> batch;
        std::uint64_t batched = 0;
        for (const ManifestEntry& entry : entries) {
            if (is_reused(entry) || !places_.try_emplace(entry.hash).second) continue;
            if (batched + entry.size > batch_bytes) {
                GALLEY_TRY(write_batch(writer, std::exchange(batch, {})));
                batched = 0;
            }
            batch.push_back({.entry = entry});
            batched += entry.size;
        }
        return write_batch(writer, std::move(batch));
    }

    Result<> write_batch(SectionWriter& writer, std::vector<Blob> batch) {
        GALLEY_TRY(prepare(batch, *contents_, *options_));
        for (const Blob& blob : batch) {
            GALLEY_TRY_ASSIGN(places_[blob.entry.hash], append_blob(writer, blob));
            summary_.cooked_bytes += blob.entry.size;
        }
        return {};
    }

    const PackContents* contents_;
    const PackOptions* options_;
    Manifest manifest_;
    std::unordered_map<Hash, Place> places_;
    PackSummary summary_;
};

Result<> check_replaceable(const fs::path& path) {
    const Result<OpenFile> file = OpenFile::open(path);
    if (file ? file->size == 0 : file.error().code == codes::file_not_found) return {};
    std::array<char, 4> start{};
    if (file && file->read(0, std::as_writable_bytes(std::span(start))) && std::ranges::starts_with(magic, start)) {
        return {};
    }
    return fail(codes::file_unwritable, "{} exists and is not a pack; choose another name, or remove it",
                path.string());
}

}  // namespace

Result<PackSummary> write_pack(const fs::path& path, const PackContents& contents, const PackOptions& options) {
    if (options.level < 0 || options.level > 19) {
        return fail(codes::format_invalid, "a pack's level is from 0 to 19, not {}", options.level);
    }
    GALLEY_TRY(check_replaceable(path));
    GALLEY_TRY_ASSIGN(Manifest manifest, Manifest::create(contents.entries));
    PackWriter pack(contents, options, std::move(manifest));
    GALLEY_TRY(write_staged_file(path, [&](const FileDescriptor& file) {
        SectionWriter writer(file, path, contents.patch ? 4 : 3);
        return pack.write(writer);
    }));
    return pack.summary();
}

}  // namespace galley::format
