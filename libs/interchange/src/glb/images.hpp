// Images in the forms that glTF reads: copied where they can be, and otherwise converted to PNG.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "galley/interchange/glb.hpp"

namespace galley::interchange::glb {

/// How a map reads an image.
struct ImageUse {
    MapContent content = MapContent::color;
    /// The channel that red must be copied to.
    std::uint8_t red_to = 0;

    [[nodiscard]] static ImageUse of(MapSlot slot, bool in_red) {
        const MapSlotInfo& info = describe(slot);
        return {.content = info.content, .red_to = in_red ? info.channel : std::uint8_t{0}};
    }

    friend auto operator<=>(const ImageUse&, const ImageUse&) = default;
};

inline constexpr std::string_view basis_type = "image/ktx2";

struct ImageForm {
    DeferredFile file{};
    std::string_view media_type{};
};

/// Uses that can share a form do.
struct ImageForms {
    std::vector<ImageForm> forms{};
    std::map<ImageUse, std::size_t> form_of{};
};

[[nodiscard]] Result<ImageForms> prepare_image(const DeferredFile& source, const std::set<ImageUse>& uses,
                                               GlbProfile profile, Diagnostics& diagnostics);

}  // namespace galley::interchange::glb
