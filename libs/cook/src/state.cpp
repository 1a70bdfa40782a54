// Both files are made of frames: a checksum, a size, and that many bytes of one archived record.
#include "state.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "archive.hpp"
#include "galley/core/staged_file.hpp"
#include "versions.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

struct FrameHeader {
    Hash checksum{};
    std::uint64_t size = 0;

    auto fields(this auto& self) { return std::tie(self.checksum, self.size); }
};

struct JournalEntry {
    std::vector<std::uint64_t> limits{};
    Product product{};

    auto fields(this auto& self) { return std::tie(self.limits, self.product); }
};

// With the version of the records' layout in it, another build's frames fail the check as damaged ones do.
Hash checksum_of(const Hash& payload) {
    return Hasher().add(built_versions().state).add(payload).finish();
}

ArchiveWriter header_of(const Hash& payload, std::uint64_t size) {
    ArchiveWriter header;
    header.write(FrameHeader{.checksum = checksum_of(payload), .size = size});
    return header;
}

Bytes framed(const JournalEntry& entry) {
    ArchiveWriter payload;
    payload.write(entry);
    Bytes frame(std::from_range, header_of(hash_bytes(payload.bytes()), payload.bytes().size()).bytes());
    frame.append_range(payload.bytes());
    return frame;
}

/// The same for a record too large to hold twice.
Result<> write_frame(const FileDescriptor& file, const State& state, const fs::path& path,
                     const Checkpoint& checkpoint) {
    Hasher hasher;
    std::uint64_t size = 0;
    Result<> written = write_all(file, header_of({}, 0).bytes(), path);
    ArchiveWriter payload([&](std::span<const std::byte> piece) {
        hasher.append(piece);
        size += piece.size();
        written = written.and_then(checkpoint).and_then([&] { return write_all(file, piece, path); });
        return written.has_value();
    });
    payload.write(state);
    payload.flush();
    GALLEY_TRY(written);
    if (::lseek(file.get(), 0, SEEK_SET) != 0) return write_failure(path, errno);
    return write_all(file, header_of(hasher.finish(), size).bytes(), path);
}

template <class Record>
std::optional<Record> read_frame(ArchiveReader& file) {
    FrameHeader header;
    file.read(header);
    const std::span<const std::byte> payload = file.take(header.size);
    if (!file.ok() || checksum_of(hash_bytes(payload)) != header.checksum) return std::nullopt;
    ArchiveReader reader(payload);
    Record record;
    reader.read(record);
    return reader.ok() ? std::optional(std::move(record)) : std::nullopt;
}

bool inside(std::span<const std::uint64_t> passed, std::span<const std::uint64_t> limits) {
    return std::ranges::equal(passed, limits, std::less_equal<>{});
}

}  // namespace

State load_state(const fs::path& folder) {
    const SharedBytes bytes = read_file(folder / "state").value_or(SharedBytes());
    ArchiveReader file(bytes);
    return read_frame<State>(file).value_or(State{});
}

State salvage_state(const fs::path& folder) {
    const SharedBytes bytes = read_file(folder / "state").value_or(SharedBytes());
    ArchiveReader file(bytes);
    FrameHeader unchecked;
    file.read(unchecked);
    State state{.salvaged = true};
    std::apply([&](auto&... field) { (file.read(field), ...); }, state.fixed_fields());
    if (!file.ok() || !std::ranges::is_sorted(state.files, {}, &FileRecord::path)) return {};
    return state;
}

Result<> save_state(const fs::path& folder, const State& state, const Checkpoint& checkpoint) {
    const fs::path path = folder / "state";
    const auto fill = [&](const FileDescriptor& file) { return write_frame(file, state, path, checkpoint); };
    return write_staged_file(path, fill, {.durability = Durability::cached});
}

Journal::Journal(const fs::path& folder, std::vector<std::uint64_t> limits)
    : path_(folder / "journal"), limits_(std::move(limits)) {}

void Journal::replay(State& state) {
    if (!inside(state.limits, limits_)) {
        state.sources.clear();
        state.products.clear();
    }
    const SharedBytes bytes = read_file(path_).value_or(SharedBytes());
    ArchiveReader file(bytes);
    while (std::optional<JournalEntry> entry = read_frame<JournalEntry>(file)) {
        if (inside(entry->limits, limits_)) state.products.push_back(std::move(entry->product));
        whole_bytes_ = bytes.size() - file.remaining();
    }
    if (!empty()) std::ranges::sort(state.products, {}, &Product::key);
}

Result<> Journal::append(const Product& product) {
    const Bytes frame = framed({.limits = limits_, .product = product});
    const std::scoped_lock lock(mutex_);
    if (!file_) {
        file_ = FileDescriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
        // Half a frame from a cook that was killed would hide all that follows it.
        if (!file_ || ::ftruncate(file_.get(), static_cast<off_t>(whole_bytes_)) != 0) {
            return write_failure(path_, errno);
        }
    }
    whole_bytes_ += frame.size();
    return write_all(file_, frame, path_);
}

void Journal::remove() {
    ::unlink(path_.c_str());
    file_ = {};
    whole_bytes_ = 0;
}

}  // namespace galley::cook
