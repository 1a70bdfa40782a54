#version 460
#include "draw.glsl"

layout(location = 0) flat out uint entry;
/// The base colour map's UV, and the alpha that multiplies it.
layout(location = 1) out vec3 coverage;

void main() {
    entry = place_vertex();
    Instance instance = constants.instances.at[entry & entry_instance_mask];
    Map map = frame.materials.at[instance.material].maps[base_color_map];
    vec3 uv = vec3(read_uv(instance.geometry, map.uv_set, gl_VertexIndex), 1);
    float alpha =
        frame.materials.at[instance.material].factors.base_color.a * read_color(instance.geometry, gl_VertexIndex).a;
    coverage = vec3(dot(map.u_row, uv), dot(map.v_row, uv), alpha);
}
