// Smooths edges in the finished picture by the method of Lottes, "FXAA", 2009: find an edge's direction, walk along it
// to both ends, and blend across it by how near the nearer end is.
#version 460
#include "filter.glsl"

float brightness(vec4 color) {
    return color.a * (0.1 + luminance(color.rgb));
}

/// How far the edge runs from `uv`, in pixels, and how the brightness there differs from the edge's.
vec2 walk(vec2 uv, vec2 pitch, float on_edge, float tolerance) {
    vec2 end = vec2(0);
    for (int i = 0; i < 10 && abs(end.y) < tolerance; ++i) {
        end.x += i < 4 ? 1.0 : (i < 8 ? 2.0 : 6.0);
        end.y = brightness(source_at(uv + end.x * pitch)) - on_edge;
    }
    return end;
}

vec4 filtered(ivec2 texel, vec2 uv) {
    mat3 around;
    for (int i = 0; i < 9; ++i) around[i % 3][i / 3] = brightness(source_texel(texel + ivec2(i % 3, i / 3) - 1));
    float middle = around[1][1];
    vec4 sides = vec4(around[0][1], around[2][1], around[1][0], around[1][2]);
    float high = max(largest(sides.xyz), max(sides.w, middle));
    float contrast = high + max(largest(-sides.xyz), max(-sides.w, -middle));
    vec4 own = source_texel(texel);
    if (contrast < max(0.04, 0.125 * high)) return own;

    const vec3 bend = vec3(1, -2, 1);
    const vec3 tent = vec3(1, 2, 1);
    bool horizontal = dot(abs(bend * around), tent) >= dot(abs(around * bend), tent);
    vec2 steps = (horizontal ? sides.zw : sides.xy) - middle;
    bool backward = abs(steps.x) >= abs(steps.y);
    float rise = backward ? steps.x : steps.y;
    ivec2 across = (horizontal ? ivec2(0, 1) : ivec2(1, 0)) * (backward ? -1 : 1);

    vec2 pitch = 1.0 / vec2(source_size());
    vec2 start = uv + 0.5 * vec2(across) * pitch;
    vec2 one = walk(start, vec2(across.yx) * pitch, middle + 0.5 * rise, 0.25 * abs(rise));
    vec2 other = walk(start, -vec2(across.yx) * pitch, middle + 0.5 * rise, 0.25 * abs(rise));
    vec2 nearer = one.x < other.x ? one : other;
    float edge_blend = (nearer.y < 0.0) == (rise < 0.0) ? 0.5 - nearer.x / (one.x + other.x) : 0.0;
    float neighbours = (dot(tent, around * tent) - 4.0 * middle) / 12.0;
    float speck_blend = 0.5 * square(smoothstep(0.0, contrast, abs(neighbours - middle)));

    vec4 next = source_texel(texel + across);
    vec4 mixed = mix(vec4(own.rgb, 1) * own.a, vec4(next.rgb, 1) * next.a, max(edge_blend, speck_blend));
    return vec4(mixed.rgb / max(mixed.a, 1e-6), mixed.a);
}
