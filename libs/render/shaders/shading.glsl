// The light that leaves a surface, for the opaque and the sorted passes alike. Energy that single scattering loses is
// put back as in Fdez-Aguera, "A Multiple-Scattering Microfacet Model for Real-Time Image-based Lighting", 2019.
#ifndef SHADING_GLSL
#define SHADING_GLSL

#include "lights.glsl"
#include "microfacets.glsl"
#include "sky.glsl"
#include "surface.glsl"

const bool layered = (variant & variant_layered) != 0;

/// What a surface does to light from any direction. Each colour is after the layers above have taken their share.
struct Lobes {
    float nv;
    vec3 f0;
    float f90;
    /// Multiplies single scattering.
    vec3 specular_gain;
    /// What each lobe returns of a uniform light.
    vec3 specular;
    vec3 diffuse;
    vec3 transmitted;
    vec3 sheen;
    float clearcoat;
};

vec3 brdf_table(float nv, float roughness) {
    return sample_linear(constants.brdf_table, vec2(nv, roughness), 0.0).rgb;
}

vec3 with_multiple_scattering(vec3 f0, float f90, vec2 table) {
    vec3 mean_fresnel = f0 + (f90 - f0) / 21.0;
    return (f0 * table.x + f90 * table.y) / (1.0 - mean_fresnel * saturate(1.0 - table.x - table.y));
}

/// The reflectance straight on that gives a film's colour at this angle.
vec3 under_film(Factors m, float nv, vec3 f0) {
    float grazing = min(schlick_weight(nv), 0.999);
    vec3 film = (thin_film(nv, m.iridescence_ior, m.iridescence_thickness_nm, f0) - grazing) / (1.0 - grazing);
    return mix(f0, clamp(film, 0.0, 1.0), m.iridescence);
}

Lobes lobes_of(Surface s) {
    Factors m = s.factors;
    Lobes lobes;
    lobes.nv = clamp(abs(dot(s.normal, s.toward_eye)), 1e-3, 1.0);
    vec3 dielectric_f0 = min(reflectance_between(m.ior, 1.0) * m.specular_color, 1.0) * m.specular;
    vec3 metal_f0 = min(m.base_color.rgb, 1.0);
    if (layered && m.iridescence > 0.0) {
        dielectric_f0 = under_film(m, lobes.nv, dielectric_f0);
        metal_f0 = under_film(m, lobes.nv, metal_f0);
    }
    vec2 table = brdf_table(lobes.nv, m.roughness).xy;
    vec3 dielectric = with_multiple_scattering(dielectric_f0, m.specular, table);
    lobes.f0 = mix(dielectric_f0, metal_f0, m.metallic);
    lobes.f90 = mix(m.specular, 1.0, m.metallic);

    float through = 1.0;
    lobes.clearcoat = 0.0;
    lobes.sheen = vec3(0);
    if (layered) {
        vec2 coat = brdf_table(abs(dot(s.clearcoat_normal, s.toward_eye)), m.clearcoat_roughness).xy;
        lobes.clearcoat = m.clearcoat * (0.04 * coat.x + coat.y);
        vec3 sheen = m.sheen_color * brdf_table(lobes.nv, m.sheen_roughness).z;
        lobes.sheen = (1.0 - lobes.clearcoat) * sheen;
        through = (1.0 - lobes.clearcoat) * (1.0 - largest(sheen));
    }
    lobes.specular = through * mix(dielectric, with_multiple_scattering(metal_f0, 1.0, table), m.metallic);
    lobes.specular_gain = lobes.specular / max(lobes.f0 * table.x + lobes.f90 * table.y, 1e-6);
    vec3 entering = through * (1.0 - m.metallic) * (1.0 - largest(dielectric)) * m.base_color.rgb;
    lobes.transmitted = layered ? entering * m.transmission : vec3(0);
    lobes.diffuse = entering - lobes.transmitted;
    return lobes;
}

float alpha_of(float roughness) {
    return square(max(roughness, least_roughness));
}

/// Refraction blurs less as the index nears that of air.
float refracted_roughness(Factors m) {
    return m.roughness * saturate(2.0 * m.ior - 2.0);
}

vec3 layers_toward(Surface s, Lobes lobes, vec3 l, vec3 h) {
    Factors m = s.factors;
    float nl = dot(s.normal, l);
    vec3 sum = (1.0 - lobes.clearcoat) * m.sheen_color * saturate(nl) *
               sheen_lobe(lobes.nv, saturate(nl), dot(s.normal, h), m.sheen_roughness);

    float coat_alpha = alpha_of(m.clearcoat_roughness);
    float coat_nl = saturate(dot(s.clearcoat_normal, l));
    sum += m.clearcoat * mix(0.04, 1.0, schlick_weight(dot(l, h))) * coat_nl *
           ggx_distribution(saturate(dot(s.clearcoat_normal, h)), coat_alpha) *
           ggx_visibility(abs(dot(s.clearcoat_normal, s.toward_eye)), coat_nl, coat_alpha);

    // A light behind glass gives the highlight that its mirror image in front would.
    float glass_alpha = alpha_of(refracted_roughness(m));
    float glass_nh = dot(s.normal, normalize_or(reflect(l, s.normal) + s.toward_eye, s.normal));
    return sum + lobes.transmitted * exp(-m.absorption * m.thickness * largest(s.scale)) * saturate(-nl) *
                     ggx_distribution(saturate(glass_nh), glass_alpha) *
                     ggx_visibility(lobes.nv, saturate(-nl), glass_alpha);
}

