#pragma once

#include <string>

#include "galley/core/error.hpp"

namespace galley {

/// A heavy library opened on first use, so that a program that never needs it does not pay to load it. It stays loaded
/// until the process ends: unloading is unsafe for libraries that keep threads or thread-local state.
class SharedLibrary {
public:
    /// `file_name` is looked for as the dynamic linker would, starting with the program's run path.
    [[nodiscard]] static Result<SharedLibrary> open(const std::string& file_name);

    /// `library.find<decltype(compress)>("compress")`
    template <class Function>
    [[nodiscard]] Result<Function*> find(const char* name) const {
        return find_address(name).transform([](void* address) { return reinterpret_cast<Function*>(address); });
    }

private:
    explicit SharedLibrary(void* handle) : handle_(handle) {}
    [[nodiscard]] Result<void*> find_address(const char* name) const;

    void* handle_;
};

}  // namespace galley
