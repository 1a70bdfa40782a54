#include "galley/interchange/import.hpp"

#include <algorithm>
#include <new>

#include "finish_model.hpp"
#include "gltf/reader.hpp"
#include "import_context.hpp"

namespace galley::interchange {
namespace {

Result<SourceModel> read_model(std::string_view name, ImportContext& context) {
    GALLEY_TRY_ASSIGN(const SharedBytes file, context.read(name));
    SourceModel model = gltf::read(file, context);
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
