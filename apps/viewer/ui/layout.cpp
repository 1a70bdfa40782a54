#include "layout.hpp"

#include <imgui_internal.h>

#include <algorithm>

#include "commands.hpp"
#include "document.hpp"

namespace galley::viewer {
namespace {

constexpr ImGuiWindowFlags fixed = ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse;

/// A part of the window. With no `margin`, what it holds reaches its edges.
void region(const char* id, ImVec2 size, bool margin, const std::function<void()>& draw) {
    if (ImGui::BeginChild(id, size, margin ? ImGuiChildFlags_AlwaysUseWindowPadding : 0, margin ? 0 : fixed)) draw();
    ImGui::EndChild();
}

/// Takes back the gap that ImGui leaves under the last item.
void close_gap() {
    ImGui::SetCursorPosY(ImGui::GetCursorPosY() - ImGui::GetStyle().ItemSpacing.y);
}

template <class Enum>
void tabs(Enum& current, const std::vector<std::string>& names) {
    current = static_cast<Enum>(ui::tabs(names, std::to_underlying(current)));
    close_gap();
}

/// Between two regions. Returns how far it was dragged, in ems.
float splitter(const char* id, float height) {
    ImGui::SameLine(0, 0);
    ImGui::InvisibleButton(id, {ImFloor(ui::em(0.27f)), height});
    const bool is_lit = ImGui::IsItemHovered() || ImGui::IsItemActive();
    if (is_lit) ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeEW);
    ImGui::GetWindowDrawList()->AddRectFilled(ImGui::GetItemRectMin(), ImGui::GetItemRectMax(),
                                              is_lit ? theme::accent : theme::well);
    const float dragged_em =
        ImGui::IsItemActive() && !ImGui::IsItemActivated() ? ImGui::GetIO().MouseDelta.x / ui::em() : 0;
    ImGui::SameLine(0, 0);
    return dragged_em;
}

const char* hint_for(const Workbench& bench) {
    if (bench.tab == Tab::texture) return "Drag to pan, wheel to zoom, double click to fit.  F1 for help";
    if (bench.tab != Tab::scene) return "F1 for help";
    return bench.flies ? "Drag to look, W A S D to fly, wheel for speed.  F1 for help"
                       : "Drag to orbit, wheel to zoom, click to select, F to frame.  F1 for help";
}

void draw_status(const Workbench& bench) {
    const ImVec2 corner = ImGui::GetWindowPos();
    ImGui::GetWindowDrawList()->AddRectFilled(corner, corner + ImGui::GetWindowSize(), theme::well);
    ImGui::SetCursorPos({ImGui::GetStyle().WindowPadding.x, ImGui::GetStyle().FramePadding.y});
    if (!bench.notice.text.empty()) {
        ui::text(bench.notice.text, bench.notice.is_error ? theme::error : theme::good);
    } else if (!bench.activity.empty()) {
        ui::text(bench.activity, theme::accent);
    } else {
        ui::text(hint_for(bench), theme::faint);
    }
}

std::string why_nothing_is_shown(const Workbench& bench) {
    if (!bench.activity.empty()) return bench.activity + "...";
    return "Choose a model or a scene under Assets, or drop a file here.";
}

}  // namespace

void Layout::follow(Workbench& bench) {
    Session& session = bench.session();
    const bool has_document = bench.document() != nullptr;
    if (has_document && !had_document_) {
        entity_tree_ = {};
        bench.must_redraw = true;
    }
    const bool is_waiting = session.server() == nullptr || session.loading();
    if (!has_document && !is_waiting) left_ = Left::assets;
    if (!has_document && session.texture() && !had_texture_) bench.tab = Tab::texture;
    had_document_ = has_document;
    had_texture_ = static_cast<bool>(session.texture());
}

void Layout::draw_left(Workbench& bench) {
    tabs(left_, {"Entities", "Assets"});
    region("list", {}, true, [&] {
        if (left_ == Left::assets) {
            asset_browser_.draw(bench);
        } else if (bench.document() != nullptr) {
            entity_tree_.draw(bench, *bench.document());
        }
    });
}

void Layout::draw_right(Workbench& bench) {
    tabs(right_, {"Inspector", "Render", "Statistics"});
    ImGui::PushID(std::to_underlying(right_));
    region("form", {}, true, [&] {
        if (right_ == Right::settings) draw_settings(bench);
        if (right_ == Right::statistics) draw_statistics(bench);
        if (right_ == Right::inspector && bench.document() != nullptr) draw_inspector(bench, *bench.document());
    });
    ImGui::PopID();
}

