// The error codes of `runtime`. A load can also fail with those of `core`, `format` and `ktx`, or with the uploader's.
#pragma once

#include <string_view>

namespace galley::codes {

/// No asset has this name or id.
inline constexpr std::string_view asset_not_found = "asset.not-found";
/// No model or scene was named, and there is not exactly one to choose.
inline constexpr std::string_view asset_not_named = "asset.not-named";
/// The asset exists, but is not of the kind that was asked for.
inline constexpr std::string_view asset_wrong_kind = "asset.wrong-kind";
/// A cooked file does not have the size or the hash that the manifest gives.
inline constexpr std::string_view asset_damaged = "asset.damaged";
/// An asset that this one needs failed to load.
inline constexpr std::string_view asset_part_failed = "asset.part-failed";
/// A model and one of its meshes or clips do not fit together, or the manifest omits a dependency.
inline constexpr std::string_view asset_mismatch = "asset.mismatch";
/// An asset made in code was given the name of another.
inline constexpr std::string_view asset_name_taken = "asset.name-taken";
/// Only an asset made in code can be replaced.
inline constexpr std::string_view asset_not_replaceable = "asset.not-replaceable";
/// A path leads out of the project's root.
inline constexpr std::string_view asset_outside_project = "asset.outside-project";
/// The handle is null or stale, or the server has shut down.
inline constexpr std::string_view asset_no_handle = "asset.no-handle";
/// `wait` returned before the load had ended.
inline constexpr std::string_view asset_still_loading = "asset.still-loading";
/// An uploader of the C API refused the asset.
inline constexpr std::string_view asset_upload_failed = "asset.upload-failed";
/// A source or an uploader threw an exception, or memory ran out.
inline constexpr std::string_view asset_exception = "asset.exception";

}  // namespace galley::codes
