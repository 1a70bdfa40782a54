// The materials and textures of a LUSCN file, made from a source model's as objects ask for them.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "luscn/records.hpp"
#include "texels.hpp"

namespace galley::interchange::luscn {

/// What `read` kept in an object's `extras`.
struct Kept {
    explicit Kept(const std::string& extras);

    std::uint64_t id = 0;
    std::uint64_t emitter_group = 0;
    std::uint32_t identity = 0;
    bool emits_both_sides = false;
    std::optional<float> lumens;
    std::optional<float> intensity_when_on;
    std::optional<float> focus_m;
    /// Whether there is anything else.
    bool foreign = false;
};

/// Gives each record whose `id` is zero the least that no other has. With `unique`, a repeated id counts as zero.
template <class Record>
void fill_ids(std::vector<Record>& records, std::uint64_t Record::* id, bool unique, auto needs_one) {
    std::set<std::uint64_t> taken = {0};
    for (Record& record : records) {
        if (!taken.insert(record.*id).second && unique) record.*id = 0;
    }
    std::uint64_t next = 0;
    for (Record& record : records) {
        if (record.*id != 0 || !needs_one(record)) continue;
        while (taken.contains(++next)) {
        }
        record.*id = next;
    }
}

/// Halves an image until it has at most `most_texels`, and no side over the format's limit.
template <class Image>
void shrink_to_fit(Image& image, std::size_t most_texels, Place place, Ledger& ledger, auto... how) {
    const auto fits = [&] {
        return std::max(image.width, image.height) <= most_texture_side && image.rgba.size() / 4 <= most_texels;
    };
    if (fits()) return;
    while (!fits()) {
        const std::uint32_t width = (image.width + 1) / 2;
        const std::uint32_t height = (image.height + 1) / 2;
        image = resized(std::move(image), width, height, how...);
    }
    ledger.warn(codes::model_approximated, place, "shrunk to {}x{}, to fit in LUSCN", image.width, image.height);
}

/// LUSCN has one UV set, wrap mode and no transform, so all of a material's maps lie as its first does.
[[nodiscard]] MapSampling leading_sampling(const SourceMaterial& material);

class MaterialWriter {
public:
    MaterialWriter(const SourceModel& model, Ledger& ledger) : model_(model), ledger_(ledger) {}

    /// The index in the file of one of the model's materials, or of the default for `no_index`.
    [[nodiscard]] std::uint32_t index_of(std::uint32_t material);

    std::vector<MaterialRecord> records;
    std::vector<ktx::Image> textures;

private:
    [[nodiscard]] MaterialRecord convert(const SourceMaterial& material);
    void convert_maps(const SourceMaterial& material, MaterialRecord& record, Place place);
    [[nodiscard]] ktx::Image load(std::uint32_t image, ktx::Transfer transfer);
    [[nodiscard]] std::uint32_t color_texture(std::uint32_t image);
    [[nodiscard]] std::uint32_t surface_texture(std::uint32_t normals, std::uint32_t packed);

    const SourceModel& model_;
    Ledger& ledger_;
    std::map<std::uint32_t, std::uint32_t> materials_;
    std::map<std::uint32_t, std::uint32_t> colors_;
    std::map<std::array<std::uint32_t, 2>, std::uint32_t> surfaces_;
};

}  // namespace galley::interchange::luscn
