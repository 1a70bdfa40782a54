// What LUSCN has and a source model has no field for, ids above all, goes into `extras` under "luscn".
#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <numbers>
#include <set>

#include <glm/gtc/quaternion.hpp>
#include <glm/gtc/type_ptr.hpp>

#include "galley/ktx/texture.hpp"
#include "luscn/records.hpp"
#include "texels.hpp"

namespace galley::interchange::luscn {
namespace {

constexpr float largest = std::numeric_limits<float>::max();
constexpr float above_zero = std::numeric_limits<float>::denorm_min();

/// False for a NaN.
bool inside(float value, float low = -largest, float high = largest) {
    return value >= low && value <= high;
}

template <int Length>
bool inside(const glm::vec<Length, float>& vector, float low = -largest, float high = largest) {
    return std::ranges::all_of(std::span(&vector.x, Length), [&](float value) { return inside(value, low, high); });
}

float brightest(const glm::vec3& color) {
    return std::max({color.r, color.g, color.b});
}

/// The turn that points -Z along `forward`, if that and `up` span a plane.
std::optional<glm::quat> facing(const glm::dvec3& forward, const glm::dvec3& up) {
    const bool usable = glm::length(glm::cross(glm::normalize(forward), glm::normalize(up))) > 1e-6;
    if (!usable) return std::nullopt;
    const glm::dvec3 back = -glm::normalize(forward);
    const glm::dvec3 right = glm::normalize(glm::cross(up, back));
    return glm::quat(glm::quat_cast(glm::dmat3(right, glm::cross(back, right), back)));
}

/// A rotation after which the columns of `axes` are perpendicular, by Hestenes' one-sided Jacobi method (1958).
glm::dmat3 unshearing(const glm::dmat3& axes) {
    glm::dmat3 rotation(1.0);
    for (int step = 0; step < 24; ++step) {
        const int i = step % 3;
        const int j = (step + 1) % 3;
        const glm::dvec3 a = axes * rotation[i];
        const glm::dvec3 b = axes * rotation[j];
        if (std::abs(glm::dot(a, b)) <= 1e-6 * glm::length(a) * glm::length(b)) continue;
        const double cotangent = (glm::dot(b, b) - glm::dot(a, a)) / (2 * glm::dot(a, b));
        const double tangent =
            std::copysign(1.0, cotangent) / (std::abs(cotangent) + std::sqrt(1 + cotangent * cotangent));
        const glm::dvec3 first = glm::normalize(rotation[i] - tangent * rotation[j]);
        rotation[j] = glm::normalize(tangent * rotation[i] + rotation[j]);
        rotation[i] = first;
    }
    return rotation;
}

std::string material_extras(const MaterialRecord& record) {
    std::string members;
    if (record.identity != 0) members += formatted(R"(,"identity":{})", record.identity);
    if (record.emitter_group != 0) members += formatted(R"(,"emitter_group":"{}")", record.emitter_group);
    if ((record.emitter_bits & emits_both_sides) != 0) members += R"(,"emits_both_sides":true)";
    if ((record.emitter_bits & emits_given_power) != 0) members += formatted(R"(,"lumens":{})", record.lumens);
    return members.empty() ? members : formatted(R"({{"luscn":{{{}}}}})", members.substr(1));
}

class Reader {
public:
    Reader(const SharedBytes& file, ImportContext& context) : rest_(file), context_(context) {}

    SourceModel read(const std::optional<LuscnLimits>& limits) {
        const std::size_t file_bytes = rest_.size();
        read_header();
        if (context_.failed()) return {};
        limits_ = limits.value_or(version() < 5 ? luscn_small_limits : luscn_large_limits);
        check_limit(file_bytes, limits_.file_bytes, "bytes");
        check_limit(header_.meshes, limits_.meshes, "meshes");
        check_limit(header_.materials, limits_.materials, "materials");
        check_limit(header_.textures, limits_.textures, "textures");
        check_limit(header_.objects, limits_.objects, "objects");
        each("texture", header_.textures, &Reader::read_texture);
        each("material", header_.materials, &Reader::read_material);
        each("mesh", header_.meshes, &Reader::read_mesh);
        each("object", header_.objects, &Reader::read_object);
        if (version() >= 3) read_lighting();
        if (!rest_.empty()) context_.malformed(std::string(), "{} bytes are left over at its end", rest_.size());
        add_camera();
        for (std::uint32_t index = 0; index < textures_.size(); ++index) {
            if (textures_[index].image != no_index) continue;
            context_.note(codes::model_dropped, formatted("texture {}", index), "left out: no material uses it");
        }
        return std::move(model_);
    }

private:
    struct Texture {
        TextureRecord record;
        std::span<const std::byte> rgba;
        /// Once a material has used it. A surface map is two images: this one of normals, and the next.
        std::uint32_t image = no_index;
        bool is_surface = false;
    };

