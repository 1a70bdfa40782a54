#include "output_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_for_each.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <random>
#include <thread>

#include "galley/cook/codes.hpp"
#include "galley/core/codes.hpp"
#include "galley/core/staged_file.hpp"
#include "galley/format/cooked_folder.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view data_folder = "data";
constexpr std::string_view lock_file = ".galley/lock";
constexpr std::string_view spare_folder = ".galley/spare";
constexpr std::string_view retired_folder = ".galley/retired";

std::vector<FolderEntry> entries_of(const Folder& root, std::string_view folder) {
    return root.list(std::string(folder)).value_or(std::vector<FolderEntry>());
}

Result<> check_is_ours(const Folder& folder) {
    GALLEY_TRY_ASSIGN(const std::vector<FolderEntry> entries, folder.list("."));
    if (std::ranges::contains(entries, state_folder_name, &FolderEntry::name)) return {};
    if (format::open_manifest(folder.path())) return {};
    // What version control and file systems put in a folder that its owner thinks of as empty.
    constexpr auto harmless = std::to_array<std::string_view>({".gitignore", ".gitkeep", ".DS_Store", "lost+found"});
    for (const FolderEntry& entry : entries) {
        if (std::ranges::contains(harmless, entry.name)) continue;
        return fail(codes::foreign_output,
                    "{} holds files that Galley did not write, such as {}; cook into a new or empty folder",
                    folder.path().string(), entry.name);
    }
    return {};
}

std::optional<Output> parse_file_name(std::string_view name) {
    static const auto extensions = [] {
        std::array<std::string, asset_kind_count> all;
        for (std::size_t i = 0; i < all.size(); ++i) {
            all[i] = extension_of(format::cooked_file(static_cast<AssetKind>(i), {}));
        }
        return all;
    }();
    const std::size_t dot = std::min(name.find('.'), name.size());
    const std::optional<Hash> hash = Hash::parse(name.substr(0, dot));
    const auto* const kind = std::ranges::find(extensions, name.substr(dot));
    const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
    if (!hash || kind == extensions.end() || std::ranges::any_of(name, is_capital)) return std::nullopt;
    return Output{.hash = *hash, .kind = static_cast<AssetKind>(kind - extensions.begin())};
}

}  // namespace

Result<std::unique_ptr<OutputFolder>> OutputFolder::acquire(const fs::path& path, const std::function<void()>& on_wait,
                                                            const std::stop_token& stop) {
    GALLEY_TRY(create_folders(path));
    GALLEY_TRY_ASSIGN(Folder folder, Folder::open(path));
    GALLEY_TRY(check_is_ours(folder));
    GALLEY_TRY(create_folders(path / state_folder_name));

    const fs::path lock_path = path / lock_file;
    FileDescriptor lock(::open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!lock) return write_failure(lock_path, errno);
    // A call that blocks could not be stopped.
    for (bool first = true; ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0; first = false) {
        if (errno != EWOULDBLOCK) return write_failure(lock_path, errno);
        if (first && on_wait) on_wait();
        if (stop.stop_requested()) return fail(galley::codes::cancelled, "the cook was stopped before it began");
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    if (::ftruncate(lock.get(), 0) != 0) return write_failure(lock_path, errno);
    return std::make_unique<OutputFolder>(std::move(folder), std::move(lock));
}

/// Of the manifest, and of each folder that cooked files may be in.
std::vector<Stamp> OutputFolder::outward_stamps() const {
    std::vector<Stamp> stamps = {folder_.stamp(std::string(format::manifest_file_name)).value_or(Stamp{})};
    for (unsigned byte = 0; byte < 256; ++byte) {
        stamps.push_back(folder_.folder_stamp(formatted("{}/{:02x}", data_folder, byte)).value_or(Stamp{}));
    }
    stamps.push_back(folder_.folder_stamp(std::string(spare_folder)).value_or(Stamp{}));
    return stamps;
}

void OutputFolder::release() {
    if (released_stamps_.empty()) released_stamps_ = outward_stamps();
    token_ = formatted("{:016x}", std::uint64_t{std::random_device()()} << 32U | std::random_device()());
    // A token that was not written is not found again, which is the safe answer.
    std::ignore = ::pwrite(lock_.get(), token_.data(), token_.size(), 0);
    lock_ = {};
}

bool OutputFolder::resume() {
    FileDescriptor lock(::open((folder_.path() / lock_file).c_str(), O_RDWR | O_CLOEXEC));
    std::string token(token_.size(), '\0');
    if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 || ::read(lock.get(), token.data(), token.size()) < 0) return false;
    if (token != token_ || outward_stamps() != released_stamps_) return false;
    lock_ = std::move(lock);
    return true;
}

