// The steps from a manifest's entry to an asset that is in use. They keep no state, and the server and verify share
// them.
#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "galley/runtime/assets.hpp"
#include "galley/runtime/codes.hpp"
#include "galley/runtime/source.hpp"
#include "galley/runtime/uploader.hpp"

namespace galley::runtime {

[[nodiscard]] inline AssetKind kind_of(const AnyAsset& asset) {
    return static_cast<AssetKind>(asset.index());
}

/// The cooked size, for an asset that no manifest lists.
[[nodiscard]] std::uint64_t size_of(const AnyAsset& asset);

/// The source's newest snapshot, unless it is a patch with no base.
[[nodiscard]] Result<SnapshotPtr> whole_snapshot(Source& source);

/// Reads, checks size and hash, and decodes. An error does not name the asset: several may share these bytes.
[[nodiscard]] Result<AnyAsset> read_asset(const Snapshot& snapshot, const format::ManifestEntry& entry,
                                          const format::ForEach& for_each, const ktx::GpuFormats& gpu = {});

/// The asset's parts: sorted, each once.
[[nodiscard]] std::vector<format::AssetReference> references_of(const AnyAsset& asset);

/// As much of a mesh or clip as must agree with its model.
struct PartShape {
    std::size_t primitives = 0;
    std::uint32_t joints = 0;
    std::uint32_t nodes = 0;
};

[[nodiscard]] PartShape shape_of(const AnyAsset& part);

/// Whether an engine can draw and animate the model with these parts and stay in bounds. `shapes` has one for each
/// of `references`.
[[nodiscard]] Result<> check_fit(const format::Model& model, std::span<const format::AssetReference> references,
                                 std::span<const PartShape> shapes);

/// Points a model or a material at its parts, one for each of `references`, if they fit it.
[[nodiscard]] Result<> bind_parts(AnyAsset& asset, std::span<const format::AssetReference> references,
                                  std::span<const AnyAsset* const> parts);

/// Sets the asset's resource, if its kind has one.
[[nodiscard]] Result<> upload(Uploader& uploader, AnyAsset& asset, std::string_view name);
void free_resource(Uploader& uploader, const AnyAsset& asset);

/// The errors for a part that failed and for an entry of another kind. Neither names the asset that they are about.
[[nodiscard]] std::unexpected<Error> part_failure(AssetKind kind, const Error& cause);
[[nodiscard]] std::unexpected<Error> wrong_kind(AssetKind actual, AssetKind wanted);

/// Calls the engine's code: an exception there fails one load, and does not end a worker or an update.
template <class Work>
auto catching(Work work) -> decltype(work()) {
    try {
        return work();
    } catch (const std::exception& exception) {
        return fail(codes::asset_exception, "an exception was thrown: {}", exception.what());
    } catch (...) {
        return fail(codes::asset_exception, "an exception was thrown");
    }
}

}  // namespace galley::runtime
