// A source folder and its cooked folder, for tests of the cook.
#pragma once

#include <string>
#include <vector>

#include "galley/cook/catalog.hpp"
#include "galley/cook/cook.hpp"
#include "galley/format/cooked_folder.hpp"
#include "galley/testing/check.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/images.hpp"

namespace galley::cook {

using testing::failed_with;
using testing::must;

/// Each seed gives another opaque image, in a file of the same size.
[[nodiscard]] Bytes png(std::uint64_t seed, std::uint32_t side = 8);

struct ModelOptions {
    /// Each is a quad whose size follows from its name.
    std::vector<std::string> meshes = {"Door"};
    /// The base colour of all of them: a URI, or else these bytes.
    std::string image_uri{};
    Bytes embedded_image{};
};

[[nodiscard]] Bytes glb(const ModelOptions& options = {});

class Workspace : public ::testing::Test {
protected:
    [[nodiscard]] CookOptions options() const { return {.source_folder = art.path(), .output_folder = out}; }
    CookReport cook_now() const { return must(cook(options())); }  // NOLINT(modernize-use-nodiscard): often just set-up

    /// Only until the next call.
    [[nodiscard]] format::ManifestEntry asset(std::string_view name);
    [[nodiscard]] bool has(std::string_view name) const;
    [[nodiscard]] std::filesystem::path file_of(std::string_view name);
    [[nodiscard]] Facts facts_of(std::string_view name);
    [[nodiscard]] std::string cause_of(std::string_view name) const;

    /// Whether the cooked folder holds just what a cook into a new one gives.
    [[nodiscard]] ::testing::AssertionResult equals_clean_cook() const;

    testing::TempFolder art;
    testing::TempFolder scratch;
    std::filesystem::path out = scratch / "out";

private:
    std::optional<format::Manifest> manifest_;
};

/// Whether there is a diagnostic with this code whose source and message together contain every one of `parts`.
[[nodiscard]] ::testing::AssertionResult reports(const Diagnostics& diagnostics, std::string_view code,
                                                 const std::vector<std::string_view>& parts = {});

}  // namespace galley::cook
