// A very small engine: base colour under one light, with skinning and morphing. It needs a current OpenGL 4.5 context.
#pragma once

#include <GLFW/glfw3.h>

#include <span>
#include <string_view>

#include "galley/runtime/uploader.hpp"

/// How one mesh stands this frame.
struct Placement {
    /// The node's own matrix, or a skinning matrix for each joint.
    std::span<const glm::mat4> matrices;
    bool skinned = false;
    std::span<const float> morph_weights;
};

/// A resource is the OpenGL name of a texture, or of the one buffer that holds a whole mesh.
class Painter final : public galley::runtime::Uploader {
public:
    using Resource = galley::runtime::Resource;

    Painter();
    Painter(const Painter&) = delete;
    Painter& operator=(const Painter&) = delete;
    ~Painter() override;

    [[nodiscard]] galley::ktx::GpuFormats texture_formats() const override {
        return {.bc7 = true, .bc5 = true, .bc4 = true};
    }
    galley::Result<Resource> upload_texture(const galley::ktx::Texture& texture, std::string_view name) override;
    galley::Result<Resource> upload_mesh(const galley::format::Mesh& mesh, std::string_view name) override;
    void free(galley::AssetKind kind, Resource resource) noexcept override;

    void begin_frame(const glm::mat4& clip_from_world, int width, int height) const;
    void draw(const galley::runtime::ModelMesh& mesh, const Placement& placement) const;

private:
    [[nodiscard]] GLint uniform(const char* name) const { return glGetUniformLocation(program_, name); }
    void set_stream(std::string_view name, const galley::format::Stream& stream) const;
    [[nodiscard]] std::size_t set_material(const galley::runtime::Material* material) const;

    GLuint program_ = 0;
    GLuint vertex_array_ = 0;
    GLuint matrices_ = 0;
    GLuint morph_weights_ = 0;
};
