#include "type_ahead.hpp"

#include <imgui_internal.h>

#include <algorithm>
#include <vector>

namespace galley::viewer {
namespace {

/// The events up to the first Tab, or key that goes down with Ctrl: either may move the cursor to a field.
int count_to_shortcut(const ImGuiContext& context) {
    bool has_ctrl = context.IO.KeyCtrl;
    int count = 0;
    for (const ImGuiInputEvent& event : context.InputEventsQueue) {
        ++count;
        if (event.Type != ImGuiInputEventType_Key) continue;
        const ImGuiInputEventKey& change = event.Key;
        if (change.Key == ImGuiMod_Ctrl) has_ctrl = change.Down;
        const bool is_modifier = (change.Key & ImGuiMod_Mask_) != 0 || ImGui::IsLRModKey(change.Key);
        if (change.Down && (change.Key == ImGuiKey_Tab || (has_ctrl && !is_modifier))) break;
    }
    return count;
}

/// A key whose release was held back would repeat.
int count_of_releases(const ImGuiContext& context) {
    const ImVector<ImGuiInputEvent>& queue = context.InputEventsQueue;
    const auto is_release = [](const ImGuiInputEvent& event) {
        return event.Type == ImGuiInputEventType_Key && !event.Key.Down;
    };
    return static_cast<int>(std::ranges::find_if_not(queue, is_release) - queue.begin());
}

}  // namespace

void TypeAhead::await_field() {
    // It takes three or four, unless the field is not shown at all.
    frames_to_wait_ = 8;
}

void TypeAhead::new_frame() {
    ImGuiContext& context = *ImGui::GetCurrentContext();
    // A field that has got the cursor takes another frame to claim Enter and its other keys.
    if (ImGui::GetInputTextState(context.ActiveId) != nullptr) frames_to_wait_ = std::min(frames_to_wait_, 1);
    // Tab moves the cursor in the frame after its own.
    if (ImGui::IsKeyPressed(ImGuiKey_Tab, false)) frames_to_wait_ = 2;
    const int taken = frames_to_wait_ > 0 ? count_of_releases(context) : count_to_shortcut(context);
    if (frames_to_wait_ > 0) --frames_to_wait_;

    ImVector<ImGuiInputEvent>& queue = context.InputEventsQueue;
    const std::vector<ImGuiInputEvent> held(queue.begin() + taken, queue.end());
    queue.shrink(taken);
    ImGui::NewFrame();
    for (const ImGuiInputEvent& event : held) queue.push_back(event);
}

}  // namespace galley::viewer
