// The asset server, as galley.h shows it.
#include "server.hpp"

#include <algorithm>
#include <cstdlib>

#include "callbacks.hpp"

using namespace galley;
using namespace galley::c_api;

struct galley_subscription {
    runtime::Subscription subscription;
};

namespace {

static_assert(GALLEY_RAW + 1 == asset_kind_count && GALLEY_FAILED == std::to_underlying(runtime::State::failed));
static_assert(GALLEY_MANIFEST_FAILED == std::to_underlying(runtime::Change::manifest_failed));

constexpr galley_error out_of_memory{.code = "asset.exception", .message = "out of memory"};

std::chrono::nanoseconds duration_of(std::uint64_t ns) {
    return std::chrono::nanoseconds(std::min<std::uint64_t>(ns, runtime::no_time_limit.count()));
}

runtime::Priority priority_of(galley_priority priority) {
    return static_cast<runtime::Priority>(std::clamp<galley_priority>(priority, GALLEY_LOW, GALLEY_HIGH) - GALLEY_LOW);
}

galley_asset_info info_of(AssetId id, AssetKind kind, const std::string& name) {
    return {.id = id.value, .kind = std::to_underlying(kind), .name = name.c_str()};
}

/// Once a mount has succeeded, another layer's trouble is for subscribers to hear of.
void take_mounts(galley_server& server) {
    [[maybe_unused]] const Result<bool> polled = server.assets.poll();
}

galley_error* mount(galley_server& server, const char* path, runtime::FileAccess access) noexcept {
    return reporting([&] { return server.mounts->mount(path, access).transform([&] { take_mounts(server); }); });
}

}  // namespace

Mounts::Mounts(const galley_server_options& options) {
    if (options.pack_index_bytes > 0) limits_.index_bytes = options.pack_index_bytes;
    if (options.pack_asset_bytes > 0) limits_.asset_bytes = options.pack_asset_bytes;
}

Result<> Mounts::mount(const std::string& path, runtime::FileAccess access) {
    const std::scoped_lock lock(mutex_);
    if (by_path_.contains(path)) return fail(usage_code, "{} is mounted already", path);
    const auto source = runtime::source_at(path, limits_, access);
    GALLEY_TRY(layers_->mount(source));
    by_path_.emplace(path, source);
    return {};
}

Result<> Mounts::unmount(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_path_.find(path);
    if (found == by_path_.end()) return fail(usage_code, "{} is not mounted", path);
    GALLEY_TRY(layers_->unmount(found->second));
    by_path_.erase(found);
    return {};
}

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

galley_error* galley_server_create(const galley_server_options* options, galley_server** out) noexcept {
    *out = nullptr;
    return reporting([&]() -> Result<> {
        GALLEY_TRY_ASSIGN(auto paths, runtime::AssetPaths::create(text_or_empty(options->project_root),
                                                                  text_or_empty(options->shader_root)));
        auto mounts = std::make_unique<Mounts>(*options);
        if (options->files.read) GALLEY_TRY(mounts->layers()->mount(source_of(options->files)));
        if (options->path) GALLEY_TRY(mounts->mount(options->path, runtime::FileAccess::copy));
        auto uploader = uploader_of(options->uploader);
        auto executor = options->executor.submit ? executor_of(options->executor) : nullptr;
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
    return mount(*server, path, runtime::FileAccess::copy);
}

galley_error* galley_mount_mapped(galley_server* server, const char* path) noexcept {
    return mount(*server, path, runtime::FileAccess::map);
}

galley_error* galley_unmount(galley_server* server, const char* path) noexcept {
    return reporting([&] { return server->mounts->unmount(path).transform([&] { take_mounts(*server); }); });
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
    return copy_out(or_zero([&] { return server->lock(handle).name(); }), out, capacity);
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
