#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <map>

#include "glb/images.hpp"
#include "glb/writer.hpp"
#include "gltf/material_layout.hpp"
#include "texels.hpp"

namespace galley::interchange::glb {
namespace {

/// With OpenGL's numbers.
Json to_json(const Sampler& sampler) {
    constexpr std::array wraps = {10497, 33071, 33648};
    const auto texels = [](Filter filter) { return filter == Filter::linear ? 1 : 0; };
    const int mips = std::array{9986, 9984, 9728}[std::to_underlying(sampler.mips)];
    return {{"wrapS", wraps[std::to_underlying(sampler.wrap_s)]},
            {"wrapT", wraps[std::to_underlying(sampler.wrap_t)]},
            {"magFilter", 9728 + texels(sampler.magnify)},
            {"minFilter", mips + texels(sampler.minify)}};
}

class MaterialWriter {
public:
    explicit MaterialWriter(Writer& writer) : model_(writer.model), document_(writer.document), ledger_(writer.ledger) {
        prepare_images(writer.bulk.images);
    }

    Json write(const SourceMaterial& material) {
        Json object = object_named(material.name, material.extras);
        for_each_map(material, [&](const SourceMap& map, MapSlot slot) {
            at(object, gltf::map_properties[std::to_underlying(slot)]) = texture_info(map, slot);
        });
        write_parameters(within_gltf(material), object);
        if (material.parameters.optics != Optics()) {
            ledger_.warn(codes::model_dropped, named("material", material.name), "glTF has no optical constants");
        }
        return object;
    }

private:
    struct Image {
        std::uint32_t index = 0;
        bool basis = false;
    };

    /// The other extensions of a material forbid KHR_materials_unlit, under which they have no effect.
    static bool may_have(const MaterialParameters& parameters, const gltf::MaterialProperty& property) {
        return !parameters.unlit || property.extension.empty();
    }

    /// Of those that are written.
    static void for_each_map(const SourceMaterial& material, auto visit) {
        for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
            const auto& map = material.maps[slot];
            if (map && may_have(material.parameters, gltf::map_properties[slot])) {
                visit(*map, static_cast<MapSlot>(slot));
            }
        }
    }

    /// The same look, with nothing set that glTF forbids.
    static MaterialParameters within_gltf(const SourceMaterial& material) {
        MaterialParameters parameters = material.parameters;
        const float brightest = std::max({parameters.emissive.r, parameters.emissive.g, parameters.emissive.b, 1.0f});
        parameters.emissive /= brightest;
        parameters.emissive_strength *= brightest;
        if (parameters.ior != 0) parameters.ior = std::max(parameters.ior, 1.0f);
        if (parameters.alpha_mode != AlphaMode::mask) parameters.alpha_cutoff = MaterialParameters().alpha_cutoff;
        if (!material.map(MapSlot::normal)) parameters.normal_scale = 1;
        if (!material.map(MapSlot::occlusion)) parameters.occlusion_strength = 1;
        if (!material.map(MapSlot::clearcoat_normal)) parameters.clearcoat_normal_scale = 1;
        return parameters;
    }

    Json& at(Json& material, const gltf::MaterialProperty& property) {
        Json& holder = property.extension.empty() ? material : document_.extension(material, property.extension);
        return property.object.empty() ? holder[property.key] : holder[property.object][property.key];
    }

    void write_parameters(MaterialParameters parameters, Json& object) {
        MaterialParameters defaults;
        const auto properties = gltf::numeric_properties(parameters);
        const auto unset = gltf::numeric_properties(defaults);
        for (std::size_t i = 0; i < properties.size(); ++i) {
            const std::span<const float> values = properties[i].values;
            if (std::ranges::equal(values, unset[i].values) || !may_have(parameters, properties[i].place)) continue;
            at(object, properties[i].place) = values.size() == 1 ? number(values.front()) : numbers(values);
        }
        if (parameters.alpha_mode != AlphaMode::opaque) {
            object["alphaMode"] = parameters.alpha_mode == AlphaMode::mask ? "MASK" : "BLEND";
        }
        if (parameters.double_sided) object["doubleSided"] = true;
        if (parameters.unlit) document_.extension(object, "KHR_materials_unlit");
    }

