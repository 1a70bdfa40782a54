// Blends a tent-filtered level of the source into the level above it, which keeps the share `amount`.
#version 460
#include "filter.glsl"

vec4 filtered(ivec2 texel, vec2 uv) {
    vec2 pitch = 1.0 / vec2(source_size());
    vec4 wider = vec4(0);
    for (int i = 0; i < 4; ++i) wider += 0.25 * source_at(uv + (vec2(i & 1, i >> 1) - 0.5) * pitch);
    return mix(wider, texelFetch(textures[constants.source], texel, int(constants.source_level) - 1), constants.amount);
}
