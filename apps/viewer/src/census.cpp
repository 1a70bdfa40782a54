#include "census.hpp"

namespace galley::viewer {
namespace {

/// A Basis texture is larger than its file, and what was made in code has none.
std::uint64_t bytes_of(const runtime::AnyHandle& handle, const format::Manifest& manifest) {
    if (const auto* const texture = runtime::Handle<runtime::Texture>(handle).get()) {
        return texture->data.layout().total_bytes();
    }
    if (const auto* const mesh = runtime::Handle<runtime::Mesh>(handle).get()) return mesh->data.bytes().size();
    const std::optional<format::ManifestEntry> entry = manifest.find(handle.id());
    return entry && handle.state() == runtime::State::ready ? entry->size : 0;
}

}  // namespace

Census::Census(runtime::Server& server)
    : server_(server), subscription_(server.subscribe([this](const runtime::Event& event) {
          ++event_count_;
          if (!event.asset) return;
          seen_.insert(event.asset);
          if (event.error) troubled_.insert(event.asset);
      })) {}

void Census::forget_released() {
    if (seen_.size() <= 2 * server_.memory_use().assets) return;
    std::erase_if(seen_, [&](runtime::AnyWeakHandle weak) { return !server_.lock(weak); });
}

std::vector<LoadedAsset> Census::assets() {
    const format::Manifest manifest = server_.manifest();
    std::vector<LoadedAsset> assets;
    std::erase_if(seen_, [&](runtime::AnyWeakHandle weak) {
        const runtime::AnyHandle handle = server_.lock(weak);
        if (!handle) return true;
        assets.push_back({.kind = weak.kind(),
                          .id = handle.id(),
                          .name = handle.name(),
                          .bytes = bytes_of(handle, manifest),
                          .references = handle.count() - 1,
                          .state = handle.state(),
                          .is_stale = handle.state() == runtime::State::ready && handle.error()});
        return false;
    });
    return assets;
}

std::vector<Error> Census::failures() {
    std::vector<Error> errors;
    std::erase_if(troubled_, [&](runtime::AnyWeakHandle weak) {
        std::optional<Error> error = server_.lock(weak).error();
        if (error) errors.push_back(*error);
        return !error;
    });
    return errors;
}

}  // namespace galley::viewer
