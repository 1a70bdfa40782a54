// How right the pictures are: for each view of the Khronos render fidelity suite in the corpus, the mean error against
// Blender Cycles's picture, for Galley and for Filament. Errors are in 8-bit sRGB steps, over black.
#include <benchmark/benchmark.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "galley/bridge/snapshot.hpp"
#include "galley/cook/preview.hpp"
#include "galley/core/file.hpp"
#include "galley/gpu/device.hpp"
#include "galley/interchange/image_file.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/must.hpp"

namespace galley::bridge {
namespace {

using nlohmann::json;
using testing::must;

SharedBytes corpus_file(const json& name) {
    return must(read_file(testing::corpus() / name.get<std::string>()));
}

double mean_error(const ktx::Image& picture, const ktx::Image& reference) {
    double sum = 0;
    for (std::size_t index = 0; index < picture.rgba.size(); ++index) {
        const auto over_black = [&](const ktx::Image& image) {
            return image.rgba.at(index) * image.rgba.at(index | 3) / 255.0;
        };
        if (index % 4 != 3) sum += std::abs(over_black(picture) - over_black(reference));
    }
    return sum / (3.0 * picture.width * picture.height);
}

SnapshotOptions options_for(const json& view) {
    const auto radians = [](const json& degrees) { return degrees.get<float>() * std::numbers::pi_v<float> / 180; };
    const float theta = radians(view["orbit"]["theta"]);
    const float phi = radians(view["orbit"]["phi"]);
    const glm::vec3 backward(std::sin(phi) * std::sin(theta), std::cos(phi), std::sin(phi) * std::cos(theta));
    const glm::vec3 target(view["target"]["x"].get<float>(), view["target"]["y"].get<float>(),
                           view["target"]["z"].get<float>());
    const glm::vec3 eye = target + view["orbit"]["radius"].get<float>() * backward;

    SnapshotOptions options{.eye = eye,
                            .look_at = eye == target ? eye - backward : target,
                            .vertical_fov_rad = radians(view["verticalFoV"])};
    options.settings.tone_map = render::ToneMap::aces;
    options.settings.transparent = !view["renderSkybox"].get<bool>();
    return options;
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

void reference(benchmark::State& state) {
    if (!testing::has_corpus()) {
        state.SkipWithMessage("no corpus");
        return;
    }
    const std::filesystem::path folder = std::filesystem::temp_directory_path() / "galley-reference";
    must(create_folders(folder));
    const std::unique_ptr<gpu::Device> device = must(gpu::Device::create());
    render::Renderer renderer(*device);
    Diagnostics diagnostics;
    std::vector<double> ours;
    std::vector<double> theirs;
    for ([[maybe_unused]] auto iteration : state) {
        for (const json& view : json::parse(as_text(corpus_file("reference/scenarios.json")))) {
            const json& goldens = view["goldens"];
            if (!goldens.contains("blender-cycles") || !goldens.contains("filament")) continue;
            const ktx::Image cycles =
                must(interchange::decode_image(corpus_file(goldens["blender-cycles"]), {}, diagnostics));
            const ktx::Image filament =
                must(interchange::decode_image(corpus_file(goldens["filament"]), {}, diagnostics));
            const ktx::FloatImage light =
                must(interchange::decode_float_image(corpus_file(view["lighting"]), {}, diagnostics));
            const cook::Preview cooked =
                must(cook::cook_for_preview(testing::corpus() / view["model"].get<std::string>()));

            SnapshotOptions options = options_for(view);
            options.size = {cycles.width, cycles.height};
            options.environment = &light;
            const ktx::Image picture =
                must(draw_snapshot(*device, renderer, runtime::folder_source(cooked.folder), options, diagnostics));
            const auto name = view["name"].get<std::string>();
            must(write_file(folder / (name + ".png"), must(interchange::write_png(picture))));
            ours.push_back(mean_error(picture, cycles));
            theirs.push_back(mean_error(filament, cycles));
            std::fputs(formatted("{:30} Galley {:6.2f}  Filament {:6.2f}\n", name, ours.back(), theirs.back()).c_str(),
                       stderr);
        }
    }
    state.counters["views"] = static_cast<double>(ours.size());
    state.counters["median_error"] = median(ours);
    state.counters["filament_median_error"] = median(theirs);
    state.SetLabel("pictures in " + folder.string());
}

BENCHMARK(reference)->Name("bridge/reference")->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace galley::bridge
