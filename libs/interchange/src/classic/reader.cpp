#include "classic/reader.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

#include "galley/core/codes.hpp"
#include "galley/core/file.hpp"
#include "galley/ktx/image.hpp"

namespace galley::interchange::classic {
namespace fs = std::filesystem;
namespace {

/// Beside the running program, where it is installed; or else where it was built; or else on PATH.
fs::path worker_program() {
    const fs::path built = GALLEY_ASSIMP_WORKER;
    std::error_code error;
    if (fs::path beside = beside_program(built.filename()); fs::exists(beside, error)) return beside;
    return fs::exists(built, error) ? built : built.filename();
}

/// The status that `waitpid` gives.
Result<int> run_program(std::vector<std::string> words, const FileDescriptor& input, const FileDescriptor& output) {
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t id = 0;
    int error = posix_spawnp(&id, arguments.front(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    while (error == 0 && ::waitpid(id, &status, 0) < 0) error = errno == EINTR ? 0 : errno;
    if (error == 0) return status;
    return fail(codes::library_missing,
                "cannot run {}, which reads FBX and OBJ ({}); put it beside this program or on PATH", words.front(),
                std::generic_category().message(error));
}

Result<> check_ending(int status, std::uint64_t seconds) {
    if (WIFEXITED(status) && WEXITSTATUS(status) == 0) return {};
    constexpr int cannot_load = 127;
    if (WIFEXITED(status) && (WEXITSTATUS(status) == cannot_load || WEXITSTATUS(status) == worker_wrong_usage)) {
        return fail(codes::library_missing, "galley-assimp cannot start: it lacks Assimp, or is of another version");
    }
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGKILL) {
        return fail(codes::cancelled, "galley-assimp was stopped by signal {}", signal);
    }
    if (signal == SIGXCPU) {
        return fail(codes::model_too_large,
                    "Assimp had not read it after {} s; if the file is sound, raise assimp_seconds under [limits] in "
                    "galley.toml",
                    seconds);
    }
    return fail(codes::model_malformed, "it is damaged in a way that crashes Assimp; export it again");
}

Result<WorkerReply> ask_worker(std::span<const std::byte> file, Format format, const ImportLimits& limits) {
    // Files in memory, unlike pipes, need nobody to keep reading them.
    const FileDescriptor input(::memfd_create("model", MFD_CLOEXEC));
    const FileDescriptor output(::memfd_create("reply", MFD_CLOEXEC));
    if (!input || !output) return write_failure("a file in memory", errno);
    GALLEY_TRY(write_all(input, file, "a file in memory"));

    constexpr std::size_t bytes_per_allowance = 16 << 20;
    const std::uint64_t seconds =
        std::min<std::uint64_t>(limits.assimp_seconds, 1 << 24) * (1 + file.size() / bytes_per_allowance);
    GALLEY_TRY_ASSIGN(const int status,
                      run_program({worker_program(), worker_protocol(), format == Format::fbx ? "fbx" : "obj",
                                   std::to_string(limits.model_bytes), std::to_string(limits.model_expansion),
                                   std::to_string(limits.model_objects), std::to_string(seconds)},
                                  input, output));
    GALLEY_TRY(check_ending(status, seconds));
    GALLEY_TRY_ASSIGN(const SharedBytes bytes, map_file(formatted("/proc/self/fd/{}", output.get())));
    std::optional<WorkerReply> reply = unpack(bytes);
    if (!reply) return fail(codes::model_malformed, "galley-assimp's reply was cut short");
    return *std::move(reply);
}

/// Both formats hold vertex colours as a screen shows them.
void make_colors_linear(SourceModel& model) {
    for (SourceMesh& mesh : model.meshes) {
        for (SourcePrimitive& part : mesh.primitives) {
            for (glm::vec4& color : part.geometry.colors) {
                for (int i = 0; i < 3; ++i) color[i] = ktx::srgb_to_linear(color[i]);
            }
        }
    }
}

}  // namespace

std::optional<std::string> find_file(std::string_view path, Place place, ImportContext& context) {
    std::optional<Error> refusal;
    if (!is_absolute(path)) {
        Result<std::string> located = context.locate(place, path);
        if (located) return *std::move(located);
        if (located.error().code != codes::file_not_found) refusal = located.error();
    }
    const std::string_view name = path.substr(path.find_last_of("/\\") + 1);
    if (!name.empty() && name != path) {
        if (Result<std::string> beside = context.locate(place, name)) {
            context.warn(codes::source_respelled, place, "the file beside the model was used for {}", path);
            return *std::move(beside);
        }
    }
    if (refusal) context.fail(place, *refusal);
    return std::nullopt;
}

SourceModel read(const SharedBytes& file, Format format, ImportContext& context) {
    const std::string nowhere;
    const std::string_view text = context.take(nowhere, without_byte_order_mark(as_text(file)));
    const std::string tidy = format == Format::obj ? tidy_obj(text, context) : std::string();
    if (context.failed()) return {};
    const std::string_view given = format == Format::obj ? tidy : text;
    WorkerReply reply = context.take(nowhere, ask_worker(as_bytes(given), format, context.limits()));
    context.adopt(nowhere, std::move(reply.diagnostics));
    if (reply.error) context.fail(nowhere, *reply.error);
    if (context.failed()) return {};

    if (format == Format::obj) read_material_libraries(text, reply.materials, context);
    convert_materials(reply.materials, reply.model, context);
    make_colors_linear(reply.model);
    return std::move(reply.model);
}

}  // namespace galley::interchange::classic