void Layout::draw_scene(Workbench& bench) {
    Document* const document = bench.document();
    if (document == nullptr) {
        ui::placeholder(why_nothing_is_shown(bench));
        return;
    }
    const float timeline = bench.shows_panels ? ImGui::GetFrameHeight() + 2 * ImGui::GetStyle().WindowPadding.y : 0;
    region("viewport", {0, -timeline}, false, [&] { viewport_.draw(bench, *document); });
    if (!bench.shows_panels) return;
    close_gap();
    region("timeline", {}, false, [&] {
        ImGui::SetCursorPos(ImGui::GetStyle().WindowPadding);
        draw_timeline(bench, *document);
    });
}

void Layout::draw_middle(Workbench& bench) {
    if (bench.shows_panels) {
        std::vector<std::string> names(tab_names.begin(), tab_names.end());
        if (!bench.problems().empty()) names.back() += formatted(" ({})", bench.problems().size());
        tabs(bench.tab, names);
    }
    const ImVec2 top = ImGui::GetCursorPos();
    const Tab tab = bench.tab;
    // Over the picture, so that an error does not resize it; but above the other tabs, whose controls it would hide.
    if (tab != Tab::scene && tab != Tab::problems) draw_banner(bench);
    ImGui::PushID(std::to_underlying(tab));
    region("view", {}, tab != Tab::scene, [&] {
        if (tab == Tab::scene) draw_scene(bench);
        if (tab == Tab::texture) texture_view_.draw(bench);
        if (tab == Tab::memory) memory_table_.draw(bench);
        if (tab == Tab::problems) draw_problems(bench);
        if (tab != Tab::graph) return;
        if (bench.document() != nullptr) viewport_.refresh(bench, *bench.document());
        draw_frame_graph(bench);
    });
    ImGui::PopID();
    if (tab != Tab::scene) return;
    ImGui::SetCursorPos(top);
    ImGui::Dummy({});
    close_gap();
    draw_banner(bench);
}

void Layout::draw_body(Workbench& bench) {
    const ImVec2 room = ImMax(ImGui::GetContentRegionAvail() - ImVec2(0, ImGui::GetFrameHeight()), {1, 1});
    if (!bench.shows_panels) {
        region("middle", room, false, [&] { draw_middle(bench); });
        return;
    }
    // In a narrow window the panels give way to the picture.
    const float squeeze = std::min(1.0f, 0.62f * room.x / ui::em(left_width_em_ + right_width_em_));
    const auto width = [&](float width_em) { return std::max(ImFloor(ui::em(width_em) * squeeze), 1.0f); };
    region("left", {width(left_width_em_), room.y}, false, [&] { draw_left(bench); });
    left_width_em_ = std::clamp(left_width_em_ + splitter("left edge", room.y), 9.0f, 50.0f);
    region("middle", {-width(right_width_em_), room.y}, false, [&] { draw_middle(bench); });
    right_width_em_ = std::clamp(right_width_em_ - splitter("right edge", room.y), 14.0f, 50.0f);
    region("right", {0, room.y}, false, [&] { draw_right(bench); });
}

void Layout::draw(Workbench& bench) {
    follow(bench);
    const std::vector<Command> commands = list_commands(bench, viewport_, [&] {
        bench.shows_panels = bench.awaits_field = true;
        left_ = Left::assets;
        asset_browser_.focus_search();
    });
    ImGui::SetNextWindowPos({0, 0});
    ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, ImVec2(0, 0));
    ImGui::Begin("Galley", nullptr,
                 ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoBackground |
                     ImGuiWindowFlags_MenuBar | fixed);
    ImGui::PopStyleVar();
    if (ImGui::BeginMenuBar()) {
        draw_menus(commands);
        ui::right_aligned(bench.device.info().name + "  ", theme::faint);
        ImGui::EndMenuBar();
    }
    draw_body(bench);
    close_gap();
    region("status", {}, false, [&] { draw_status(bench); });
    // After the panels, so that a save follows the edit that was typed in the same frame.
    run_shortcuts(commands);
    dialogs_.draw(bench, [&] { draw_help(commands); });
    ImGui::End();

    // A drag, or the typing of a number, is one step to undo.
    if (!ImGui::IsAnyItemActive() && bench.document() != nullptr && bench.document()->editor().editing()) {
        bench.change([](Document& document) {
            document.end_edit();
            return Result<>();
        });
    }
}

}  // namespace galley::viewer
