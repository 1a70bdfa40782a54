// Wavefront material libraries, with the statements for physically based materials that exporters have added.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "classic/reader.hpp"
#include "classic/words.hpp"

namespace galley::interchange::classic {
namespace {

/// Up to three numbers, of which a map's options use two.
glm::vec2 take_pair(Words& words, float fallback) {
    const glm::vec2 value{words.number().value_or(fallback), words.number().value_or(fallback)};
    words.number();
    return value;
}

class LibraryReader {
public:
    LibraryReader(std::vector<Material>& materials, ImportContext& context) : context_(context) {
        for (Material& material : materials) undefined_.emplace(material.name, &material);
    }

    /// False if there is no such file. Each is read once, however it is spelled.
    bool read(std::string_view path) {
        const std::string place = named("material library", utf8_name(path));
        const std::optional<std::string> file = find_file(path, place, context_);
        if (!file) return false;
        if (!seen_.insert(*file).second) return true;
        const SharedBytes bytes = context_.take(place, context_.read(*file));
        const std::string_view text = context_.take(place, without_byte_order_mark(as_text(bytes)));
        folder_ = is_absolute(path) ? "" : path.substr(0, path.find_last_of("/\\") + 1);
        by_blender_ = text.starts_with("# Blender");
        material_ = nullptr;
        Statements statements(text);
        while (const std::optional<Words> words = statements.next()) read_line(*words);
        return true;
    }

    void report_undefined() const {
        for (const auto& [name, material] : undefined_) {
            context_.warn(codes::model_dropped, named("material", name),
                          "no material library defines it, so it is plain white");
        }
    }

private:
    void read_line(Words words) {
        const std::string keyword = words.keyword();
        if (keyword == "newmtl") {
            const auto found = undefined_.extract(utf8_name(words.rest()));
            material_ = found ? found.mapped() : nullptr;
            has_roughness_ = false;
            has_dissolve_ = false;
        } else if (material_ != nullptr && !keyword.empty()) {
            if (const std::optional<MapUse> use = use_of(keyword)) {
                read_map(*use, words);
            } else if (const std::optional<float> first = words.number()) {
                const float second = words.number().value_or(*first);
                read_numbers(keyword, {*first, second, words.number().value_or(*first)});
            } else {
                report_dropped(keyword);
            }
        }
    }

    [[nodiscard]] std::optional<MapUse> use_of(std::string_view keyword) const {
        using enum MapUse;
        // Blender writes its roughness and metalness maps under the names of the nearest old ones.
        if (keyword == "map_ns") return by_blender_ ? roughness : glossiness;
        if (keyword == "map_refl" || keyword == "refl") return by_blender_ ? metalness : other;
        constexpr auto uses = std::to_array<std::pair<std::string_view, MapUse>>({
            {"map_kd", color},
            {"map_d", opacity},
            {"map_pr", roughness},
            {"map_pm", metalness},
            {"map_ke", emissive},
            {"norm", normal},
            {"map_kn", normal},
            {"bump", bump},
            {"map_bump", bump},
            {"map_ao", occlusion},
            {"disp", other},
            {"decal", other},
        });
        const auto* const found = std::ranges::find(uses, keyword, &std::pair<std::string_view, MapUse>::first);
        if (found != uses.end()) return found->second;
        return keyword.starts_with("map_") ? std::optional(other) : std::nullopt;
    }

