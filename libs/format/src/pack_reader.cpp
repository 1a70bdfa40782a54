#include <algorithm>

#include "galley/core/codes.hpp"
#include "open_file.hpp"
#include "pack_file.hpp"

namespace galley::format {
namespace {

using namespace pack_file;

/// A pack's bytes, in a file or in memory. Callers keep their ranges inside `size()`.
class Storage {
public:
    Storage(OpenFile file, FileAccess access)
        : file_(std::move(file)), access_(access), pool_(std::make_shared<PagePool>()) {}
    Storage(SharedBytes memory, std::shared_ptr<PagePool> pool) : memory_(std::move(memory)), pool_(std::move(pool)) {}

    [[nodiscard]] std::uint64_t size() const { return file_.descriptor ? file_.size : memory_.size(); }

    [[nodiscard]] Result<> read(std::uint64_t offset, std::span<std::byte> out) const {
        if (file_.descriptor) return file_.read(offset, out);
        std::ranges::copy(memory_.span().subspan(offset, out.size()), out.begin());
        return {};
    }

    template <class T>
    [[nodiscard]] Result<> read_values(std::uint64_t offset, std::span<T> out) const {
        return read(offset, std::as_writable_bytes(out));
    }

    [[nodiscard]] Buffer allocate(std::size_t size) const { return pool_->allocate(size); }

    /// A range of these bytes, read in one go.
    [[nodiscard]] Result<Storage> part(std::uint64_t offset, std::size_t count) const {
        GALLEY_TRY_ASSIGN(SharedBytes bytes, copy(offset, count));
        return Storage(std::move(bytes), pool_);
    }

    /// Aligned, and safe from whatever happens to the file later.
    [[nodiscard]] Result<SharedBytes> copy(std::uint64_t offset, std::size_t count) const {
        const Buffer buffer = allocate(count);
        GALLEY_TRY(read(offset, buffer.bytes));
        return buffer.share();
    }

    [[nodiscard]] Result<SharedBytes> raw_asset(const Place& place, const ForEach& for_each) const {
        if (!file_.descriptor) return memory_.slice(place.offset, place.size);
        return file_.load(place.offset, place.size, *pool_, access_, for_each);
    }

