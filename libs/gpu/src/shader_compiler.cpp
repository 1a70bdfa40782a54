#include "shader_compiler.hpp"

#include <shaderc/shaderc.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <memory>
#include <string>

#include "galley/core/file.hpp"
#include "galley/core/shared_library.hpp"
#include "galley/gpu/codes.hpp"

namespace galley::gpu {
namespace {

// clang-format off
#define GALLEY_SHADERC_FUNCTIONS(X) \
    X(compiler_initialize) X(compiler_release) X(compile_options_initialize) X(compile_options_release) \
    X(compile_options_set_target_env) X(compile_options_set_include_callbacks) X(compile_into_spv) \
    X(result_release) X(result_get_compilation_status) X(result_get_error_message) X(result_get_bytes) \
    X(result_get_length)
// clang-format on

struct Shaderc {
#define GALLEY_DECLARE(name) decltype(&shaderc_##name) name = nullptr;  // NOLINT(bugprone-macro-parentheses): a name
    GALLEY_SHADERC_FUNCTIONS(GALLEY_DECLARE)
#undef GALLEY_DECLARE
};

Result<Shaderc> open_shaderc() {
    GALLEY_TRY_ASSIGN(const SharedLibrary library, SharedLibrary::open("libshaderc.so.1"));
    Shaderc shaderc;
    Result<> status;
    const auto load = [&]<class Function>(Function*& function, const char* name) {
        if (status) status = library.find<Function>(name).transform([&](Function* found) { function = found; });
    };
#define GALLEY_LOAD(name) load(shaderc.name, "shaderc_" #name);
    GALLEY_SHADERC_FUNCTIONS(GALLEY_LOAD)
#undef GALLEY_LOAD
    return status.transform([&] { return shaderc; });
}

std::filesystem::file_time_type modified_time(const std::filesystem::path& path) {
    std::error_code missing;
    return std::filesystem::last_write_time(path, missing);
}

/// Reads each file once: a second request gets no text.
class Includer {
public:
    explicit Includer(std::vector<SourceFile>& sources) : sources_(sources) {}

    Result<std::string> read(const std::filesystem::path& path) {
        if (std::ranges::contains(sources_, path, &SourceFile::path)) return "";
        sources_.push_back({.path = path, .modified = modified_time(path)});
        GALLEY_TRY_ASSIGN(const SharedBytes bytes, read_file(path));
        return std::string(as_text(bytes));
    }

    static shaderc_include_result* resolve(void* self, const char* name, int /*type*/, const char* from,
                                           std::size_t /*depth*/) {
        Includer& includer = *static_cast<Includer*>(self);
        const std::filesystem::path path = (std::filesystem::path(from).parent_path() / name).lexically_normal();
        const Result<std::string> text = includer.read(path);
        // shaderc takes an empty name for a failure, and the content for its message.
        Answer& answer = includer.answers_.emplace_back(text ? path.string() : "", text ? *text : text.error().message);
        answer.result = {.source_name = answer.name.data(),
                         .source_name_length = answer.name.size(),
                         .content = answer.content.data(),
                         .content_length = answer.content.size()};
        return &answer.result;
    }

private:
    struct Answer {
        std::string name;
        std::string content;
        shaderc_include_result result{};
    };

    std::vector<SourceFile>& sources_;
    std::list<Answer> answers_;
};

shaderc_shader_kind stage_of(const std::filesystem::path& file) {
    if (file.extension() == ".vert") return shaderc_vertex_shader;
    return file.extension() == ".frag" ? shaderc_fragment_shader : shaderc_compute_shader;
}

template <class T>
auto owned(T* object, void (*release)(T*)) {
    return std::unique_ptr<T, void (*)(T*)>(object, release);
}

}  // namespace

bool SourceFile::changed() const {
    return modified_time(path) != modified;
}

Result<std::vector<std::uint32_t>> compile_shader(const std::filesystem::path& file, std::vector<SourceFile>& sources) {
    sources.clear();
    Includer includer(sources);
    GALLEY_TRY_ASSIGN(const std::string text, includer.read(file));
    GALLEY_TRY_ASSIGN(const Shaderc shaderc, open_shaderc());

    const auto compiler = owned(shaderc.compiler_initialize(), shaderc.compiler_release);
    const auto options = owned(shaderc.compile_options_initialize(), shaderc.compile_options_release);
    shaderc.compile_options_set_target_env(options.get(), shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_3);
    shaderc.compile_options_set_include_callbacks(
        options.get(), Includer::resolve, [](void*, shaderc_include_result*) {}, &includer);
    const auto result = owned(shaderc.compile_into_spv(compiler.get(), text.data(), text.size(), stage_of(file),
                                                       file.c_str(), "main", options.get()),
                              shaderc.result_release);
    if (shaderc.result_get_compilation_status(result.get()) != shaderc_compilation_status_success) {
        return fail(codes::shader, "{}", shaderc.result_get_error_message(result.get()));
    }
    std::vector<std::uint32_t> spirv(shaderc.result_get_length(result.get()) / sizeof(std::uint32_t));
    std::memcpy(spirv.data(), shaderc.result_get_bytes(result.get()), spirv.size() * sizeof(std::uint32_t));
    return spirv;
}

}  // namespace galley::gpu
