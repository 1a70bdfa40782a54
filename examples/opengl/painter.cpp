#include "painter.hpp"

#include <array>
#include <cstdio>
#include <string>

using namespace galley;

namespace {

// The shader reads the cooked streams as they are. galley/format/mesh.hpp has the formula for each encoding.
constexpr const char* vertex_shader = R"(#version 450
layout(binding = 0, std430) readonly buffer Mesh { uint words[]; };
layout(binding = 1, std430) readonly buffer Matrices { mat4 matrices[]; };
layout(binding = 2, std430) readonly buffer Weights { float weights[]; };

const uint absent = 0, float32 = 1, grid21 = 2, grid16 = 3;
struct Stream { uint encoding, components, first_word, stride_words; vec4 origin; float step; };
uniform Stream positions, normals, uvs, colors, influences, morph_starts, morph_targets, morph_positions;
uniform mat4 clip_from_world;
out vec3 normal;
out vec2 uv;
out vec4 color;

uint word(Stream s, uint element, uint index) { return words[s.first_word + element * s.stride_words + index]; }

vec4 fetch(Stream s, uint element, vec4 if_absent) {
    if (s.encoding == absent) return if_absent;
    uvec4 w = uvec4(0);
    for (uint i = 0; i < s.stride_words; ++i) w[i] = word(s, element, i);
    uvec4 v = uvec4(w.x & 0xffffu, w.x >> 16, w.y & 0xffffu, w.y >> 16);
    if (s.encoding == float32) return uintBitsToFloat(w);
    if (s.encoding == grid21) return s.origin + s.step * vec4(v.xyz | ((v.www >> uvec3(0, 5, 10)) & 31u) << 16, 0);
    if (s.encoding == grid16) return s.origin + s.step * vec4(v);
    vec2 e = unpackSnorm2x16(w.x);
    float z = 1.0 - abs(e.x) - abs(e.y);
    return vec4(e - sign(e) * max(-z, 0.0), z, 0);
}

void main() {
    uint vertex = gl_VertexID;
    vec3 position = fetch(positions, vertex, vec4(0)).xyz;
    if (morph_starts.encoding != absent) {
        for (uint i = word(morph_starts, vertex, 0); i < word(morph_starts, vertex + 1, 0); ++i) {
            uint target = word(morph_targets, i, 0);
            if (target < weights.length()) position += weights[target] * fetch(morph_positions, i, vec4(0)).xyz;
        }
    }
    mat4 world = influences.encoding == absent ? matrices[0] : mat4(0);
    for (uint i = 0; i < influences.components; ++i) {
        uint influence = word(influences, vertex, i);
        world += matrices[influence & 0xffffu] * (float(influence >> 16) / 32768.0);
    }
    gl_Position = clip_from_world * world * vec4(position, 1);
    normal = transpose(inverse(mat3(world))) * fetch(normals, vertex, vec4(0, 1, 0, 0)).xyz;
    uv = fetch(uvs, vertex, vec4(0)).xy;
    color = fetch(colors, vertex, vec4(1));
})";

constexpr const char* fragment_shader = R"(#version 450
layout(binding = 0) uniform sampler2D base_color_map;
uniform bool has_map;
uniform vec4 base_color;
uniform float alpha_cutoff;
in vec3 normal;
in vec2 uv;
in vec4 color;
out vec4 pixel;

void main() {
    vec4 albedo = base_color * color * (has_map ? texture(base_color_map, uv) : vec4(1));
    if (albedo.a < alpha_cutoff) discard;
    float light = 0.25 + 0.75 * max(dot(normalize(normal), normalize(vec3(0.4, 0.7, 0.6))), 0.0);
    pixel = vec4(albedo.rgb * light, 1);
})";

