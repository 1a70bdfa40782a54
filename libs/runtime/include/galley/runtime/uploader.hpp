// How loaded assets reach an engine.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "galley/core/error.hpp"
#include "galley/runtime/assets.hpp"

namespace galley::runtime {

/// The server uploads and frees only from `update`, `wait` and `shutdown`, on their caller's thread and with no lock
/// held: it may load and release, but not update or wait. An error fails that load; in a reload the last good version
/// stays. Override what the engine has a use for: the rest succeed with resource zero.
///
/// The bytes that a texture, mesh or shader points into stay valid until its resource is freed. `name` is for messages
/// and debug labels. Textures or meshes with equal bytes are uploaded once, under the name of one of them.
class Uploader {
public:
    Uploader() = default;
    Uploader(const Uploader&) = delete;
    Uploader& operator=(const Uploader&) = delete;
    virtual ~Uploader() = default;

    /// What Basis textures may be transcoded to; with none they become RGBA8. Asked once, by Server::open.
    [[nodiscard]] virtual ktx::GpuFormats texture_formats() const { return {}; }

    [[nodiscard]] virtual Result<Resource> upload_texture(const ktx::Texture& texture, std::string_view name);

    [[nodiscard]] virtual Result<Resource> upload_mesh(const format::Mesh& mesh, std::string_view name);

    /// Each map has the resource of its texture, which outlives the material's. When a texture is reloaded, the
    /// material is uploaded again and the old one freed.
    [[nodiscard]] virtual Result<Resource> upload_material(const BasicMaterial<Resource>& material,
                                                           std::string_view name);

    /// The extension of `name` gives the language and stage.
    [[nodiscard]] virtual Result<Resource> upload_shader(std::span<const std::byte> shader, std::string_view name);

    /// Once for each successful upload, and after subscribers have heard of whatever replaces it. Frames in flight are
    /// the engine's to wait for.
    virtual void free(AssetKind kind, Resource resource) noexcept;
};

}  // namespace galley::runtime
