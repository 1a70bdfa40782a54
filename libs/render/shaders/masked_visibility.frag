#version 460
#include "masked.glsl"

layout(location = 0) out uvec2 visible;

void main() {
    discard_if_cut_away();
    visible = uvec2(entry, gl_PrimitiveID + 1);
}
