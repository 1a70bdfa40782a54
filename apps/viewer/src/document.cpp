#include "document.hpp"

#include <algorithm>

#include "problems.hpp"

namespace galley::viewer {

Document::Document(render::World& world, runtime::Server& server, runtime::Subject subject,
                   bridge::SnapshotOptions start)
    : subject_(std::move(subject)), start_(std::move(start)), stage_(world, server) {
    if (subject_.kind == AssetKind::scene) cooked_ = server.load<runtime::Scene>(subject_.id);
}

Result<std::unique_ptr<Document>> Document::open(render::World& world, runtime::Server& server,
                                                 const runtime::Subject& subject, const std::filesystem::path& file,
                                                 const bridge::SnapshotOptions& start) {
    std::unique_ptr<Document> document(new Document(world, server, subject, start));
    Document& self = *document;
    GALLEY_TRY(self.stage_.load(subject, start, self.said_));
    GALLEY_TRY_ASSIGN(const format::Scene origin, self.cooked_ ? self.cooked_->data : self.scene().save());
    GALLEY_TRY_ASSIGN(scene::Editor editor, scene::Editor::create(self.stage_.scene(), origin, file));
    self.editor_ = std::make_unique<scene::Editor>(std::move(editor));
    self.subscription_ = server.subscribe([&self](const runtime::Event& event) { self.hear(event); });
    self.selection_ = self.stage_.model();
    // The file may be newer than its last cook.
    self.follow_file();
    self.update(0);
    return document;
}

void Document::hear(const runtime::Event& event) {
    if (!event.asset) return;
    has_changed_ = true;
    if (event.change != runtime::Change::loaded && event.change != runtime::Change::reloaded) return;
    if (event.asset == cooked_.weak()) {
        has_new_cooked_ = editor_->file().empty();
    } else if (event.asset.kind() == AssetKind::model || event.asset.kind() == AssetKind::scene) {
        has_new_prefab_ = true;
    }
}

Navigator& Document::aim(glm::uvec2 picture_size) {
    start_.size = picture_size;
    return camera_.emplace(stage_.view(start_), bounds_);
}

void Document::look_through(Entity entity) {
    if (!scene().contains(entity) || !scene().registry().all_of<Camera, scene::WorldTransform>(entity)) return;
    camera_.emplace(bridge::view_from(scene(), entity), bounds_);
}

void Document::update(float elapsed_s) {
    if (std::exchange(has_new_cooked_, false)) {
        follow([&](Diagnostics& said) { return editor_->follow(format::Scene(cooked_->data), said); });
    }
    if (!std::exchange(has_changed_, false) && !moving()) return;
    // The scene is about to be put together again, and will say anew what is wrong with it.
    if (std::exchange(has_new_prefab_, false)) {
        said_.clear();
        ++tree_version_;
    }
    Diagnostics said;
    drawn_ = stage_.update(is_running_ ? elapsed_s : 0, said);
    if (!std::ranges::contains_subrange(said_, said)) said_.append_range(said);
    bounds_ = stage_.drawn().bounds();
    measure_selection();
    ++picture_version_;
}

Diagnostics Document::problems() const {
    Diagnostics problems;
    add_problem(problems, followed_);
    add_problem(problems, drawn_, subject_.name);
    for (const Diagnostic& diagnostic : said_) {
        // A game's own components are to be expected, and the inspector lists them.
        if (diagnostic.code.starts_with("asset.") || bridge::is_of_unknown_component(diagnostic)) continue;
        problems.push_back(diagnostic);
        if (diagnostic.source.empty()) problems.back().source = subject_.name;
    }
    return problems;
}

void Document::select(Entity entity) {
    selection_ = entity;
    measure_selection();
}

void Document::measure_selection() {
    selection_bounds_ = selection() == entt::null ? Aabb() : stage_.drawn().bounds(scene().subtree(selection_));
}

Aabb Document::focus() const {
    if (selection() == entt::null) return bounds_;
    if (!selection_bounds_.empty()) return selection_bounds_;
    const glm::vec3 place = scene().registry().get<scene::WorldTransform>(selection_).matrix[3];
    const float room_m = bounds_.empty() ? 1 : 0.1f * glm::length(bounds_.half_extent());
    return {.min = place - room_m, .max = place + room_m};
}

Entity Document::model_of(Entity entity) const {
    const entt::registry& registry = scene().registry();
    if (!scene().contains(entity)) return entt::null;
    while (entity != entt::null && !registry.all_of<scene::ModelNodes>(entity)) {
        entity = registry.get<scene::Hierarchy>(entity).parent;
    }
    return entity;
}

Result<> Document::edit(const std::function<void(scene::Scene&)>& change) {
    GALLEY_TRY(editor_->begin_edit());
    change(stage_.scene());
    has_changed_ = true;
    return {};
}

Result<> Document::pose(const std::function<void(scene::Scene&)>& change) {
    if (!is_bare_model()) return edit(change);
    change(stage_.scene());
    has_changed_ = true;
    return {};
}

Result<> Document::set_variant(Entity instance, std::string_view variant) {
    if (!is_bare_model()) GALLEY_TRY(editor_->begin_edit());
    return reload_by([&](Diagnostics& said) { return stage_.scene().set_variant(instance, variant, said); });
}

Result<> Document::set_material(Entity entity, std::size_t primitive, const scene::InlineMaterial& recipe) {
    has_changed_ = true;
    return editor_->set_material(entity, primitive, recipe);
}

Result<> Document::reload_by(const std::function<Result<>(Diagnostics&)>& work) {
    said_.clear();
    has_changed_ = true;
    ++tree_version_;
    return work(said_);
}

Result<> Document::undo() {
    if (!editor_->can_undo()) return {};
    return reload_by([&](Diagnostics& said) { return editor_->undo(said); });
}

Result<> Document::redo() {
    if (!editor_->can_redo()) return {};
    return reload_by([&](Diagnostics& said) { return editor_->redo(said); });
}

Result<> Document::set_environment(const ktx::FloatImage& image) {
    has_changed_ = true;
    return stage_.set_environment(image);
}

Result<> Document::play_or_pause() {
    if (!is_bare_model()) GALLEY_TRY(editor_->play());
    is_running_ = !is_running_;
    if (!is_bare_model() || !is_running_) return {};
    entt::registry& registry = stage_.scene().registry();
    const auto* const nodes = registry.try_get<scene::ModelNodes>(stage_.model());
    if (nodes != nullptr && nodes->model->data.clip_count() > 0 && !registry.all_of<scene::Animator>(stage_.model())) {
        const AssetId first = nodes->model->data.clip(0).id;
        registry.emplace<scene::Animator>(stage_.model(), scene().library().server().load<runtime::Clip>(first));
    }
    return {};
}

Result<> Document::stop() {
    pause();
    if (!editor_->playing()) return {};
    return reload_by([&](Diagnostics& said) { return editor_->stop(said); });
}

bool Document::moving() const {
    if (!is_running_) return false;
    return std::ranges::any_of(scene().registry().view<scene::Animator>().each(), [](const auto& entry) {
        const scene::Animator& animator = std::get<1>(entry);
        const runtime::Clip* const clip = animator.clip.get();
        if (clip == nullptr || animator.speed == 0) return false;
        return animator.loop || (animator.speed > 0 ? animator.time_s < clip->data.duration_s() : animator.time_s > 0);
    });
}

void Document::follow(const std::function<Result<bool>(Diagnostics&)>& take) {
    Diagnostics said;
    const Result<bool> taken = take(said);
    followed_ = taken.transform([](bool /*reloaded*/) {});
    // Even a version that was not taken may have started play anew.
    has_changed_ = has_changed_ || taken.value_or(true) || editor_->playing();
    if (!taken.value_or(false)) return;
    said_ = std::move(said);
    has_new_prefab_ = false;
    ++tree_version_;
}

void Document::follow_file() {
    if (!editor_->file().empty()) follow([&](Diagnostics& said) { return editor_->follow_file(said); });
}

Result<> Document::resolve(scene::Side winner) {
    pause();
    return reload_by([&](Diagnostics& said) { return editor_->resolve(winner, said); });
}

Result<> Document::save() {
    follow_file();
    Diagnostics already_said;
    return editor_->save(already_said);
}

Result<> Document::save_as(const std::filesystem::path& file) {
    GALLEY_TRY(editor_->save_as(file));
    // From now on it plays as a scene does.
    pause();
    followed_ = {};
    return {};
}

}  // namespace galley::viewer
