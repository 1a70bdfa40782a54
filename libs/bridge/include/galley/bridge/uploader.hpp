// Puts what an asset server loads into a renderer's world.
#pragma once

#include "galley/render/world.hpp"
#include "galley/runtime/uploader.hpp"

namespace galley::bridge {

/// Each resource is the bits of a render handle. The world must outlive this, and this the server.
class WorldUploader final : public runtime::Uploader {
public:
    explicit WorldUploader(render::World& world) : world_(world) {}

    /// A gpu::Device always has BC, and enables no other compression.
    [[nodiscard]] ktx::GpuFormats texture_formats() const override { return {.bc7 = true, .bc5 = true, .bc4 = true}; }

    [[nodiscard]] Result<runtime::Resource> upload_texture(const ktx::Texture& texture,
                                                           std::string_view /*name*/) override {
        return world_.add(texture).transform(&bits_of<render::TextureHandle>);
    }

    [[nodiscard]] Result<runtime::Resource> upload_mesh(const format::Mesh& mesh, std::string_view /*name*/) override {
        return world_.add(mesh).transform(&bits_of<render::MeshHandle>);
    }

    [[nodiscard]] Result<runtime::Resource> upload_material(const BasicMaterial<runtime::Resource>& material,
                                                            std::string_view /*name*/) override {
        const auto handle_of = [](MapSlot, runtime::Resource texture) { return render::TextureHandle{texture}; };
        return world_.add(material.with_textures(handle_of)).transform(&bits_of<render::MaterialHandle>);
    }

    void free(AssetKind kind, runtime::Resource resource) noexcept override {
        if (kind == AssetKind::texture) world_.remove(render::TextureHandle{resource});
        if (kind == AssetKind::mesh) world_.remove(render::MeshHandle{resource});
        if (kind == AssetKind::material) world_.remove(render::MaterialHandle{resource});
    }

private:
    template <class Handle>
    static runtime::Resource bits_of(Handle handle) {
        return handle.bits;
    }

    render::World& world_;
};

}  // namespace galley::bridge