/// The BRDF times the cosine.
vec3 reflected_from(Surface s, Lobes lobes, vec3 l) {
    vec3 h = normalize_or(s.toward_eye + l, s.normal);
    float nl = saturate(dot(s.normal, l));
    float alpha = alpha_of(s.factors.roughness);
    float highlight = ggx_distribution(saturate(dot(s.normal, h)), alpha) * ggx_visibility(lobes.nv, nl, alpha);
    if (layered && s.factors.anisotropy > 0.0) {
        vec3 across = normalize_or(cross(s.normal, s.tangent), s.tangent);
        mat3 basis = mat3(cross(across, s.normal), across, s.normal);
        highlight = anisotropic_ggx(abs(s.toward_eye * basis), abs(l * basis), h * basis,
                                    vec2(mix(alpha, 1.0, square(s.factors.anisotropy)), alpha));
    }
    vec3 fresnel = mix(lobes.f0, vec3(lobes.f90), schlick_weight(dot(l, h)));
    vec3 sum = nl * (lobes.diffuse / pi + lobes.specular_gain * fresnel * highlight);
    return layered ? sum + layers_toward(s, lobes, l, h) : sum;
}

vec3 punctual_light(Surface s, Lobes lobes, vec2 pixel) {
    vec3 sum = vec3(0);
    LightCursor cursor = lights_at(pixel, dot(s.position, frame.forward));
    for (uint index = next_light(cursor); index != none; index = next_light(cursor)) {
        Light light = frame.lights.at[index];
        vec3 l;
        float arriving = attenuation(light, s.position, l);
        if (arriving <= 0.0 || (!layered && dot(s.normal, l) <= 0.0)) continue;
        if (light.shadow_view_count != 0) arriving *= shadow(light, s.position, s.smooth_normal, l);
        sum += arriving * light.color * reflected_from(s, lobes, l);
    }
    return sum;
}

vec3 sample_cube(uint cube, vec3 direction, float blur) {
    float level = blur * float(textureQueryLevels(cubes[cube]) - 1);
    return frame.environment_intensity *
           textureLod(samplerCube(cubes[cube], samplers[frame.linear_sampler]), unturned(direction), level).rgb;
}

/// A rough lobe peaks nearer the normal than the mirror direction (Lagarde and de Rousiers, "Moving Frostbite to PBR").
vec3 reflection(vec3 normal, vec3 v, float roughness) {
    return sample_cube(constants.reflections, mix(reflect(-v, normal), normal, square(square(roughness))),
                       blur_of(roughness));
}

/// The half-size occlusion, from those of its four nearest texels that lie at this depth.
float screen_occlusion(vec2 pixel, float depth_m) {
    if (constants.ambient_occlusion == 0) return 1.0;
    vec2 place = 0.5 * floor(pixel);
    ivec2 last = textureSize(textures[constants.ambient_occlusion], 0) - 1;
    vec2 sum = vec2(0);
    for (int i = 0; i < 4; ++i) {
        ivec2 corner = ivec2(i & 1, i >> 1);
        vec2 texel = texelFetch(textures[constants.ambient_occlusion], min(ivec2(place) + corner, last), 0).xy;
        vec2 nearness = 1.01 - abs(fract(place) - vec2(corner));
        sum += vec2(texel.x, 1) * nearness.x * nearness.y / (1e-4 + square(min(texel.y / depth_m - 1.0, 1e6)));
    }
    return sum.x / sum.y;
}

/// What is occluded still bounces light, the more the brighter it is: the fit of Jimenez et al., 2016.
vec3 with_bounces(float visible, vec3 albedo) {
    return max(vec3(visible), visible * (2.7552 * albedo + 0.6903 +
                                         visible * (0.6417 - 4.7951 * albedo + visible * (2.0404 * albedo - 0.3324))));
}

vec3 environment_light(Surface s, Lobes lobes, vec2 pixel) {
    Factors m = s.factors;
    vec3 v = s.toward_eye;
    float visible = min(s.occlusion, screen_occlusion(pixel, dot(s.position, frame.forward)));
    float reflections_visible =
        saturate(pow(lobes.nv + visible, exp2(-16.0 * square(m.roughness) - 1.0)) - 1.0 + visible);

    vec3 normal = s.normal;
    if (layered && m.anisotropy > 0.0) {
        vec3 across = cross(s.normal, s.tangent);
        vec3 bent = normalize_or(v - across * dot(across, v), s.normal);
        normal = normalize_or(mix(bent, s.normal, square(square(1.0 - m.anisotropy * (1.0 - m.roughness)))), s.normal);
    }
    vec3 reflected = lobes.specular * reflection(normal, v, m.roughness);
    if (layered) {
        reflected += lobes.sheen * reflection(s.normal, v, max(m.sheen_roughness, 0.6)) +
                     lobes.clearcoat * reflection(s.clearcoat_normal, v, m.clearcoat_roughness);
    }
    return reflected * with_bounces(reflections_visible, lobes.f0) +
           lobes.diffuse * sample_cube(constants.irradiance, s.normal, 0.0) * with_bounces(visible, lobes.diffuse);
}

