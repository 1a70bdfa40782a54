#include "entry.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>

#include "galley/cache/codes.hpp"

namespace galley::cache {
namespace {

constexpr std::array<char, 8> magic = {'G', 'A', 'L', 'L', 'E', 'Y', 'C', '1'};

struct Header {
    std::array<char, 8> magic{};
    /// Of the rest of the header and of the record.
    Hash checksum{};
    Hash key{};
    Hash payload_hash{};
    std::uint64_t record_size = 0;
    std::uint64_t payload_size = 0;
};

static_assert(sizeof(Header) == header_bytes && std::endian::native == std::endian::little);

Header header_at(std::string_view start) {
    Header header;
    std::memcpy(&header, start.data(), sizeof header);
    return header;
}

Hash checksum_of(std::span<const std::byte> head) {
    return hash_bytes(head.subspan(offsetof(Header, key)));
}

}  // namespace

Bytes head_of(const Hash& key, const Entry& entry) {
    const Header header{.magic = magic,
                        .key = key,
                        .payload_hash = hash_bytes(entry.payload),
                        .record_size = entry.record.size(),
                        .payload_size = entry.payload.size()};
    Bytes head(sizeof header + entry.record.size());
    std::memcpy(head.data(), &header, sizeof header);
    std::ranges::copy(entry.record, head.begin() + sizeof header);
    const Hash checksum = checksum_of(head);
    std::memcpy(head.data() + offsetof(Header, checksum), &checksum, sizeof checksum);
    return head;
}

std::optional<std::uint64_t> declared_size(const Hash& key, std::string_view start) {
    if (start.size() < header_bytes) return std::nullopt;
    const Header header = header_at(start);
    if (header.magic != magic || header.key != key) return std::nullopt;
    if (header.record_size > max_record_bytes || header.payload_size > max_payload_bytes) return std::nullopt;
    return header_bytes + header.record_size + header.payload_size;
}

EntryReader::EntryReader(const Hash& key, Body body) : body_(std::move(body)), unread_(body_.start) {
    if (declared_size(key, unread_) != body_.size) return;
    const Header header = header_at(unread_);
    const std::uint64_t head_size = header_bytes + header.record_size;
    while (head_.size() < head_size) {
        const std::string_view piece = next(head_size - head_.size());
        if (piece.empty()) return;
        head_ += piece;
    }
    payload_hash_ = header.payload_hash;
    payload_size_ = header.payload_size;
    damaged_ = checksum_of(as_bytes(head_)) != header.checksum;
}

std::span<const std::byte> EntryReader::record() const {
    return as_bytes(head_).subspan(header_bytes);
}

std::string_view EntryReader::next(std::uint64_t most) {
    while (unread_.empty()) {
        const ssize_t count =
            ::read(body_.rest.get(), body_.start.data(), std::min<std::uint64_t>(most, body_.start.size()));
        if (count == 0 || (count < 0 && errno != EINTR)) return {};
        if (count > 0) unread_ = std::string_view(body_.start).substr(0, static_cast<std::size_t>(count));
    }
    const std::string_view piece = unread_.substr(0, most);
    unread_.remove_prefix(piece.size());
    return piece;
}

Result<> EntryReader::read_payload(const Sink& sink) {
    Hasher hasher;
    std::uint64_t left = payload_size_;
    while (left > 0) {
        // Pieces end at round offsets in the payload, since a file system takes aligned writes faster.
        const std::uint64_t to_boundary = piece_bytes - (payload_size_ - left) % piece_bytes;
        const std::span<const std::byte> piece = as_bytes(next(std::min(left, to_boundary)));
        if (piece.empty()) break;
        hasher.append(piece);
        GALLEY_TRY(sink(piece));
        left -= piece.size();
    }
    if (left == 0 && hasher.finish() == payload_hash_) return {};
    damaged_ = true;
    return fail(codes::damaged, "the entry's bytes do not match its hash");
}

}  // namespace galley::cache