    void prepare_images(std::span<const DeferredFile> files) {
        std::vector<std::set<ImageUse>> uses(files.size());
        for (const SourceMaterial& material : model_.materials) {
            for_each_map(material, [&](const SourceMap& map, MapSlot slot) {
                uses[map.texture].insert(ImageUse::of(slot, map.sampling.in_red));
            });
        }
        std::vector<Result<ImageForms>> prepared(files.size());
        std::vector<Diagnostics> told(files.size());
        tbb::parallel_for(std::size_t{0}, files.size(), [&](std::size_t i) {
            tbb::this_task_arena::isolate(
                [&] { prepared[i] = prepare_image(files[i], uses[i], document_.profile(), told[i]); });
        });
        for (std::size_t i = 0; i < files.size(); ++i) {
            const std::string place = named("image", model_.images[i].name);
            ledger_.adopt(place, std::move(told[i]));
            forms_.push_back(ledger_.take(place, std::move(prepared[i])));
        }
    }

    Image image(std::uint32_t index, MapSlot slot, bool in_red) {
        const std::size_t place = forms_[index].form_of.at(ImageUse::of(slot, in_red));
        const auto [entry, is_new] = images_.try_emplace({index, place});
        if (!is_new) return entry->second;
        const ImageForm& form = forms_[index].forms[place];
        const std::string& name = model_.images[index].name;
        Json object = object_named(name);
        object["mimeType"] = form.media_type;
        object["bufferView"] = document_.add_file(named("image", name), form.file);
        return entry->second = {.index = document_.add("images", object), .basis = form.media_type == basis_type};
    }

    /// Adds an object to a list unless it is already there.
    std::uint32_t add_once(std::string_view list, const Json& object) {
        const auto [entry, is_new] = added_.try_emplace(to_text(object));
        if (is_new) entry->second = document_.add_text(list, entry->first);
        return entry->second;
    }

    Json texture_info(const SourceMap& map, MapSlot slot) {
        const MapSampling& sampling = map.sampling;
        const Image source = image(map.texture, slot, sampling.in_red);
        Json texture = {{"sampler", add_once("samplers", to_json(sampling.sampler))}};
        (source.basis ? document_.extension(texture, "KHR_texture_basisu", true) : texture)["source"] = source.index;
        Json info = {{"index", add_once("textures", texture)}};
        if (sampling.uv_set != 0) info["texCoord"] = sampling.uv_set;
        if (const UvTransform& transform = sampling.transform; transform != UvTransform()) {
            document_.extension(info, "KHR_texture_transform") = {{"offset", numbers({&transform.offset.x, 2})},
                                                                  {"rotation", number(transform.rotation_rad)},
                                                                  {"scale", numbers({&transform.scale.x, 2})}};
        }
        return info;
    }

    const SourceModel& model_;
    Document& document_;
    Ledger& ledger_;
    /// For each of the model's images.
    std::vector<ImageForms> forms_;
    /// By the model's image and the place among its forms.
    std::map<std::pair<std::uint32_t, std::size_t>, Image> images_;
    std::map<std::string, std::uint32_t> added_;
};

}  // namespace

void write_materials(Writer& writer) {
    MaterialWriter materials(writer);
    if (writer.ledger.failed()) return;
    Document& document = writer.document;
    for (const SourceMaterial& material : writer.model.materials) document.add("materials", materials.write(material));
    for (const std::string& name : writer.model.variants) {
        document.extension(document.json, "KHR_materials_variants")["variants"].push_back({{"name", name}});
    }
}

}  // namespace galley::interchange::glb
