// Between pixels, depths and positions relative to the eye.
#ifndef CAMERA_GLSL
#define CAMERA_GLSL

/// X is right, Y is up and Z is the depth in front of the camera.
vec3 view_position(vec2 pixel, float depth_m) {
    vec2 across = pixel * frame.pixel_scale + frame.pixel_offset;
    return vec3(frame.perspective != 0 ? across * depth_m : across, depth_m);
}

vec3 from_view(vec3 v) {
    return mat3(frame.right, frame.up, frame.forward) * v;
}

float depth_in_metres(float stored) {
    vec2 terms = frame.depth_terms;
    return frame.perspective != 0 ? terms.y / max(stored - terms.x, 1e-12) : (stored - terms.x) / terms.y;
}

vec3 ray_direction(vec2 pixel) {
    return frame.perspective != 0 ? from_view(view_position(pixel, 1.0)) : frame.forward;
}

uvec2 cluster_tiles() {
    return (frame.size + cluster_tile - 1) / cluster_tile;
}

uint light_groups() {
    return (frame.light_count + lights_per_group - 1) / lights_per_group;
}

#endif
