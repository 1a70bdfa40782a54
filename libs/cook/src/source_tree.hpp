// The files under the source folder, as one cook sees them.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "galley/interchange/source_files.hpp"
#include "stamp.hpp"
#include "state.hpp"

namespace galley::cook {

struct Fingerprint {
    Hash hash{};
    std::uint64_t size = 0;
    std::uint64_t inode = 0;
};

/// A folder that could not be listed, or a link that leaves the roots.
struct Obstacle {
    std::string path;
    Error error;
};

/// Paths are relative to the source folder and spelled as on disk. Once `scan` and `remember` have been called, any
/// number of threads may use it.
class SourceTree {
public:
    SourceTree(Folder folder, const std::vector<std::filesystem::path>& extra_roots);

    /// Finds every file under `subfolder`, but for hidden ones and those in cooked folders.
    void scan(const std::string& subfolder = {});

    /// Takes what an earlier cook knew, which must outlive this.
    void remember(std::span<const FileRecord> files);

    /// Sorted.
    [[nodiscard]] std::span<const std::string> paths() const { return paths_; }
    /// The files that have been asked for and are not among those.
    [[nodiscard]] std::vector<std::string> other_paths() const;
    [[nodiscard]] std::span<const Obstacle> obstacles() const { return obstacles_; }
    [[nodiscard]] const std::filesystem::path& root() const { return folder_.path(); }

    /// As interchange::SourceFiles::locate.
    [[nodiscard]] Result<std::string> locate(std::string_view name);

    [[nodiscard]] bool exists(const std::string& path) const { return folder_.stamp(path).has_value(); }

    /// The same answer for the whole cook. The file is read only if its stamp is not the remembered one.
    [[nodiscard]] Result<Fingerprint> fingerprint(const std::string& path) { return fingerprint(path, slot_of(path)); }
    /// Of one of `paths()`.
    [[nodiscard]] Result<Fingerprint> fingerprint(std::size_t index) {
        return fingerprint(paths_[index], slots_[index]);
    }

    /// The bytes that `fingerprint` described. If the file has changed since, that is an error: nothing is ever stored
    /// under the key of other bytes.
    [[nodiscard]] Result<SharedBytes> read(const std::string& path);

    /// Every file that was fingerprinted, for the next cook to remember.
    [[nodiscard]] std::vector<FileRecord> records() const;

    /// Whether those are just the remembered ones.
    [[nodiscard]] bool as_remembered() const;

private:
    struct Slot {
        /// Held while it is filled, so that a file that many models use is hashed once.
        std::mutex mutex;
        const FileRecord* remembered = nullptr;
        std::optional<Fingerprint> fingerprint;
        Stamp stamp;
    };

    [[nodiscard]] Slot& slot_of(const std::string& path);
    [[nodiscard]] Result<Fingerprint> fingerprint(const std::string& path, Slot& slot) const;
    void for_each_seen(const auto& visit) const;
    void scan_folder(const std::string& path, std::vector<std::filesystem::path>& linked);
    void follow_link(const std::string& path, std::vector<std::filesystem::path>& linked);

    Folder folder_;
    interchange::FolderFiles files_;
    std::vector<std::string> paths_;
    std::vector<Obstacle> obstacles_;
    std::span<const FileRecord> remembered_;
    /// One for each of `paths_`.
    std::vector<Slot> slots_;
    /// For the files that models reach and the scan did not: hidden ones, and those in other roots.
    std::map<std::string, Slot> other_slots_;
    std::mutex mutex_;
};

}  // namespace galley::cook
