#version 460
#include "masked.glsl"

layout(location = 0) out uvec2 visible;

void main() {
    // Each sample tests a little to one side, which smooths the edge. The first, which may be the only one, does not.
    float margin = alpha_margin();
    bvec4 kept = greaterThanEqual(margin + fwidth(margin) * vec4(0, 0.3, -0.3, 0), vec4(0));
    gl_SampleMask[0] = int(dot(vec4(kept), vec4(1, 2, 4, 8)));
    visible = uvec2(entry, gl_PrimitiveID + 1);
}