/// The opaque picture where a ray leaves the volume, and the environment where that picture is empty. Exposed.
vec3 refracted(Surface s, float ior) {
    Factors m = s.factors;
    vec3 direction =
        m.thickness > 0.0 ? normalize_or(refract(-s.toward_eye, s.normal, 1.0 / ior), -s.toward_eye) : -s.toward_eye;
    vec3 path = direction * m.thickness * s.scale;
    vec4 clip = frame.views.at[0].to_clip * vec4(s.position + path, 1);
    // The lobe's width in pixels, for a background about half as far behind as the eye is in front.
    float spread_px = 0.5 * square(refracted_roughness(m)) * float(frame.size.y);
    vec4 behind = sample_linear(constants.backdrop, clip.xy / max(clip.w, 1e-6) * 0.5 + 0.5, log2(1.0 + spread_px));
    vec3 beyond = frame.exposure * sample_cube(constants.reflections, direction, blur_of(refracted_roughness(m)));
    return (behind.rgb + (1.0 - behind.a) * beyond) * exp(-m.absorption * length(path));
}

vec3 transmitted_light(Surface s) {
    float spread = 0.025 * s.factors.dispersion * (s.factors.ior - 1.0);
    uint rays = spread > 0.0 ? 3 : 1;
    vec3 color = vec3(0);
    for (uint ray = 0; ray < rays; ++ray) {
        vec3 seen = refracted(s, max(s.factors.ior + spread * (float(ray) - 1.0), 1.0));
        color = mix(color, seen, greaterThanEqual(uvec3(0, 1, 2), uvec3(ray)));
    }
    return color;
}

vec3 lit_color(Surface s, vec2 pixel) {
    if ((s.factors.flags & material_unlit) != 0) return frame.exposure * s.factors.base_color.rgb;
    Lobes lobes = lobes_of(s);
    vec3 color = frame.exposure * ((1.0 - lobes.clearcoat) * s.factors.emissive + punctual_light(s, lobes, pixel) +
                                   environment_light(s, lobes, pixel));
    if (layered && constants.backdrop != 0 && s.factors.transmission > 0.0) {
        color += lobes.transmitted * transmitted_light(s);
    }
    return color;
}

vec3 from_srgb(vec3 encoded) {
    return mix(pow((encoded + 0.055) / 1.055, vec3(2.4)), encoded / 12.92, lessThan(encoded, vec3(0.04045)));
}

vec3 debug_color(Surface s, uint level, vec2 pixel) {
    float depth_m = dot(s.position, frame.forward);
    float relief = 0.35 + 0.65 * saturate(dot(s.normal, s.toward_eye));
    if (frame.debug_view == debug_albedo) return s.factors.base_color.rgb;
    if (frame.debug_view == debug_normals) return from_srgb(0.5 * s.normal + 0.5);
    if (frame.debug_view == debug_ao) return from_srgb(vec3(min(s.occlusion, screen_occlusion(pixel, depth_m))));
    if (frame.debug_view == debug_lod) return relief * heat(1.0 - float(level) / 7.0);
    if (frame.debug_view == debug_cascades) {
        uint cascade = cascade_at(depth_m);
        return relief * (cascade < cascade_count ? heat(0.875 - 0.25 * float(cascade)) : vec3(0.5));
    }
    float count = 0.0;
    LightCursor cursor = lights_at(pixel, depth_m);
    while (next_light(cursor) != none) ++count;
    return relief * (count == 0.0 ? vec3(0.05) : heat(log2(count) / 6.0));
}

/// Exposed, with straight alpha. Alpha is negative where a mask cuts the surface away.
vec4 shade(uint entry, uint primitive, vec2 pixel) {
    Surface s = find_surface(entry, primitive, pixel);
    vec3 color =
        (variant & variant_debug) != 0 ? debug_color(s, entry >> entry_level_shift, pixel) : lit_color(s, pixel);
    // One bad number would spread through the bloom.
    color = mix(clamp(color, 0.0, brightest), vec3(0), isnan(color));
    if (frame.wireframe != 0) color = mix(vec3(luminance(color) < 0.05 ? 0.5 : 0.0), color, saturate(s.edge_distance));

    float alpha = s.factors.base_color.a;
    if ((s.factors.flags & material_masked) != 0 && alpha < s.factors.alpha_cutoff) return vec4(color, -1);
    return vec4(color, (s.factors.flags & material_blended) != 0 ? saturate(alpha) : 1.0);
}

#endif
