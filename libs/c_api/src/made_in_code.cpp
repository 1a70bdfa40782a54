// Adding and replacing assets, as galley.h shows it.
#include <algorithm>
#include <cstring>

#include "server.hpp"

using namespace galley;
using namespace galley::c_api;

namespace {

using runtime::AnyAsset;

Result<AnyAsset> from_cooked(const galley_server& server, galley_kind kind, galley_bytes cooked) {
    GALLEY_TRY_ASSIGN(const AssetKind known, kind_from_c(kind));
    return runtime::decode_asset(known, SharedBytes(Bytes(std::from_range, from_c(cooked))),
                                 server.uploader->texture_formats());
}

Result<AnyAsset> from_material(const galley_material_info& material) {
    GALLEY_TRY_ASSIGN(format::Material data, from_c(material));
    return runtime::Material{.data = std::move(data)};
}

Result<AnyAsset> from_rgba(const std::uint8_t* rgba, std::uint32_t width, std::uint32_t height, bool srgb) {
    constexpr std::uint32_t longest_side = 32768;
    if (std::min(width, height) == 0 || std::max(width, height) > longest_side) {
        return fail(usage_code, "a texture's sides must be from 1 to {}, not {}x{}", longest_side, width, height);
    }
    ktx::Writer writer(
        {.format = srgb ? ktx::Format::rgba8_srgb : ktx::Format::rgba8_unorm, .width = width, .height = height});
    std::memcpy(writer.image(0).data(), rgba, writer.image(0).size());
    return runtime::decode_asset(AssetKind::texture, std::move(writer).finish());
}

galley_error* add(galley_server& server, const char* name, galley_handle& out, const auto& make) noexcept {
    out = 0;
    return reporting([&]() -> Result<> {
        GALLEY_TRY_ASSIGN(AnyAsset asset, make());
        GALLEY_TRY_ASSIGN(const runtime::AnyHandle handle, server.assets.add(std::move(asset), text_or_empty(name)));
        out = server.hand_over(handle);
        return {};
    });
}

galley_error* replace(galley_server& server, galley_handle handle, const auto& make) noexcept {
    return reporting([&]() -> Result<> {
        GALLEY_TRY_ASSIGN(AnyAsset asset, make());
        return server.assets.replace(server.lock(handle), std::move(asset));
    });
}

}  // namespace

galley_error* galley_add(galley_server* server, galley_kind kind, galley_bytes cooked, const char* name,
                         galley_handle* out) noexcept {
    return add(*server, name, *out, [&] { return from_cooked(*server, kind, cooked); });
}

galley_error* galley_add_material(galley_server* server, const galley_material_info* material, const char* name,
                                  galley_handle* out) noexcept {
    return add(*server, name, *out, [&] { return from_material(*material); });
}

galley_error* galley_add_texture(galley_server* server, const uint8_t* rgba, uint32_t width, uint32_t height, bool srgb,
                                 const char* name, galley_handle* out) noexcept {
    return add(*server, name, *out, [&] { return from_rgba(rgba, width, height, srgb); });
}

galley_error* galley_replace(galley_server* server, galley_handle handle, galley_kind kind,
                             galley_bytes cooked) noexcept {
    return replace(*server, handle, [&] { return from_cooked(*server, kind, cooked); });
}

galley_error* galley_replace_material(galley_server* server, galley_handle handle,
                                      const galley_material_info* material) noexcept {
    return replace(*server, handle, [&] { return from_material(*material); });
}

galley_error* galley_replace_texture(galley_server* server, galley_handle handle, const uint8_t* rgba, uint32_t width,
                                     uint32_t height, bool srgb) noexcept {
    return replace(*server, handle, [&] { return from_rgba(rgba, width, height, srgb); });
}
