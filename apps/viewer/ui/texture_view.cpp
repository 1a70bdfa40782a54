#include <imgui_internal.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "galley/interchange/image_file.hpp"
#include "galley/render/texture_image.hpp"
#include "panels.hpp"

namespace galley::viewer {
namespace {

constexpr std::array channel_names{"RGB", "RGBA", "R", "G", "B", "A"};

ImVec2 size_of(const ktx::Layout& layout) {
    return {static_cast<float>(layout.width), static_cast<float>(layout.height)};
}

}  // namespace

void TextureView::follow(Workbench& bench, const runtime::Texture& texture) {
    const Session& session = bench.session();
    if (std::exchange(id_, session.texture().id()) != id_) {
        level_ = 0;
        zoom_ = 1;
        center_ = {0.5f, 0.5f};
        source_ = gpu::Image();
        version_ = {};
    }
    if (version_.data() != texture.data.level(0).data()) {
        version_ = texture.data.level(0);
        layout_ = texture.data.layout();
        level_ = std::min(level_, static_cast<int>(layout_.levels) - 1);
        cooked_ = render::upload_texture(bench.device, texture.data);
        is_source_current_ = false;
    }
    if (has_news()) take_source(bench.device);
    // In a large project, the watcher writes down where a texture came from a while after it has cooked it.
    if (!source_ && session.preview().cook && ImGui::GetTime() > retry_at_s_) is_source_current_ = false;
    if (is_source_current_ || reading_.valid() || !compares_) return;
    is_source_current_ = true;
    retry_at_s_ = std::numeric_limits<double>::infinity();
    const auto read = [manifest = bench.session().server()->manifest(), folder = session.preview().folder,
                       id = id_]() -> Result<Source> {
        GALLEY_TRY_ASSIGN(const cook::OriginalImage original,
                          cook::read_original(folder, manifest.find(id).value_or(format::ManifestEntry())));
        Diagnostics told_by_the_cook;
        GALLEY_TRY_ASSIGN(const std::unique_ptr<ktx::RowReader> rows,
                          interchange::open_image(original.file, {}, told_by_the_cook));
        const ktx::ImageInfo& info = rows->info();
        Bytes texels(info.row_bytes() * info.height);
        GALLEY_TRY(rows->read(texels));
        return Source{.size = {info.width, info.height},
                      .texels = std::move(texels),
                      .is_float = info.is_float,
                      .channel = original.channel,
                      .file_bytes = original.file.size()};
    };
    reading_ = std::async(std::launch::async, read);
}

bool TextureView::has_news() const {
    return reading_.valid() && reading_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

void TextureView::take_source(gpu::Device& device) {
    const Result<Source> source = reading_.get();
    retry_at_s_ = ImGui::GetTime() + 1;
    // It is of a texture or a version that is no longer shown.
    if (!is_source_current_) return;
    source_ = source.and_then([&](const Source& read) {
        source_channel_ = read.channel;
        source_bytes_ = read.file_bytes;
        const bool is_linear = ktx::describe(layout_.format).numeric == ktx::Numeric::unorm;
        const ktx::Format bytes = is_linear ? ktx::Format::rgba8_unorm : ktx::Format::rgba8_srgb;
        return render::upload_texture(device,
                                      {read.is_float ? ktx::Format::rgba32_sfloat : bytes, read.size, read.texels});
    });
}

void TextureView::draw_controls() {
    for (std::size_t index = 0; index < channel_names.size(); ++index) {
        if (ui::toggle(channel_names[index], index == shown_channels_)) shown_channels_ = index;
        ImGui::SameLine(0, ui::em(index + 1 < channel_names.size() ? 0.15f : 0.6f));
    }
    ImGui::Checkbox("Source", &compares_);
    const bool is_hdr = ktx::describe(layout_.format).numeric == ktx::Numeric::real;
    ImGui::SameLine(0, ui::em(0.6f));
    if (ImGui::GetContentRegionAvail().x < ui::em(is_hdr ? 17 : 10)) ImGui::NewLine();
    ImGui::SetNextItemWidth(is_hdr ? -ui::em(7.4f) : -FLT_MIN);
    const std::string mip = formatted("Mip %d: {}x{}", layout_.level_width(level_), layout_.level_height(level_));
    ImGui::SliderInt("##mip", &level_, 0, static_cast<int>(layout_.levels) - 1, mip.c_str(), ImGuiSliderFlags_NoInput);
    if (!is_hdr) return;
    ImGui::SameLine();
    ImGui::SetNextItemWidth(-FLT_MIN);
    ImGui::SliderFloat("##exposure", &exposure_stops_, -16, 16, "%.1f stops", ImGuiSliderFlags_AlwaysClamp);
}

float TextureView::pixels_per_texel(ImVec2 pane) const {
    const ImVec2 fit = pane / size_of(layout_);
    return zoom_ * std::min(fit.x, fit.y);
}

/// Both panes move together. The texel under the pointer stays there as the wheel turns.
void TextureView::steer(ImVec2 pane) {
    const ImGuiIO& io = ImGui::GetIO();
    const auto extent = [&] { return size_of(layout_) * pixels_per_texel(pane); };
    if (ImGui::IsItemActive() && !ImGui::IsItemActivated()) center_ -= io.MouseDelta / extent();
    if (ImGui::IsItemHovered() && io.MouseWheel != 0) {
        const ImVec2 offset = io.MousePos - ImGui::GetItemRectMin() - pane / 2;
        center_ += offset / extent();
        zoom_ = std::clamp(zoom_ * std::pow(1.25f, io.MouseWheel), 0.25f, 4096.0f);
        center_ -= offset / extent();
    }
    center_ = ImClamp(center_, {0, 0}, {1, 1});
    if (ImGui::IsItemHovered() && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) {
        zoom_ = 1;
        center_ = {0.5f, 0.5f};
    }
}

/// The source shows only the channels that the cook kept, so that the two can be compared.
Channels TextureView::channels_of(bool is_source) const {
    const std::uint8_t kept = ktx::describe(layout_.format).channels;
    Channels from{Channel::red, Channel::green, kept > 2 ? Channel::blue : Channel::zero,
                  kept > 3 ? Channel::alpha : Channel::one};
    if (kept == 1) from[0] = from[1] = from[2] = static_cast<Channel>(is_source ? source_channel_ : 0);
    // Two channels are a normal map's, which is known by its blue.
    if (kept == 2 && shown_channels_ < 2) from[2] = Channel::one;
    if (shown_channels_ == 1) return from;
    if (shown_channels_ == 0) return {from[0], from[1], from[2], Channel::one};
    const Channel only = from[shown_channels_ - 2];
    return {only, only, only, Channel::one};
}

void TextureView::draw_pane(Painter& painter, const Result<gpu::Image>& image, bool is_source, ImVec2 low,
                            ImVec2 size) const {
    ImDrawList& list = *ImGui::GetWindowDrawList();
    list.PushClipRect(low, low + size, true);
    list.AddRectFilled(low, low + size, theme::well);
    if (image && *image) {
        const ImVec2 extent = size_of(layout_) * pixels_per_texel(size);
        const ImVec2 corner = ImFloor(low + size / 2 - center_ * extent);
        // The source may be larger than what was cooked from it. Neither is shown finer than the screen is.
        const auto width = static_cast<float>(image->desc().size.x);
        const float wanted =
            static_cast<float>(level_) + (level_ > 0 ? std::round(std::log2(width / size_of(layout_).x)) : 0);
        const float finest = std::log2(width / (extent.x * ImGui::GetIO().DisplayFramebufferScale.x));
        const float level =
            std::clamp(std::max(wanted, std::floor(finest)), 0.0f, static_cast<float>(image->desc().levels - 1));
        const ktx::Numeric numeric = ktx::describe(layout_.format).numeric;
        if (shown_channels_ == 1) ui::chequers(corner, corner + extent);
        list.AddImage(painter.show({.image = &*image,
                                    .channels = channels_of(is_source),
                                    .level = static_cast<std::uint32_t>(level),
                                    .smooth = finest > level,
                                    .is_linear = numeric != ktx::Numeric::unorm,
                                    .gain = numeric == ktx::Numeric::real ? std::exp2(exposure_stops_) : 1}),
                      corner, corner + extent);
    } else {
        const std::string why = image ? "Reading..." : "It cannot be shown: " + image.error().message;
        list.AddText(nullptr, 0, low + ImVec2(ui::em(), ui::em()), theme::faint, why.c_str(), nullptr,
                     size.x - ui::em(2));
    }
    list.PopClipRect();
}

void TextureView::draw(Workbench& bench) {
    const runtime::Handle<runtime::Texture>& texture = bench.session().texture();
    if (texture.get() == nullptr) {
        const std::optional<Error> error = texture.error();
        const char* const waiting = texture ? "Loading..." : "Choose a texture under Assets, or in a material.";
        ui::placeholder(error ? error->message : waiting);
        return;
    }
    follow(bench, *texture.get());
    ui::text(texture.name());
    draw_controls();

    const float gap = ImGui::GetStyle().ItemSpacing.x;
    const ImVec2 room = ImGui::GetContentRegionAvail() - ImVec2(0, ImGui::GetTextLineHeightWithSpacing());
    const ImVec2 pane = ImMax(ImFloor(ImVec2(compares_ ? (room.x - gap) / 2 : room.x, room.y)), {1, 1});
    for (const bool is_source : {true, false}) {
        if (is_source && !compares_) continue;
        ImGui::BeginChild(is_source ? "source" : "cooked", {pane.x, 0}, 0,
                          ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse);
        std::string caption = formatted("Cooked: {}x{} {}, {}", layout_.width, layout_.height,
                                        ktx::to_string(layout_.format), byte_count(layout_.total_bytes()));
        if (is_source) {
            caption = source_ && *source_ ? formatted("Source: {}x{}, {}", source_->desc().size.x,
                                                      source_->desc().size.y, byte_count(source_bytes_))
                                          : "Source";
        }
        ui::text(caption, theme::faint);
        ImGui::InvisibleButton("pane", pane, ImGuiButtonFlags_MouseButtonMask_);
        steer(pane);
        draw_pane(bench.painter, is_source ? source_ : cooked_, is_source, ImGui::GetItemRectMin(), pane);
        ImGui::EndChild();
        ImGui::SameLine();
    }
}

}  // namespace galley::viewer
