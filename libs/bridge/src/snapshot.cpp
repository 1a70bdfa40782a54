#include "galley/bridge/snapshot.hpp"

#include <algorithm>
#include <numbers>

#include "galley/animation/pose.hpp"
#include "galley/bridge/codes.hpp"
#include "galley/bridge/placed_model.hpp"
#include "galley/bridge/scene_follower.hpp"
#include "galley/bridge/uploader.hpp"
#include "galley/runtime/server.hpp"
#include "galley/runtime/subject.hpp"
#include "galley/scene/codes.hpp"
#include "galley/scene/scene.hpp"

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

Result<std::unique_ptr<PlacedModel>> place(render::World& world, const runtime::Model& model,
                                           const SnapshotOptions& options) {
    const format::Model& data = model.data;
    GALLEY_TRY_ASSIGN(const std::uint32_t variant, find_part("material variant", options.variant, data.variant_count(),
                                                             [&](std::size_t index) { return data.variant(index); }));
    GALLEY_TRY_ASSIGN(const std::uint32_t clip, find_part("clip", options.clip, data.clip_count(),
                                                          [&](std::size_t index) { return data.clip(index).name; }));
    GALLEY_TRY_ASSIGN(std::unique_ptr<PlacedModel> placed, PlacedModel::create(world, model, {.variant = variant}));
    if (clip == no_index) return placed;

    const format::Clip& keys = model.clips[clip]->data;
    // At exactly its length a clip shows its last pose, not its first again.
    const animation::Wrap wrap = options.time_s == keys.duration_s() ? animation::Wrap::clamp : animation::Wrap::loop;
    animation::Pose pose = placed->rig().rest_pose();
    GALLEY_TRY(animation::sample(placed->rig(), keys, options.time_s, wrap, pose));
    GALLEY_TRY(placed->set_pose(pose));
    return placed;
}

/// `is_lit` says whether the subject has brought its own surroundings.
Result<> light(render::World& world, bool is_lit, const SnapshotOptions& options) {
    if (options.environment) {
        GALLEY_TRY_ASSIGN(const render::TextureHandle image, world.add(*options.environment));
        world.set_environment({.image = image});
        return {};
    }
    if (is_lit) return {};
    const Light sun{.kind = LightKind::directional, .color = {1.0f, 0.94f, 0.84f}, .intensity = 4.5f};
    std::ignore =
        world.add(render::PlacedLight{.light = sun, .direction = -render::Sky().toward_sun, .casts_shadow = true});
    return {};
}

render::View aim(const Aabb& bounds, const SnapshotOptions& options) {
    const glm::vec3 target = options.look_at.value_or(bounds.center());
    const float fov_rad = options.vertical_fov_rad.value_or(std::numbers::pi_v<float> * 40 / 180);
    render::View view{.camera = {.vertical_fov_rad = fov_rad}, .forward = {-0.5f, -0.36f, -0.87f}};
    if (options.eye) {
        view.eye = *options.eye;
        // An eye in the very middle of the model looks down -Z.
        view.forward = target == view.eye && !options.look_at ? glm::vec3(0, 0, -1) : target - view.eye;
    } else {
        view.frame(bounds, target, static_cast<float>(options.size.x) / static_cast<float>(options.size.y));
    }
    return view;
}

/// Spends the depth range, and so the cascades, on the model alone.
void fit_depths(const Aabb& bounds, render::View& view, render::Settings& settings) {
    const glm::vec3 forward = glm::normalize(view.forward);
    const float middle_m = glm::dot(bounds.center() - view.eye, forward);
    const float reach_m = glm::dot(bounds.half_extent(), glm::abs(forward));
    const float furthest_m = std::max(middle_m + reach_m, 1e-6f);
    view.camera.near_m = std::max(0.95f * (middle_m - reach_m), std::min(1e-3f * furthest_m, 0.05f));
    settings.shadows.distance_m = std::min(1.1f * furthest_m, std::max(200.0f, 50 * view.camera.near_m));
    // About a tenth of what is in view.
    const float seen_m = std::min(glm::length(bounds.half_extent()), std::max(10.0f, view.camera.near_m));
    if (settings.occlusion_radius_m > 0) settings.occlusion_radius_m = 0.2f * seen_m;
}

void warn_of(const render::LeftOut& left_out, Diagnostics& diagnostics) {
    if (left_out.shadows > 0) {
        warn(diagnostics, codes::left_out,
             "{} of the lights cast no shadow: only the brightest directional light does, and as many others as the "
             "atlas holds",
             left_out.shadows);
    }
    if (left_out.shadow_casters > 0) {
        warn(diagnostics, codes::left_out, "{} objects are missing from the shadows of spot and point lights",
             left_out.shadow_casters);
    }
}