GLuint link_program() {
    const GLuint program = glCreateProgram();
    for (const auto& [stage, text] :
         {std::pair<GLenum, const char*>(GL_VERTEX_SHADER, vertex_shader), {GL_FRAGMENT_SHADER, fragment_shader}}) {
        const GLuint shader = glCreateShader(stage);
        glShaderSource(shader, 1, &text, nullptr);
        glCompileShader(shader);
        std::array<char, 4096> log{};
        glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
        std::fputs(log.data(), stderr);
        glAttachShader(program, shader);
        glDeleteShader(shader);
    }
    glLinkProgram(program);
    return program;
}

/// Zero if this example has no use for the format.
GLenum gl_format(ktx::Format format) {
    switch (format) {
        case ktx::Format::bc7_srgb:
            return GL_COMPRESSED_SRGB_ALPHA_BPTC_UNORM;
        case ktx::Format::bc7_unorm:
            return GL_COMPRESSED_RGBA_BPTC_UNORM;
        case ktx::Format::bc5_unorm:
            return GL_COMPRESSED_RG_RGTC2;
        case ktx::Format::bc4_unorm:
            return GL_COMPRESSED_RED_RGTC1;
        case ktx::Format::rgba8_srgb:
            return GL_SRGB8_ALPHA8;
        case ktx::Format::rgba8_unorm:
            return GL_RGBA8;
        default:
            return 0;
    }
}

GLint gl_wrap(Wrap wrap) {
    return std::array{GL_REPEAT, GL_CLAMP_TO_EDGE, GL_MIRRORED_REPEAT}[std::to_underlying(wrap)];
}

GLenum gl_mode(Topology topology) {
    return std::array<GLenum, 3>{GL_TRIANGLES, GL_LINES, GL_POINTS}[std::to_underlying(topology)];
}

void fill(GLuint buffer, GLuint binding, std::span<const std::byte> bytes) {
    glNamedBufferData(buffer, std::ssize(bytes), bytes.data(), GL_STREAM_DRAW);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, binding, buffer);
}

}  // namespace

Painter::Painter() : program_(link_program()) {
    glCreateVertexArrays(1, &vertex_array_);
    glCreateBuffers(1, &matrices_);
    glCreateBuffers(1, &morph_weights_);
}

Painter::~Painter() {
    glDeleteBuffers(1, &morph_weights_);
    glDeleteBuffers(1, &matrices_);
    glDeleteVertexArrays(1, &vertex_array_);
    glDeleteProgram(program_);
}

