// The alpha test, after masked.vert.
#ifndef MASKED_GLSL
#define MASKED_GLSL

#define CONSTANTS DrawConstants
#include "common.glsl"

layout(location = 0) flat in uint entry;
layout(location = 1) in vec3 coverage;

/// How far alpha is above the cut-off.
float alpha_margin() {
    uint material = constants.instances.at[entry & entry_instance_mask].material;
    Map map = frame.materials.at[material].maps[base_color_map];
    vec4 change = vec4(dFdx(coverage.xy), dFdy(coverage.xy));
    float alpha = coverage.z;
    if (map.image != 0) alpha *= sample_map(map, coverage.xy, change.xy, change.zw).a;
    return alpha - frame.materials.at[material].factors.alpha_cutoff;
}

#endif
