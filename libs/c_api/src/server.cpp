// The asset server, as galley.h shows it.
#include "galley/runtime/server.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "boundary.hpp"
#include "galley/core/codes.hpp"
#include "galley/format/cooked_folder.hpp"

using namespace galley;
using namespace galley::c_api;

struct galley_buffer {
    Bytes bytes;
};

struct galley_job {
    runtime::Job work;
};

struct galley_subscription {
    runtime::Subscription subscription;
};

namespace {

using runtime::Resource;

static_assert(GALLEY_RAW + 1 == asset_kind_count && GALLEY_FAILED == std::to_underlying(runtime::State::failed));
static_assert(GALLEY_MANIFEST_FAILED == std::to_underlying(runtime::Change::manifest_failed));

constexpr galley_error out_of_memory{.code = "asset.exception", .message = "out of memory"};

class CallbackUploader final : public runtime::Uploader {
public:
    explicit CallbackUploader(const galley_uploader& callbacks) : callbacks_(callbacks) {}

    [[nodiscard]] ktx::GpuFormats texture_formats() const override {
        const auto has = [this](std::uint32_t flag) { return (callbacks_.texture_formats & flag) != 0; };
        return {.bc7 = has(GALLEY_GPU_BC7),
                .bc5 = has(GALLEY_GPU_BC5),
                .bc4 = has(GALLEY_GPU_BC4),
                .astc = has(GALLEY_GPU_ASTC),
                .etc2 = has(GALLEY_GPU_ETC2)};
    }

    Result<Resource> upload_texture(const ktx::Texture& texture, std::string_view name) override {
        return call(callbacks_.upload_texture, to_c(&texture), name);
    }

    Result<Resource> upload_mesh(const format::Mesh& mesh, std::string_view name) override {
        return call(callbacks_.upload_mesh, to_c(&mesh), name);
    }

    Result<Resource> upload_material(const BasicMaterial<Resource>& material, std::string_view name) override {
        const galley_material_info info = to_c(material);
        return call(callbacks_.upload_material, &info, name);
    }

    Result<Resource> upload_shader(std::span<const std::byte> shader, std::string_view name) override {
        return call(callbacks_.upload_shader, to_c(shader), name);
    }

    void free(AssetKind kind, Resource resource) noexcept override {
        const bool uploaded = (kind == AssetKind::texture && callbacks_.upload_texture != nullptr) ||
                              (kind == AssetKind::mesh && callbacks_.upload_mesh != nullptr) ||
                              (kind == AssetKind::material && callbacks_.upload_material != nullptr) ||
                              (kind == AssetKind::shader && callbacks_.upload_shader != nullptr);
        if (uploaded && callbacks_.free) callbacks_.free(callbacks_.user, std::to_underlying(kind), resource);
    }

private:
    Result<Resource> call(auto* upload, auto data, std::string_view name) const {
        Resource resource = 0;
        const char* const reason =
            upload ? upload(callbacks_.user, data, std::string(name).c_str(), &resource) : nullptr;
        if (reason) return fail(codes::asset_upload_failed, "{}", reason);
        return resource;
    }

    galley_uploader callbacks_;
};

Result<SharedBytes> read_from(const galley_files& files, const std::string& path) {
    galley_buffer buffer;
    if (const char* const reason = files.read(files.user, path.c_str(), &buffer)) {
        return fail(codes::file_unreadable, "cannot read {}: {}", path, reason);
    }
    return SharedBytes(std::move(buffer.bytes));
}

class CallbackSnapshot final : public runtime::Snapshot {
public:
    CallbackSnapshot(format::Manifest manifest, const galley_files& files)
        : Snapshot(std::move(manifest)), files_(files) {}

    [[nodiscard]] Result<SharedBytes> read(const format::ManifestEntry& entry,
                                           const format::ForEach& /*for_each*/) const override {
        return read_from(files_, place_of(entry));
    }

    [[nodiscard]] std::string place_of(const format::ManifestEntry& entry) const override {
        return format::cooked_file(entry.kind, entry.hash);
    }

private:
    galley_files files_;
};

class CallbackSource final : public runtime::Source {
public:
    explicit CallbackSource(const galley_files& files) : files_(files) {}

