// Ground-truth ambient occlusion at half size (Jimenez, Wu, Pesce and Jarabo, "Practical Real-Time Strategies for
// Accurate Indirect Occlusion", 2016). Every stage writes visibility in X and depth in metres in Y. `amount` is the
// radius in metres.
#version 460
#include "filter.glsl"

#include "camera.glsl"

const int slices = 3;
const int steps = 6;
const float sky_depth_m = 1e12;

vec2 halved_depth(ivec2 texel) {
    float stored = variant == occlusion_depth ? source_texel(2 * texel).r
                                              : texelFetch(multisampled_textures[constants.source], 2 * texel, 0).r;
    return vec2(1, stored == 0.0 ? sky_depth_m : depth_in_metres(stored));
}

vec3 position_at(ivec2 texel) {
    return view_position(vec2(2 * texel) + 0.5, source_texel(texel).y);
}

bool inside(ivec2 texel) {
    return all(lessThan(uvec2(texel), uvec2(source_size())));
}

/// The surface's slope along an axis, from the side that is likelier to be the same surface.
vec3 slope(ivec2 texel, vec3 center, ivec2 axis) {
    vec3 ahead = position_at(texel + axis) - center;
    vec3 behind = center - position_at(texel - axis);
    return !inside(texel - axis) || (inside(texel + axis) && abs(ahead.z) < abs(behind.z)) ? ahead : behind;
}

/// The angle from the view vector to the horizon on one side, no further round than `tangent_angle`.
float horizon(ivec2 texel, vec3 center, vec3 normal, vec3 v, vec2 reach, float jitter, float tangent_angle) {
    float open = cos(tangent_angle);
    float highest = open;
    for (int i = 0; i < steps; ++i) {
        ivec2 other = texel + ivec2(round(reach * square((float(i) + jitter) / steps) + normalize(reach)));
        if (!inside(other)) break;
        vec3 offset = position_at(other) - center;
        float gap = length(offset);
        // Rounding to a texel leaves the slice, which on a slope would make a plane occlude itself.
        float weight = saturate(2.0 - 2.0 * gap / constants.amount) * saturate(10.0 * dot(offset, normal) / gap - 0.5);
        highest = max(highest, mix(open, dot(offset, v) / gap, weight));
    }
    return acos(clamp(highest, -1.0, 1.0));
}

/// The cosine-weighted visibility between the view vector and a horizon.
float arc(float horizon_angle, float normal_angle) {
    return cos(normal_angle) + 2.0 * horizon_angle * sin(normal_angle) - cos(2.0 * horizon_angle - normal_angle);
}

vec2 visibility(ivec2 texel) {
    vec3 center = position_at(texel);
    if (center.z >= sky_depth_m) return vec2(1, center.z);
    vec3 v = frame.perspective != 0 ? -normalize(center) : vec3(0, 0, -1);
    vec3 normal = normalize_or(cross(slope(texel, center, ivec2(1, 0)), slope(texel, center, ivec2(0, 1))), v);
    if (dot(normal, v) < 0.0) normal = -normal;
    float texel_m = 2.0 * frame.pixel_scale.x * (frame.perspective != 0 ? center.z : 1.0);
    float radius = clamp(constants.amount / texel_m, 1.0, 0.25 * float(source_size().y));

    // Each 4x4 block has every turn and every jitter, so the blur leaves no pattern.
    int place = (texel.x & 3) + 4 * (texel.y & 3);
    float turn = float((place * 7) & 15) / 16.0;
    float jitter = (float(bitfieldReverse(uint(place)) >> 28) + 0.5) / 16.0;
    vec2 sum = vec2(0);
    for (int slice = 0; slice < slices; ++slice) {
        float angle = pi * (float(slice) + turn) / slices;
        vec2 direction = vec2(cos(angle), sin(angle));
        vec3 along = vec3(direction * sign(frame.pixel_scale), 0);
        vec2 projected = vec2(dot(normal, normalize(along - v * dot(along, v))), max(dot(normal, v), 1e-4));
        float tilt = atan(projected.x, projected.y);
        for (float side = -1.0; side <= 1.0; side += 2.0) {
            float open = 0.5 * pi + side * tilt;
            float found = horizon(texel, center, normal, v, side * radius * direction, jitter, open);
            sum += length(projected) * vec2(arc(side * found, tilt), arc(side * open, tilt));
        }
    }
    return vec2(saturate(sum.x / sum.y), center.z);
}

vec2 blurred(ivec2 texel) {
    float depth_m = source_texel(texel).y;
    vec2 sum = vec2(0);
    for (int i = 0; i < 25; ++i) {
        ivec2 offset = ivec2(i % 5 - 2, i / 5 - 2);
        vec2 other = source_texel(texel + offset).xy;
        vec2 share = min(2.5 - abs(vec2(offset)), 1.0);
        sum += vec2(other.x, 1) * share.x * share.y * saturate(1.0 - 2.0 * abs(other.y - depth_m) / constants.amount);
    }
    return vec2(sum.x / sum.y, depth_m);
}

vec4 filtered(ivec2 texel, vec2 uv) {
    if (variant == occlusion_horizons) return visibility(texel).xyxy;
    return (variant == occlusion_blur ? blurred(texel) : halved_depth(texel)).xyxy;
}
