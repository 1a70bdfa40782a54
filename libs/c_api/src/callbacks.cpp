#include "callbacks.hpp"

#include <algorithm>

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

namespace {

using runtime::Resource;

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

}  // namespace

std::unique_ptr<runtime::Uploader> c_api::uploader_of(const galley_uploader& callbacks) {
    return std::make_unique<CallbackUploader>(callbacks);
}

std::shared_ptr<runtime::Source> c_api::source_of(const galley_files& callbacks) {
    return std::make_shared<CallbackSource>(callbacks);
}

std::unique_ptr<runtime::Executor> c_api::executor_of(const galley_executor& callbacks) {
    return std::make_unique<CallbackExecutor>(callbacks);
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
