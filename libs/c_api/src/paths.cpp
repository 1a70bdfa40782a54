// Paths and folder listings, as galley.h shows them.
#include <vector>

#include "server.hpp"

using namespace galley;
using namespace galley::c_api;

galley_error* galley_name_of(const galley_server* server, galley_kind kind, const char* path, char* out,
                             size_t capacity, size_t* length) noexcept {
    std::string name;
    galley_error* const error = reporting([&]() -> Result<> {
        GALLEY_TRY_ASSIGN(const AssetKind known, kind_from_c(kind));
        GALLEY_TRY_ASSIGN(name, server->assets.paths().name_of(text_or_empty(path), known));
        return {};
    });
    const size_t whole = copy_out(name, out, capacity);
    if (length) *length = whole;
    return error;
}

size_t galley_path_of(const galley_server* server, const char* name, char* out, size_t capacity) noexcept {
    return copy_out(or_zero([&] { return server->assets.paths().path_of(text_or_empty(name)).string(); }), out,
                    capacity);
}

galley_error* galley_list_folder(const char* folder, const char* const* extensions, size_t extension_count,
                                 galley_folder_visitor* visit, void* user) noexcept {
    return reporting([&]() -> Result<> {
        const std::vector<std::string_view> wanted(extensions, extensions + extension_count);
        GALLEY_TRY_ASSIGN(const auto entries, runtime::list_folder(text_or_empty(folder), wanted));
        for (const runtime::FolderEntry& entry : entries) {
            const galley_folder_entry shown{.name = entry.name.c_str(),
                                            .size = entry.size,
                                            .modified_ns = entry.modified_ns,
                                            .is_folder = entry.is_folder};
            visit(user, &shown);
        }
        return {};
    });
}
