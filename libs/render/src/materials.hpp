// A world's textures and materials.
#pragma once

#include "galley/gpu/image.hpp"
#include "tables.hpp"

namespace galley::render {

/// What decides which passes and pipelines draw a material.
struct MaterialClass {
    AlphaMode alpha = AlphaMode::opaque;
    bool double_sided = false;
    bool transmissive = false;
    /// It needs glsl::variant_layered.
    bool layered = false;

    [[nodiscard]] bool sorted() const { return alpha == AlphaMode::blend || transmissive; }
    friend bool operator==(const MaterialClass&, const MaterialClass&) = default;
};

class Materials {
public:
    explicit Materials(gpu::Device& device) : device_(device) {}

    /// Call once, first.
    [[nodiscard]] Result<> add_placeholders();

    [[nodiscard]] Result<TextureHandle> add(const TextureData& texture);
    [[nodiscard]] Result<> replace(TextureHandle handle, const TextureData& texture);
    void remove(TextureHandle handle);
    /// Null if the handle is stale.
    [[nodiscard]] const gpu::Image* image(TextureHandle handle) const { return textures_.find(handle); }

    [[nodiscard]] Result<MaterialHandle> add(const Material& material);
    [[nodiscard]] Result<> replace(MaterialHandle handle, const Material& material);
    void remove(MaterialHandle handle);

    /// Counts the instances that name a material, so that a change to an unused one costs nothing.
    void count_user(MaterialHandle handle, int change);
    /// Whether a material in use has gone, or changed its class, since the last call.
    [[nodiscard]] bool take_changed() { return std::exchange(changed_, false); }
    /// Brings the table up to date with textures that were replaced or removed.
    void follow_textures();
    [[nodiscard]] std::uint32_t with_stale_textures() const { return with_stale_textures_; }

    static constexpr std::uint32_t default_row = 0;
    static constexpr std::uint32_t placeholder = 1;
    [[nodiscard]] std::uint32_t row_of(MaterialHandle handle) const;
    [[nodiscard]] MaterialClass class_of(std::uint32_t row) const { return materials_[row].kind; }

    Table<glsl::Material> table;

private:
    struct Stored {
        std::array<TextureHandle, map_slot_count> textures{};
        /// A bit for each slot that has a map.
        std::uint32_t maps = 0;
        MaterialClass kind{};
        bool has_stale_texture = false;
        int users = 0;
    };

    void store(std::uint32_t row, const Material& material, const glsl::Material& encoded);
    void bind_textures(std::uint32_t row);

    gpu::Device& device_;
    SlotMap<TextureHandle, gpu::Image> textures_;
    SlotMap<MaterialHandle, Stored> materials_;
    gpu::Image checker_;
    std::uint32_t with_stale_textures_ = 0;
    bool textures_changed_ = false;
    bool changed_ = false;
};

}  // namespace galley::render
