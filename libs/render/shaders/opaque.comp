// Shades what the visibility pass found. With several samples, each primitive in a pixel is shaded once.
#version 460
#define CONSTANTS ShadeConstants
#include "common.glsl"

#include "shading.glsl"

layout(local_size_x = image_group, local_size_y = image_group) in;

const uint sample_count = (variant & variant_multisampled) != 0 ? 4 : 1;

uvec2 visible_at(ivec2 texel, uint index) {
    if (sample_count == 1) return texelFetch(integer_textures[constants.visibility], texel, 0).xy;
    return texelFetch(multisampled_integer_textures[constants.visibility], texel, int(index)).xy;
}

/// Vulkan's standard positions.
vec2 sample_position(uint index) {
    return sample_count == 1 ? vec2(0.5) : vec2(vec4(3, 7, 1, 5)[index] / 8.0, float(2 * index + 1) / 8.0);
}

vec3 background(vec2 pixel) {
    if ((variant & variant_debug) != 0) return vec3(0);
    vec3 radiance = sky_radiance(unturned(normalize(ray_direction(pixel))));
    return min(frame.exposure * frame.environment_intensity * radiance, brightest);
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(texel, frame.size))) return;
    uvec2 visible[4];
    for (uint i = 0; i < sample_count; ++i) visible[i] = visible_at(texel, i);

    vec4 sum = vec4(0);
    float covered = 0.0;
    for (uint left = (1u << sample_count) - 1; left != 0;) {
        uvec2 first = visible[findLSB(left)];
        vec3 middle = vec3(0);
        for (uint i = 0; i < sample_count; ++i) {
            if (visible[i] != first) continue;
            middle += vec3(sample_position(i), 1);
            left &= ~(1u << i);
        }
        if (first.y == 0 && frame.draw_sky == 0) continue;
        vec2 pixel = vec2(texel) + middle.xy / middle.z;
        vec3 color = first.y == 0 ? background(pixel) : shade(first.x, first.y - 1, pixel).rgb;
        // Weighed as a tone curve would, or one bright sample would fill the pixel and leave the edge jagged.
        sum += vec4(color, 1) * middle.z / ((variant & variant_debug) != 0 ? 1.0 : 1.0 + largest(color));
        covered += middle.z / float(sample_count);
    }
    imageStore(images[constants.target], texel, covered > 0.0 ? covered * sum / sum.a : vec4(0));
}