    Result<runtime::SnapshotPtr> snapshot() override {
        GALLEY_TRY_ASSIGN(auto manifest,
                          read_from(files_, std::string(format::manifest_file_name)).and_then(format::Manifest::open));
        return std::make_shared<CallbackSnapshot>(std::move(manifest), files_);
    }

    bool changed() override { return files_.changed != nullptr && files_.changed(files_.user); }

private:
    galley_files files_;
};

class CallbackExecutor final : public runtime::Executor {
public:
    explicit CallbackExecutor(const galley_executor& callbacks) : callbacks_(callbacks) {}

    void submit(runtime::Job job) override { callbacks_.submit(callbacks_.user, new galley_job{std::move(job)}); }

private:
    galley_executor callbacks_;
};

/// Layers, known by their paths.
class Mounts {
public:
    explicit Mounts(const galley_server_options& options) {
        if (options.pack_index_bytes > 0) limits_.index_bytes = options.pack_index_bytes;
        if (options.pack_asset_bytes > 0) limits_.asset_bytes = options.pack_asset_bytes;
    }

    [[nodiscard]] const std::shared_ptr<runtime::Layers>& layers() const { return layers_; }

    Result<> mount(const std::string& path) {
        const std::scoped_lock lock(mutex_);
        if (by_path_.contains(path)) return fail(usage_code, "{} is mounted already", path);
        const auto source = runtime::source_at(path, limits_);
        GALLEY_TRY(layers_->mount(source));
        by_path_.emplace(path, source);
        return {};
    }

    Result<> unmount(const std::string& path) {
        const std::scoped_lock lock(mutex_);
        const auto found = by_path_.find(path);
        if (found == by_path_.end()) return fail(usage_code, "{} is not mounted", path);
        GALLEY_TRY(layers_->unmount(found->second));
        by_path_.erase(found);
        return {};
    }

private:
    format::PackLimits limits_;
    std::shared_ptr<runtime::Layers> layers_ = std::make_shared<runtime::Layers>();
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<runtime::Source>> by_path_;
};

std::chrono::nanoseconds duration_of(std::uint64_t ns) {
    return std::chrono::nanoseconds(std::min<std::uint64_t>(ns, runtime::no_time_limit.count()));
}

runtime::Priority priority_of(galley_priority priority) {
    return static_cast<runtime::Priority>(std::clamp<galley_priority>(priority, GALLEY_LOW, GALLEY_HIGH) - GALLEY_LOW);
}

galley_asset_info info_of(AssetId id, AssetKind kind, const std::string& name) {
    return {.id = id.value, .kind = std::to_underlying(kind), .name = name.c_str()};
}

}  // namespace

struct galley_server {
    // The server comes last, so that it ends first.
    std::unique_ptr<CallbackUploader> uploader;
    std::unique_ptr<CallbackExecutor> executor;
    std::unique_ptr<Mounts> mounts;
    runtime::Server assets;

    /// Once a mount has succeeded, another layer's trouble is for subscribers to hear of.
    void take_mounts() { [[maybe_unused]] const Result<bool> polled = assets.poll(); }

    /// The caller's own count on a handle that C++ is about to destroy.
    galley_handle hand_over(const runtime::AnyHandle& handle) {
        assets.retain(handle.weak());
        return handle.weak().bits;
    }

    Result<> add(runtime::AnyAsset asset, const char* name, galley_handle* out) {
        GALLEY_TRY_ASSIGN(const runtime::AnyHandle handle, assets.add(std::move(asset), text_or_empty(name)));
        *out = hand_over(handle);
        return {};
    }

    [[nodiscard]] runtime::AnyHandle lock(galley_handle handle) { return assets.lock({handle}); }

    template <class T>
    [[nodiscard]] const T* get(galley_handle handle) const {
        return assets.get(runtime::WeakHandle<T>{{handle}});
    }

