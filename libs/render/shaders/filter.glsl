// The frame of a compute shader with a thread for each texel of its target.
#ifndef FILTER_GLSL
#define FILTER_GLSL

#define CONSTANTS FilterConstants
#include "common.glsl"

layout(local_size_x = image_group, local_size_y = image_group) in;

vec4 filtered(ivec2 texel, vec2 uv);

ivec2 source_size() {
    return textureSize(textures[constants.source], int(constants.source_level));
}

vec4 source_texel(ivec2 texel) {
    return texelFetch(textures[constants.source], clamp(texel, ivec2(0), source_size() - 1),
                      int(constants.source_level));
}

vec4 source_at(vec2 uv) {
    return sample_linear(constants.source, uv, constants.source_level);
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(images[constants.target]);
    if (any(greaterThanEqual(texel, size))) return;
    imageStore(images[constants.target], texel, filtered(texel, (vec2(texel) + 0.5) / vec2(size)));
}

#endif
