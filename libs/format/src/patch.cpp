#include "galley/format/patch.hpp"

#include <algorithm>
#include <unordered_map>

#include "pack_file.hpp"
#include "patch_generated.h"

namespace galley::format {
namespace {

constexpr RecordType patch_record{.name = "patch", .identifier = "GPCH", .version = 1};

bool are_equal(const ManifestEntry& a, const ManifestEntry& b) {
    return a.hash == b.hash && a.size == b.size && a.kind == b.kind && a.name == b.name &&
           std::ranges::equal(a.dependencies, b.dependencies);
}

}  // namespace

AssetId Patch::reused_from(AssetId id) const {
    const auto found = std::ranges::lower_bound(reused, id, {}, &ReusedAsset::id);
    return found != reused.end() && found->id == id ? found->base_id : AssetId{};
}

Difference difference(const Manifest& older, const Manifest& newer) {
    Difference result{.patch = {.base = older.checksum(), .result = newer.checksum()}};
    std::unordered_map<Hash, AssetId> old_bytes;
    for (const ManifestEntry& entry : older.entries()) {
        old_bytes.try_emplace(entry.hash, entry.id);
        if (!newer.find(entry.id)) result.patch.removed.push_back(entry.id);
    }
    for (const ManifestEntry& entry : newer.entries()) {
        if (const auto before = older.find(entry.id); before && are_equal(*before, entry)) continue;
        result.entries.push_back(entry);
        if (const auto found = old_bytes.find(entry.hash); found != old_bytes.end()) {
            result.patch.reused.push_back({.id = entry.id, .base_id = found->second});
        }
    }
    return result;
}

Result<Manifest> apply_patch(const Manifest& base, const Manifest& entries, const Patch& patch) {
    if (base.checksum() != patch.base) {
        return fail(codes::format_wrong_base, "the patch is for the base {}, not for {}; make one from this base",
                    to_string(patch.base), to_string(base.checksum()));
    }
    std::vector<ManifestEntry> merged = entries.entries();
    for (const ManifestEntry& entry : base.entries()) {
        if (!entries.find(entry.id) && !std::ranges::binary_search(patch.removed, entry.id)) merged.push_back(entry);
    }
    GALLEY_TRY_ASSIGN(Manifest result, Manifest::create(merged));
    if (result.checksum() != patch.result) return damaged(patch_record, "it does not make what it promises");
    return result;
}

Bytes pack_file::write_patch(const Patch& patch) {
    flatbuffers::FlatBufferBuilder builder;
    const auto removed = add_array<std::uint64_t>(builder, std::span(patch.removed));
    const auto reused = add_array<fb::ReusedAsset>(builder, std::span(patch.reused));
    const fb::Checksum base(patch.base.high, patch.base.low);
    const fb::Checksum result(patch.result.high, patch.result.low);
    return finish_record(builder, fb::CreatePatch(builder, patch_record.version, 0, &base, &result, removed, reused),
                         patch_record);
}

Result<Patch> pack_file::read_patch(std::span<const std::byte> bytes) {
    GALLEY_TRY_ASSIGN(const auto record, open_record<fb::Patch>(bytes, patch_record));
    const fb::Patch& root = *record.root;
    if (!is_aligned(*root.removed(), *root.reused())) return damaged(patch_record, "a list is misaligned");
    Patch patch{.base = {.high = root.base()->high(), .low = root.base()->low()},
                .result = {.high = root.result()->high(), .low = root.result()->low()},
                .removed = std::vector(std::from_range, array_of<AssetId>(*root.removed())),
                .reused = std::vector(std::from_range, array_of<ReusedAsset>(*root.reused()))};
    if (!std::ranges::is_sorted(patch.removed) || !std::ranges::is_sorted(patch.reused, {}, &ReusedAsset::id)) {
        return damaged(patch_record, "its lists are out of order");
    }
    return patch;
}

}  // namespace galley::format