    /// An error that names the file, unless the file's own reader has.
    template <class T>
    [[nodiscard]] Result<T> named(Result<T> result) const {
        if (result || !file_.descriptor || result.error().code == codes::file_unreadable) return result;
        return within(file_.path, std::move(result));
    }

private:
    OpenFile file_;
    FileAccess access_ = FileAccess::copy;
    SharedBytes memory_;
    std::shared_ptr<PagePool> pool_;
};

std::unexpected<Error> broken(std::string_view reason) {
    return fail(codes::format_damaged, "the pack is damaged: {}; get or make it again", reason);
}

std::string tag_text(const Tag& tag) {
    std::string text(tag.begin(), tag.end());
    std::ranges::replace_if(text, [](char c) { return c < ' ' || c > '~'; }, '?');
    return text;
}

Result<Header> read_header(const Storage& storage) {
    Header header;
    GALLEY_TRY(storage.read(
        0,
        std::as_writable_bytes(std::span(&header, 1)).first(std::min<std::uint64_t>(sizeof header, storage.size()))));
    if (header.magic != magic) return fail(codes::format_wrong_type, "this is not a pack; `galley pack` makes one");
    if (storage.size() < sizeof header) return broken("it is cut short");
    if (header.version > type.version) {
        return fail(codes::format_too_new,
                    "the pack has format version {}, and this release reads up to {}; update Galley", header.version,
                    type.version);
    }
    if (header.version == 0 || header.section_count > max_sections) return broken("its header cannot be right");
    return header;
}

Result<std::vector<Section>> read_sections(const Storage& storage) {
    GALLEY_TRY_ASSIGN(const Header header, read_header(storage));
    std::vector<Section> sections(header.section_count);
    const auto table = std::as_bytes(std::span(sections));
    Hash checksum;
    std::uint64_t end = sizeof header + table.size() + sizeof checksum;
    if (end > storage.size()) return broken("it is cut short");
    GALLEY_TRY(storage.read_values(sizeof header, std::span(sections)));
    GALLEY_TRY(storage.read_values(end - sizeof checksum, std::span(&checksum, 1)));
    if (checksum != Hasher().append(bytes_of(header)).append(table).finish()) {
        return broken("its header's checksum does not match");
    }

    for (const Section& section : sections) {
        const bool known =
            std::ranges::contains(std::array{data_tag, places_tag, manifest_tag, patch_tag}, section.tag);
        if (!known && (section.flags & Section::required) != 0) {
            return fail(codes::format_too_new,
                        "the pack needs its section {}, which this release does not know; update Galley",
                        tag_text(section.tag));
        }
        if (section.offset != end) return broken("its sections do not follow one another");
        if (section.size > storage.size() - end) return broken("it is cut short");
        end += section.size;
    }
    if (end != storage.size()) return broken(formatted("{} bytes follow its end", storage.size() - end));
    return sections;
}

Result<Section> section_of(std::span<const Section> sections, const Tag& tag) {
    if (std::ranges::count(sections, tag, &Section::tag) != 1) {
        return broken(formatted("it must have one section {}", tag_text(tag)));
    }
    return *std::ranges::find(sections, tag, &Section::tag);
}

Result<> check_limit(std::string_view what, std::uint64_t size, std::string_view limit_name, std::uint64_t limit) {
    if (size <= limit) return {};
    return fail(codes::format_too_large, "{} takes {}, and the limit is {}; raise PackLimits::{}", what,
                byte_count(size), byte_count(limit), limit_name);
}

Result<SharedBytes> read_index(const Storage& storage, const Section& section, const PackLimits& limits) {
    GALLEY_TRY(check_limit("the pack's index", section.size, "index_bytes", limits.index_bytes));
    return storage.copy(section.offset, section.size);
}

Result<std::optional<Patch>> read_patch_of(const Storage& storage, std::span<const Section> sections,
                                           const PackLimits& limits) {
    if (!std::ranges::contains(sections, patch_tag, &Section::tag)) return std::nullopt;
    GALLEY_TRY_ASSIGN(const Section section, section_of(sections, patch_tag));
    GALLEY_TRY_ASSIGN(const SharedBytes bytes, read_index(storage, section, limits));
    if (hash_bytes(bytes) != section.hash) return broken("the checksum of its section PTCH does not match");
    return read_patch(bytes);
}

/// A chunk, and where it starts in the file and in the asset.
struct PlacedChunk {
    Chunk chunk;
    std::uint64_t from = 0;
    std::uint64_t to = 0;
};

Result<std::vector<PlacedChunk>> read_chunks(const Storage& storage, const Place& place, std::uint64_t asset_size) {
    if (place.chunk_count > std::min(place.size / sizeof(Chunk), asset_size)) {
        return broken("an asset has too many chunks");
    }
    // A few at a time, so that a lying count takes no more memory than the table that is really there.
    constexpr std::uint64_t batch = 4096;
    std::vector<PlacedChunk> placed;
    PlacedChunk next{.chunk = {}, .from = place.offset + place.chunk_count * sizeof(Chunk)};
    while (placed.size() < place.chunk_count) {
        std::vector<Chunk> chunks(std::min(batch, place.chunk_count - placed.size()));
        GALLEY_TRY(storage.read_values(place.offset + placed.size() * sizeof(Chunk), std::span(chunks)));
        for (const Chunk& chunk : chunks) {
            if (!is_plausible(chunk)) return broken("a chunk's sizes cannot be right");
            next.chunk = chunk;
            placed.push_back(next);
            next.from += chunk.stored_size;
            next.to += chunk.size;
        }
    }
    if (next.from != place.offset + place.size || next.to != asset_size) {
        return broken("an asset's chunks do not add up");
    }
    return placed;
}

Result<> decode_into(const Storage& storage, const PlacedChunk& placed, std::span<std::byte> asset) {
    const Chunk& chunk = placed.chunk;
    const std::span<std::byte> out = asset.subspan(placed.to, chunk.size);
    if (chunk.filter == Filter::none && chunk.stored_size == chunk.size) return storage.read(placed.from, out);
    thread_local Bytes scratch;
    scratch.resize(std::max<std::size_t>(scratch.size(), chunk.stored_size));
    const auto stored = std::span(scratch).first(chunk.stored_size);
    GALLEY_TRY(storage.read(placed.from, stored));
    if (!decode_chunk(chunk, stored, out)) return broken("a chunk does not decode");
    return {};
}

Result<SharedBytes> decode_asset(const Storage& storage, const Place& place, std::uint64_t size,
                                 const ForEach& for_each) {
    GALLEY_TRY_ASSIGN(const std::vector<PlacedChunk> chunks, read_chunks(storage, place, size));
    const Buffer asset = storage.allocate(size);
    GALLEY_TRY(try_each(for_each, chunks.size(),
                        [&](std::size_t index) { return decode_into(storage, chunks[index], asset.bytes); }));
    return asset.share();
}

Result<SharedBytes> read_compressed(const Storage& storage, const Place& place, std::uint64_t size,
                                    const ForEach& for_each) {
    if (std::max(size, place.size) >= smallest_paged) return decode_asset(storage, place, size, for_each);
    // The many chunks of a small mesh are worth neither a system call each nor another thread's time.
    GALLEY_TRY_ASSIGN(const Storage stored, storage.part(place.offset, place.size));
    return decode_asset(stored, {.size = place.size, .chunk_count = place.chunk_count}, size, one_by_one);
}

Result<> check_section(const Storage& storage, const Section& section) {
    Bytes piece(256 << 10);
    Hasher hasher;
    for (std::uint64_t done = 0; done < section.size; done += piece.size()) {
        piece.resize(std::min<std::uint64_t>(piece.size(), section.size - done));
        GALLEY_TRY(storage.read(section.offset + done, piece));
        hasher.append(piece);
    }
    if (hasher.finish() == section.hash) return {};
    return broken(formatted("the checksum of its section {} does not match", tag_text(section.tag)));
}

}  // namespace

struct Pack::State {
    std::shared_ptr<const Storage> storage;
    PackLimits limits;
    std::vector<Section> sections;
    Section data;
    Section places;
    Manifest manifest;
    std::optional<Patch> patch;

