// The only way in which importers reach files, so that a caller can confine, record or replace every access.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "galley/core/bytes.hpp"
#include "galley/core/error.hpp"

namespace galley::interchange {

/// Names are relative to the source root, with forward slashes, and lexically normal: `..` appears only at the start.
/// An absolute path that a model holds is passed on as it is.
class SourceFiles {
public:
    virtual ~SourceFiles() = default;

    /// The relative name of a file as it is really spelled: the exact match, or else the only one that differs in
    /// case or Unicode normal form. Fails with `file_not_found`, `source_ambiguous` or `source_outside_roots`.
    [[nodiscard]] virtual Result<std::string> locate(std::string_view name) = 0;

    /// The bytes of a file, by the name that `locate` gave.
    [[nodiscard]] virtual Result<SharedBytes> read(std::string_view located) = 0;
};

/// The files under a folder. Both calls refuse a name that leads out of the roots, whether by `..`, by an absolute
/// path or through a symbolic link. A folder that it had to search for a misspelled name is listed only once, so
/// make a new one when files have come or gone. Any number of threads may use it at once.
class FolderFiles final : public SourceFiles {
public:
    /// `extra_roots` are the other folders that sources may reach into, absolute or relative to `root`.
    explicit FolderFiles(const std::filesystem::path& root, const std::vector<std::filesystem::path>& extra_roots = {});

    [[nodiscard]] Result<std::string> locate(std::string_view name) override;
    [[nodiscard]] Result<SharedBytes> read(std::string_view located) override;

private:
    [[nodiscard]] Result<> check_inside(std::string_view name) const;
    /// The paths that differ from `name` only in case or normal form, sorted.
    [[nodiscard]] std::vector<std::filesystem::path> loose_matches(const std::filesystem::path& name);
    void add_matches(const std::filesystem::path& folder, const std::filesystem::path& part,
                     std::vector<std::filesystem::path>& matches);

    /// With no symbolic links. The first is the source root.
    std::vector<std::filesystem::path> roots_;
    std::mutex mutex_;
    /// For each folder, its names by their folded form.
    std::map<std::filesystem::path, std::multimap<std::string, std::string>> listings_;
};

}  // namespace galley::interchange