    template <class T>
    [[nodiscard]] auto data(galley_handle handle) const {
        const T* const asset = get<T>(handle);
        return asset ? &asset->data : nullptr;
    }
};

galley_error* c_api::new_error(std::string_view code, std::string_view message) noexcept {
    // One block: the struct and then its two strings, each ended by one of calloc's zeros.
    void* const block = std::calloc(1, sizeof(galley_error) + code.size() + message.size() + 2);
    if (!block) return const_cast<galley_error*>(&out_of_memory);
    char* const code_text = static_cast<char*>(block) + sizeof(galley_error);
    char* const message_text = std::ranges::copy(code, code_text).out + 1;
    std::ranges::copy(message, message_text);
    return new (block) galley_error{.code = code_text, .message = message_text};
}

uint32_t galley_api_version() noexcept {
    return GALLEY_API_VERSION;
}

void galley_error_free(galley_error* error) noexcept {
    if (error != &out_of_memory) std::free(error);
}

void* galley_buffer_allocate(galley_buffer* buffer, size_t size) noexcept {
    return or_zero([&]() -> void* {
        // An empty file gets a pointer too.
        buffer->bytes.reserve(std::max<size_t>(size, 1));
        buffer->bytes.resize(size);
        return buffer->bytes.data();
    });
}

void galley_job_run(galley_job* job) noexcept {
    const std::unique_ptr<galley_job> owned(job);
    // A load's own failures go to its handle. Only running out of memory in the server's lists could end up here.
    galley_error_free(reporting([&] {
        owned->work();
        return Result<>();
    }));
}

galley_error* galley_server_create(const galley_server_options* options, galley_server** out) noexcept {
    *out = nullptr;
    return reporting([&]() -> Result<> {
        GALLEY_TRY_ASSIGN(auto paths, runtime::AssetPaths::create(text_or_empty(options->project_root),
                                                                  text_or_empty(options->shader_root)));
        auto mounts = std::make_unique<Mounts>(*options);
        if (options->files.read) GALLEY_TRY(mounts->layers()->mount(std::make_shared<CallbackSource>(options->files)));
        if (options->path) GALLEY_TRY(mounts->mount(options->path));
        auto uploader = std::make_unique<CallbackUploader>(options->uploader);
        auto executor = options->executor.submit ? std::make_unique<CallbackExecutor>(options->executor) : nullptr;
        GALLEY_TRY_ASSIGN(
            auto assets, runtime::Server::open({.source = mounts->layers(),
                                                .uploader = uploader.get(),
                                                .executor = executor.get(),
                                                .memory_budget_bytes = options->memory_budget_bytes,
                                                .watch_interval = std::chrono::milliseconds(options->watch_interval_ms),
                                                .paths = std::move(paths)}));
        *out = std::make_unique<galley_server>(std::move(uploader), std::move(executor), std::move(mounts),
                                               std::move(assets))
                   .release();
        return {};
    });
}

size_t galley_server_destroy(galley_server* server, galley_asset_visitor* on_leak, void* user) noexcept {
    if (!server) return 0;
    const std::unique_ptr<galley_server> owned(server);
    return or_zero([&] {
        const std::vector<runtime::Leak> leaks = owned->assets.shutdown();
        for (const runtime::Leak& leak : leaks) {
            const galley_asset_info info = info_of(leak.id, leak.kind, leak.name);
            if (on_leak) on_leak(user, &info);
        }
        return leaks.size();
    });
}

galley_error* galley_mount(galley_server* server, const char* path) noexcept {
    return reporting([&] { return server->mounts->mount(path).transform([&] { server->take_mounts(); }); });
}

galley_error* galley_unmount(galley_server* server, const char* path) noexcept {
    return reporting([&] { return server->mounts->unmount(path).transform([&] { server->take_mounts(); }); });
}

galley_error* galley_list(galley_server* server, galley_asset_visitor* visit, void* user) noexcept {
    return reporting([&] {
        const format::Manifest manifest = server->assets.manifest();
        std::string name;
        for (std::size_t index = 0; index < manifest.size(); ++index) {
            const format::ManifestEntry entry = manifest[index];
            name = entry.name;
            const galley_asset_info info = info_of(entry.id, entry.kind, name);
            visit(user, &info);
        }
        return Result<>();
    });
}

