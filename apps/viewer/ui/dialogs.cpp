#include <imgui_internal.h>
#include <imgui_stdlib.h>

#include "document.hpp"
#include "panels.hpp"

namespace galley::viewer {
namespace {

bool answer(const char* name, ImGuiKey key) {
    const bool chosen = ImGui::Button(name) || (!ImGui::IsWindowAppearing() && ImGui::IsKeyPressed(key, false));
    ImGui::SameLine();
    return chosen;
}

void heading(std::string_view words) {
    ImGui::PushFont(nullptr, 1.2f * ImGui::GetStyle().FontSizeBase);
    ui::paragraph(words);
    ImGui::PopFont();
}

void draw_unsaved(Workbench& bench) {
    const Document* const document = bench.document();
    heading("Save your edits?");
    if (document != nullptr) ui::paragraph(document->subject().name + " has edits that are not saved.", theme::faint);
    if (!bench.dialog_error.empty()) ui::paragraph(bench.dialog_error, theme::error);
    ImGui::Spacing();
    if (answer("Save (Enter)", ImGuiKey_Enter)) bench.save();
    if (answer("Save as... (A)", ImGuiKey_A)) bench.dialog = Dialog::save_as;
    if (answer("Discard (D)", ImGuiKey_D)) bench.discard_and_leave();
    if (answer("Cancel (Esc)", ImGuiKey_Escape)) bench.stay();
}

}  // namespace

bool Dialogs::ask_for_path(Workbench& bench, const char* verb) {
    if (std::exchange(takes_focus_, false)) ImGui::SetKeyboardFocusHere();
    ImGui::SetNextItemWidth(-FLT_MIN);
    bool given =
        ImGui::InputText("##path", &path_, ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll);
    if (!bench.dialog_error.empty()) ui::paragraph(bench.dialog_error, theme::error);
    ImGui::Spacing();
    given = ImGui::Button(verb) || given;
    ImGui::SameLine();
    if (answer("Cancel (Esc)", ImGuiKey_Escape)) bench.stay();
    takes_focus_ = given;
    return given && !path_.empty();
}

void Dialogs::draw_open(Workbench& bench) {
    heading("Open");
    ui::paragraph("A model, a scene, an image, a folder or a pack. You can also drop one on the window.", theme::faint);
    if (!ask_for_path(bench, "Open (Enter)")) return;
    bench.stay();
    bench.take(path_);
}

void Dialogs::draw_save_as(Workbench& bench) {
    heading("Save as a new scene");
    const std::optional<cook::CookOptions>& sources = bench.session().preview().cook;
    const std::string folder = sources ? sources->source_folder.string() : "the folder that this was cooked from";
    ui::paragraph(formatted("It refers to its assets by name, so it belongs under {}. No file is overwritten.", folder),
                  theme::faint);
    if (const std::string doubt = bench.session().doubt_of_names(); !doubt.empty()) {
        ui::paragraph(doubt, theme::warning);
    }
    if (ask_for_path(bench, "Save (Enter)")) {
        bench.save_as(path_.ends_with(".gprefab") || path_.ends_with(".gscene") ? path_ : path_ + ".gscene");
    }
}

void Dialogs::draw(Workbench& bench, const std::function<void()>& draw_help) {
    if (std::exchange(shown_, bench.dialog) != bench.dialog) {
        takes_focus_ = true;
        bench.awaits_field = shown_ == Dialog::open || shown_ == Dialog::save_as;
        bench.dialog_error.clear();
        path_ = bench.dialog == Dialog::save_as ? bench.session().new_scene_path() : bench.session().input();
    }
    if (shown_ != Dialog::none && !ImGui::IsPopupOpen("dialog")) ImGui::OpenPopup("dialog");
    const ImVec2 screen = ImGui::GetIO().DisplaySize;
    const float width = std::min(ui::em(shown_ == Dialog::help ? 50 : 32), screen.x - ui::em());
    ImGui::SetNextWindowPos(screen / 2, ImGuiCond_Always, {0.5f, 0.5f});
    ImGui::SetNextWindowSizeConstraints({width, 0}, {width, screen.y - ui::em()});
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, ImVec2(ui::em(1.1f), ui::em(0.9f)));
    const bool is_open = ImGui::BeginPopupModal(
        "dialog", nullptr, ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_AlwaysAutoResize);
    ImGui::PopStyleVar();
    if (!is_open) return;
    // Fading the background in would take frames that an idle viewer does not draw.
    ImGui::GetCurrentContext()->DimBgRatio = 1;
    if (shown_ == Dialog::none) ImGui::CloseCurrentPopup();
    if (shown_ == Dialog::open) draw_open(bench);
    if (shown_ == Dialog::save_as) draw_save_as(bench);
    if (shown_ == Dialog::unsaved) draw_unsaved(bench);
    if (shown_ == Dialog::help) {
        draw_help();
        if (answer("Close (Esc)", ImGuiKey_Escape)) bench.stay();
    }
    ImGui::EndPopup();
}

}  // namespace galley::viewer
