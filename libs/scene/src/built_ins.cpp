// The names and initial values here are the file format: files leave out a field that has its initial value.
#include "built_ins.hpp"

#include <cmath>

#include "galley/geometry/cook_mesh.hpp"
#include "galley/geometry/shapes.hpp"
#include "galley/scene/codes.hpp"

namespace galley::scene {
namespace {

constexpr std::uint64_t max_shape_faces = 1'000'000;

Result<> check_shape(float size_m, std::uint64_t faces) {
    if (!std::isfinite(size_m) || size_m <= 0) return fail(codes::bad_recipe, "its size must be above zero");
    if (faces <= max_shape_faces) return {};
    return fail(codes::bad_recipe, "it would have {} faces, and the most is {}", faces, max_shape_faces);
}

Result<> check_shape(const Cube& cube) {
    return check_shape(cube.side_m, 6);
}

Result<> check_shape(const Sphere& sphere) {
    return check_shape(sphere.radius_m, std::uint64_t{std::max(sphere.rings, 2U)} * std::max(sphere.segments, 3U));
}

Result<> check_shape(const Plane& plane) {
    return check_shape(plane.side_m, std::uint64_t{plane.cells} * plane.cells);
}

Result<runtime::Mesh> mesh_of(const Primitive& shape) {
    // The shapes have nothing to repair.
    Diagnostics none;
    GALLEY_TRY_ASSIGN(Bytes bytes, geometry::cook_mesh(shape, {}, none));
    GALLEY_TRY_ASSIGN(format::Mesh mesh, format::Mesh::open(SharedBytes(std::move(bytes))));
    return runtime::Mesh{.data = std::move(mesh)};
}

Result<runtime::Mesh> make_cube(const Cube& cube) {
    GALLEY_TRY(check_shape(cube));
    return mesh_of(geometry::cube(cube.side_m));
}

Result<runtime::Mesh> make_sphere(const Sphere& sphere) {
    GALLEY_TRY(check_shape(sphere));
    return mesh_of(geometry::uv_sphere(sphere.radius_m, sphere.rings, sphere.segments));
}

Result<runtime::Mesh> make_plane(const Plane& plane) {
    GALLEY_TRY(check_shape(plane));
    return mesh_of(geometry::plane(plane.side_m, plane.cells));
}

Result<runtime::Material> make_material(const InlineMaterial& recipe) {
    format::Material material{.name = recipe.name, .parameters = recipe.parameters, .extras = recipe.extras};
    for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
        const auto& [texture, sampling] = recipe.maps[slot];
        if (!texture) continue;
        // A missing texture has no id yet. This is the one that it will have, so the material then recovers.
        const AssetId id = texture.id() ? texture.id() : AssetId::from_name(texture.name());
        material.maps[slot] = {.texture = id, .sampling = sampling};
    }
    return runtime::Material{.data = std::move(material)};
}

}  // namespace

void list_fields(Fields& fields, Transform& transform) {
    fields.add("translation", transform.translation).add("rotation", transform.rotation).add("scale", transform.scale);
}

void list_fields(Fields& fields, Camera& camera) {
    fields.add("projection", camera.projection, {"perspective", "orthographic"})
        .add("vertical_fov_rad", camera.vertical_fov_rad)
        .add("half_height_m", camera.half_height_m)
        .add("aspect", camera.aspect)
        .add("near_m", camera.near_m)
        .add("far_m", camera.far_m);
}

void list_fields(Fields& fields, MeshRenderer& renderer) {
    fields.add("mesh", renderer.mesh)
        .add("materials", renderer.materials)
        .add("visible", renderer.visible)
        .add("casts_shadow", renderer.casts_shadow);
}

void list_fields(Fields& fields, Copies& copies) {
    fields.add("transforms", copies.transforms);
}

void list_fields(Fields& fields, Skeleton& skeleton) {
    fields.add("joints", skeleton.joints).add("inverse_bind_matrices", skeleton.inverse_bind_matrices);
}

void list_fields(Fields& fields, MorphWeights& morph) {
    fields.add("weights", morph.weights);
}

void list_fields(Fields& fields, LightSource& source) {
    fields.add("kind", source.light.kind, {"directional", "point", "spot"})
        .add("color", source.light.color)
        .add("intensity", source.light.intensity)
        .add("range_m", source.light.range_m)
        .add("inner_cone_rad", source.light.inner_cone_rad)
        .add("outer_cone_rad", source.light.outer_cone_rad)
        .add("casts_shadow", source.casts_shadow);
}

void list_fields(Fields& fields, Animator& animator) {
    fields.add("clip", animator.clip)
        .add("time_s", animator.time_s)
        .add("speed", animator.speed)
        .add("loop", animator.loop);
}

void list_fields(Fields& fields, Environment& environment) {
    fields.add("image", environment.image)
        .add("zenith", environment.zenith)
        .add("horizon", environment.horizon)
        .add("ground", environment.ground)
        .add("glow", environment.glow)
        .add("toward_sun", environment.toward_sun)
        .add("intensity", environment.intensity)
        .add("tint", environment.tint)
        .add("rotation_rad", environment.rotation_rad);
}

void list_fields(Fields& fields, Extras& extras) {
    fields.add("json", extras.json);
}