galley_handle galley_load(galley_server* server, galley_kind kind, const char* name,
                          galley_priority priority) noexcept {
    if (kind >= asset_kind_count || !name) return 0;
    return or_zero([&] {
        return server->hand_over(server->assets.load(static_cast<AssetKind>(kind), name, priority_of(priority)));
    });
}

galley_handle galley_load_id(galley_server* server, galley_kind kind, galley_id id, galley_priority priority) noexcept {
    if (kind >= asset_kind_count) return 0;
    return or_zero([&] {
        return server->hand_over(server->assets.load(static_cast<AssetKind>(kind), AssetId{id}, priority_of(priority)));
    });
}

galley_error* galley_add(galley_server* server, galley_kind kind, galley_bytes cooked, const char* name,
                         galley_handle* out) noexcept {
    *out = 0;
    return reporting([&]() -> Result<> {
        if (kind >= asset_kind_count) return fail(usage_code, "{} is no kind of asset", kind);
        SharedBytes copy(Bytes(std::from_range, from_c(cooked)));
        GALLEY_TRY_ASSIGN(auto asset, runtime::decode_asset(static_cast<AssetKind>(kind), std::move(copy),
                                                            server->uploader->texture_formats()));
        return server->add(std::move(asset), name, out);
    });
}

galley_error* galley_add_material(galley_server* server, const galley_material_info* material, const char* name,
                                  galley_handle* out) noexcept {
    *out = 0;
    return reporting([&]() -> Result<> {
        GALLEY_TRY_ASSIGN(format::Material data, from_c(*material));
        return server->add(runtime::Material{.data = std::move(data)}, name, out);
    });
}

galley_error* galley_add_texture(galley_server* server, const uint8_t* rgba, uint32_t width, uint32_t height, bool srgb,
                                 const char* name, galley_handle* out) noexcept {
    *out = 0;
    return reporting([&]() -> Result<> {
        constexpr std::uint32_t longest_side = 32768;
        if (std::min(width, height) == 0 || std::max(width, height) > longest_side) {
            return fail(usage_code, "a texture's sides must be from 1 to {}, not {}x{}", longest_side, width, height);
        }
        ktx::Writer writer(
            {.format = srgb ? ktx::Format::rgba8_srgb : ktx::Format::rgba8_unorm, .width = width, .height = height});
        std::memcpy(writer.image(0).data(), rgba, writer.image(0).size());
        GALLEY_TRY_ASSIGN(auto asset, runtime::decode_asset(AssetKind::texture, std::move(writer).finish()));
        return server->add(std::move(asset), name, out);
    });
}

bool galley_retain(galley_server* server, galley_handle handle) noexcept {
    return or_zero([&] { return server->assets.retain({handle}); });
}

bool galley_release(galley_server* server, galley_handle handle) noexcept {
    return or_zero([&] { return server->assets.release({handle}); });
}

galley_error* galley_update(galley_server* server, uint64_t budget_ns) noexcept {
    return reporting([&] {
        server->assets.update(duration_of(budget_ns));
        return Result<>();
    });
}

galley_error* galley_wait(galley_server* server, galley_handle handle, uint64_t limit_ns) noexcept {
    return reporting([&] { return server->assets.wait(server->lock(handle), duration_of(limit_ns)); });
}

galley_error* galley_wait_all(galley_server* server, uint64_t limit_ns) noexcept {
    return reporting([&]() -> Result<> {
        if (server->assets.wait_all(duration_of(limit_ns))) return {};
        return fail(codes::asset_still_loading, "assets are still loading");
    });
}

galley_error* galley_poll(galley_server* server, bool* changed) noexcept {
    return reporting([&] {
        const Result<bool> polled = server->assets.poll();
        if (changed) *changed = polled.value_or(false);
        return polled.transform([](bool) {});
    });
}

