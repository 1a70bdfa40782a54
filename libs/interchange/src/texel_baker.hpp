// Makes new images from a model's own, for materials whose maps are not laid out as glTF's are.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "import_context.hpp"
#include "texels.hpp"

namespace galley::interchange {

class TexelBaker {
public:
    /// Replaces the texels of two images of one size. An image left with no texels is not kept.
    using Recipe = std::function<void(ktx::Image& first, ktx::Image& second)>;
    using Maps = std::array<std::optional<SourceMap>, 2>;

    TexelBaker(SourceModel& model, ImportContext& context) : model_(model), context_(context) {}

    /// No texels after a failure.
    [[nodiscard]] ktx::Image decode(std::uint32_t image, Place place);

    /// Runs `recipe` on the images of one or two maps, at the larger one's size, and embeds the results. A missing map
    /// is white; the second is dropped, with a warning, unless it lies on the surface as the first does. Each result is
    /// named `names[i]` after its source. Equal `key`s promise equal recipes, which then run once for the same images.
    [[nodiscard]] Maps bake(Maps maps, const std::array<std::string_view, 2>& names, const std::string& key,
                            const Recipe& recipe, Place place);

private:
    using Images = std::array<std::uint32_t, 2>;

    [[nodiscard]] Images run(const Images& sources, const std::array<std::string_view, 2>& names, const Recipe& recipe,
                             Place place);

    SourceModel& model_;
    ImportContext& context_;
    std::map<std::pair<Images, std::string>, Images> baked_;
};

}  // namespace galley::interchange