    [[nodiscard]] std::uint32_t version() const { return header_.version; }

    void require(bool holds, std::string_view fault) {
        if (!holds) context_.malformed(place_, "{}", fault);
    }

    void check_limit(std::uint64_t count, std::uint64_t limit, std::string_view what) {
        const std::uint64_t factor = context_.limits().luscn_factor;
        luscn::check_limit(count, factor != 0 && limit > ~std::uint64_t{0} / factor ? count : limit * factor, what,
                           "if that is right, raise luscn_factor under [limits] in galley.toml", context_);
    }

    void each(std::string_view kind, std::uint32_t count, void (Reader::*read_one)(std::uint32_t)) {
        for (std::uint32_t index = 0; index < count && !context_.failed(); ++index) {
            place_ = formatted("{} {}", kind, index);
            (this->*read_one)(index);
        }
    }

    /// Empty after a failure.
    std::span<const std::byte> take(std::uint64_t size) {
        require(size <= rest_.size(), "the file is cut short");
        if (context_.failed()) return {};
        return std::exchange(rest_, rest_.subspan(size)).first(size);
    }

    /// A record whose first `size` bytes are in the file.
    template <class Record>
    Record take_record(std::size_t size = sizeof(Record)) {
        Record record{};
        std::ranges::copy(take(size), reinterpret_cast<std::byte*>(&record));
        return record;
    }

    void read_header() {
        require(as_text(take(signature.size())) == signature, "it does not start as a LUSCN file does");
        header_ = take_record<Header>();
        if (version() < 1 || version() > newest_version) {
            context_.fail(codes::model_unsupported, place_, "it is LUSCN version {}, and Galley reads 1 to {}",
                          version(), newest_version);
        }
        require(header_.meshes > 0 && header_.materials > 0 && header_.objects > 0,
                "it needs a mesh, a material and an object");
        require(inside(header_.eye) && inside(header_.look_at) && inside(header_.up) && view_direction().has_value(),
                "its camera has no direction");
        require(header_.vertical_fov_rad > 0 && header_.vertical_fov_rad < std::numbers::pi_v<float>,
                "its field of view is not between 0 and pi");
    }

    [[nodiscard]] std::optional<glm::quat> view_direction() const {
        return facing(glm::dvec3(header_.look_at) - glm::dvec3(header_.eye), header_.up);
    }

    void add_camera() {
        model_.cameras.push_back({.name = "Camera", .camera = {.vertical_fov_rad = header_.vertical_fov_rad}});
        const Transform transform{.translation = header_.eye,
                                  .rotation = view_direction().value_or(Transform().rotation)};
        const double focus_m = glm::distance(glm::dvec3(header_.eye), glm::dvec3(header_.look_at));
        model_.nodes.push_back({.name = "Camera",
                                .transform = transform,
                                .camera = 0,
                                .extras = formatted(R"({{"luscn":{{"focus_m":{:.7}}}}})", focus_m)});
    }

    void read_texture(std::uint32_t /*index*/) {
        const auto record = take_record<TextureRecord>();
        require(std::min(record.width, record.height) > 0 && std::max(record.width, record.height) <= most_texture_side,
                "a side is not from 1 to 4096");
        require(record.bytes == record.width * record.height * 4, "its length is not that of its texels");
        require(record.bytes <= most_texture_bytes, "it is over 16 MiB");
        check_limit(texture_bytes_ += record.bytes, limits_.texture_bytes, "bytes of textures");
        textures_.push_back({.record = record, .rgba = take(record.bytes)});
    }

