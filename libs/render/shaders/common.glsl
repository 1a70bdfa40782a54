// What every shader starts with. Define CONSTANTS first, as the type of its push constants.
#ifndef COMMON_GLSL
#define COMMON_GLSL

#include "constants.h"

layout(push_constant, scalar) uniform Push {
    CONSTANTS constants;
};
layout(constant_id = 0) const uint variant = 0;
#define frame constants.frame_pointer.at[0]

layout(binding = 0) uniform texture2D textures[];
layout(binding = 0) uniform textureCube cubes[];
layout(binding = 0) uniform utexture2D integer_textures[];
layout(binding = 0) uniform texture2DMS multisampled_textures[];
layout(binding = 0) uniform utexture2DMS multisampled_integer_textures[];
layout(binding = 1) uniform writeonly image2D images[];
layout(binding = 1) uniform writeonly image2DArray cube_images[];
layout(binding = 1) uniform writeonly uimage2D integer_images[];
layout(binding = 2) uniform sampler samplers[];
layout(binding = 2) uniform samplerShadow shadow_samplers[];

const float pi = 3.14159265;
/// Leaves room under a half float's limit for filters to add in.
const float brightest = 60000.0;

float square(float x) {
    return x * x;
}
float saturate(float x) {
    return clamp(x, 0.0, 1.0);
}
float largest(vec3 v) {
    return max(v.x, max(v.y, v.z));
}
float luminance(vec3 color) {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

vec3 normalize_or(vec3 v, vec3 otherwise) {
    float squared = dot(v, v);
    return squared > 1e-36 ? v * inversesqrt(squared) : otherwise;
}

/// From blue through green to red.
vec3 heat(float t) {
    return clamp(1.5 - abs(4.0 * saturate(t) - vec3(3, 2, 1)), 0.0, 1.0);
}

vec4 sample_map(Map map, vec2 uv, vec2 uv_dx, vec2 uv_dy) {
    float taps = 1.0;
    if (map.most_taps > 1) {
        vec2 size = vec2(textureSize(textures[nonuniformEXT(map.image)], 0));
        vec2 texels = vec2(length(uv_dx * size), length(uv_dy * size));
        if (texels.y > texels.x) {
            vec2 shorter = uv_dx;
            uv_dx = uv_dy;
            uv_dy = shorter;
            texels = texels.yx;
        }
        taps = clamp(round(texels.x / max(texels.y, 1.0)), 1.0, float(map.most_taps));
        uv_dx /= taps;
    }
    vec4 sum = vec4(0);
    for (float tap = 0.5; tap < taps; ++tap) {
        sum += textureGrad(
            nonuniformEXT(sampler2D(textures[nonuniformEXT(map.image)], samplers[nonuniformEXT(map.sampler_index)])),
            uv + (tap - 0.5 * taps) * uv_dx, uv_dx, uv_dy);
    }
    return sum / taps;
}

#define sample_linear(image, uv, level) \
    textureLod(sampler2D(textures[image], samplers[frame.linear_sampler]), uv, level)

#endif
