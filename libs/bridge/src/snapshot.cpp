#include "galley/bridge/snapshot.hpp"

#include "galley/bridge/codes.hpp"
#include "galley/bridge/framing.hpp"
#include "galley/bridge/stage.hpp"
#include "galley/bridge/uploader.hpp"

namespace galley::bridge {

void warn_of(const render::LeftOut& left_out, Diagnostics& diagnostics) {
    if (left_out.shadows > 0) {
        warn(diagnostics, codes::left_out,
             "{} of the lights cast no shadow: the atlases hold only the brightest and nearest", left_out.shadows);
    }
    if (left_out.shadow_casters > 0) {
        warn(diagnostics, codes::left_out, "{} objects are missing from shadows, which too many lights cast",
             left_out.shadow_casters);
    }
}

Result<ktx::Image> draw_snapshot(gpu::Device& device, render::Renderer& renderer,
                                 std::shared_ptr<runtime::Source> source, const SnapshotOptions& options,
                                 Diagnostics& diagnostics) {
    GALLEY_TRY_ASSIGN(render::World world, render::World::create(device));
    WorldUploader uploader(world);
    GALLEY_TRY_ASSIGN(runtime::Server server,
                      runtime::Server::open({.source = std::move(source), .uploader = &uploader}));
    GALLEY_TRY_ASSIGN(const runtime::Subject subject, runtime::choose_subject(server.manifest(), options.model));
    Stage stage(world, server);
    GALLEY_TRY(stage.load(subject, options, diagnostics));

    const Aabb bounds = stage.drawn().bounds();
    if (bounds.empty()) warn(diagnostics, codes::left_out, "{} has nothing to draw", subject.name);
    render::View view = stage.view(options);
    render::Settings settings = options.settings;
    // In a single frame there is nothing to start from.
    settings.occlusion_culling = false;
    fit_depths(bounds, view, settings);
    GALLEY_TRY_ASSIGN(ktx::Image picture, renderer.draw_picture(world, view, settings, options.size));
    warn_of(renderer.statistics().left_out, diagnostics);
    return picture;
}

}  // namespace galley::bridge
