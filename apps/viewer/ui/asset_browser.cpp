#include <algorithm>
#include <array>

#include "document.hpp"
#include "galley/core/asset_name.hpp"
#include "panels.hpp"

namespace galley::viewer {
namespace {

constexpr std::array filter_names{"All",   "Models",  "Meshes", "Materials", "Textures",
                                  "Clips", "Shaders", "Scenes", "Raw"};
static_assert(filter_names.size() == asset_kind_count + 1);

bool is_part(const format::Manifest& manifest, const format::ManifestEntry& entry) {
    return std::ranges::any_of(NameSplits(entry.name),
                               [&](NameSplit split) { return !split.part.empty() && manifest.find(split.source); });
}

}  // namespace

void AssetBrowser::list(const format::Manifest& manifest) {
    manifest_ = manifest;
    rows_ = manifest.entries();
    std::erase_if(rows_, [&](const format::ManifestEntry& entry) {
        if (filter_ != 0 && std::to_underlying(entry.kind) != filter_ - 1) return true;
        // The parts of models would bury the files, so they wait to be asked for.
        return !search_.matches(entry.name) || (filter_ == 0 && search_.empty() && is_part(manifest, entry));
    });
    std::ranges::sort(rows_, {}, &format::ManifestEntry::name);
}

void AssetBrowser::draw(Workbench& bench) {
    Session& session = bench.session();
    if (session.server() == nullptr) {
        ui::placeholder("Nothing is cooked yet.");
        return;
    }
    if (std::exchange(takes_focus_, false)) ImGui::SetKeyboardFocusHere();
    ImGui::SetNextItemWidth(-ui::em(6.4f));
    const bool searched = search_.draw("Search");
    ImGui::SameLine();
    ImGui::SetNextItemWidth(-FLT_MIN);
    const auto filter =
        ui::choice("##kind", filter_, filter_names.size(), [](std::size_t index) { return filter_names[index]; });
    filter_ = filter.value_or(filter_);
    const format::Manifest manifest = session.server()->manifest();
    if (searched || filter || !manifest_ || manifest_->checksum() != manifest.checksum()) list(manifest);
    if (search_.entered() && !rows_.empty()) bench.show(rows_.front());

    const AssetId subject = bench.document() != nullptr ? bench.document()->subject().id : AssetId();
    const AssetId shown = bench.tab == Tab::texture ? session.texture().id() : subject;
    if (ImGui::BeginChild("assets")) {
        if (rows_.empty()) ui::placeholder(manifest.size() == 0 ? "There are no assets." : "No asset matches.");
        ui::visible_rows(rows_.size(), [&](std::size_t index) {
            const format::ManifestEntry& entry = rows_[index];
            const ui::Row row{.name = entry.name, .detail = to_string(entry.kind), .selected = entry.id == shown};
            if (ui::row(static_cast<int>(index), row)) bench.show(entry);
        });
    }
    ImGui::EndChild();
}

}  // namespace galley::viewer
