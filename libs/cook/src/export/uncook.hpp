// Turns loaded assets back into a source model, which is what the writers of other formats take.
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>

#include "export/image_list.hpp"
#include "galley/cook/export.hpp"
#include "galley/runtime/server.hpp"

namespace galley::cook {

/// Writes a file. The bulk refers to assets that are loaded only until this returns.
using Save = std::function<Result<>(interchange::SourceModel&, const interchange::DeferredBulk&)>;

/// Gathers the parts that models and scenes have in common.
class Uncooker {
public:
    Uncooker(ExportFormat format, ImageList images, Save save, Diagnostics& diagnostics)
        : format_(format), images_(std::move(images)), save_(std::move(save)), diagnostics_(diagnostics) {}

    /// For the caller to add nodes, skins, lights, cameras and scenes to.
    [[nodiscard]] interchange::SourceModel& model() { return model_; }
    [[nodiscard]] ExportFormat format() const { return format_; }
    [[nodiscard]] Diagnostics& diagnostics() const { return diagnostics_; }

    /// Its full level of detail, with the name, extras and morph target names of `labels`. Gives its index, or no_index
    /// if it has nothing to draw. The model's variants must be set first.
    [[nodiscard]] std::uint32_t add_mesh(const runtime::ModelMesh& mesh, interchange::SourceMesh labels);

    /// Takes from the node what its mesh has no use for, and gives it a weight for each morph target.
    void fit_to_mesh(Node& node) const;

    /// Once the nodes are added. Channels that have nothing left to move are dropped.
    void add_clip(KeyframeClip clip);

    void set_environment(const BasicEnvironment<AssetId>& environment);

    /// Converts the materials, and saves. The meshes and materials that were added must still be loaded.
    [[nodiscard]] Result<> finish();

private:
    [[nodiscard]] std::uint32_t add_material(const runtime::Material* material);
    [[nodiscard]] Result<> convert_materials();

    ExportFormat format_;
    ImageList images_;
    Save save_;
    Diagnostics& diagnostics_;
    interchange::SourceModel model_;
    interchange::DeferredBulk bulk_;
    std::vector<const runtime::Material*> materials_;
    std::unordered_map<const runtime::Material*, std::uint32_t> material_indices_;
    std::optional<AssetId> environment_image_;
};

/// The name, extras and morph target names that a model gives one of its meshes.
[[nodiscard]] interchange::SourceMesh labels_of(const format::Model& model, std::size_t mesh);

/// Each loads the named asset, puts it into an empty Uncooker, and finishes that.
[[nodiscard]] Result<> uncook_model(runtime::Server& server, std::string_view name, Uncooker& out);
[[nodiscard]] Result<> uncook_scene(runtime::Server& server, std::string_view name, Uncooker& out);

}  // namespace galley::cook
