// The asset server's targets, with files cached. A ratio is of the best time of each side in one run.
#include <benchmark/benchmark.h>
#include <galley.h>
#include <zstd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <thread>

#include "galley/interchange/image_file.hpp"
#include "galley/interchange/import.hpp"
#include "galley/runtime/packing.hpp"
#include "galley/runtime/server.hpp"
#include "galley/testing/cooked_assets.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/gltf_builder.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/process.hpp"
#include "galley/testing/random.hpp"

namespace {
/// Calls of operator new on this thread, those of libgalley included.
thread_local std::size_t allocations = 0;
}  // namespace

// NOLINTBEGIN(misc-new-delete-overloads, readability-inconsistent-declaration-parameter-name): libstdc++'s operator
// delete calls free
[[gnu::noinline]] void* operator new(std::size_t size) {
    ++allocations;
    if (void* const memory = std::malloc(std::max<std::size_t>(size, 1))) return memory;
    throw std::bad_alloc();
}
// NOLINTEND(misc-new-delete-overloads, readability-inconsistent-declaration-parameter-name)

namespace galley::runtime {
namespace {

namespace fs = std::filesystem;
using testing::must;

enum class Api : std::uint8_t { cpp, c };

/// The least wall time, and the least processor time of all threads, in several runs.
struct Best {
    double wall_s = 1e9;
    double cpu_s = 1e9;

    void time(const auto& work) {
        const auto started = std::chrono::steady_clock::now();
        const std::clock_t cpu_started = std::clock();
        work();
        add(std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count(),
            static_cast<double>(std::clock() - cpu_started) / CLOCKS_PER_SEC);
    }

    void add(double run_wall_s, double run_cpu_s) {
        wall_s = std::min(wall_s, run_wall_s);
        cpu_s = std::min(cpu_s, run_cpu_s);
    }
};

void check(galley_error* error) {
    if (error) throw std::runtime_error(error->message);
}

testing::Finished succeeded(testing::Finished finished) {
    if (finished.status != 0) throw std::runtime_error(finished.err);
    return finished;
}

struct CServer {
    explicit CServer(const fs::path& folder, std::uint32_t watch_interval_ms = 0) {
        galley_server_options options{};
        options.path = folder.c_str();
        options.watch_interval_ms = watch_interval_ms;
        check(galley_server_create(&options, &server));
    }
    CServer(const CServer&) = delete;
    CServer& operator=(const CServer&) = delete;
    ~CServer() { galley_server_destroy(server, nullptr, nullptr); }