std::string OutputFolder::path_of(const File& file) {
    std::string path = format::cooked_file(file.output.kind, file.output.hash);
    if (file.spare) path.replace(0, path.rfind('/'), spare_folder);
    return path;
}

std::vector<OutputFolder::File> OutputFolder::survey_folder(const std::string& name) const {
    std::vector<File> files;
    const Result<Folder> folder = Folder::open(folder_.path() / name);
    if (!folder) return files;
    const bool spare = name == spare_folder;
    const std::string prefix = folder->path().filename();
    for (const FolderEntry& entry : entries_of(*folder, ".")) {
        if (is_staging_name(entry.name)) ::unlink((folder->path() / entry.name).c_str());
        const std::optional<Output> output = parse_file_name(entry.name);
        const bool in_its_place = spare || entry.name.substr(0, 2) == prefix;
        if (!output || !in_its_place || entry.type != EntryType::file) continue;
        files.push_back({.output = *output, .stamp = folder->stamp(entry.name).value_or(Stamp{}), .spare = spare});
    }
    // A cook may have been killed between making the folder and filling it.
    if (files.empty()) ::rmdir(folder->path().c_str());
    std::ranges::sort(files, {}, &File::output);
    return files;
}

void OutputFolder::survey() {
    std::vector<std::string> folders;
    for (const FolderEntry& entry : entries_of(folder_, data_folder)) {
        if (entry.type == EntryType::folder) folders.push_back(formatted("{}/{}", data_folder, entry.name));
    }
    // In this order the files come out sorted, but for the spare ones.
    std::ranges::sort(folders);
    std::vector<std::vector<File>> found(folders.size());
    tbb::parallel_for(std::size_t{0}, folders.size(), [&](std::size_t i) { found[i] = survey_folder(folders[i]); });
    files_.reserve(std::ranges::fold_left(found, std::size_t{0},
                                          [](std::size_t sum, const auto& files) { return sum + files.size(); }));
    for (const std::vector<File>& files : found) files_.append_range(files);
    insert_sorted(files_, survey_folder(std::string(spare_folder)), &File::output);
    for (const FolderEntry& entry : entries_of(folder_, state_folder_name)) {
        if (is_staging_name(entry.name)) ::unlink((state_folder() / entry.name).c_str());
    }
}

void OutputFolder::verify(std::span<const OutputRecord> known) {
    tbb::parallel_for_each(files_, [&](File& file) {
        const OutputRecord* const record = find_sorted(known, file.output, &OutputRecord::output);
        if (file.stamp != Stamp{} && record && record->stamp == file.stamp) return;
        if (folder_.hash(path_of(file)) == file.output.hash) return;
        remove(file);
        file.output = {};
    });
    std::erase_if(files_, [](const File& file) { return file.output == Output{}; });
    files_changed();
}

void OutputFolder::files_changed() {
    index_.rebuild(files_);
    any_spare_ = std::ranges::any_of(files_, &File::spare);
}

bool OutputFolder::is_spare(const Output& output) const {
    const File* const file = any_spare_ ? find(output) : nullptr;
    return file != nullptr && file->spare;
}

Result<Output> OutputFolder::put(AssetKind kind, std::span<const std::byte> bytes) {
    const Output output{.hash = hash_bytes(bytes), .kind = kind};
    if (has(output)) return output;
    std::unique_lock lock(mutex_);
    const bool first = written_.try_emplace(output).second;
    lock.unlock();
    const auto fill = [&](const FileDescriptor& file) {
        return write_all(file, bytes, path() / path_of({.output = output}));
    };
    if (first) GALLEY_TRY(put(output, fill));
    return output;
}

Result<> OutputFolder::put(const Output& output, const std::function<Result<>(const FileDescriptor&)>& fill) {
    const std::string name = path_of({.output = output});
    const fs::path path = folder_.path() / name;
    GALLEY_TRY(create_folders(path.parent_path()));
    GALLEY_TRY(write_staged_file(path, fill, {.durability = Durability::cached}));
    GALLEY_TRY_ASSIGN(const Stamp stamp, folder_.stamp(name));
    const std::scoped_lock lock(mutex_);
    written_[output] = stamp;
    return {};
}

