// A private X display with the real viewer on it, driven by real input.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "galley/core/math.hpp"
#include "galley/testing/folders.hpp"
#include "galley/testing/images.hpp"
#include "galley/testing/process.hpp"

namespace galley::testing {

/// Whether it came true, within a deadline that only a failure reaches.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

/// There is no window manager, so the viewer's window is at the top left, and its pixels are the screen's.
class Desktop {
public:
    /// What is not installed, or empty.
    [[nodiscard]] static std::string missing_tools();

    /// `dpi` is what the desktop tells programs; 96 is a scale of 1.
    explicit Desktop(int dpi = 96);
    Desktop(const Desktop&) = delete;
    Desktop& operator=(const Desktop&) = delete;
    ~Desktop();

    /// Starts `galley view` in a working folder, and waits for its window. Its temporary folder is `temporary()`.
    void view(const std::filesystem::path& working_folder, const std::vector<std::string>& arguments);
    /// Waits for it to end.
    [[nodiscard]] int exit_status();
    /// Stops the X server, and waits for the viewer to end. The display is of no more use.
    [[nodiscard]] int exit_status_without_display();
    void signal(int number) const { viewer_->signal(number); }
    [[nodiscard]] std::string standard_error() const { return folder_.read("stderr"); }
    [[nodiscard]] std::filesystem::path temporary() const { return folder_ / "tmp"; }

    /// The words of an xdotool command, with spaces between.
    void input(const std::string& words) const;
    /// As a file manager does it, by the XDND protocol.
    void drop(const std::filesystem::path& file) const;
    /// As a window manager's button does it.
    void close() const;
    void resize(glm::uvec2 size) const;

    [[nodiscard]] std::string title() const;
    [[nodiscard]] glm::uvec2 size() const;
    [[nodiscard]] Rgba pixel(glm::uvec2 place) const;

private:
    struct Connection;

    void stop_server();

    TempFolder folder_;
    std::string display_;
    std::unique_ptr<Process> server_;
    std::unique_ptr<Connection> connection_;
    std::unique_ptr<Process> viewer_;
};

}  // namespace galley::testing
