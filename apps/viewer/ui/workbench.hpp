// What the panels share. While a frame is laid out they only read the scene and its assets: each change waits for
// `run_actions`, since an edit may swap any asset that a panel is pointing into.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "galley/render/renderer.hpp"
#include "session.hpp"

namespace galley::viewer {

class Painter;

enum class Tab : std::uint8_t { scene, texture, graph, memory, problems };
inline constexpr std::array tab_names{"Scene", "Texture", "Frame graph", "Memory", "Problems"};

enum class Dialog : std::uint8_t { none, open, save_as, unsaved, help };

/// A line in the status bar, about what was just done.
struct Notice {
    std::string text{};
    bool is_error = false;
    std::chrono::steady_clock::time_point until{};
};

class Workbench {
public:
    using Action = std::function<Result<>()>;

    Workbench(gpu::Device& gpu, render::World& shown, Painter& ui_painter,
              std::function<void(const Diagnostic&)> on_problem);

    /// Shows another file or folder in place of this one, which stays if that fails.
    [[nodiscard]] Result<> open(const std::filesystem::path& input, bridge::SnapshotOptions start = {});
    /// Stops the cook and removes its folder. Nothing else may be called afterwards.
    void close() { session_.reset(); }
    [[nodiscard]] Result<> light_with(const std::filesystem::path& image);
    /// What dropping a path does: an HDR image lights what is being shown, and anything else is opened.
    void take(const std::filesystem::path& path);
    /// Opens a texture, a model or a scene; for a part of a model, that model.
    void show(const format::ManifestEntry& asset);

    [[nodiscard]] Session& session() const { return *session_; }
    [[nodiscard]] Document* document() const { return session_->document(); }

    /// A failure becomes a notice.
    void later(Action action) { actions_.push_back(std::move(action)); }
    /// The same, if there is still a document by then.
    void change(std::function<Result<>(Document&)> action);
    /// Returns whether there were any.
    bool run_actions();
    [[nodiscard]] bool has_actions() const { return !actions_.empty(); }

    /// For an action that closes the document: with unsaved edits, the user is asked first.
    void leave(Action action);
    void quit();
    /// The answers to that question.
    void discard_and_leave();
    void stay();
    /// Both carry on with a `leave` that was waiting for them.
    void save();
    void save_as(const std::filesystem::path& file);

    void tell(std::string text);
    /// Lists all that is wrong now, the errors first, and passes on what is new.
    void set_problems(Diagnostics problems);
    [[nodiscard]] const Diagnostics& problems() const { return problems_; }

    gpu::Device& device;
    render::World& world;
    Painter& painter;
    render::Renderer renderer;

    render::Settings settings;
    /// The shadows' distance and the occlusion's radius follow the subject's size.
    bool fits_subject = true;
    bool draws_always = false;
    /// The picture is out of date for a reason that the viewport cannot see.
    bool must_redraw = true;
    /// A text field has been asked to take the cursor.
    bool awaits_field = false;
    bool flies = false;
    bool shows_panels = true;
    bool quits = false;
    float zoom = 1;
    Tab tab = Tab::scene;
    Dialog dialog = Dialog::none;
    /// Why the dialog's last answer failed.
    std::string dialog_error;
    Notice notice;
    /// The session's, as of the last update: a panel that asks for a failed asset sets it loading for a moment.
    std::string activity;

private:
    void report(const Error& error);
    [[nodiscard]] Result<> after_saving(Document& document, const Result<>& saved);

    std::function<void(const Diagnostic&)> on_problem_;
    ktx::FloatImage environment_;
    std::unique_ptr<Session> session_;
    std::vector<Action> actions_;
    Action leaving_;
    Diagnostics problems_;
};

}  // namespace galley::viewer
