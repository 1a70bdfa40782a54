#include "model_parts.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "galley/cook/codes.hpp"

namespace galley::cook {
namespace {

using interchange::SourceMaterial;
using interchange::SourceModel;
using texture::AlphaUse;
using texture::Usage;

/// "kind/name" for each, all different. Names that repeat all get a number, so that none of them inherits a reference
/// to the plain name.
std::vector<std::string> unique_names(std::string_view kind, std::vector<std::string> names, Diagnostics& diagnostics) {
    std::unordered_map<std::string, std::uint32_t> counts;
    for (std::string& name : names) ++counts[name = normalized(name)];
    std::unordered_set<std::string> taken;
    for (const auto& [name, count] : counts) taken.insert(name);

    std::unordered_map<std::string, std::uint32_t> numbers;
    for (std::size_t position = 0; position < names.size(); ++position) {
        std::string name = names[position];
        if (name.empty() || counts[name] > 1) {
            if (!name.empty() && numbers[name] == 0) {
                note(
                    diagnostics, codes::duplicate_part_name,
                    R"({} {} parts are named "{}", so they are numbered in order; name them apart to refer to one safely)",
                    counts[name], kind, name);
            }
            name = name.empty() ? std::to_string(position) : formatted("{}~{}", name, ++numbers[name]);
            while (!taken.insert(name).second) name += '~';
        }
        names[position] = formatted("{}/{}", kind, name);
    }
    return names;
}

template <class Named>
std::vector<std::string> part_names(std::string_view kind, const std::vector<Named>& parts, Diagnostics& diagnostics) {
    std::vector<std::string> names;
    names.reserve(parts.size());
    for (const Named& part : parts) names.push_back(part.name);
    return unique_names(kind, std::move(names), diagnostics);
}

/// Decides the textures that a model's materials need.
class TexturePlanner {
public:
    explicit TexturePlanner(const SourceModel& model) : model_(model) {
        std::unordered_map<std::string_view, std::uint32_t> by_file;
        for (std::uint32_t i = 0; i < model.images.size(); ++i) {
            const interchange::SourceImage& image = model.images[i];
            first_of_file_.push_back(image.embedded() ? i : by_file.try_emplace(image.file, i).first->second);
        }
        for_each_map([&](const SourceMaterial& /*material*/, MapSlot slot, std::uint32_t image) {
            if (describe(slot).content == MapContent::data) packed_.insert(image);
        });
        for_each_map([&](const SourceMaterial& material, MapSlot slot, std::uint32_t image) {
            names_[image].try_emplace(use_of(material, slot, image));
        });
        if (model.environment.image) names_[first_of_file_[*model.environment.image]].try_emplace(environment_use);
    }

    /// Names every texture, and lists them.
    std::vector<TextureVariant> name_textures(Diagnostics& diagnostics) {
        std::vector<TextureVariant> textures;
        std::vector<std::string> names;
        for (const auto& [image, uses] : names_) {
            for (const auto& [use, name] : uses) {
                textures.push_back({.image = image, .use = use});
                names.push_back(uses.size() == 1 ? image_name(image)
                                                 : formatted("{}:{}", image_name(image), label(use)));
            }
        }
        names = unique_names("texture", std::move(names), diagnostics);
        for (std::size_t i = 0; i < textures.size(); ++i) {
            names_[textures[i].image][textures[i].use] = textures[i].name = names[i];
        }
        return textures;
    }

    /// After name_textures.
    [[nodiscard]] format::Material bind(const SourceMaterial& material, AssetId model_id) const {
        std::vector<MapSlot> masks;
        format::Material bound = material.with_textures([&](MapSlot slot, std::uint32_t index) {
            const std::uint32_t image = first_of_file_[index];
            const TextureUse use = use_of(material, slot, image);
            if (use.usage == Usage::mask) masks.push_back(slot);
            return model_id.part(names_.at(image).at(use));
        });
        for (const MapSlot slot : masks) {
            if (auto& map = bound.map(slot)) map->sampling.in_red = true;
        }
        return bound;
    }

    /// After name_textures.
    [[nodiscard]] BasicEnvironment<AssetId> bind_environment(AssetId model_id) const {
        const auto id_of = [&](std::uint32_t image) {
            return model_id.part(names_.at(first_of_file_[image]).at(environment_use));
        };
        return {.color = model_.environment.color, .image = model_.environment.image.transform(id_of)};
    }

private:
    static constexpr TextureUse environment_use{.usage = Usage::hdr};

    void for_each_map(const auto& visit) const {
        for (const SourceMaterial& material : model_.materials) {
            for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
                if (const auto& map = material.maps[slot]) {
                    visit(material, static_cast<MapSlot>(slot), first_of_file_[map->texture]);
                }
            }
        }
    }

    [[nodiscard]] TextureUse use_of(const SourceMaterial& material, MapSlot slot, std::uint32_t image) const {
        const MapSlotInfo& info = describe(slot);
        if (slot == MapSlot::base_color) return base_color_use(material.parameters);
        if (info.content == MapContent::color) return {};
        if (info.content == MapContent::normal) return {.usage = Usage::normal};
        // Occlusion packed with roughness and metalness comes free with that texture.
        if (info.content == MapContent::data || (packed_.contains(image) && info.channel < 3)) {
            return {.usage = Usage::data};
        }
        return {.usage = Usage::mask, .channel = info.channel};
    }

