// The GLFW window, and the ImGui context that takes its input. A process has one at a time.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "galley/core/math.hpp"
#include "galley/gpu/device.hpp"
#include "type_ahead.hpp"

struct GLFWwindow;

namespace galley::viewer {

class Window {
public:
    /// It stays hidden until `show`. `size` is multiplied by the desktop's scale.
    [[nodiscard]] static Result<std::unique_ptr<Window>> open(glm::uvec2 size);
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window();

    [[nodiscard]] static gpu::WindowSystem system();
    [[nodiscard]] Result<VkSurfaceKHR> create_surface(const gpu::Device& device) const;

    void show();
    void set_title(const std::string& title);
    /// In pixels; zero while it is minimised.
    [[nodiscard]] glm::uvec2 size() const;
    /// How much larger than usual the desktop wants text to be.
    [[nodiscard]] float scale() const;

    /// Waits for input or `wake`, and returns whether there was input, or the window must be drawn again.
    bool wait(double limit_s);
    /// Ends a `wait`, from any thread.
    static void wake();
    [[nodiscard]] bool take_close_request();
    /// The first of the files that were last dropped on it, once.
    [[nodiscard]] std::optional<std::filesystem::path> take_drop() { return std::exchange(dropped_, std::nullopt); }

    /// Xlib ends the process when its display goes away, from inside any call. `last_words` is called just before.
    /// Empty takes it back. On Wayland, presenting fails instead.
    static void on_display_lost(std::function<void()> last_words);

    /// Starts ImGui's frame. If a text field is about to get the cursor, input waits until it has.
    void begin_frame(bool awaits_field);

private:
    Window() = default;
    void listen();

    GLFWwindow* handle_ = nullptr;
    TypeAhead type_ahead_;
    std::string title_;
    bool is_stirred_ = false;
    std::optional<std::filesystem::path> dropped_;
};

}  // namespace galley::viewer
