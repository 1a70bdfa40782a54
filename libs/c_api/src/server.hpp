// What a galley_server is.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "boundary.hpp"
#include "galley/runtime/server.hpp"

namespace galley::c_api {

/// Layers, known by their paths.
class Mounts {
public:
    explicit Mounts(const galley_server_options& options);

    [[nodiscard]] const std::shared_ptr<runtime::Layers>& layers() const { return layers_; }

    [[nodiscard]] Result<> mount(const std::string& path, runtime::FileAccess access);
    [[nodiscard]] Result<> unmount(const std::string& path);

private:
    format::PackLimits limits_;
    std::shared_ptr<runtime::Layers> layers_ = std::make_shared<runtime::Layers>();
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<runtime::Source>> by_path_;
};

}  // namespace galley::c_api

struct galley_server {
    // The server comes last, so that it ends first.
    std::unique_ptr<galley::runtime::Uploader> uploader;
    std::unique_ptr<galley::runtime::Executor> executor;
    std::unique_ptr<galley::c_api::Mounts> mounts;
    galley::runtime::Server assets;

    /// The caller's own count on a handle that C++ is about to destroy.
    galley_handle hand_over(const galley::runtime::AnyHandle& handle) {
        assets.retain(handle.weak());
        return handle.weak().bits;
    }

    [[nodiscard]] galley::runtime::AnyHandle lock(galley_handle handle) { return assets.lock({handle}); }

    template <class T>
    [[nodiscard]] const T* get(galley_handle handle) const {
        return assets.get(galley::runtime::WeakHandle<T>{{handle}});
    }

    template <class T>
    [[nodiscard]] auto data(galley_handle handle) const {
        const T* const asset = get<T>(handle);
        return asset ? &asset->data : nullptr;
    }
};
