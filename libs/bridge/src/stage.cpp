#include "galley/bridge/stage.hpp"

#include <limits>

#include "galley/bridge/codes.hpp"
#include "galley/bridge/framing.hpp"
#include "galley/scene/codes.hpp"

namespace galley::bridge {
namespace {

/// `no_index` if no name is wanted.
template <class NameAt>
Result<std::uint32_t> find_part(std::string_view kind, std::string_view wanted, std::size_t count, NameAt name_at) {
    if (wanted.empty()) return no_index;
    std::vector<std::string_view> names;
    for (std::uint32_t index = 0; index < count; ++index) {
        if (names.emplace_back(name_at(index)) == wanted) return index;
    }
    return fail(codes::no_such_part, "there is no {} \"{}\"; the model has {}", kind, wanted,
                runtime::quoted_names(names));
}

/// None if no clip is wanted.
Result<std::optional<scene::Animator>> animator_for(runtime::Server& server, const runtime::Model& model,
                                                    const SnapshotOptions& options) {
    GALLEY_TRY_ASSIGN(const std::uint32_t clip,
                      find_part("clip", options.clip, model.data.clip_count(),
                                [&](std::size_t index) { return model.data.clip(index).name; }));
    if (clip == no_index) return std::nullopt;
    // At exactly its length a clip shows its last pose, not its first again.
    return scene::Animator{.clip = server.load<runtime::Clip>(model.data.clip(clip).id),
                           .time_s = options.time_s,
                           .loop = options.time_s != model.clips[clip]->data.duration_s()};
}

}  // namespace

Stage::Stage(render::World& world, runtime::Server& server)
    : world_(world), library_(server), follower_(world, scene_) {}

Stage::~Stage() {
    world_.set_environment({});
    world_.remove(environment_);
    world_.remove(sun_);
}

Result<> Stage::load(const runtime::Subject& subject, const SnapshotOptions& options, Diagnostics& diagnostics) {
    GALLEY_TRY(subject.kind == AssetKind::scene ? load_scene(subject.name, options, diagnostics)
                                                : load_model(subject.name, options, diagnostics));
    if (options.environment != nullptr) GALLEY_TRY(set_environment(*options.environment));
    GALLEY_TRY(within(subject.name, update(0, diagnostics)));
    if (const scene::Entity camera = own_camera(options); camera != entt::null) {
        const Result<render::View> view = view_through(camera, options);
        if (!view) diagnostics.push_back(as_diagnostic(view.error(), subject.name));
    }
    return {};
}

Result<> Stage::load_model(const std::string& name, const SnapshotOptions& options, Diagnostics& diagnostics) {
    runtime::Server& server = library_.server();
    const runtime::Handle<runtime::Model> model = server.load<runtime::Model>(name);
    GALLEY_TRY(server.wait(model));
    GALLEY_TRY(within(name, find_part("material variant", options.variant, model->data.variant_count(),
                                      [&](std::size_t index) { return model->data.variant(index); })));
    GALLEY_TRY_ASSIGN(std::optional<scene::Animator> animator,
                      within(name, animator_for(server, *model.get(), options)));
    const std::string stem = std::filesystem::path(name).stem();
    GALLEY_TRY_ASSIGN(model_, scene_.instantiate(model, diagnostics, {.name = stem}, options.variant));
    if (animator) scene_.registry().emplace<scene::Animator>(model_, *std::move(animator));
    return {};
}

Result<> Stage::load_scene(const std::string& name, const SnapshotOptions& options, Diagnostics& diagnostics) {
    if (!options.clip.empty() || !options.variant.empty()) {
        return fail(codes::no_such_part, "{} is a scene: its own animators and instances choose clips and variants",
                    name);
    }
    Diagnostics said;
    const Result<> loaded = scene_.load(name, said);
    if (!loaded && loaded.error().code != scene::codes::incomplete) return loaded;
    for (Diagnostic& diagnostic : said) {
        if (diagnostic.source.empty()) diagnostic.source = name;
        // As in a cook, since the asset may be yet to come.
        if (diagnostic.code.starts_with("asset.")) diagnostic.severity = Severity::warning;
        if (is_of_unknown_component(diagnostic)) diagnostic.severity = Severity::note;
    }
    diagnostics.append_range(said);
    return {};
}

Result<> Stage::set_environment(const ktx::FloatImage& image) {
    GALLEY_TRY_ASSIGN(const render::TextureHandle texture, world_.add(image));
    world_.remove(std::exchange(environment_, texture));
    light();
    return {};
}

void Stage::light() {
    if (environment_) world_.set_environment({.image = environment_});
    const bool has_lights = model_ == entt::null && !scene_.registry().storage<scene::LightSource>().empty();
    if (environment_ || has_lights || !scene_.registry().storage<scene::Environment>().empty()) {
        world_.remove(std::exchange(sun_, {}));
    } else if (!sun_) {
        const Light sun{.kind = LightKind::directional, .color = {1.0f, 0.94f, 0.84f}, .intensity = 4.5f};
        sun_ =
            world_.add(render::PlacedLight{.light = sun, .direction = -render::Sky().toward_sun, .casts_shadow = true});
    }
}

Result<> Stage::update(float elapsed_s, Diagnostics& diagnostics) {
    scene_.update(elapsed_s, diagnostics);
    Result<> followed = follower_.update();
    light();
    return followed;
}

scene::Entity Stage::own_camera(const SnapshotOptions& options) const {
    const scene::Entity camera = scene_.first_with<Camera>();
    if (options.eye || options.look_at || camera == entt::null) return entt::null;
    // A camera that came with a model is more likely left over than meant.
    return scene_.registry().all_of<scene::Member>(camera) ? entt::null : camera;
}

Result<render::View> Stage::view_through(scene::Entity camera, const SnapshotOptions& options) const {
    render::View view = view_from(scene_, camera);
    view.camera.vertical_fov_rad = options.vertical_fov_rad.value_or(view.camera.vertical_fov_rad);
    // That leaves the near plane to fit_depths.
    if (view.camera.near_m == 0) view.camera.near_m = std::numeric_limits<float>::min();
    GALLEY_TRY(within(formatted("entity '{}': Camera", scene_.address(camera)), view.check()));
    return view;
}

render::View Stage::view(const SnapshotOptions& options) const {
    if (const scene::Entity camera = own_camera(options); camera != entt::null) {
        if (const Result<render::View> view = view_through(camera, options)) return *view;
    }
    return aim(follower_.bounds(), options);
}

bool is_of_unknown_component(const Diagnostic& said) {
    // A misspelled field of a known component has the same code.
    return said.code == scene::codes::unknown && said.message.contains("is not registered");
}

render::View view_from(const scene::Scene& scene, scene::Entity camera) {
    const auto [lens, place] = scene.registry().get<Camera, scene::WorldTransform>(camera);
    return render::View::from_matrix(lens, place.matrix);
}

}  // namespace galley::bridge
