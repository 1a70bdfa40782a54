#include "galley/interchange/import.hpp"

#include <algorithm>
#include <new>

#include "classic/reader.hpp"
#include "finish_model.hpp"
#include "gltf/reader.hpp"
#include "import_context.hpp"

namespace galley::interchange {
namespace {

/// Nothing for glTF. A binary file says what it is, whatever its extension.
std::optional<classic::Format> classic_format(std::string_view name, std::string_view contents) {
    if (contents.starts_with("glTF")) return std::nullopt;
    const std::string extension = extension_of(name);
    if (contents.starts_with("Kaydara FBX Binary") || extension == ".fbx") return classic::Format::fbx;
    if (extension == ".obj") return classic::Format::obj;
    return std::nullopt;
}

Result<SourceModel> read_model(std::string_view name, ImportContext& context) {
    GALLEY_TRY_ASSIGN(const SharedBytes file, context.read(name));
    if (file.empty()) return fail(codes::model_malformed, "the file is empty");
    const std::optional<classic::Format> format = classic_format(name, as_text(file));
    SourceModel model = format ? classic::read(file, *format, context) : gltf::read(file, context);
    GALLEY_TRY(context.status());
    finish_model(model, context);
    GALLEY_TRY(context.status());
    return model;
}

}  // namespace

bool is_model_name(std::string_view name) {
    return std::ranges::contains(model_extensions, extension_of(name));
}

Result<SourceModel> import_model(std::string_view name, SourceFiles& files, const ImportLimits& limits,
                                 Diagnostics& diagnostics) try {
    ImportContext context(name, files, limits);
    Result<SourceModel> model = read_model(name, context);
    diagnostics.append_range(context.diagnostics());
    return model;
} catch (const std::bad_alloc&) {
    return fail(codes::model_too_large, "there is not enough memory to import it");
}

Result<SourceModel> import_model(const std::filesystem::path& path, Diagnostics& diagnostics) {
    FolderFiles files(path.parent_path());
    const std::size_t earlier = diagnostics.size();
    Result<SourceModel> model = import_model(path.filename().native(), files, {}, diagnostics);
    for (Diagnostic& diagnostic : std::span(diagnostics).subspan(earlier)) diagnostic.source = path.native();
    return within(path.native(), std::move(model));
}

}  // namespace galley::interchange
