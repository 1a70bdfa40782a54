// What `galley view` and the viewer know of each other. The viewer is a library that only that command loads.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "galley/bridge/snapshot.hpp"

namespace galley::viewer {

inline constexpr std::string_view library_name = "galley-view.so";

namespace codes {

/// There is no X11 or Wayland display, no window can be opened on it, or it has gone.
inline constexpr std::string_view no_display = "view.no-display";
/// A warning: the viewer had to end with unsaved edits. The message names the file that has them.
inline constexpr std::string_view edits_rescued = "view.edits-rescued";
/// A warning: a model outside any project was saved as a scene. The message names the folder that must be cooked.
inline constexpr std::string_view no_project = "view.no-project";

}  // namespace codes

struct Options {
    std::filesystem::path input{};
    /// An equirectangular image to light with, or empty.
    std::filesystem::path environment{};
    /// A copy of the renderer's shaders to follow, or empty.
    std::filesystem::path shaders{};
    /// Of text and controls. Zero takes the desktop's.
    float scale = 0;
    /// What it starts with. `size` is the window's.
    bridge::SnapshotOptions start{};
    /// Hears of each warning and error as it appears on the screen.
    std::function<void(const Diagnostic&)> on_problem{};
};

}  // namespace galley::viewer

/// Returns when the window closes. `version` is the caller's, which must be the viewer's own.
extern "C" [[gnu::visibility("default")]] void galley_view(const char* version, const galley::viewer::Options& options,
                                                           galley::Result<>& outcome);
