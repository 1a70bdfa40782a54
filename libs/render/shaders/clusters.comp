// Marks the lights that reach each cluster of the view (Olsson, Billeter and Assarsson, "Clustered Deferred and Forward
// Shading", 2012). A cluster has a bit for every light, so none is ever too full.
#version 460
#define CONSTANTS ClusterConstants
#include "common.glsl"

#include "camera.glsl"

layout(local_size_x = list_group) in;

/// In view space, with the square of the range.
shared vec4 spheres[lights_per_group];

vec4 sphere_of(uint index) {
    Light light = frame.lights.at[index];
    if (light.kind == light_absent) return vec4(0, 0, 0, -1);
    if (light.inverse_range == 0.0) return vec4(0, 0, 0, 3e38);
    return vec4((light.position - frame.eye) * mat3(frame.right, frame.up, frame.forward),
                1.001 / square(light.inverse_range));
}

float slice_start_m(uint slice) {
    if (slice == 0) return frame.perspective != 0 ? 0.0 : -1e15;
    return slice == cluster_slices ? 1e15 : frame.cluster_near_m * exp2(float(slice) / cluster_slices_per_octave);
}

void main() {
    uint group = gl_WorkGroupID.y;
    uint count = min(frame.light_count - group * lights_per_group, lights_per_group);
    for (uint i = gl_LocalInvocationIndex; i < count; i += list_group) {
        spheres[i] = sphere_of(group * lights_per_group + i);
    }
    barrier();

    uint cluster = gl_GlobalInvocationID.x;
    uvec2 tiles = cluster_tiles();
    uint slice = cluster / (tiles.x * tiles.y);
    if (slice >= cluster_slices) return;
    uvec2 tile = uvec2(cluster % tiles.x, cluster / tiles.x % tiles.y);
    vec3 low = vec3(3e38);
    vec3 high = vec3(-3e38);
    for (uint i = 0; i < 4; ++i) {
        vec3 corner = view_position(vec2((tile + (i & 1)) * cluster_tile), slice_start_m(slice + (i >> 1)));
        low = min(low, corner);
        high = max(high, corner);
    }

    uint start = (cluster * light_groups() + group) * words_per_light_group;
    uint summary = 0;
    for (uint word = 0; 32 * word < count; ++word) {
        uint bits = 0;
        for (uint bit = 0; bit < min(32, count - 32 * word); ++bit) {
            vec4 sphere = spheres[32 * word + bit];
            vec3 gap = sphere.xyz - clamp(sphere.xyz, low, high);
            if (dot(gap, gap) <= sphere.w) bits |= 1u << bit;
        }
        if (bits == 0) continue;
        constants.clusters.at[start + 1 + word] = bits;
        summary |= 1u << word;
    }
    constants.clusters.at[start] = summary;
}
