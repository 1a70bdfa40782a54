#include "workbench.hpp"

#include <unordered_set>
#include <utility>

#include "document.hpp"
#include "galley/core/asset_name.hpp"
#include "galley/core/file.hpp"
#include "galley/interchange/image_file.hpp"
#include "galley/viewer/viewer.hpp"
#include "problems.hpp"
#include "window.hpp"

namespace galley::viewer {
namespace fs = std::filesystem;
using namespace std::chrono_literals;

Workbench::Workbench(gpu::Device& gpu, render::World& shown, Painter& ui_painter,
                     std::function<void(const Diagnostic&)> on_problem)
    : device(gpu), world(shown), painter(ui_painter), renderer(gpu), on_problem_(std::move(on_problem)) {}

Result<> Workbench::open(const fs::path& input, bridge::SnapshotOptions start) {
    if (!environment_.rgba.empty()) start.environment = &environment_;
    GALLEY_TRY_ASSIGN(session_, Session::open(world, input, std::move(start), Window::wake));
    tab = Tab::scene;
    return {};
}

Result<> Workbench::light_with(const fs::path& image) {
    GALLEY_TRY_ASSIGN(const SharedBytes file, read_file(image));
    Diagnostics said;
    GALLEY_TRY_ASSIGN(environment_, within(image.string(), interchange::decode_float_image(file, {}, said)));
    return session_ ? session_->set_environment(environment_) : Result<>();
}

void Workbench::take(const fs::path& path) {
    const std::string extension = extension_of(path.string());
    if (document() != nullptr && (extension == ".hdr" || extension == ".exr")) {
        later(
            [this, path] { return light_with(path).transform([&] { tell("Lit with " + path.filename().string()); }); });
    } else {
        leave([this, path] { return open(path); });
    }
}

void Workbench::show(const format::ManifestEntry& asset) {
    runtime::Server& server = *session_->server();
    if (asset.kind == AssetKind::texture) {
        session_->show_texture(server.load<runtime::Texture>(asset.id));
        tab = Tab::texture;
        return;
    }
    const format::Manifest manifest = server.manifest();
    for (const NameSplit split : NameSplits(asset.name)) {
        const std::optional<format::ManifestEntry> whole = manifest.find(split.source);
        if (!whole || (whole->kind != AssetKind::model && whole->kind != AssetKind::scene)) continue;
        tab = Tab::scene;
        if (document() != nullptr && document()->subject().id == whole->id) return;
        leave([this, name = std::string(whole->name)] {
            session_->show(name);
            return Result<>();
        });
        return;
    }
    tell(
        formatted("{} is a {} of {}, with nothing to show", asset.name, to_string(asset.kind), byte_count(asset.size)));
}

void Workbench::change(std::function<Result<>(Document&)> action) {
    later([this, action = std::move(action)] { return document() != nullptr ? action(*document()) : Result<>(); });
}

bool Workbench::run_actions() {
    const std::vector<Action> actions = std::exchange(actions_, {});
    for (const Action& action : actions) {
        if (const Result<> done = action(); !done) report(done.error());
    }
    return !actions.empty();
}

void Workbench::leave(Action action) {
    later([this, action = std::move(action)]() -> Result<> {
        if (document() == nullptr || !document()->editor().modified()) return action();
        leaving_ = action;
        dialog = Dialog::unsaved;
        dialog_error.clear();
        // What the question is about is the scene as it was before play.
        return document()->stop();
    });
}

void Workbench::quit() {
    leave([this] {
        quits = true;
        return Result<>();
    });
}

void Workbench::discard_and_leave() {
    if (leaving_) later(std::exchange(leaving_, nullptr));
    stay();
}

void Workbench::stay() {
    leaving_ = nullptr;
    dialog = Dialog::none;
    dialog_error.clear();
}

Result<> Workbench::after_saving(Document& document, const Result<>& saved) {
    if (!saved) {
        if (dialog != Dialog::none) dialog_error = saved.error().message;
        return saved;
    }
    tell("Saved " + document.editor().file().string());
    discard_and_leave();
    return {};
}

void Workbench::save() {
    change([this](Document& document) -> Result<> {
        if (!document.editor().file().empty()) return after_saving(document, document.save());
        dialog = Dialog::save_as;
        awaits_field = true;
        return {};
    });
}

void Workbench::save_as(const fs::path& file) {
    change([this, file](Document& document) {
        const Result<> saved = document.save_as(file);
        if (std::string doubt = session_->doubt_of_names(); saved && !doubt.empty()) {
            on_problem_({.code = std::string(codes::no_project), .source = file, .message = std::move(doubt)});
        }
        return after_saving(document, saved);
    });
}

void Workbench::tell(std::string text) {
    notice = {.text = std::move(text), .until = std::chrono::steady_clock::now() + 5s};
}

void Workbench::report(const Error& error) {
    notice = {.text = error.message, .is_error = true, .until = std::chrono::steady_clock::now() + 15s};
    on_problem_(as_diagnostic(error));
}

void Workbench::set_problems(Diagnostics problems) {
    std::ranges::stable_sort(problems, std::greater(), &Diagnostic::severity);
    if (problems == problems_) return;
    std::unordered_set<std::string> known;
    for (const Diagnostic& problem : problems_) known.insert(sentence_of(problem));
    problems_ = std::move(problems);
    for (const Diagnostic& problem : problems_) {
        if (known.insert(sentence_of(problem)).second) on_problem_(problem);
    }
}

}  // namespace galley::viewer