/// All that stays the same whatever the subject is.
struct Studio {
    render::Renderer& renderer;
    render::World& world;
    runtime::Server& server;
    const SnapshotOptions& options;
    Diagnostics& diagnostics;

    [[nodiscard]] Result<ktx::Image> draw(std::string_view name, Aabb bounds,
                                          const std::optional<render::View>& own_view) const {
        if (bounds.empty()) {
            warn(diagnostics, codes::left_out, "{} has nothing to draw", name);
            bounds = {.min = glm::vec3(-1), .max = glm::vec3(1)};
        }
        render::View view = own_view ? *own_view : aim(bounds, options);
        render::Settings settings = options.settings;
        // In a single frame there is nothing to start from.
        settings.occlusion_culling = false;
        fit_depths(bounds, view, settings);
        if (own_view) view.camera.near_m = std::max(view.camera.near_m, own_view->camera.near_m);
        GALLEY_TRY_ASSIGN(ktx::Image picture, renderer.draw_picture(world, view, settings, options.size));
        warn_of(renderer.statistics().left_out, diagnostics);
        return picture;
    }
};

Result<ktx::Image> draw_model(const Studio& studio, const std::string& name) {
    const runtime::Handle<runtime::Model> model = studio.server.load<runtime::Model>(name);
    GALLEY_TRY(studio.server.wait(model));
    GALLEY_TRY_ASSIGN(const std::unique_ptr<PlacedModel> placed,
                      within(name, place(studio.world, *model.get(), studio.options)));
    const glm::vec3 color = model->data.environment().color;
    if (color != glm::vec3(0)) {
        studio.world.set_environment({.image = {model->environment ? model->environment->resource : 0},
                                      .sky = render::Sky::uniform(glm::vec3(1)),
                                      .tint = color});
    }
    GALLEY_TRY(light(studio.world, color != glm::vec3(0), studio.options));
    return studio.draw(name, placed->bounds(), std::nullopt);
}

/// A camera that came with a model is more likely left over than meant.
std::optional<render::View> view_of(const scene::Scene& level, const SnapshotOptions& options) {
    const scene::Entity entity = level.first_with<Camera>();
    if (options.eye || options.look_at || entity == entt::null) return std::nullopt;
    if (level.registry().all_of<scene::Member>(entity)) return std::nullopt;
    Camera camera = level.registry().get<Camera>(entity);
    camera.vertical_fov_rad = options.vertical_fov_rad.value_or(camera.vertical_fov_rad);
    return render::View::from_matrix(camera, level.registry().get<scene::WorldTransform>(entity).matrix);
}

Result<ktx::Image> draw_scene(const Studio& studio, const std::string& name) {
    if (!studio.options.clip.empty() || !studio.options.variant.empty()) {
        return fail(codes::no_such_part, "{} is a scene: its own animators and instances choose clips and variants",
                    name);
    }
    scene::Library library(studio.server);
    scene::Scene level(library);
    Diagnostics said;
    const Result<> loaded = level.load(name, said);
    if (!loaded && loaded.error().code != scene::codes::incomplete) return std::unexpected(loaded.error());
    level.update(0, said);
    // What is missing is drawn as a placeholder, and a game's own components are to be expected.
    for (Diagnostic& diagnostic : said) {
        diagnostic.severity = diagnostic.code == scene::codes::unknown ? Severity::note : Severity::warning;
    }
    studio.diagnostics.append_range(said);

    SceneFollower follower(studio.world, level);
    GALLEY_TRY(within(name, follower.update()));
    const bool is_lit =
        level.first_with<scene::Environment>() != entt::null || level.first_with<scene::LightSource>() != entt::null;
    GALLEY_TRY(light(studio.world, is_lit, studio.options));
    return studio.draw(name, follower.bounds(), view_of(level, studio.options));
}

}  // namespace

Result<ktx::Image> draw_snapshot(gpu::Device& device, render::Renderer& renderer,
                                 std::shared_ptr<runtime::Source> source, const SnapshotOptions& options,
                                 Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(render::World world, render::World::create(device));
    WorldUploader uploader(world);
    GALLEY_TRY_ASSIGN(runtime::Server server,
                      runtime::Server::open({.source = std::move(source), .uploader = &uploader}));
    GALLEY_TRY_ASSIGN(const runtime::Subject subject, runtime::choose_subject(server.manifest(), options.model));
    const Studio studio{
        .renderer = renderer, .world = world, .server = server, .options = options, .diagnostics = diagnostics};
    return subject.kind == AssetKind::scene ? draw_scene(studio, subject.name) : draw_model(studio, subject.name);
}

}  // namespace galley::bridge