    galley_server* server = nullptr;
};

// ---- A textured model, ready to upload

void write_generated_model(const testing::TempFolder& folder, const std::string& name) {
    testing::GltfBuilder gltf;
    for (std::uint64_t part = 0; part < 3; ++part) {
        const auto image = gltf.add_image(testing::png_file(testing::photo_image(1024, 1024, part)));
        const auto material = gltf.add_material(formatted("paint{}", part), gltf.add_texture(image));
        const Primitive ball = geometry::uv_sphere(1 + static_cast<float>(part), 48, 96);
        gltf.add_node({{"mesh", gltf.add_mesh(formatted("ball{}", part), ball, material)}});
    }
    folder.write(name, gltf.glb());
}

void parse_and_decode(const fs::path& file) {
    Diagnostics diagnostics;
    const interchange::SourceModel model = must(interchange::import_model(file, diagnostics));
    for (const interchange::SourceImage& image : model.images) {
        const SharedBytes bytes = image.embedded() ? image.bytes : must(read_file(file.parent_path() / image.file));
        benchmark::DoNotOptimize(must(interchange::decode_image(bytes, {}, diagnostics)));
    }
}

/// From nothing: the time includes opening the server, starting its threads, and shutting it down.
void load_cooked(Api api, const fs::path& folder, const std::string& name) {
    if (api == Api::cpp) {
        Server server = must(Server::open({.source = folder_source(folder)}));
        must(server.wait(server.load<Model>(name)));
    } else {
        const CServer c(folder);
        check(galley_wait(c.server, galley_load(c.server, GALLEY_MODEL, name.c_str(), GALLEY_NORMAL),
                          GALLEY_NO_TIME_LIMIT));
    }
}

/// `in_corpus` is empty for a generated model.
void load_model(benchmark::State& state, Api api, const fs::path& in_corpus) {
    const testing::TempFolder scratch;
    const fs::path file = in_corpus.empty() ? scratch / "art/balls.glb" : testing::corpus() / "models" / in_corpus;
    if (in_corpus.empty()) write_generated_model(scratch, "art/balls.glb");
    if (!fs::exists(file)) {
        state.SkipWithMessage("no corpus");
        return;
    }
    succeeded(testing::run_galley({"cook", file.parent_path(), "-o", scratch / "cooked"}));
    Best source;
    Best cooked;
    for (int run = 0; run < 7; ++run) source.time([&] { parse_and_decode(file); });
    for ([[maybe_unused]] auto _ : state) cooked.time([&] { load_cooked(api, scratch / "cooked", file.filename()); });
    state.counters = {{"source_ms", source.wall_s * 1e3},
                      {"cooked_ms", cooked.wall_s * 1e3},
                      {"times_faster", source.wall_s / cooked.wall_s},
                      {"times_less_cpu", source.cpu_s / cooked.cpu_s}};
}

// ---- galley verify

/// About 1 GB: three quarters in textures of 4 MiB, and the rest in meshes and in textures of 64 KiB.
void write_gigabyte(const fs::path& folder) {
    const testing::CookedAssets assets;
    for (std::uint32_t index = 0; index < 190 + 2000; ++index) {
        const std::uint32_t side = index < 190 ? 1024 : 128;
        ktx::Writer writer({.width = side, .height = side});
        std::ranges::fill(writer.image(0), std::byte{1});
        std::memcpy(writer.image(0).data(), &index, sizeof index);
        assets.put(AssetKind::texture, formatted("texture{}", index), std::move(writer).finish());
    }
    const format::Mesh ball = must(format::Mesh::open(testing::mesh_bytes(geometry::uv_sphere(1, 64, 128))));
    for (std::size_t index = 0; index < 100'000'000 / ball.bytes().size(); ++index) {
        format::MeshPrimitive primitive = ball.primitives().front();
        primitive.bounds.max.x += static_cast<float>(index);
        assets.put(AssetKind::mesh, formatted("mesh{}", index), SharedBytes(format::write_mesh({&primitive, 1})));
    }
    assets.publish(folder);
}

void verify_gigabyte(benchmark::State& state) {
    const testing::TempFolder folder;
    write_gigabyte(folder.path());
    std::vector<std::string> cat = {"sh", "-c", R"(exec cat "$@" >/dev/null)", "cat"};
    double bytes = 0;
    for (const auto& entry : fs::recursive_directory_iterator(folder.path())) {
        if (!entry.is_regular_file()) continue;
        cat.push_back(entry.path());
        bytes += static_cast<double>(entry.file_size());
    }
    Best reading;
    Best all_cores;
    Best one_core;
    const auto add = [](Best& best, const testing::Finished& run) { best.add(succeeded(run).wall_s, run.cpu_s); };
    for ([[maybe_unused]] auto _ : state) {
        add(reading, testing::run(cat));
        add(all_cores, testing::run_galley({"verify", folder.path()}));
        add(one_core, testing::run_galley({"verify", folder.path(), "-j", "1"}));
    }
    state.counters = {{"GB", bytes / 1e9},
                      {"cat_ms", reading.wall_s * 1e3},
                      {"verify_ms", all_cores.wall_s * 1e3},
                      {"times_cat", all_cores.wall_s / reading.wall_s},
                      {"times_cat_j1", one_core.wall_s / reading.wall_s},
                      {"times_cat_cpu", one_core.cpu_s / reading.cpu_s}};
}

// ---- The manifest and the model

/// Names of the usual length; one asset in four uses three others. All are one small texture.
struct ManyAssets {
    explicit ManyAssets(std::size_t count) : names(count), ids(count) {
        const SharedBytes texture = testing::texture_bytes(1);
        for (std::size_t index = 0; index < count; ++index) {
            names[index] = formatted("environment/set{}/prop{}.glb#mesh/Body", index / 100, index);
            ids[index] = AssetId::from_name(names[index]);
            const auto uses = index % 4 == 3 ? std::span(ids).subspan(index - 3, 3) : std::span<AssetId>();
            entries.push_back({.id = ids[index],
                               .kind = AssetKind::texture,
                               .name = names[index],
                               .hash = hash_bytes(texture),
                               .size = texture.size(),
                               .dependencies = uses});
        }
        folder.write(format::manifest_file_name, must(format::write_manifest(entries)));
        folder.write(format::cooked_file(AssetKind::texture, hash_bytes(texture)), texture);
    }

