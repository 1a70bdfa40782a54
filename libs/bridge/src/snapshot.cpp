#include "galley/bridge/snapshot.hpp"

#include <algorithm>

#include "galley/animation/pose.hpp"
#include "galley/bridge/codes.hpp"
#include "galley/bridge/placed_model.hpp"
#include "galley/bridge/uploader.hpp"
#include "galley/runtime/server.hpp"
#include "galley/runtime/subject.hpp"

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

Result<> light(render::World& world, const runtime::Model& model, const SnapshotOptions& options) {
    if (options.environment) {
        GALLEY_TRY_ASSIGN(const render::TextureHandle image, world.add(*options.environment));
        world.set_environment({.image = image});
        return {};
    }
    if (const glm::vec3 color = model.data.environment().color; color != glm::vec3(0)) {
        world.set_environment({.image = {model.environment ? model.environment->resource : 0},
                               .sky = render::Sky::uniform(glm::vec3(1)),
                               .tint = color});
        return {};
    }
    const Light sun{.kind = LightKind::directional, .color = {1.0f, 0.94f, 0.84f}, .intensity = 4.5f};
    std::ignore =
        world.add(render::PlacedLight{.light = sun, .direction = -render::Sky().toward_sun, .casts_shadow = true});
    return {};
}

render::View aim(const Aabb& bounds, const SnapshotOptions& options) {
    const glm::vec3 target = options.look_at.value_or(bounds.center());
    render::View view{.camera = {.vertical_fov_rad = options.vertical_fov_rad}, .forward = {-0.5f, -0.36f, -0.87f}};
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

}  // namespace

Result<ktx::Image> draw_snapshot(gpu::Device& device, render::Renderer& renderer,
                                 std::shared_ptr<runtime::Source> source, const SnapshotOptions& options,
                                 Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(render::World world, render::World::create(device));
    WorldUploader uploader(world);
    GALLEY_TRY_ASSIGN(runtime::Server server,
                      runtime::Server::open({.source = std::move(source), .uploader = &uploader}));
    GALLEY_TRY_ASSIGN(const runtime::Subject subject, runtime::choose_subject(server.manifest(), options.model));
    const std::string& name = subject.name;
    const runtime::Handle<runtime::Model> model = server.load<runtime::Model>(name);
    GALLEY_TRY(server.wait(model));
    GALLEY_TRY_ASSIGN(const std::unique_ptr<PlacedModel> placed, within(name, place(world, *model.get(), options)));
    GALLEY_TRY(light(world, *model.get(), options));

    Aabb bounds = placed->bounds();
    if (bounds.empty()) {
        warn(diagnostics, codes::left_out, "{} has nothing to draw in its default scene", name);
        bounds = {.min = glm::vec3(-1), .max = glm::vec3(1)};
    }
    render::View view = aim(bounds, options);
    render::Settings settings = options.settings;
    // In a single frame there is nothing to start from.
    settings.occlusion_culling = false;
    fit_depths(bounds, view, settings);
    GALLEY_TRY_ASSIGN(ktx::Image picture, renderer.draw_picture(world, view, settings, options.size));
    warn_of(renderer.statistics().left_out, diagnostics);
    return picture;
}

}  // namespace galley::bridge
