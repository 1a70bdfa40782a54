// Rasterises instances whose triangles cover a few pixels each, which fixed-function hardware is slow at (Karis, Stubbe
// and Wihlidal, "Nanite: A Deep Dive", 2021). A work group takes an instance, and a thread a triangle. Vertices snap
// to 1/256 of a pixel and edges follow the top-left rule, as in the hardware, so the two meet without cracks.
//
// It runs once to find the nearest depth at each pixel and again to name the primitive that has it, which needs no
// 64-bit atomics. Both runs are this one pipeline, so they compute the very same depths.
#version 460
#define CONSTANTS SmallConstants
#include "common.glsl"

#include "vertices.glsl"

layout(local_size_x = small_group) in;

const int subpixels = 1 << subpixel_bits;

void cover(ivec2 pixel, float depth, uvec2 visible) {
    uint at = pixel.y * frame.size.x + pixel.x;
    uint bits = floatBitsToUint(clamp(depth, 0.0, 1.0));
    if (constants.stage == small_depth) {
        atomicMax(constants.depths.at[at], bits);
    } else if (constants.depths.at[at] == bits) {
        imageStore(integer_images[constants.primitives], pixel, visible.xyxy);
    }
}

/// `x`, `y` and `depth` are of the three corners. `front` is the sign that a front face's area has; 0 for either.
void rasterise(ivec3 x, ivec3 y, vec3 depth, int front, uvec2 visible) {
    ivec2 first =
        max((ivec2(min(x.x, min(x.y, x.z)), min(y.x, min(y.y, y.z))) + subpixels / 2 - 1) >> subpixel_bits, 0);
    ivec2 last = min((ivec2(max(x.x, max(x.y, x.z)), max(y.x, max(y.y, y.z))) - subpixels / 2) >> subpixel_bits,
                     ivec2(frame.size) - 1);
    int area = (x.y - x.x) * (y.z - y.x) - (y.y - y.x) * (x.z - x.x);
    if (area == 0 || sign(area) == -front || any(greaterThan(first, last))) return;

    // Each edge's function is positive inside, and is the weight of the opposite corner.
    ivec3 per_x = sign(area) * (y.yzx - y.zxy);
    ivec3 per_y = sign(area) * (x.zxy - x.yzx);
    ivec3 least = ivec3(lessThan(2 * sign(per_x) + sign(per_y), ivec3(0)));
    vec2 slope = (depth.yz - depth.x) / float(abs(area));
    for (ivec2 pixel = first; pixel.y <= last.y; ++pixel.y) {
        for (pixel.x = first.x; pixel.x <= last.x; ++pixel.x) {
            ivec2 middle = pixel * subpixels + subpixels / 2;
            ivec3 weights = per_x * (middle.x - x.yzx) + per_y * (middle.y - y.yzx);
            if (all(greaterThanEqual(weights, least))) cover(pixel, depth.x + dot(slope, vec2(weights.yz)), visible);
        }
    }
}

void draw(uint entry) {
    Instance instance = frame.instances.at[entry & entry_instance_mask];
    Batch batch = frame.batches.at[instance.batch];
    Level level = frame.levels.at[batch.first_level + (entry >> entry_level_shift)];
    mat4 to_clip = frame.views.at[0].to_clip;
    // Y runs down the picture, so anticlockwise is negative.
    int front = batch.double_sided != 0 ? 0 : (determinant(linear_part(instance)) < 0.0 ? 1 : -1);
    for (uint triangle = gl_LocalInvocationIndex; 3 * triangle < level.index_count; triangle += small_group) {
        uvec3 vertices = read_indices(instance.geometry, level.first_index, triangle);
        mat3 corners;
        for (uint i = 0; i < 3; ++i) {
            vec4 clip = to_clip * vec4(relative_to(frame.eye, instance, instance_position(instance, vertices[i])), 1);
            corners[i] = clip.xyz / clip.w;
        }
        corners = transpose(corners);
        vec2 half_size = 0.5 * subpixels * vec2(frame.size);
        rasterise(ivec3(roundEven((corners[0] + 1.0) * half_size.x)),
                  ivec3(roundEven((corners[1] + 1.0) * half_size.y)), corners[2], front, uvec2(entry, triangle + 1));
    }
}

void main() {
    if (constants.stage == small_clear) {
        ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
        if (pixel.x >= frame.size.x) return;
        constants.depths.at[pixel.y * frame.size.x + pixel.x] = 0;
        imageStore(integer_images[constants.primitives], pixel, uvec4(0));
        return;
    }
    uint count = constants.tally.at[0].instances;
    uint place = gl_WorkGroupID.x;
    if (place >= count) return;
    // The test comes last: after leaving at the top, lavapipe would still follow the entry past the end.
    do {
        draw(constants.entries.at[place]);
        place += gl_NumWorkGroups.x;
    } while (place < count);
}
