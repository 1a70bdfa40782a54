// Lays the image `extra` over the source.
#version 460
#include "filter.glsl"

vec4 filtered(ivec2 texel, vec2 uv) {
    vec4 above = texelFetch(textures[constants.extra], texel, 0);
    return above + (1.0 - above.a) * source_texel(texel);
}
