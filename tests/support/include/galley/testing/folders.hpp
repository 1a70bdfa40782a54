// Where tests keep their files, and where they find the public ones.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace galley::testing {

/// A new empty folder, removed with all it holds.
class TempFolder {
public:
    TempFolder();
    TempFolder(const TempFolder&) = delete;
    TempFolder& operator=(const TempFolder&) = delete;
    ~TempFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

    /// Writes a file in place, creating its folders.
    void write(const std::filesystem::path& name, std::span<const std::byte> bytes) const;
    void write(const std::filesystem::path& name, std::string_view text) const;

    [[nodiscard]] std::string read(const std::filesystem::path& name) const;

private:
    std::filesystem::path path_;
};

/// The hash of every file under a folder by its relative path, and an empty string for every folder. Names that start
/// with a dot at the top are left out.
[[nodiscard]] std::map<std::string, std::string> contents_of(const std::filesystem::path& folder);

/// The folder of public test files: $GALLEY_CORPUS, or else the CMake option of that name.
[[nodiscard]] std::filesystem::path corpus();
[[nodiscard]] bool has_corpus();

}  // namespace galley::testing

#define GALLEY_SKIP_WITHOUT_CORPUS() \
    if (!::galley::testing::has_corpus()) GTEST_SKIP() << "no corpus at " << ::galley::testing::corpus()
