#version 460
#define CONSTANTS ShadeConstants
#include "common.glsl"
#include "vertices.glsl"

layout(location = 0) flat out uint entry;

void main() {
    entry = constants.entries.at[gl_InstanceIndex];
    Instance instance = frame.instances.at[entry & entry_instance_mask];
    vec3 local = instance_position(instance, gl_VertexIndex);
    gl_Position = frame.views.at[0].to_clip * vec4(relative_to(frame.eye, instance, local), 1);
    gl_PointSize = 1.0;
}
