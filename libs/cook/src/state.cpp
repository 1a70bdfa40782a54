// Both files are made of frames: a checksum, a size, and that many bytes of one archived record.
#include "state.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "archive.hpp"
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
Hash checksum_of(std::span<const std::byte> payload) {
    return Hasher().add(built_versions().state).add(hash_bytes(payload)).finish();
}

template <class Record>
ArchiveWriter framed(const Record& record) {
    ArchiveWriter frame;
    frame.write(FrameHeader{});
    const std::size_t header_size = frame.bytes().size();
    frame.write(record);
    const std::span<const std::byte> payload = frame.bytes().subspan(header_size);
    ArchiveWriter header;
    header.write(FrameHeader{.checksum = checksum_of(payload), .size = payload.size()});
    frame.overwrite_start(header.bytes());
    return frame;
}

template <class Record>
std::optional<Record> read_frame(ArchiveReader& file) {
    FrameHeader header;
    file.read(header);
    const std::span<const std::byte> payload = file.take(header.size);
    if (!file.ok() || checksum_of(payload) != header.checksum) return std::nullopt;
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

Result<> save_state(const fs::path& folder, const State& state) {
    return write_file(folder / "state", framed(state).bytes(), {.durability = Durability::cached});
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
    const ArchiveWriter frame = framed(JournalEntry{.limits = limits_, .product = product});
    const std::scoped_lock lock(mutex_);
    if (!file_) {
        file_ = FileDescriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
        // Half a frame from a cook that was killed would hide all that follows it.
        if (!file_ || ::ftruncate(file_.get(), static_cast<off_t>(whole_bytes_)) != 0) {
            return write_failure(path_, errno);
        }
    }
    whole_bytes_ += frame.bytes().size();
    return write_all(file_, frame.bytes(), path_);
}

void Journal::remove() {
    ::unlink(path_.c_str());
    file_ = {};
    whole_bytes_ = 0;
}

}  // namespace galley::cook
