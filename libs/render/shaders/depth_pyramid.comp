// Each texel is the furthest of the four below it.
#version 460
#include "filter.glsl"

float furthest_sample(ivec2 texel) {
    if (variant != variant_multisampled) return source_texel(texel).r;
    texel = min(texel, ivec2(frame.size) - 1);
    float depth = 1.0;
    for (int i = 0; i < 4; ++i) depth = min(depth, texelFetch(multisampled_textures[constants.source], texel, i).r);
    return depth;
}

vec4 filtered(ivec2 texel, vec2 uv) {
    float depth = 1.0;
    for (int i = 0; i < 4; ++i) depth = min(depth, furthest_sample(2 * texel + ivec2(i & 1, i >> 1)));
    return vec4(depth);
}
