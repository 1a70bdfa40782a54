// galley-assimp PROTOCOL fbx|obj MODEL_BYTES MODEL_EXPANSION MODEL_OBJECTS SECONDS < model > reply
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>
#include <assimp/DefaultLogger.hpp>
#include <assimp/IOSystem.hpp>
#include <assimp/Importer.hpp>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>

#include "converter.hpp"
#include "galley/core/file.hpp"

namespace galley::interchange::classic {
namespace {

class NoFiles final : public Assimp::IOSystem {
public:
    bool Exists(const char* /*name*/) const override { return false; }
    [[nodiscard]] char getOsSeparator() const override { return '/'; }
    Assimp::IOStream* Open(const char* /*name*/, const char* /*mode*/) override { return nullptr; }
    void Close(Assimp::IOStream* /*file*/) override {}
};

/// Assimp says only in its log what it skips.
class Log final : public Assimp::Logger {
public:
    explicit Log(ImportContext& context) : context_(context) {}

    bool attachStream(Assimp::LogStream* /*stream*/, unsigned /*severity*/) override { return false; }
    bool detachStream(Assimp::LogStream* /*stream*/, unsigned /*severity*/) override { return false; }

protected:
    void OnDebug(const char* /*message*/) override {}
    void OnVerboseDebug(const char* /*message*/) override {}
    void OnInfo(const char* /*message*/) override {}
    void OnError(const char* message) override { OnWarn(message); }
    void OnWarn(const char* message) override {
        // These lose nothing, or are about what is read elsewhere: material libraries and smoothing groups.
        constexpr auto harmless = std::to_array<std::string_view>({
            "material file",
            "failed to locate material",
            "no material assigned to mesh",
            "newer format version",
            "shading mode not recognized",
            "No object detected to attach",
            "Normal vectors are undefined",
        });
        const std::string_view text = message;
        if (std::ranges::any_of(harmless, [&](std::string_view part) { return text.contains(part); })) return;
        context_.warn(codes::model_dropped, std::string(), "Assimp: {}", utf8_name(text));
    }

private:
    ImportContext& context_;
};

void set_limit(int resource, std::uint64_t value, std::uint64_t grace = 0) {
    const rlimit limit{.rlim_cur = value, .rlim_max = value + grace};
    ::setrlimit(resource, &limit);
}

/// Assimp's parse tree takes several times what the model will.
void limit_memory([[maybe_unused]] const ImportLimits& limits, [[maybe_unused]] std::size_t file_size) {
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // they map terabytes
    const double model_bytes = std::min(static_cast<double>(limits.model_bytes),
                                        static_cast<double>(limits.model_expansion) * static_cast<double>(file_size));
    set_limit(RLIMIT_DATA, static_cast<std::uint64_t>(std::min(4 * model_bytes, 0x1p60)) + (512 << 20));
#endif
}

Error out_of_memory() {
    return fail(codes::model_too_large,
                "Assimp ran out of memory; if the file is sound, raise model_bytes and model_expansion under [limits] "
                "in galley.toml")
        .error();
}

/// Whether an OBJ file has no normals, and says with smoothing groups that it is not meant to be faceted.
bool needs_smoothing(std::string_view obj_text) {
    if (obj_text.contains("\nvn ")) return false;
    for (std::size_t at = obj_text.find("\ns "); at != std::string_view::npos; at = obj_text.find("\ns ", at + 1)) {
        const std::string_view group = obj_text.substr(at + 3);
        if (!group.starts_with('0') && !group.starts_with("off")) return true;
    }
    return false;
}

Result<const aiScene*> parse(Assimp::Importer& importer, const SharedBytes& file, Format format,
                             ImportContext& context) {
    Assimp::DefaultLogger::set(new Log(context));
    importer.SetIOHandler(new NoFiles());
    importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_IGNORE_UP_DIRECTION, true);
    // Embedded textures are then "*index", where names could be ambiguous.
    importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_EMBEDDED_TEXTURES_LEGACY_NAMING, true);
    unsigned steps = aiProcess_Triangulate;
    if (format == Format::obj && needs_smoothing(as_text(file))) {
        steps |= aiProcess_GenSmoothNormals;
        importer.SetPropertyFloat(AI_CONFIG_PP_GSN_MAX_SMOOTHING_ANGLE, 60);
        context.warn(codes::model_approximated, std::string(),
                     "edges under 60 degrees were smoothed, in place of its smoothing groups; export it with normals");
    }
    const aiScene* const scene =
        importer.ReadFileFromMemory(file.data(), file.size(), steps, format == Format::fbx ? "fbx" : "obj");
    Assimp::DefaultLogger::kill();
    if (scene && scene->mRootNode) return scene;
    const std::string_view cause = importer.GetErrorString();
    if (cause.contains("bad_alloc")) return std::unexpected(out_of_memory());
    if (cause.contains("old format version")) {
        return fail(codes::model_unsupported, "it is in an FBX version before 2011; export it again in a newer one");
    }
    return fail(codes::model_malformed, "Assimp cannot read it as {}: {}", format == Format::fbx ? "FBX" : "OBJ",
                utf8_name(cause));
}

WorkerReply convert(const SharedBytes& file, Format format, ImportContext& context) {
    limit_memory(context.limits(), file.size());
    std::optional<FbxFile> fbx;
    if (format == Format::fbx) fbx.emplace(as_text(file));
    Assimp::Importer importer;
    const bool has_takes = fbx && !fbx->stacks().empty();
    const Result<const aiScene*> scene =
        parse(importer, has_takes ? SharedBytes(fbx->without_takes()) : file, format, context);
    if (!scene) return {.error = scene.error()};

    Converter converter{.scene = **scene, .format = format, .context = context, .fbx = fbx ? &*fbx : nullptr};
    convert_nodes(converter);
    WorkerReply reply{.materials = convert_materials(converter)};
    for (const auto stage : {convert_meshes, convert_clips, convert_lights_and_cameras}) {
        if (!context.failed()) stage(converter);
    }
    if (!context.failed()) merge_pivot_nodes(converter.model);
    reply.model = std::move(converter.model);
    reply.diagnostics = context.diagnostics();
    return reply;
}

Bytes answer(const SharedBytes& file, Format format, const ImportLimits& limits) try {
    ImportContext context(file.size(), limits);
    WorkerReply reply = convert(file, format, context);
    if (const Result<> status = context.status(); !status) reply = {.error = status.error()};
    return pack(reply);
} catch (const std::bad_alloc&) {
    WorkerReply reply{.error = out_of_memory()};
    return pack(reply);
}

int run(const std::vector<std::string>& words) {
    const Result<SharedBytes> file = map_file("/proc/self/fd/0");
    if (!file || words.size() != 7 || words[1] != worker_protocol()) {
        std::fputs("galley-assimp reads FBX and OBJ files for Galley, which runs it when it needs to.\n", stderr);
        return worker_wrong_usage;
    }
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    set_limit(RLIMIT_CORE, 0);
    set_limit(RLIMIT_CPU, std::stoull(words[6]), 1);
    const ImportLimits limits{.model_bytes = std::stoull(words[3]),
                              .model_expansion = std::stoull(words[4]),
                              .model_objects = std::stoull(words[5])};
    const Bytes reply = answer(*file, words[2] == "fbx" ? Format::fbx : Format::obj, limits);
    return write_all(FileDescriptor(STDOUT_FILENO), reply, "the reply") ? 0 : 1;
}

}  // namespace
}  // namespace galley::interchange::classic

int main(int count, char** words) try {
    return galley::interchange::classic::run({words, words + count});
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