    [[nodiscard]] std::string image_name(std::uint32_t index) const {
        const interchange::SourceImage& image = model_.images[index];
        if (!image.name.empty()) return image.name;
        return image.embedded() ? std::to_string(index) : image.file.substr(image.file.rfind('/') + 1);
    }

    static std::string label(const TextureUse& use) {
        if (use.alpha == AlphaUse::blended) return "blended";
        if (use.alpha == AlphaUse::cutout) return formatted("cutout-{}", use.alpha_cutoff);
        if (use.usage == Usage::mask) return formatted("mask-{}", std::string_view("rgba")[use.channel]);
        return std::string(texture::to_string(use.usage));
    }

    const SourceModel& model_;
    /// For each image, the first one that is the same file.
    std::vector<std::uint32_t> first_of_file_;
    /// The images that some slot reads several linear channels of.
    std::set<std::uint32_t> packed_;
    std::map<std::uint32_t, std::map<TextureUse, std::string>> names_;
};

format::ModelMesh describe_mesh(const SourceModel& model, std::size_t index, AssetId id, const ModelParts& parts) {
    const interchange::SourceMesh& mesh = model.meshes[index];
    const auto material_id = [&](std::uint32_t material) {
        return material == no_index ? AssetId{} : id.part(parts.material_names[material]);
    };
    format::ModelMesh described{.name = mesh.name,
                                .id = id.part(parts.mesh_names[index]),
                                .morph_target_names = mesh.morph_target_names,
                                .extras = mesh.extras};
    for (const auto& primitive : mesh.primitives) described.materials.push_back(material_id(primitive.material));
    for (std::size_t p = 0; p < mesh.primitives.size(); ++p) {
        const std::vector<std::uint32_t>& variants = mesh.primitives[p].variant_materials;
        if (!variants.empty()) described.variant_materials.resize(model.variants.size(), described.materials);
        for (std::size_t v = 0; v < variants.size(); ++v) described.variant_materials[v][p] = material_id(variants[v]);
    }
    return described;
}

format::ModelDescription describe_model(const SourceModel& model, AssetId id, const ModelParts& parts) {
    format::ModelDescription described{.nodes = model.nodes,
                                       .skins = model.skins,
                                       .default_scene = model.default_scene,
                                       .variants = model.variants,
                                       .bounds = interchange::world_bounds(model),
                                       .extras = model.extras};
    for (std::size_t i = 0; i < model.meshes.size(); ++i) {
        described.meshes.push_back(describe_mesh(model, i, id, parts));
    }
    for (std::size_t i = 0; i < model.clips.size(); ++i) {
        const KeyframeClip& clip = model.clips[i];
        described.clips.push_back({.name = clip.name, .id = id.part(parts.clip_names[i]), .extras = clip.extras});
    }
    for (const auto& [name, light] : model.lights) described.lights.push_back({.name = name, .light = light});
    for (const auto& [name, camera] : model.cameras) described.cameras.push_back({.name = name, .camera = camera});
    for (const auto& [name, roots, extras] : model.scenes) {
        described.scenes.push_back({.name = name, .roots = roots, .extras = extras});
    }
    return described;
}

std::optional<std::uint32_t> tangent_uv_set(const SourceMaterial& material) {
    for (const MapSlot slot : {MapSlot::normal, MapSlot::clearcoat_normal, MapSlot::anisotropy}) {
        if (const auto& map = material.map(slot)) return map->sampling.uv_set;
    }
    return material.parameters.anisotropy != 0 ? std::optional(0U) : std::nullopt;
}

}  // namespace

TextureUse base_color_use(const MaterialParameters& parameters) {
    if (parameters.alpha_mode == AlphaMode::opaque) return {};
    // The test is on the texel times the factor.
    const float cutoff = parameters.alpha_cutoff / parameters.base_color.a;
    if (parameters.alpha_mode == AlphaMode::mask && cutoff > 0 && cutoff <= 1) {
        return {.alpha = AlphaUse::cutout, .alpha_cutoff = cutoff};
    }
    return {.alpha = AlphaUse::blended};
}

ModelParts divide(const SourceModel& model, AssetId id, Diagnostics& diagnostics) {
    TexturePlanner planner(model);
    ModelParts parts{.mesh_names = part_names("mesh", model.meshes, diagnostics),
                     .material_names = part_names("material", model.materials, diagnostics),
                     .clip_names = part_names("clip", model.clips, diagnostics),
                     .textures = planner.name_textures(diagnostics)};
    for (const SourceMaterial& material : model.materials) parts.materials.push_back(planner.bind(material, id));
    parts.description = describe_model(model, id, parts);
    parts.description.environment = planner.bind_environment(id);
    return parts;
}

std::vector<geometry::MeshPart> mesh_parts(const SourceModel& model, const interchange::SourceMesh& mesh) {
    std::vector<geometry::MeshPart> parts;
    for (const interchange::SourcePrimitive& primitive : mesh.primitives) {
        std::optional<std::uint32_t> uv_set;
        const auto consider = [&](std::uint32_t material) {
            if (!uv_set && material != no_index) uv_set = tangent_uv_set(model.materials[material]);
        };
        consider(primitive.material);
        std::ranges::for_each(primitive.variant_materials, consider);
        if (uv_set >= primitive.geometry.uv_sets.size()) uv_set.reset();
        parts.push_back({.primitive = &primitive.geometry, .tangent_uv_set = uv_set});
    }
    return parts;
}

}  // namespace galley::cook