galley_error* galley_reload(galley_server* server, galley_handle handle) noexcept {
    return reporting([&]() -> Result<> {
        const runtime::AnyHandle held = server->lock(handle);
        if (!held) return fail(codes::asset_no_handle, "cannot reload an asset: the handle is not a live one");
        server->assets.reload(held);
        return {};
    });
}

galley_progress galley_get_progress(galley_server* server) noexcept {
    const runtime::Progress progress = server->assets.progress();
    return {.total = progress.total,
            .done = progress.done,
            .failed = progress.failed,
            .total_bytes = progress.total_bytes,
            .done_bytes = progress.done_bytes,
            .memory_bytes = server->assets.memory_use().bytes};
}

galley_subscription* galley_subscribe(galley_server* server, galley_subscriber* subscriber, void* user) noexcept {
    const auto tell = [subscriber, user](const runtime::Event& event) {
        galley_error error{};
        if (event.error) error = {.code = event.error->code.c_str(), .message = event.error->message.c_str()};
        const galley_event told{.change = std::to_underlying(event.change),
                                .handle = event.asset.bits,
                                .asset = info_of(event.id, event.asset.kind(), event.name),
                                .error = event.error ? &error : nullptr};
        subscriber(user, &told);
    };
    return or_zero([&] { return std::make_unique<galley_subscription>(server->assets.subscribe(tell)).release(); });
}

void galley_unsubscribe(galley_subscription* subscription) noexcept {
    delete subscription;
}

galley_state galley_get_state(galley_server* server, galley_handle handle) noexcept {
    return std::to_underlying(server->lock(handle).state());
}

galley_id galley_get_id(galley_server* server, galley_handle handle) noexcept {
    return server->lock(handle).id().value;
}

size_t galley_get_count(galley_server* server, galley_handle handle) noexcept {
    const runtime::AnyHandle held = server->lock(handle);
    return held ? held.count() - 1 : 0;
}

size_t galley_get_name(galley_server* server, galley_handle handle, char* out, size_t capacity) noexcept {
    const std::string name = or_zero([&] { return server->lock(handle).name(); });
    if (capacity > 0) out[name.copy(out, capacity - 1)] = '\0';
    return name.size();
}

galley_error* galley_get_error(galley_server* server, galley_handle handle) noexcept {
    return reporting([&] {
        const std::optional<Error> error = server->lock(handle).error();
        return error ? std::unexpected(*error) : Result<>();
    });
}

const galley_model* galley_get_model(const galley_server* server, galley_handle handle) noexcept {
    return to_c(server->get<runtime::Model>(handle));
}

const galley_mesh* galley_get_mesh(const galley_server* server, galley_handle handle) noexcept {
    return to_c(server->data<runtime::Mesh>(handle));
}

const galley_material* galley_get_material(const galley_server* server, galley_handle handle) noexcept {
    return to_c(server->get<runtime::Material>(handle));
}

const galley_texture* galley_get_texture(const galley_server* server, galley_handle handle) noexcept {
    return to_c(server->data<runtime::Texture>(handle));
}

const galley_clip* galley_get_clip(const galley_server* server, galley_handle handle) noexcept {
    return to_c(server->data<runtime::Clip>(handle));
}

bool galley_get_bytes(const galley_server* server, galley_handle handle, galley_bytes* out) noexcept {
    const SharedBytes* bytes = server->data<runtime::Raw>(handle);
    if (!bytes) bytes = server->data<runtime::Shader>(handle);
    if (const auto* scene = server->data<runtime::Scene>(handle)) bytes = &scene->bytes();
    if (bytes) *out = to_c(bytes->span());
    return bytes != nullptr;
}

galley_resource galley_get_resource(const galley_server* server, galley_handle handle) noexcept {
    if (const auto* mesh = server->get<runtime::Mesh>(handle)) return mesh->resource;
    if (const auto* material = server->get<runtime::Material>(handle)) return material->resource;
    if (const auto* texture = server->get<runtime::Texture>(handle)) return texture->resource;
    if (const auto* shader = server->get<runtime::Shader>(handle)) return shader->resource;
    return 0;
}
