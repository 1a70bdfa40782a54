// Bakes image-based light (Karis, "Real Shading in Unreal Engine 4", 2013), sampling the panorama's mips by each
// sample's solid angle (Krivanek and Colbert, "Real-time Shading with Filtered Importance Sampling", 2008).
#version 460
#define CONSTANTS FilterConstants
#include "common.glsl"

#include "microfacets.glsl"
#include "sky.glsl"

layout(local_size_x = image_group, local_size_y = image_group) in;

vec3 cube_direction(uvec3 texel, int side) {
    vec2 p = (vec2(texel.xy) + 0.5) / float(side) * 2.0 - 1.0;
    float facing = (texel.z & 1u) == 0 ? 1.0 : -1.0;
    if (texel.z < 2) return normalize(vec3(facing, -p.y, -facing * p.x));
    return normalize(texel.z < 4 ? vec3(p.x, facing, facing * p.y) : vec3(facing * p.x, -p.y, facing));
}

/// The mean of `extra` by `extra` points, so that a small sun is not missed.
vec3 panorama(ivec2 texel, ivec2 size) {
    uint taps = constants.extra;
    vec3 sum = vec3(0);
    for (uint i = 0; i < taps * taps; ++i) {
        sum += sky_radiance(
            panorama_direction((vec2(texel) + (vec2(i % taps, i / taps) + 0.5) / float(taps)) / vec2(size)));
    }
    return sum / float(taps * taps);
}

vec3 halve(ivec2 texel, ivec2 size) {
    vec4 sum = vec4(0);
    for (int i = 0; i < 4; ++i) {
        ivec2 from = 2 * texel + ivec2(i & 1, i >> 1);
        float solid_angle = sin(pi * (float(from.y) + 0.5) / float(2 * size.y));
        sum += solid_angle * vec4(texelFetch(textures[constants.source], from, int(constants.source_level)).rgb, 1);
    }
    return sum.rgb / sum.a;
}

/// `amount` is the level's blur_of, and `extra` the number of samples.
vec3 reflections(vec3 n) {
    if (constants.amount == 0.0) return sample_panorama(constants.source, n, 0.0);
    float alpha = square(1.0 - sqrt(1.0 - constants.amount));
    vec3 t = normalize(cross(abs(n.y) < 0.99 ? vec3(0, 1, 0) : vec3(1, 0, 0), n));
    mat3 basis = mat3(t, cross(n, t), n);
    float texel_angle = square(pi / float(textureSize(textures[constants.source], 0).y));
    vec4 sum = vec4(0);
    for (uint i = 0; i < constants.extra; ++i) {
        vec3 h = sample_ggx(hammersley(i, constants.extra), alpha);
        vec3 l = 2.0 * h.z * h - vec3(0, 0, 1);
        if (l.z <= 0.0) continue;
        float sample_angle = 4.0 / (float(constants.extra) * ggx_distribution(h.z, alpha));
        sum +=
            l.z * vec4(sample_panorama(constants.source, basis * l, 0.5 * log2(sample_angle / texel_angle) + 0.5), 1);
    }
    return sum.rgb / sum.a;
}

/// Over pi. Every texel of a small level is summed: spherical harmonics would ring around a sun.
vec3 irradiance(vec3 n) {
    int level = int(constants.source_level);
    ivec2 size = textureSize(textures[constants.source], level);
    vec4 sum = vec4(0);
    for (int i = 0; i < size.x * size.y; ++i) {
        ivec2 texel = ivec2(i % size.x, i / size.x);
        vec3 l = panorama_direction((vec2(texel) + 0.5) / vec2(size));
        sum += saturate(dot(n, l)) * length(l.xz) * vec4(texelFetch(textures[constants.source], texel, level).rgb, 1);
    }
    return sum.rgb / sum.a;
}

// Every side is a power of two, and at least a work group's.
void main() {
    if (variant == environment_panorama || variant == environment_halve) {
        ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
        ivec2 size = imageSize(images[constants.target]);
        imageStore(images[constants.target], texel,
                   vec4(variant == environment_halve ? halve(texel, size) : panorama(texel, size), 1));
    } else {
        vec3 n = cube_direction(gl_GlobalInvocationID, imageSize(cube_images[constants.target]).x);
        vec3 color = variant == environment_reflections ? reflections(n) : irradiance(n);
        imageStore(cube_images[constants.target], ivec3(gl_GlobalInvocationID), vec4(min(color, brightest), 1));
    }
}
