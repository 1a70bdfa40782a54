#include "../assimp_worker/bake.hpp"
#include "../assimp_worker/blend_channels.hpp"
#include "../assimp_worker/fbx_take.hpp"
#include "classic/reader.hpp"
#include "galley/animation/cook_clip.hpp"
#include "galley/core/codes.hpp"
#include "galley/format/clip.hpp"
#include "galley/format/mesh.hpp"
#include "galley/geometry/cook_mesh.hpp"
#include "galley/interchange/glb.hpp"
#include "galley/interchange/image_file.hpp"
#include "galley/interchange/luscn.hpp"
#include "galley/testing/must.hpp"
#include "galley/testing/valid_model.hpp"
#include "targets.hpp"

namespace galley::fuzz {
namespace {

using namespace interchange;
using testing::must;

constexpr ImportLimits limits{.model_bytes = 256 << 10};

/// One file under test, and a small image under every name that ends in .png. Nothing reaches the disk.
class MemoryFiles final : public SourceFiles {
public:
    MemoryFiles(std::string_view name, SharedBytes file) : name_(name), file_(std::move(file)) {}

    Result<std::string> locate(std::string_view name) override {
        if (name == name_ || name.ends_with(".png")) return std::string(name);
        return fail(codes::file_not_found, "{} does not exist", name);
    }

    Result<SharedBytes> read(std::string_view located) override {
        if (located == name_) return file_;
        static const SharedBytes png(
            must(write_png({.width = 2, .height = 1, .rgba = {9, 9, 255, 9, 0, 0, 255, 255}})));
        return png;
    }

private:
    std::string_view name_;
    SharedBytes file_;
};

Result<SourceModel> import_file(const SharedBytes& file, const ImportLimits& within) {
    Diagnostics diagnostics;
    MemoryFiles files("model.glb", file);
    Result<SourceModel> model = import_model("model.glb", files, within, diagnostics);
    if (model) testing::require_valid(*model);
    return model;
}

/// The cook may refuse a mesh, but the runtime must take whatever it makes.
void cook_meshes(const SourceModel& model) {
    Diagnostics diagnostics;
    for (const SourceMesh& mesh : model.meshes) {
        std::vector<geometry::MeshPart> parts;
        parts.reserve(mesh.primitives.size());
        for (const SourcePrimitive& part : mesh.primitives) {
            parts.push_back({.primitive = &part.geometry, .tangent_uv_set = 0});
        }
        if (Result<Bytes> cooked = geometry::cook_mesh(parts, {}, diagnostics)) {
            must(format::Mesh::open(SharedBytes(*std::move(cooked))));
        }
    }
}

void cook_clips(const SourceModel& model) {
    std::vector<std::vector<const Primitive*>> meshes;
    for (const SourceMesh& mesh : model.meshes) {
        meshes.emplace_back();
        for (const SourcePrimitive& part : mesh.primitives) meshes.back().push_back(&part.geometry);
    }
    const std::vector<animation::NodeReach> reach = animation::measure_reach(model.nodes, model.skins, meshes);
    Diagnostics diagnostics;
    for (const KeyframeClip& clip : model.clips) {
        if (Result<Bytes> cooked = animation::cook_clip(clip, model.nodes, reach, {}, diagnostics)) {
            must(format::Clip::open(SharedBytes(*std::move(cooked))));
        }
    }
}

/// Likewise, whatever is exported must import.
void export_again(const SourceModel& model, std::uint64_t choice) {
    Diagnostics diagnostics;
    Result<Bytes> written =
        choice == 0
            ? write_luscn(model, diagnostics)
            : write_glb(model,
                        {.profile = choice == 1 ? GlbProfile::web : GlbProfile::plain, .bake_charts = choice == 2},
                        diagnostics);
    if (written) must(import_file(SharedBytes(*std::move(written)), {}));
}

void bake_rotation(const classic::FbxTrack& track, const classic::FbxTake& take) {
    classic::Motion motion{.property = AnimatedProperty::rotation, .corners_s = {take.start_s, take.stop_s}};
    for (const classic::FbxCurve* const curve : track.curves()) {
        if (curve->rounds_between(take.start_s, take.stop_s) > 100) return;
        curve->add_corners(take.start_s, take.stop_s, motion.corners_s);
    }
    std::ranges::sort(motion.corners_s);
    motion.at = [&](double time_s) {
        const glm::dquat turn = track.rotation_at(time_s, track.vector_at(time_s, {}, true), 0);
        return std::vector{turn.x, turn.y, turn.z, turn.w};
    };
    std::ignore = classic::bake(motion, 100);
}

}  // namespace

bool read_model(const SharedBytes& file) {
    // That signature would start Assimp, which is not ours to fuzz.
    if (as_text(file).starts_with("Kaydara")) return false;
    const Result<SourceModel> model = import_file(file, limits);
    if (!model) return false;
    attempt(world_bounds(*model));
    // Each use takes several times as long as the import, so a file gets only one.
    const std::uint64_t choice = hash_bytes(file).low % 16;
    if (choice < 4) {
        export_again(*model, choice);
    } else if (choice < 8) {
        cook_meshes(*model);
    } else if (choice < 12) {
        cook_clips(*model);
    }
    return true;
}

bool read_fbx_records(const SharedBytes& file) {
    const classic::FbxFile fbx(as_text(file));
    std::vector<double> weights;
    for (const classic::FbxObject* const model : fbx.root().inputs_of("Model")) {
        for (const auto& channel : classic::blend_channels_of(*model)) {
            channel.add_weights(channel.rest_percent(), weights);
        }
    }
    for (const classic::FbxObject* const stack : fbx.stacks()) {
        const classic::FbxTake take = classic::FbxTake::read(*stack, fbx).value_or(classic::FbxTake());
        for (const auto& [target, track] : take.tracks) bake_rotation(track, take);
    }
    return !fbx.without_takes().empty() && !weights.empty();
}

bool read_material_library(const SharedBytes& file) {
    // The file is the OBJ as well, so that its `mtllib` lines are fuzzed too.
    MemoryFiles files("m.mtl", file);
    ImportContext context("model.obj", files, limits);
    std::vector<classic::Material> materials = {{.name = "a"}, {.name = "b"}};
    ImportContext of_obj(file.size(), limits);
    std::ignore = classic::tidy_obj(as_text(file), of_obj);
    classic::read_material_libraries(formatted("\n{}", as_text(file)), materials, context);
    SourceModel model{.scenes = {SourceScene()}};
    if (!context.failed()) classic::convert_materials(materials, model, context);
    if (context.failed()) return false;
    testing::require_valid(model);
    return true;
}

}  // namespace galley::fuzz
