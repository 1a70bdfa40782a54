#include "galley/core/shared_library.hpp"

#include <dlfcn.h>

#include "galley/core/codes.hpp"

namespace galley {
namespace {

std::string_view last_error() {
    const char* const message = ::dlerror();  // NOLINT(concurrency-mt-unsafe): the C library keeps it per thread
    return message ? message : "unknown cause";
}

}  // namespace

Result<SharedLibrary> SharedLibrary::open(const std::string& file_name) {
    void* const handle = ::dlopen(file_name.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (!handle) return fail(codes::library_missing, "cannot load {}; install it ({})", file_name, last_error());
    return SharedLibrary(handle);
}

Result<void*> SharedLibrary::find_address(const char* name) const {
    void* const address = ::dlsym(handle_, name);
    if (!address) return fail(codes::library_missing, "{}; install a newer version of that library", last_error());
    return address;
}

}  // namespace galley
