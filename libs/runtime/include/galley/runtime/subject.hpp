// Which model or scene a user means, for tools that draw or export one.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "galley/core/error.hpp"
#include "galley/format/manifest.hpp"

namespace galley::runtime {

struct Subject {
    AssetId id{};
    std::string name{};
    /// A model or a scene.
    AssetKind kind = AssetKind::model;
};

/// The model or scene with this name. With no name: the only scene, or if there are no scenes, the only model.
[[nodiscard]] Result<Subject> choose_subject(const format::Manifest& manifest, std::string_view name);

/// For a message that offers a choice: `"Run", "Walk"`, cut short after a dozen; or `none`.
[[nodiscard]] std::string quoted_names(std::span<const std::string_view> names);

}  // namespace galley::runtime
