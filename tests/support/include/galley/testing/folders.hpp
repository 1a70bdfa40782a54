// Where tests keep their files, and where they find the public ones.
#pragma once

#include <cstddef>
#include <filesystem>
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

/// The folder of public test files: $GALLEY_CORPUS, or else the CMake option of that name.
[[nodiscard]] std::filesystem::path corpus();
[[nodiscard]] bool has_corpus();

}  // namespace galley::testing

#define GALLEY_SKIP_WITHOUT_CORPUS() \
    if (!::galley::testing::has_corpus()) GTEST_SKIP() << "no corpus at " << ::galley::testing::corpus()
