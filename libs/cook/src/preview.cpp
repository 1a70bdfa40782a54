#include "galley/cook/preview.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "export/originals.hpp"
#include "galley/cook/project.hpp"
#include "galley/core/file.hpp"
#include "galley/format/cooked_folder.hpp"
#include "galley/scene/file.hpp"
#include "scene_step.hpp"

namespace galley::cook {
namespace fs = std::filesystem;
namespace {

Result<std::shared_ptr<const fs::path>> temporary_folder() {
    std::error_code error;
    std::string path = fs::temp_directory_path(error) / "galley-preview-XXXXXX";
    if (error) return write_failure("the temporary folder", error.value());
    if (!::mkdtemp(path.data())) return write_failure(path, errno);
    return std::shared_ptr<const fs::path>(new fs::path(path), [](const fs::path* folder) {
        std::error_code ignored;
        fs::remove_all(*folder, ignored);
        delete folder;
    });
}

CookOptions options_for_file(const fs::path& input) {
    std::error_code error;
    const fs::path file = fs::canonical(input, error);
    CookOptions options{.source_folder = find_source_folder(file.parent_path())};
    if (options.source_folder.empty()) {
        const fs::path here = fs::current_path(error);
        const bool is_scene = std::ranges::contains(scene::file_extensions, extension_of(file.string()));
        options.source_folder = is_scene ? guess_source_folder(file, here) : file.parent_path();
        if (!error && *file.lexically_relative(here).begin() != "..") options.source_roots = {here};
    }
    options.only = {file.lexically_relative(options.source_folder).generic_string()};
    return options;
}

}  // namespace

bool is_cooked_folder(const fs::path& path) {
    std::error_code error;
    return fs::exists(path / format::manifest_file_name, error);
}

Result<Preview> plan_preview(const fs::path& input, Target target) {
    if (is_cooked_folder(input) || extension_of(input.string()) == ".gpak") return Preview{.folder = input};
    std::error_code error;
    const bool is_folder = fs::is_directory(fs::status(input, error));
    if (error) return read_failure(input, error.value());

    CookOptions options = is_folder ? CookOptions{.source_folder = input, .locked = true} : options_for_file(input);
    GALLEY_TRY_ASSIGN(const std::shared_ptr<const fs::path> folder, temporary_folder());
    options.output_folder = *folder;
    options.target = target;
    options.cache.read_only = true;
    const std::string asset = is_folder ? "" : normalized(options.only.front());
    return Preview{.folder = *folder, .asset = asset, .lifetime = folder, .cook = std::move(options)};
}

Result<Preview> cook_for_preview(const fs::path& input, Target target) {
    GALLEY_TRY_ASSIGN(Preview preview, plan_preview(input, target));
    if (!preview.cook) return preview;
    GALLEY_TRY_ASSIGN(CookReport report, cook(*preview.cook));
    for (const Diagnostic& failure : report.diagnostics) {
        if (preview.asset.empty() || failure.severity != Severity::error || failure.source != preview.asset) continue;
        return fail(failure.code, "{}: {}", input.string(), failure.message);
    }
    preview.diagnostics = std::move(report.diagnostics);
    return preview;
}

Result<OriginalImage> read_original(const fs::path& cooked_folder, const format::ManifestEntry& texture) {
    std::vector<Result<Original>> found = Originals(cooked_folder).images_of({&texture, 1});
    GALLEY_TRY_ASSIGN(const Original original, std::move(found.front()));
    GALLEY_TRY_ASSIGN(SharedBytes file, original.file.read());
    return OriginalImage{.file = std::move(file), .hash = original.hash, .channel = original.channel};
}

}  // namespace galley::cook
