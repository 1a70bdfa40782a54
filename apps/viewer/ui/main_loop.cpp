// The viewer's entry, and its loop: it sleeps until something happens, and draws only until that has settled.
#include <csignal>
#include <cstring>

#include "document.hpp"
#include "galley/core/codes.hpp"
#include "galley/core/new_file.hpp"
#include "galley/gpu/swap_chain.hpp"
#include "galley/viewer/viewer.hpp"
#include "layout.hpp"
#include "problems.hpp"
#include "window.hpp"

namespace galley::viewer {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// ImGui sizes some things from what the frames before held.
constexpr int frames_to_settle = 3;

/// All that a signal handler can reach.
volatile std::sig_atomic_t is_interrupted = 0;

/// A signal ends the loop, so that edits are rescued and the cooked folder removed. A second SIGINT or SIGTERM kills.
void catch_signals() {
    const auto handle = [](int number, void (*handler)(int), unsigned flags) {
        struct sigaction action{};
        sigaction(number, nullptr, &action);
        // One that is ignored, as under nohup, stays so.
        if (action.sa_handler == SIG_IGN) return;
        action.sa_handler = handler;
        action.sa_flags = static_cast<int>(flags | SA_RESTART);
        sigaction(number, &action, nullptr);
    };
    const auto interrupt = [](int /*number*/) { is_interrupted = 1; };
    for (const int number : {SIGINT, SIGTERM}) handle(number, interrupt, SA_RESETHAND);
    // A terminal that closes sends this twice: through the shell, and itself.
    handle(SIGHUP, interrupt, 0);
    // Writing to a display or a log that has gone must fail, and not kill.
    handle(SIGPIPE, SIG_IGN, 0);
}

class MainLoop {
public:
    MainLoop(const Options& options, Window& window, gpu::Device& device, VkSurfaceKHR surface, render::World& world)
        : options_(options),
          window_(window),
          swap_chain_(device, surface),
          painter_(device),
          bench_(device, world, painter_, options.on_problem) {
        bench_.settings = options.start.settings;
        // Each texel of a cascade costs a software driver dearly.
        if (device.info().software) bench_.settings.shadows.cascade_size = 1024;
    }

    [[nodiscard]] Result<> run() {
        if (!options_.environment.empty()) GALLEY_TRY(bench_.light_with(options_.environment));
        GALLEY_TRY(bench_.open(options_.input, options_.start));
        theme::load_fonts();
        window_.show();
        catch_signals();
        Window::on_display_lost([this] { abandon(); });
        Result<> outcome;
        while (outcome && !bench_.quits && is_interrupted == 0) outcome = step();
        if (!bench_.quits) rescue_edits();
        Window::on_display_lost({});
        return outcome;
    }

private:
    [[nodiscard]] Result<> step() {
        if (window_.wait(time_to_sleep_s())) {
            frames_left_ = frames_to_settle;
            tooltip_due_ = Clock::now() + 600ms;
        }
        if (window_.take_close_request()) bench_.quit();
        if (const std::optional<std::filesystem::path> dropped = window_.take_drop()) bench_.take(*dropped);
        if (update()) frames_left_ = frames_to_settle;
        if (frames_left_ == 0 || bench_.quits) return {};
        --frames_left_;
        return draw();
    }

    /// A cook wakes the loop. A cooked folder, a pack and shaders are looked at between sleeps.
    [[nodiscard]] double time_to_sleep_s() const {
        const Session& session = bench_.session();
        if (bench_.has_actions() || session.loading() || (frames_left_ > 0 && is_visible_)) return 0;
        const bool polls = !session.preview().cook || !options_.shaders.empty();
        return polls || (bench_.tab == Tab::texture && layout_.texture_view().reading()) ? 0.04 : 0.2;
    }

    /// Returns whether there is something new to show.
    bool update() {
        const Clock::time_point now = Clock::now();
        const float elapsed_s = was_moving_ ? std::chrono::duration<float>(now - updated_).count() : 0;
        updated_ = now;
        bool changed = bench_.run_actions();
        if (bench_.document() == nullptr) layout_.forget_document();
        changed = bench_.session().update(std::min(elapsed_s, 1.0f)) || changed;
        changed = follow_shaders() || changed;
        changed = std::exchange(bench_.activity, bench_.session().activity()) != bench_.activity || changed;
        if (changed) gather_problems();
        was_moving_ = bench_.document() != nullptr && bench_.document()->moving();

        const bool notice_is_over = !bench_.notice.text.empty() && now > bench_.notice.until;
        if (notice_is_over) bench_.notice = {};
        const bool tooltip_is_due = tooltip_due_ && now > *tooltip_due_;
        if (tooltip_is_due) tooltip_due_.reset();
        const bool has_source = bench_.tab == Tab::texture && layout_.texture_view().has_news();
        return changed || notice_is_over || tooltip_is_due || has_source || layout_.viewport().take_motion() ||
               (bench_.draws_always && bench_.tab == Tab::scene);
    }