    /// Embeds a texture as KTX2, which costs no encoding, with each texel passed through `convert`.
    void add_image(const Texture& texture, ktx::Format format, std::string name, auto convert) {
        if (!context_.reserve(place_, texture.rgba.size(), 1)) return;
        ktx::Writer writer({.format = format, .width = texture.record.width, .height = texture.record.height});
        auto* const out = reinterpret_cast<std::uint8_t*>(writer.image(0).data());
        const auto* const in = reinterpret_cast<const std::uint8_t*>(texture.rgba.data());
        for (std::size_t at = 0; at < texture.rgba.size(); at += 4) {
            const std::array<std::uint8_t, 4> texel = convert(in[at], in[at + 1], in[at + 2], in[at + 3]);
            std::ranges::copy(texel, out + at);
        }
        model_.images.push_back({.name = std::move(name), .bytes = std::move(writer).finish()});
    }

    std::optional<SourceMap> map_of(std::uint32_t index, bool is_surface, const MaterialRecord& material) {
        require(index == no_index || index < textures_.size(), "it refers to a texture that does not exist");
        if (index == no_index || context_.failed()) return std::nullopt;
        Texture& texture = textures_[index];
        if (texture.image == no_index) {
            using Byte = std::uint8_t;
            texture.image = static_cast<std::uint32_t>(model_.images.size());
            texture.is_surface = is_surface;
            if (is_surface) {
                add_image(texture, ktx::Format::rgba8_unorm, formatted("{}_normal", index),
                          [](Byte x, Byte y, Byte, Byte) { return std::array<Byte, 4>{x, y, normal_z(x, y), 255}; });
                add_image(texture, ktx::Format::rgba8_unorm, formatted("{}_metallic_roughness", index),
                          [](Byte, Byte, Byte roughness, Byte metallic) {
                              return std::array<Byte, 4>{255, roughness, metallic, 255};
                          });
            } else {
                add_image(texture, ktx::Format::rgba8_srgb, formatted("{}", index),
                          [](auto... rgba) { return std::array{rgba...}; });
            }
        }
        require(texture.is_surface == is_surface, "one of its textures is used both as a surface map and as a colour");
        const Wrap wrap = material.repeats != 0 ? Wrap::repeat : Wrap::clamp;
        return SourceMap{.texture = texture.image, .sampling = {.sampler = {.wrap_s = wrap, .wrap_t = wrap}}};
    }

    /// Any version's record, as version 7 would have it.
    MaterialRecord take_material(std::uint32_t index) {
        MaterialRecord record;
        if (version() == 1) {
            record.base_map = take_record<std::uint32_t>();
            record.repeats = record.base_map == 0 ? 0 : 1;
            record.metallic = take_record<float>();
            record.roughness = take_record<float>();
            record.emission = take_record<glm::vec3>();
        } else {
            constexpr std::array<std::size_t, 6> sizes = {28, 48, 48, 56, 64, 256};
            record = take_record<MaterialRecord>(sizes[version() - 2]);
        }
        if (version() < 3 && record.emission != glm::vec3(0.0f)) record.emitter_group = index + 1;
        require((version() >= 5 || record.cut_out == 0) && (version() != 5 || record.surface_map == 0),
                "a reserved field is not 0");
        if (version() == 5) record.surface_map = no_index;
        return record;
    }

