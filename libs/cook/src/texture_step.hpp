// Brings texture assets up to date.
#pragma once

#include <optional>

#include "kitchen.hpp"
#include "sources.hpp"

namespace galley::cook {

/// The format of a texture that no rule gives one. Nothing stands for the usage's own, which is a BC one.
[[nodiscard]] std::optional<texture::Encoding> format_for(Target target, texture::Usage usage);

/// What the rules and the target make of an image with this usage.
[[nodiscard]] texture::TextureSettings texture_settings(const Kitchen& kitchen, const AssetSettings& rules,
                                                        texture::Usage usage);

/// From an image file's header. One that cannot be read has no texels.
[[nodiscard]] Extent image_extent(const Kitchen& kitchen, const SharedBytes& file);

/// The ingredients that a model's texture has today, if its image has this content.
[[nodiscard]] Ingredients map_ingredients(const Kitchen& kitchen, const Source& model, const Part& part,
                                          const Hash& content);

/// For a model's texture whose image is a file. Gives the job that makes it, unless none is needed.
[[nodiscard]] Result<std::optional<Scheduler::Job>> plan_file_map(Kitchen& kitchen, const Source& model, Part& part);

/// The same for one whose image is inside the model. `changed_file` is what made the model import again.
[[nodiscard]] std::optional<Scheduler::Job> plan_embedded_map(Kitchen& kitchen, const Source& model, Part& part,
                                                              const SharedBytes& image, std::string_view changed_file);

/// The same for an image as an asset of its own. Its usage comes from a rule; or else from what materials need of it;
/// or else from its name and header.
[[nodiscard]] std::optional<Scheduler::Job> plan_image(Kitchen& kitchen, Source& image, Part& part);

}  // namespace galley::cook