Result<Painter::Resource> Painter::upload_texture(const ktx::Texture& texture, std::string_view /*name*/) {
    const ktx::Layout& layout = texture.layout();
    const GLenum format = gl_format(layout.format);
    if (format == 0) return fail("example.format", "this example cannot draw {}", to_string(layout.format));
    GLuint name = 0;
    glCreateTextures(GL_TEXTURE_2D, 1, &name);
    glTextureStorage2D(name, static_cast<GLsizei>(layout.levels), format, static_cast<GLsizei>(layout.width),
                       static_cast<GLsizei>(layout.height));
    for (GLint level = 0; std::cmp_less(level, layout.levels); ++level) {
        const std::span<const std::byte> bytes = texture.image(level);
        const auto width = static_cast<GLsizei>(layout.level_width(level));
        const auto height = static_cast<GLsizei>(layout.level_height(level));
        if (ktx::is_compressed(layout.format)) {
            glCompressedTextureSubImage2D(name, level, 0, 0, width, height, format, static_cast<GLsizei>(bytes.size()),
                                          bytes.data());
        } else {
            glTextureSubImage2D(name, level, 0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, bytes.data());
        }
    }
    glTextureParameteri(name, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    return name;
}

Result<Painter::Resource> Painter::upload_mesh(const format::Mesh& mesh, std::string_view /*name*/) {
    GLuint name = 0;
    glCreateBuffers(1, &name);
    glNamedBufferData(name, std::ssize(mesh.data()), mesh.data().data(), GL_STATIC_DRAW);
    return name;
}

void Painter::free(AssetKind kind, Resource resource) noexcept {
    const auto name = static_cast<GLuint>(resource);
    if (kind == AssetKind::texture) glDeleteTextures(1, &name);
    if (kind == AssetKind::mesh) glDeleteBuffers(1, &name);
}

void Painter::begin_frame(const glm::mat4& clip_from_world, int width, int height) const {
    glViewport(0, 0, width, height);
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_FRAMEBUFFER_SRGB);
    glClearColor(0.1f, 0.12f, 0.15f, 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glUseProgram(program_);
    glBindVertexArray(vertex_array_);
    glUniformMatrix4fv(uniform("clip_from_world"), 1, GL_FALSE, &clip_from_world[0].x);
}

void Painter::draw(const runtime::ModelMesh& mesh, const Placement& placement) const {
    fill(matrices_, 1, std::as_bytes(placement.matrices));
    fill(morph_weights_, 2, std::as_bytes(placement.morph_weights));
    const auto buffer = static_cast<GLuint>(mesh.mesh->resource);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    glVertexArrayElementBuffer(vertex_array_, buffer);

    const format::Stream absent;
    for (std::size_t index = 0; index < mesh.materials().size(); ++index) {
        const format::MeshPrimitive& primitive = mesh.mesh->data.primitives()[index];
        const std::size_t uv_set = set_material(mesh.materials()[index]);
        set_stream("positions", primitive.positions);
        set_stream("normals", primitive.normals);
        set_stream("uvs", uv_set < primitive.uv_sets.size() ? primitive.uv_sets[uv_set] : absent);
        set_stream("colors", primitive.colors);
        set_stream("influences", placement.skinned ? primitive.influences : absent);
        set_stream("morph_starts", primitive.morphs.starts);
        set_stream("morph_targets", primitive.morphs.targets);
        set_stream("morph_positions", primitive.morphs.positions);

        const format::Stream& indices = primitive.indices;
        const format::MeshLevel& full = primitive.levels.front();
        const std::uintptr_t offset = indices.offset + std::uintptr_t{full.first_index} * indices.stride();
        glDrawElements(gl_mode(primitive.topology), static_cast<GLsizei>(full.index_count),
                       indices.stride() == 2 ? GL_UNSIGNED_SHORT : GL_UNSIGNED_INT,
                       reinterpret_cast<const void*>(offset));  // NOLINT(performance-no-int-to-ptr): as OpenGL wants it
    }
}

void Painter::set_stream(std::string_view name, const format::Stream& stream) const {
    const auto field = [&](std::string_view member) { return uniform(formatted("{}.{}", name, member).c_str()); };
    glUniform1ui(field("encoding"), std::to_underlying(stream.encoding));
    glUniform1ui(field("components"), stream.empty() ? 0 : stream.components);
    glUniform1ui(field("first_word"), static_cast<GLuint>(stream.offset / 4));
    glUniform1ui(field("stride_words"), stream.stride() / 4);
    glUniform4fv(field("origin"), 1, &stream.origin.x);
    glUniform1f(field("step"), stream.step);
}

/// Returns the UV set that the material reads.
std::size_t Painter::set_material(const runtime::Material* material) const {
    const MaterialParameters parameters = material ? material->data.parameters : MaterialParameters{};
    glUniform4fv(uniform("base_color"), 1, &parameters.base_color.x);
    glUniform1f(uniform("alpha_cutoff"), parameters.alpha_mode == AlphaMode::opaque ? 0 : parameters.alpha_cutoff);
    const auto map = material ? material->data.map(MapSlot::base_color) : std::nullopt;
    glUniform1i(uniform("has_map"), map ? GL_TRUE : GL_FALSE);
    if (!map) return 0;
    const auto texture = static_cast<GLuint>(material->textures[std::to_underlying(MapSlot::base_color)]->resource);
    glTextureParameteri(texture, GL_TEXTURE_WRAP_S, gl_wrap(map->sampling.sampler.wrap_s));
    glTextureParameteri(texture, GL_TEXTURE_WRAP_T, gl_wrap(map->sampling.sampler.wrap_t));
    glBindTextureUnit(0, texture);
    return map->sampling.uv_set;
}
