// Chooses the bytes of each exported image: its source, its cooked texture, or a Basis encoding of one of those.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "export/originals.hpp"
#include "galley/interchange/glb.hpp"
#include "galley/ktx/texture.hpp"
#include "galley/runtime/source.hpp"

namespace galley::cook {

class ImageList {
public:
    ImageList(const runtime::Snapshot& cooked, const Originals& originals, interchange::GlbProfile profile,
              Diagnostics& diagnostics)
        : cooked_(cooked), originals_(originals), profile_(profile), diagnostics_(diagnostics) {}

    /// Once, with every texture that will be added. It reads them on all threads, and keeps none.
    [[nodiscard]] Result<> survey(const std::set<AssetId>& textures);

    /// The same map, with an index into the list. Equal images share one.
    [[nodiscard]] Result<BasicMap<std::uint32_t>> add_map(const BasicMap<AssetId>& map, MapSlot slot,
                                                          const MaterialParameters& material);
    [[nodiscard]] std::uint32_t add_environment(AssetId texture);

    /// Does the encoding, of all images at once. The files may refer to the cooked data.
    [[nodiscard]] Result<> finish(std::vector<interchange::SourceImage>& images,
                                  std::vector<interchange::DeferredFile>& files) &&;

private:
    struct Texture {
        format::ManifestEntry entry{};
        Result<Original> original{};
        /// Only for the web profile.
        Result<ktx::Layout> layout{};
    };

    struct Image {
        /// Of the texture asset.
        std::string name{};
        interchange::DeferredFile file{};
        Hash hash{};
        MapSlot slot = MapSlot::base_color;
        /// As MapSampling::in_red, of `file`.
        bool in_red = false;
        /// Unset if `file` is exported as it is.
        std::optional<texture::TextureSettings> encoding{};
    };

    [[nodiscard]] static Result<SharedBytes> encode(const Image& image, const texture::TextureSettings& settings,
                                                    Diagnostics& diagnostics);

    [[nodiscard]] Image cooked_image(const format::ManifestEntry& texture, MapSlot slot, bool in_red) const;
    [[nodiscard]] Image best_image(const Texture& texture, MapSlot slot, bool in_red);
    [[nodiscard]] Result<Image> web_image(const Texture& texture, MapSlot slot, bool in_red,
                                          const MaterialParameters& material);
    std::uint32_t add(Image image);
    void warn_once(const format::ManifestEntry& texture, std::string_view code, const std::string& message);

    const runtime::Snapshot& cooked_;
    const Originals& originals_;
    interchange::GlbProfile profile_;
    Diagnostics& diagnostics_;
    std::map<AssetId, Texture> textures_;
    std::vector<Image> images_;
    std::map<Hash, std::uint32_t> indices_;
    std::set<std::pair<AssetId, std::string_view>> warned_;
};

}  // namespace galley::cook