    void check_material(const MaterialRecord& record) {
        require(record.repeats <= 1, "its wrap mode is unknown");
        require(inside(record.metallic, 0, 1), "its metalness is not from 0 to 1");
        require(inside(record.roughness, least_roughness, 1), "its roughness is not from 0.045 to 1");
        require(inside(record.emission, 0, most_nits), "its emission is not from 0 to 10,000");
        require(record.emitter_bits <= (emits_both_sides | emits_given_power), "it has unknown emitter bits");
        require(record.emitter_group != 0 || record.emission == glm::vec3(0.0f), "it emits, but has no emitter group");
        require(inside(record.lumens, 0, (record.emitter_bits & emits_given_power) != 0 ? most_light : 0),
                "its lumens are out of range");
        require(record.cut_out <= 1, "its alpha mode is unknown");
        require(inside(record.cut_out_threshold, 0, static_cast<float>(record.cut_out)),
                "its cut-out threshold is out of range");
        require(inside(record.normal_strength, 0, record.surface_map == no_index ? 0 : 8),
                "its normal strength is out of range");
        const std::string_view name(record.name);
        require(record.name_length <= name.size() && is_utf8(name.substr(0, record.name_length)) &&
                    name.find_first_not_of('\0', record.name_length) == std::string_view::npos,
                "its name is not UTF-8 padded with zeros");
        require(record.model <= std::to_underlying(OpticalModel::coated_diffuse), "its model is unknown");
        require(inside(record.base_color, 0, 1), "its base colour is not from 0 to 1");
        require(inside(record.ior, above_zero, most_nits) && inside(record.extinction, 0, most_nits) &&
                    inside(record.ggx_alpha, 1e-4f, 1) && inside(record.coating_ior, above_zero, most_nits) &&
                    inside(record.coating_thickness, 0, most_nits),
                "an optical constant is out of range");
    }

    void read_material(std::uint32_t index) {
        const MaterialRecord record = take_material(index);
        check_material(record);
        if (!context_.reserve(place_, 1, sizeof(SourceMaterial))) return;
        const float strength = std::max(brightest(record.emission), 1.0f);
        SourceMaterial material{
            .name = std::string(record.name.data(), record.name_length),
            .parameters = {.base_color = glm::vec4(record.base_color, 1),
                           .metallic = record.metallic,
                           .roughness = record.roughness,
                           .normal_scale = record.surface_map == no_index ? 1 : record.normal_strength,
                           .emissive = record.emission / strength,
                           .emissive_strength = strength,
                           .alpha_mode = record.cut_out != 0 ? AlphaMode::mask : AlphaMode::opaque,
                           .alpha_cutoff = record.cut_out != 0 ? record.cut_out_threshold : 0.5f,
                           .optics = {.model = static_cast<OpticalModel>(record.model),
                                      .ior = record.ior,
                                      .extinction = record.extinction,
                                      .ggx_alpha = record.ggx_alpha,
                                      .coating_ior = record.coating_ior,
                                      .coating_thickness = record.coating_thickness}},
            .extras = material_extras(record)};
        material.map(MapSlot::base_color) = map_of(record.base_map, false, record);
        material.map(MapSlot::emissive) = map_of(record.emission_map, false, record);
        if (const std::optional<SourceMap> surface = map_of(record.surface_map, true, record)) {
            material.map(MapSlot::normal) = surface;
            material.map(MapSlot::metallic_roughness) = {.texture = surface->texture + 1,
                                                         .sampling = surface->sampling};
        }
        model_.materials.push_back(std::move(material));
    }

    Primitive read_vertices(std::span<const std::byte> bytes, std::size_t size) {
        const std::size_t count = bytes.size() / size;
        Primitive primitive{.positions = std::vector<glm::vec3>(count),
                            .normals = std::vector<glm::vec3>(count),
                            .uv_sets = std::vector(version() == 3 ? 2 : 1, std::vector<glm::vec2>(count))};
        for (std::size_t i = 0; i < count && !context_.failed(); ++i) {
            Vertex vertex;
            std::copy_n(&bytes[i * size], size, reinterpret_cast<std::byte*>(&vertex));
            require(inside(vertex.position) && inside(vertex.normal) && inside(vertex.uv) && inside(vertex.tangent),
                    "it holds a NaN or an infinity");
            require(vertex.normal != glm::vec3(0.0f), "a normal is zero");
            primitive.positions[i] = vertex.position;
            primitive.normals[i] = vertex.normal;
            primitive.uv_sets[0][i] = vertex.uv;
            if (version() == 3) {
                require(inside(vertex.tangent, 0, 1), "a bake coordinate is not from 0 to 1");
                primitive.uv_sets[1][i] = vertex.tangent;
            } else if (vertex.tangent != glm::vec4(0.0f)) {
                require(has_tangent(vertex), "a tangent lies along its normal, or its sign is not 1 or -1");
                primitive.tangents.push_back(vertex.tangent);
            }
        }
        if (!primitive.tangents.empty() && primitive.tangents.size() < count) {
            context_.warn(codes::model_dropped, place_, "only some vertices had tangents, so all will be computed");
            primitive.tangents = {};
        }
        return primitive;
    }

