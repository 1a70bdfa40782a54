#include "source_tree.hpp"

#include <tbb/parallel_sort.h>

#include <algorithm>

#include "galley/cook/codes.hpp"
#include "galley/format/cooked_folder.hpp"
#include "galley/interchange/codes.hpp"
#include "output_folder.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

bool marks_cooked_folder(std::span<const FolderEntry> entries) {
    return std::ranges::any_of(entries, [](const FolderEntry& entry) {
        return entry.name == state_folder_name || entry.name == format::manifest_file_name;
    });
}

bool is_inside(const fs::path& path, const fs::path& folder) {
    return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

SourceTree::SourceTree(Folder folder, const std::vector<fs::path>& extra_roots)
    : folder_(std::move(folder)), files_(folder_.path(), extra_roots) {}

void SourceTree::scan(const std::string& subfolder) {
    std::vector<fs::path> linked;
    scan_folder(subfolder, linked);
    tbb::parallel_sort(paths_);
    std::ranges::sort(obstacles_, {}, &Obstacle::path);
}

// NOLINTNEXTLINE(misc-no-recursion): the system's limit on a path's length bounds the depth
void SourceTree::scan_folder(const std::string& path, std::vector<fs::path>& linked) {
    Result<std::vector<FolderEntry>> entries = folder_.list(path.empty() ? "." : path);
    if (!entries) {
        obstacles_.push_back({.path = path, .error = entries.error()});
        return;
    }
    if (!path.empty() && marks_cooked_folder(*entries)) return;
    const std::string prefix = path.empty() ? path : path + '/';
    for (const FolderEntry& entry : *entries) {
        // Hidden names are version control's folders, editors' temporary files and macOS's "._" companions.
        if (entry.name.starts_with('.')) continue;
        if (entry.type == EntryType::file) paths_.push_back(prefix + entry.name);
        if (entry.type == EntryType::folder) scan_folder(prefix + entry.name, linked);
        if (entry.type == EntryType::link) follow_link(prefix + entry.name, linked);
    }
}

// `linked` holds the real place of each link followed on the way here. A link to a folder around one of them is a loop.
// NOLINTNEXTLINE(misc-no-recursion)
void SourceTree::follow_link(const std::string& path, std::vector<fs::path>& linked) {
    const Result<std::string> located = files_.locate(path);
    if (!located && located.error().code == galley::codes::source_outside_roots) {
        obstacles_.push_back({.path = path, .error = located.error()});
        return;
    }
    std::error_code error;
    const fs::path target = fs::canonical(root() / path, error);
    if (error || !fs::is_directory(target, error)) {
        paths_.push_back(path);
        return;
    }
    linked.push_back(fs::canonical((root() / path).parent_path(), error));
    if (std::ranges::none_of(linked, [&](const fs::path& place) { return is_inside(place, target); })) {
        scan_folder(path, linked);
    }
    linked.pop_back();
}

Result<std::string> SourceTree::locate(std::string_view name) {
    if (std::ranges::binary_search(paths_, name, std::less<>{})) return std::string(name);
    return files_.locate(name);
}

Result<Fingerprint> SourceTree::fingerprint(const std::string& path) {
    // The entry stays locked while it is filled, so a file that many models use is hashed once.
    decltype(seen_)::accessor entry;
    if (!seen_.insert(entry, path)) return entry->second.fingerprint;
    const auto see = [&]() -> Result<Seen> {
        const std::int64_t now = now_ns();
        GALLEY_TRY_ASSIGN(const Stamp stamp, folder_.stamp(path));
        const FileRecord* const known = find_sorted(remembered_, path, &FileRecord::path);
        GALLEY_TRY_ASSIGN(const Hash hash, known && known->stamp == stamp ? known->hash : folder_.hash(path));
        return Seen{.fingerprint = {.hash = hash, .size = stamp.size}, .stamp = stamp.settled(now) ? stamp : Stamp{}};
    };
    const Result<Seen> seen = see();
    if (!seen) {
        seen_.erase(entry);
        return std::unexpected(seen.error());
    }
    entry->second = *seen;
    return seen->fingerprint;
}

Result<SharedBytes> SourceTree::read(const std::string& path) {
    GALLEY_TRY_ASSIGN(const Fingerprint expected, fingerprint(path));
    GALLEY_TRY_ASSIGN(SharedBytes bytes, files_.read(path));
    if (hash_bytes(bytes) == expected.hash) return bytes;
    if (decltype(seen_)::accessor entry; seen_.find(entry, path)) entry->second.stamp = {};
    return fail(codes::source_changed, "{} changed while it was being cooked; cook again", path);
}

std::vector<FileRecord> SourceTree::records() const {
    std::vector<FileRecord> records;
    records.reserve(seen_.size());
    for (const auto& [path, seen] : seen_) {
        records.push_back({.path = path, .stamp = seen.stamp, .hash = seen.fingerprint.hash});
    }
    tbb::parallel_sort(records, [](const FileRecord& a, const FileRecord& b) { return a.path < b.path; });
    return records;
}

}  // namespace galley::cook
