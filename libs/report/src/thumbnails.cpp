#include "thumbnails.hpp"

#include <tbb/parallel_for.h>
#include <webp/encode.h>

#include <algorithm>
#include <map>

#include "galley/bridge/snapshot.hpp"
#include "galley/core/shared_library.hpp"
#include "galley/format/cooked_folder.hpp"
#include "galley/gpu/device.hpp"
#include "galley/report/codes.hpp"
#include "texture_picture.hpp"

namespace galley::report {
namespace {

constexpr std::uint32_t texture_side = 128;
constexpr std::uint32_t model_side = 192;

/// A tenth of the size of PNG, and unlike JPEG it has alpha.
struct WebpEncoder {
    decltype(WebPEncodeRGBA)* encode_rgba = nullptr;
    decltype(WebPFree)* release = nullptr;

    static Result<WebpEncoder> open() {
        GALLEY_TRY_ASSIGN(const SharedLibrary library, SharedLibrary::open("libwebp.so.7"));
        WebpEncoder encoder;
        GALLEY_TRY_ASSIGN(encoder.encode_rgba, library.find<decltype(WebPEncodeRGBA)>("WebPEncodeRGBA"));
        GALLEY_TRY_ASSIGN(encoder.release, library.find<decltype(WebPFree)>("WebPFree"));
        return encoder;
    }

    Result<Bytes> operator()(const ktx::Image& image) const {
        const auto width = static_cast<int>(image.width);
        std::uint8_t* file = nullptr;
        const std::size_t size =
            encode_rgba(image.rgba.data(), width, static_cast<int>(image.height), 4 * width, 80, &file);
        const std::unique_ptr<std::uint8_t, decltype(release)> owner(file, release);
        if (size == 0) return fail(codes::no_thumbnail, "the WebP encoder ran out of memory");
        return Bytes(std::from_range, std::as_bytes(std::span(file, size)));
    }
};

/// Rows that have one cooked file, and so one thumbnail.
using Group = std::vector<Row*>;

struct Gallery {
    const ReportOptions& options;
    const WebpEncoder& encode;
    Contents& contents;
    Diagnostics& diagnostics;

    /// The `limit` largest of those kinds, which `plural` names.
    [[nodiscard]] std::vector<Group> choose(std::initializer_list<AssetKind> kinds, std::size_t limit,
                                            std::string_view plural, std::string_view option) const {
        std::vector<Group> groups;
        std::map<Hash, std::size_t> indices;
        for (Row& row : contents.rows) {
            if (!row.is_readable || !std::ranges::contains(kinds, row.entry.kind)) continue;
            const auto [place, is_new] = indices.try_emplace(row.entry.hash, groups.size());
            (is_new ? groups.emplace_back() : groups[place->second]).push_back(&row);
        }
        if (groups.size() <= limit) return groups;
        contents.remarks.push_back(formatted("Of {} distinct {}, the {} largest have thumbnails; {} changes that.",
                                             groups.size(), plural, limit, option));
        std::ranges::stable_sort(groups, std::greater(), [](const Group& group) { return group.front()->total_bytes; });
        groups.resize(limit);
        return groups;
    }

    void hang(const Group& group, Result<Bytes> thumbnail) const {
        if (!thumbnail) {
            warn(diagnostics, codes::no_thumbnail, "no thumbnail: {}", thumbnail.error().message);
            diagnostics.back().source = group.front()->entry.name;
            return;
        }
        for (Row* const row : group) row->thumbnail = contents.thumbnails.size();
        contents.thumbnails.push_back(*std::move(thumbnail));
    }

    void add_textures() const {
        const std::vector<Group> groups =
            choose({AssetKind::texture}, options.texture_thumbnails, "textures", "--textures");
        const format::CookedFiles files(options.cooked_folder);
        std::vector<Result<Bytes>> thumbnails(groups.size());
        tbb::parallel_for(std::size_t{0}, groups.size(), [&](std::size_t i) {
            const Row& row = *groups[i].front();
            thumbnails[i] =
                files.read(row.entry)
                    .and_then([&](const SharedBytes& file) { return texture_picture(file, row.usage, texture_side); })
                    .and_then(encode);
        });
        for (std::size_t i = 0; i < groups.size(); ++i) hang(groups[i], std::move(thumbnails[i]));
    }

    void add_models() const {
        const std::size_t earlier_remarks = contents.remarks.size();
        const std::vector<Group> groups =
            choose({AssetKind::model, AssetKind::scene}, options.model_thumbnails, "models and scenes", "--models");
        if (groups.empty()) return;
        const Result<std::unique_ptr<gpu::Device>> device = gpu::Device::create();
        if (!device) {
            contents.remarks.resize(earlier_remarks);
            contents.remarks.emplace_back(
                "Models and scenes have no thumbnails: there was no Vulkan device to draw them.");
            warn(diagnostics, codes::no_thumbnail, "models and scenes have no thumbnails: {}", device.error().message);
            return;
        }
        render::Renderer renderer(**device);
        const std::shared_ptr<runtime::Source> source = runtime::folder_source(options.cooked_folder);
        bridge::SnapshotOptions snapshot{.size = {model_side, model_side}};
        snapshot.settings.transparent = true;
        snapshot.settings.lod_error_px = 0.5f;
        snapshot.settings.shadows = {.cascade_size = 256, .tile_count = 24, .tile_size = 128};
        for (const Group& group : groups) {
            snapshot.model = group.front()->entry.name;
            // Its warnings are of what so small a picture leaves out, and the cook has told the rest.
            Diagnostics said;
            hang(group, bridge::draw_snapshot(**device, renderer, source, snapshot, said).and_then(encode));
        }
    }
};

}  // namespace

void add_thumbnails(const ReportOptions& options, Contents& contents, Diagnostics& diagnostics) {
    const Result<WebpEncoder> encoder = WebpEncoder::open();
    if (!encoder) {
        warn(diagnostics, codes::no_thumbnail, "there are no thumbnails: {}", encoder.error().message);
        return;
    }
    const Gallery gallery{.options = options, .encode = *encoder, .contents = contents, .diagnostics = diagnostics};
    gallery.add_textures();
    gallery.add_models();
}

}  // namespace galley::report