    static Result<Pack> open(const std::shared_ptr<const Storage>& storage, const PackLimits& limits) {
        GALLEY_TRY_ASSIGN(const std::vector<Section> sections, read_sections(*storage));
        GALLEY_TRY_ASSIGN(const Section data, section_of(sections, data_tag));
        GALLEY_TRY_ASSIGN(const Section places, section_of(sections, places_tag));
        GALLEY_TRY_ASSIGN(const Section listing, section_of(sections, manifest_tag));
        // The manifest has a checksum of its own.
        GALLEY_TRY_ASSIGN(const Manifest manifest, read_index(*storage, listing, limits).and_then(Manifest::open));
        if (places.size != manifest.size() * sizeof(Place)) return broken("it does not have a place for each asset");
        GALLEY_TRY_ASSIGN(std::optional<Patch> patch, read_patch_of(*storage, sections, limits));
        return Pack(std::make_shared<const State>(storage, limits, sections, data, places, manifest, std::move(patch)));
    }

    [[nodiscard]] Result<SharedBytes> read(AssetId id, const ForEach& for_each) const {
        const std::optional<std::size_t> index = manifest.index_of(id);
        if (!index || (patch && patch->reused_from(id))) {
            return fail(codes::file_not_found, "the pack does not hold the bytes of the asset {}", to_string(id));
        }
        const std::uint64_t size = manifest[*index].size;
        GALLEY_TRY(check_limit("the asset", size, "asset_bytes", limits.asset_bytes));
        Place place;
        GALLEY_TRY(storage->read_values(places.offset + *index * sizeof place, std::span(&place, 1)));
        const std::uint64_t data_end = data.offset + data.size;
        if (place.offset < data.offset || place.offset > data_end || place.size > data_end - place.offset) {
            return broken("an asset lies outside its data");
        }
        if (place.chunk_count > 0) return read_compressed(*storage, place, size, for_each);
        if (place.size != size || place.offset % record_alignment != 0) {
            return broken("a raw asset has the wrong size or place");
        }
        return storage->raw_asset(place, for_each);
    }
};

Result<Pack> Pack::open(const std::filesystem::path& path, const PackLimits& limits, FileAccess access) {
    GALLEY_TRY_ASSIGN(OpenFile file, OpenFile::open(path));
    const auto storage = std::make_shared<const Storage>(std::move(file), access);
    return storage->named(State::open(storage, limits));
}

Result<Pack> Pack::open(SharedBytes bytes, const PackLimits& limits) {
    return State::open(std::make_shared<const Storage>(std::move(bytes), std::make_shared<PagePool>()), limits);
}

const Manifest& Pack::manifest() const {
    return state_->manifest;
}

const std::optional<Patch>& Pack::patch() const {
    return state_->patch;
}

Result<SharedBytes> Pack::read(AssetId id, const ForEach& for_each) const {
    return state_->storage->named(state_->read(id, for_each));
}

Result<> Pack::check() const {
    for (const Section& section : state_->sections) {
        GALLEY_TRY(state_->storage->named(check_section(*state_->storage, section)));
    }
    return {};
}

}  // namespace galley::format