    std::vector<std::string> names;
    std::vector<AssetId> ids;
    std::vector<format::ManifestEntry> entries;
    testing::TempFolder folder;
};

void open_manifest(benchmark::State& state, Api api) {
    const ManyAssets assets(100'000);
    for ([[maybe_unused]] auto _ : state) {
        if (api == Api::cpp) {
            benchmark::DoNotOptimize(must(Server::open({.source = folder_source(assets.folder.path())})));
        } else {
            const CServer c(assets.folder.path());
        }
    }
}

void write_manifest(benchmark::State& state) {
    const ManyAssets assets(state.range());
    for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(must(format::write_manifest(assets.entries)));
}

void open_model(benchmark::State& state) {
    format::ModelDescription model = testing::CookedAssets::prop("forest");
    for (std::uint32_t node = 1; node < state.range(); ++node) {
        model.nodes.push_back({.name = formatted("tree{}", node), .parent = node / 8, .mesh = 0});
    }
    const SharedBytes bytes(must(format::write_model(model)));
    for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(must(format::Model::open(bytes)));
}

// ---- Packs

void open_pack_and_load_one(benchmark::State& state, Api api) {
    const ManyAssets assets(100'000);
    const fs::path file = assets.folder / "many.gpak";
    must(pack(*folder_source(assets.folder.path()), {}, file));
    const std::string& name = assets.names[54'321];
    for ([[maybe_unused]] auto _ : state) {
        if (api == Api::cpp) {
            Server server = must(Server::open({.source = pack_source(file)}));
            must(server.wait(server.load<Texture>(name)));
        } else {
            const CServer c(file);
            check(galley_wait(c.server, galley_load(c.server, GALLEY_TEXTURE, name.c_str(), GALLEY_NORMAL),
                              GALLEY_NO_TIME_LIMIT));
        }
    }
}

/// The files of a cooked folder as zstd alone would have them: in memory, each compressed whole at the pack's level.
class ZstdFiles {
public:
    explicit ZstdFiles(const fs::path& folder) {
        for (const auto& entry : fs::recursive_directory_iterator(folder / "data")) {
            if (!entry.is_regular_file()) continue;
            const SharedBytes bytes = must(read_file(entry.path()));
            Bytes frame(ZSTD_compressBound(bytes.size()));
            frame.resize(ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), PackingOptions{}.level));
            stored_bytes += static_cast<double>(frame.size());
            cooked_bytes += static_cast<double>(bytes.size());
            files_.push_back({.frame = std::move(frame), .out = Bytes(bytes.size())});
        }
        std::ranges::sort(files_, std::greater(), [](const File& file) { return file.out.size(); });
    }

    /// On every core, and into memory that is already mapped. Nothing is read from a file, or checked.
    void decompress() {
        std::atomic<std::size_t> next = 0;
        std::vector<std::jthread> threads(std::thread::hardware_concurrency());
        for (std::jthread& thread : threads) {
            thread = std::jthread([&] {
                const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
                for (std::size_t index = next++; index < files_.size(); index = next++) {
                    auto& [frame, out] = files_[index];
                    ZSTD_decompressDCtx(context.get(), out.data(), out.size(), frame.data(), frame.size());
                }
            });
        }
    }

    double stored_bytes = 0;
    double cooked_bytes = 0;

private:
    struct File {
        Bytes frame;
        Bytes out;
    };
    std::vector<File> files_;
};

/// Every asset, from opening the server to ready; freeing them is left out, as it is for zstd.
void load_compressed_pack(benchmark::State& state, bool from_corpus) {
    if (from_corpus && !testing::has_corpus()) {
        state.SkipWithMessage("no corpus");
        return;
    }
    const testing::TempFolder scratch;
    for (std::uint64_t seed = 0; !from_corpus && seed < 8; ++seed) {
        scratch.write(formatted("art/{}.jpg", seed), testing::jpeg_file(testing::photo_image(2048, 2048, seed)));
    }
    // Some of the corpus may fail to cook; the rest is enough.
    testing::run_galley(
        {"cook", from_corpus ? testing::corpus() / "models" : scratch / "art", "-o", scratch / "cooked"});
    const auto summary = must(pack(*folder_source(scratch / "cooked"), {}, scratch / "all.gpak"));
    ZstdFiles files(scratch / "cooked");
    Best zstd;
    Best ours;
    for ([[maybe_unused]] auto _ : state) {
        zstd.time([&] { files.decompress(); });
        std::optional<Server> server;
        std::vector<AnyHandle> handles;
        ours.time([&] {
            server = must(Server::open({.source = pack_source(scratch / "all.gpak")}));
            const format::Manifest manifest = server->manifest();
            for (const auto& entry : manifest.entries()) handles.push_back(server->load(entry.kind, entry.id));
            server->wait_all();
            if (server->progress().failed > 0) throw std::runtime_error("an asset failed to load");
        });
    }
    state.counters = {{"MB", files.cooked_bytes / 1e6},
                      {"GB_per_s", files.cooked_bytes / 1e9 / ours.wall_s},
                      {"share_of_zstd_speed", zstd.wall_s / ours.wall_s},
                      {"share_by_cpu", zstd.cpu_s / ours.cpu_s},
                      {"size_over_zstd", static_cast<double>(summary.file_bytes) / files.stored_bytes}};
}

// ---- With many assets loaded

/// A server of each API, watching its folder, with every asset loaded. The handles are in random order.
struct Loaded {
    Loaded(Api api, std::size_t count) : assets(count) {
        testing::Random random(1);
        for (const AssetId id : assets.ids) {
            if (api == Api::cpp) handles.push_back(server.load<Texture>(id));
            weak.push_back(api == Api::cpp ? handles.back().weak().bits
                                           : galley_load_id(c.server, GALLEY_TEXTURE, id.value, GALLEY_NORMAL));
            const std::size_t other = random.below(weak.size());
            std::swap(weak.back(), weak[other]);
            if (api == Api::cpp) std::swap(handles.back(), handles[other]);
        }
        server.wait_all();
        check(galley_wait_all(c.server, GALLEY_NO_TIME_LIMIT));
    }

    ManyAssets assets;
    Server server = must(
        Server::open({.source = folder_source(assets.folder.path()), .watch_interval = std::chrono::milliseconds(50)}));
    CServer c{assets.folder.path(), 50};
    std::vector<Handle<Texture>> handles;
    std::vector<galley_handle> weak;
};

void resolve_each(benchmark::State& state, const auto& handles, const auto& resolve) {
    while (state.KeepRunningBatch(std::ssize(handles))) {
        for (const auto& handle : handles) benchmark::DoNotOptimize(resolve(handle));
    }
}

void resolve_handle(benchmark::State& state) {
    const Loaded loaded(Api::cpp, state.range());
    resolve_each(state, loaded.handles, [](const Handle<Texture>& handle) { return handle.get(); });
}

void resolve_weak(benchmark::State& state, Api api) {
    const Loaded loaded(api, state.range());
    if (api == Api::cpp) {
        resolve_each(state, loaded.weak,
                     [&](std::uint64_t bits) { return loaded.server.get(WeakHandle<Texture>{{bits}}); });
    } else {
        resolve_each(state, loaded.weak,
                     [&](galley_handle handle) { return galley_get_texture(loaded.c.server, handle); });
    }
}

void idle_update(benchmark::State& state, Api api) {
    Loaded loaded(api, state.range());
    const std::size_t before = allocations;
    for ([[maybe_unused]] auto _ : state) {
        if (api == Api::cpp) {
            loaded.server.update();
        } else {
            check(galley_update(loaded.c.server, 2'000'000));
        }
    }
    const std::size_t allocated = allocations - before;
    state.counters["allocations"] = static_cast<double>(allocated);
}

void idle_poll(benchmark::State& state) {
    Loaded loaded(Api::cpp, state.range());
    for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(loaded.server.poll());
}

/// One material for each texture id, one model that uses them all, and one image: the widest fan in and fan out.
void load_and_release_wide_model(benchmark::State& state) {
    const testing::CookedAssets assets;
    assets.put_prop("wide");
    format::ModelDescription model = testing::CookedAssets::prop("wide");
    for (std::int64_t index = 0; index < state.range(); ++index) {
        assets.put(formatted("paint{}", index), testing::material_with(testing::id_of("wide#texture/wood")));
        model.meshes.push_back({.id = model.meshes[0].id, .materials = {testing::id_of(formatted("paint{}", index))}});
    }
    assets.put("wide", model);
    Server server = must(Server::open({.source = assets.source}));
    for ([[maybe_unused]] auto _ : state) {
        must(server.wait(server.load<Model>("wide")));
        server.update(no_time_limit);
    }
    state.SetItemsProcessed(state.iterations() * state.range());
}

void register_for(Api api, std::string_view suffix) {
    const auto name = [&](std::string_view stem) { return formatted("runtime/{}/{}", stem, suffix); };
    for (const fs::path model :
         {"", "MonoblocChair/plastic_monobloc_chair_01_1k.gltf", "GlamVelvetSofa/glTF/GlamVelvetSofa.gltf"}) {
        benchmark::RegisterBenchmark(name("load_model") + "/" + (model.empty() ? "generated" : model.begin()->string()),
                                     load_model, api, model)
            ->Iterations(100)
            ->Unit(benchmark::kMillisecond);
    }
    benchmark::RegisterBenchmark(name("open_manifest_100000"), open_manifest, api)
        ->Iterations(100)
        ->Unit(benchmark::kMillisecond);
    benchmark::RegisterBenchmark(name("open_pack_100000_load_one"), open_pack_and_load_one, api)
        ->Iterations(100)
        ->Unit(benchmark::kMillisecond);
    for (const std::int64_t count : {100, 100'000}) {
        benchmark::RegisterBenchmark(name("resolve_weak"), resolve_weak, api)->Arg(count)->Iterations(20'000'000);
        benchmark::RegisterBenchmark(name("idle_update"), idle_update, api)->Arg(count)->Iterations(20'000'000);
    }
}

// NOLINTBEGIN(bugprone-throwing-static-initialization): how Google Benchmark registers
const bool registered = (register_for(Api::cpp, "cpp"), register_for(Api::c, "c"), true);
BENCHMARK(resolve_handle)->Name("runtime/resolve_handle")->Arg(100)->Arg(100'000)->Iterations(20'000'000);
BENCHMARK(idle_poll)->Name("runtime/idle_poll")->Arg(100)->Iterations(100'000);
BENCHMARK(verify_gigabyte)->Name("runtime/verify_1GB")->Iterations(5)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(load_compressed_pack, generated, false)
    ->Name("runtime/load_pack/generated")
    ->Iterations(30)
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(load_compressed_pack, corpus, true)
    ->Name("runtime/load_pack/corpus")
    ->Iterations(30)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(write_manifest)
    ->Name("runtime/write_manifest")
    ->Arg(10'000)
    ->Arg(100'000)
    ->Iterations(20)
    ->Unit(benchmark::kMillisecond);
BENCHMARK(open_model)->Name("runtime/open_model_nodes")->Arg(100'000)->Iterations(100)->Unit(benchmark::kMillisecond);
BENCHMARK(load_and_release_wide_model)
    ->Name("runtime/wide_model")
    ->Arg(1000)
    ->Arg(100'000)
    ->Iterations(2)
    ->MeasureProcessCPUTime()
    ->Unit(benchmark::kMillisecond);
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace
}  // namespace galley::runtime