    void read_mesh(std::uint32_t index) {
        const auto record = take_record<MeshRecord>();
        require(record.vertices > 0 && record.indices > 0 && record.indices % 3 == 0,
                "it is not one or more whole triangles");
        check_limit(vertices_ += record.vertices, limits_.vertices, "vertices");
        check_limit(version() < 4 ? record.indices : indices_ += record.indices, limits_.indices, "indices");
        constexpr std::array<std::size_t, 7> sizes = {32, 32, 40, 32, 32, 48, 48};
        const auto vertices = take(record.vertices * sizes[version() - 1]);
        const auto indices = take(record.indices * sizeof(std::uint32_t));
        if (!context_.reserve(place_, vertices.size() + indices.size(), 1)) return;

        Primitive primitive = read_vertices(vertices, sizes[version() - 1]);
        primitive.indices.resize(record.indices);
        std::memcpy(primitive.indices.data(), indices.data(), indices.size());
        require(std::ranges::max(primitive.indices) < record.vertices, "an index is past its vertices");
        model_.meshes.push_back({.name = formatted("{}", index)});
        model_.meshes.back().primitives.push_back({.geometry = std::move(primitive)});
    }

    /// An object chooses its material, where a source mesh holds its own: each further choice is a copy of the mesh.
    std::uint32_t mesh_with(std::uint32_t mesh, std::uint32_t material) {
        SourcePrimitive& part = model_.meshes[mesh].primitives.front();
        if (part.material == no_index) part.material = material;
        if (part.material == material) return mesh;
        const auto [entry, is_new] =
            copies_.try_emplace({mesh, material}, static_cast<std::uint32_t>(model_.meshes.size()));
        if (is_new &&
            context_.reserve(place_, part.geometry.positions.size() * sizeof(Vertex) + part.geometry.indices.size() * 4,
                             1)) {
            SourceMesh copy{.name = formatted("{} with material {}", mesh, material), .primitives = {part}};
            copy.primitives.front().material = material;
            model_.meshes.push_back(std::move(copy));
        }
        return entry->second;
    }

    void read_object(std::uint32_t index) {
        auto record = take_record<ObjectRecord>(version() < 3 ? 56 : 64);
        if (version() < 3) record.id = index + 1;
        require(record.mesh < header_.meshes && record.material < header_.materials,
                "its mesh or material does not exist");
        require(inside(record.translation) && is_invertible(record.axes), "its transform cannot be inverted");
        require(record.id != 0 && object_ids_.insert(record.id).second, "its id is 0, or another object's");
        if (context_.failed()) return;

        // A node cannot shear, but a turned node under a scaled one does.
        const glm::dmat3 turn = unshearing(record.axes);
        Node node{.name = formatted("Object {}", record.id),
                  .transform = Transform::from_matrix(glm::mat4(glm::dmat3(record.axes) * turn))};
        node.transform.translation = record.translation;
        if (turn != glm::dmat3(1.0)) {
            model_.nodes.push_back({.name = node.name + " shear", .transform = node.transform});
            node.parent = static_cast<std::uint32_t>(model_.nodes.size() - 1);
            node.transform = {.rotation = glm::quat(glm::quat_cast(glm::transpose(turn)))};
        }
        node.mesh = mesh_with(record.mesh, record.material);
        node.extras = formatted(R"({{"luscn":{{"id":"{}"}}}})", record.id);
        model_.nodes.push_back(std::move(node));
    }

    Light convert_light(const LightRecord& record) {
        const float strength = brightest(record.intensity);
        Light light{.kind = static_cast<LightKind>(record.kind),
                    .color = strength > 0 ? record.intensity / strength : glm::vec3(1.0f),
                    .intensity = record.enabled != 0 ? strength : 0,
                    .range_m = record.range_m};
        if (light.kind != LightKind::spot) return light;
        if (record.outer_cosine < 0) {
            context_.warn(codes::model_approximated, place_, "its cone was narrowed to a hemisphere");
        }
        // In doubles, the float result is the same from any maths library.
        light.inner_cone_rad = static_cast<float>(std::acos(std::max<double>(record.inner_cosine, 0)));
        light.outer_cone_rad = static_cast<float>(std::acos(std::max<double>(record.outer_cosine, 0)));
        return light;
    }

