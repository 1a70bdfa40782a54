#include "texel_baker.hpp"

#include <algorithm>
#include <filesystem>

#include "galley/interchange/image_file.hpp"

namespace galley::interchange {
namespace {

/// The two texels that a position falls between, and how far it is towards the second.
struct Tap {
    std::uint32_t first = 0;
    std::uint32_t second = 0;
    float weight = 0;
};

Tap tap_at(std::uint32_t position, std::uint32_t from_size, std::uint32_t to_size) {
    const double exact = std::max((position + 0.5) * from_size / to_size - 0.5, 0.0);
    const auto first = static_cast<std::uint32_t>(exact);
    return {.first = first, .second = std::min(first + 1, from_size - 1), .weight = static_cast<float>(exact - first)};
}

/// Bilinear.
ktx::Image enlarged(ktx::Image image, std::uint32_t width, std::uint32_t height) {
    if (image.width == width && image.height == height) return image;
    const auto texel = [&](std::uint32_t x, std::uint32_t y) {
        const auto bytes = image.texel(x, y);
        return glm::vec4(bytes[0], bytes[1], bytes[2], bytes[3]);
    };
    auto result = ktx::Image::sized(width, height);
    for (std::uint32_t y = 0; y < height; ++y) {
        const Tap rows = tap_at(y, image.height, height);
        for (std::uint32_t x = 0; x < width; ++x) {
            const Tap columns = tap_at(x, image.width, width);
            const auto along = [&](std::uint32_t row) {
                return glm::mix(texel(columns.first, row), texel(columns.second, row), columns.weight);
            };
            const glm::vec4 value = glm::mix(along(rows.first), along(rows.second), rows.weight) + 0.5f;
            for (int i = 0; i < 4; ++i) result.texel(x, y)[i] = static_cast<std::uint8_t>(value[i]);
        }
    }
    return result;
}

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
    for (Diagnostic& diagnostic : diagnostics) diagnostic.message = formatted("{}: {}", label, diagnostic.message);
    context_.adopt(std::move(diagnostics));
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
    for (ktx::Image& image : images) image = enlarged(std::move(image), width, height);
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
