// The cooked folder, as the one cook that holds its lock sees it.
//
// A file is Galley's if it is the manifest, is in .galley, or has the place and name that format::cooked_file gives.
// Nothing else is ever touched.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <string_view>
#include <vector>

#include "stamp.hpp"
#include "state.hpp"

namespace galley::cook {

inline constexpr std::string_view state_folder_name = ".galley";

class OutputFolder {
public:
    /// Creates the folder if need be, and waits for any other cook that has it. Refuses one that holds files and was
    /// not made by a cook.
    [[nodiscard]] static Result<std::unique_ptr<OutputFolder>> acquire(const std::filesystem::path& path,
                                                                       const std::function<void()>& on_wait,
                                                                       const std::stop_token& stop);

    OutputFolder(Folder folder, FileDescriptor lock) : folder_(std::move(folder)), lock_(std::move(lock)) {}

    /// Lets other cooks have the folder.
    void release();

    /// Takes it back, unless another cook has it or has had it since, or its files have come or gone.
    [[nodiscard]] bool resume();

    [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }
    [[nodiscard]] std::filesystem::path state_folder() const { return folder_.path() / state_folder_name; }

    /// Finds the cooked files that are there, and removes the half-written ones of a cook that was killed.
    void survey();

    /// After `survey`: hashes each file whose stamp is not the `known` one, and removes it if it is damaged.
    void verify(std::span<const OutputRecord> known);

    /// Of the files that `verify` passed. A spare one is out of the manifest's way, kept for a source that is failing.
    [[nodiscard]] bool has(const Output& output) const { return find(output) != nullptr; }
    [[nodiscard]] bool is_spare(const Output& output) const;

    /// Stores bytes unless they are there already. For any thread.
    [[nodiscard]] Result<Output> put(AssetKind kind, std::span<const std::byte> bytes);

    /// The same for bytes that come in pieces. `fill` must fail unless what it writes has the output's hash.
    [[nodiscard]] Result<> put(const Output& output, const std::function<Result<>(const FileDescriptor&)>& fill);

    /// Makes `manifest` the folder's, in one step. Then deletes every cooked file but the `published` ones, the `spare`
    /// ones, and those of older manifests that a running program still holds.
    [[nodiscard]] Result<> publish(std::span<const std::byte> manifest, std::span<const Output> published,
                                   std::span<const Output> spare);

    /// After `publish`: the files that are left.
    [[nodiscard]] std::vector<OutputRecord> records() const;
    [[nodiscard]] std::uint64_t published_bytes() const { return published_bytes_; }

private:
    /// In rising order of claim.
    enum class Fate : std::uint8_t { unwanted, spare, in_use, published };

    struct File {
        Output output{};
        Stamp stamp{};
        bool spare = false;
        Fate fate = Fate::unwanted;
    };

    [[nodiscard]] const File* find(const Output& output) const { return index_.find(files_, output); }
    [[nodiscard]] static std::string path_of(const File& file);
    [[nodiscard]] std::vector<File> survey_folder(const std::string& name) const;
    void files_changed();
    void mark(std::span<const Output> outputs, Fate fate);
    [[nodiscard]] Result<> relocate(File& file, bool spare) const;
    void remove(const File& file) const;
    [[nodiscard]] Result<> replace_manifest(std::span<const std::byte> manifest) const;
    [[nodiscard]] std::vector<Output> outputs_in_use() const;
    [[nodiscard]] std::vector<Stamp> outward_stamps() const;

    Folder folder_;
    FileDescriptor lock_;
    /// What `release` wrote in the lock file, which every other cook empties.
    std::string token_;
    /// Taken by the first `release` after each `publish`.
    std::vector<Stamp> released_stamps_;
    /// Sorted.
    std::vector<File> files_;
    HashIndex<&File::output> index_;
    bool any_spare_ = false;
    std::mutex mutex_;
    std::map<Output, Stamp> written_;
    std::uint64_t published_bytes_ = 0;
};

}  // namespace galley::cook