    bool follow_shaders() {
        if (options_.shaders.empty() || Clock::now() < shaders_due_) return false;
        const Result<std::size_t> replaced = bench_.renderer.reload_shaders(options_.shaders);
        shaders_due_ = Clock::now() + 100ms;
        const bool errors_differ = std::exchange(shader_errors_, bench_.renderer.shader_errors()) != shader_errors_;
        if (replaced == 0U) return errors_differ;
        if (replaced) bench_.tell(formatted("Reloaded {} of the shaders", *replaced));
        bench_.must_redraw = true;
        return true;
    }

    void gather_problems() {
        Diagnostics problems;
        for (const Error& error : shader_errors_) add_problem(problems, error);
        if (bench_.document() != nullptr) add_problem(problems, layout_.viewport().outcome());
        problems.append_range(bench_.session().problems());
        bench_.set_problems(std::move(problems));
    }

    [[nodiscard]] std::string title() const {
        const Document* const document = bench_.document();
        if (document == nullptr) return bench_.session().input().string() + " - Galley";
        const scene::Editor& editor = document->editor();
        const std::string name = editor.file().empty() ? document->subject().name : editor.file().filename().string();
        return formatted("{}{} - Galley", name, editor.modified() ? "*" : "");
    }

    [[nodiscard]] Result<> draw() {
        // Input is never more than a frame ahead of the screen, and the statistics are of the frame before.
        GALLEY_TRY(bench_.device.wait(presented_));
        GALLEY_TRY_ASSIGN(gpu::Image* const target, swap_chain_.acquire(window_.size()));
        is_visible_ = target != nullptr;
        if (!is_visible_) return bench_.device.finish();
        const float scale = bench_.zoom * (options_.scale > 0 ? options_.scale : window_.scale());
        if (std::exchange(scale_, scale) != scale) theme::apply(scale);

        const Result<> drawn_before = layout_.viewport().outcome();
        window_.begin_frame(std::exchange(bench_.awaits_field, false));
        layout_.draw(bench_);
        ImGui::Render();
        GALLEY_TRY(painter_.paint(*ImGui::GetDrawData(), *target));
        GALLEY_TRY_ASSIGN(presented_, swap_chain_.present());
        window_.set_title(title());
        if (layout_.viewport().outcome() != drawn_before) gather_problems();
        return {};
    }

    /// There is nobody to ask, so they go to a new file: beside the scene, or failing that in the temporary folder.
    void rescue_edits() {
        Document* const document = bench_.document();
        if (document == nullptr || !document->editor().modified()) return;
        std::filesystem::path file = bench_.session().new_scene_path();
        const auto save = [&] { return document->stop().and_then([&] { return document->save_as(file); }); };
        const Result<> saved = save().or_else([&](const Error& /*error*/) {
            std::error_code ignored;
            file = unused_path(std::filesystem::temp_directory_path(ignored) / file.filename());
            return save();
        });
        Diagnostics said;
        if (saved) warn(said, codes::edits_rescued, "the unsaved edits are in {}", file.string());
        add_problem(said, within("the unsaved edits are lost", saved));
        options_.on_problem(said.front());
    }

    /// The process is about to end with no destructor run.
    void abandon() {
        bench_.run_actions();
        rescue_edits();
        options_.on_problem(as_diagnostic(fail(codes::no_display, "the display has gone").error()));
        bench_.close();
    }

    const Options& options_;
    Window& window_;
    gpu::SwapChain swap_chain_;
    Painter painter_;
    Workbench bench_;
    Layout layout_;

    int frames_left_ = frames_to_settle;
    gpu::Ticket presented_ = 0;
    bool is_visible_ = true;
    bool was_moving_ = false;
    float scale_ = 0;
    std::vector<Error> shader_errors_;
    Clock::time_point updated_;
    Clock::time_point shaders_due_;
    std::optional<Clock::time_point> tooltip_due_;
};

Result<> run(const Options& options) {
    GALLEY_TRY_ASSIGN(const std::unique_ptr<Window> window, Window::open(options.start.size));
    GALLEY_TRY_ASSIGN(const std::unique_ptr<gpu::Device> device,
                      gpu::Device::create({.window_system = Window::system()}));
    GALLEY_TRY_ASSIGN(render::World world, render::World::create(*device));
    GALLEY_TRY_ASSIGN(VkSurfaceKHR surface, window->create_surface(*device));
    return MainLoop(options, *window, *device, surface, world).run();
}

}  // namespace
}  // namespace galley::viewer

void galley_view(const char* version, const galley::viewer::Options& options, galley::Result<>& outcome) {
    if (std::strcmp(version, GALLEY_VERSION) == 0) {
        outcome = galley::viewer::run(options);
    } else {
        outcome = galley::fail(galley::codes::library_missing, "{} is of version {}; install Galley again",
                               galley::viewer::library_name, GALLEY_VERSION);
    }
}