    void read_numbers(std::string_view keyword, const glm::vec3& numbers) {
        MaterialParameters& to = material_->parameters;
        const glm::vec3 color = glm::clamp(numbers, 0.0f, 1.0f);
        const float amount = color.x;
        constexpr auto amounts = std::to_array<std::pair<std::string_view, float MaterialParameters::*>>({
            {"pr", &MaterialParameters::roughness},
            {"pm", &MaterialParameters::metallic},
            {"pc", &MaterialParameters::clearcoat},
            {"pcr", &MaterialParameters::clearcoat_roughness},
            {"aniso", &MaterialParameters::anisotropy},
        });
        // The Phong terms that a physically based material derives, and the lighting model that it replaces.
        constexpr std::array<std::string_view, 6> superseded = {"ka", "ks", "tf", "illum", "sharpness", "anisor"};
        has_roughness_ |= keyword == "pr";
        if (const auto* const found = std::ranges::find(amounts, keyword, &decltype(amounts)::value_type::first);
            found != amounts.end()) {
            to.*found->second = amount;
        } else if (keyword == "kd") {
            to.base_color = glm::vec4(color, to.base_color.a);
        } else if (keyword == "ke") {
            to.emissive = glm::max(numbers, 0.0f);
        } else if (keyword == "ps") {
            to.sheen_color = color;
        } else if (keyword == "ns") {
            read_exponent(std::max(numbers.x, 0.0f));
        } else if (keyword == "ni") {
            // 1 is what exporters write for "no refraction", and would leave no highlight at all.
            if (numbers.x > 1) to.ior = numbers.x;
        } else if (keyword == "d" || keyword == "tr") {
            read_opacity(keyword == "d", amount);
        } else if (!std::ranges::contains(superseded, keyword)) {
            report_dropped(keyword);
        }
        if (keyword == "anisor") to.anisotropy_rotation_rad = amount * 2 * std::numbers::pi_v<float>;
        if (has_roughness_) material_->phong_exponent.reset();
    }

    void read_exponent(float exponent) {
        if (!by_blender_) material_->phong_exponent = exponent;
        if (by_blender_ && !has_roughness_) {
            material_->parameters.roughness = 1 - std::sqrt(std::min(exponent / 1000, 1.0f));
        }
    }

    /// Exporters disagree on which way `Tr` runs, so `d` wins where there are both.
    void read_opacity(bool dissolve, float amount) {
        if (dissolve || !has_dissolve_) material_->parameters.base_color.a = dissolve ? amount : 1 - amount;
        has_dissolve_ |= dissolve;
    }

    void read_map(MapUse use, Words words) {
        Map map{.use = use};
        glm::vec2 offset(0.0f);
        glm::vec2 scale(1.0f);
        while (words.rest().starts_with('-') && words.rest().find_first_of(" \t") != std::string_view::npos) {
            const std::string_view option = words.next();
            if (option == "-o") {
                offset = take_pair(words, 0);
            } else if (option == "-s") {
                scale = take_pair(words, 1);
            } else if (option == "-bm") {
                material_->parameters.normal_scale = words.number().value_or(1);
            } else if (option == "-clamp") {
                map.sampling.sampler.wrap_s = map.sampling.sampler.wrap_t =
                    words.next() == "on" ? Wrap::clamp : Wrap::repeat;
            } else {
                report_dropped(option);
                words.next();
                take_pair(words, 0);
            }
        }
        map.sampling.transform = from_bottom_left(offset, scale);
        std::string_view path = words.rest();
        if (path.size() >= 2 && path.starts_with('"') && path.ends_with('"')) path = path.substr(1, path.size() - 2);
        if (path.empty()) return;
        map.path = utf8_name(formatted("{}{}", is_absolute(path) || is_remote(path) ? "" : folder_, path));
        material_->maps.push_back(std::move(map));
    }

    void report_dropped(std::string_view word) const {
        context_.warn(codes::model_dropped, named("material", material_->name), "\"{}\" was ignored", utf8_name(word));
    }

    ImportContext& context_;
    std::map<std::string, Material*> undefined_;
    std::set<std::string> seen_;
    /// Of the current library, from the model's folder.
    std::string_view folder_;
    bool by_blender_ = false;
    /// Null in a material that no face uses.
    Material* material_ = nullptr;
    bool has_roughness_ = false;
    bool has_dissolve_ = false;
};

}  // namespace

void read_material_libraries(std::string_view obj_text, std::vector<Material>& materials, ImportContext& context) {
    LibraryReader libraries(materials, context);
    Statements statements(obj_text);
    while (const std::optional<Words> words = statements.next()) {
        Words names = *words;
        if (names.keyword() != "mtllib") continue;
        // Spaces separate the names of libraries, but exporters also leave them inside one.
        const std::string_view whole = names.rest();
        if (whole.empty() || libraries.read(whole)) continue;
        while (!names.rest().empty()) {
            const std::string_view name = names.next();
            if (name != whole && libraries.read(name)) continue;
            context.warn(codes::model_dropped, std::string(), "the material library {} does not exist",
                         utf8_name(name));
        }
    }
    libraries.report_undefined();
}

}  // namespace galley::interchange::classic
