#include "desktop.hpp"

#include <array>
#include <chrono>
#include <csignal>
#include <sstream>
#include <stdexcept>
#include <thread>

// Last, because its macros take common words.
#include <X11/Xatom.h>
#include <X11/Xlib.h>
#include <X11/Xutil.h>

namespace galley::testing {
namespace fs = std::filesystem;
using namespace std::chrono_literals;

bool eventually(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + 120s;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(2ms);
    }
    return true;
}

struct Desktop::Connection {
    explicit Connection(const std::string& name) : display(XOpenDisplay(name.c_str())) {
        if (display == nullptr) throw std::runtime_error("cannot open display " + name);
    }
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() { XCloseDisplay(display); }

    [[nodiscard]] Window root() const { return XDefaultRootWindow(display); }
    [[nodiscard]] Atom atom(const char* name) const { return XInternAtom(display, name, False); }

    [[nodiscard]] XWindowAttributes attributes(Window of) const {
        XWindowAttributes found{};
        XGetWindowAttributes(display, of, &found);
        return found;
    }

    bool find_window() {
        Window ignored = 0;
        Window* children = nullptr;
        unsigned count = 0;
        XQueryTree(display, root(), &ignored, &ignored, &children, &count);
        for (const Window child : std::span(children, count)) {
            if (attributes(child).map_state == IsViewable) window = child;
        }
        XFree(children);
        return window != 0;
    }

