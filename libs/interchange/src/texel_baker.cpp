#include "texel_baker.hpp"

#include <algorithm>
#include <filesystem>

#include "galley/interchange/image_file.hpp"

namespace galley::interchange {
namespace {

std::string stem_of(const SourceImage& image) {
    return image.name.empty() ? std::filesystem::path(image.file).stem().native() : image.name;
}

}  // namespace

ktx::Image TexelBaker::decode(std::uint32_t image, Place place) {
    if (context_.failed()) return {};
    const SourceImage& source = model_.images[image];
    const std::string label = source.embedded() ? named("embedded image", source.name) : source.file;
    const SharedBytes file =
        source.embedded() ? source.bytes : context_.take(place, within(label, context_.read(source.file)));
    if (context_.failed()) return {};
    const std::uint64_t most_bytes = context_.limits().model_bytes / 4;
    Diagnostics diagnostics;
    const ImageLimits unlimited{.image_side = no_index, .image_bytes = ~std::uint64_t{0}};
    const auto rows = context_.take(place, within(label, open_image(file, unlimited, diagnostics)));
    if (!rows) return {};
    if (std::uint64_t{rows->info().width} * rows->info().height > most_bytes / 4) {
        context_.fail(
            codes::model_too_large, place,
            "{} is too large to convert at {}x{}; if that is right, raise model_bytes under [limits] in galley.toml",
            label, rows->info().width, rows->info().height);
        return {};
    }
    ktx::Image decoded = context_.take(place, within(label, ktx::read_image(*rows)));
    context_.adopt(label, std::move(diagnostics));
    return decoded;
}

TexelBaker::Images TexelBaker::run(const Images& sources, const std::array<std::string_view, 2>& names,
                                   const Recipe& recipe, Place place) {
    std::array<ktx::Image, 2> images;
    for (std::size_t i = 0; i < 2; ++i) {
        images[i] = sources[i] == no_index ? ktx::Image{.width = 1, .height = 1, .rgba = {255, 255, 255, 255}}
                                           : decode(sources[i], place);
    }
    const std::uint32_t width = std::max(images[0].width, images[1].width);
    const std::uint32_t height = std::max(images[0].height, images[1].height);
    // A wide image and a tall one would make a result far larger than either.
    if (std::uint64_t{width} * height > 4 * std::max(images[0].rgba.size(), images[1].rgba.size())) {
        context_.malformed(place, "two maps that must be merged differ too much in shape");
    }
    Images results = {no_index, no_index};
    if (context_.failed()) return results;
    for (ktx::Image& image : images) image = resized(std::move(image), width, height, ktx::Transfer::linear);
    recipe(images[0], images[1]);

    const std::string stem = stem_of(model_.images[sources[0] == no_index ? sources[1] : sources[0]]);
    for (std::size_t i = 0; i < 2; ++i) {
        if (images[i].rgba.empty()) continue;
        SharedBytes png(context_.take(place, write_png(images[i])));
        if (!context_.reserve(place, png.size(), 1)) break;
        results[i] = static_cast<std::uint32_t>(model_.images.size());
        model_.images.push_back(
            {.name = formatted("{}{}{}", stem, stem.empty() ? "" : "_", names[i]), .bytes = std::move(png)});
    }
    return results;
}

TexelBaker::Maps TexelBaker::bake(Maps maps, const std::array<std::string_view, 2>& names, const std::string& key,
                                  const Recipe& recipe, Place place) {
    const std::optional<SourceMap>& leader = maps.front() ? maps.front() : maps.back();
    if (!leader) return {};
    const MapSampling sampling = leader->sampling;
    if (auto& second = maps.back();
        second && (second->sampling.uv_set != sampling.uv_set || second->sampling.transform != sampling.transform)) {
        context_.warn(codes::model_dropped, place, "a map was dropped: it must be merged with one that has other UVs");
        second.reset();
    }
    Images sources{};
    std::ranges::transform(maps, sources.begin(), [](const auto& map) { return map ? map->texture : no_index; });
    const auto [entry, is_new] = baked_.try_emplace({sources, key});
    if (is_new) entry->second = run(sources, names, recipe, place);
    Maps results;
    for (std::size_t i = 0; i < 2; ++i) {
        if (entry->second[i] != no_index) results[i] = {.texture = entry->second[i], .sampling = sampling};
    }
    return results;
}

}  // namespace galley::interchange
