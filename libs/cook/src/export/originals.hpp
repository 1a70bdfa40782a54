// Finds the source files that cooked assets were made from, by what the cook wrote down.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <unordered_map>

#include "galley/cook/preview.hpp"
#include "galley/interchange/deferred.hpp"
#include "state.hpp"

namespace galley::cook {

/// As OriginalImage, but not held in memory if it lies in a file as it is. Reading fails if that has changed since.
struct Original {
    interchange::DeferredFile file{};
    Hash hash{};
    std::uint8_t channel = 0;
};

class Originals {
public:
    /// A pack, or a cooked folder with no records, has no originals.
    explicit Originals(const std::filesystem::path& cooked);
    Originals(const Originals&) = delete;
    Originals& operator=(const Originals&) = delete;

    /// The file of a whole source, such as a model; empty if that is not known.
    [[nodiscard]] std::filesystem::path file_of(AssetId source) const;

    /// Looks on all threads. An error's message is a clause that says why that image is not at hand.
    [[nodiscard]] std::vector<Result<Original>> images_of(std::span<const format::ManifestEntry> textures) const;

private:
    struct Origin {
        const SourceRecord* source = nullptr;
        const Part* part = nullptr;
        const Product* product = nullptr;
        /// Of the image, or of the model that embeds it.
        const std::string* path = nullptr;
    };
    using Images = std::map<Hash, interchange::DeferredFile>;

    /// Null if there is no record.
    [[nodiscard]] const Origin* origin_of(const format::ManifestEntry& texture) const;
    /// The images in the file that these origins share.
    [[nodiscard]] Images search(std::span<const Origin* const> wanted) const;
    void add_imported_images(const Origin& model, Images& images) const;

    State state_;
    std::unordered_map<AssetId, Origin> textures_;
    std::unordered_map<AssetId, std::string> source_paths_;
};

}  // namespace galley::cook