    void set_property(Window of, Atom name, Atom type, std::string_view text) const {
        XChangeProperty(display, of, name, type, 8, PropModeReplace,
                        reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
        XSync(display, False);
    }

    void send(const char* type, const std::array<unsigned long, 5>& words) const {
        XEvent event{.xclient = {}};
        event.xclient.type = ClientMessage;
        event.xclient.window = window;
        event.xclient.message_type = atom(type);
        event.xclient.format = 32;
        std::ranges::copy(words, event.xclient.data.l);
        XSendEvent(display, window, False, NoEventMask, &event);
        XSync(display, False);
    }

    Display* display;
    Window window = 0;
};

std::string Desktop::missing_tools() {
    return find_on_path("Xvfb") && find_on_path("xdotool") ? ""
                                                           : "needs Xvfb and xdotool, which ./dev test-tools installs";
}

Desktop::Desktop(int dpi) {
    // Xvfb takes a display that is free, and writes its number once it is ready.
    folder_.write("display", "");
    server_ = std::make_unique<Process>(std::vector<std::string>{
        "sh", "-c", R"(exec Xvfb -displayfd 3 -screen 0 1280x720x24 -nolisten tcp -noreset 3>"$0")",
        folder_ / "display"});
    if (!eventually([&] { return folder_.read("display").ends_with('\n'); })) {
        throw std::runtime_error("Xvfb did not start");
    }
    display_ = formatted(":{}", std::stoi(folder_.read("display")));
    connection_ = std::make_unique<Connection>(display_);
    connection_->set_property(connection_->root(), XA_RESOURCE_MANAGER, XA_STRING, formatted("Xft.dpi: {}\n", dpi));
}

Desktop::~Desktop() {
    viewer_.reset();
    stop_server();
}

void Desktop::stop_server() {
    if (!connection_) return;
    connection_.reset();
    // So that it removes its socket.
    server_->signal(SIGTERM);
    server_->wait();
}

int Desktop::exit_status_without_display() {
    stop_server();
    return viewer_->wait().status;
}

void Desktop::view(const fs::path& working_folder, const std::vector<std::string>& arguments) {
    fs::create_directory(temporary());
    folder_.write("stderr", "");
    std::vector<std::string> command{"sh",
                                     "-c",
                                     R"(exec "$@" 2>"$0")",
                                     folder_ / "stderr",
                                     "env",
                                     "-C",
                                     working_folder,
                                     "-u",
                                     "WAYLAND_DISPLAY",
                                     "XDG_SESSION_TYPE=x11",
                                     "DISPLAY=" + display_,
                                     "TMPDIR=" + temporary().string(),
                                     galley_program(),
                                     "view"};
    command.append_range(arguments);
    viewer_ = std::make_unique<Process>(std::move(command));
    connection_->window = 0;
    if (!eventually([&] { return connection_->find_window(); })) {
        throw std::runtime_error("no window opened: " + standard_error());
    }
    XSetInputFocus(connection_->display, connection_->window, RevertToPointerRoot, CurrentTime);
    XSync(connection_->display, False);
}

int Desktop::exit_status() {
    const auto is_gone = [&] {
        Window focus = 0;
        int revert = 0;
        XGetInputFocus(connection_->display, &focus, &revert);
        return focus != connection_->window;
    };
    if (!eventually(is_gone)) viewer_->signal(SIGKILL);
    return viewer_->wait().status;
}

void Desktop::input(const std::string& words) const {
    std::vector<std::string> command{"env", "DISPLAY=" + display_, "xdotool"};
    std::istringstream stream(words);
    for (std::string word; stream >> word;) command.push_back(word);
    const Finished finished = run(command);
    if (finished.status != 0) throw std::runtime_error(formatted("xdotool {}: {}", words, finished.err));
}

void Desktop::drop(const fs::path& file) const {
    const Connection& x = *connection_;
    const Window source = XCreateSimpleWindow(x.display, x.root(), 0, 0, 1, 1, 0, 0, 0);
    XSetSelectionOwner(x.display, x.atom("XdndSelection"), source, CurrentTime);
    constexpr unsigned long version = 5;
    x.send("XdndEnter", {source, version << 24, x.atom("text/uri-list")});
    x.send("XdndPosition", {source, 0, 100 << 16 | 100, CurrentTime, x.atom("XdndActionCopy")});
    x.send("XdndDrop", {source, 0, CurrentTime});

    XEvent asked{};
    if (!eventually([&] { return XCheckTypedEvent(x.display, SelectionRequest, &asked) != 0; })) {
        throw std::runtime_error("the viewer did not ask for what was dropped");
    }
    const XSelectionRequestEvent& request = asked.xselectionrequest;
    x.set_property(request.requestor, request.property, request.target, formatted("file://{}\r\n", file.string()));
    XEvent answer{.xselection = {.type = SelectionNotify,
                                 .serial = 0,
                                 .send_event = True,
                                 .display = x.display,
                                 .requestor = request.requestor,
                                 .selection = request.selection,
                                 .target = request.target,
                                 .property = request.property,
                                 .time = request.time}};
    XSendEvent(x.display, request.requestor, False, NoEventMask, &answer);
    XSync(x.display, False);
}

void Desktop::close() const {
    connection_->send("WM_PROTOCOLS", {connection_->atom("WM_DELETE_WINDOW"), CurrentTime});
}

void Desktop::resize(glm::uvec2 size) const {
    XResizeWindow(connection_->display, connection_->window, size.x, size.y);
    XSync(connection_->display, False);
}

std::string Desktop::title() const {
    XTextProperty name{};
    if (XGetTextProperty(connection_->display, connection_->window, &name, connection_->atom("_NET_WM_NAME")) == 0) {
        return {};
    }
    std::string title(reinterpret_cast<const char*>(name.value), name.nitems);
    XFree(name.value);
    return title;
}

glm::uvec2 Desktop::size() const {
    const XWindowAttributes attributes = connection_->attributes(connection_->window);
    return {attributes.width, attributes.height};
}

Rgba Desktop::pixel(glm::uvec2 place) const {
    const glm::ivec2 at(place);
    XImage* const image = XGetImage(connection_->display, connection_->root(), at.x, at.y, 1, 1, AllPlanes, ZPixmap);
    const unsigned long value = XGetPixel(image, 0, 0);
    XDestroyImage(image);
    return {static_cast<std::uint8_t>(value >> 16), static_cast<std::uint8_t>(value >> 8),
            static_cast<std::uint8_t>(value), 255};
}

}  // namespace galley::testing
