// Blended and transmissive surfaces, into a layer with premultiplied alpha.
#version 460
#define CONSTANTS ShadeConstants
#include "common.glsl"

#include "shading.glsl"

layout(location = 0) flat in uint entry;
layout(location = 0) out vec4 layer;

void main() {
    vec4 color = shade(entry, gl_PrimitiveID, gl_FragCoord.xy);
    if (color.a < 0.0) discard;
    layer = vec4(color.rgb * color.a, color.a);
}
