// Builds instanced draws for several views in three stages: count the instances at each level of each batch, give each
// level that has any a draw and a range of entries, then place the instances there. Repeating the tests in the last
// stage costs less than keeping a list of who passed.
//
// Occlusion culling has two phases (Haar and Aaltonen, "GPU-Driven Rendering Pipelines", 2015): the first draws what
// was visible in the last frame; the second tests everything against the depth of that, and draws the rest.
#version 460
#define CONSTANTS CullConstants
#include "common.glsl"

#include "bounds.glsl"
#include "camera.glsl"

layout(local_size_x = list_group) in;

uint level_counter(uint view, uint level) {
    return constants.view_count * frame.bucket_count + view * frame.level_count + level;
}

bool occluded(Bounds bounds) {
    mat4 to_clip = frame.views.at[0].to_clip;
    vec3 low = vec3(1e30);
    vec3 high = vec3(-1e30);
    for (uint corner = 0; corner < 8; ++corner) {
        vec3 side = vec3((uvec3(corner) >> uvec3(0, 1, 2)) & 1u) * 2.0 - 1.0;
        vec4 clip = to_clip * vec4(bounds.center + side * bounds.half_extent, 1);
        if (clip.z >= clip.w) return false;
        low = min(low, clip.xyz / clip.w);
        high = max(high, clip.xyz / clip.w);
    }
    // Half a pixel more, for the width of points and lines.
    vec2 size = vec2(frame.size);
    ivec2 first = ivec2(clamp((low.xy * 0.5 + 0.5) * size - 0.5, vec2(0), size - 1.0)) >> 1;
    ivec2 last = ivec2(clamp((high.xy * 0.5 + 0.5) * size + 0.5, vec2(0), size - 1.0)) >> 1;
    int level = clamp(findMSB(max(last.x - first.x, last.y - first.y)) - 1, 0, int(pyramid_levels) - 1);
    for (int y = first.y >> level; y <= last.y >> level; ++y) {
        for (int x = first.x >> level; x <= last.x >> level; ++x) {
            if (high.z * 1.0001 >= texelFetch(textures[constants.depth_pyramid], ivec2(x, y), level).r) return false;
        }
    }
    return true;
}

bool passes_occlusion(uint index, Bounds bounds, bool seen) {
    bool drawn_first = constants.history.at[index] != 0;
    if (constants.depth_pyramid == 0) return seen && drawn_first;
    seen = seen && !occluded(bounds);
    if (constants.stage == cull_place && seen != drawn_first) constants.history.at[index] = uint(seen);
    return seen && !drawn_first;
}

/// Whether the instance needs no clipping, and its triangles cover a few pixels each.
bool is_small(Bounds bounds, uint index_count) {
    const float widest_px = 96.0;
    const uint most_indices = 3 * 4096;
    float nearest_m = dot(bounds.center, frame.forward) - dot(bounds.half_extent, abs(frame.forward));
    float furthest_m = 2.0 * dot(bounds.center, frame.forward) - nearest_m;
    if (nearest_m <= depth_in_metres(1.0) || furthest_m >= depth_in_metres(0.0)) return false;
    float width_px = 2.0 * length(bounds.half_extent) / min(frame.pixel_scale.x, -frame.pixel_scale.y);
    // Off the axis, perspective stretches by the distance over the depth.
    if (frame.perspective != 0) width_px *= (length(bounds.center) + length(bounds.half_extent)) / square(nearest_m);
    return width_px <= widest_px && index_count <= most_indices && square(width_px) <= 16.0 * float(index_count);
}

void visit_instance(uint index) {
    Instance instance = frame.instances.at[index];
    if (instance.batch == none) return;
    Batch batch = frame.batches.at[instance.batch];
    if ((batch.views & constants.view_kind) == 0) return;
    Bounds bounds = bounds_of(instance, batch);
    for (uint view = 0; view < constants.view_count; ++view) {
        bool seen = in_frustum(bounds, constants.first_view + view);
        if (constants.uses_history != 0) seen = passes_occlusion(index, bounds, seen);
        if (!seen) continue;
        uint level = choose_level(bounds, batch, constants.first_view + view);
        uint entry = index | level << entry_level_shift;
        uint index_count = frame.levels.at[batch.first_level + level].index_count;
        if (constants.splits_small != 0 && batch.solid != 0 && is_small(bounds, index_count)) {
            if (constants.stage == cull_place) {
                constants.small_entries.at[tally(constants.small_tally, 1, index_count)] = entry;
            }
            continue;
        }
        uint place = atomicAdd(constants.counts.at[level_counter(view, batch.first_level + level)], 1);
        if (constants.stage == cull_place && place < constants.entry_capacity) constants.entries.at[place] = entry;
    }
}

void build_draw(uint view, uint index) {
    uint count = constants.counts.at[level_counter(view, index)];
    if (count == 0) return;
    Level level = frame.levels.at[index];
    uint first = min(tally_draw(count, level.index_count), constants.entry_capacity);
    constants.counts.at[level_counter(view, index)] = first;
    uint place = atomicAdd(constants.counts.at[view * frame.bucket_count + level.bucket], 1);
    constants.draws.at[view * frame.level_count + level.first_draw + place] =
        Draw(level.index_count, min(count, constants.entry_capacity - first), level.first_index, 0, first);
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (constants.stage == cull_build) {
        if (index < frame.level_count) build_draw(gl_WorkGroupID.y, index);
    } else if (index < frame.instance_count) {
        visit_instance(index);
    }
}