    void read_light(std::uint32_t index) {
        const auto record = take_record<LightRecord>();
        require(record.id != 0 && light_ids_.insert(record.id).second, "its id is 0, or another light's");
        require(record.kind <= std::to_underlying(LightKind::spot) && record.enabled <= 1,
                "its kind or its switch is unknown");
        require(inside(record.intensity, 0, most_light) && inside(record.position, -most_light, most_light) &&
                    inside(record.range_m, 0.01f, most_light),
                "its intensity, position or range is out of range");
        require(inside(record.direction) && record.direction != glm::vec3(0.0f), "it has no direction");
        require(record.inner_cosine <= 1 && record.outer_cosine < record.inner_cosine && record.outer_cosine > -1,
                "its cone is impossible");
        if (context_.failed()) return;

        const std::string name = formatted("Light {}", record.id);
        const std::optional<glm::quat> turn =
            facing(record.direction, {0, 1, 0}).or_else([&] { return facing(record.direction, {1, 0, 0}); });
        const std::string off =
            record.enabled != 0 ? "" : formatted(R"(,"intensity_when_on":{})", brightest(record.intensity));
        model_.lights.push_back({.name = name, .light = convert_light(record)});
        model_.nodes.push_back(
            {.name = name,
             .transform = {.translation = record.position, .rotation = turn.value_or(Transform().rotation)},
             .light = index,
             .extras = formatted(R"({{"luscn":{{"id":"{}"{}}}}})", record.id, off)});
    }

    void read_environment(std::uint32_t width, std::uint32_t height) {
        place_ = "the environment";
        const std::size_t count = std::size_t{width} * height;
        const auto texels = take(count * sizeof(glm::vec3));
        if (count == 0 || !context_.reserve(place_, count, sizeof(glm::vec4))) return;
        ktx::Writer writer({.format = ktx::Format::rgba32_sfloat, .width = width, .height = height});
        const std::span<std::byte> out = writer.image(0);
        for (std::size_t i = 0; i < count; ++i) {
            glm::vec4 texel(1.0f);
            std::memcpy(glm::value_ptr(texel), &texels[i * sizeof(glm::vec3)], sizeof(glm::vec3));
            require(inside(texel, 0, most_nits), "a texel is not from 0 to 10,000");
            std::memcpy(&out[i * sizeof texel], &texel, sizeof texel);
        }
        model_.environment.image = static_cast<std::uint32_t>(model_.images.size());
        model_.images.push_back({.name = "environment", .bytes = std::move(writer).finish()});
    }

    void read_lighting() {
        place_ = "the lighting";
        const auto record = take_record<LightingRecord>();
        require(record.profile == 1, "its profile is not 1");
        require(record.lights <= most_lights, "it has over 128 lights");
        require(
            (record.width == 0) == (record.height == 0) && std::max(record.width, record.height) <= most_texture_side,
            "the environment's size is impossible");
        require(inside(record.color, 0, most_nits), "the environment's colour is not from 0 to 10,000");
        each("light", record.lights, &Reader::read_light);
        model_.environment.color = record.color;
        if (!context_.failed()) read_environment(record.width, record.height);
    }

    std::span<const std::byte> rest_;
    ImportContext& context_;
    std::string place_ = "the header";
    Header header_;
    LuscnLimits limits_;
    SourceModel model_;
    std::vector<Texture> textures_;
    std::map<std::array<std::uint32_t, 2>, std::uint32_t> copies_;
    std::set<std::uint64_t> object_ids_;
    std::set<std::uint64_t> light_ids_;
    /// So far.
    std::uint64_t texture_bytes_ = 0;
    std::uint64_t vertices_ = 0;
    std::uint64_t indices_ = 0;
};

}  // namespace

SourceModel read(const SharedBytes& file, const std::optional<LuscnLimits>& limits, ImportContext& context) {
    return Reader(file, context).read(limits);
}

}  // namespace galley::interchange::luscn
