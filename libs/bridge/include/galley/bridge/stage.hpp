// One model or scene, loaded and lit to be looked at: what `galley render` draws once, and `galley view` all the time.
#pragma once

#include <optional>
#include <string>

#include "galley/bridge/scene_follower.hpp"
#include "galley/bridge/snapshot.hpp"
#include "galley/runtime/subject.hpp"
#include "galley/scene/scene.hpp"

namespace galley::bridge {

/// The server must upload through a WorldUploader for the world, and both must outlive this. It takes over the world's
/// environment.
class Stage {
public:
    Stage(render::World& world, runtime::Server& server);
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;
    ~Stage();

    /// Call it once. It waits for the assets. A model becomes a scene of one instance, with the clip, time and variant
    /// of `options`. A scene's missing assets are warned of, and drawn as placeholders. What is wrong in the scene
    /// itself is an error among `diagnostics`, and the rest of it is shown.
    [[nodiscard]] Result<> load(const runtime::Subject& subject, const SnapshotOptions& options,
                                Diagnostics& diagnostics);

    [[nodiscard]] auto& scene(this auto& self) { return self.scene_; }
    /// The root of the model's instance, or null if the subject is a scene.
    [[nodiscard]] scene::Entity model() const { return model_; }

    /// An equirectangular image to light with, in place of the subject's own environment or the default sun and sky.
    [[nodiscard]] Result<> set_environment(const ktx::FloatImage& image);

    /// Advances the scene, and passes its changes to the world. A model with no environment, or a scene with neither
    /// environment nor lights, gets a sun and a sky.
    [[nodiscard]] Result<> update(float elapsed_s, Diagnostics& diagnostics);

    /// What is drawn, and where, as of the last update.
    [[nodiscard]] const SceneFollower& drawn() const { return follower_; }

    /// The view that `options` ask for: by default the scene's own camera's, or else one that frames it.
    /// A camera that cannot be drawn from is passed over, and `load` has said why.
    [[nodiscard]] render::View view(const SnapshotOptions& options) const;

private:
    [[nodiscard]] Result<> load_model(const std::string& name, const SnapshotOptions& options,
                                      Diagnostics& diagnostics);
    [[nodiscard]] Result<> load_scene(const std::string& name, const SnapshotOptions& options,
                                      Diagnostics& diagnostics);
    /// The scene's own camera, unless `options` ask for another view.
    [[nodiscard]] scene::Entity own_camera(const SnapshotOptions& options) const;
    [[nodiscard]] Result<render::View> view_through(scene::Entity camera, const SnapshotOptions& options) const;
    void light();

    render::World& world_;
    scene::Library library_;
    scene::Scene scene_{library_};
    SceneFollower follower_;
    scene::Entity model_ = entt::null;
    render::TextureHandle environment_;
    render::LightHandle sun_;
};

/// Whether it says only that a scene has a component of a game's own, which is to be expected in a tool.
[[nodiscard]] bool is_of_unknown_component(const Diagnostic& said);

/// The view of an entity that has a Camera.
[[nodiscard]] render::View view_from(const scene::Scene& scene, scene::Entity camera);

}  // namespace galley::bridge
