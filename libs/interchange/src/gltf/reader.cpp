#include "gltf/reader.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "galley/interchange/glb.hpp"

namespace galley::interchange::gltf {
namespace {

constexpr auto known_extensions = std::to_array<std::string_view>({
    "EXT_mesh_gpu_instancing",    "EXT_meshopt_compression",   "EXT_texture_webp",
    "KHR_draco_mesh_compression", "KHR_lights_punctual",       "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",    "KHR_materials_dispersion",  "KHR_materials_emissive_strength",
    "KHR_materials_ior",          "KHR_materials_iridescence", "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",        "KHR_materials_specular",    "KHR_materials_transmission",
    "KHR_materials_unlit",        "KHR_materials_variants",    "KHR_materials_volume",
    "KHR_mesh_quantization",      "KHR_meshopt_compression",   "KHR_texture_basisu",
    "KHR_texture_transform",
});

constexpr std::string_view version_1_message = "it is glTF 1.0; export it again as glTF 2.0";

constexpr std::size_t header_size = 12;
constexpr std::size_t chunk_header_size = 8;

struct Chunks {
    std::string_view json;
    std::optional<SharedBytes> binary{};
};

std::uint32_t word_at(const SharedBytes& file, std::size_t offset) {
    std::uint32_t word = 0;
    std::memcpy(&word, file.data() + offset, sizeof word);
    return word;
}

Result<Chunks> split_glb(const SharedBytes& file) {
    if (file.size() < header_size) return fail(codes::model_malformed, "it is cut short inside its GLB header");
    const std::uint32_t version = word_at(file, 4);
    if (version == 1) return fail(codes::model_unsupported, version_1_message);
    if (version != 2) return fail(codes::model_unsupported, "it is GLB version {}, and Galley reads 2", version);
    const std::size_t length = word_at(file, 8);
    if (length > file.size()) {
        return fail(codes::model_malformed, "it is cut short: {} bytes of {}", file.size(), length);
    }

    Chunks chunks;
    for (std::size_t at = header_size; at + chunk_header_size <= length;) {
        const std::size_t size = word_at(file, at);
        const std::string_view type = as_text(file).substr(at + 4, 4);
        const bool first = at == header_size;
        at += chunk_header_size;
        if (size > length - at) return fail(codes::model_malformed, "it is cut short inside a GLB chunk");
        const bool binary = type == std::string_view("BIN\0", 4);
        if (first != (type == "JSON") || (binary && chunks.binary)) {
            return fail(codes::model_malformed, "a GLB file has one JSON chunk, then at most one binary chunk");
        }
        if (first) chunks.json = as_text(file).substr(at, size);
        if (binary) chunks.binary = file.slice(at, size);
        at += size;
    }
    if (chunks.json.empty()) return fail(codes::model_malformed, "it has no JSON chunk");
    return chunks;
}

Result<std::string_view> trimmed_json(std::string_view json) {
    GALLEY_TRY_ASSIGN(json, without_byte_order_mark(json));
    // Some exporters pad the chunk with zeros, not spaces.
    json = json.substr(0, json.find_last_not_of('\0') + 1);
    if (const std::size_t start = json.find_first_not_of(" \t\r\n");
        start == std::string_view::npos || json[start] != '{') {
        return fail(codes::model_malformed, "it is not glTF: it starts with neither a GLB header nor a JSON object");
    }
    return json;
}

Result<Chunks> split(const SharedBytes& file) {
    Chunks chunks{.json = as_text(file)};
    if (chunks.json.starts_with("glTF")) {
        GALLEY_TRY_ASSIGN(chunks, split_glb(file));
    }
    GALLEY_TRY_ASSIGN(chunks.json, trimmed_json(chunks.json));
    return chunks;
}

/// Major and minor.
std::array<unsigned, 2> read_version(const Json& json, ImportContext& context) {
    const std::string_view text = json.text("2.0");
    const char* const end = std::to_address(text.end());
    std::array<unsigned, 2> version{};
    const auto major = std::from_chars(std::to_address(text.begin()), end, version[0]);
    const bool whole =
        major.ec == std::errc() &&
        (major.ptr == end || (*major.ptr == '.' && std::from_chars(major.ptr + 1, end, version[1]).ec == std::errc()));
    if (!whole) context.malformed(json, "\"{}\" is not a version", text);
    return version;
}

void check_version(const Json& root, ImportContext& context) {
    const Json version = root["asset"]["version"];
    // Version 1 has objects for lists, and need not say which version it is.
    if (root["meshes"].is_object() || read_version(version, context)[0] == 1) {
        context.fail(codes::model_unsupported, root, version_1_message);
    }
    if (read_version(version.required(), context)[0] != 2) {
        context.fail(codes::model_unsupported, version, "it is glTF {}, and Galley reads 2.0", version.text());
    }
    if (const Json least = root["asset"]["minVersion"]; read_version(least, context) > std::array{2U, 0U}) {
        context.fail(codes::model_unsupported, least, "it needs glTF {}, and Galley reads 2.0", least.text());
    }
}

void check_extensions(const Json& root, ImportContext& context) {
    for (const Json& name : root["extensionsRequired"].items()) {
        if (std::ranges::contains(known_extensions, name.text())) continue;
        context.fail(codes::model_unsupported, name,
                     "it requires the extension {}, which Galley does not read; export it without that", name.text());
    }
    for (const Json& name : root["extensionsUsed"].items()) {
        if (std::ranges::contains(known_extensions, name.text())) continue;
        context.warn(codes::model_dropped, name, "the extension {} was ignored: Galley does not read it", name.text());
    }
}

}  // namespace

void Reader::drop_extras(const Json& object) {
    if (const Json extras = object["extras"]) {
        context.note(codes::model_dropped, extras,
                     "extras are kept on nodes, meshes, materials, clips and scenes only");
    }
}

SourceModel read(const SharedBytes& file, ImportContext& context) {
    const Chunks chunks = context.take(std::string(), split(file));
    if (context.failed()) return {};
    const JsonDocument document(chunks.json, context);
    check_version(document.root(), context);
    check_extensions(document.root(), context);

    Reader reader(document.root(), chunks.binary, context);
    reader.model.extras = reader.root.extras();
    for (const auto stage : {read_materials, check_claims, read_meshes, read_nodes, read_clips}) {
        if (!context.failed()) stage(reader);
    }
    return std::move(reader.model);
}

}  // namespace galley::interchange::gltf

namespace galley::interchange {

std::vector<FileRange> find_glb_images(const std::function<SharedBytes(FileRange)>& read) {
    using namespace gltf;
    constexpr std::size_t json_start = header_size + chunk_header_size;
    const SharedBytes header = read({.size = json_start});
    if (header.size() < json_start || !as_text(header).starts_with("glTF")) return {};
    const SharedBytes chunk = read({.offset = json_start, .size = word_at(header, header_size)});
    ImportContext context(chunk.size(), {});
    const JsonDocument document(trimmed_json(as_text(chunk)).value_or("{}"), context);

    std::vector<FileRange> ranges;
    const std::vector<Json> views = document.root()["bufferViews"].items();
    for (const Json& image : document.root()["images"].items()) {
        const std::uint32_t view = image["bufferView"].index(views.size());
        if (view == no_index || views[view]["buffer"].whole() != 0) continue;
        ranges.push_back({.offset = json_start + chunk.size() + chunk_header_size + views[view]["byteOffset"].whole(),
                          .size = views[view]["byteLength"].whole()});
    }
    return ranges;
}

}  // namespace galley::interchange
