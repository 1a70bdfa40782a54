// Halves an image with the thirteen taps of Jimenez, "Next Generation Post Processing in Call of Duty", 2014. If
// `extra` is set, it keeps only the light above the threshold `amount`.
#version 460
#include "filter.glsl"

vec4 filtered(ivec2 texel, vec2 uv) {
    vec2 pitch = 1.0 / vec2(source_size());
    vec4 sum = vec4(0);
    float total = 0.0;
    for (int i = 0; i < 13; ++i) {
        // Every other point of a 5x5 grid: the inner four take half the weight, and a 3x3 tent the rest.
        vec2 offset = vec2(2 * i % 5 - 2, 2 * i / 5 - 2);
        float weight = abs(offset.x) == 1.0 ? 4.0 : (2.0 - 0.5 * abs(offset.x)) * (2.0 - 0.5 * abs(offset.y));
        vec4 color = source_at(uv + offset * pitch);
        if (constants.extra != 0) {
            color.rgb *= saturate(1.0 - constants.amount / max(largest(color.rgb), 1e-6));
            // One very bright pixel would otherwise flicker as a large blob.
            weight /= 1.0 + largest(color.rgb) / 16.0;
        }
        sum += weight * color;
        total += weight;
    }
    return sum / total;
}
