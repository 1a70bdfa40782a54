#include "session.hpp"

#include <algorithm>

#include "document.hpp"
#include "galley/bridge/codes.hpp"
#include "galley/cook/codes.hpp"
#include "galley/cook/project.hpp"
#include "galley/core/new_file.hpp"
#include "galley/core/text.hpp"
#include "galley/interchange/source_files.hpp"
#include "galley/runtime/codes.hpp"
#include "galley/scene/file.hpp"
#include "problems.hpp"

namespace galley::viewer {
namespace fs = std::filesystem;
using namespace std::chrono_literals;

namespace {

/// A scene names a model from the source folder. With no project to say which that is, the likeliest is the one that
/// was named from the working folder: `art` for `art/props/Crate.obj`.
void guess_source_folder(cook::Preview& preview) {
    if (!preview.cook || preview.asset.empty() || preview.cook->source_roots.empty()) return;
    cook::CookOptions& options = *preview.cook;
    if (std::ranges::contains(scene::file_extensions, extension_of(preview.asset))) return;
    const fs::path& working_folder = options.source_roots.front();
    if (options.source_folder == working_folder) return;
    const fs::path file = options.source_folder / options.only.front();
    options.source_folder = working_folder / *file.lexically_relative(working_folder).begin();
    options.only = {file.lexically_relative(options.source_folder).generic_string()};
    preview.asset = normalized(options.only.front());
}

}  // namespace

Session::Session(render::World& world, fs::path input, cook::Preview preview, bridge::SnapshotOptions start)
    : world_(world), input_(std::move(input)), preview_(std::move(preview)), start_(std::move(start)) {
    if (start_.model.empty()) start_.model = preview_.asset;
}

Session::~Session() = default;

Result<std::unique_ptr<Session>> Session::open(render::World& world, const fs::path& input,
                                               bridge::SnapshotOptions start, std::function<void()> wake) {
    GALLEY_TRY_ASSIGN(cook::Preview preview, cook::plan_preview(input));
    guess_source_folder(preview);
    std::unique_ptr<Session> session(new Session(world, input, std::move(preview), std::move(start)));
    if (const std::optional<cook::CookOptions>& options = session->preview_.cook) {
        session->cook_ = std::make_unique<BackgroundCook>(*options, std::move(wake));
    } else {
        GALLEY_TRY(session->open_server());
    }
    return session;
}

Result<> Session::open_server() {
    GALLEY_TRY_ASSIGN(runtime::Server server,
                      runtime::Server::open({.source = runtime::source_at(preview_.folder), .uploader = &uploader_}));
    server_ = std::make_unique<runtime::Server>(std::move(server));
    census_ = std::make_unique<Census>(*server_);
    return {};
}

bool Session::take_cook() {
    std::optional<Result<cook::CookReport>> report = cook_->take_report();
    if (!report) return false;
    cook_problems_.clear();
    if (*report) {
        cook_problems_ = std::move((*report)->diagnostics);
        std::erase_if(cook_problems_, [](const Diagnostic& said) { return said.severity == Severity::note; });
    } else {
        add_problem(cook_problems_, report->error());
    }
    if (!server_ && cook::is_cooked_folder(preview_.folder)) polled_ = open_server();
    return true;
}

bool Session::poll() {
    const Result<bool> polled = server_->poll();
    if (polled == false) return false;
    const Result<> before = std::exchange(polled_, polled.transform([](bool /*changed*/) {}));
    if (!polled) return polled_ != before;
    must_choose_ = true;
    // So that a small change is whole in the very next frame.
    server_->wait_all(100ms);
    return true;
}

bool Session::update(float elapsed_s) {
    const bool has_cooked = cook_ && take_cook();
    if (!server_) return has_cooked;
    bool changed = ((has_cooked || !cook_) && poll()) || has_cooked;
    if (has_cooked && document_) document_->follow_file();
    if (std::exchange(must_choose_, false) && !document_ && !coming_) {
        choose();
        changed = true;
    }
    if (loading()) server_->wait_all(30ms);
    server_->update();
    if (coming_ && server_->progress().idle()) {
        open_document(coming_->subject);
        coming_.reset();
        changed = true;
    }
    if (document_) {
        const std::uint64_t version = document_->picture_version();
        document_->update(elapsed_s);
        changed = changed || version != document_->picture_version();
    }
    if (std::exchange(event_count_, census_->event_count()) == census_->event_count()) return changed;
    census_->forget_released();
    return true;
}

void Session::choose() {
    const format::Manifest manifest = server_->manifest();
    if (const auto named = manifest.find(start_.model); named && named->kind == AssetKind::texture) {
        if (!texture_) texture_ = server_->load<runtime::Texture>(named->id);
        opened_ = {};
        return;
    }
    const Result<runtime::Subject> subject = runtime::choose_subject(manifest, start_.model);
    opened_ = subject.transform([](const runtime::Subject& /*found*/) {});
    // With no name the user chooses in the browser; and the cook has said why a source that failed is not there.
    if (start_.model.empty() || std::ranges::contains(cook_problems_, start_.model, &Diagnostic::source)) opened_ = {};
    if (!subject) return;
    const scene::Library library(*server_);
    coming_ = {.subject = *subject,
               .assets = subject->kind == AssetKind::scene ? library.prefetch(subject->name)
                                                           : std::vector{server_->load(subject->kind, subject->id)}};
}

fs::path Session::source_of(const std::string& name) const {
    if (!preview_.cook) return {};
    // The file's name may be in another normal form than the asset's.
    const fs::path& folder = preview_.cook->source_folder;
    return (folder / interchange::FolderFiles(folder).locate(name).value_or(name)).lexically_normal();
}

void Session::open_document(const runtime::Subject& subject) {
    const fs::path file = subject.kind == AssetKind::scene ? source_of(subject.name) : fs::path();
    Result<std::unique_ptr<Document>> opened = Document::open(world_, *server_, subject, file, start_);
    opened_ = opened.transform([](const auto& /*document*/) {});
    start_.clip.clear();
    start_.variant.clear();
    // A misspelled clip or variant is no reason to show nothing.
    if (!opened && opened.error().code == bridge::codes::no_such_part) {
        opened = Document::open(world_, *server_, subject, file, start_);
    }
    if (opened) document_ = *std::move(opened);
}

void Session::show(std::string name) {
    document_.reset();
    coming_.reset();
    start_ = {.model = std::move(name), .environment = start_.environment};
    must_choose_ = true;
}

Result<> Session::set_environment(const ktx::FloatImage& image) {
    start_.environment = &image;
    return document_ ? document_->set_environment(image) : Result<>();
}

fs::path Session::new_scene_path() const {
    const std::string name = document_ ? document_->subject().name : "Scene";
    fs::path path = preview_.cook ? source_of(name) : fs::path(name).filename();
    if (extension_of(name) != ".gprefab") path.replace_extension(".gscene");
    return unused_path(path);
}

std::string Session::doubt_of_names() const {
    if (!document_ || document_->subject().kind != AssetKind::model) return {};
    if (!preview_.cook || preview_.asset.empty()) return {};
    const fs::path& folder = preview_.cook->source_folder;
    if (!cook::find_source_folder(folder).empty()) return {};
    return formatted(
        "The model is in no project, so the scene names it {}, which only a cook of {} finds. If you cook another "
        "folder, run `galley init` on that and open the model again.",
        document_->subject().name, folder.string());
}

std::string Session::activity() const {
    if (const std::optional<cook::Progress> progress = cook_ ? cook_->progress() : std::nullopt) {
        return progress->steps == 0 ? "Cooking" : formatted("Cooking {} of {}", progress->steps_done, progress->steps);
    }
    if (!server_) return cook_problems_.empty() && polled_ ? "Cooking" : "";
    const runtime::Progress progress = server_->progress();
    return loading() ? formatted("Loading {} of {}", progress.done, progress.total) : "";
}

Diagnostics Session::problems() {
    Diagnostics problems;
    add_problem(problems, polled_);
    add_problem(problems, opened_);
    if (document_) {
        // A scene whose text is broken fails to cook for the same reason.
        const bool failed_to_cook = std::ranges::any_of(cook_problems_, [&](const Diagnostic& said) {
            return said.severity == Severity::error && said.source == document_->subject().name;
        });
        if (!failed_to_cook) problems.append_range(document_->problems());
    }
    problems.append_range(cook_problems_);
    const bool has_cook_errors = std::ranges::contains(cook_problems_, Severity::error, &Diagnostic::severity);
    const bool has_missing = std::ranges::contains(cook_problems_, cook::codes::missing_reference, &Diagnostic::code);
    for (const Error& failure : census_ ? census_->failures() : std::vector<Error>()) {
        // A part that failed is listed for itself, and the cook says better why an asset is not there.
        const bool is_told = failure.code == galley::codes::asset_part_failed ||
                             (failure.code == galley::codes::asset_not_found && (has_cook_errors || has_missing));
        if (!is_told) add_problem(problems, failure);
    }
    return problems;
}

}  // namespace galley::viewer
