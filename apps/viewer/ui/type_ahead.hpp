// A text field takes a few frames to get the cursor. What is typed meanwhile waits for it here: otherwise it would be
// lost, or taken for shortcuts.
#pragma once

namespace galley::viewer {

class TypeAhead {
public:
    /// Says that a field has been asked to take the cursor.
    void await_field();
    /// ImGui::NewFrame, with only the input that this frame can take. The rest stays in ImGui's queue.
    void new_frame();

private:
    int frames_to_wait_ = 0;
};

}  // namespace galley::viewer
