#include "window.hpp"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#include <imgui_impl_glfw.h>
#include <imgui_internal.h>

#include <cstdlib>
#include <utility>

#include "galley/core/shared_library.hpp"
#include "galley/gpu/codes.hpp"
#include "galley/viewer/viewer.hpp"

namespace galley::viewer {
namespace {

std::unexpected<Error> no_window() {
    const char* reason = nullptr;
    glfwGetError(&reason);
    return fail(codes::no_display,
                "there is no display to open a window on ({}); `galley render INPUT -o picture.png` draws without one",
                reason != nullptr ? reason : "no reason given");
}

}  // namespace

Result<std::unique_ptr<Window>> Window::open(glm::uvec2 size) {
    // Left to look for Wayland where there is none, GLFW has libwayland print an error.
    // NOLINTNEXTLINE(concurrency-mt-unsafe): never set here
    if (std::getenv("WAYLAND_DISPLAY") == nullptr) glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_X11);
    if (glfwInit() == GLFW_FALSE) return no_window();
    std::unique_ptr<Window> window(new Window);
    if (glfwVulkanSupported() == GLFW_FALSE || system().extensions.empty()) {
        return fail(gpu::codes::no_device,
                    "no Vulkan driver draws to this display; install one, or use `galley render`");
    }
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
    glfwWindowHintString(GLFW_X11_CLASS_NAME, "Galley");
    glfwWindowHintString(GLFW_X11_INSTANCE_NAME, "galley");
    glfwWindowHintString(GLFW_WAYLAND_APP_ID, "galley");
    window->handle_ = glfwCreateWindow(static_cast<int>(size.x), static_cast<int>(size.y), "Galley", nullptr, nullptr);
    if (window->handle_ == nullptr) return no_window();
    window->listen();

    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.LogFilename = nullptr;
    // A blinking cursor would keep an idle viewer drawing.
    io.ConfigInputTextCursorBlink = false;
    io.ConfigDragClickToInputText = true;
    ImGui_ImplGlfw_InitForVulkan(window->handle_, true);
    return window;
}

Window::~Window() {
    if (handle_ != nullptr) {
        ImGui_ImplGlfw_Shutdown();
        ImGui::DestroyContext();
    }
    glfwTerminate();
}

/// The mouse and the keyboard are left to ImGui, whose queue shows when they have done something.
void Window::listen() {
    static constexpr auto of = [](GLFWwindow* handle) {
        return static_cast<Window*>(glfwGetWindowUserPointer(handle));
    };
    const auto stir = [](GLFWwindow* handle, auto... /*details*/) { of(handle)->is_stirred_ = true; };
    glfwSetWindowUserPointer(handle_, this);
    glfwSetWindowRefreshCallback(handle_, stir);
    glfwSetWindowCloseCallback(handle_, stir);
    glfwSetWindowIconifyCallback(handle_, stir);
    glfwSetFramebufferSizeCallback(handle_, stir);
    glfwSetWindowContentScaleCallback(handle_, stir);
    glfwSetDropCallback(handle_, [](GLFWwindow* handle, int count, const char** paths) {
        if (count > 0) of(handle)->dropped_ = paths[0];
        of(handle)->is_stirred_ = true;
    });
}

gpu::WindowSystem Window::system() {
    std::uint32_t count = 0;
    const char** const extensions = glfwGetRequiredInstanceExtensions(&count);
    return {.extensions = {extensions, count},
            .can_present = [](VkInstance instance, VkPhysicalDevice device, std::uint32_t family) {
                return glfwGetPhysicalDevicePresentationSupport(instance, device, family) == GLFW_TRUE;
            }};
}

Result<VkSurfaceKHR> Window::create_surface(const gpu::Device& device) const {
    VkSurfaceKHR surface = VK_NULL_HANDLE;
    GALLEY_TRY(
        gpu::check(glfwCreateWindowSurface(device.instance(), handle_, nullptr, &surface), "draw to the window"));
    return surface;
}

void Window::show() {
    glfwShowWindow(handle_);
}

void Window::set_title(const std::string& title) {
    if (std::exchange(title_, title) != title) glfwSetWindowTitle(handle_, title.c_str());
}

glm::uvec2 Window::size() const {
    glm::ivec2 size(0);
    if (glfwGetWindowAttrib(handle_, GLFW_ICONIFIED) == GLFW_FALSE) glfwGetFramebufferSize(handle_, &size.x, &size.y);
    return size;
}

float Window::scale() const {
    const float scale = ImGui_ImplGlfw_GetContentScaleForWindow(handle_);
    return scale > 0 ? scale : 1;
}

bool Window::wait(double limit_s) {
    // ImGui spreads quick presses over several frames.
    const auto has_input = [] { return !ImGui::GetCurrentContext()->InputEventsQueue.empty(); };
    if (limit_s > 0 && !has_input()) {
        glfwWaitEventsTimeout(limit_s);
    } else {
        glfwPollEvents();
    }
    return std::exchange(is_stirred_, false) || has_input();
}

void Window::wake() {
    glfwPostEmptyEvent();
}

bool Window::take_close_request() {
    const bool requested = glfwWindowShouldClose(handle_) == GLFW_TRUE;
    glfwSetWindowShouldClose(handle_, GLFW_FALSE);
    return requested;
}

void Window::on_display_lost(std::function<void()> last_words) {
    if (glfwGetPlatform() != GLFW_PLATFORM_X11) return;
    // Xlib gives its handler nothing but the display.
    static std::function<void()> current;
    current = std::move(last_words);
    using Handler = int (*)(void* display);
    const Handler handler = [](void* /*display*/) -> int {
        current();
        // Not `exit`: the driver's threads are still running.
        std::_Exit(1);
    };
    // GLFW has opened this same library.
    const auto set_handler = SharedLibrary::open("libX11.so.6").and_then([](const SharedLibrary& xlib) {
        return xlib.find<Handler(Handler)>("XSetIOErrorHandler");
    });
    if (set_handler) (*set_handler)(current ? handler : nullptr);
}

void Window::begin_frame(bool awaits_field) {
    if (awaits_field) type_ahead_.await_field();
    ImGui_ImplGlfw_NewFrame();
    type_ahead_.new_frame();
}

}  // namespace galley::viewer
