#include "galley/interchange/import.hpp"

#include <algorithm>
#include <new>

#include "classic/reader.hpp"
#include "finish_model.hpp"
#include "gltf/reader.hpp"
#include "import_context.hpp"
#include "luscn/records.hpp"

namespace galley::interchange {
namespace {

/// A binary file says what it is, whatever its extension.
SourceModel read_any_format(std::string_view name, const SharedBytes& file, ImportContext& context) {
    const std::string_view contents = as_text(file);
    std::string extension = extension_of(name);
    if (contents.starts_with("glTF")) extension = ".glb";
    if (contents.starts_with("Kaydara FBX Binary")) extension = ".fbx";
    if (contents.starts_with(luscn::signature) || extension == ".luscn") {
        return luscn::read(file, std::nullopt, context);
    }
    if (extension == ".fbx") return classic::read(file, classic::Format::fbx, context);
    if (extension == ".obj") return classic::read(file, classic::Format::obj, context);
    return gltf::read(file, context);
}

Result<SourceModel> read_model(std::string_view name, ImportContext& context) {
    GALLEY_TRY_ASSIGN(const SharedBytes file, context.read(name));
    if (file.empty()) return fail(codes::model_malformed, "the file is empty");
    SourceModel model = read_any_format(name, file, context);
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
