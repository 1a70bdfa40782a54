// From saving a 1K texture to the manifest that lists its new cooked file. Each figure is the median of 15 saves.
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <ctime>

#include "galley/cook/watch.hpp"
#include "galley/format/cooked_folder.hpp"
#include "project.hpp"

namespace galley::bench {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// With rules, and a scene that holds every model.
void furnish(const Project& project, std::int64_t sources) {
    std::string entities;
    for (std::int64_t i = 9; i < sources; i += 10) {
        entities += formatted(R"({}"e{}": {{"instance": {{"$model": "{}"}}}})", i == 9 ? "" : ",", i, Project::name(i));
    }
    const auto write = [&](const std::string& file, const std::string& text) {
        project.write(file, {as_bytes(text).begin(), as_bytes(text).end()});
    };
    write("level.gscene", formatted(R"({{"version": 1, "entities": {{{}}}}})", entities));
    write("galley.toml", "[[rule]]\nmatch = \"**/*.png\"\nmax_size = 2048\n");
    write("galley.ids", "");
    project.cook();
}

std::int64_t manifest_time_ns(const Project& project) {
    struct stat status{};
    ::stat((project.out() / format::manifest_file_name).c_str(), &status);
    return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

class Saver {
public:
    explicit Saver(const Project& project) : project_(project) {}

    double seconds_to_cook(const std::string& file) {
        const Bytes image = testing::png_file(testing::photo_image(1024, 1024, ++seed_));
        const std::int64_t before = manifest_time_ns(project_);
        project_.write(file, image);
        const Clock::time_point saved = Clock::now();
        while (manifest_time_ns(project_) == before) {
            if (Clock::now() - saved > 60s) throw std::runtime_error("the save was not cooked");
            std::this_thread::sleep_for(500us);
        }
        return std::chrono::duration<double>(Clock::now() - saved).count();
    }

    /// Reports an edit of a texture that a model uses, and a new texture.
    void measure(benchmark::State& state) {
        constexpr std::size_t saves = 15;
        std::vector<double> edits;
        std::vector<double> additions;
        seconds_to_cook(Project::name(8));
        for (std::size_t i = 0; i < saves; ++i) {
            // Some saves come while the watcher stores its state, which it starts after half a second.
            const auto pause = 440ms + i * 20ms;
            std::this_thread::sleep_for(pause);
            edits.push_back(seconds_to_cook(Project::name(8)));
            std::this_thread::sleep_for(pause + 10ms);
            additions.push_back(seconds_to_cook(formatted("folder0/new{}.png", i)));
        }
        std::ranges::sort(edits);
        std::ranges::sort(additions);
        while (state.KeepRunning()) state.SetIterationTime(edits[saves / 2]);
        state.counters["worst_ms"] = std::max(edits.back(), additions.back()) * 1000;
        state.counters["new_file_ms"] = additions[saves / 2] * 1000;
    }

private:
    const Project& project_;
    std::uint64_t seed_ = 0;
};

void command(benchmark::State& state) {
    const Project project(state.range());
    furnish(project, state.range());
    testing::Process watcher({testing::galley_program(), "watch", project.art(), "-o", project.out()});
    Saver(project).measure(state);
    watcher.signal(SIGINT);
    state.counters["peak_MB"] = watcher.wait().peak_memory_mb;
}

void library(benchmark::State& state) {
    const Project project(state.range());
    furnish(project, state.range());
    const std::jthread watcher([&](const std::stop_token& stop) {
        std::ignore = cook::watch({.source_folder = project.art(), .output_folder = project.out(), .stop = stop}, {});
    });
    Saver(project).measure(state);
    std::this_thread::sleep_for(2s);
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(3s);
    state.counters["idle_cpu_us_in_3_s"] = static_cast<double>(std::clock() - before) * 1e6 / CLOCKS_PER_SEC;
}

BENCHMARK(command)->Name("cook/watch/command")->Arg(100)->Arg(10'000)->Arg(100'000)->Apply(once);
BENCHMARK(library)->Name("cook/watch/library")->Arg(10'000)->Apply(once);

}  // namespace
}  // namespace galley::bench