void list_fields(Fields& fields, Cube& cube) {
    fields.add("side_m", cube.side_m);
}

void list_fields(Fields& fields, Sphere& sphere) {
    fields.add("radius_m", sphere.radius_m).add("rings", sphere.rings).add("segments", sphere.segments);
}

void list_fields(Fields& fields, Plane& plane) {
    fields.add("side_m", plane.side_m).add("cells", plane.cells);
}

void list_fields(Fields& fields, Optics& optics) {
    fields.add("model", optics.model, {"metallic_roughness", "lambert", "conductor", "coated_diffuse"})
        .add("ior", optics.ior)
        .add("extinction", optics.extinction)
        .add("ggx_alpha", optics.ggx_alpha)
        .add("coating_ior", optics.coating_ior)
        .add("coating_thickness", optics.coating_thickness);
}

void list_fields(Fields& fields, InlineMap& map) {
    const auto& [sampler, transform, uv_set, in_red] = map.sampling;
    fields.add("texture", map.texture)
        .add("wrap_s", sampler.wrap_s, {"repeat", "clamp", "mirror"})
        .add("wrap_t", sampler.wrap_t, {"repeat", "clamp", "mirror"})
        .add("magnify", sampler.magnify, {"linear", "nearest"})
        .add("minify", sampler.minify, {"linear", "nearest"})
        .add("mips", sampler.mips, {"linear", "nearest", "none"})
        .add("offset", transform.offset)
        .add("rotation_rad", transform.rotation_rad)
        .add("scale", transform.scale)
        .add("uv_set", uv_set)
        .add("in_red", in_red);
}

void list_fields(Fields& fields, InlineMaterial& material) {
    const MaterialParameters& p = material.parameters;
    fields.add("name", material.name).add("extras", material.extras);
    fields.add("alpha_mode", p.alpha_mode, {"opaque", "mask", "blend"});
    fields.add("base_color", p.base_color)
        .add("metallic", p.metallic)
        .add("roughness", p.roughness)
        .add("normal_scale", p.normal_scale)
        .add("occlusion_strength", p.occlusion_strength)
        .add("emissive", p.emissive)
        .add("emissive_strength", p.emissive_strength)
        .add("alpha_cutoff", p.alpha_cutoff)
        .add("double_sided", p.double_sided)
        .add("unlit", p.unlit)
        .add("ior", p.ior)
        .add("specular", p.specular)
        .add("specular_color", p.specular_color)
        .add("transmission", p.transmission)
        .add("thickness", p.thickness)
        .add("attenuation_distance_m", p.attenuation_distance_m)
        .add("attenuation_color", p.attenuation_color)
        .add("dispersion", p.dispersion)
        .add("clearcoat", p.clearcoat)
        .add("clearcoat_roughness", p.clearcoat_roughness)
        .add("clearcoat_normal_scale", p.clearcoat_normal_scale)
        .add("sheen_color", p.sheen_color)
        .add("sheen_roughness", p.sheen_roughness)
        .add("iridescence", p.iridescence)
        .add("iridescence_ior", p.iridescence_ior)
        .add("iridescence_thickness_min_nm", p.iridescence_thickness_min_nm)
        .add("iridescence_thickness_max_nm", p.iridescence_thickness_max_nm)
        .add("anisotropy", p.anisotropy)
        .add("anisotropy_rotation_rad", p.anisotropy_rotation_rad);
    fields.add("optics", p.optics);
    for (std::size_t slot = 0; slot < map_slot_count; ++slot) {
        fields.add(formatted("{}_map", describe(static_cast<MapSlot>(slot)).name), material.maps[slot]);
    }
}

Result<> detail::check_built_in_recipe(std::type_index id, const void* recipe) {
    if (id == typeid(Cube)) return check_shape(*static_cast<const Cube*>(recipe));
    if (id == typeid(Sphere)) return check_shape(*static_cast<const Sphere*>(recipe));
    if (id == typeid(Plane)) return check_shape(*static_cast<const Plane*>(recipe));
    return {};
}

Result<> detail::add_built_ins(Library& library) {
    GALLEY_TRY(library.add_component<Transform>("Transform"));
    GALLEY_TRY(library.add_component<MeshRenderer>("MeshRenderer"));
    GALLEY_TRY(library.add_component<Copies>("Copies"));
    GALLEY_TRY(library.add_component<Skeleton>("Skeleton"));
    GALLEY_TRY(library.add_component<MorphWeights>("MorphWeights"));
    GALLEY_TRY(library.add_component<LightSource>("LightSource"));
    GALLEY_TRY(library.add_component<Camera>("Camera"));
    GALLEY_TRY(library.add_component<Animator>("Animator"));
    GALLEY_TRY(library.add_component<Environment>("Environment"));
    GALLEY_TRY(library.add_component<Extras>("Extras"));
    GALLEY_TRY(library.add_factory<Cube>("cube", make_cube));
    GALLEY_TRY(library.add_factory<Sphere>("sphere", make_sphere));
    GALLEY_TRY(library.add_factory<Plane>("plane", make_plane));
    return library.add_factory<InlineMaterial>("inline", make_material);
}

}  // namespace galley::scene