Result<> OutputFolder::relocate(File& file, bool spare) const {
    const fs::path from = folder_.path() / path_of(file);
    file.spare = spare;
    const fs::path to = folder_.path() / path_of(file);
    GALLEY_TRY(create_folders(to.parent_path()));
    if (::rename(from.c_str(), to.c_str()) != 0) return write_failure(to, errno);
    ::rmdir(from.parent_path().c_str());
    return {};
}

// What cannot be removed now is found again by the next survey. rmdir leaves a folder that is not empty.
void OutputFolder::remove(const File& file) const {
    const fs::path path = folder_.path() / path_of(file);
    ::unlink(path.c_str());
    ::rmdir(path.parent_path().c_str());
}

Result<> OutputFolder::replace_manifest(std::span<const std::byte> manifest) const {
    const std::string name(format::manifest_file_name);
    const fs::path path = folder_.path() / name;
    if (const Result<SharedBytes> old = map_file(path); old && as_text(*old) == as_text(manifest)) return {};

    // A second name for the old manifest lets later cooks ask whether anyone still holds its lock.
    if (const Result<Stamp> old = folder_.stamp(name)) {
        GALLEY_TRY(create_folders(folder_.path() / retired_folder));
        const fs::path retired = folder_.path() / retired_folder / std::to_string(old->inode);
        // EPERM is a file system with no hard links.
        if (::link(path.c_str(), retired.c_str()) != 0 && errno != EEXIST && errno != EPERM) {
            return write_failure(retired, errno);
        }
    }
    return write_file(path, manifest, {.durability = Durability::cached, .staging_folder = state_folder()});
}

std::vector<Output> OutputFolder::outputs_in_use() const {
    std::vector<Output> outputs;
    for (const FolderEntry& entry : entries_of(folder_, retired_folder)) {
        const fs::path path = folder_.path() / retired_folder / entry.name;
        // Open for writing, because NFS grants an exclusive lock no other way.
        const FileDescriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
        if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) {
            ::unlink(path.c_str());
        } else if (const Result<format::Manifest> manifest = map_file(path).and_then(format::Manifest::open)) {
            for (std::size_t i = 0; i < manifest->size(); ++i) {
                outputs.push_back({.hash = (*manifest)[i].hash, .kind = (*manifest)[i].kind});
            }
        }
    }
    return outputs;
}

void OutputFolder::mark(std::span<const Output> outputs, Fate fate) {
    for (const Output& output : outputs) {
        if (File* const file = index_.find(files_, output)) file->fate = std::max(file->fate, fate);
    }
}

Result<> OutputFolder::publish(std::span<const std::byte> manifest, std::span<const Output> published,
                               std::span<const Output> spare) {
    for (const Output& output : any_spare_ ? published : std::span<const Output>()) {
        File* const file = index_.find(files_, output);
        if (file && file->spare) GALLEY_TRY(relocate(*file, false));
    }

    GALLEY_TRY(replace_manifest(manifest));

    std::vector<File> written;
    written.reserve(written_.size());
    for (const auto& [output, stamp] : written_) written.push_back({.output = output, .stamp = stamp});
    written_.clear();
    insert_sorted(files_, std::move(written), &File::output);
    files_changed();
    mark(published, Fate::published);
    mark(spare, Fate::spare);
    mark(outputs_in_use(), Fate::in_use);
    published_bytes_ = 0;
    for (File& file : files_) {
        if (file.fate == Fate::published) published_bytes_ += file.stamp.size;
        if (file.fate == Fate::spare && !file.spare && !relocate(file, true)) file.fate = Fate::unwanted;
        if (file.fate == Fate::unwanted) remove(file);
    }
    std::erase_if(files_, [](const File& file) { return file.fate == Fate::unwanted; });
    for (File& file : files_) file.fate = Fate::unwanted;
    files_changed();
    ::rmdir((folder_.path() / data_folder).c_str());
    released_stamps_.clear();
    return {};
}

std::vector<OutputRecord> OutputFolder::records() const {
    const std::int64_t now = now_ns();
    std::vector<OutputRecord> records;
    records.reserve(files_.size());
    for (const File& file : files_) {
        if (file.stamp.settled(now)) records.push_back({.output = file.output, .stamp = file.stamp});
    }
    return records;
}

}  // namespace galley::cook
